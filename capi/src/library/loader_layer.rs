//! Faults and trace as a `cl_loader_layers` layer, over the system's drivers or over the simulator.
//!
//! A layer sees exactly the program's calls: `clGetPlatformIDs`, which never reaches a driver, and none of the
//! loader's own probing.

use std::ptr;
use std::sync::{Arc, OnceLock};

use clrig::raw::sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME};
use clrig::raw::sys::*;
use clrig::raw::{Call, Driver, Entry, Library};

use super::entry_points::{DispatchTable, Route, SLOTS, dispatch_table};
use super::{exit, process};

struct Layer {
    /// The rest of the loader's chain, under our layers.
    driver: Arc<dyn Driver>,
    table: DispatchTable,
}

static LAYER: OnceLock<Layer> = OnceLock::new();

impl Route for Layer {
    unsafe fn send(call: Call) -> u64 {
        // SAFETY: the caller vouches for the arguments.
        unsafe { call.send(&*LAYER.wait().driver) }
    }
}

/// Whether a loader has put this layer in its chain.
pub fn is_active() -> bool {
    LAYER.get().is_some()
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetLayerInfo(name: cl_uint, room: usize, out: *mut c_void, size: *mut usize) -> cl_int {
    let value: &[u8] = match name {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes(),
        CL_LAYER_NAME => b"clrig\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the loader vouches for its pointers, and the value fits.
    unsafe {
        match out.is_null() {
            false if room < value.len() => return CL_INVALID_VALUE,
            false => ptr::copy_nonoverlapping(value.as_ptr(), out.cast(), value.len()),
            true => {}
        }
        size.as_mut().into_iter().for_each(|size| *size = value.len());
    }
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clInitLayer(
    slots: cl_uint,
    next: *const *const c_void,
    slots_ret: *mut cl_uint,
    table_ret: *mut *const DispatchTable,
) -> cl_int {
    // A second loader in the process gets no layer, as there is only one chain to forward to.
    if next.is_null() || slots_ret.is_null() || table_ret.is_null() || (slots as usize) < SLOTS || is_active() {
        return CL_INVALID_VALUE;
    }
    exit::stay_loaded();
    // SAFETY: the loader's table has that many functions, and the two outputs are valid.
    unsafe {
        let address = |entry: Entry| entry.dispatch_slot().map_or(ptr::null(), |slot| *next.add(slot));
        let chain = Library::from_addresses("the loader's next layer".into(), address);
        let layer = LAYER.get_or_init(|| Layer { driver: process::under_layers(Arc::new(chain)), table: dispatch_table::<Layer>() });
        (*slots_ret, *table_ret) = (SLOTS as cl_uint, &layer.table);
    }
    CL_SUCCESS
}

/// The newest Khronos loader drops a layer that lacks this function, and ocl-icd one that lacks the other.
#[unsafe(no_mangle)]
unsafe extern "system" fn clInitLayerWithProperties(
    slots: cl_uint,
    next: *const *const c_void,
    slots_ret: *mut cl_uint,
    table_ret: *mut *const DispatchTable,
    _properties: *const cl_properties,
) -> cl_int {
    // SAFETY: the contract is the same.
    unsafe { clInitLayer(slots, next, slots_ret, table_ret) }
}
