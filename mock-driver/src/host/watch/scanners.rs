//! Recognises the tools that read a program's memory without the program's asking. Their loads are not the program's.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A function of each garbage collector that scans stacks or blocks whatever they hold: those of Boehm, Ruby, Mono and
/// D. The collectors of Python, Java and Go never look into an array of numbers.
const COLLECTORS: [&CStr; 4] = [c"GC_gcollect", c"rb_gc_start", c"mono_gc_collect", c"gc_collect"];

struct Scanners {
    has_collector: bool,
    /// Whether LeakSanitizer scans the heap when the process exits.
    has_leak_check: bool,
    is_under_valgrind: bool,
}

static SCANNERS: OnceLock<Scanners> = OnceLock::new();
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Looks for the tools. It takes the dynamic linker's lock, so it must be called without the simulator's.
pub fn look_for_scanners() {
    if SCANNERS.get().is_none() {
        let preloaded = std::env::var("LD_PRELOAD").unwrap_or_default();
        _ = SCANNERS.set(Scanners {
            has_collector: COLLECTORS.into_iter().any(is_loaded),
            has_leak_check: is_loaded(c"__lsan_do_leak_check"),
            is_under_valgrind: preloaded.contains("vgpreload"),
        });
    }
}

fn is_loaded(function: &CStr) -> bool {
    // SAFETY: the name ends in a zero. The second call clears the error that the first may have left.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, function.as_ptr());
        libc::dlerror();
        !address.is_null()
    }
}

/// Records that the process has begun to exit.
pub fn note_exit() {
    IS_EXITING.store(true, Relaxed);
}

pub(super) fn has_collector() -> bool {
    SCANNERS.get().is_some_and(|scanners| scanners.has_collector)
}

/// Tells whether a leak check may have read all of the heap by now.
pub(super) fn may_have_scanned() -> bool {
    IS_EXITING.load(Relaxed) && SCANNERS.get().is_some_and(|scanners| scanners.has_leak_check)
}

/// Tells whether Valgrind is checking the process. It would report a look at bytes that the program has never set.
pub fn is_under_valgrind() -> bool {
    SCANNERS.get().is_some_and(|scanners| scanners.is_under_valgrind)
}
