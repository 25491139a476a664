//! Decides where each object lies while compiled code runs, and how closely its accesses are followed.

use clrig_compiler::ir::{AddressSpace, Instruction, Op, Operand, fence_flags};
use smallvec::{SmallVec, smallvec};

use crate::cell::{FIRST_ITEM, RENUMBERED_FROM, TICKET};
use crate::context::{HEADER_BYTES, PRIVATE_ROW_BYTES, ROW_BYTES};
use crate::flat::Flat;
use crate::pointees::Pointees;
use crate::variant::Variant;

/// The most work-items in a team that is a part of a row.
pub const LONGEST_ROW: usize = 512;
/// The most bytes of private variables in a gang's frame, and of local memory with its cells.
const MOST_BYTES: u64 = 16 << 20;
/// The interpreter copies padding more quickly when its batches are wide. Compiled code makes up for that if it has
/// this many other instructions to run for each byte.
const WORK_PER_TAG: u64 = 4;

#[derive(Clone, Copy)]
pub enum Place {
    /// The object is in the gang's frame, at this offset.
    Private(u32),
    /// The object and its cells are in the context, at these offsets, and so are any tags. A granule has `1 << shift`
    /// bytes.
    Local { data: u32, cells: u32, tags: Option<u32>, shift: u32 },
    /// The object is in the launch's own memory. If that has cells, a granule has `1 << shift` bytes.
    Global { shift: Option<u32>, is_written: bool, has_tags: bool },
}

/// How an allocation of global memory is followed. One that nothing writes needs that only if it has undefined bytes,
/// or if its footprint is wanted.
#[derive(Clone, Copy)]
pub struct Tracking {
    pub shift: u32,
    pub is_written: bool,
    pub has_tags: bool,
}

pub struct Placement {
    /// The place of each object.
    pub places: Vec<Place>,
    /// The tracking of each allocation.
    pub allocations: Vec<Option<Tracking>>,
    /// The allocations that the code reads without cells, and so takes to be initialised.
    trusted: Vec<usize>,
    pub private_bytes: u32,
    /// The offset in the context of the coverage counts, which follow local memory, and the offset that follows them.
    pub counters: u32,
    pub end: u32,
    /// The tickets that one period takes.
    pub period: u32,
    /// Whether the kernel has a barrier for global memory, and whether it has one for local memory.
    pub has_barriers: [bool; 2],
    /// Whether the interpreter is sure to make each store that the code has made, so that none needs to be undone. That
    /// is so if no value can depend on a race, and no loop can end the launch early.
    pub is_overwritten: bool,
    /// For each block, a bit for each local object, modulo 64, that may be written in a period in which the block runs.
    contended: Vec<u64>,
}

