//! The choices that the specification leaves to a device, as one table of settings.
//!
//! A row gives a setting its name in `--choose` and [`DeviceProfile::choose`](super::DeviceProfile::choose), its key in
//! a profile's file, the values that `clrig vary` tries, and the words in which a failure is told.
//!
//! A program that is portable in practice must pass with every value that is tried. So a limit is lowered only as far
//! as widely used GPUs have it, and no feature is taken away.

use std::ops::RangeInclusive;

use clrig::raw::sys::*;
use clrig_interp::MAX_GROUP_SIZE;

use super::extension_queries;
use super::model::{LocalShape, Profile};

/// The bits of a `float`'s significand. A `native_` function that has them all right is exact.
const FLOAT_BITS: u64 = f32::MANTISSA_DIGITS as u64;
const GROUP_SIZES: RangeInclusive<u64> = 1..=MAX_GROUP_SIZE as u64;

/// One thing that a device may choose.
pub struct Setting {
    pub name: &'static str,
    pub values: Values,
    /// What a portable program does about it.
    pub cure: &'static str,
    /// Reads the device's value, or gives `None` if the setting means nothing on that device.
    pub get: fn(&Profile) -> Option<u64>,
    pub set: fn(&mut Profile, u64),
}

/// The values of a setting. Each comes with a clause that describes a device which has it.
pub enum Values {
    Numbers {
        range: RangeInclusive<u64>,
        are_powers_of_two: bool,
        /// The values that `vary` tries, the nearest to the default device's first.
        tried: &'static [u64],
        /// The number stands at `{}`, and the ending of a plural at `{s}`.
        clause: &'static str,
    },
    /// Each word with its clause. A word's value is its position, and `vary` tries them all.
    Words(&'static [(&'static str, &'static str)]),
}

const fn numbers(range: RangeInclusive<u64>, tried: &'static [u64], clause: &'static str) -> Values {
    Values::Numbers { range, are_powers_of_two: false, tried, clause }
}

const fn powers_of_two(range: RangeInclusive<u64>, tried: &'static [u64], clause: &'static str) -> Values {
    Values::Numbers { range, are_powers_of_two: true, tried, clause }
}

/// The name of the setting for a kernel's largest work-group, and that of the device's, which lowers it too.
pub const KERNEL_GROUP_SIZE: &str = "kernel-group-size";
pub const GROUP_SIZE: &str = "group-size";

pub static SETTINGS: [Setting; 20] = [
    Setting {
        name: "sub-group-size",
        values: powers_of_two(GROUP_SIZES, &[32, 16, 64, 8, 128, 4], "sub-groups have {} work-item{s}"),
        cure: "ask get_sub_group_size() and get_num_sub_groups(), since the size differs between devices and kernels",
        get: |device| device.has_sub_groups().then_some(device.sub_group_size() as u64),
        set: |device, size| {
            device.choices.sub_group_size = size as usize;
            device.count_sub_groups();
            device.set(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, device.preferred_multiple() as u64);
        },
    },
    Setting {
        name: "native-bits",
        values: numbers(1..=FLOAT_BITS, &[16, 12], "native_ functions have an accuracy of {} bit{s}"),
        cure: "a native_ function has no promised accuracy; where that matters, call the function without the prefix, \
            and build without -cl-fast-relaxed-math",
        get: |device| Some(device.choices.native_bits.map_or(FLOAT_BITS, u64::from)),
        set: |device, bits| device.choices.native_bits = (bits < FLOAT_BITS).then_some(bits as u8),
    },
    Setting {
        name: "filter-bits",
        values: numbers(1..=FLOAT_BITS, &[8], "the weights of a linear filter have {} bit{s}"),
        cure: "a linear filter has no promised accuracy; where that matters, read the pixels and blend them yourself",
        get: |device| Some(device.choices.filter_bits.map_or(FLOAT_BITS, u64::from)),
        set: |device, bits| device.choices.filter_bits = (bits < FLOAT_BITS).then_some(bits as u8),
    },
    Setting {
        name: "maths",
        values: Values::Words(&[
            ("exact", "maths functions and division are exact"),
            ("loose", "maths functions and division err within the specification's bounds"),
        ]),
        cure: "allow for the error: 2.5 ulp in a division of floats, 3 in sqrt and exp, 4 in sin, and 16 in pow",
        get: |device| Some(device.choices.uses_error_bounds.into()),
        set: |device, is_loose| device.choices.uses_error_bounds = is_loose == 1,
    },
    Setting {
        name: "subnormals",
        values: Values::Words(&[
            ("kept", "subnormal (denormal) floats are kept"),
            ("flushed", "subnormal (denormal) floats are flushed to zero"),
        ]),
        cure: "keep floats above FLT_MIN, or look for CL_FP_DENORM in CL_DEVICE_SINGLE_FP_CONFIG",
        get: |device| Some(device.arithmetic().flushes_subnormals.into()),
        set: |device, flushes| {
            let others = device.number(CL_DEVICE_SINGLE_FP_CONFIG) & !CL_FP_DENORM;
            device.set(CL_DEVICE_SINGLE_FP_CONFIG, if flushes == 1 { others } else { others | CL_FP_DENORM });
        },
    },
    Setting {
        name: "multiply-add",
        values: Values::Words(&[("unfused", "multiply-adds are not fused"), ("fused", "multiply-adds are fused")]),
        cure: "call fma() to round once, or write `#pragma OPENCL FP_CONTRACT OFF` and avoid mad() to round twice",
        get: |device| Some(device.choices.fuses_multiply_add.into()),
        set: |device, fuses| device.choices.fuses_multiply_add = fuses == 1,
    },
    Setting {
        name: "local-size",
        values: numbers(GROUP_SIZES, &[32, 1024, 1], "the driver picks a local size of at most {} work-item{s}"),
        cure: LOCAL_SIZE_CURE,
        get: |device| Some(device.choices.local_size.min(device.kernel_group_size()) as u64),
        set: |device, size| device.choices.local_size = size as usize,
    },
    Setting {
        name: "local-shape",
        values: Values::Words(&[
            ("rows", "the driver picks a local size that is longest on the first axis"),
            ("tiles", "the driver picks a local size that is spread over the axes"),
            ("columns", "the driver picks a local size that is longest on the last axis"),
            ("uneven", "the driver picks a local size that does not divide the global size"),
        ]),
        cure: LOCAL_SIZE_CURE,
        get: |device| Some(device.choices.local_shape as u64),
        set: |device, shape| device.choices.local_shape = LocalShape::ALL[shape as usize],
    },
    Setting {
        name: KERNEL_GROUP_SIZE,
        values: numbers(GROUP_SIZES, &[512, 256], "a kernel's largest work-group has {} work-item{s}"),
        cure: "ask for CL_KERNEL_WORK_GROUP_SIZE, which may be below the device's limit",
        get: |device| Some(device.kernel_group_size() as u64),
        set: |device, size| device.choices.kernel_group_size = size as usize,
    },
    Setting {
        name: GROUP_SIZE,
        values: numbers(GROUP_SIZES, &[512, 256], "the device's largest work-group has {} work-item{s}"),
        cure: "ask for CL_DEVICE_MAX_WORK_GROUP_SIZE, and fit the kernel and its launch to it",
        get: |device| Some(device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        set: |device, size| {
            let (old, new) = (device.size(CL_DEVICE_MAX_WORK_GROUP_SIZE), size as usize);
            let sides = device.work_item_sizes().map(|side| if side >= old { new } else { side.min(new) });
            device.set(CL_DEVICE_MAX_WORK_GROUP_SIZE, size);
            device.set_work_item_sizes(sides);
            extension_queries::derive(device);
            device.count_sub_groups();
        },
    },
    Setting {
        name: "group-depth",
        values: numbers(GROUP_SIZES, &[64], "a work-group has at most {} work-item{s} on its third axis"),
        cure: "ask for CL_DEVICE_MAX_WORK_ITEM_SIZES",
        get: |device| Some(device.work_item_sizes()[2] as u64),
        set: |device, depth| {
            let [width, height, _] = device.work_item_sizes();
            device.set_work_item_sizes([width, height, device.size(CL_DEVICE_MAX_WORK_GROUP_SIZE).min(depth as usize)]);
        },
    },
    Setting {
        name: "preferred-multiple",
        values: numbers(GROUP_SIZES, &[64, 8], "the preferred multiple of a work-group's size is {}"),
        cure: "the multiple is only a hint: it need not be the size of a sub-group, or divide the global size",
        get: |device| Some(device.preferred_multiple() as u64),
        set: |device, multiple| {
            device.choices.preferred_multiple = Some(multiple as usize);
            device.set(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, device.preferred_multiple() as u64);
        },
    },
    Setting {
        name: "compute-units",
        values: numbers(1..=1 << 16, &[1, 13], "the device has {} compute unit{s}"),
        cure: "CL_DEVICE_MAX_COMPUTE_UNITS may be any number from 1 on, and need not divide the work",
        get: |device| Some(device.number(CL_DEVICE_MAX_COMPUTE_UNITS)),
        set: |device, count| device.set(CL_DEVICE_MAX_COMPUTE_UNITS, count),
    },
    Setting {
        name: "vector-width",
        values: powers_of_two(1..=16, &[4], "the preferred width of vectors is {}"),
        cure: "handle the elements that are left over when the preferred width does not divide their number",
        get: |device| Some(device.number(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT)),
        set: |device, width| {
            // A width of 0 says that the device lacks the type.
            for query in Profile::vector_widths() {
                device.set(query, if device.has(query) { width } else { 0 });
            }
        },
    },
    Setting {
        name: "local-memory",
        values: numbers(1..=1 << 30, &[48 << 10, 32 << 10], "local memory has {} byte{s}"),
        cure: "ask for CL_DEVICE_LOCAL_MEM_SIZE, and fit the kernel's tiles to it",
        get: |device| Some(device.number(CL_DEVICE_LOCAL_MEM_SIZE)),
        set: |device, bytes| device.set(CL_DEVICE_LOCAL_MEM_SIZE, bytes),
    },
    Setting {
        name: "constant-memory",
        values: numbers(1..=1 << 40, &[64 << 10], "a constant buffer has at most {} byte{s}"),
        cure: "ask for CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, or pass the buffer as `global const`",
        get: |device| Some(device.number(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)),
        set: |device, bytes| device.set(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, bytes),
    },
    Setting {
        name: "base-alignment",
        values: powers_of_two(128..=1 << 16, &[512, 4096], "the base address alignment of sub-buffers is {} bytes"),
        cure: "round a sub-buffer's origin up to CL_DEVICE_MEM_BASE_ADDR_ALIGN, which counts bits",
        get: |device| Some(device.number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8),
        set: |device, bytes| device.set(CL_DEVICE_MEM_BASE_ADDR_ALIGN, bytes * 8),
    },
    Setting {
        name: "image-alignment",
        values: powers_of_two(1..=1 << 12, &[64], "an image made from a buffer needs an alignment of {} pixel{s}"),
        cure: "ask for CL_DEVICE_IMAGE_PITCH_ALIGNMENT and CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT",
        get: |device| Some(device.number(CL_DEVICE_IMAGE_PITCH_ALIGNMENT)).filter(|&pixels| pixels != 0),
        set: |device, pixels| {
            // An alignment of 0 says that the device cannot make such images.
            for query in [CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT] {
                device.set(query, if device.has(query) { pixels } else { 0 });
            }
        },
    },
    Setting {
        name: "row-alignment",
        values: powers_of_two(1..=1 << 12, &[256], "the rows of a mapped image are padded to a multiple of {} byte{s}"),
        cure: "step through a mapped image by the row pitch and the slice pitch that clEnqueueMapImage gives",
        get: |device| device.has(CL_DEVICE_IMAGE_SUPPORT).then_some(device.choices.row_alignment as u64),
        set: |device, bytes| device.choices.row_alignment = bytes as usize,
    },
    Setting {
        name: "memory",
        values: Values::Words(&[
            ("separate", "the device reports memory of its own"),
            ("unified", "the device reports unified memory"),
        ]),
        cure: "CL_DEVICE_HOST_UNIFIED_MEMORY is only a hint, and the rules for mapping and copying hold either way",
        get: |device| Some(device.has(CL_DEVICE_HOST_UNIFIED_MEMORY).into()),
        set: |device, is_unified| device.set(CL_DEVICE_HOST_UNIFIED_MEMORY, is_unified),
    },
];

const LOCAL_SIZE_CURE: &str = "pass a local size, or declare reqd_work_group_size, if the kernel depends on it";

impl Setting {
    /// Finds a setting by its name. The error names the nearest one, or else lists them all.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        SETTINGS.iter().find(|setting| setting.name == name).ok_or_else(|| {
            let names = Vec::from_iter(SETTINGS.iter().map(|setting| setting.name));
            match names.iter().find(|known| name.len() < 100 && strsim::osa_distance(known, name) <= 2) {
                Some(near) => format!("`{name}` is not a setting; the nearest is `{near}`"),
                None => format!("`{name:.80}` is not a setting; the settings are {}", names.join(", ")),
            }
        })
    }

    /// Gives the key of the setting in a profile's file, such as `CLRIG_SUB_GROUP_SIZE`.
    pub fn key(&self) -> String {
        format!("CLRIG_{}", self.name.to_ascii_uppercase().replace('-', "_"))
    }

    /// Reads a value. The error says which values there are.
    pub fn parse(&self, text: &str) -> Result<u64, String> {
        match &self.values {
            Values::Numbers { range, are_powers_of_two, .. } => {
                let is_valid =
                    |number: &u64| range.contains(number) && (!are_powers_of_two || number.is_power_of_two());
                let sort = if *are_powers_of_two { "a power of two" } else { "a number" };
                let expected = || format!("it takes {sort} from {} to {}", range.start(), range.end());
                text.parse().ok().filter(is_valid).ok_or_else(expected)
            }
            Values::Words(words) => {
                let position = words.iter().position(|(word, _)| word.eq_ignore_ascii_case(text));
                let expected = || format!("it takes {}", Vec::from_iter(words.iter().map(|row| row.0)).join(" or "));
                position.map(|position| position as u64).ok_or_else(expected)
            }
        }
    }
}

