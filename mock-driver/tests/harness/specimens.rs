//! Tests as users write them. Each passes as it stands, and has a bug when a parent process plants one.

use std::{env, mem};

use clrig::{Cl, Result};
use clrig_mock::{DeviceProfile, Scenario, Simulator, Sweep, Vary, for_each_profile, for_each_seed};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::child::PLANT;
use crate::{arrivals, compute, double, use_constant_memory};

fn is_bad() -> bool {
    env::var_os(PLANT).is_some()
}

fn overruns(cl: &Cl) -> Result<()> {
    double(cl, &[1, 2], is_bad().into()).map(drop)
}

/// Needs more constant memory than the default device has.
fn is_refused(cl: &Cl) -> Result<()> {
    use_constant_memory(cl, if is_bad() { 5_000_000 } else { 100 })
}

/// Counts on an alignment that the profile `apple` does not have.
fn fails_on_apple(cl: &Cl) -> Result<()> {
    cl.context()?.buffer::<u8>(8192)?.sub_buffer(if is_bad() { 1024 } else { 4096 }..).map(drop)
}

/// Counts on the order of work-groups that the seed 0 gives.
fn fails_out_of_order(cl: &Cl) -> Result<()> {
    let order = arrivals(cl)?;
    assert!(!is_bad() || order.is_sorted(), "the order is {order:?}");
    Ok(())
}

/// Leaks a buffer if the second one cannot be made.
fn leaks_after_a_fault(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let first = context.buffer::<u8>(1)?;
    context.buffer::<u8>(1).map(drop).inspect_err(|_| mem::forget(is_bad().then_some(first)))
}

fn smallest_float(cl: &Cl) -> Result<Vec<i32>> {
    compute(cl, "p[0] = as_int(as_float(p[0]) * as_float(p[1]));", 1, &[is_bad().into(), 1f32.to_bits() as i32])
}

#[clrig_mock::test]
fn defect(cl: &Cl) -> Result<()> {
    overruns(cl)
}

#[clrig_mock::test]
fn error(cl: &Cl) -> Result<()> {
    is_refused(cl)
}

#[clrig_mock::test]
fn error_of_another_type(cl: &Cl) -> Result<(), Box<dyn std::error::Error>> {
    Ok(is_refused(cl)?)
}

#[clrig_mock::test]
fn assertion(cl: &Cl) {
    assert!(is_refused(cl).is_ok(), "the test's own words");
}

#[clrig_mock::test]
async fn leak_in_a_future(cl: &Cl) -> Result<()> {
    let context = async { cl.context() }.await?;
    mem::forget(is_bad().then_some(context));
    Ok(())
}

#[clrig_mock::test]
async fn defect_before_an_await(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let (queue, buffer) = (context.queue()?, context.buffer::<i32>(2)?);
    if !is_bad() {
        queue.fill(&buffer, 1)?;
    }
    // SAFETY: there is one work-item for each element.
    let program = unsafe { context.build("kernel void k(global int *p) { p[get_global_id(0)] *= 2; }") }?;
    queue.launch(&program.kernel("k")?, 2, (&buffer,))?.await?;
    queue.read_async(&buffer)?.await.map(drop)
}

#[clrig_mock::test(profiles)]
fn profiles(cl: &Cl) -> Result<()> {
    fails_on_apple(cl)
}

#[clrig_mock::test(seeds = 0..3)]
fn seeds(cl: &Cl) -> Result<()> {
    fails_out_of_order(cl)
}

#[clrig_mock::test(sweep)]
fn faults(cl: &Cl) -> Result<()> {
    leaks_after_a_fault(cl)
}

#[clrig_mock::test(vary(only = ["subnormals", "seed"]))]
fn choices(cl: &Cl) -> Result<()> {
    smallest_float(cl).map(|bits| assert_eq!(bits[0], i32::from(is_bad())))
}

#[clrig_mock::test(vary(only = "seed"))]
fn schedules(cl: &Cl) -> Result<()> {
    fails_out_of_order(cl)
}

#[clrig_mock::test(real)]
fn twins(cl: &Cl) -> Result<()> {
    assert_eq!(double(cl, &[1, 2], 0)?, [2, if is_bad() { 5 } else { 4 }]);
    Ok(())
}

#[clrig_mock::test(real)]
#[should_panic]
fn panicking_twins(cl: &Cl) {
    cl.context().unwrap().buffer::<u8>(1).unwrap().sub_buffer(5..).unwrap();
}

#[clrig_mock::test]
#[should_panic(expected = "as it should")]
fn panic_beside_a_defect(cl: &Cl) {
    overruns(cl).unwrap();
    panic!("as it should");
}

#[clrig_mock::test(expect = OutOfBounds)]
fn expectation_unmet(cl: &Cl) -> Result<()> {
    double(cl, &[1], (!is_bad()).into()).map(drop)
}

#[clrig_mock::test(expect = OutOfBounds)]
fn expectation_beside_a_leak(cl: &Cl) -> Result<()> {
    mem::forget(is_bad().then(|| cl.context()));
    double(cl, &[1], 1).map(drop)
}

#[clrig_mock::test(expect = OutOfBounds)]
fn expectation_beside_an_error(cl: &Cl) -> Result<()> {
    double(cl, &[1], 1).and(is_refused(cl))
}

#[clrig_mock::test(deny = all)]
fn denied(cl: &Cl) {
    _ = is_refused(cl);
}

