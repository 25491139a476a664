//! Makes a driver out of one function that sees every call.

use std::sync::Arc;

use crate::raw::sys::*;
use crate::raw::{Call, Driver, Entry, Word};

/// A layer over an OpenCL driver, written as one function that sees every call.
pub trait Layer: Send + Sync {
    /// Answers `call`, usually by sending it to `next`.
    ///
    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    unsafe fn intercept(&self, call: Call, next: &Arc<dyn Driver>) -> u64;

    /// Whether the layer makes `entry` look absent.
    fn hides(&self, _entry: Entry) -> bool {
        false
    }
}

/// The driver that shows each call to `layer`, which may pass it on to `next`.
#[allow(missing_docs, missing_debug_implementations)]
pub struct Layered {
    pub layer: Arc<dyn Layer>,
    pub next: Arc<dyn Driver>,
}

macro_rules! intercept {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {$(
        unsafe fn $method(&self, $($arg: $ty),*) -> $ret {
            // SAFETY: the caller vouches for the arguments.
            Word::from_word(unsafe { self.layer.intercept(Call::$Entry { $($arg),* }, &self.next) })
        }
    )*};
}

// SAFETY: a layer either forwards a call or fails it without effect. It never reports work as done that was not done.
unsafe impl Driver for Layered {
    fn provides(&self, entry: Entry) -> bool {
        !self.layer.hides(entry) && self.next.provides(entry)
    }

    fn is_simulated(&self) -> bool {
        self.next.is_simulated()
    }

    unsafe fn for_platform(&self, platform: cl_platform_id) -> Option<Arc<dyn Driver>> {
        // SAFETY: the platform came from the next driver, through this one.
        let next = unsafe { self.next.for_platform(platform) }?;
        Some(Arc::new(Self { layer: self.layer.clone(), next }))
    }

    crate::for_each_entry_point!(intercept);
}
