//! Bugs of real drivers that the safe API works round. The fault layer imitates them.

use clrig::layer::{Fault, Faults};
use clrig::raw::Entry;
use clrig::raw::sys::{CL_INVALID_DEVICE_TYPE, CL_INVALID_KERNEL_ARGS};
use clrig::{Cl, DeviceType, Result};
use clrig_mock::Simulator;

use crate::drivers::*;

fn with(fault: Fault, test: impl FnOnce(&Cl) -> Result<()>) -> Result<()> {
    let (simulator, faults) = (Simulator::new(), Faults::new().with(fault));
    test(&Cl::new(faults.over(simulator.driver())))
}

#[test]
fn a_program_that_cannot_have_argument_info_is_built_without() -> Result<()> {
    let log = "ptxas fatal   : Ptx assembly aborted due to errors";
    with(Fault::on(Entry::BuildProgram).nth(1).build_log(log), |cl| {
        assert!(kernel(&cl.context()?, ADD)?.params().is_none());
        Ok(())
    })
}

#[test]
fn a_source_with_headers_that_cannot_have_argument_info_is_linked_without() -> Result<()> {
    with(Fault::on(Entry::LinkProgram).nth(1).build_log(""), |cl| {
        // SAFETY: the kernel is never launched.
        let program = unsafe { cl.context()?.build_with_headers("#include <add.h>", &[("add.h", ADD)], "") }?;
        assert!(program.kernel("k")?.params().is_none());
        Ok(())
    })
}

#[test]
fn a_kernel_that_refuses_a_buffer_after_shared_memory_is_made_anew() -> Result<()> {
    with(Fault::on(Entry::EnqueueNdRangeKernel).nth(2).code(CL_INVALID_KERNEL_ARGS), |cl| {
        let (context, queue) = context_and_queue(cl)?;
        let (add, shared, buffer) = (kernel(&context, ADD)?, context.svm::<i32>(1)?, context.buffer_from(&[1])?);
        queue.write(&shared, &[0])?;
        queue.launch(&add, 1, (&shared, 1))?;
        queue.launch(&add, 1, (&buffer, 2))?;
        assert_eq!(queue.read(&buffer)?, [3]);
        Ok(())
    })
}

#[test]
fn a_platform_that_does_not_know_of_custom_devices_still_lists_the_others() -> Result<()> {
    with(Fault::on(Entry::GetDeviceIds).nth(1).code(CL_INVALID_DEVICE_TYPE), |cl| {
        assert_eq!(cl.devices(DeviceType::CUSTOM | DeviceType::GPU)?.len(), 1);
        Ok(())
    })
}
