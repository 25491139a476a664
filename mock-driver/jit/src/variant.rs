//! What a kernel is compiled for. Launches that differ in a [`Variant`] need code of their own.

use clrig_compiler::ir::{AddressSpace, ParameterKind};
use clrig_interp::NdRange;
use clrig_interp::image::Layout;
use clrig_interp::tier::{Attempt, Excused, Object, Prospect};

use crate::context::LANES;
use crate::flat::Flat;

/// The greatest global id, and the greatest size of an object, that compiled code can deal with.
pub const GREATEST_ID: u64 = (1 << 30) - 1;
const GREATEST_OBJECT: usize = (1 << 31) - 1;
/// The largest granule has `1 << LARGEST_GRANULE` bytes.
pub const LARGEST_GRANULE: u32 = 4;
/// With this many work-items side by side, the interpreter's dispatch costs little.
pub const WIDE_BATCH: usize = 128;
/// With no more work-items than this side by side, a gang has only one, and needs no vectors for its integers.
const MOST_FOR_ONE_LANE: usize = 2;

/// How the work-items are dealt into *teams*, each of which is one call of the compiled code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Teams {
    /// Whether each team is a work-group. Otherwise nothing ties work-items to their groups, and a team is a part of a
    /// row of the index space.
    pub are_groups: bool,
    /// The size of a work-group, if the code depends on it.
    pub local: [usize; 3],
    /// The work-items in a gang, which are 1 or [`LANES`].
    pub width: usize,
    /// Whether the last gang of a team may have lanes to spare.
    pub has_spare_lanes: bool,
    pub has_offset: bool,
}

/// What the code takes for granted about one object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// A pointer to the first byte.
    pub base: u64,
    pub space: AddressSpace,
    /// The size of a private or local object, and 0 for any other.
    pub size: u32,
    pub allocation: usize,
    /// The object starts at a multiple of `1 << granule`, both as a pointer and in its allocation.
    pub granule: u32,
    pub readable: bool,
    pub writable: bool,
    /// The kind and the format of an image, with no size.
    pub image: Option<Layout>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Variant {
    pub teams: Teams,
    pub objects: Vec<Shape>,
    /// The bits of each parameter register that holds a pointer, an image or a sampler.
    pub parameters: Vec<Option<u64>>,
    /// How many of the first allocations need a footprint.
    pub footprints: usize,
    /// The number of coverage counts, or 0 if none are wanted.
    pub counters: usize,
    /// The hazards that the code lets pass.
    pub excused: Excused,
    /// Whether an operation outside its domain only makes its result undefined, a copy keeps undefined members, and
    /// shared memory may have [tags](crate::tag). That costs time, so at first the code gives up where it needs those.
    pub carries_undefined: bool,
    /// Whether such code has to beat the interpreter on [wide batches](WIDE_BATCH).
    pub is_wide: bool,
}

impl Variant {
    /// Describes a launch, unless it is one that only the interpreter can run.
    pub fn of(flat: &Flat, attempt: &Attempt, carries_undefined: bool) -> Option<Self> {
        let Prospect { range, parameters, footprints, coverage, .. } = attempt.prospect;
        let are_fixed = attempt.kernel.parameters.iter().flat_map(|parameter| match parameter.kind {
            ParameterKind::Number { components, .. } => std::iter::repeat_n(false, components.into()),
            _ => std::iter::repeat_n(true, 1),
        });
        let has_local = attempt.objects.iter().any(|object| object.space == AddressSpace::Local);
        (attempt.objects.len() <= u16::MAX.into()).then_some(())?;
        Some(Self {
            teams: Teams::of(flat, range, has_local)?,
            objects: attempt.objects.iter().map(Shape::of).collect::<Option<_>>()?,
            parameters: are_fixed.zip(parameters).map(|(is_fixed, &bits)| is_fixed.then_some(bits)).collect(),
            footprints,
            counters: if coverage { attempt.counts.len() } else { 0 },
            excused: attempt.begun.map(|begun| begun.excused.clone()).unwrap_or_default(),
            carries_undefined,
            is_wide: carries_undefined && attempt.prospect.lanes >= WIDE_BATCH,
        })
    }
}

impl Teams {
    fn of(flat: &Flat, NdRange { offset, global, local, .. }: NdRange, has_local: bool) -> Option<Self> {
        let fits = (0..3).all(|axis| offset[axis].saturating_add(global[axis]) as u64 <= GREATEST_ID - LANES as u64);
        let is_even = (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
        // Rows that cannot fill a gang are run side by side, if their groups hold more.
        let has_short_rows = is_even && global[0] < LANES.min(local.iter().product());
        let are_groups = has_local || flat.barriers > 0 || flat.has_ordered_atomics || has_short_rows;
        (fits && (is_even || !are_groups && !flat.sees_group_size)).then_some(())?;
        let side_by_side = if are_groups { local.iter().product() } else { global[0] };
        let width = if side_by_side <= MOST_FOR_ONE_LANE { 1 } else { LANES };
        Some(Self {
            are_groups,
            local: if are_groups || flat.sees_groups { local } else { [1; 3] },
            width,
            has_spare_lanes: !side_by_side.is_multiple_of(width),
            has_offset: offset != [0; 3],
        })
    }

    pub fn group_size(&self) -> usize {
        self.local.iter().product()
    }
}

impl Shape {
    fn of(object: &Object) -> Option<Self> {
        let &Object { base, size, allocation, start, space, readable, writable, image, .. } = object;
        (start + size <= GREATEST_OBJECT).then(|| Self {
            base,
            space,
            size: if matches!(space, AddressSpace::Private | AddressSpace::Local) { size as u32 } else { 0 },
            allocation,
            granule: (base | start as u64).trailing_zeros().min(LARGEST_GRANULE),
            readable,
            writable,
            image: image.map(|layout| Layout { size: [0; 3], pitch: [0; 2], ..layout }),
        })
    }
}
