//! One thread's part in a launch: it calls the compiled code for team after team, and serves the code's requests.

use std::sync::atomic::Ordering;

use clrig_interp::tier::Object;
use smallvec::SmallVec;

use super::Job;
use super::calculate::calculate;
use super::combining::{Combining, Pending};
use super::pages::Pages;
use super::raw::{Server, run_team};
use super::shadow::Shadow;
use super::spaces::{Global, Local, Private};
use super::transfers::{Lanes, Marked, Plain, Transfer, Update, admit_update, lanes_where, wide};
use crate::cell::{Clock, FIRST_PERIOD, RENUMBERED_FROM};
use crate::context::{
    self, Access, Atomic, EXCHANGE_ROWS, FUEL, HEADER_BYTES, Input, LANES, PRIVATE_ROW_BYTES, Request, Row,
};
use crate::placement::Place;

const FIELD_WORDS: usize = context::EXCHANGE as usize / 4;
const HEADER_WORDS: usize = HEADER_BYTES as usize / 4;
/// The leader reviews the launch after this many teams at the latest.
const TEAMS_PER_REVIEW: usize = 128;
/// How many times as long as others the loops may run that count towards a bound.
const COUNTED_ALLOWANCE: u64 = 512;

/// Words that start at a multiple of 64 bytes.
struct Aligned {
    words: Vec<u32>,
    skipped: usize,
}

impl Aligned {
    fn new(bytes: usize) -> Option<Self> {
        let words: Vec<u32> = bytemuck::try_zeroed_vec(bytes.div_ceil(4) + 16).ok()?;
        Some(Self { skipped: words.as_ptr().addr().wrapping_neg() % 64 / 4, words })
    }

    #[inline(always)]
    fn words(&mut self) -> &mut [u32] {
        &mut self.words[self.skipped..]
    }
}

pub struct Worker<'a, 'b> {
    context: Aligned,
    memory: Memory<'a>,
    combining: Combining,
    /// The fuel that the running team has used, and the teams that have ended.
    fuel: u64,
    ended: usize,
    review: &'b mut dyn FnMut(usize),
}

/// What a thread has of the kernel's memory, apart from local memory, which is in the context.
struct Memory<'a> {
    job: &'a Job<'a>,
    frames: Aligned,
    shadows: Vec<Option<Shadow<'a>>>,
    pages: Pages<'a>,
}

/// What a thread leaves behind.
pub struct Remains<'a> {
    pub has_succeeded: bool,
    pub shadows: Vec<Option<Shadow<'a>>>,
    pub counts: Vec<u64>,
}

/// The parts of the context that a request needs.
struct Gang<'a> {
    fields: &'a [u32; FIELD_WORDS],
    local: &'a mut [u32],
    frame: usize,
}

#[inline(always)]
fn shifted(mut row: Row, by: u32) -> Row {
    for word in &mut row {
        *word = word.wrapping_add(by);
    }
    row
}

#[inline(always)]
fn clock(fields: &[u32], job: &Job, is_local: bool) -> Clock {
    let read = |field: [u32; 2]| fields[field[usize::from(is_local)] as usize / 4];
    let (began, now) = (read(context::BEGAN), read(context::NOW));
    Clock { began, now, is_local, has_barriers: job.program.placement.has_barriers[usize::from(is_local)] }
}

/// Runs teams until the crew has none left, or until some thread gives up.
pub fn work<'a>(job: &'a Job<'a>, review: &mut dyn FnMut(usize)) -> Remains<'a> {
    let Some(mut worker) = Worker::new(job, review) else {
        job.crew.stop();
        return Remains { has_succeeded: false, shadows: Vec::new(), counts: Vec::new() };
    };
    let has_succeeded = worker.run_teams().is_some();
    if !has_succeeded {
        job.crew.stop();
    }
    let placement = &job.program.placement;
    let counts = &worker.context.words()[placement.counters as usize / 4..][..2 * job.variant.counters];
    Remains { has_succeeded, counts: bytemuck::cast_slice(counts).to_vec(), shadows: worker.memory.shadows }
}

