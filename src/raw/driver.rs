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
        /// Each C function is a method of the same name in snake case, without the `cl` and without any vendor's
        /// suffix, unless only the suffix tells it from a core function. A method that is not overridden fails with
        /// [`ErrorCode::NOT_PROVIDED`], so that new methods can be added without breaking implementors. This driver has
        /// no platform:
        ///
        /// ```
        /// use clrig::raw::sys::*;
        /// use clrig::raw::{Driver, Entry};
        ///
        /// struct Empty;
        ///
        /// // SAFETY: the one function behaves as that of a loader which has found no driver.
        /// unsafe impl Driver for Empty {
        ///     fn provides(&self, entry: Entry) -> bool {
        ///         entry == Entry::GetPlatformIds
        ///     }
        ///
        ///     unsafe fn get_platform_ids(&self, _: cl_uint, _: *mut cl_platform_id, _: *mut cl_uint) -> cl_int {
        ///         CL_PLATFORM_NOT_FOUND_KHR
        ///     }
        /// }
        ///
        /// assert!(clrig::Cl::new(std::sync::Arc::new(Empty)).context().is_err());
        /// ```
        ///
        /// # Safety
        /// Each method behaves as the specification says of its C function. The safe API relies on that. For example,
        /// it frees a transfer's host memory once the transfer's event is complete.
        #[allow(clippy::too_many_arguments, clippy::unused_unit, reason = "the signatures are the C API's")]
        #[doc(alias = "cl_icd_dispatch")]
        pub unsafe trait Driver: Send + Sync {
            /// Whether the driver has this function. A call's result cannot tell a missing function from other
            /// failures.
            fn provides(&self, entry: Entry) -> bool;

            /// Whether the driver's objects exist only in a simulator. The safe API asks so that it never hands the
            /// objects of a simulated GL to a real OpenCL driver.
            ///
            /// A driver that wraps another must pass the question on.
            fn is_simulated(&self) -> bool {
                false
            }

            /// Gives the driver to use for one platform and its objects, or `None` if this driver serves as it is.
            ///
            /// A real driver needs this step. An ICD loader exports the functions of every version, whichever version
            /// each platform implements, and each platform has extension functions of its own.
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
