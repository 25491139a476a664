//! Exports the simulator as an installable client driver (ICD), which is what an OpenCL loader calls.
//!
//! The simulator is also exported under the OpenCL functions' own names, for programs that load this library directly.

use std::ptr;
use std::sync::{Arc, LazyLock};

use clrig::raw::simulated::{SET_SITE_READER, SetSiteReader};
use clrig::raw::sys::*;
use clrig::raw::{Call, Driver, Entry, Origin, Word};

use super::entry_points::{DispatchTable, Route, address, dispatch_table, enter};
use super::{loader_layer, process, site, unsupported};

static TABLE: LazyLock<DispatchTable> = LazyLock::new(|| {
    let mut table = dispatch_table::<Icd>();
    unsupported::fill(&mut table);
    table
});

static SIMULATOR: LazyLock<Arc<dyn Driver>> = LazyLock::new(|| {
    clrig_mock::set_icd_dispatch(TABLE.as_ptr().cast());
    process::simulator()
});

/// The simulator under whichever faults and trace this process was asked for.
static UNDER_LAYERS: LazyLock<Arc<dyn Driver>> = LazyLock::new(|| process::under_layers(SIMULATOR.clone()));

/// The route of calls that come from a loader, through the dispatch table.
struct Icd;

impl Route for Icd {
    unsafe fn send(call: Call) -> u64 {
        use Entry::*;
        // If the loader has our layer in its chain, that layer applies the faults and the trace. Otherwise they are
        // applied here, except to the calls that the loader may itself be making to probe the driver.
        let may_be_probing = matches!(call.entry(), GetPlatformIds | GetPlatformInfo | GetDeviceIds);
        let driver = if may_be_probing || loader_layer::is_active() { &SIMULATOR } else { &UNDER_LAYERS };
        // SAFETY: the caller vouches for the arguments.
        unsafe { look_up(call).unwrap_or_else(|| call.send(&***driver)) }
    }
}

/// The route of calls that are made by name, from a program that uses no loader.
struct Direct;

impl Route for Direct {
    unsafe fn send(call: Call) -> u64 {
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            match loader_layer::stands_in() {
                true => loader_layer::Layer::send(call),
                false => look_up(call).unwrap_or_else(|| call.send(&**UNDER_LAYERS)),
            }
        }
    }
}

/// Gives the call's result if it looks up an extension function. The simulator cannot answer that itself, because it
/// has no C functions.
unsafe fn look_up(call: Call) -> Option<u64> {
    // SAFETY: the caller vouches for the name.
    let name = unsafe { call.wanted_function() }?;
    if let Call::GetExtensionFunctionAddressForPlatform { platform, .. } = call {
        let mut ours = ptr::null_mut();
        // SAFETY: `ours` has room for one platform.
        unsafe { SIMULATOR.get_platform_ids(1, &mut ours, ptr::null_mut()) };
        if platform != ours {
            return Some(0);
        }
    }
    if name.as_bytes() == SET_SITE_READER.to_bytes() {
        return Some(site::safe_api::set_reader as SetSiteReader as usize as u64);
    }
    let is_offered = |entry: &Entry| matches!(entry.origin(), Origin::Extension(_)) && UNDER_LAYERS.provides(*entry);
    let entry = match name {
        "clIcdGetPlatformIDsKHR" => Some(Entry::GetPlatformIds),
        "clGetPlatformInfo" => Some(Entry::GetPlatformInfo),
        _ => Entry::from_name(name).filter(is_offered),
    };
    Some(entry.map_or(0, address::<Icd>) as u64)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clIcdGetPlatformIDsKHR(
    num_entries: cl_uint,
    platforms: *mut cl_platform_id,
    num_platforms: *mut cl_uint,
) -> cl_int {
    // SAFETY: the loader vouches for the arguments.
    Word::from_word(unsafe { enter::<Icd>(Call::GetPlatformIds { num_entries, platforms, num_platforms }) })
}

macro_rules! exports {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $symbol($($arg: $ty),*) -> $ret {
            // SAFETY: the C caller vouches for the arguments.
            Word::from_word(unsafe { enter::<Direct>(Call::$Entry { $($arg),* }) })
        }
    )*};
}
clrig::for_each_entry_point!(exports);

#[cfg(test)]
mod tests {
    use std::mem::{self, offset_of};

    use clrig::raw::sys::cl_icd::cl_icd_dispatch;

    use super::*;

    #[test]
    fn no_dispatch_slot_is_empty() {
        assert_eq!(TABLE.iter().position(|&slot| slot == 0), None);
        assert_eq!(size_of_val(&*TABLE), size_of::<cl_icd_dispatch>());
    }

    #[test]
    fn a_creator_that_is_not_simulated_gives_null_and_a_code() {
        type CreateFromDirect3d = unsafe extern "C" fn(cl_context, cl_mem_flags, usize, *mut cl_int) -> cl_mem;
        let slot = TABLE[offset_of!(cl_icd_dispatch, clCreateFromD3D11BufferKHR) / size_of::<usize>()];
        let mut code = CL_SUCCESS;
        // SAFETY: that is the slot's signature.
        let buffer = unsafe { mem::transmute::<usize, CreateFromDirect3d>(slot)(ptr::null_mut(), 0, 1, &mut code) };
        assert_eq!((buffer, code), (ptr::null_mut(), CL_INVALID_OPERATION));
    }
}
