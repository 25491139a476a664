//! The functions that access memory: vector loads and stores, asynchronous copies, atomics and fences.

use super::form::Slot::{AtomicElement, Each, Element, Fixed, Generic, Pointer};
use super::form::{
    ANY_WIDTH, Form, INT, NUMBERS, Pointee, READABLE, SIZE, Slot, UINT, VOID, WRITABLE, only, strip_rounding,
};
use super::{Builtin, Overloads};
use crate::extensions::Extension;
use crate::front::opencl_c::dialect::Dialect;
use crate::front::opencl_c::types::{Space, Type, parse_width};
use crate::ir::Scalar::{self, F16, F32, F64, I32, I64, U32, U64};
use crate::ir::{AtomicOp, Rounding, memory_order};
use crate::target::Version;

const HALF: Slot = Fixed(Type::Scalar(F16));
const EVENT: Slot = Fixed(Type::Event);
const BOOL: Slot = Fixed(Type::Bool);

pub fn find(name: &str, dialect: &Dialect) -> Option<Overloads> {
    let since_2_0 = dialect.version >= Version::V2_0;
    match name {
        "mem_fence" => Some(fence(memory_order::ACQ_REL, 1)),
        "read_mem_fence" => Some(fence(memory_order::ACQUIRE, 1)),
        "write_mem_fence" => Some(fence(memory_order::RELEASE, 1)),
        "atomic_work_item_fence" if since_2_0 => Some(fence(memory_order::ACQ_REL, 3)),
        "get_fence" if dialect.default_space == Space::Generic => {
            Some(Overloads::new(Builtin::GetFence, [Form::fixed(UINT, &[Pointer(&VOID, Pointee::Const, WRITABLE)])]))
        }
        "async_work_group_copy" => Some(async_copy(&[SIZE, EVENT])),
        "async_work_group_strided_copy" => Some(async_copy(&[SIZE, SIZE, EVENT])),
        "wait_group_events" => {
            let events = Pointer(&EVENT, Pointee::Plain, &[Space::Private, Space::Generic]);
            Some(Overloads::new(Builtin::WaitEvents, [Form::fixed(VOID, &[INT, events])]))
        }
        "prefetch" => {
            let data = Pointer(&Generic, Pointee::Const, &[Space::Global]);
            Some(Overloads::new(Builtin::Hint, [Form::new(NUMBERS, ANY_WIDTH, VOID, &[data, SIZE])]))
        }
        _ if name.starts_with("vload") => vector_load(&name["vload".len()..]),
        _ if name.starts_with("vstore") => vector_store(&name["vstore".len()..]),
        _ if name.starts_with("atom_") => legacy_atomic(&name["atom_".len()..], true, dialect),
        _ => {
            let name = name.strip_prefix("atomic_")?;
            legacy_atomic(name, false, dialect).or_else(|| atomic(name, dialect).filter(|_| since_2_0))
        }
    }
}

/// Reads the part of a name after `vload` or `vstore`. It gives whether memory holds `half`s, whether they are aligned,
/// and the number of components.
fn vector_access(suffix: &str) -> Option<(bool, bool, u8)> {
    let (is_half, is_aligned, digits) = match (suffix.strip_prefix("_half"), suffix.strip_prefix("a_half")) {
        (Some(digits), _) => (true, false, digits),
        (_, Some(digits)) => (true, true, digits),
        _ => (false, false, suffix),
    };
    parse_width(digits).filter(|&width| is_half || width > 1).map(|width| (is_half, is_aligned, width))
}

fn vector_load(suffix: &str) -> Option<Overloads> {
    let (is_half, is_aligned, width) = vector_access(suffix)?;
    let form = match is_half {
        true => Form::new(&[F32], only(width), Each(F32), &[SIZE, Pointer(&HALF, Pointee::Const, READABLE)]),
        false => Form::new(NUMBERS, only(width), Generic, &[SIZE, Pointer(&Element, Pointee::Const, READABLE)]),
    };
    Some(Overloads::new(Builtin::VectorLoad { is_aligned }, [form]))
}

fn vector_store(suffix: &str) -> Option<Overloads> {
    let (suffix, rounding) = strip_rounding(suffix);
    let (is_half, is_aligned, width) = vector_access(suffix).filter(|access| access.0 || rounding.is_none())?;
    let (elements, stored): (&[Scalar], _) = if is_half { (&[F32, F64], &HALF) } else { (NUMBERS, &Element) };
    let form = Form::new(elements, only(width), VOID, &[Generic, SIZE, Pointer(stored, Pointee::Plain, WRITABLE)]);
    Some(Overloads::new(
        Builtin::VectorStore { is_aligned, rounding: rounding.unwrap_or(Rounding::NearestEven) },
        [form],
    ))
}

