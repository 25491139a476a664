//! The local size that a driver suggests, with OpenCL 3.1 or with `cl_khr_suggested_local_work_size`.

use clrig::raw::Entry;
use clrig::{Cl, Error, NdRange, Result};
use clrig_mock::{DeviceProfile, Simulator};

use crate::drivers::*;
use crate::with_only;

const SIZES: &str = "kernel void k(global ulong *sizes) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
        for (uint axis = 0; axis < get_work_dim(); axis++) sizes[axis] = get_local_size(axis);
}";

fn suggests_what_a_launch_uses(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (kernel, sizes) = (kernel(&context, SIZES)?, context.buffer_from(&[0u64; 3])?);
    for range in [NdRange::new(1000), NdRange::new([48, 35]), NdRange::new([6, 20, 9])] {
        let suggested = queue.suggested_local_size(&kernel, range.local(range.global), (&sizes,))?;
        queue.launch(&kernel, range, (&sizes,))?;
        let used: Vec<_> = queue.read(&sizes)?.into_iter().map(|size| size as usize).collect();
        assert_eq!(suggested.as_slice(), &used[..range.global.as_slice().len()]);
    }
    Ok(())
}

#[test]
fn the_suggestion_follows_the_devices_choices() -> Result<()> {
    for choices in ["local-size=256", "local-size=16", "local-shape=tiles", "local-shape=columns"] {
        let profile = DeviceProfile::load("default").unwrap().choose(choices).unwrap();
        suggests_what_a_launch_uses(&Simulator::builder().profile(profile).build().cl())?;
    }
    Ok(())
}

#[test]
fn an_older_device_needs_the_extension() -> Result<()> {
    let outcome = suggests_what_a_launch_uses(&with_only("cl_khr_icd").build().cl());
    assert!(matches!(outcome, Err(Error::Missing { call: Entry::GetKernelSuggestedLocalWorkSize, .. })), "{outcome:?}");
    suggests_what_a_launch_uses(&with_only("cl_khr_suggested_local_work_size").build().cl())
}
