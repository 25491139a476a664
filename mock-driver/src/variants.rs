//! Runs one test many times: on each of several devices, or with each of several seeds.

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};

use clrig::Cl;

use crate::profile::DeviceProfile;
use crate::simulator::Simulator;

/// Runs `test` on a new simulator for each profile, such as those of [`DeviceProfile::built_in`].
///
/// ```
/// use clrig_mock::{DeviceProfile, for_each_profile};
///
/// for_each_profile(DeviceProfile::built_in(), |cl| cl.context()?.buffer_from(&[1, 2]).map(drop));
/// ```
///
/// # Panics
/// Panics after all the runs, if in any of them `test` returned an error, panicked or showed a defect. The message says
/// how to replay each such run. It also panics if there are no profiles.
#[track_caller]
pub fn for_each_profile<T, E: Debug>(
    profiles: impl IntoIterator<Item = DeviceProfile>,
    test: impl FnMut(&Cl) -> Result<T, E>,
) {
    let variants = profiles
        .into_iter()
        .map(|profile| (format!("profile({})", profile.expression()), Simulator::builder().profile(profile).build()));
    run_all(variants, test);
}

/// Runs `test` on a new simulator for each seed. A seed picks an order wherever the specification leaves it open.
///
/// ```
/// clrig_mock::for_each_seed(0..8, |cl| {
///     let context = cl.context()?;
///     context.queue()?.read(&context.buffer_from(&[1, 2])?)
/// });
/// ```
///
/// # Panics
/// Panics in the same cases as [`for_each_profile`].
#[track_caller]
pub fn for_each_seed<T, E: Debug>(seeds: impl IntoIterator<Item = u64>, test: impl FnMut(&Cl) -> Result<T, E>) {
    run_all(seeds.into_iter().map(|seed| (format!("seed({seed})"), Simulator::builder().seed(seed).build())), test);
}

/// The most failures that the panic's message describes.
const SHOWN: usize = 10;

/// Runs `test` on each variant. A variant is a simulator, with the text of the builder's call that would make it again.
#[track_caller]
fn run_all<T, E: Debug>(
    variants: impl Iterator<Item = (String, Simulator)>,
    mut test: impl FnMut(&Cl) -> Result<T, E>,
) {
    let (mut runs, mut failures) = (0, Vec::new());
    for (setting, simulator) in variants {
        runs += 1;
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let error = test(&simulator.cl()).err().map(|error| format!("the test returned {error:?}"));
            // Dropping the simulator panics if it has a defect.
            drop(simulator);
            error
        }));
        if let Some(cause) = outcome.unwrap_or_else(|payload| Some(panic_message::panic_message(&payload).into())) {
            failures.push(format!("\n\nwith Simulator::builder().{setting}.build():\n{cause}"));
        }
    }
    assert!(runs > 0, "there was nothing to run the test with");
    let shown = failures[..failures.len().min(SHOWN)].concat();
    assert!(failures.is_empty(), "{} of {runs} runs failed{shown}", failures.len());
}
