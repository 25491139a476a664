//! The real driver: an OpenCL library, loaded at run time.

use std::ffi::{CStr, CString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt, mem, ptr};

use super::call::{Call, Word};
use super::code::ErrorCode;
use super::driver::Driver;
use super::dynamic;
use super::entry::{Entry, Origin};
use super::search::Os;
use super::sys::*;

/// Without these a library is of no use to any program.
const ESSENTIAL: [Entry; 4] =
    [Entry::GetPlatformIds, Entry::GetPlatformInfo, Entry::GetDeviceIds, Entry::CreateContext];

type Function = unsafe extern "system" fn();

/// A library that was tried and passed over.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {reason}", path.display())]
#[non_exhaustive]
pub struct Attempt {
    /// The path or bare name.
    pub path: PathBuf,
    /// Why it could not be used.
    pub reason: String,
}

/// No usable OpenCL library was found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no usable OpenCL library; tried:{}", attempts.iter().map(|attempt| format!("\n  {attempt}")).collect::<String>())]
#[non_exhaustive]
pub struct LoadError {
    /// Each library tried, in order.
    pub attempts: Vec<Attempt>,
}

/// A real OpenCL implementation, usually the system's ICD loader.
///
/// The library stays loaded until the process ends: drivers start threads and exit handlers that would outlive it.
#[derive(Clone)]
pub struct Library {
    path: PathBuf,
    passed_over: Vec<Attempt>,
    functions: [Option<Function>; Entry::ALL.len()],
}

impl Library {
    /// The environment variable that names the library to load, in place of the search.
    pub const VARIABLE: &str = "CLRIG_LIBRARY";

    /// Loads the library that `CLRIG_LIBRARY` names or, if that is unset or empty, the first usable one of
    /// [`Os::search_list`].
    pub fn system() -> Result<Self, LoadError> {
        let named = env::var_os(Self::VARIABLE).filter(|path| !path.is_empty());
        let candidates = named.map_or_else(|| Os::CURRENT.search_list(), |path| vec![path.into()]);
        // SAFETY: whoever set up the system and the environment is trusted, as for any linked library.
        unsafe { Self::first_of(candidates) }
    }

    /// Loads the library at `path`.
    ///
    /// # Safety
    /// Loading runs the library's code, and its functions must be the OpenCL ones that their names claim.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        // SAFETY: the caller vouches for the library.
        unsafe { Self::first_of([path]) }
    }

    /// Loads the first of `candidates` that opens and answers `clGetPlatformIDs`, even if it has no platform.
    ///
    /// # Safety
    /// As for [`open`](Self::open), for each candidate.
    pub unsafe fn first_of(candidates: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, LoadError> {
        let mut attempts = Vec::new();
        for candidate in candidates {
            let path = candidate.as_ref();
            // SAFETY: the caller vouches for the library.
            match unsafe { Self::load(path) } {
                Ok(library) => return Ok(Self { passed_over: attempts, ..library }),
                Err(reason) => attempts.push(Attempt { path: path.into(), reason }),
            }
        }
        Err(LoadError { attempts })
    }

    /// A driver over functions that are already in memory, such as a dispatch table's.
    ///
    /// # Safety
    /// `address` gives null, or that OpenCL function, which stays loaded.
    #[doc(hidden)]
    pub unsafe fn from_addresses(path: PathBuf, address: impl Fn(Entry) -> *const c_void) -> Self {
        // SAFETY: an optional function pointer is an address, with null for none.
        let function = |index| unsafe { mem::transmute::<*const c_void, Option<Function>>(address(Entry::ALL[index])) };
        Self { path, passed_over: Vec::new(), functions: std::array::from_fn(function) }
    }

    /// The path or bare name by which the library was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The candidates that were tried before this one.
    pub fn passed_over(&self) -> &[Attempt] {
        &self.passed_over
    }

    unsafe fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: the caller vouches for the library and its functions, and it is never closed.
        let library = unsafe {
            let opened = mem::ManuallyDrop::new(dynamic::open(path)?);
            Self::from_addresses(path.into(), resolver(&opened))
        };
        if let Some(missing) = ESSENTIAL.into_iter().find(|&entry| !library.provides(entry)) {
            return Err(format!("it has no {missing}"));
        }
        let mut count = cl_uint::MAX;
        // SAFETY: this asks for the count alone.
        match unsafe { library.get_platform_ids(0, ptr::null_mut(), &mut count) } {
            CL_SUCCESS if count == cl_uint::MAX => Err("it is a stub: clGetPlatformIDs does nothing".into()),
            CL_SUCCESS | CL_PLATFORM_NOT_FOUND_KHR => Ok(library),
            code => Err(format!("clGetPlatformIDs gave {}", ErrorCode(code))),
        }
    }

    unsafe fn version_of(&self, platform: cl_platform_id) -> Option<(u32, u32)> {
        let mut text = [0u8; 1024];
        let value = text.as_mut_ptr().cast();
        // SAFETY: the caller vouches for the platform. A failed query leaves the text empty.
        unsafe { self.get_platform_info(platform, CL_PLATFORM_VERSION, text.len(), value, ptr::null_mut()) };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy();
        let (major, minor) = text.split(' ').nth(1)?.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    }
}

