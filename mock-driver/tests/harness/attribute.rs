//! The attribute's signatures and options.

use std::mem;
use std::time::Duration;

use clrig::{Cl, Result};
use clrig_mock::{Builder, DeviceProfile, Kind, Simulator};
use proptest::prelude::*;

use crate::child::{harness, planted, specimen};
use crate::{arrivals, compute, double, use_constant_memory};

/// Lists the tests whose names start with `prefix`, without it.
fn tests(prefix: &str, options: &[&str]) -> Vec<String> {
    let listing = harness(&[&["--list"], options].concat(), &[]).passed().text;
    listing.lines().filter_map(|line| Some(line.strip_prefix(prefix)?.strip_suffix(": test")?.into())).collect()
}

#[test]
fn each_profile_seed_and_mode_is_a_test_with_a_name() {
    let label = |profile: &DeviceProfile| format!("profile_{}", profile.name().replace(['-', '.'], "_"));
    let mut built_in = Vec::from_iter(DeviceProfile::built_in().iter().map(label));
    built_in.sort();
    assert_eq!(tests("specimens::profiles::", &[]), built_in);
    assert_eq!(tests("specimens::seeds::", &[]), ["seed_0", "seed_1", "seed_2"]);
    assert_eq!(tests("specimens::twins::", &[]), ["real", "simulator"]);
    assert_eq!(tests("specimens::twins::", &["--ignored"]), ["real"]);
    let crossed = ["profile_amd_seed_1", "profile_amd_seed_2", "profile_mali_seed_1", "profile_mali_seed_2"];
    assert_eq!(tests("attribute::everything::", &[]), [&crossed[..], &["real", "sweep", "vary"]].concat());
}

#[test]
fn only_the_tests_of_the_failing_profile_fail() {
    let printed = harness(&["specimens::profiles::"], &[(crate::child::PLANT, "1")]).failed();
    printed.has(&["profile_apple ... FAILED", "9 passed; 1 failed"]);
}

#[clrig_mock::test(
    profiles = ["mali", "src/profile/built_in/amd.clinfo"],
    seeds = 1..=2,
    sweep(first = 1, releases, timeout = Duration::from_secs(600)),
    vary(only = "seed", jobs = 1),
    real,
)]
fn everything(cl: &Cl) -> Result<()> {
    assert_eq!(double(cl, &[1, 2], 0)?, [2, 4]);
    Ok(())
}

#[clrig_mock::test(profile = "apple", choose = "local-memory=16384", seeds = [3], builder = |it| it.seed(9).devices(2))]
fn the_settings_reach_the_simulator(cl: &Cl) -> Result<()> {
    let devices = cl.devices(clrig::DeviceType::ALL)?;
    assert_eq!((devices.len(), devices[0].local_mem_size()?), (2, 16384));
    assert!(!devices[0].has_extension("cl_khr_fp64")?);
    let reference = Simulator::builder().profile(DeviceProfile::load("apple").unwrap()).seed(3).build();
    assert_eq!(arrivals(cl)?, arrivals(&reference.cl())?);
    Ok(())
}

#[clrig_mock::test(seeds = 0..2, sweep, vary(only = "seed"), real)]
async fn a_transfer_is_awaited(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let (queue, buffer) = (context.queue()?, context.buffer::<i32>(2)?);
    queue.write_async(&buffer, vec![1, 2])?.await?;
    assert_eq!(queue.read_async(&buffer)?.await?, [1, 2]);
    Ok(())
}

fn capturing(builder: Builder) -> Builder {
    builder.capture_printf(true)
}

