//! When to script a driver, and when to simulate one.
//!
//! Simulate by default: the simulator computes, and checks all that the program does. Inject a fault for a failure
//! that the specification allows. Replace the answer to a query with the builder. Script only what else no correct
//! driver does, or the exact calls of a protocol.
//!
//! `cargo run -p clrig-mock --features mockall --example scripted`

use std::sync::Arc;

use clrig::raw::sys::*;
use clrig::{Cl, Device};
use clrig_mock::{MockDriver, Simulator};

/// The code under test: how many shards to split work into, which must never be none.
fn shards(device: &Device) -> clrig::Result<u32> {
    Ok(4 * device.max_compute_units()?.max(1))
}

/// Simulated: any answer will do that a real device could give.
fn on_an_honest_device() -> clrig::Result<()> {
    let simulator = Simulator::new();
    let device = simulator.cl().device()?;
    assert_eq!(shards(&device)?, 4 * device.max_compute_units()?);
    Ok(())
}

/// Simulated, with one answer that no correct driver gives.
fn on_a_device_with_no_compute_units() -> clrig::Result<()> {
    let simulator = Simulator::builder().answer(CL_DEVICE_MAX_COMPUTE_UNITS, 0).build();
    assert_eq!(shards(&simulator.cl().device()?)?, 4);
    Ok(())
}

/// Scripted over simulated: one function claims success and does nothing, and all else works.
fn on_a_platform_that_hides_its_devices() {
    let simulator = Simulator::new();
    let mut script = MockDriver::new();
    script.expect_get_device_ids().times(1..).return_const(CL_SUCCESS);
    let cl = Cl::new(Arc::new(script.otherwise(simulator.driver())));
    assert!(matches!(cl.device(), Err(clrig::Error::NoDevice)));
}

/// Scripted alone: with no platform, the program asks once and makes no other call.
fn with_no_platform() {
    let mut script = MockDriver::new();
    script.expect_provides().return_const(true);
    script.expect_get_platform_ids().times(1).return_const(CL_PLATFORM_NOT_FOUND_KHR);
    assert!(matches!(Cl::new(Arc::new(script)).device(), Err(clrig::Error::NoDevice)));
}

fn main() -> clrig::Result<()> {
    on_an_honest_device()?;
    on_a_device_with_no_compute_units()?;
    on_a_platform_that_hides_its_devices();
    with_no_platform();
    println!("the code copes with an honest device, with one that lies, and with none");
    Ok(())
}

#[test]
fn the_scripts_hold() {
    main().unwrap();
}

#[test]
fn the_code_survives_every_failure() {
    clrig_mock::for_each_fault_point(|cl| shards(&cl.device()?));
}

#[test]
#[should_panic(expected = "No matching expectation found")]
fn a_call_that_the_script_lacks_fails_the_test() {
    _ = Cl::new(Arc::new(MockDriver::new())).platforms();
}
