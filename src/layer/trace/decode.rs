//! Turns a call's raw arguments into values that outlive it.

use std::ffi::CStr;

use super::record::Value;
use crate::layer::inspect::elements;
use crate::raw::sys::{self, *};
use crate::raw::{Argument, Call};
use crate::{ImageFormat, MemType};

/// Each array parameter beside the parameter that counts it.
const COUNTED: &[(&str, &str)] = &[
    ("event_wait_list", "num_events_in_wait_list"),
    ("event_list", "num_events"),
    ("device_list", "num_devices"),
    ("devices", "num_devices"),
    ("input_programs", "num_input_programs"),
    ("mem_objects", "num_mem_objects"),
    ("mem_objects", "num_objects"),
    ("sema_objects", "num_sema_objects"),
    ("global_work_offset", "work_dim"),
    ("global_work_size", "work_dim"),
    ("local_work_size", "work_dim"),
    ("arg_value", "arg_size"),
    ("pattern", "pattern_size"),
];

/// A longer kernel argument or pattern is recorded by its address.
const MAX_BYTES: u64 = 256;

macro_rules! named {
    ($($name:ident)*) => { &[$((sys::$name, stringify!($name))),*] };
}

const MEM_FLAGS: &[(u64, &str)] = named! {
    CL_MEM_READ_WRITE CL_MEM_WRITE_ONLY CL_MEM_READ_ONLY CL_MEM_USE_HOST_PTR CL_MEM_ALLOC_HOST_PTR CL_MEM_COPY_HOST_PTR
    CL_MEM_HOST_WRITE_ONLY CL_MEM_HOST_READ_ONLY CL_MEM_HOST_NO_ACCESS CL_MEM_SVM_FINE_GRAIN_BUFFER CL_MEM_SVM_ATOMICS
};
const MAP_FLAGS: &[(u64, &str)] = named!(CL_MAP_READ CL_MAP_WRITE CL_MAP_WRITE_INVALIDATE_REGION);
const QUEUE_FLAGS: &[(u64, &str)] = named!(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE CL_QUEUE_PROFILING_ENABLE);
const DEVICE_TYPES: &[(u64, &str)] = named! {
    CL_DEVICE_TYPE_ALL CL_DEVICE_TYPE_DEFAULT CL_DEVICE_TYPE_CPU CL_DEVICE_TYPE_GPU CL_DEVICE_TYPE_ACCELERATOR
    CL_DEVICE_TYPE_CUSTOM
};

/// The arguments of a call. Only if the driver `accepted` it are its pointers followed: a count in a rejected call
/// may be the very thing that was wrong.
///
/// # Safety
/// The arguments of an accepted call are still valid.
pub(super) unsafe fn arguments(call: Call, accepted: bool) -> Vec<(&'static str, Value)> {
    let all = call.arguments();
    let inputs = all
        .iter()
        .filter(|argument| !argument.name.ends_with("_ret") && pointee_type(argument.ty, "mut") != Some("cl_event"));
    let decode = |argument: &Argument| {
        // SAFETY: the caller vouches for the pointers of an accepted call.
        let pointee = if accepted && argument.word != 0 { unsafe { pointee(argument, &all) } } else { None };
        (argument.name, pointee.unwrap_or_else(|| plain(argument)))
    };
    inputs.map(decode).collect()
}

/// What a `const` or `mut` pointer type points to. `stringify!` may put a space after the star.
fn pointee_type<'a>(ty: &'a str, kind: &str) -> Option<&'a str> {
    Some(ty.strip_prefix('*')?.trim_start().strip_prefix(kind)?.trim_start())
}

unsafe fn pointee(&Argument { name, ty, word }: &Argument, all: &[Argument]) -> Option<Value> {
    let pointee = pointee_type(ty, "const")?;
    let count = if name.ends_with("origin") || name == "region" {
        Some(3)
    } else {
        all.iter().find(|counter| COUNTED.contains(&(name, counter.name))).map(|argument| argument.word)
    };
    // SAFETY: the caller vouches for the pointer, and the specification fixes what it points to.
    unsafe {
        let words = |count| elements(word as *const usize, count as cl_uint).iter().copied();
        Some(match pointee {
            "c_char" => Value::Text(CStr::from_ptr(word as *const c_char).to_string_lossy().into()),
            "c_void" => Value::Bytes(elements(word as *const u8, count.filter(|&n| n <= MAX_BYTES)? as cl_uint).into()),
            "usize" => sizes(words(count?)),
            "cl_image_format" => {
                let ImageFormat { order, channel_type } = (word as *const ImageFormat).read_unaligned();
                Value::Symbolic(format!("{order:?}, {channel_type:?}"))
            }
            "cl_image_desc" => {
                let image = (word as *const cl_image_desc).read_unaligned();
                let extent = sizes([image.image_width, image.image_height, image.image_depth, image.image_array_size]);
                Value::List(vec![Value::Symbolic(format!("{:?}", MemType(image.image_type))), extent])
            }
            _ => Value::List(words(count?).map(Value::Address).collect()),
        })
    }
}

fn sizes(sizes: impl IntoIterator<Item = usize>) -> Value {
    Value::List(sizes.into_iter().map(|size| Value::Integer(size as i128)).collect())
}

fn plain(&Argument { ty, word, .. }: &Argument) -> Value {
    match ty {
        "usize" | "cl_uint" => Value::Integer(word.into()),
        "cl_int" => Value::Integer((word as i64).into()),
        "cl_bool" => Value::Bool(word != 0),
        "cl_mem_flags" | "cl_svm_mem_flags" => flags(word, MEM_FLAGS),
        "cl_map_flags" => flags(word, MAP_FLAGS),
        "cl_command_queue_properties" => flags(word, QUEUE_FLAGS),
        "cl_device_type" => flags(word, DEVICE_TYPES),
        _ if ty.starts_with(char::is_uppercase) => Value::Bool(word != 0),
        _ if !ty.starts_with('*') && ["_info", "_type", "_mode", "_flags"].iter().any(|end| ty.contains(end)) => {
            flags(word, &[])
        }
        _ => Value::Address(word as usize),
    }
}

pub(super) fn flags(mut bits: u64, known: &[(u64, &str)]) -> Value {
    let mut names = Vec::new();
    for &(flag, name) in known {
        if bits & flag == flag {
            bits &= !flag;
            names.push(name.to_owned());
        }
    }
    if bits != 0 || names.is_empty() {
        names.push(format!("{bits:#x}"));
    }
    Value::Symbolic(names.join(" | "))
}
