//! Turns the raw arguments of the C API into bounded values, which an entry point can use without `unsafe`.
//!
//! The role of each parameter in the table of entry points says how much memory its pointer covers. `decode!` joins the
//! pointer to that extent, and no safe method of the result reaches further. The caller of the driver vouches that each
//! pointer is null or valid for its extent.
//!
//! | the role | becomes |
//! |---|---|
//! | a number, a truth value, a handle or a callback | the number, a `bool`, a [`Handle`] or the function |
//! | an array, or one structure | an [`In`] of as many elements as the call says |
//! | room for results | an [`Out`] with as much room as the call says |
//! | bytes with a size | [`Bytes`] |
//! | a C string, or a list of properties | [`Text`], [`Properties`] or [`NestedProperties`], read up to the terminator |
//! | an address that is never followed, such as `user_data` | a [`Pointer`] |
//! | memory whose size depends on an object, such as an image's pixels | [`Unmeasured`], whose use is `unsafe` |
//!
//! Decoding itself reads nothing. A pointer is followed only when the entry point asks, after its earlier checks have
//! passed, so a call with a wrong count is rejected in the specification's order and does not crash first.

mod arrays;
mod bytes;
pub mod callbacks;
mod groups;
mod properties;

pub use arrays::{In, Out};
pub use bytes::{Bytes, Pointer, Text, Unmeasured};
pub use callbacks::ObjectNotify;
use clrig::raw::sys::*;
pub use groups::{Answer, Binaries, Events, Recorded, Sources};
pub use properties::{Nested, NestedProperties, Properties, pairs};

use crate::core::base::Handle;

/// Makes the value that an entry point takes from a raw argument.
pub trait Decode<Raw> {
    /// # Safety
    /// `raw` meets the specification's requirements for its place in the call.
    unsafe fn decode(raw: Raw) -> Self;
}

/// A pointer, its number of elements, and the names of the count's parameter and of its own, for messages.
pub type Counted<P> = (P, usize, &'static [&'static str; 2]);

macro_rules! decodings {
    ($([$($generic:ident $(: $Bound:ident)?)?] $Raw:ty => $Decoded:ty, |$raw:pat_param| $decoded:expr;)*) => {$(
        impl<$($generic $(: $Bound)?)?> Decode<$Raw> for $Decoded {
            #[allow(unused_unsafe, reason = "a number needs no promise")]
            unsafe fn decode($raw: $Raw) -> Self {
                // SAFETY: the caller vouches for the argument, and each pointer is given the extent of its role.
                unsafe { $decoded }
            }
        }
    )*};
}

decodings! {
    [] i32 => i32, |raw| raw;
    [] u32 => u32, |raw| raw;
    [] u64 => u64, |raw| raw;
    [] usize => usize, |raw| raw;
    [] isize => isize, |raw| raw;
    [] u8 => bool, |raw| raw != 0;
    [] cl_bool => bool, |raw| raw != CL_FALSE;
    [F] Option<F> => Option<F>, |raw| raw;
    [] *mut c_void => usize, |raw| raw.addr();
    [] *mut c_void => Handle, |raw| Handle(raw.expose_provenance());
    [] *mut c_void => Pointer, |raw| Pointer::new(raw);
    [] *const c_void => Pointer, |raw| Pointer::new(raw);
    [] *mut c_void => Unmeasured, |raw| Unmeasured(Pointer::new(raw));
    [] *const c_void => Unmeasured, |raw| Unmeasured(Pointer::new(raw));
    [] *const c_char => Text, |raw| Text::new(raw);
    [T: Copy] *const T => In<T>, |raw| In::new((raw, 1, &["", ""]));
    [T: Copy] *mut T => Out<T>, |raw| Out::new(raw, 1);
    [] *mut cl_event => Out<Handle>, |raw| Out::new(raw.cast(), 1);
    [T: Copy] Counted<*const T> => In<T>, |raw| In::new(raw);
    [] Counted<*const *mut c_void> => In<Handle>, |(raw, count, names)| In::new((raw.cast(), count, names));
    [] Counted<*mut *mut c_void> => In<Pointer>, |(raw, count, names)| In::new((raw.cast(), count, names));
    [T] Counted<*mut *const T> => In<Pointer>, |(raw, count, names)| In::new((raw.cast(), count, names));
    [] Counted<*mut *const c_char> => In<Text>, |(raw, count, names)| In::new((raw.cast(), count, names));
    [] Counted<*const *const c_char> => In<Unmeasured>, |(raw, count, names)| In::new((raw.cast(), count, names));
    [T: Copy] (*mut T, usize) => Out<T>, |(raw, room)| Out::new(raw, room);
    [] (*mut *mut c_void, usize) => Out<Handle>, |(raw, room)| Out::new(raw.cast(), room);
    [] Counted<*const c_void> => Bytes, |(raw, size, _)| Bytes::new(raw, size);
    [] Counted<*mut c_void> => Bytes, |(raw, size, _)| Bytes::new(raw, size);
}

/// Decodes one argument, given its role, its name and its count as the table spells them. It needs an `unsafe` block.
macro_rules! decode {
    (@three $list:ident) => { $crate::api::decode::In::new(($list, 3, &["", stringify!($list)])) };
    (Origin $list:ident) => { decode!(@three $list) };
    (HostOrigin $list:ident) => { decode!(@three $list) };
    (Region $list:ident) => { decode!(@three $list) };
    (Properties $list:ident) => { $crate::api::decode::Properties::new($list, 0) };
    (Attributes $list:ident) => { $crate::api::decode::Properties::new($list, EGL_NONE) };
    (MemProperties $list:ident) => { $crate::api::decode::NestedProperties::of_memory($list) };
    (SemaphoreProperties $list:ident) => { $crate::api::decode::NestedProperties::of_semaphore($list) };
    (@room $list:ident [$count:ident]) => { Decode::decode(($list, clrig::raw::Slot::times(&$count, 1))) };
    (NewHandles $list:ident $count:tt) => { decode!(@room $list $count) };
    (NewNames $list:ident $count:tt) => { decode!(@room $list $count) };
    (Outputs $list:ident $count:tt) => { decode!(@room $list $count) };
    ($Role:ident $list:ident [$count:ident $(* $factor:literal)?]) => {{
        let count = clrig::raw::Slot::times(&$count, 1 $(* $factor)?);
        Decode::decode(($list, count, &[stringify!($count), stringify!($list)]))
    }};
    ($Role:ident $value:ident) => { Decode::decode($value) };
}
pub(crate) use decode;

#[cfg(test)]
mod tests;
