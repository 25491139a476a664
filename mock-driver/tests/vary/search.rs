//! The search blames the right choices, and blames none for a failure that has another cause.
//!
//! The tests here fail by what the device's queries say, so the cause of each failure is known exactly.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use clrig::Cl;
use clrig::raw::sys::CL_FP_DENORM;
use clrig_mock::{Baseline, DeviceProfile, Kind, Simulator, Vary, for_each_choice};

use crate::{failure, verdicts};

const FLUSHED: &str = "subnormal (denormal) floats are flushed to zero";
const UNIFIED: &str = "the device reports unified memory";
const WIDE: &str = "the preferred width of vectors is 4";

/// Whether the device has made each of the three choices above.
fn facts(cl: &Cl) -> [bool; 3] {
    let device = cl.device().unwrap();
    let flushes = device.single_fp_config().unwrap().bits() & CL_FP_DENORM == 0;
    [flushes, device.host_unified_memory().unwrap(), device.preferred_vector_width_float().unwrap() == 4]
}

fn failing_if(fails: bool) -> Result<(), &'static str> {
    if fails { Err("wrong") } else { Ok(()) }
}

#[track_caller]
fn verdicts_on(vary: Vary, fails: impl Fn(&Cl) -> bool + Sync) -> Vec<String> {
    verdicts(&failure(|| vary.run(|cl| failing_if(fails(cl))))).into_iter().map(Into::into).collect()
}

#[test]
fn a_test_that_passes_runs_on_a_few_dozen_devices() {
    let count = AtomicUsize::new(0);
    let runs = Vary::new().run(|_| failing_if(count.fetch_add(1, Ordering::Relaxed) > 1000));
    assert!((24..60).contains(&runs) && runs == count.into_inner(), "{runs}");
}

#[test]
fn every_built_in_profile_can_be_varied() {
    for profile in DeviceProfile::built_in() {
        let units = Mutex::new(Vec::new());
        Vary::new().base(Simulator::builder().profile(profile)).run(|cl| {
            let context = cl.context()?;
            units.lock().unwrap().push(context.device().max_compute_units()?);
            // SAFETY: the kernel touches no memory.
            let kernel = unsafe { context.build("kernel void k(int unused) {}") }?.kernel("k")?;
            context.queue()?.launch(&kernel, [30, 20, 10], (0,))?.wait()
        });
        assert!(units.into_inner().unwrap().contains(&13));
    }
}

#[test]
fn sub_groups_from_4_to_128_are_tried_whatever_the_base_device_has() {
    for profile in ["default", "intel", "adreno-750"] {
        let sizes = Mutex::new(std::collections::BTreeSet::new());
        let base = Simulator::builder().profile(DeviceProfile::load(profile).unwrap());
        Vary::new().base(base).only("sub-group-size").run(|cl| {
            let device = cl.device()?;
            sizes.lock().unwrap().insert(device.max_work_group_size()? as u32 / device.max_num_sub_groups()?);
            Ok::<_, clrig::Error>(())
        });
        assert_eq!(Vec::from_iter(sizes.into_inner().unwrap()), [4, 8, 16, 32, 64, 128]);
    }
}

#[test]
fn a_combination_is_narrowed_to_the_choices_that_it_takes() {
    let two = verdicts_on(Vary::new(), |cl| matches!(facts(cl), [true, true, _]));
    assert_eq!(two, [format!("when {FLUSHED} and {UNIFIED}; passes without any one of these 2")]);
    let three = verdicts_on(Vary::new(), |cl| facts(cl) == [true; 3]);
    assert_eq!(three, [format!("when {FLUSHED} and {WIDE} and {UNIFIED}; passes without any one of these 3")]);
}

#[test]
fn independent_causes_are_each_told_and_hide_no_combination() {
    let singles = verdicts_on(Vary::new(), |cl| facts(cl).contains(&true));
    assert_eq!(singles.len(), 3);
    assert!(singles.iter().zip([FLUSHED, WIDE, UNIFIED]).all(|(verdict, cause)| verdict.contains(cause)));

    let mixed = verdicts_on(Vary::new(), |cl| matches!(facts(cl), [true, _, _] | [_, true, true]));
    assert!(mixed.len() == 2 && mixed[1].starts_with(&format!("when {WIDE} and {UNIFIED};")), "{mixed:?}");
}

#[test]
fn a_failure_on_the_base_device_is_told_what_mends_it() {
    let message = failure(|| for_each_choice(|cl| failing_if(matches!(facts(cl), [false, false, _]))));
    assert_eq!(verdicts(&message), [format!("when subnormal (denormal) floats are kept; passes when {FLUSHED}")]);
    assert!(message.contains(&format!("it also passes when {UNIFIED}")), "{message}");

    let both = verdicts_on(Vary::new(), |cl| !matches!(facts(cl), [true, true, _]));
    assert!(both.len() == 1 && both[0].ends_with(&format!("passes only when {FLUSHED} and {UNIFIED}")), "{both:?}");
}