/// Finds functions among the exports, or through the look-up function that Pixel phones' libraries have instead.
unsafe fn resolver(library: &libloading::Library) -> impl Fn(Entry) -> *const c_void {
    type LookUp = unsafe extern "C" fn(*const c_char) -> *const c_void;
    // SAFETY: these are the two functions' signatures, and the first must be called before the second.
    let look_up = unsafe {
        if let Ok(enable) = library.get::<unsafe extern "C" fn()>(b"enableOpenCL") {
            enable();
        }
        library.get::<LookUp>(b"loadOpenCLPointer").ok()
    };
    move |entry| {
        let name = CString::new(entry.name()).expect("an identifier has no NUL");
        // SAFETY: the name is a C string, and an export is read only as an address.
        unsafe {
            let found = look_up.as_ref().map(|look_up| look_up(name.as_ptr())).filter(|address| !address.is_null());
            found.or_else(|| library.get(name.as_bytes_with_nul()).ok().map(|export| *export)).unwrap_or(ptr::null())
        }
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Library").field("path", &self.path).finish_non_exhaustive()
    }
}

macro_rules! forward {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {$(
        unsafe fn $method(&self, $($arg: $ty),*) -> $ret {
            // SAFETY: the function has this row's signature, and the caller vouches for the arguments.
            unsafe {
                match self.functions[Entry::$Entry as usize] {
                    Some(function) => {
                        mem::transmute::<Function, unsafe extern "system" fn($($ty),*) -> $ret>(function)($($arg),*)
                    }
                    None => Word::from_word(Call::$Entry { $($arg),* }.fail(ErrorCode::NOT_PROVIDED)),
                }
            }
        }
    )*};
}

// SAFETY: each method is the library's own function, for which whoever loaded it vouched.
unsafe impl Driver for Library {
    fn provides(&self, entry: Entry) -> bool {
        self.functions[entry as usize].is_some()
    }

    /// Leaves out what is newer than the platform, for which a loader would jump through an empty dispatch slot.
    unsafe fn for_platform(&self, platform: cl_platform_id) -> Option<Arc<dyn Driver>> {
        // SAFETY: the caller vouches for the platform.
        let version = unsafe { self.version_of(platform) }?;
        let mut bound = self.clone();
        for &entry in Entry::ALL {
            if !matches!(entry.origin(), Origin::Core { major, minor } if (major, minor) <= version) {
                bound.functions[entry as usize] = None;
            }
        }
        Some(Arc::new(bound))
    }

    crate::for_each_entry_point!(forward);
}
