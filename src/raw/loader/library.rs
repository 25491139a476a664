//! The real driver as a table of C functions, and the narrowing of that table to one platform.

use std::ffi::{CStr, CString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::{fmt, mem, ptr};

use super::dynamic::{Exports, android_function};
use crate::raw::sys::*;
use crate::raw::{Call, Driver, Entry, ErrorCode, Origin, Word};

type Function = unsafe extern "system" fn();
/// Holds a function, or none, for each entry point, in the order of [`Entry::ALL`].
type Table = [Option<Function>; Entry::ALL.len()];

/// A cap on the size that a driver may claim for an answer. Real drivers' longest answers are a few thousand bytes.
const MAX_ANSWER: usize = 1 << 20;

/// Makes a table of the functions at these addresses.
///
/// # Safety
/// For each entry point, `address` gives null or the address of that function.
unsafe fn table(address: impl Fn(Entry) -> *const c_void) -> Table {
    // SAFETY: an optional function pointer is an address, with null for none.
    std::array::from_fn(|index| unsafe {
        mem::transmute::<*const c_void, Option<Function>>(address(Entry::ALL[index]))
    })
}

/// A library that was tried and passed over.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {reason}", path.display())]
#[non_exhaustive]
pub struct Attempt {
    /// The library's path, or its bare name.
    pub path: PathBuf,
    /// Why the library could not be used.
    pub reason: String,
}

/// A real OpenCL implementation, which is usually the system's ICD loader.
///
/// It provides the core functions. The functions of an extension come with [`Driver::for_platform`], if the platform or
/// one of its devices lists that extension. A function of the provisional `cl_khr_command_buffer` comes only if the
/// devices state a revision from 0.9.5 to 0.9.8, since it has another signature in earlier ones.
///
/// The library stays loaded until the process ends, unless [`unload`](Self::unload) is called.
///
/// ```no_run
/// use std::sync::Arc;
///
/// let library = clrig::raw::Library::system()?;
/// println!("using {}", library.path().display());
/// let context = clrig::Cl::new(Arc::new(library)).context()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias = "libOpenCL")]
pub struct Library {
    path: PathBuf,
    pub(super) passed_over: Vec<Attempt>,
    table: Table,
    /// The library that the functions are in, which this field keeps loaded.
    exports: Option<Arc<Exports>>,
    /// The platform that the driver has been narrowed to, if any, and that platform's extension functions. They are
    /// looked up when one of them is first wanted.
    platform: Option<(usize, OnceLock<Table>)>,
}

impl Library {
    /// Makes a driver of functions that are already in memory, such as those of a dispatch table.
    ///
    /// # Safety
    /// For each entry point, `address` gives null or the address of that function, which stays loaded.
    #[doc(hidden)]
    pub unsafe fn from_addresses(path: PathBuf, address: impl Fn(Entry) -> *const c_void) -> Self {
        // SAFETY: the caller vouches for the functions.
        Self { path, passed_over: Vec::new(), table: unsafe { table(address) }, exports: None, platform: None }
    }

    /// Gives the path or the bare name by which the library was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives the candidates that were tried before this library, each with the reason why it was not used.
    pub fn passed_over(&self) -> &[Attempt] {
        &self.passed_over
    }

    /// Gives the address of a function that the library exports, or null. It is valid while the library is loaded.
    pub fn export(&self, name: &str) -> *const c_void {
        self.exports.as_ref().map_or(ptr::null(), |exports| exports.address(name))
    }

    /// Arranges for the library to be closed once its clones, and every object made through them, have been dropped.
    ///
    /// Finish the queues first, because the driver is not asked whether it still has work. If the last object is
    /// dropped inside one of the driver's callbacks, the library stays loaded.
    pub fn unload(self) {
        if let Some(exports) = &self.exports {
            exports.close_on_drop();
        }
    }

    /// Makes a driver of a library's core functions. It leaves out those of extensions, because a library may export a
    /// function that crashes on a platform which lacks the extension.
    ///
    /// # Safety
    /// The library's functions are the OpenCL ones that their names claim.
    pub(super) unsafe fn of(path: PathBuf, exports: Exports) -> Self {
        let address = |entry: Entry| match (entry.origin(), exports.address(entry.name())) {
            (Origin::Extension(_), _) => ptr::null(),
            (Origin::Android, own) if own.is_null() => android_function("libnativewindow.so", entry.name()),
            (_, own) => own,
        };
        // SAFETY: the caller vouches for the functions, and the result keeps them loaded.
        let library = unsafe { Self::from_addresses(path, address) };
        Self { exports: Some(Arc::new(exports)), ..library }
    }

    #[inline]
    fn get(&self, entry: Entry) -> Option<Function> {
        self.table.get(entry as usize)?.or_else(|| self.extension_function(entry))
    }

    #[cold]
    fn extension_function(&self, entry: Entry) -> Option<Function> {
        let (platform, table) = self.platform.as_ref().filter(|_| matches!(entry.origin(), Origin::Extension(_)))?;
        // SAFETY: `narrowed` was given the platform by a caller who vouched for it.
        table.get_or_init(|| unsafe { self.extension_functions(*platform as cl_platform_id) })[entry as usize]
    }

    /// Makes the driver for one platform. It leaves out the functions that are newer than the platform's version,
    /// because a loader would call them through an empty slot of the dispatch table.
    ///
    /// # Safety
    /// `platform` came from these functions.
    unsafe fn narrowed(&self, platform: cl_platform_id) -> Option<Arc<dyn Driver>> {
        let mut text = [0u8; 1024];
        // SAFETY: the caller vouches for the platform. A failed query leaves the text empty.
        unsafe {
            self.get_platform_info(platform, CL_PLATFORM_VERSION, text.len(), text.as_mut_ptr().cast(), ptr::null_mut())
        };
        let version = parse_version(&CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy())?;

        let mut narrowed = Self { platform: Some((platform as usize, OnceLock::new())), ..self.clone() };
        for (function, entry) in narrowed.table.iter_mut().zip(Entry::ALL) {
            function.take_if(|_| match entry.origin() {
                Origin::Core { major, minor } => (major, minor) > version,
                origin => matches!(origin, Origin::Extension(_)),
            });
        }
        Some(Arc::new(narrowed))
    }

    /// Looks up the functions of each extension that the platform or one of its devices lists.
    unsafe fn extension_functions(&self, platform: cl_platform_id) -> Table {
        // SAFETY: the caller vouches for the platform, each query is given the room that it is told of, and a driver's
        // look-up gives the function of that name.
        unsafe {
            let mut names =
                answer(|room, out, size| self.get_platform_info(platform, CL_PLATFORM_EXTENSIONS, room, out, size));
            let mut revisions_are_known = true;
            for device in self.devices(platform) {
                let ask = |query| answer(|room, out, size| self.get_device_info(device, query, room, out, size));
                let own = ask(CL_DEVICE_EXTENSIONS);
                if String::from_utf8_lossy(&own).contains("cl_khr_command_buffer") {
                    revisions_are_known &= has_known_command_buffers(&ask(CL_DEVICE_EXTENSIONS_WITH_VERSION));
                }
                names.extend(own);
            }
            let names = String::from_utf8_lossy(&names);
            let is_offered = |entry: Entry, name| {
                names.split([' ', '\0']).any(|listed| implies(listed, name))
                    && (revisions_are_known || !entry.is_provisional())
            };
            table(|entry| match entry.origin() {
                Origin::Extension(name) if is_offered(entry, name) => self.look_up(platform, entry.name()),
                _ => ptr::null(),
            })
        }
    }

    /// Lists all the devices of a platform.
    unsafe fn devices(&self, platform: cl_platform_id) -> Vec<cl_device_id> {
        // SAFETY: the caller vouches for the platform, and the list has the room that the call is told of.
        unsafe {
            let mut count = 0;
            self.get_device_ids(platform, CL_DEVICE_TYPE_ALL, 0, ptr::null_mut(), &mut count);
            let mut devices = vec![ptr::null_mut(); (count as usize).min(MAX_ANSWER)];
            if count > 0 {
                let room = devices.len() as cl_uint;
                self.get_device_ids(platform, CL_DEVICE_TYPE_ALL, room, devices.as_mut_ptr(), ptr::null_mut());
            }
            devices.retain(|device| !device.is_null());
            devices
        }
    }

    /// Gives the address of one of the platform's extension functions, or null.
    unsafe fn look_up(&self, platform: cl_platform_id, name: &str) -> *const c_void {
        let c_name = CString::new(name).expect("an identifier has no NUL");
        // SAFETY: the caller vouches for the platform, and the name is a C string.
        let address = unsafe {
            if self.provides(Entry::GetExtensionFunctionAddressForPlatform) {
                self.get_extension_function_address_for_platform(platform, c_name.as_ptr())
            } else {
                self.get_extension_function_address(c_name.as_ptr())
            }
        };
        // A driver's look-up does not know the older functions of GL sharing, or some vendors' own. Those are only
        // exported.
        self.exports.as_ref().filter(|_| address.is_null()).map_or(address, |exports| exports.address(name))
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Library").field("path", &self.path).finish_non_exhaustive()
    }
}

/// Gives the answer to a query, followed by a NUL that separates one text from the next. If the query fails, the NUL is
/// all that is given.
fn answer(ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Vec<u8> {
    let mut size = 0;
    ask(0, ptr::null_mut(), &mut size);
    let mut bytes = vec![0u8; size.min(MAX_ANSWER) + 1];
    ask(bytes.len() - 1, bytes.as_mut_ptr().cast(), ptr::null_mut());
    bytes
}

/// Whether the bytes of a device's `CL_DEVICE_EXTENSIONS_WITH_VERSION` list `cl_khr_command_buffer` in a revision whose
/// functions are those of the table. Their signatures changed in 0.9.5, and may change again after 0.9.8.
pub(crate) fn has_known_command_buffers(list: &[u8]) -> bool {
    let known = make_version(0, 9, 5)..=make_version(0, 9, 8);
    list.chunks_exact(size_of::<cl_name_version>()).filter_map(<[u8]>::split_first_chunk).any(|(version, name)| {
        name.starts_with(b"cl_khr_command_buffer\0") && known.contains(&cl_version::from_ne_bytes(*version))
    })
}

/// Gives the major and the minor version in a text such as `OpenCL 1.2 vendor's words`.
pub(crate) fn parse_version(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.strip_prefix("OpenCL ")?.split(|c: char| !c.is_ascii_digit()).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// Whether a driver that lists the extension `listed` has the functions of the extension `wanted`.
///
/// NVIDIA's 525 driver lists external semaphores without listing the semaphores that they build on. Intel's sub-groups
/// come with the query function of Khronos's.
pub(crate) fn implies(listed: &str, wanted: &str) -> bool {
    const IMPLIED: [(&str, &str); 2] =
        [("cl_khr_external_semaphore", "cl_khr_semaphore"), ("cl_intel_subgroups", "cl_khr_subgroups")];
    listed == wanted || IMPLIED.contains(&(listed, wanted))
}

/// Lets one thread at a time call `clGetDeviceIDs`. PoCL tells a thread that there is no device while another thread's
/// first call is still setting the devices up.
static ENUMERATING: Mutex<()> = Mutex::new(());

macro_rules! forward {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {$(
        unsafe fn $method(&self, $($arg: $ty),*) -> $ret {
            let _alone = (Entry::$Entry == Entry::GetDeviceIds).then(|| ENUMERATING.lock());
            // SAFETY: the function has this row's signature, and the caller vouches for the arguments.
            unsafe {
                match self.get(Entry::$Entry) {
                    Some(function) => {
                        mem::transmute::<Function, unsafe extern "system" fn($($ty),*) -> $ret>(function)($($arg),*)
                    }
                    None => Word::from_word(Call::$Entry { $($arg),* }.fail(ErrorCode::NOT_PROVIDED)),
                }
            }
        }
    )*};
}

// SAFETY: each method is a driver's own function, for which whoever made the table vouched.
unsafe impl Driver for Library {
    fn provides(&self, entry: Entry) -> bool {
        self.get(entry).is_some()
    }

    unsafe fn for_platform(&self, platform: cl_platform_id) -> Option<Arc<dyn Driver>> {
        // SAFETY: the function that is called requires only what this one does.
        unsafe { self.narrowed(platform) }
    }

    crate::for_each_entry_point!(forward);
}
