//! Faults and trace as a `cl_loader_layers` layer, over the system's drivers or over the simulator.
//!
//! A layer sees exactly the program's calls: `clGetPlatformIDs`, which never reaches a driver, and none of the
//! loader's own probing.

use std::ptr;
use std::sync::{Arc, OnceLock};

use clrig::raw::sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME};
use clrig::raw::sys::*;
use clrig::raw::{Call, Driver, Entry, Library};

use super::entry_points::{DispatchTable, Route, SLOTS, address, dispatch_table, wanted_function};
use super::{exit, process};

struct Layer {
    /// The rest of the loader's chain, under our layers.
    driver: Arc<dyn Driver>,
    next: DispatchTable,
    table: DispatchTable,
}

static LAYER: OnceLock<Layer> = OnceLock::new();

/// For each function outside the dispatch table that the program has looked up: its address, and it under our layers.
static LOOKED_UP: [OnceLock<(u64, Arc<dyn Driver>)>; Entry::ALL.len()] = [const { OnceLock::new() }; Entry::ALL.len()];

impl Route for Layer {
    unsafe fn send(call: Call) -> u64 {
        let driver = LOOKED_UP[call.entry() as usize].get().map_or(&LAYER.wait().driver, |(_, driver)| driver);
        // SAFETY: the caller vouches for the arguments, and a look-up gives the function that it was asked for.
        unsafe {
            let result = call.send(&**driver);
            let wanted = wanted_function(call).and_then(Entry::from_name);
            wanted
                .filter(|entry| result != 0 && entry.dispatch_slot().is_none())
                .map_or(result, |entry| wrap(entry, result))
        }
    }
}

/// Gives our function in place of a driver's. A second driver's function of the same name is given as it is.
///
/// # Safety
/// `function` is the address of `entry`.
unsafe fn wrap(entry: Entry, function: u64) -> u64 {
    let (wrapped, _) = LOOKED_UP[entry as usize].get_or_init(|| {
        let address =
            |other| if other == entry { function as *const c_void } else { slot_of(&LAYER.wait().next, other) };
        // SAFETY: the caller vouches for the one function, and the loader for the others.
        (function, unsafe { layered(address) })
    });
    if *wrapped == function { address::<Layer>(entry) as u64 } else { function }
}

/// # Safety
/// As for [`Library::from_addresses`].
unsafe fn layered(address: impl Fn(Entry) -> *const c_void) -> Arc<dyn Driver> {
    // SAFETY: the contract is the same.
    process::under_layers(Arc::new(unsafe { Library::from_addresses("the loader's next layer".into(), address) }))
}

fn slot_of(table: &DispatchTable, entry: Entry) -> *const c_void {
    entry.dispatch_slot().map_or(ptr::null(), |slot| table[slot] as *const c_void)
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
        let next = next.cast::<DispatchTable>().read();
        let driver = layered(|entry| slot_of(&next, entry));
        let layer = LAYER.get_or_init(|| Layer { driver, next, table: dispatch_table::<Layer>() });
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
