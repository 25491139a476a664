//! Whatever the picture, the device and the faults, the result is right or it is an error.

use std::fs;
use std::path::Path;

use clrig::Cl;
use clrig::layer::{Fault, Faults, Trace};
use clrig::raw::Entry;
use clrig_mock::{Simulator, strategy};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::tempdir;

use crate::edges::{EdgeFinder, Picture};
use crate::ellipse;

/// Applies the same filters on the host, from their matrices, to give the expected result.
fn expected(picture: &Picture) -> Vec<u8> {
    let (width, height) = (picture.width, picture.height());
    let convolve = |plane: &[i32], weights: [i32; 9]| -> Vec<i32> {
        let near = |centre: usize, step: usize, size: usize| (centre + step).clamp(1, size) - 1;
        let at = |index, tap| plane[near(index / width, tap / 3, height) * width + near(index % width, tap % 3, width)];
        (0..plane.len()).map(|index| (0..9).map(|tap| weights[tap] * at(index, tap)).sum()).collect()
    };
    let luma =
        |pixel: &[u8; 4]| (77 * i32::from(pixel[0]) + 150 * i32::from(pixel[1]) + 29 * i32::from(pixel[2])) / 256;
    let grey: Vec<_> = picture.pixels.iter().map(luma).collect();
    let soft: Vec<_> = convolve(&grey, [1, 2, 1, 2, 4, 2, 1, 2, 1]).iter().map(|sum| sum / 16).collect();
    let (across, down) =
        (convolve(&soft, [-1, 0, 1, -2, 0, 2, -1, 0, 1]), convolve(&soft, [-1, -2, -1, 0, 0, 0, 1, 2, 1]));
    across.iter().zip(down).map(|(across, down)| (across.abs() + down.abs()).min(255) as u8).collect()
}

/// Panics on a wrong result.
fn check(cl: &Cl, cache: &Path, picture: &Picture) -> clrig::Result<()> {
    assert_eq!(EdgeFinder::new(cl, cache)?.find(picture)?, expected(picture));
    Ok(())
}

fn under(fault: Fault, cl: &Cl) -> Cl {
    Cl::new(Faults::new().with(fault.optional()).over(cl.driver().clone()))
}

fn picture() -> impl Strategy<Value = Picture> {
    (strategy::buffer(any::<[u8; 4]>(), 1..=150), 1..20usize).prop_map(|(mut pixels, width)| {
        let width = width.min(pixels.len());
        pixels.truncate(pixels.len() / width * width);
        Picture { width, pixels }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_memory_that_holds_five_rows_is_enough(picture in picture(), spare in 0..1000u64) {
        // A pixel takes six bytes, and a band of one row has two more on each side.
        let budget = Fault::any().memory_budget(6 * 5 * picture.width as u64 + spare);
        check(&under(budget, &Simulator::new().cl()), tempdir()?.path(), &picture)?;
    }

    #[test]
    fn no_scenario_gives_a_wrong_result_or_spoils_the_cache(picture in picture(), scenario in strategy::scenario()) {
        let (cache, mut calm) = (tempdir()?, scenario.clone());
        calm.faults.clear();
        scenario.check(|cl| check(cl, cache.path(), &picture));
        calm.check(|cl| check(cl, cache.path(), &picture));
    }
}

#[clrig_mock::test(profiles, real)]
fn it_works_from_source_and_then_from_the_cache_in_bands(cl: &Cl) -> clrig::Result<()> {
    let cache = tempdir().unwrap();
    check(cl, cache.path(), &ellipse(37, 21))?;
    check(&under(Fault::any().memory_budget(3000), cl), cache.path(), &ellipse(37, 21))
}

#[clrig_mock::test(sweep)]
fn it_survives_every_failure_with_a_cold_cache_and_then_a_warm_one(cl: &Cl) -> clrig::Result<()> {
    let cache = tempdir().unwrap();
    (0..2).try_for_each(|_| check(cl, cache.path(), &ellipse(3, 2)))
}

#[test]
fn it_recovers_from_memory_that_fails_late_and_from_a_kernel_that_is_aborted() {
    for fault in [Fault::any().nth(2).late_allocation(), Fault::any().nth(2).abort()] {
        let (simulator, faults) = (Simulator::new(), Faults::new().with(fault));
        check(&Cl::new(faults.over(simulator.driver())), tempdir().unwrap().path(), &ellipse(9, 9)).unwrap();
    }
}

#[clrig_mock::test]
fn it_compiles_again_only_after_damage_or_a_driver_upgrade(cl: &Cl) {
    let (cache, upgraded) = (tempdir().unwrap(), under(Fault::any().driver_upgrade(), cl));
    let builds = |cl: &Cl| {
        let trace = Trace::new();
        check(&Cl::new(trace.over(cl.driver().clone())), cache.path(), &ellipse(4, 4)).unwrap();
        trace.count(Entry::CreateProgramWithSource)
    };
    assert_eq!([cl, cl, &upgraded, &upgraded].map(builds), [1, 0, 1, 0]);

    for file in cache.path().read_dir().unwrap() {
        fs::write(file.unwrap().path(), "cut short by a crash").unwrap();
    }
    assert_eq!([cl, cl].map(builds), [1, 0]);
}
