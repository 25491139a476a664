//! Asks the `clGet*Info` functions their queries, and decodes the answers into Rust types.

use std::ptr::null_mut;

use bytemuck::Pod;

use super::api::{Api, Reply};
use super::error::Result;
use super::version::{NameVersion, Version};
use crate::raw::sys::*;

/// A type that the answer to a query can be decoded into.
pub(crate) trait Info: Sized {
    /// The answer's size in bytes if that is fixed, which saves the call that asks for the size.
    const SIZE: Option<usize> = None;

    fn decode(bytes: &[u8]) -> Self;
}

/// A `clGet*Info` function that takes nothing but an object and the name of a query before the room for its answer.
type InfoFn = unsafe fn(&Api, *mut c_void, cl_uint, usize, *mut c_void, *mut usize) -> Reply<cl_int>;

impl Api {
    /// Asks `function` the query `name` about `object`.
    ///
    /// # Safety
    /// `object` is a live object of this driver, of the kind that `function` takes.
    #[track_caller]
    pub unsafe fn query<T: Info>(&self, function: InfoFn, object: *mut c_void, name: cl_uint) -> Result<T> {
        // SAFETY: the caller vouches for the object, and `info` gives room for as many bytes as it says.
        self.info(|api, size, value, ret| unsafe { function(api, object, name, size, value, ret) })
    }

    /// Calls a function whose last three parameters are a size, a pointer for the answer and a pointer for the answer's
    /// size.
    #[track_caller]
    pub fn info<T: Info>(&self, call: impl Fn(&Self, usize, *mut c_void, *mut usize) -> Reply<cl_int>) -> Result<T> {
        let mut size = T::SIZE.unwrap_or(0);
        if T::SIZE.is_none() {
            self.status(|api| call(api, 0, null_mut(), &mut size))?;
        }
        // The room is made of 64-bit words so that it is aligned: drivers store the answer as a value of its own type.
        let mut words = vec![0u64; size.div_ceil(size_of::<u64>())];
        if size > 0 {
            self.status(|api| call(api, size, words.as_mut_ptr().cast(), null_mut()))?;
        }
        Ok(T::decode(&bytemuck::cast_slice(&words)[..size]))
    }
}

/// Implements [`Info`] for a type whose answer is one plain value.
macro_rules! fixed_info {
    ($($ty:ty: $raw:ty => $convert:expr;)*) => {$(
        impl $crate::safe::base::Info for $ty {
            const SIZE: Option<usize> = Some(size_of::<$raw>());

            fn decode(bytes: &[u8]) -> Self {
                $convert(bytemuck::pod_read_unaligned::<$raw>(bytes))
            }
        }
    )*};
}
pub(crate) use fixed_info;

fixed_info! {
    i32: i32 => i32::from;
    u32: u32 => u32::from;
    u64: u64 => u64::from;
    usize: usize => usize::from;
    [usize; 3]: [usize; 3] => <[usize; 3]>::from;
    [u32; 2]: [u32; 2] => <[u32; 2]>::from;
    *mut c_void: usize => std::ptr::with_exposed_provenance_mut;
    bool: cl_bool => |value| value != CL_FALSE;
    Version: cl_version => Version::unpack;
}

impl Info for String {
    fn decode(bytes: &[u8]) -> Self {
        Self::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
    }
}

/// Decodes a list of names, which the specification separates by spaces in some answers and by semicolons in others.
impl Info for Vec<String> {
    fn decode(bytes: &[u8]) -> Self {
        String::decode(bytes).split([' ', ';']).filter(|name| !name.is_empty()).map(String::from).collect()
    }
}

impl Info for Vec<NameVersion> {
    fn decode(bytes: &[u8]) -> Self {
        let entries = bytes.chunks_exact(size_of::<cl_name_version>());
        entries
            .map(|entry| entry.split_at(size_of::<cl_version>()))
            .map(|(version, name)| NameVersion { name: String::decode(name), version: Version::decode(version) })
            .collect()
    }
}

/// A type that can be the element of an answer that is an array.
pub(crate) trait ArrayElement: Pod {}
impl ArrayElement for u8 {}
impl ArrayElement for u32 {}
impl ArrayElement for u64 {}
impl ArrayElement for usize {}
impl ArrayElement for isize {}

impl<T: ArrayElement> Info for Vec<T> {
    fn decode(bytes: &[u8]) -> Self {
        bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }
}

/// Defines a public method for each row, which calls the private method `$ask` with the row's constant. `$function` is
/// the name of the C function that `$ask` calls, and `$errors` says when a query of this group fails.
macro_rules! queries {
    ($ask:ident $params:tt, $function:tt, $errors:tt { $($(#[$doc:meta])* $name:ident: $ty:ty = $query:ident;)* }) => {
        $($crate::safe::base::queries!(@row $ask $params $function $errors $(#[$doc])* $name $ty, $query);)*
    };
    (@row $ask:ident($($param:ident: $param_ty:ty),*) $function:tt $errors:tt
        $(#[$doc:meta])* $name:ident $ty:ty, $query:ident) => {
        #[doc = concat!(" Asks the driver for `", stringify!($query), "`.")]
        $(#[$doc])*
        #[doc = concat!("\n # Errors\n ", $errors)]
        #[doc(alias = $function)]
        // A query is then compiled only for the programs that make it, which shortens every build of this crate.
        #[inline]
        #[track_caller]
        pub fn $name(&self, $($param: $param_ty),*) -> $crate::Result<$ty> {
            self.$ask($($param,)* $crate::raw::sys::$query)
        }
    };
}
pub(crate) use queries;