impl Placement {
    /// Places the objects. `are_initialised` says of each allocation whether all its bytes are.
    pub fn new(flat: &Flat, variant: &Variant, pointees: &Pointees, are_initialised: &[bool]) -> Option<Self> {
        let unused = |has_tags| Tracking { shift: u32::MAX, is_written: false, has_tags };
        let mut uses = Vec::from_iter(tagged(flat, variant, pointees, are_initialised.len()).into_iter().map(unused));
        let (mut local_writes, mut are_read) = (vec![0; flat.blocks.len()], vec![false; uses.len()]);
        for (block, written) in flat.blocks.iter().zip(&mut local_writes) {
            for (pointer, size, align, [reads, writes]) in block.instructions.iter().flat_map(accesses) {
                let sizes = size | u64::from(pointees.alignment(pointer, size, align));
                for object in pointees.of(pointer) {
                    let shape = &variant.objects[usize::from(object)];
                    let sizes = shape.image.map_or(sizes, |layout| layout.format.pixel_size() as u64);
                    let found = &mut uses[shape.allocation];
                    found.shift = found.shift.min(sizes.trailing_zeros()).min(shape.granule);
                    found.is_written |= writes && shape.writable;
                    are_read[shape.allocation] |= reads && shape.space != AddressSpace::Private;
                    *written |= u64::from(writes && shape.space == AddressSpace::Local) << (object % 64);
                }
            }
        }

        let (mut allocations, mut private, mut end) = (vec![None; uses.len()], 0, u64::from(HEADER_BYTES));
        let take =
            |next: &mut u64, bytes: u64| std::mem::replace(next, *next + bytes.next_multiple_of(ROW_BYTES.into()));
        let (mut places, mut trusted) = (Vec::new(), Vec::new());
        for shape in &variant.objects {
            let (found, size) = (uses[shape.allocation], u64::from(shape.size));
            let (is_used, shift) = (found.shift != u32::MAX, found.shift.min(shape.granule));
            places.push(match shape.space {
                AddressSpace::Private => {
                    Place::Private(take(&mut private, size.div_ceil(4) * u64::from(PRIVATE_ROW_BYTES)) as u32)
                }
                AddressSpace::Local => Place::Local {
                    data: take(&mut end, size) as u32,
                    cells: take(&mut end, (size >> shift) * 4) as u32,
                    tags: found.has_tags.then(|| take(&mut end, size) as u32),
                    shift,
                },
                AddressSpace::Global | AddressSpace::Constant => {
                    let is_wanted = shape.allocation < variant.footprints || !are_initialised[shape.allocation];
                    allocations[shape.allocation] = (is_used && (found.is_written || is_wanted)).then_some(found);
                    trusted.extend((is_used && allocations[shape.allocation].is_none()).then_some(shape.allocation));
                    Place::Global {
                        shift: allocations[shape.allocation].map(|tracking| tracking.shift),
                        is_written: found.is_written,
                        has_tags: allocations[shape.allocation].is_some_and(|tracking| tracking.has_tags),
                    }
                }
            });
        }
        // A small group may read and write back a whole vector that begins in the last object.
        take(&mut end, ROW_BYTES.into());
        let counters = take(&mut end, variant.counters as u64 * 8) as u32;
        let items = if variant.teams.are_groups { variant.teams.group_size() } else { LONGEST_ROW };
        let period = FIRST_ITEM + items.next_multiple_of(variant.teams.width) as u32 * TICKET;
        let has_tickets = flat.barriers as u64 * u64::from(period) < u64::from(RENUMBERED_FROM / 4);
        let reads_what_it_writes = uses.iter().zip(are_read).any(|(found, is_read)| found.is_written && is_read);
        let fences = |flag| flat.blocks.iter().any(|block| block.barrier().is_some_and(|flags| flags & flag != 0));
        (private.max(end) <= MOST_BYTES && has_tickets).then(|| Self {
            places,
            allocations,
            trusted,
            private_bytes: private as u32,
            counters,
            end: end as u32,
            period,
            has_barriers: [fence_flags::GLOBAL, fence_flags::LOCAL].map(fences),
            is_overwritten: flat.loops.is_empty() && flat.barriers == 0 && !reads_what_it_writes,
            contended: contended(flat, &local_writes),
        })
    }

    /// Whether the placement is right for allocations of which these are wholly initialised.
    pub fn covers(&self, are_initialised: &[bool]) -> bool {
        self.trusted.iter().all(|&allocation| are_initialised[allocation])
    }

    /// Whether an object in local or global memory has tags.
    pub fn has_tags(&self, object: u16) -> bool {
        matches!(
            self.places[usize::from(object)],
            Place::Local { tags: Some(_), .. } | Place::Global { has_tags: true, .. }
        )
    }

    /// Whether some of these objects may be written without a barrier between that and this block.
    pub fn is_contended(&self, block: usize, objects: &[u16]) -> bool {
        objects.iter().any(|&object| match self.places[usize::from(object)] {
            Place::Global { is_written, .. } => is_written,
            _ => self.contended[block] >> (object % 64) & 1 != 0,
        })
    }
}