fn async_copy(rest: &[Slot]) -> Overloads {
    const LOCAL: &[Space] = &[Space::Local];
    const GLOBAL: &[Space] = &[Space::Global];
    let forms = [(LOCAL, GLOBAL), (GLOBAL, LOCAL)].map(|(to, from)| {
        let ends = [Pointer(&Generic, Pointee::Plain, to), Pointer(&Generic, Pointee::Const, from)];
        Form::new(NUMBERS, ANY_WIDTH, EVENT, &[&ends, rest].concat())
    });
    Overloads::new(Builtin::AsyncCopy, forms)
}

/// The operation that both the atomics of OpenCL 1.x and those of 2.0 call by this name.
fn modification(key: &str) -> Option<AtomicOp> {
    Some(match key {
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Subtract,
        "min" => AtomicOp::Min,
        "max" => AtomicOp::Max,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        _ => return None,
    })
}

/// Finds an atomic of OpenCL 1.x by the part of its name after `atomic_`, or after the `atom_` of the extensions.
fn legacy_atomic(key: &str, of_extension: bool, dialect: &Dialect) -> Option<Overloads> {
    let (op, operands) = match key {
        "inc" => (AtomicOp::Add, 0),
        "dec" => (AtomicOp::Subtract, 0),
        "xchg" => (AtomicOp::Exchange, 1),
        "cmpxchg" => (AtomicOp::CompareExchange, 2),
        _ => (modification(key)?, 1),
    };
    let is_extended = matches!(key, "min" | "max" | "and" | "or" | "xor");
    let wide = if is_extended { Extension::LongExtendedAtomics } else { Extension::LongBaseAtomics };
    let elements: &[Scalar] = match op {
        _ if of_extension && dialect.has_extension(wide) => &[I32, U32, I64, U64],
        AtomicOp::Exchange if !of_extension => &[I32, U32, F32],
        _ => &[I32, U32],
    };
    let parameters = [Pointer(&Generic, Pointee::Volatile, &[Space::Global, Space::Local]), Generic, Generic];
    Some(Overloads::new(Builtin::LegacyAtomic(op), [Form::scalar(elements, Generic, &parameters[..=operands])]))
}

/// Finds an atomic of OpenCL 2.0 by the part of its name after `atomic_`.
fn atomic(name: &str, dialect: &Dialect) -> Option<Overloads> {
    const ALL: &[Scalar] = &[I32, U32, I64, U64, F32, F64];
    const EXPECTED: Slot = Pointer(&Generic, Pointee::Plain, WRITABLE);
    let spaces = if dialect.default_space == Space::Generic { WRITABLE } else { &[Space::Global, Space::Local] };
    let object = Pointer(&AtomicElement, Pointee::Volatile, spaces);
    let (name, is_explicit) = name.strip_suffix("_explicit").map_or((name, false), |rest| (rest, true));
    let (builtin, elements, result, operands): (_, &[Scalar], _, &[Slot]) = match name {
        "init" if !is_explicit => {
            return Some(Overloads::new(Builtin::AtomicInit, [Form::scalar(ALL, VOID, &[object, Generic])]));
        }
        "load" => (Builtin::Atomic(AtomicOp::Load), ALL, Generic, &[]),
        "store" => (Builtin::Atomic(AtomicOp::Store), ALL, VOID, &[Generic]),
        "exchange" => (Builtin::Atomic(AtomicOp::Exchange), ALL, Generic, &[Generic]),
        "compare_exchange_strong" | "compare_exchange_weak" => {
            (Builtin::Atomic(AtomicOp::CompareExchange), ALL, BOOL, &[EXPECTED, Generic])
        }
        "flag_test_and_set" => (Builtin::AtomicFlag { set: true }, &[I32], BOOL, &[]),
        "flag_clear" => (Builtin::AtomicFlag { set: false }, &[I32], VOID, &[]),
        _ => (Builtin::Atomic(modification(name.strip_prefix("fetch_")?)?), &[I32, U32, I64, U64], Generic, &[Generic]),
    };
    let form = |extra: usize| Form::scalar(elements, result, &[&[object], operands, &[UINT; 3][..extra]].concat());
    // An order that is left out is sequential consistency, and a scope that is left out is the device. OpenCL C 3.0
    // made both optional, so the shorter overloads exist only with those features.
    let has_device_scope = dialect.has("__opencl_c_atomic_scope_device");
    if !is_explicit {
        return (has_device_scope && dialect.has("__opencl_c_atomic_order_seq_cst"))
            .then(|| Overloads::new(builtin, [form(0)]));
    }
    let orders = operands.len().max(1);
    Some(Overloads::new(builtin, has_device_scope.then(|| form(orders)).into_iter().chain([form(orders + 1)])))
}

fn fence(order: u64, arguments: usize) -> Overloads {
    Overloads::new(Builtin::Fence(order), [Form::fixed(VOID, &[UINT; 3][..arguments])])
}
