//! What a program remembers of a fault: a failed build's log, and which binaries predate a driver upgrade.

use std::collections::{HashMap, HashSet};
use std::ffi::CStr;
use std::sync::Mutex;
use std::{ptr, slice};

use crate::layer::inspect::{Handle, elements, query};
use crate::layer::lock;
use crate::raw::sys::*;
use crate::raw::{Call, Driver, ErrorCode};

const DEFAULT_LOG: &str = "error: injected build failure\n";

#[derive(Default)]
pub(super) struct Programs {
    logs: Mutex<HashMap<Handle, String>>,
    /// The binaries that the upgraded driver gave out.
    fresh_binaries: Mutex<HashSet<Vec<u8>>>,
}

impl Programs {
    /// If the failure is that of a build, leaves a log and tells the build's callback, as a compiler's would.
    pub unsafe fn note_failure(&self, call: Call, code: ErrorCode, log: Option<&str>) {
        if let Call::BuildProgram { program, pfn_notify, user_data, .. }
        | Call::CompileProgram { program, pfn_notify, user_data, .. } = call
            && matches!(code.0, CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE)
        {
            lock(&self.logs).insert(program as Handle, format!("{}\0", log.unwrap_or(DEFAULT_LOG)));
            if let Some(notify) = pfn_notify {
                // SAFETY: the caller vouches for the callback and its data.
                unsafe { notify(program, user_data) };
            }
        }
    }

    /// A build that reaches the driver replaces the log, before its callback can ask for it.
    pub fn note_build(&self, call: Call) {
        if let Call::BuildProgram { program, .. } | Call::CompileProgram { program, .. } = call {
            lock(&self.logs).remove(&(program as Handle));
        }
    }

    /// A new program may have the handle of one that is gone.
    pub fn note_creation(&self, call: Call, result: u64) {
        if call.entry().result_type() == "cl_program" {
            lock(&self.logs).remove(&(result as Handle));
        }
    }

    pub unsafe fn answer_for_failed_build(&self, call: Call) -> Option<u64> {
        let Call::GetProgramBuildInfo { program, param_name, .. } = call else { return None };
        let logs = lock(&self.logs);
        let log = logs.get(&(program as Handle))?;
        let value = match param_name {
            CL_PROGRAM_BUILD_LOG => log.as_bytes(),
            CL_PROGRAM_BUILD_STATUS => &CL_BUILD_ERROR.to_ne_bytes(),
            _ => return None,
        };
        // SAFETY: the caller vouches for the arguments.
        Some(unsafe { call.answer(value) })
    }

    /// Remembers the binaries that the driver has just given out.
    pub unsafe fn note_binaries(&self, call: Call, result: u64, driver: &dyn Driver) {
        let Call::GetProgramInfo { program, param_name: CL_PROGRAM_BINARIES, param_value, .. } = call else { return };
        if result != 0 {
            return;
        }
        // SAFETY: the query succeeded, so each pointer that is not null is to a binary of the size reported here.
        unsafe {
            let info = |name, size, out| driver.get_program_info(program, name, size, out, ptr::null_mut());
            let devices: cl_uint = query(|size, out| info(CL_PROGRAM_NUM_DEVICES, size, out)).unwrap_or(0);
            let mut sizes = vec![0usize; devices as usize];
            info(CL_PROGRAM_BINARY_SIZES, size_of_val(&*sizes), sizes.as_mut_ptr().cast());
            let binaries = elements(param_value.cast::<*const u8>(), devices).iter().zip(sizes);
            let given = binaries.filter(|(binary, _)| !binary.is_null());
            lock(&self.fresh_binaries)
                .extend(given.map(|(&binary, size)| slice::from_raw_parts(binary, size).to_vec()));
        }
    }

    /// Whether `call` loads a binary from before the upgrade. If so, each binary's status is written.
    pub unsafe fn refuses_binaries(&self, call: Call) -> bool {
        let Call::CreateProgramWithBinary { num_devices, lengths, binaries, binary_status, .. } = call else {
            return false;
        };
        let fresh = lock(&self.fresh_binaries);
        // SAFETY: the caller vouches for the arrays, which have one element for each device.
        unsafe {
            let is_stale = |(&binary, &length): (&*const u8, &usize)| {
                !binary.is_null() && length > 0 && !fresh.contains(slice::from_raw_parts(binary, length))
            };
            let stale: Vec<_> =
                elements(binaries, num_devices).iter().zip(elements(lengths, num_devices)).map(is_stale).collect();
            let refuses = stale.contains(&true);
            if refuses && !binary_status.is_null() {
                for (index, stale) in stale.into_iter().enumerate() {
                    binary_status.add(index).write(if stale { CL_INVALID_BINARY } else { CL_SUCCESS });
                }
            }
            refuses
        }
    }
}

/// Answers a query for the driver's version with a later one, by which a well-made cache notices the upgrade.
pub(super) unsafe fn upgraded_version(call: Call, driver: &dyn Driver) -> Option<u64> {
    let Call::GetDeviceInfo { device, param_name: CL_DRIVER_VERSION, .. } = call else { return None };
    // SAFETY: the caller vouches for the arguments.
    unsafe {
        let text: [u8; 1024] =
            query(|size, out| driver.get_device_info(device, CL_DRIVER_VERSION, size, out, ptr::null_mut()))?;
        Some(call.answer(&[CStr::from_bytes_until_nul(&text).ok()?.to_bytes(), b".1\0"].concat()))
    }
}