#[test]
fn a_failure_on_every_device_blames_no_choice() {
    assert_eq!(verdicts_on(Vary::new(), |_| true), ["on every device that was tried"]);
}

#[test]
fn a_random_failure_blames_no_choice() {
    let at_random = ["at random, with no change in the device"];
    for seed in 0..40 {
        let (random, chance) = (Mutex::new(fastrand::Rng::with_seed(seed)), [0.2, 0.5, 0.8][seed as usize % 3]);
        let found = verdicts_on(Vary::new().jobs(1), |_| random.lock().unwrap().f32() < chance);
        assert_eq!(found, at_random, "seed {seed}");
    }
    for period in 2..8 {
        let count = AtomicUsize::new(1);
        let found = verdicts_on(Vary::new().jobs(2), |_| count.fetch_add(1, Ordering::Relaxed).is_multiple_of(period));
        assert_eq!(found, at_random, "period {period}");
    }
}

#[test]
fn one_stray_failure_fails_the_test_and_hides_no_cause() {
    for (jobs, stray) in [(1, "at random, with no change"), (2, "at random, or when copies of it run in parallel")] {
        let count = AtomicUsize::new(0);
        let fails = |cl: &Cl| (count.fetch_add(1, Ordering::Relaxed) == 1) | facts(cl)[1];
        let found = verdicts_on(Vary::new().jobs(jobs), fails);
        assert!(found.len() == 2 && found[0].contains(UNIFIED) && found[1].starts_with(stray), "{found:?}");
    }
}

#[test]
fn copies_that_disturb_each_other_are_run_alone_and_fail_nothing() {
    // A run that goes on alone is on the caller's thread. Here the others fail, and the caller waits until some have.
    let caller = thread::current().id();
    let disturbed = || {
        let (own, others) = (AtomicUsize::new(0), AtomicUsize::new(0));
        move || {
            if thread::current().id() != caller {
                return others.fetch_add(1, Ordering::Relaxed) < 10;
            }
            let is_first = own.fetch_add(1, Ordering::Relaxed) == 0;
            while !is_first && others.load(Ordering::Relaxed) < 10 {
                thread::yield_now();
            }
            false
        }
    };
    let is_disturbed = disturbed();
    Vary::new().jobs(2).run(|_| failing_if(is_disturbed()));
    let is_disturbed = disturbed();
    let found = verdicts_on(Vary::new().jobs(2), |cl| is_disturbed() | facts(cl)[1]);
    assert!(found.len() == 1 && found[0].contains(UNIFIED), "{found:?}");
}

#[test]
fn what_is_chosen_skipped_or_not_named_is_not_varied() {
    let flushes = |cl: &Cl| failing_if(facts(cl)[0]);
    let keeping = DeviceProfile::default().choose("subnormals=kept").unwrap();
    Vary::new().base(Simulator::builder().profile(keeping)).run(flushes);
    Vary::new().skip("subnormals").run(flushes);
    assert_eq!(Vary::new().only("memory").run(flushes), 2);
    assert!(failure(|| Vary::new().only("seed").only("subnormals").run(flushes)).contains(FLUSHED));
    assert!(failure(|| Vary::new().only("subnormal").run(flushes)).contains("the nearest is `subnormals`"));
    assert!(failure(|| Vary::new().only("seed").skip("seed").run(flushes)).contains("no setting is left"));
}

#[test]
fn a_defect_fails_a_run_unless_it_is_allowed_or_listed() {
    let leaks = |cl: &Cl| cl.context().map(|context| facts(cl)[1].then(|| std::mem::forget(context)));
    let message = failure(|| for_each_choice(leaks));
    assert!(message.contains(UNIFIED) && message.contains("error[leak]"), "{message}");
    Vary::new().base(Simulator::builder().allow(Kind::Leak)).run(leaks);
    let baseline: Baseline = "version = 1\n[[finding]]\nkind = 'leak'\nvariable = '*'".parse().unwrap();
    Vary::new().base(Simulator::builder().baseline(&baseline)).run(leaks);
}

#[test]
fn results_are_compared_on_request() {
    let width = |cl: &Cl| cl.device()?.preferred_vector_width_float();
    Vary::new().run(width);
    let message = failure(|| Vary::new().compare(width));
    assert_eq!(verdicts(&message), [format!("when {WIDE}; passes with 1")]);
    assert!(message.contains("the test gives 4\ninstead of 1"), "{message}");
}