impl Values {
    /// Writes a value as [`Setting::parse`] reads it.
    pub fn text(&self, value: u64) -> String {
        match self {
            Self::Numbers { .. } => value.to_string(),
            Self::Words(words) => words[value as usize].0.into(),
        }
    }

    /// Describes a device that has this value, as in "sub-groups have 16 work-items".
    pub fn clause(&self, value: u64) -> String {
        match self {
            Self::Numbers { clause, .. } => {
                clause.replace("{}", &value.to_string()).replace("{s}", if value == 1 { "" } else { "s" })
            }
            Self::Words(words) => words[value as usize].1.into(),
        }
    }

    /// Gives the values that `vary` tries.
    pub fn tried(&self) -> Vec<u64> {
        match self {
            Self::Numbers { tried, .. } => tried.to_vec(),
            Self::Words(words) => (0..words.len() as u64).collect(),
        }
    }
}

impl Profile {
    /// Makes a choice that is written as `name=value`, and notes that `vary` is to leave that setting alone.
    pub fn choose(&mut self, choice: &str) -> Result<(), String> {
        let (name, text) = choice.split_once('=').unwrap_or((choice, ""));
        let setting = Setting::named(name.trim())?;
        let invalid = |expected| format!("`{text:.80}` is not a value of `{}`; {expected}", setting.name);
        (setting.set)(self, setting.parse(text.trim()).map_err(invalid)?);
        self.chosen.push(setting.name);
        Ok(())
    }
}
