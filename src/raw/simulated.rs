//! What the safe API and the simulator tell each other beyond the C API. None of it is a stable interface.
//!
//! The safe API asks its questions as ordinary `clGet*Info` queries, with values of `param_name` that only the
//! simulator knows. They therefore pass unchanged through any layer or loader.

use std::cell::RefCell;
use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{mem, ptr};

use super::call_site::CallSite;
use super::sys::*;
use super::{Driver, Entry};

/// A query of `clGetEventInfo` that gives the same answer as `CL_EVENT_COMMAND_EXECUTION_STATUS`, but has no effect.
/// The simulator runs no command for it, and does not count it as a wait. Otherwise a question that only the safe API
/// asked would hide a wait that the program forgot.
pub const EVENT_STATUS_UNOBSERVED: cl_event_info = 0x636C_0001;

/// A query of `clGetKernelArgInfo` for the type of a value, or the type that a pointer points to, with typedefs
/// resolved. The answer is a text. It is the name of a scalar or a vector, or the size in bytes of a struct or a union,
/// and is empty for any other type.
pub const KERNEL_ARG_ELEMENT: cl_kernel_arg_info = 0x636C_0002;

/// A query of `clGetPlatformInfo` by which the safe API reports a [`CallbackPanic`] that it could not pass through the
/// thread-local. That happens under `clrig run`, where the simulator is another library with thread-locals of its own.
/// The answer is the address that [`CallbackPanic::told_by_query`] gives.
pub const PLATFORM_CALLBACK_PANICKED: cl_platform_info = 0x636C_0003;

/// A query of `clGetEventInfo` that has no effect either, and gives `CL_QUEUED` until the host has learnt that the
/// command has ended. Only then is the data of a read in the host's memory.
pub const EVENT_STATUS_KNOWN: cl_event_info = 0x636C_0004;

/// The name under which a simulator in another library offers its [`SetSiteReader`], as an extension's function.
pub const SET_SITE_READER: &CStr = c"clrigSetSiteReader";

/// Gives the simulator a way to read the program's [`CallSite`]s, whose thread-local it does not share.
pub type SetSiteReader = extern "C" fn(SiteReader);

/// Gives the current [`CallSite`] of the calling thread.
pub type SiteReader = extern "C" fn() -> ForeignSite;

/// A [`CallSite`] in a form that another library can read, whichever compiler built it.
#[derive(Debug)]
#[repr(C)]
pub struct ForeignSite {
    /// The bytes of the file's name, which are static, or null if there is no site.
    pub file: *const u8,
    /// The number of those bytes.
    pub length: usize,
    /// The line, counting from 1.
    pub line: u32,
}

/// Hands this library's [`SiteReader`] to the simulator, if the simulator is in another library.
///
/// # Safety
/// `platform` is a platform of `driver`, and is the simulator.
pub(crate) unsafe fn share_sites(driver: &dyn Driver, platform: cl_platform_id) {
    extern "C" fn read() -> ForeignSite {
        let none = ForeignSite { file: ptr::null(), length: 0, line: 0 };
        CallSite::current().map_or(none, |site| ForeignSite {
            file: site.file().as_ptr(),
            length: site.file().len(),
            line: site.line(),
        })
    }
    if driver.is_simulated() || !driver.provides(Entry::GetExtensionFunctionAddressForPlatform) {
        return;
    }
    // SAFETY: the caller vouches for the platform, and the simulator's function of this name has this signature.
    let set = unsafe {
        let address = driver.get_extension_function_address_for_platform(platform, SET_SITE_READER.as_ptr());
        mem::transmute::<*mut c_void, Option<SetSiteReader>>(address)
    };
    if let Some(set) = set {
        set(read);
    }
}

/// Whether the platform with this `CL_PLATFORM_VERSION` is the simulator, and so answers these queries.
pub fn is_simulator(version_text: &str) -> bool {
    version_text.split(' ').any(|word| word == "clrig")
}

thread_local! {
    /// While the simulator is running a callback on this thread, this holds the panics caught in it so far.
    static CAUGHT: RefCell<Option<Vec<CallbackPanic>>> = const { RefCell::new(None) };
}

/// A panic that the safe API has caught in a callback, and has kept as a deferred error for the program to take later.
///
/// It travels in a thread-local, as a [`CallSite`] does, so that it reaches the simulator under any layer.
#[derive(Debug)]
pub struct CallbackPanic {
    /// The panic's message and the line that registered the callback. A panic that was reported by a query has neither.
    pub details: Option<(String, CallSite)>,
    pub(crate) is_taken: Arc<AtomicBool>,
}

impl CallbackPanic {
    /// Runs a callback of the program's, and gives the panics that were caught in it.
    pub fn caught_in(callback: impl FnOnce()) -> Vec<Self> {
        let outer = CAUGHT.replace(Some(Vec::new()));
        callback();
        CAUGHT.replace(outer).unwrap_or_default()
    }

    /// Makes the record of a panic that was reported by a query. It also gives the address of an `AtomicBool`, never
    /// freed, which the safe API sets when the program takes the error.
    pub fn told_by_query() -> (Self, usize) {
        let is_taken = Arc::new(AtomicBool::new(false));
        let address = Arc::into_raw(is_taken.clone()).expose_provenance();
        (Self { details: None, is_taken }, address)
    }

    /// Whether the program has taken its deferred errors since the panic.
    pub fn is_taken(&self) -> bool {
        self.is_taken.load(Ordering::Acquire)
    }

    /// Hands the panic to the simulator, and tells whether the simulator is what called back and so has received it.
    pub(crate) fn announce(self) -> bool {
        // A real driver may call back from a thread that is ending.
        CAUGHT.try_with(|caught| caught.borrow_mut().as_mut().map(|panics| panics.push(self))) == Ok(Some(()))
    }
}
