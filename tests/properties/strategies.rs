//! The values that the proptest strategies generate are legal, include the edge cases, and shrink.

use clrig::layer::{Fault, FaultPlan};
use clrig::raw::Entry;
use clrig::{Cl, ImageFormat, NdRange};
use clrig_mock::{DeviceProfile, Simulator, strategy};
use proptest::prelude::*;

use crate::{counterexample, runner};

fn items(coords: clrig::Coords) -> usize {
    coords.as_slice().iter().product()
}

#[test]
fn a_buffer_keeps_to_its_lengths_and_shrinks_to_the_least_that_fails() {
    let buffers = || strategy::buffer(any::<u8>(), 6..=70);
    let outcome = runner(500).run(&buffers(), |data| {
        prop_assert!((6..=70).contains(&data.len()));
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(counterexample(buffers(), |data| data.len() < 20), [0; 20]);
}

#[test]
fn a_long_buffer_shrinks_to_the_least_length() {
    let buffers = || strategy::buffer(any::<u32>(), 0..5000);
    assert_eq!(counterexample(buffers(), |data| data.len() % 64 == 0), [0]);
    assert_eq!(counterexample(buffers(), |data| data.len() % 64 != 1), [0]);
    assert_eq!(counterexample(buffers(), |data| data.len() <= 64 || data.len() % 2 == 0), [0; 65]);
    assert_eq!(counterexample(buffers(), |data| data.len() < 3001).len(), 3001);
    assert_eq!(counterexample(buffers(), |data| data.iter().all(|&it| it < 4_294_000_000)), [4_294_000_000]);
    assert_eq!(counterexample(strategy::buffer(0..1000, 900..=1000), |data| !data.contains(&999)).len(), 900);
}

#[test]
fn a_buffer_may_be_empty() {
    assert_eq!(counterexample(strategy::buffer(any::<u8>(), 0..=100_000), |data| !data.is_empty()), [0; 0]);
    assert_eq!(counterexample(strategy::buffer(any::<u8>(), 0..1), |_| false), [0; 0]);
}

#[test]
#[should_panic(expected = "lengths is empty")]
fn a_buffer_needs_some_length() {
    _ = strategy::buffer(any::<u8>(), 0..0);
}

#[test]
fn every_work_size_launches_on_its_device() {
    let launches = (strategy::profile(), 1..=3usize)
        .prop_flat_map(|(device, dimensions)| (strategy::work_size(&device, dimensions, 3000), Just(device)));
    let outcome = runner(150).run(&launches, |(range, device)| {
        let simulator = Simulator::builder().profile(device).build();
        let context = simulator.cl().context()?;
        // SAFETY: the kernel touches one element.
        let kernel =
            unsafe { context.build("kernel void count(global int *n) { atomic_inc(n); }") }?.kernel("count")?;
        let (queue, count) = (context.queue()?, context.buffer_from(&[0])?);
        queue.launch(&kernel, range, (&count,))?;
        prop_assert!(items(range.global) <= 3000);
        prop_assert_eq!(queue.read(&count)?, [items(range.global) as i32]);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn work_sizes_reach_the_largest_group_and_shrink() {
    let sizes = |dimensions| strategy::work_size(&DeviceProfile::load("apple").unwrap(), dimensions, 10_000);
    assert_eq!(counterexample(sizes(1), |range| items(range.global) == 0), NdRange::new(1).local(1));
    assert_eq!(counterexample(sizes(1), |range| items(range.local.unwrap()) < 100), NdRange::new(100).local(100));
    counterexample(sizes(2), |range| items(range.local.unwrap()) < 256);
}

#[test]
fn every_image_format_makes_an_image_and_they_shrink_to_rgba8() {
    let formats = || strategy::image_format(&DeviceProfile::default());
    let outcome = runner(100).run(&formats(), |format| {
        let simulator = Simulator::new();
        let (context, shape) = (simulator.cl().context()?, [2, 2]);
        match format.pixel_size() {
            Some(1) => context.image::<u8>(format, shape).map(drop),
            Some(2) => context.image::<u16>(format, shape).map(drop),
            Some(4) => context.image::<u32>(format, shape).map(drop),
            Some(8) => context.image::<u64>(format, shape).map(drop),
            _ => context.image::<[u32; 4]>(format, shape).map(drop),
        }?;
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(counterexample(formats(), |_| false), ImageFormat::RGBA8);
}

#[test]
fn a_generated_plan_can_be_stored() {
    let outcome = runner(300).run(&strategy::fault_plan(), |plan| {
        prop_assert_eq!(plan.to_string().parse::<FaultPlan>()?.to_string(), plan.to_string());
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_scenario_shrinks_to_the_one_fault_that_matters() {
    let allocates = |cl: &Cl| cl.context().ok().is_none_or(|context| context.buffer::<u8>(1000).is_ok());
    let scenario = counterexample(strategy::scenario(), |scenario| scenario.run(allocates));
    assert_eq!((scenario.profile.name(), scenario.seed, scenario.faults.len()), ("default", 0, 1));
    assert!(!scenario.run(allocates));
}

#[test]
#[should_panic(expected = "[leak]")]
fn a_defect_fails_a_scenario() {
    clrig_mock::Scenario::default().run(|cl| std::mem::forget(cl.context()));
}

#[test]
#[should_panic(expected = "with no fault injected, the code fails")]
fn a_kernel_that_does_not_compile_fails_a_check_under_a_fault_that_never_fires() {
    let mut scenario = clrig_mock::Scenario::default();
    scenario.faults.push(Fault::on(Entry::Finish).optional());
    // SAFETY: nothing is launched.
    scenario.check(|cl| unsafe { cl.context()?.build("kernel void k() { oops; }") }.map(drop));
}

#[test]
fn a_check_gives_the_value_or_excuses_an_error_after_a_fault() {
    let mut scenario = clrig_mock::Scenario::default();
    let length = |cl: &Cl| cl.context()?.buffer::<u8>(3).map(|buffer| buffer.len());
    assert_eq!(scenario.check(length), Some(3));
    scenario.faults.push(Fault::on(Entry::CreateBuffer));
    assert_eq!(scenario.check(length), None);
}