impl<'a, 'b> Worker<'a, 'b> {
    fn new(job: &'a Job<'a>, review: &'b mut dyn FnMut(usize)) -> Option<Self> {
        let program = job.program;
        let context = Aligned::new(program.placement.end as usize + 8 * program.inputs.len())?;
        let shadows =
            job.allocations.iter().map(|it| it.tracking.map(|tracking| Shadow::new(it, tracking.shift))).collect();
        let memory = Memory { job, frames: Aligned::new(program.frame_bytes)?, shadows, pages: Pages::new(&job.pages) };
        let mut worker = Self { context, memory, combining: Combining::default(), fuel: 0, ended: 0, review };
        for (&input, at) in program.inputs.iter().zip((program.placement.end..).step_by(8)) {
            let value = worker.memory.input(input);
            worker.set(at, value);
        }
        let frames = worker.memory.frames.words().as_mut_ptr().expose_provenance() + program.below_pointer;
        worker.set(context::FRAMES, frames as u64);
        context::NOW.into_iter().for_each(|now| worker.set(now, FIRST_PERIOD.into()));
        Some(worker)
    }

    #[inline(always)]
    fn set(&mut self, field: u32, value: u64) {
        self.context.words()[field as usize / 4..][..2].copy_from_slice(&bytemuck::must_cast::<_, [u32; 2]>(value));
    }

    #[allow(unsafe_code)]
    fn run_teams(&mut self) -> Option<()> {
        let job = self.memory.job;
        while let Some(teams) = job.crew.claim() {
            let mut origin = job.origin_of(teams.start);
            for _ in teams {
                if !job.finished.is_some_and(|finished| finished.contains(origin)) {
                    self.begin_team(origin)?;
                    // SAFETY: no kernel is compiled unless the processor supports it. `new` has laid the context out as
                    // the program's placement says, and has filled it from the objects of the program's own variant.
                    unsafe { run_team(&job.program.code, self) }?;
                }
                self.ended += 1;
                if self.ended.is_power_of_two() || self.ended.is_multiple_of(TEAMS_PER_REVIEW) {
                    (self.review)(self.ended);
                }
                origin = job.origin_after(origin);
            }
        }
        self.combining.flush(&job.allocations)
    }

    #[inline(always)]
    fn begin_team(&mut self, origin: [usize; 3]) -> Option<()> {
        let job = self.memory.job;
        self.carry_on()?;
        let fields: &mut [u32; FIELD_WORDS] = self.context.words().first_chunk_mut()?;
        for (began, now) in context::BEGAN.into_iter().zip(context::NOW) {
            fields[now as usize / 4] += job.program.placement.period;
            fields[began as usize / 4] = fields[now as usize / 4];
        }
        context::ORIGIN.into_iter().zip(origin).for_each(|(field, first)| fields[field as usize / 4] = first as u32);
        self.set(context::ITEMS, job.items_from(origin) as u64);
        self.fuel = 0;
        let Memory { shadows, pages, .. } = &mut self.memory;
        shadows.iter_mut().flatten().for_each(|shadow| shadow.sweep(pages));
        Some(())
    }

    /// Fails if the work should end, and otherwise makes sure that the tickets will last.
    #[inline(always)]
    fn carry_on(&mut self) -> Option<()> {
        let (job, fields) = (self.memory.job, self.context.words());
        if context::NOW.into_iter().any(|now| fields[now as usize / 4] >= RENUMBERED_FROM) {
            self.renumber();
        }
        (!job.crew.is_stopped() && !job.interrupt.load(Ordering::Relaxed)).then_some(())
    }

    #[cold]
    fn renumber(&mut self) {
        let job = self.memory.job;
        let [global, local] = [false, true].map(|is_local| clock(self.context.words(), job, is_local));
        self.memory.shadows.iter_mut().flatten().for_each(|shadow| shadow.renumber(global));
        for (place, shape) in job.program.placement.places.iter().zip(&job.variant.objects) {
            if let Place::Local { cells, shift, .. } = *place {
                let cells = &mut self.context.words()[cells as usize / 4..][..(shape.size >> shift) as usize];
                cells.iter_mut().for_each(|cell| *cell = local.renumbered(*cell));
            }
        }
        for (space, clock) in [global, local].map(Clock::restarted).into_iter().enumerate() {
            self.set(context::BEGAN[space], clock.began.into());
            self.set(context::NOW[space], clock.now.into());
        }
    }

    #[inline(never)]
    fn refuel(&mut self, is_counted: bool) -> Option<()> {
        self.fuel += if is_counted { FUEL / COUNTED_ALLOWANCE } else { FUEL };
        (self.review)(self.ended);
        self.carry_on().filter(|()| self.fuel <= self.memory.job.most_fuel)
    }
}

