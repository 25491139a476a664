//! Runs one test many times: on each of several devices, or with each of several seeds.

use std::fmt::Debug;

use clrig::Cl;

use crate::builder::Builder;
use crate::harness::environment::{self, Variable};
use crate::harness::output;
use crate::harness::replay::Replay;
use crate::profile::DeviceProfile;
use crate::run::{Failure, Outcome, Rig};

/// Runs `test` on a new simulator for each profile, such as those of [`DeviceProfile::built_in`]. If `CLRIG_PROFILE`
/// names one of the profiles, only that one is used.
///
/// ```
/// use clrig_mock::{DeviceProfile, for_each_profile};
///
/// for_each_profile(DeviceProfile::built_in(), |cl| cl.context()?.buffer_from(&[1, 2]).map(drop));
/// ```
///
/// # Panics
/// Panics after all the runs, if in any of them `test` returned an error, panicked or showed a defect. The message
/// describes each distinct failure once, with the command that replays it. It also panics if there are no profiles.
#[track_caller]
pub fn for_each_profile<T, E: Debug>(
    profiles: impl IntoIterator<Item = DeviceProfile>,
    mut test: impl FnMut(&Cl) -> Result<T, E>,
) {
    on_profiles(profiles.into_iter().collect(), &mut |rig| test(&rig.cl).map(drop).map_err(Failure::returned));
}

/// Runs `test` on a new simulator for each seed. A seed picks an order wherever the specification leaves it open.
/// If `CLRIG_SEED` is set, that seed is used instead.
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
pub fn for_each_seed<T, E: Debug>(seeds: impl IntoIterator<Item = u64>, mut test: impl FnMut(&Cl) -> Result<T, E>) {
    on_seeds(&mut seeds.into_iter(), &mut |rig| test(&rig.cl).map(drop).map_err(Failure::returned));
}

type Test<'a> = dyn FnMut(&Rig<'_>) -> Result<(), Failure> + 'a;

#[track_caller]
fn on_profiles(mut profiles: Vec<DeviceProfile>, test: &mut Test<'_>) {
    // A device that is not in the list may be one that the test is not meant for.
    let is_listed = |only: &DeviceProfile| profiles.iter().any(|profile| profile.name() == only.name());
    if let Some(only) = environment::profile().filter(is_listed) {
        profiles.retain(|profile| profile.name() == only.name());
    }
    let variant = |profile: DeviceProfile| Variant {
        name: profile.name().into(),
        is_replayable: profile.is_loadable(),
        setting: format!("profile({})", profile.expression()),
        builder: Builder::default().profile(profile),
    };
    run_all((Variable::Profile, "the profile"), &mut profiles.into_iter().map(variant), test);
}

#[track_caller]
fn on_seeds(seeds: &mut dyn Iterator<Item = u64>, test: &mut Test<'_>) {
    let only = environment::seed();
    let variant = |seed: u64| Variant {
        name: seed.to_string(),
        is_replayable: true,
        setting: format!("seed({seed})"),
        builder: Builder::default().seed(seed),
    };
    let seeds = only.into_iter().chain(seeds.take_while(|_| only.is_none()));
    run_all((Variable::Seed, "the seed"), &mut seeds.map(variant), test);
}

/// The most failures that the panic's message describes.
const SHOWN: usize = 10;

/// The most variants that are named for one failure.
const NAMED: usize = 20;

/// One of the simulators that a test is run on.
struct Variant {
    builder: Builder,
    /// The seed, or the name of the profile.
    name: String,
    /// Whether the name, as the value of its variable, makes this variant again.
    is_replayable: bool,
    /// The call of the builder that makes it.
    setting: String,
}

/// Runs `test` on each variant. They differ in what `variable` sets, which the report calls a `noun`.
#[track_caller]
fn run_all((variable, noun): (Variable, &str), variants: &mut dyn Iterator<Item = Variant>, test: &mut Test<'_>) {
    // Each distinct failure is kept with its first variant, and with the names of the others.
    let (mut runs, mut failures) = (0, Vec::<(Variant, Outcome, Vec<String>)>::new());
    for variant in variants {
        runs += 1;
        let outcome = Outcome::of(variant.builder.clone().build(), test);
        if !outcome.has_failed() {
            output::print_hazards(&outcome.findings);
        } else if let Some((.., others)) = failures.iter_mut().find(|(_, first, _)| first.key() == outcome.key()) {
            others.push(variant.name);
        } else {
            failures.push((variant, outcome, Vec::new()));
        }
    }
    assert!(runs > 0, "there was nothing to run the test with");
    let reports = failures.iter().take(SHOWN).map(|(variant, outcome, others)| {
        let mut text = format!("\n\nwith Simulator::builder().{}.build():\n", variant.setting);
        if !others.is_empty() {
            let (named, more) = others.split_at(others.len().min(NAMED));
            let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
            text += &format!("  = it fails in the same way with {noun} {}{more}\n", named.join(", "));
        }
        let narrowing = variant.is_replayable.then(|| (variable, variant.name.clone()));
        format!("{text}{}\n{outcome}", Replay::of_this_test().line(narrowing.as_slice()))
    });
    let failed: usize = failures.iter().map(|(.., others)| 1 + others.len()).sum();
    assert!(failed == 0, "{failed} of {runs} runs failed{}", String::from_iter(reports));
}
