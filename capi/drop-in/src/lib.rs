//! The drop-in `libOpenCL.so.1`, with which a program starts even where no OpenCL is installed. Each function finds the
//! real driver at its first use, and forwards to it.
//!
//! A cdylib cannot have versioned symbols. So this crate is built as an archive, and the build script of the `clrig`
//! command links it with `symbols.map`, which decides what is exported.
#![cfg(unix)]

use std::cell::Cell;
use std::ffi::CString;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, OnceLock};
use std::{mem, ptr};

use clrig::raw::sys::*;
use clrig::raw::{Call, Driver, ErrorCode, Library, Word};

/// Searches for the real driver once, and gives the outcome. It gives `None` if this thread is in the middle of that
/// search.
fn driver() -> Option<&'static Result<Library, CString>> {
    static DRIVER: OnceLock<Result<Library, CString>> = OnceLock::new();
    thread_local!(static IS_SEARCHING: Cell<bool> = const { Cell::new(false) });

    // While the search loads a library, that library may call an OpenCL function by name, and so come back here.
    if IS_SEARCHING.replace(true) {
        return None;
    }
    let search = || Library::behind("clrigIsOpenCLAvailable");
    let driver = DRIVER.get_or_init(|| search().map_err(|error| CString::new(error.to_string()).unwrap_or_default()));
    IS_SEARCHING.set(false);
    Some(driver)
}

/// Gives the address of the real driver's function of this name, or null. `known` keeps the address once it is found.
fn resolve(known: &AtomicPtr<c_void>, name: &str) -> *mut c_void {
    let mut address = known.load(Ordering::Acquire);
    if address.is_null()
        && let Some(Ok(library)) = driver()
    {
        address = library.export(name).cast_mut();
        known.store(address, Ordering::Release);
    }
    address
}

/// Gives the result of a call whose function the real library does not export.
///
/// # Safety
/// The arguments meet the specification's requirements for the C function.
unsafe fn without_export(call: Call) -> u64 {
    // SAFETY: the caller vouches for the arguments, and each pair of functions has one signature.
    unsafe {
        match call {
            Call::GetPlatformIds { num_platforms, .. } => {
                if let Some(count) = num_platforms.as_mut() {
                    *count = 0;
                }
                call.fail(ErrorCode(CL_PLATFORM_NOT_FOUND_KHR))
            }
            // The Khronos loader exports only the core form of this function.
            Call::GetKernelSubGroupInfoKhr {
                kernel,
                device,
                param_name: name,
                input_value_size: input_size,
                input_value: input,
                param_value_size: room,
                param_value: value,
                param_value_size_ret: size,
            } => clGetKernelSubGroupInfo(kernel, device, name, input_size, input, room, value, size).to_word(),
            // A loader from before OpenCL 3.1 still passes on the look-up of the extension's form.
            Call::GetKernelSuggestedLocalWorkSize {
                command_queue: queue,
                kernel,
                work_dim,
                global_work_offset: offset,
                global_work_size: global,
                suggested_local_work_size: local,
            } => driver_of(queue)
                .map_or(ErrorCode::NOT_PROVIDED.0, |driver| {
                    driver.get_kernel_suggested_local_work_size_khr(queue, kernel, work_dim, offset, global, local)
                })
                .to_word(),
            _ => call.fail(ErrorCode::NOT_PROVIDED),
        }
    }
}

/// Gives the driver of a queue's platform, which has that platform's extension functions.
///
/// # Safety
/// The queue is null, or the real driver's.
unsafe fn driver_of(queue: cl_command_queue) -> Option<Arc<dyn Driver>> {
    let library = driver()?.as_ref().ok()?;
    let handle = |ask: &dyn Fn(usize, *mut c_void) -> cl_int| {
        let mut handle: *mut c_void = ptr::null_mut();
        (ask(size_of_val(&handle), (&raw mut handle).cast()) == CL_SUCCESS).then_some(handle)
    };
    // SAFETY: the caller vouches for the queue, and each answer is one handle.
    unsafe {
        let none = ptr::null_mut();
        let device = handle(&|room, out| library.get_command_queue_info(queue, CL_QUEUE_DEVICE, room, out, none))?;
        library.for_platform(handle(&|room, out| library.get_device_info(device, CL_DEVICE_PLATFORM, room, out, none))?)
    }
}

macro_rules! forward {
    ($symbol:ident($($arg:ident: $ty:ty),*) -> $ret:ty, $otherwise:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol($($arg: $ty),*) -> $ret {
            static KNOWN: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
            let address = resolve(&KNOWN, stringify!($symbol));
            // SAFETY: the driver's function of this name has this signature, and the C caller vouches for the
            // arguments.
            unsafe {
                match mem::transmute::<*mut c_void, Option<unsafe extern "C" fn($($ty),*) -> $ret>>(address) {
                    Some(function) => function($($arg),*),
                    None => $otherwise,
                }
            }
        }
    };
}

macro_rules! exports {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        $(forward!($symbol($($arg: $ty),*) -> $ret, Word::from_word(without_export(Call::$Entry { $($arg),* })));)*
    };
}
clrig::for_each_entry_point!(exports);

// These extension functions later became core ones. ocl-icd exports them too, so programs may be linked against them.
forward!(clRetainDeviceEXT(device: cl_device_id) -> cl_int, clRetainDevice(device));
forward!(clReleaseDeviceEXT(device: cl_device_id) -> cl_int, clReleaseDevice(device));
forward!(
    clCreateSubDevicesEXT(
        device: cl_device_id, properties: *const cl_ulong, room: cl_uint, devices: *mut cl_device_id, count: *mut cl_uint
    ) -> cl_int,
    ErrorCode::NOT_PROVIDED.0
);

/// Gives 1 if a driver was found and has a platform, and otherwise 0.
#[unsafe(no_mangle)]
extern "C" fn clrigIsOpenCLAvailable() -> cl_int {
    let mut count = 0;
    // SAFETY: this asks for the count alone.
    (unsafe { clGetPlatformIDs(0, ptr::null_mut(), &mut count) } == CL_SUCCESS && count > 0).into()
}

/// Gives a text that lists each library which was tried and why it failed, or null if one was loaded.
#[unsafe(no_mangle)]
extern "C" fn clrigLoadError() -> *const c_char {
    driver().and_then(|driver| driver.as_ref().err()).map_or(ptr::null(), |text| text.as_ptr())
}
