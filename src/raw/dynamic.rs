//! Opens shared libraries, and finds functions in them.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use libloading::Library;

/// Opens a library, or says why not without repeating its path.
///
/// # Safety
/// Opening runs the library's code.
pub(crate) unsafe fn open(path: &Path) -> Result<Library, String> {
    // SAFETY: the caller vouches for the library.
    let opened = unsafe { system::open(path) };
    opened.map_err(|error| error.to_string().trim_start_matches(&format!("{}: ", path.display())).into())
}

pub(super) use system::android_function;

#[cfg(unix)]
mod system {
    use std::ffi::{CString, c_char, c_int, c_void};
    use std::mem::ManuallyDrop;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

    /// Binds every symbol at once, so that an unresolved one is an error here and not an abort later.
    const FLAGS: c_int = RTLD_NOW | RTLD_LOCAL;

    pub unsafe fn open(path: &Path) -> Result<libloading::Library, libloading::Error> {
        // SAFETY: the caller vouches for the library.
        unsafe { Library::open(Some(path), FLAGS).or_else(|error| open_in_sphal(path).ok_or(error)).map(Into::into) }
    }

    /// Android hides vendors' libraries from ordinary processes, in a linker namespace of their own.
    unsafe fn open_in_sphal(path: &Path) -> Option<Library> {
        type Load = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
        let address = android_function("libvndksupport.so", "android_load_sphal_library");
        let path = CString::new(path.as_os_str().as_bytes()).ok()?;
        // SAFETY: that is the function's signature, and it gives what `dlopen` would.
        unsafe {
            let handle = std::mem::transmute::<*const c_void, Option<Load>>(address)?(path.as_ptr(), FLAGS);
            (!handle.is_null()).then(|| Library::from_raw(handle))
        }
    }

    /// A function of Android's own, from the process or else from `library`, or null.
    pub fn android_function(library: &str, name: &str) -> *const c_void {
        let find = |library: Library| {
            // SAFETY: the export is read only as an address, and the library is never closed.
            unsafe { ManuallyDrop::new(library).get::<*const c_void>(name.as_bytes()).ok().map(|export| *export) }
        };
        // SAFETY: the system's libraries are trusted, as for any linked one.
        let from_library = || find(unsafe { Library::open(Some(library), FLAGS) }.ok()?);
        find(Library::this()).or_else(from_library).unwrap_or_default()
    }
}

#[cfg(not(unix))]
mod system {
    use libloading::{Error, Library};

    pub unsafe fn open(path: &std::path::Path) -> Result<Library, Error> {
        // SAFETY: the caller vouches for the library.
        unsafe { Library::new(path) }
    }

    pub fn android_function(_library: &str, _name: &str) -> *const std::ffi::c_void {
        std::ptr::null()
    }
}

type LookUp = unsafe extern "C" fn(*const c_char) -> *const c_void;

/// An open OpenCL library. It stays loaded when this is dropped, unless [`close_on_drop`](Self::close_on_drop) was called.
pub(super) struct Exports {
    library: ManuallyDrop<Library>,
    /// What Pixel phones' libraries have instead of exports.
    look_up: Option<LookUp>,
    closes: AtomicBool,
}

impl Exports {
    /// # Safety
    /// Opening runs the library's code, and its functions must be those that their names claim.
    pub unsafe fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: the caller vouches for the library. These are the signatures, and the first is called first.
        unsafe {
            let library = ManuallyDrop::new(open(path)?);
            if let Ok(enable) = library.get::<unsafe extern "C" fn()>(b"enableOpenCL") {
                enable();
            }
            let look_up = library.get::<LookUp>(b"loadOpenCLPointer").ok().map(|function| *function);
            Ok(Self { library, look_up, closes: AtomicBool::new(false) })
        }
    }

    /// The address of a function, or null.
    pub fn address(&self, name: &str) -> *const c_void {
        let Ok(name) = CString::new(name) else { return ptr::null() };
        // SAFETY: the name is a C string, and an export is read only as an address.
        unsafe {
            let found = self.look_up.map(|look_up| look_up(name.as_ptr())).filter(|address| !address.is_null());
            found.or_else(|| self.library.get(name.as_bytes_with_nul()).ok().map(|export| *export)).unwrap_or_default()
        }
    }

    pub fn close_on_drop(&self) {
        self.closes.store(true, Ordering::Relaxed);
    }
}

impl Drop for Exports {
    fn drop(&mut self) {
        if *self.closes.get_mut() && !IN_CALLBACK.get() {
            // SAFETY: this is the last use of the field.
            unsafe { ManuallyDrop::drop(&mut self.library) };
        }
    }
}

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// Runs what a driver has called back, and closes no library meanwhile: the thread has yet to return into its code.
pub(crate) fn in_callback(run: impl FnOnce()) {
    let outer = IN_CALLBACK.replace(true);
    run();
    IN_CALLBACK.set(outer);
}
