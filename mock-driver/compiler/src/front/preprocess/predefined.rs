//! The predefined macros of OpenCL C. Each is looked up when its name is first met, so an unused one costs nothing.

use crate::options::Options;
use crate::target::{Target, Vendor, Version};
use std::f64::consts;

/// Returns the text that would follow `name` in its `#define`, or `None` if no such macro is predefined.
pub fn definition(name: &str, options: &Options, target: &Target) -> Option<String> {
    if !(name.starts_with(|first: char| first.is_ascii_uppercase() || first == '_') || name.starts_with("cl"))
        && name != "kernel_exec"
    {
        return None;
    }
    let language = options.language(target);
    let body = match name {
        "kernel_exec" | "__kernel_exec" => return Some(KERNEL_EXEC.into()),
        "ATOMIC_VAR_INIT" if language >= Version::V2_0 => return Some("(value) (value)".into()),
        "ATOMIC_FLAG_INIT" if language >= Version::V2_0 => "0".into(),
        "CLK_IMAGE_MEM_FENCE" if language >= Version::V2_0 => "4".into(),
        "CLK_sRGB" | "CLK_sRGBx" | "CLK_sRGBA" | "CLK_sBGRA" | "CLK_ABGR" if language < Version::V2_0 => return None,
        "CL_VERSION_3_1" if target.device_version >= Version::V3_1 => "310".into(),
        "__OPENCL_VERSION__" => target.device_version.0.to_string(),
        "__OPENCL_C_VERSION__" => language.0.to_string(),
        "__NV_CL_C_VERSION" if target.vendor == Some(Vendor::Nvidia) => language.0.to_string(),
        "__FINITE_MATH_ONLY__" => u8::from(options.finite_math_only).to_string(),
        _ if is_set(name, options, target, language) => "1".into(),
        _ => (constant(name).map(String::from))
            .or_else(|| image_constant(name).map(|value| value.to_string()))
            .or_else(|| float_constant(name, target))
            .or_else(|| gnu_macro(name.strip_prefix("__")?.strip_suffix("__")?, target))?,
    };
    Some(format!(" {body}"))
}

/// The macros that a misspelt name is compared with. Some of them are not defined for every build.
pub fn names() -> impl Iterator<Item = String> {
    const COMMON: &str = "CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE CLK_IMAGE_MEM_FENCE CHAR_BIT CHAR_MAX CHAR_MIN \
        UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX MAXFLOAT INFINITY \
        HUGE_VALF HUGE_VAL FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON HALF_MAX HALF_MIN HALF_EPSILON M_PI \
        M_PI_F M_E_F M_LN2_F M_SQRT2_F ATOMIC_VAR_INIT NULL";
    let of_images = [COORDINATES, ADDRESSING_MODES, FILTERS, CHANNEL_ORDERS, CHANNEL_TYPES];
    let of_images = of_images.into_iter().flat_map(|names| names.split(' ')).map(|name| format!("CLK_{name}"));
    COMMON.split(' ').map(String::from).chain(of_images)
}

const KERNEL_EXEC: &str =
    "(size, type) __kernel __attribute__((work_group_size_hint(size, 1, 1))) __attribute__((vec_type_hint(type)))";

/// Whether `name` is one of the macros that are either 1 or undefined, and is defined for this build.
fn is_set(name: &str, options: &Options, target: &Target, language: Version) -> bool {
    match name {
        "__ENDIAN_LITTLE__" | "__LITTLE_ENDIAN__" | "__STDC__" | "__LP64__" => true,
        "__IMAGE_SUPPORT__" => target.images,
        "__EMBEDDED_PROFILE__" => target.embedded_profile,
        "__FAST_RELAXED_MATH__" => options.fast_relaxed_math,
        _ if name.starts_with("cl_khr_subgroup") && language < Version::V2_0 => false,
        _ if name.starts_with("__opencl_c_") => {
            (language >= Version::V2_0 || name == "__opencl_c_int64") && target.has_feature(name, language)
        }
        _ => target.has_extension(name) || target.vendor_macros.iter().any(|defined| defined == name),
    }
}

fn constant(name: &str) -> Option<&'static str> {
    Some(match name {
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "__STDC_VERSION__" => "199901L",
        // The date and the time are fixed, so that a program's binary means the same whenever it is loaded.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "__ORDER_LITTLE_ENDIAN__" | "__BYTE_ORDER__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        "NULL" => "((void*)0)",
        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-128)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32768)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647-1)",
        "UINT_MAX" => "0xffffffff",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL-1)",
        "ULONG_MAX" | "__SIZE_MAX__" => "0xffffffffffffffffUL",
        "MAXFLOAT" => "FLT_MAX",
        "INFINITY" | "HUGE_VALF" => "(1.0f/0.0f)",
        "HUGE_VAL" => "(1.0/0.0)",
        // In clang's header `NAN` is a reinterpretation, and so cannot initialise constant memory.
        "NAN" => "__builtin_astype(__builtin_nanf(\"\"), float)",
        "CLK_LOCAL_MEM_FENCE" => "1",
        "CLK_GLOBAL_MEM_FENCE" => "2",
        _ => return None,
    })
}

