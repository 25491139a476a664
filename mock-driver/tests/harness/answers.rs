//! A test replaces the answer to a query.

use std::ptr::null_mut;

use clrig::raw::ErrorCode;
use clrig::raw::sys::*;
use clrig::{Cl, Kernel, Result};
use clrig_mock::{Builder, Kind, Simulator};

fn kernel(cl: &Cl) -> Result<Kernel> {
    // SAFETY: nothing is launched.
    unsafe { cl.context()?.build("kernel void k(global int *p) {}") }?.kernel("k")
}

fn lying(builder: Builder) -> Builder {
    builder
        .answer(CL_PLATFORM_VENDOR, String::from("nobody"))
        .answer(CL_DEVICE_MAX_COMPUTE_UNITS, 5)
        .answer(CL_DEVICE_MAX_COMPUTE_UNITS, 0usize)
        .answer(CL_DEVICE_LOCAL_MEM_SIZE, 3)
        .answer(CL_DEVICE_IMAGE_SUPPORT, false)
        .answer(CL_DEVICE_MAX_WORK_ITEM_SIZES, [4usize, 2, 1])
        .answer(CL_DEVICE_NAME, ErrorCode(CL_OUT_OF_HOST_MEMORY))
        .answer(CL_KERNEL_WORK_GROUP_SIZE, 7)
        .answer(CL_MEM_MAP_COUNT, u32::MAX)
}

#[clrig_mock::test(builder = lying, deny = all)]
fn the_latest_answer_is_given_at_the_width_of_its_query(cl: &Cl) -> Result<()> {
    let device = cl.device()?;
    assert_eq!(cl.platforms()?[0].vendor()?, "nobody");
    assert_eq!((device.max_compute_units()?, device.local_mem_size()?, device.image_support()?), (0, 3, false));
    assert_eq!(device.max_work_item_sizes()?, [4, 2, 1]);
    assert!(device.name().unwrap_err().is(CL_OUT_OF_HOST_MEMORY));
    assert_eq!(kernel(cl)?.work_group_size(&device)?, 7);
    assert_eq!(cl.context()?.buffer::<u8>(1)?.map_count()?, u32::MAX);
    assert_eq!(device.max_work_group_size()?, 1024);
    assert_eq!(crate::double(cl, &[1], 0)?, [2]);
    Ok(())
}

#[clrig_mock::test(builder = |builder| builder.answer(0x4FFF, 32u32).answer(CL_DEVICE_VENDOR_ID, [1u8, 2]))]
fn an_unknown_query_can_be_answered_and_bytes_are_given_as_they_are(cl: &Cl) -> Result<()> {
    let ask = |query| {
        let (mut bytes, mut size) = ([0u8; 8], 0);
        // SAFETY: the device is live, and there is room for 8 bytes.
        let code = unsafe {
            cl.driver().get_device_info(cl.device()?.as_raw(), query, 8, bytes.as_mut_ptr().cast(), &mut size)
        };
        Ok::<_, clrig::Error>((code, bytes[..size].to_vec()))
    };
    assert_eq!(ask(0x4FFF)?, (CL_SUCCESS, 32u32.to_ne_bytes().into()));
    assert_eq!(ask(CL_DEVICE_VENDOR_ID)?, (CL_SUCCESS, vec![1, 2]));
    Ok(())
}

#[clrig_mock::test(builder = lying, expect = UseAfterRelease)]
fn the_object_is_still_checked(cl: &Cl) -> Result<()> {
    let released = cl.context()?.buffer::<u8>(1)?.as_raw();
    // SAFETY: the simulator never follows a handle.
    let code = unsafe { cl.driver().get_mem_object_info(released, CL_MEM_MAP_COUNT, 0, null_mut(), null_mut()) };
    assert_eq!(code, CL_INVALID_MEM_OBJECT);
    Ok(())
}

#[clrig_mock::test(builder = |builder| builder.answer(CL_DEVICE_MAX_COMPUTE_UNITS, u64::MAX))]
fn a_number_that_does_not_fit_is_not_cut_short(cl: &Cl, simulator: &Simulator) -> Result<()> {
    assert!(cl.device()?.max_compute_units().is_err());
    assert!(simulator.expect(Kind::RejectedCall).message().contains("the answer takes 8 bytes"));
    Ok(())
}

#[test]
#[should_panic(expected = "can only be made to fail")]
fn an_answer_on_which_memory_safety_rests_is_refused() {
    _ = Simulator::builder().answer(CL_PROGRAM_BINARY_SIZES, [1usize]);
}

#[test]
#[should_panic(expected = "CL_SUCCESS, which is not an error")]
fn success_is_no_error() {
    _ = Simulator::builder().answer(CL_DEVICE_NAME, ErrorCode(CL_SUCCESS));
}