/// Tells of each allocation whether it needs [tags](crate::tag), unless it is private or not followed.
fn tagged(flat: &Flat, variant: &Variant, pointees: &Pointees, allocations: usize) -> Vec<bool> {
    let (mut is_wanted, mut is_barred) = (vec![false; allocations], vec![false; allocations]);
    let shapes = |pointers: &[Operand]| {
        Vec::from_iter(pointers.iter().flat_map(|&it| pointees.of(it)).map(|it| &variant.objects[usize::from(it)]))
    };
    for (at, block) in flat.blocks.iter().enumerate().filter(|_| variant.carries_undefined) {
        for Instruction { op, arguments, .. } in &block.instructions {
            match *op {
                Op::Copy { size, members, .. } if may_have_padding(size, members) => {
                    let shapes = shapes(arguments);
                    let is_global = shapes.iter().any(|shape| shape.space == AddressSpace::Global);
                    if is_global && variant.is_wide && flat.work_around(at) < size.saturating_mul(WORK_PER_TAG) {
                        return vec![false; allocations];
                    }
                    shapes.iter().for_each(|shape| is_wanted[shape.allocation] = true);
                }
                Op::Atomic(..) | Op::ReadImage { .. } | Op::WriteImage { .. } => {
                    shapes(&arguments[..1]).iter().for_each(|shape| is_barred[shape.allocation] = true);
                }
                _ => {}
            }
        }
    }
    is_wanted.into_iter().zip(is_barred).map(|(is_wanted, is_barred)| is_wanted && !is_barred).collect()
}

/// Whether some of the bytes of a copy are not among its `members`.
pub fn may_have_padding(size: u64, members: u64) -> bool {
    size > 4 * u64::from(members.trailing_ones())
}

/// An access's pointer, size and alignment, and whether it reads and whether it writes.
type Use = (Operand, u64, u32, [bool; 2]);

fn accesses(Instruction { op, arguments, results, .. }: &Instruction) -> SmallVec<[Use; 2]> {
    const READS: [bool; 2] = [true, false];
    const WRITES: [bool; 2] = [false, true];
    let only = |size: usize, align, does| smallvec![(arguments[0], size as u64, align, does)];
    match *op {
        Op::Load { element, align } => only(element.size() * results.len(), align, READS),
        Op::Store { element, align } => only(element.size() * (arguments.len() - 1), align, WRITES),
        Op::Copy { size, align, .. } | Op::Zero { size, align } => {
            arguments.iter().zip([WRITES, READS]).map(|(&at, does)| (at, size, align, does)).collect()
        }
        Op::Atomic(_, ty) => only(ty.size(), ty.size() as u32, [true; 2]),
        Op::ReadImage { .. } => only(1, 1, READS),
        Op::WriteImage { .. } => only(1, 1, WRITES),
        _ => SmallVec::new(),
    }
}

/// Spreads what each block writes over all the blocks that can run in one period with it.
fn contended(flat: &Flat, writes: &[u64]) -> Vec<u64> {
    let ends_period = |at: usize| flat.blocks[at].barrier().is_some_and(|flags| flags & fence_flags::LOCAL != 0);
    let (mut contended, mut seen_from) = (vec![0; writes.len()], vec![usize::MAX; writes.len()]);
    for first in (0..writes.len()).filter(|&at| at == 0 || ends_period(at - 1)) {
        let (mut period, mut next) = (vec![first], 0);
        seen_from[first] = first;
        while let Some(&at) = period.get(next) {
            let later = flat.blocks[at].exit.successors().into_iter().map(|later| later.index());
            period.extend(
                later.filter(|&later| !ends_period(at) && std::mem::replace(&mut seen_from[later], first) != first),
            );
            next += 1;
        }
        let written = period.iter().fold(0, |all, &at| all | writes[at]);
        period.iter().for_each(|&at| contended[at] |= written);
    }
    contended
}
