//! The trait that stands for an OpenCL implementation.

use std::sync::Arc;

use super::call::{Call, Word};
use super::code::ErrorCode;
use super::entry::Entry;
use super::sys::*;

macro_rules! the_trait {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        /// An OpenCL implementation: a real one, a simulated one, or a layer over either.
        ///
        /// Each C function is a method of the same name in snake case, without the `cl` and any vendor's suffix.
        /// A method that is not overridden fails with [`ErrorCode::NOT_PROVIDED`], so new ones can be added without
        /// breaking implementors.
        ///
        /// # Safety
        /// Each method behaves as the specification says of its C function. The safe API relies on that: for example,
        /// that a transfer has stopped touching host memory once its event is complete.
        #[allow(clippy::too_many_arguments, clippy::unused_unit, reason = "the signatures are the C API's")]
        pub unsafe trait Driver: Send + Sync {
            /// Whether the driver has this function. A C result alone cannot tell that from another failure.
            fn provides(&self, entry: Entry) -> bool;

            /// Whether its objects exist only in a simulator. A real OpenCL driver is never given a simulated GL's.
            ///
            /// A driver that wraps another passes the question on.
            fn is_simulated(&self) -> bool {
                false
            }

            /// The driver to use for one platform and its objects, or `None` if this one serves as it is.
            ///
            /// A loader exports the functions of every version, whatever each platform implements, and each platform
            /// has extension functions of its own.
            ///
            /// # Safety
            /// `platform` came from this driver.
            unsafe fn for_platform(&self, platform: cl_platform_id) -> Option<Arc<dyn Driver>> {
                let _ = platform;
                None
            }

            $(
                #[doc = concat!("`", stringify!($symbol), "`")]
                ///
                /// # Safety
                /// The arguments meet the specification's requirements for the C function.
                unsafe fn $method(&self, $($arg: $ty),*) -> $ret {
                    // SAFETY: the caller vouches for `errcode_ret`.
                    Word::from_word(unsafe { Call::$Entry { $($arg),* }.fail(ErrorCode::NOT_PROVIDED) })
                }
            )*
        }

        impl Call {
            /// Makes the call on `driver`, and gives its result.
            ///
            /// # Safety
            /// The arguments meet the specification's requirements for the C function.
            #[doc(hidden)]
            pub unsafe fn send(&self, driver: &dyn Driver) -> u64 {
                match *self {
                    // SAFETY: the caller vouches for the arguments.
                    $(Self::$Entry { $($arg),* } => unsafe { driver.$method($($arg),*) }.to_word(),)*
                    #[cfg(feature = "gl")]
                    _ => 0,
                }
            }
        }
    };
}
crate::for_each_entry_point!(the_trait);

static_assertions::assert_obj_safe!(Driver);
static_assertions::assert_impl_all!(Arc<dyn Driver>: Send, Sync);
