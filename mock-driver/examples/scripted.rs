//! When to script a driver, and when to simulate one.
//!
//! Simulate by default: the simulator computes, and checks all that the program does. Inject a fault for a failure
//! that the specification allows. Script only an answer that no correct driver gives, or the exact calls of a protocol.
//!
//! `cargo run -p clrig-mock --features mockall --example scripted`

use std::sync::Arc;

use clrig::raw::Driver;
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

/// Scripted over simulated: one query lies, which no profile or fault will do, and all else works.
fn on_a_device_with_no_compute_units() -> clrig::Result<()> {
    let simulator = Simulator::new();
    let mut script = MockDriver::new();
    let query = script.expect_get_device_info().withf(|_, name, _, _, _| *name == CL_DEVICE_MAX_COMPUTE_UNITS);
    query.times(1..).returning(|_, _, room, value, size| {
        // SAFETY: each pointer is null, or the caller's place for that part of the answer.
        unsafe {
            size.as_mut().into_iter().for_each(|size| *size = size_of::<cl_uint>());
            if !value.is_null() && room >= size_of::<cl_uint>() {
                value.cast::<cl_uint>().write_unaligned(0);
            }
        }
        CL_SUCCESS
    });
    let driver: Arc<dyn Driver> = Arc::new(script.otherwise(simulator.driver()));
    assert_eq!(shards(&Cl::new(driver).device()?)?, 4);
    Ok(())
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