/// Returns the body of a macro in GCC's style, such as `__SIZE_TYPE__`. `name` comes without the outer underscores.
fn gnu_macro(name: &str, target: &Target) -> Option<String> {
    let body = match name {
        "INT8_TYPE" => "signed char",
        "INT16_TYPE" => "short",
        "INT32_TYPE" => "int",
        "INT64_TYPE" | "INTPTR_TYPE" | "PTRDIFF_TYPE" => "long",
        "UINT8_TYPE" => "unsigned char",
        "UINT16_TYPE" => "unsigned short",
        "UINT32_TYPE" => "unsigned int",
        "UINT64_TYPE" | "UINTPTR_TYPE" | "SIZE_TYPE" => "unsigned long",
        "SIZEOF_SHORT" => "2",
        "SIZEOF_INT" | "SIZEOF_FLOAT" => "4",
        "SIZEOF_LONG" | "SIZEOF_DOUBLE" | "SIZEOF_POINTER" | "SIZEOF_SIZE_T" => "8",
        "CHAR_BIT" | "SCHAR_MAX" | "SHRT_MAX" | "INT_MAX" | "LONG_MAX" => constant(name)?,
        _ if name.starts_with("FLT_") || name.starts_with("DBL_") => return float_constant(name, target),
        _ => return None,
    };
    Some(body.into())
}

const COORDINATES: &str = "NORMALIZED_COORDS_FALSE NORMALIZED_COORDS_TRUE";
const ADDRESSING_MODES: &str =
    "ADDRESS_NONE ADDRESS_CLAMP_TO_EDGE ADDRESS_CLAMP ADDRESS_REPEAT ADDRESS_MIRRORED_REPEAT";
const FILTERS: &str = "FILTER_NEAREST FILTER_LINEAR";
/// The names of the channel orders, in the order of their values, which are the same as in the host's API. The channel
/// types below are listed likewise.
const CHANNEL_ORDERS: &str =
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR";
const CHANNEL_TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 \
    UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT \
    UNORM_INT24 UNORM_INT_101010_2";

fn image_constant(name: &str) -> Option<usize> {
    let name = name.strip_prefix("CLK_")?;
    let among = |names: &str, first, step| names.split(' ').position(|known| known == name).map(|at| first + step * at);
    among(COORDINATES, 0, 1)
        .or_else(|| among(ADDRESSING_MODES, 0, 2))
        .or_else(|| among(FILTERS, 0x10, 0x10))
        .or_else(|| among(CHANNEL_ORDERS, 0x10b0, 1))
        .or_else(|| among(CHANNEL_TYPES, 0x10d0, 1))
}

/// Returns a limit of a floating type, such as `FLT_MAX`, or a mathematical constant, such as `M_PI_F`.
fn float_constant(name: &str, target: &Target) -> Option<String> {
    let (family, member) = name.split_once('_')?;
    let (member, suffix, column) = match (family, member.rsplit_once('_')) {
        ("M", Some((member, "H"))) => (member, "h", 0),
        ("M", Some((member, "F"))) => (member, "f", 1),
        ("HALF", _) => (member, "h", 0),
        ("FLT", _) => (member, "f", 1),
        ("M" | "DBL", _) => (member, "", 2),
        _ => return None,
    };
    if ![target.has_extension("cl_khr_fp16"), true, target.has_extension("cl_khr_fp64")][column] {
        return None;
    }
    if family == "M" {
        return Some(format!("{}{suffix}", mathematical_constant(member)?));
    }
    let values = match member {
        "DIG" => ["3", "6", "15"],
        "MANT_DIG" => ["11", "24", "53"],
        "MAX_10_EXP" => ["+4", "+38", "+308"],
        "MAX_EXP" => ["+16", "+128", "+1024"],
        "MIN_10_EXP" => ["-4", "-37", "-307"],
        "MIN_EXP" => ["-13", "-125", "-1021"],
        "RADIX" => ["2"; 3],
        "MAX" => ["0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023"],
        "MIN" => ["0x1p-14h", "0x1p-126f", "0x1p-1022"],
        "EPSILON" => ["0x1p-10h", "0x1p-23f", "0x1p-52"],
        _ => return None,
    };
    Some(values[column].into())
}

fn mathematical_constant(name: &str) -> Option<f64> {
    Some(match name {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    })
}
