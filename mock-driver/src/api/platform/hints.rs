//! The properties by which vendors' extensions let a program tune a context, a queue or a kernel.
//!
//! On a real device they change only speed and power, so the simulator checks each value and then ignores it.

use std::ops::RangeInclusive;

use clrig::raw::sys::*;

use crate::api::decode::{Bytes, pairs};
use crate::core::base::{ClResult, Handle, rejection, require};
use crate::core::object::Context;
use crate::core::run::Session;
use crate::profile::Profile;

pub(super) const ARM_SCHEDULING: &str = "cl_arm_scheduling_controls";
/// The most warps that a compute unit runs at once, for any kernel.
pub(super) const MOST_WARPS: cl_uint = 64;

/// The values of `CL_CONTEXT_PERF_HINT_QCOM`.
const PERFORMANCE: RangeInclusive<u64> = CL_PERF_HINT_HIGH_QCOM as u64..=CL_PERF_HINT_LOW_QCOM as u64;
/// The values of `CL_CONTEXT_PRIORITY_HINT_QCOM`.
const PRIORITY: RangeInclusive<u64> = CL_PRIORITY_HINT_HIGH_QCOM as u64..=CL_PRIORITY_HINT_LOW_QCOM as u64;
/// The values for high, medium and low, which a queue's priority and its throttle have in common.
const LEVELS: [cl_uint; 3] = [CL_QUEUE_PRIORITY_HIGH_KHR, CL_QUEUE_PRIORITY_MED_KHR, CL_QUEUE_PRIORITY_LOW_KHR];

impl Profile {
    /// Rejects with `code` a property of an extension that the device lacks, and one whose value is not valid.
    fn require_property(&self, name: u64, value: u64, extension: &str, is_valid: bool, code: cl_int) -> ClResult {
        require!(self.has_extension(extension), code, "`properties` has {name:#x}, which needs {extension}");
        require!(is_valid, code, "`properties` gives {name:#x} the value {value:#x}, which {extension} does not allow");
        Ok(())
    }

    /// Checks a context's property that the core specification does not have.
    pub(super) fn check_context_property(&self, name: u64, value: u64) -> ClResult {
        const PRIORITY_HINT: cl_uint = CL_CONTEXT_PRIORITY_HINT_QCOM as cl_uint;
        let (extension, is_valid) = match name.try_into() {
            Ok(CL_CONTEXT_PERF_HINT_QCOM) => ("cl_qcom_perf_hint", PERFORMANCE.contains(&value)),
            Ok(PRIORITY_HINT) => ("cl_qcom_priority_hint", PRIORITY.contains(&value)),
            Ok(CL_PRINTF_CALLBACK_ARM) => ("cl_arm_printf", value != 0),
            Ok(CL_PRINTF_BUFFERSIZE_ARM) => ("cl_arm_printf", true),
            _ => return Err(rejection!(CL_INVALID_PROPERTY, "`properties` has {name:#x}, which no context takes")),
        };
        self.require_property(name, value, extension, is_valid, CL_INVALID_PROPERTY)
    }

    /// Checks a queue's property that the core specification does not have.
    pub fn check_queue_property(&self, name: cl_queue_properties, value: u64) -> ClResult {
        let is_level = LEVELS.map(u64::from).contains(&value);
        let (extension, is_valid) = match name {
            CL_QUEUE_PRIORITY_KHR => ("cl_khr_priority_hints", is_level),
            CL_QUEUE_THROTTLE_KHR => ("cl_khr_throttle_hints", is_level),
            CL_QUEUE_KERNEL_BATCHING_ARM | CL_QUEUE_DEFERRED_FLUSH_ARM => (ARM_SCHEDULING, value <= CL_TRUE.into()),
            CL_QUEUE_COMPUTE_UNIT_LIMIT_ARM => {
                (ARM_SCHEDULING, (1..=self.number(CL_DEVICE_MAX_COMPUTE_UNITS)).contains(&value))
            }
            _ => return Err(rejection!(CL_INVALID_VALUE, "`properties` has {name:#x}, which no queue takes")),
        };
        self.require_property(name, value, extension, is_valid, CL_INVALID_VALUE)
    }

    /// Tells whether a kernel's execution info is one of Arm's scheduling controls, and if so checks its value.
    pub fn is_scheduling_control(&self, name: cl_kernel_exec_info, value: Bytes) -> ClResult<bool> {
        let valid = match name {
            CL_KERNEL_EXEC_INFO_WORKGROUP_BATCH_SIZE_ARM
            | CL_KERNEL_EXEC_INFO_WORKGROUP_BATCH_SIZE_MODIFIER_ARM
            | CL_KERNEL_EXEC_INFO_COMPUTE_UNIT_MAX_QUEUED_BATCHES_ARM => 0..=cl_uint::MAX,
            CL_KERNEL_EXEC_INFO_WARP_COUNT_LIMIT_ARM => 1..=MOST_WARPS,
            _ => return Ok(false),
        };
        const CODE: cl_int = CL_INVALID_VALUE;
        require!(self.has_extension(ARM_SCHEDULING), CODE, "`param_name` is {name:#x}, which needs {ARM_SCHEDULING}");
        let number = value.values::<cl_uint>().get(0).filter(|_| value.size() == size_of::<cl_uint>());
        let number = number.ok_or_else(|| rejection!(CODE, "`param_value` must point to one 32-bit integer"))?;
        require!(valid.contains(&number), CODE, "`*param_value` is {number}, and must be in {valid:?}");
        Ok(true)
    }
}

impl Session<'_> {
    /// Sets the hint, which the context's properties show from now on.
    pub fn set_perf_hint(&mut self, context: Handle, hint: cl_perf_hint_qcom) -> ClResult {
        let id = self.objects.find::<Context>(context, "context")?;
        let is_valid = PERFORMANCE.contains(&hint.into());
        require!(is_valid, CL_INVALID_VALUE, "`perf_hint` is {hint:#x}, and must be a CL_PERF_HINT_*_QCOM value");
        let (name, list) = (CL_CONTEXT_PERF_HINT_QCOM as cl_context_properties, &mut self.objects[id].properties);
        let others = pairs(list).filter(|&(other, _)| other != name).flat_map(<[_; 2]>::from);
        *list = others.chain([name, hint as cl_context_properties, 0]).collect();
        Ok(())
    }
}
