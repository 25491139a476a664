//! Builds that fail, and binaries that go stale.

use std::ptr;

use clrig::layer::Fault;
use clrig::raw::Entry;
use clrig::raw::sys::*;
use clrig::{Cl, Error};

use crate::{Driver, SOURCE, twice, under};

on_both_drivers! {
    a_failed_build_has_its_log
    a_failed_build_tells_its_callback_and_can_be_repeated
    an_upgrade_changes_the_version_and_refuses_only_older_binaries
}

fn a_failed_build_has_its_log(driver: Driver) {
    let (_faults, context) = under(Fault::any().nth(1).build_log("out of registers"), driver);
    let Err(Error::Build { code, log, .. }) = twice(&context) else { panic!("the build should fail with a log") };
    assert_eq!((code.0, log.trim()), (CL_BUILD_PROGRAM_FAILURE, "out of registers"));
    twice(&context).unwrap();
}

fn a_failed_build_tells_its_callback_and_can_be_repeated(driver: Driver) {
    unsafe extern "system" fn count(_: cl_program, calls: *mut c_void) {
        // SAFETY: the test passes its counter.
        unsafe { *calls.cast::<u32>() += 1 };
    }
    let faults = clrig::layer::Faults::new().with(Fault::on(Entry::BuildProgram).nth(1));
    let driver = faults.over(driver);
    let context = Cl::new(driver.clone()).context().unwrap();
    let (mut calls, none) = (0u32, ptr::null());
    // SAFETY: each call has valid handles and pointers.
    unsafe {
        let mut text = SOURCE.as_ptr().cast();
        let program = driver.create_program_with_source(context.as_raw(), 1, &mut text, &SOURCE.len(), ptr::null_mut());
        let status = || {
            let (mut status, device) = (CL_BUILD_NONE, context.device().as_raw());
            driver.get_program_build_info(
                program,
                device,
                CL_PROGRAM_BUILD_STATUS,
                4,
                (&raw mut status).cast(),
                ptr::null_mut(),
            );
            status
        };
        let failed = driver.build_program(program, 0, none, c"".as_ptr(), Some(count), (&raw mut calls).cast());
        assert_eq!((failed, status(), calls), (CL_BUILD_PROGRAM_FAILURE, CL_BUILD_ERROR, 1));
        let repeated = driver.build_program(program, 0, none, c"".as_ptr(), None, ptr::null_mut());
        assert_eq!((repeated, status()), (CL_SUCCESS, CL_BUILD_SUCCESS));
        driver.release_program(program);
    }
}

fn an_upgrade_changes_the_version_and_refuses_only_older_binaries(driver: Driver) {
    let before = Cl::new(driver.clone()).context().unwrap();
    let stored = twice(&before).unwrap().program().binaries().unwrap();

    let (_faults, after) = under(Fault::any().driver_upgrade(), driver);
    // SAFETY: the binaries are this driver's own, and nothing is launched.
    let load = |binaries: &[Vec<u8>]| unsafe { after.build_binaries(binaries, "") };
    assert!(load(&stored).unwrap_err().is(CL_INVALID_BINARY));
    assert_ne!(after.device().driver_version().unwrap(), before.device().driver_version().unwrap());
    load(&twice(&after).unwrap().program().binaries().unwrap()).unwrap();
}
