//! Bugs that show only on one device, or only under one order of execution, are found and can be replayed.

use std::panic::{self, AssertUnwindSafe};

use clrig::{Cl, NdRange};
use clrig_mock::{DeviceProfile, Simulator, for_each_profile, for_each_seed};

use crate::{kernel, simulator};

fn failure(test: impl FnOnce()) -> String {
    *panic::catch_unwind(AssertUnwindSafe(test)).expect_err("the bug should be found").downcast().unwrap()
}

/// Returns the text of `message` that follows `before`, up to the next closing bracket or quote.
fn setting<'a>(message: &'a str, before: &str) -> &'a str {
    message.split_once(before).and_then(|(_, rest)| rest.split([')', '"']).next()).unwrap()
}

/// A program with a planted bug: it assumes that an offset of 1,024 bytes is aligned enough for any device.
fn splits_a_buffer(cl: &Cl) -> clrig::Result<()> {
    cl.context()?.buffer::<u8>(2048)?.sub_buffer(1024..).map(drop)
}

#[test]
fn a_bug_on_one_profile() {
    let message = failure(|| for_each_profile(DeviceProfile::built_in(), splits_a_buffer));
    assert!(message.starts_with("1 of 10 runs failed"), "{message}");
    let profile = setting(&message, "DeviceProfile::load(\"");
    assert_eq!(profile, "apple");
    let replayed = splits_a_buffer(&simulator(profile).cl()).unwrap_err().to_string();
    assert!(replayed.contains("CL_MISALIGNED_SUB_BUFFER_OFFSET") && message.contains(&replayed), "{message}");
}

/// Returns the order in which four work-groups take a number from an atomic counter. There is no race, so no check
/// reports it.
fn arrivals(cl: &Cl) -> clrig::Result<Vec<i32>> {
    let context = cl.context()?;
    let kernel = kernel(&context, "", "p[1 + atomic_inc(p)] = get_group_id(0);")?;
    let (queue, tickets) = (context.queue()?, context.buffer_from(&[0; 5])?);
    queue.launch(&kernel, NdRange::new(4).local(1), (&tickets,))?;
    queue.read(tickets.slice(1..))
}

#[test]
fn a_bug_under_one_schedule() {
    let default_order = arrivals(&Simulator::new().cl()).unwrap();
    // This fails under one of the 24 orders, and that is not the default order.
    let fatal: Vec<_> = default_order.iter().rev().copied().collect();
    let planted = |cl: &Cl| arrivals(cl).map(|order| assert_ne!(order, fatal));
    let message = failure(|| for_each_seed(0..200, planted));

    let seed = setting(&message, "seed(").parse().unwrap();
    for _ in 0..3 {
        assert_eq!(arrivals(&Simulator::builder().seed(seed).build().cl()).unwrap(), fatal);
    }
    for_each_seed(0..seed, planted);
}

#[test]
fn a_defect_fails_its_run_and_an_empty_list_is_no_pass() {
    let message = failure(|| for_each_seed([7], |cl| cl.context().map(std::mem::forget)));
    assert!(message.contains("seed(7)") && message.contains("[leak]"), "{message}");
    assert!(panic::catch_unwind(|| for_each_profile([], splits_a_buffer)).is_err());
}
