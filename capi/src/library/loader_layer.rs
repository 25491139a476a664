//! Offers faults, the trace and the recorder as a layer of the OpenCL loader (`cl_loader_layers`), over any of the
//! loader's drivers.
//!
//! A loader's layer sees exactly the program's calls. It sees `clGetPlatformIDs`, which never reaches a driver, and it
//! sees none of the calls with which the loader probes its drivers.
//!
//! Some libraries take no layers: the one in NVIDIA's CUDA toolkit, ocl-icd before 2.3, and a vendor's driver that is
//! installed as `libOpenCL`. The command then puts the drop-in before the program, and the layer
//! [stands in](stands_in).

use std::ffi::{CStr, CString};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};
use std::{fs, mem, panic, slice};

use clrig::raw::sys::cl_layer::*;
use clrig::raw::sys::*;
use clrig::raw::{Call, Driver, Entry, ErrorCode, Library, Word};

use super::entry_points::{DispatchTable, Route, SLOTS, address, dispatch_table};
use super::settings::SETTINGS;
use super::{exit, journal, process};

/// The number of slots in the table of a loader for OpenCL 3.0, which is the oldest that has layers.
const FEWEST_SLOTS: usize = 149;

/// Whether a loader has this layer in its chain.
static IS_ACTIVE: AtomicBool = AtomicBool::new(false);

/// The address to which each entry point's calls go on, or 0. For a function of the dispatch table it is the loader's,
/// and is cleared when the loader ends the layer. For any other it is what the driver gave to the program's look-up.
static NEXT: [AtomicUsize; Entry::ALL.len()] = [const { AtomicUsize::new(0) }; Entry::ALL.len()];

/// The rest of the loader's chain, wrapped in our faults and trace.
static DRIVER: LazyLock<Arc<dyn Driver>> = LazyLock::new(|| process::under_layers(Arc::new(Next)));

/// The functions that the loader calls to enter this layer.
static TABLE: LazyLock<DispatchTable> = LazyLock::new(dispatch_table::<Layer>);

/// The driver whose functions are those of [`NEXT`]. It reads the address at each call, so that not even a call that
/// the faults or the trace make on their own reaches a loader that has ended the layer.
struct Next;

fn next(entry: Entry) -> usize {
    NEXT.get(entry as usize).map_or(0, |address| address.load(SeqCst))
}

macro_rules! forward {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {$(
        unsafe fn $method(&self, $($arg: $ty),*) -> $ret {
            let address = next(Entry::$Entry);
            // SAFETY: the function has this row's signature, and the caller vouches for the arguments.
            unsafe {
                match mem::transmute::<usize, Option<unsafe extern "system" fn($($ty),*) -> $ret>>(address) {
                    Some(function) => function($($arg),*),
                    None => Word::from_word(Call::$Entry { $($arg),* }.fail(ErrorCode::NOT_PROVIDED)),
                }
            }
        }
    )*};
}

// SAFETY: each method is a function of the loader's or of a driver's.
unsafe impl Driver for Next {
    fn provides(&self, entry: Entry) -> bool {
        next(entry) != 0
    }

    clrig::for_each_entry_point!(forward);
}

/// The route of calls that come down the loader's chain of layers.
pub struct Layer;

impl Route for Layer {
    unsafe fn send(call: Call) -> u64 {
        // SAFETY: the caller vouches for the arguments, and a look-up gives the function that it was asked for.
        unsafe {
            let result = call.send(&**DRIVER);
            let wanted = call.wanted_function().and_then(Entry::from_name);
            let wanted = wanted.filter(|&entry| result != 0 && entry.dispatch_slot().is_none() && prepare(entry, call));
            wanted.filter(|&entry| adopt(entry, result as usize)).map_or(result, |entry| address::<Layer>(entry) as u64)
        }
    }
}

/// Has the calls of `entry` go on to a driver's `function`, and tells whether they do. Only one driver's function of
/// each name can be wrapped, so that of a second driver is given to the program as it is.
fn adopt(entry: Entry, function: usize) -> bool {
    NEXT[entry as usize].compare_exchange(0, function, SeqCst, SeqCst).err().is_none_or(|first| first == function)
}

/// Gets ready to wrap the function that `look_up` has found, and tells whether that is safe. A provisional function may
/// have another signature than ours, and must then reach the program as it is.
///
/// # Safety
/// The driver has accepted the look-up.
unsafe fn prepare(entry: Entry, look_up: Call) -> bool {
    let (true, Call::GetExtensionFunctionAddressForPlatform { platform, .. }) = (entry.is_provisional(), look_up)
    else {
        return !entry.is_provisional();
    };
    // SAFETY: the loader vouches for its functions, and the caller for the platform.
    unsafe {
        // The faults and the trace ask a command buffer for its queue, whether or not the program does.
        let info = Next.get_extension_function_address_for_platform(platform, c"clGetCommandBufferInfoKHR".as_ptr());
        let chain = Library::from_addresses("the loader's next layer".into(), |entry| next(entry) as *const c_void);
        chain.for_platform(platform).is_some_and(|driver| driver.provides(entry))
            && adopt(Entry::GetCommandBufferInfo, info as usize)
    }
}

