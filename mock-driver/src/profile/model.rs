//! A device as data. A profile is the device's answers to `clGetDeviceInfo`, and the simulator enforces its limits from
//! those same answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use clrig::raw::sys::*;
use clrig_compiler::target::{Target, Version};
use clrig_interp::Arithmetic;

/// The size of a sub-group on the default device, and on any that does not state one.
pub const SUB_GROUP_SIZE: usize = 32;

/// The size of the largest sub-group, whose work-items a ballot has just enough bits for.
pub const MAX_SUB_GROUP_SIZE: usize = 128;

/// The versions of SPIR-V that the simulator reads, which are those that OpenCL 3.1 requires.
pub const SPIR_V: [Version; 5] = [Version(100), Version(110), Version(120), Version(130), Version(140)];

/// The most work-items that a driver puts in a work-group when the host leaves the choice to it, unless the profile
/// says otherwise.
const LOCAL_SIZE: usize = 256;

/// The answer to one query, in the type that the specification gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A `cl_uint`, a `cl_bool` or an enumeration.
    Uint(u32),
    /// A `cl_ulong` or a bit-field.
    Ulong(u64),
    Size(usize),
    /// An array of `size_t`, or of properties.
    Sizes(Vec<usize>),
    Text(String),
    /// An array of pointers to C strings.
    Texts(Vec<&'static str>),
    /// Any other array, or a struct.
    Bytes(Vec<u8>),
    /// An array of `cl_name_version`.
    Names(Vec<(String, cl_version)>),
}

const FIRST_QUERY: cl_device_info = CL_DEVICE_TYPE;

impl Value {
    pub fn number(&self) -> u64 {
        match *self {
            Self::Uint(number) => number.into(),
            Self::Ulong(number) => number,
            Self::Size(number) => number as u64,
            _ => 0,
        }
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }
}

/// What a device's hardware forgives although the specification does not. The default forgives nothing, since the
/// default device stands for every device in use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hardware {
    /// How many consecutive work-items of a group run in lock-step, or 0 if the device promises that of none.
    pub warp_size: usize,
    /// Whether kernels can write a `CL_MEM_READ_ONLY` buffer and read a `CL_MEM_WRITE_ONLY` one like any other.
    pub ignores_buffer_flags: bool,
}

/// What the platform says of itself.
#[derive(Clone, Debug)]
pub struct PlatformNames {
    pub name: String,
    pub vendor: String,
    /// What follows the number in the real `CL_PLATFORM_VERSION`.
    pub release: String,
    pub icd_suffix: String,
}

impl PlatformNames {
    pub fn new(texts: [&str; 4]) -> Self {
        let [name, vendor, release, icd_suffix] = texts.map(String::from);
        Self { name, vendor, release, icd_suffix }
    }
}

/// How a driver shapes a work-group when the host leaves the choice to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalShape {
    /// Each axis in turn takes all the room that it can.
    Rows,
    /// The axes get about equal shares.
    Tiles,
    /// As for rows, but the last axis chooses first.
    Columns,
    /// As for rows, but the size need not divide the global size if the kernel allows uneven groups.
    Uneven,
}

impl LocalShape {
    pub const ALL: [Self; 4] = [Self::Rows, Self::Tiles, Self::Columns, Self::Uneven];
}

/// Those of a device's choices that no query of the device holds. Each size gives way to a lower limit on work-groups.
#[derive(Clone, Copy, Debug)]
pub struct Choices {
    pub sub_group_size: usize,
    /// The multiple that kernels prefer for the size of a work-group, if it is not the size of a sub-group.
    pub preferred_multiple: Option<usize>,
    /// The size of the largest work-group of a kernel that does not require one.
    pub kernel_group_size: usize,
    /// The most work-items that the driver puts in a work-group when the host leaves the choice to it.
    pub local_size: usize,
    pub local_shape: LocalShape,
    /// The number of bytes of which the row pitch is a multiple, in an image whose memory the driver lays out.
    pub row_alignment: usize,
    /// This and the next three are as in [`Arithmetic`].
    pub native_bits: Option<u8>,
    pub filter_bits: Option<u8>,
    pub uses_error_bounds: bool,
    pub fuses_multiply_add: bool,
}

#[derive(Clone, Debug)]
pub struct Profile {
    /// The answer to each query. A query that the device's version lacks is absent.
    values: BTreeMap<cl_device_info, Value>,
    /// The answers to the core queries again, as an array of numbers that starts at [`FIRST_QUERY`]. It is for speed,
    /// since almost every call looks some up.
    numbers: [u64; 128],
    work_item_sizes: [usize; 3],
    extensions: Vec<Box<str>>,
    target: Arc<Target>,
    /// One message for each way in which the real device can do more than its imitation. Each becomes a finding when a
    /// simulator is made.
    pub shortfalls: Vec<String>,
    pub platform: PlatformNames,
    pub hardware: Hardware,
    pub choices: Choices,
    /// The names of the settings that the user has chosen, which `vary` leaves as they are.
    pub chosen: Vec<&'static str>,
}