impl Server for Worker<'_, '_> {
    #[inline(always)]
    fn context(&mut self, function: usize, argument: usize) -> *mut u32 {
        self.set(context::SERVE, function as u64);
        self.set(context::WORKER, argument as u64);
        self.context.words().as_mut_ptr()
    }

    #[inline(always)]
    fn serve(&mut self, request: u32, frame: usize) -> Option<()> {
        let (memory, (header, local)) =
            (&mut self.memory, self.context.words().split_first_chunk_mut::<HEADER_WORDS>()?);
        let (fields, rows) = header.split_first_chunk_mut::<FIELD_WORDS>()?;
        let rows: &mut [Row; EXCHANGE_ROWS] = rows.as_chunks_mut().0.try_into().ok()?;
        let (lanes, frame) =
            (fields[context::REQUESTERS as usize / 4], (frame - memory.frames.words().as_ptr().addr()) / 4);
        let (mut gang, pointers) = (Gang { fields, local, frame }, [rows[0], rows[1]]);
        match memory.job.program.requests.get(request as usize)? {
            Request::Load(access) => {
                memory.transfer(&mut gang, access, pointers, [true, false], &mut Plain::<false>(&mut rows[2..]))
            }
            Request::Store(access) => {
                memory.transfer(&mut gang, access, pointers, [false, true], &mut Plain::<true>(&mut rows[2..]))
            }
            Request::Atomic(access, atomic) => {
                let is_global = |&object: &u16| {
                    matches!(memory.job.program.placement.places[usize::from(object)], Place::Global { .. })
                };
                if atomic.is_ordered {
                    memory.job.keeps_order(access.objects.iter().any(is_global))?;
                }
                if atomic.is_ordered || !access.objects.first().is_some_and(is_global) {
                    return memory.transfer(
                        &mut gang,
                        access,
                        pointers,
                        [true; 2],
                        &mut Update { atomic: *atomic, rows: &mut rows[2..] },
                    );
                }
                memory.hold_back(&mut gang, access, *atomic, rows, &mut self.combining)
            }
            Request::Compute(computation) => calculate(computation, rows.first_chunk_mut()?, lanes),
            Request::Copy { to, from, members } => memory.copy(&mut gang, to, from.as_ref(), *members, rows),
            Request::Declare(rows, marks) => {
                let pairs = memory.frames.words()[frame..].as_chunks_mut::<{ 2 * LANES }>().0;
                pairs[rows.start as usize..rows.end as usize].iter_mut().for_each(|pair| pair[LANES..].fill(*marks));
                Some(())
            }
            &Request::Refuel { is_counted } => self.refuel(is_counted),
        }
    }
}

impl<'a> Memory<'a> {
    fn input(&mut self, input: Input) -> u64 {
        let Job { range, objects, allocations, parameters, .. } = self.job;
        let object = |at: u16| &objects[usize::from(at)];
        (match input {
            Input::Parameter(index) => return parameters[index],
            Input::Dimensions => range.dimensions as usize,
            Input::GlobalSize(axis) => range.global[axis],
            Input::GlobalOffset(axis) => range.offset[axis],
            Input::Data(at) => allocations[object(at).allocation].bytes.address() + object(at).start,
            Input::Room(at, size) => (object(at).size + 1).saturating_sub(size as usize),
            Input::Start(at) => object(at).start,
            Input::Pages(at) => self.shadows[object(at).allocation].as_mut().map_or(0, Shadow::table_address),
            Input::Tags(at) => allocations[object(at).allocation]
                .tags
                .as_ref()
                .map_or(0, |tags| tags.bytes.address() + object(at).start),
            Input::ImageSize(at, axis) => object(at).image.map_or(0, |layout| layout.size[axis]),
            Input::ImageStep(at, axis) => object(at).image.map_or(0, |layout| layout.step(axis)),
        }) as u64
    }

    /// Visits each object that some lanes go to. Fails unless each lane is aligned and within an object that it may
    /// read or write, as it `needs` to.
    #[inline(always)]
    fn for_each_object(
        job: &Job,
        fields: &[u32; FIELD_WORDS],
        access: &Access,
        [lows, highs]: [Row; 2],
        needs: [bool; 2],
        mut visit: impl FnMut(usize, &Lanes) -> Option<()>,
    ) -> Option<()> {
        let (mut left, first_item) = (fields[context::REQUESTERS as usize / 4], fields[context::INDEX as usize / 4]);
        for &at in &access.objects {
            let &Object { base, size, start, readable, writable, .. } = job.objects.get(usize::from(at))?;
            let (room, offsets) =
                ((size as u32 + 1).saturating_sub(access.size), shifted(lows, (base as u32).wrapping_neg()));
            let is_inside = |lane: usize| {
                (highs[lane] == (base >> 32) as u32) & (offsets[lane] < room) & (lows[lane] & (access.align - 1) == 0)
            };
            let bits = lanes_where(is_inside) & left;
            if bits != 0 {
                ((readable || !needs[0]) && (writable || !needs[1])).then_some(())?;
                visit(at.into(), &Lanes { access, bits, offsets: shifted(offsets, start as u32), first_item })?;
                left &= !bits;
            }
        }
        (left == 0).then_some(())
    }