#[clrig_mock::test(builder = capturing)]
fn a_test_can_take_the_simulator(simulator: &Simulator, cl: &clrig::Cl) -> Result<()> {
    compute(cl, r#"printf("%d", p[get_global_id(0)]); p[1] = 0;"#, 1, &[7])?;
    assert_eq!(simulator.take_printf(), "7");
    assert_eq!(simulator.expect(Kind::OutOfBounds).offset(), Some(4));
    Ok(())
}

#[cfg(feature = "gl")]
#[clrig_mock::test(sweep)]
fn a_test_can_take_the_gl(gl: &clrig::gl::Gl) -> clrig::gl::Result<()> {
    gl.egl_context().map(drop)
}

#[clrig_mock::test(expect = [Kind::OutOfBounds, "leak"])]
fn expected_findings_fail_nothing(cl: &Cl) -> Result<()> {
    mem::forget(cl.context()?);
    double(cl, &[1], 1).map(drop)
}

#[clrig_mock::test(expect = RejectedCall)]
fn the_error_of_an_expected_finding_may_be_returned(cl: &Cl) -> Result<()> {
    use_constant_memory(cl, 5_000_000)
}

#[clrig_mock::test(expect = NoProgress, builder = |builder| builder.step_budget(1000))]
fn so_may_that_of_a_kernel_which_was_ended(cl: &Cl) -> Result<()> {
    compute(cl, "while (*(volatile global int *)p);", 1, &[1]).map(drop)
}

#[test]
fn an_expectation_excuses_nothing_else() {
    planted("expectation_beside_a_leak").has(&["error[leak]"]).has_times(0, "error[out-of-bounds]");
    planted("expectation_beside_an_error").has(&["CL_OUT_OF_RESOURCES"]);
}

#[clrig_mock::test(allow = [Leak, OutOfBounds], deny = RejectedCall)]
fn allowed_findings_fail_nothing(cl: &Cl) -> Result<()> {
    mem::forget(cl.context()?);
    double(cl, &[1], 1).map(drop)
}

#[clrig_mock::test(baseline = "tests/harness/baseline.toml")]
fn listed_findings_fail_nothing(cl: &Cl) -> Result<()> {
    double(cl, &[1], 1).map(drop)
}

#[test]
fn a_denied_warning_fails_the_test() {
    planted("denied").has(&["error[rejected-call]"]);
}

#[test]
fn a_failure_names_the_line_of_the_test() {
    for name in ["defect", "faults::sweep", "choices::vary"] {
        planted(name).has(&["panicked at mock-driver/tests/harness/specimens.rs:"]).has_times(0, "at mock-driver/src");
    }
}

#[test]
fn a_test_of_the_real_driver_fails_without_one() {
    for name in ["twins::real", "panicking_twins::real"] {
        specimen(name, &[("CLRIG_LIBRARY", "/nonexistent")])
            .failed()
            .has(&["needs a real OpenCL driver", "/nonexistent"]);
    }
}

#[clrig_mock::test(seeds = 0..2)]
#[should_panic(expected = "error[out-of-bounds]")]
fn should_panic_goes_on_each_test(cl: &Cl) -> Result<()> {
    double(cl, &[1], 1).map(drop)
}

#[test]
fn an_expected_panic_hides_no_defect() {
    planted("panic_beside_a_defect").has(&["error[out-of-bounds]", "the simulator has a defect too"]);
}

/// The lint's attribute must reach the body, and the other must reach both tests.
#[clrig_mock::test(real)]
#[allow(unused_variables)]
#[ignore = "it is only listed"]
fn ignored(cl: &Cl) {}

#[clrig_mock::test(seeds = 0..2)]
#[cfg(false)]
fn absent(cl: &Missing) {}

#[test]
fn ignore_and_cfg_apply_to_each_test() {
    assert_eq!(tests("attribute::ignored::", &["--ignored"]), ["real", "simulator"]);
    assert_eq!(tests("attribute::absent", &[]), [""; 0]);
}

macro_rules! written {
    ($name:ident, $driver:ty, $profile:literal, $seed:expr, $body:block) => {
        #[clrig_mock::test(profiles = [$profile], seeds = [$seed])]
        pub fn $name(_: $driver) $body
    };
}
written!(from_a_macro, &Cl, "mali", 4, {
    assert_eq!(std::thread::current().name().unwrap().rsplit("::").next(), Some("profile_mali_seed_4"))
});

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[clrig_mock::test(profiles = ["default", "mali"], real)]
    fn cases_get_inputs(cl: &Cl, small: i8, (a, b) in (0..9, 0..9), sum in (0..9).prop_map(|x: i32| x + 1)) {
        prop_assume!(a != b);
        let data = [small.into(), a, b, sum];
        prop_assert_eq!(double(cl, &data, 0)?, data.map(|it| 2 * it));
    }

    #[clrig_mock::test]
    fn each_case_has_a_new_simulator(length in 1..9usize, cl: &Cl, simulator: &Simulator) {
        double(cl, &vec![0; length], 1)?;
        prop_assert_eq!(simulator.expect(Kind::OutOfBounds).objects()[0].clone(), "buffer 1");
    }
}

/// A glob import makes the name `test` ambiguous, and importing either attribute by name settles that.
mod imported {
    use clrig::Cl;
    use clrig_mock::{test, *};

    #[test]
    fn takes_a_test_with_no_parameters() -> clrig::Result<()> {
        Simulator::new().cl().context().map(drop)
    }

    #[test(expect = Leak)]
    fn takes_one_with_parameters(cl: &Cl) {
        std::mem::forget(cl.context());
    }
}