#[clrig_mock::test]
fn with_a_reference(cl: &Cl) -> Result<()> {
    let expected = arrivals(cl)?;
    for_each_seed(0..3, |cl| arrivals(cl).map(|order| assert!(!is_bad() || order == expected)));
    Ok(())
}

#[test]
fn plain_defect() {
    overruns(&Simulator::new().cl()).unwrap();
}

#[test]
fn plain_error() -> Result<()> {
    let simulator = Simulator::new();
    is_refused(&simulator.cl())
}

#[test]
fn plain_profiles() {
    for_each_profile(DeviceProfile::built_in(), fails_on_apple);
}

#[test]
fn plain_seeds() {
    for_each_seed(0..30, fails_out_of_order);
}

#[test]
fn plain_defect_with_every_seed() {
    for_each_seed(0..30, overruns);
}

#[test]
fn plain_error_with_every_profile() {
    for_each_profile(DeviceProfile::built_in(), is_refused);
}

#[test]
fn plain_error_in_a_sweep() {
    clrig_mock::for_each_fault_point(is_refused);
}

#[test]
fn plain_error_with_every_choice() {
    Vary::new().only("subnormals").run(is_refused);
}

#[test]
fn plain_error_in_a_scenario() {
    Scenario::default().check(is_refused);
}

#[test]
fn plain_sweep() {
    clrig_mock::for_each_fault_point(leaks_after_a_fault);
}

#[test]
fn plain_sweeps() {
    Sweep::new().run(|cl| cl.context().map(drop));
    Sweep::new().run(leaks_after_a_fault);
}

#[test]
fn plain_comparison() {
    Vary::new().only("subnormals").compare(smallest_float);
}

/// Overruns the buffer if it has three elements or more.
fn double_long(cl: &Cl, data: &[i32]) -> Result<Vec<i32>> {
    double(cl, data, (is_bad() && data.len() >= 3).into())
}

fn data() -> impl Strategy<Value = Vec<i32>> {
    vec(0..100, 1..50)
}

fn table_sizes() -> impl Strategy<Value = usize> {
    1..if is_bad() { 9_000_000 } else { 100usize }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn property_with_a_defect(data in data()) {
        double_long(&Simulator::new().cl(), &data)?;
    }

    #[test]
    fn property_with_a_defect_and_a_panic(data in data()) {
        let simulator = Simulator::new();
        double_long(&simulator.cl(), &data)?;
        assert!(!is_bad() || data.len() < 3, "the test's own words");
    }

    #[test]
    fn property_with_a_scenario(data in data()) {
        Scenario::default().check(|cl| double_long(cl, &data));
    }

    #[test]
    fn property_with_an_error(bytes in table_sizes()) {
        let simulator = Simulator::new();
        use_constant_memory(&simulator.cl(), bytes)?;
    }

    #[test]
    fn property_with_an_error_in_a_scenario(bytes in table_sizes()) {
        Scenario::default().check(|cl| use_constant_memory(cl, bytes));
    }

    #[clrig_mock::test]
    fn attributed_property_with_a_defect(cl: &Cl, data in data()) {
        double_long(cl, &data)?;
    }

    #[clrig_mock::test]
    fn attributed_property_with_a_defect_and_a_panic(cl: &Cl, data in data()) {
        double_long(cl, &data)?;
        assert!(!is_bad() || data.len() < 3, "the test's own words");
    }

    #[clrig_mock::test]
    fn attributed_property_with_an_error(bytes in table_sizes(), cl: &Cl) {
        use_constant_memory(cl, bytes)?;
    }

    #[test]
    fn property_with_a_hazard(data in data()) {
        let store = if is_bad() { "*p = mix(0.0f, 1.0f, *p + 2.0f);" } else { "" };
        compute(&Simulator::new().cl(), store, 1, &data)?;
    }
}

fn describe(cl: &Cl) -> Result<()> {
    let (name, bytes) = (cl.device()?.name()?, cl.device()?.local_mem_size()?);
    println!("on {name} with {bytes} bytes, in the order {:?}", arrivals(cl)?);
    Ok(())
}

#[clrig_mock::test]
fn open_settings(cl: &Cl) -> Result<()> {
    describe(cl)
}

#[clrig_mock::test(profile = "default", choose = "local-memory=32768", seed = 0)]
fn fixed_settings(cl: &Cl) -> Result<()> {
    describe(cl)
}

#[test]
fn plain_open_settings() -> Result<()> {
    describe(&Simulator::new().cl())
}

#[test]
fn simulator_of_the_command() -> Result<()> {
    describe(&Simulator::builder().build_for_process().cl())
}

#[test]
fn plain_list_of_profiles() {
    for_each_profile(["mali", "amd"].map(|name| DeviceProfile::load(name).unwrap()), describe);
}

/// Runs one work-item of a kernel in which `*p` chooses the line that runs.
fn choose_a_line(cl: &Cl, choice: i32) -> Result<()> {
    let lines = "\n#line 1 \"lines.cl\"\nif (*p == 1)\n*p = 10;\nelse if (*p == 2)\n*p = 20;\nelse\n*p = 30;\n";
    compute(cl, lines, 1, &[choice]).map(drop)
}

#[clrig_mock::test(seeds = 0..3)]
fn covers_one(cl: &Cl) -> Result<()> {
    choose_a_line(cl, 1)
}

#[test]
fn covers_two_without_a_drop() -> Result<()> {
    choose_a_line(&Box::leak(Box::new(Simulator::new())).cl(), 2)
}