    #[inline(always)]
    fn transfer(
        &mut self,
        gang: &mut Gang,
        access: &Access,
        pointers: [Row; 2],
        needs: [bool; 2],
        transfer: &mut impl Transfer,
    ) -> Option<()> {
        let job = self.job;
        Self::for_each_object(
            job,
            gang.fields,
            access,
            pointers,
            needs,
            #[inline(always)]
            |at, lanes| match job.program.placement.places[at] {
                Place::Private(offset) => {
                    let words = job.objects[at].size.div_ceil(4) * PRIVATE_ROW_BYTES as usize / 4;
                    transfer
                        .run(&mut Private(&mut self.frames.words()[gang.frame + offset as usize / 4..][..words]), lanes)
                }
                Place::Local { data, cells: first_cell, tags, shift } => {
                    let (bytes, rest) =
                        gang.local[(data - HEADER_BYTES) as usize / 4..].split_at_mut((first_cell - data) as usize / 4);
                    let (cells, rest) =
                        rest.split_at_mut(tags.map_or(rest.len(), |tags| (tags - first_cell) as usize / 4));
                    transfer.run(
                        &mut Local {
                            bytes: bytemuck::must_cast_slice_mut(bytes),
                            cells,
                            tags: tags.map(|_| bytemuck::must_cast_slice_mut(rest)),
                            clock: clock(gang.fields, job, true),
                            shift,
                        },
                        lanes,
                    )
                }
                Place::Global { .. } => transfer.run(&mut self.global(gang, at), lanes),
            },
        )
    }

    #[inline(always)]
    fn global(&mut self, gang: &Gang, object: usize) -> Global<'_, 'a> {
        let (job, allocation) = (self.job, self.job.objects[object].allocation);
        let (bytes, shadow) = (job.allocations[allocation].bytes, self.shadows[allocation].as_mut());
        Global {
            bytes,
            tags: job.allocations[allocation].tags.as_ref(),
            shadow,
            pages: &mut self.pages,
            clock: clock(gang.fields, job, false),
        }
    }

    #[inline(never)]
    fn copy(&mut self, gang: &mut Gang, to: &Access, from: Option<&Access>, members: u64, rows: &[Row]) -> Option<()> {
        let mut buffer = SmallVec::<[_; 16]>::new();
        buffer.try_reserve_exact(to.size.div_ceil(4) as usize).ok()?;
        buffer.resize(to.size.div_ceil(4) as usize, [(0, u32::MAX); LANES]);
        for (access, first, writes) in from.map(|from| (from, 2, false)).into_iter().chain([(to, 0, true)]) {
            self.transfer(
                gang,
                access,
                [rows[first], rows[first + 1]],
                [!writes, writes],
                &mut Marked { buffer: &mut buffer, writes, members },
            )?;
        }
        Some(())
    }

    /// Serves atomics on global memory whose order does not matter.
    #[inline(always)]
    fn hold_back(
        &mut self,
        gang: &mut Gang,
        access: &Access,
        atomic: Atomic,
        rows: &[Row],
        combining: &mut Combining,
    ) -> Option<()> {
        let job = self.job;
        Self::for_each_object(
            job,
            gang.fields,
            access,
            [rows[0], rows[1]],
            [true; 2],
            #[inline(always)]
            |at, lanes| {
                matches!(job.program.placement.places[at], Place::Global { .. }).then_some(())?;
                let (allocation, mut space) = (job.objects[at].allocation, self.global(gang, at));
                lanes.for_each(
                    #[inline(always)]
                    |lane, offset| {
                        let pending = Pending { allocation, offset, atomic, operand: wide(rows, 2, lane) };
                        combining.add(pending, &job.allocations, || {
                            admit_update(&mut space, offset, access.size, atomic.class)
                        })
                    },
                )
            },
        )
    }
}
