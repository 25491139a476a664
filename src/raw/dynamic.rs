//! Opens shared libraries.

use std::path::Path;

use libloading::Library;

/// Opens a library, or says why not without repeating its path.
///
/// # Safety
/// Opening runs the library's code.
pub(crate) unsafe fn open(path: &Path) -> Result<Library, String> {
    // SAFETY: the caller vouches for the library.
    let opened = unsafe { open_now(path) };
    opened.map_err(|error| error.to_string().trim_start_matches(&format!("{}: ", path.display())).into())
}

/// Binds every symbol at once, so that an unresolved one is an error here and not an abort later.
#[cfg(unix)]
unsafe fn open_now(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::unix;
    // SAFETY: the caller vouches for the library.
    unsafe { unix::Library::open(Some(path), unix::RTLD_NOW | unix::RTLD_LOCAL) }.map(Into::into)
}

#[cfg(not(unix))]
unsafe fn open_now(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: the caller vouches for the library.
    unsafe { Library::new(path) }
}