impl Profile {
    pub fn new(values: BTreeMap<cl_device_info, Value>, target: Target) -> Self {
        // Before OpenCL 3.0 no query tells of uneven work-groups. They come with 2.0, or with Arm's extension.
        let is_uneven =
            target.device_version >= Version::V2_0 || target.has_extension("cl_arm_non_uniform_work_group_size");
        let unasked = |query| u64::from(query == CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT && is_uneven);
        let numbers = std::array::from_fn(|index| {
            let query = FIRST_QUERY + index as u32;
            values.get(&query).map_or(unasked(query), Value::number)
        });
        let sizes =
            if let Some(Value::Sizes(sizes)) = values.get(&CL_DEVICE_MAX_WORK_ITEM_SIZES) { &sizes[..] } else { &[] };
        let work_item_sizes = std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1));
        let size = |query| values.get(&query).map_or(0, Value::number) as usize;
        let stated = size(CL_DEVICE_MAX_WORK_GROUP_SIZE).checked_div(size(CL_DEVICE_MAX_NUM_SUB_GROUPS));
        let choices = Choices {
            sub_group_size: stated.unwrap_or(SUB_GROUP_SIZE),
            preferred_multiple: None,
            kernel_group_size: usize::MAX,
            local_size: LOCAL_SIZE,
            local_shape: LocalShape::Rows,
            row_alignment: 1,
            native_bits: None,
            filter_bits: None,
            uses_error_bounds: false,
            fuses_multiply_add: false,
        };
        let (shortfalls, hardware, chosen) = Default::default();
        let platform = PlatformNames::new(["clrig", "clrig", "", "CLRIG"]);
        let extensions = values.get(&CL_DEVICE_EXTENSIONS).map_or("", Value::text).split(' ').map(Box::from).collect();
        let target = Arc::new(target);
        Self { values, numbers, work_item_sizes, extensions, target, shortfalls, platform, hardware, choices, chosen }
    }

    /// Changes an answer that is a number. A query that the device lacks stays absent.
    pub(super) fn set(&mut self, query: cl_device_info, number: u64) {
        match self.values.get_mut(&query) {
            Some(Value::Uint(old)) => *old = number as u32,
            Some(Value::Ulong(old)) => *old = number,
            Some(Value::Size(old)) => *old = number as usize,
            _ => return,
        }
        if let Some(old) = self.numbers.get_mut(query.wrapping_sub(FIRST_QUERY) as usize) {
            *old = number;
        }
    }

    /// Makes the device fit to run a recording, which may come from anyone.
    pub(crate) fn isolate(&mut self, most_memory: u64) {
        let target = Arc::make_mut(&mut self.target);
        (target.names_variables, target.reads_files) = (true, false);
        let sizes = [CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE];
        for query in sizes.into_iter().chain([CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_PRINTF_BUFFER_SIZE]) {
            self.set(query, self.number(query).min(most_memory));
        }
    }

    /// Changes an answer that is an array of sizes. A query that the device lacks stays absent.
    pub(super) fn set_sizes(&mut self, query: cl_device_info, sizes: &[usize]) {
        self.values.entry(query).and_modify(|old| *old = Value::Sizes(sizes.into()));
    }

    pub(super) fn set_work_item_sizes(&mut self, sizes: [usize; 3]) {
        self.work_item_sizes = sizes;
        self.set_sizes(CL_DEVICE_MAX_WORK_ITEM_SIZES, &sizes);
    }

    /// Makes the answers about sub-groups agree with their size and with that of the largest work-group.
    pub(super) fn count_sub_groups(&mut self) {
        let size = self.sub_group_size();
        self.set(CL_DEVICE_WAVEFRONT_WIDTH_AMD, size as u64);
        if let Some(Value::Sizes(sizes)) = self.values.get_mut(&CL_DEVICE_SUB_GROUP_SIZES_INTEL)
            && !sizes.contains(&size)
        {
            sizes.insert(sizes.partition_point(|&other| other < size), size);
            Arc::make_mut(&mut self.target).sub_group_sizes.clone_from(sizes);
        }
        if self.has(CL_DEVICE_MAX_NUM_SUB_GROUPS) {
            let count = self.size(CL_DEVICE_MAX_WORK_GROUP_SIZE).div_ceil(size);
            self.set(CL_DEVICE_MAX_NUM_SUB_GROUPS, count as u64);
        }
    }

    /// Lists the queries for the preferred and the native widths of vectors.
    pub(super) fn vector_widths() -> impl Iterator<Item = cl_device_info> {
        (CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE)
            .chain([CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF])
            .chain(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF)
    }

    pub fn values(&self) -> &BTreeMap<cl_device_info, Value> {
        &self.values
    }

    pub fn value(&self, query: cl_device_info) -> Option<&Value> {
        self.values.get(&query)
    }

    /// Gives a limit or a bit-field. An absent one is 0, which is also the answer for a feature that is not supported.
    #[inline]
    pub fn number(&self, query: cl_device_info) -> u64 {
        match self.numbers.get(query.wrapping_sub(FIRST_QUERY) as usize) {
            Some(&number) => number,
            None => self.value(query).map_or(0, Value::number),
        }
    }

    #[inline]
    pub fn size(&self, query: cl_device_info) -> usize {
        self.number(query).try_into().unwrap_or(usize::MAX)
    }

    /// Tells whether the answer is other than zero or false.
    pub fn has(&self, query: cl_device_info) -> bool {
        self.number(query) != 0
    }

    pub fn text(&self, query: cl_device_info) -> &str {
        self.value(query).map_or("", Value::text)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|listed| **listed == *name)
    }

    pub fn work_item_sizes(&self) -> [usize; 3] {
        self.work_item_sizes
    }

    /// Tells whether the device has sub-groups. Before OpenCL 2.1, only the extension says so.
    pub fn has_sub_groups(&self) -> bool {
        self.has(CL_DEVICE_MAX_NUM_SUB_GROUPS) || self.has_extension("cl_khr_subgroups")
    }

    pub fn sub_group_size(&self) -> usize {
        self.choices.sub_group_size.min(self.size(CL_DEVICE_MAX_WORK_GROUP_SIZE)).clamp(1, MAX_SUB_GROUP_SIZE)
    }

    /// Gives the size of the largest work-group of a kernel that does not require one.
    pub fn kernel_group_size(&self) -> usize {
        self.choices.kernel_group_size.min(self.size(CL_DEVICE_MAX_WORK_GROUP_SIZE))
    }

    /// Gives the multiple that kernels prefer for the size of a work-group.
    pub fn preferred_multiple(&self) -> usize {
        self.choices.preferred_multiple.unwrap_or_else(|| self.sub_group_size()).min(self.kernel_group_size())
    }

    /// Gives the row pitch and the slice pitch that the driver gives an image of its own. A driver that pads rows also
    /// pads each slice to a multiple of four rows.
    pub fn image_pitches(&self, row_bytes: usize, rows: usize) -> [usize; 2] {
        let alignment = self.choices.row_alignment;
        let row = row_bytes.next_multiple_of(alignment);
        [row, row.saturating_mul(if alignment > 1 { rows.next_multiple_of(4) } else { rows })]
    }

    /// Has a device of OpenCL 3.0 build OpenCL C 2.0, as many do without listing it.
    pub fn accept_unlisted_language(&mut self) {
        if self.target.device_version >= Version::V3_0 && !self.target.language_versions.contains(&Version::V2_0) {
            let versions = &mut Arc::make_mut(&mut self.target).language_versions;
            versions.push(Version::V2_0);
            versions.sort();
        }
    }

    /// Gives the way in which the device computes. It keeps subnormals only if it reports that it does.
    pub fn arithmetic(&self) -> Arithmetic {
        let Choices { native_bits, filter_bits, uses_error_bounds, fuses_multiply_add, .. } = self.choices;
        let flushes_subnormals = self.number(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM == 0;
        Arithmetic { flushes_subnormals, fuses_multiply_add, native_bits, filter_bits, uses_error_bounds }
    }

    pub fn version(&self) -> Version {
        self.target.device_version
    }

    /// Lists the versions of SPIR-V that the device accepts, where `Version(120)` is 1.2. There are none if the device
    /// takes no intermediate language. Some drivers list only their newest version, and accept the older ones too.
    pub fn il_versions(&self) -> Vec<Version> {
        let newest = self.listed_il_versions().last();
        SPIR_V.into_iter().filter(|&version| Some(version) <= newest).collect()
    }

    pub(super) fn listed_il_versions(&self) -> impl Iterator<Item = Version> {
        SPIR_V.into_iter().filter(|version| self.text(CL_DEVICE_IL_VERSION).contains(&format!("SPIR-V_{version}")))
    }

    /// Gives the device as the compiler sees it.
    pub fn target(&self) -> &Arc<Target> {
        &self.target
    }
}

/// Packs a version into the bits of a `cl_version`.
pub fn packed_version(Version(version): Version) -> cl_version {
    (version / 100) << 22 | (version / 10 % 10) << 12
}