/// Takes the functions of the dispatch table from a loader's table. A slot past its end has no function.
fn follow(table: &[usize]) {
    for (entry, address) in Entry::ALL.iter().zip(&NEXT) {
        if let Some(slot) = entry.dispatch_slot() {
            address.store(table.get(slot).copied().unwrap_or(0), SeqCst);
        }
    }
}

/// Whether a loader has this layer in its chain.
pub fn is_active() -> bool {
    IS_ACTIVE.load(SeqCst)
}

/// Gives the path of the system's library if it takes no layers. One that does has the name of their variable in it.
pub fn library_without_layers() -> Option<String> {
    let function = Library::system().ok()?.export("clGetPlatformIDs");
    // SAFETY: on success `dladdr` gives the name of a library that stays loaded.
    let path = unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        (libc::dladdr(function, &mut found) != 0).then(|| CStr::from_ptr(found.dli_fname))?.to_str().ok()?
    };
    let (bytes, variable) = (fs::read(path).ok()?, b"OPENCL_LAYERS");
    (!bytes.windows(variable.len()).any(|word| word == variable)).then(|| path.into())
}

/// Tells whether calls that are made by name belong to this layer, with the library that the settings name behind it.
pub fn stands_in() -> bool {
    static OPENED: LazyLock<bool> = LazyLock::new(|| {
        let Some(path) = &SETTINGS.real_library else { return false };
        let path = CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default();
        // A loader that the program has brought may have the layer already, and has the same drivers behind it.
        if !IS_ACTIVE.swap(true, SeqCst) {
            exit::stay_loaded();
            // SAFETY: the command has loaded this library as the system's OpenCL. Nothing in it is called yet, since it
            // might call back by name.
            let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
            for (entry, address) in Entry::ALL.iter().zip(&NEXT).filter(|_| !library.is_null()) {
                let name = CString::new(entry.name()).unwrap_or_default();
                // SAFETY: the library is open.
                address.store(unsafe { libc::dlsym(library, name.as_ptr()) } as usize, SeqCst);
            }
        }
        true
    });
    *OPENED
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetLayerInfo(name: cl_uint, room: usize, out: *mut c_void, size: *mut usize) -> cl_int {
    let value: &[u8] = match name {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes(),
        CL_LAYER_NAME => b"clrig\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the loader vouches for its pointers.
    unsafe { clrig::layer::write_answer(value, room, out, size) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clInitLayer(
    slots: cl_uint,
    next: *const usize,
    slots_ret: *mut cl_uint,
    table_ret: *mut *const DispatchTable,
) -> cl_int {
    let slots = SLOTS.min(slots as usize);
    let is_valid = !next.is_null() && !slots_ret.is_null() && !table_ret.is_null() && slots >= FEWEST_SLOTS;
    // A second loader in the process gets no layer, as there is only one chain to forward to.
    if !is_valid || IS_ACTIVE.swap(true, SeqCst) {
        return CL_INVALID_VALUE;
    }
    exit::stay_loaded();
    // SAFETY: the loader's table has that many functions, and the two outputs are valid.
    unsafe {
        follow(slice::from_raw_parts(next, slots));
        (*slots_ret, *table_ret) = (slots as cl_uint, &*TABLE);
    }
    CL_SUCCESS
}

/// Does the same as `clInitLayer`, for a loader that will call `clDeinitLayer`. Both are needed: the newest Khronos
/// loader drops a layer that lacks this function, and ocl-icd drops a layer that lacks the other.
#[unsafe(no_mangle)]
unsafe extern "system" fn clInitLayerWithProperties(
    slots: cl_uint,
    next: *const usize,
    slots_ret: *mut cl_uint,
    table_ret: *mut *const DispatchTable,
    properties: *const cl_layer_properties,
) -> cl_int {
    // SAFETY: a list that is not null has a first element, and the loader vouches for the other arguments.
    unsafe {
        match properties.as_ref() {
            // The layer API defines no property.
            None | Some(&CL_LAYER_PROPERTIES_LIST_END) => clInitLayer(slots, next, slots_ret, table_ret),
            Some(_) => CL_INVALID_PROPERTY,
        }
    }
}

/// Takes the layer out of the chain. This is its last chance to call through the loader, which may then unload the
/// drivers. The layer can be initialised again, as it is when a program loads the loader a second time.
#[unsafe(no_mangle)]
extern "system" fn clDeinitLayer() -> cl_int {
    if panic::catch_unwind(process::let_go_of_objects).is_err() {
        journal::internal_error("clDeinitLayer");
    }
    follow(&[]);
    IS_ACTIVE.store(false, SeqCst);
    CL_SUCCESS
}
