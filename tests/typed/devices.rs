//! Sources whose declarations depend on the device.

use clrig::raw::sys::CL_INVALID_KERNEL_NAME;
use clrig::{Cl, Result};

clrig::kernels!(mod devices = "tests/typed/kernels/devices.cl");
clrig::kernels!(mod real = "tests/typed/kernels/real.cl");

#[clrig_mock::test(profiles, real, deny = all)]
fn a_kernel_that_a_device_lacks_fails_only_when_it_is_launched(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let (queue, single, total) = (context.queue()?, context.buffer(1)?, context.buffer(1)?);
    // SAFETY: each kernel writes one element.
    let kernels = unsafe { devices::build(&context) }?;
    kernels.single(&queue, 1, &single)?;
    assert_eq!(queue.read(&single)?, [devices::SHARED as f32]);

    assert_eq!(kernels.fallback.is_none(), context.device().has_extension("cl_intel_subgroups")?);
    assert_eq!(kernels.twofold.is_some(), context.device().has_extension("cl_khr_fp64")?);
    match kernels.twofold(&queue, 1, &total) {
        Ok(_) => assert_eq!(queue.read(&total)?, [devices::Total { sum: 8.0 }]),
        Err(error) => assert!(kernels.twofold.is_none() && error.is(CL_INVALID_KERNEL_NAME), "{error}"),
    }
    Ok(())
}

#[clrig_mock::test(real)]
fn a_layout_that_differs_from_rusts_fails_the_build(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    // SAFETY: the kernel is never launched.
    let [usual, others @ ..] =
        ["", "-D SINGLE", "-D SWAPPED"].map(|options| unsafe { real::build_with(&context, options) });
    for error in others.map(|other| other.unwrap_err().to_string()) {
        assert!(error.contains("Total_is_not_laid_out_as_in_rust"), "{error}");
    }
    usual.map(drop)
}
