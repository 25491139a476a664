//! A call as a value, so that a layer handles all entry points in one function.

use std::any::Any;

use super::code::ErrorCode;
use super::entry::{Entry, with_gl_rows};
#[cfg(feature = "gl")]
use super::gl_sys::*;
use super::sys::*;

/// A C argument or result, all of which fit in 64 bits.
pub trait Word {
    /// The value's bits, with the sign extended.
    fn to_word(self) -> u64;
    /// The value whose bits these are.
    fn from_word(word: u64) -> Self;
}

macro_rules! words {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            fn to_word(self) -> u64 { self as u64 }
            fn from_word(word: u64) -> Self { word as Self }
        }
    )*};
}
words!(u8, i32, u32, u64, usize, *const c_char, *mut c_void, *mut *mut c_void);

impl Word for () {
    fn to_word(self) -> u64 {
        0
    }

    fn from_word(_: u64) {}
}

trait Bits {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($([$($generic:ident)*] $ty:ty, |$value:ident| $bits:expr;)*) => {$(
        impl<$($generic),*> Bits for $ty {
            fn bits(self) -> u64 { let $value = self; $bits }
        }
    )*};
}
bits! {
    [] u8, |value| value.into();
    [] isize, |value| value as u64;
    [] i32, |value| value.to_word();
    [] u32, |value| value.to_word();
    [] u64, |value| value;
    [] usize, |value| value.to_word();
    [T] *const T, |pointer| pointer as u64;
    [T] *mut T, |pointer| pointer as u64;
    [F] Option<F>, |callback| callback.is_some().into();
}

/// One argument of a [`Call`].
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// The parameter's name in the specification.
    pub name: &'static str,
    /// Its type, as the table spells it.
    pub ty: &'static str,
    /// The integer or address; for a callback, whether there is one.
    pub word: u64,
}

macro_rules! calls {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        /// A call of an [`Entry`], with its arguments under the specification's names.
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "the fields are the C function's parameters")]
        pub enum Call {
            $(#[doc = concat!("`", stringify!($symbol), "`")] $Entry { $($arg: $ty),* },)*
        }

        impl Call {
            /// The function called.
            pub fn entry(&self) -> Entry {
                match self {
                    $(Self::$Entry { .. } => Entry::$Entry,)*
                }
            }

            /// The arguments, in order.
            #[doc(hidden)]
            pub fn arguments(&self) -> Vec<Argument> {
                match *self {
                    $(Self::$Entry { $($arg),* } => {
                        [$(Argument { name: stringify!($arg), ty: stringify!($ty), word: $arg.bits() }),*].into()
                    })*
                }
            }

            fn any_argument(&mut self, name: &str) -> Option<&mut dyn Any> {
                match self {
                    $(Self::$Entry { $($arg),* } => match name {
                        $(stringify!($arg) => Some($arg),)*
                        _ => None,
                    })*
                }
            }
        }
    };
}
with_gl_rows!(calls);

impl Call {
    /// The argument of this name and type, if the function has such a parameter.
    pub(crate) fn argument<T: Any + Copy>(mut self, name: &str) -> Option<T> {
        self.argument_mut(name).copied()
    }

    pub(crate) fn argument_mut<T: Any>(&mut self, name: &str) -> Option<&mut T> {
        self.any_argument(name)?.downcast_mut()
    }

    /// Ends the call with `code` and no other effect, and gives its result: the code, or else a null pointer.
    ///
    /// # Safety
    /// `errcode_ret`, if the call has one, is null or valid for a write.
    #[doc(hidden)]
    pub unsafe fn fail(&self, code: ErrorCode) -> u64 {
        if let Some(errcode_ret) = self.argument::<*mut cl_int>("errcode_ret").filter(|pointer| !pointer.is_null()) {
            // SAFETY: the caller vouches for a pointer that is not null.
            unsafe { errcode_ret.write(code.0) };
        }
        if self.entry().returns_status() { code.0.to_word() } else { 0 }
    }
}
