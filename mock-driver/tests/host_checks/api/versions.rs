//! Tests that a device lacks the functions and features that its version and its profile do not have.

use clrig::raw::Entry;
use clrig_mock::DeviceProfile;

use crate::rig::*;

#[test]
fn an_old_device_lacks_newer_queries_and_extensions() {
    for (name, code) in [("default", CL_SUCCESS), ("opencl-1.2", CL_INVALID_VALUE)] {
        Rig::run(profile(name), |rig| {
            let (buffer, size) = (rig.buffer(), &mut 0);
            let codes = [
                call!(rig.get_mem_object_info(buffer, CL_MEM_USES_SVM_POINTER, 0, NONE, size)),
                call!(rig.get_command_queue_info(rig.queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NONE, size)),
                call!(rig.get_platform_info(NONE, CL_PLATFORM_NUMERIC_VERSION, 0, NONE, size)),
                call!(rig.get_platform_info(NONE, CL_PLATFORM_SEMAPHORE_TYPES_KHR, 0, NONE, size)),
                call!(rig.get_device_info(rig.devices[0], CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE, 0, NONE, size)),
            ];
            assert_eq!(codes, [code; 5]);
            assert_eq!(
                [Entry::SvmAlloc, Entry::NewRecording].map(|entry| rig.driver.provides(entry)),
                [code == CL_SUCCESS; 2]
            );
        });
    }
}

#[test]
fn an_old_device_refuses_what_later_versions_allow() {
    Rig::run(profile("opencl-1.2"), |rig| {
        let srgb = cl_image_format { image_channel_order: CL_sRGBA, image_channel_data_type: CL_UNORM_INT8 };
        refused! { rig:
            enqueue_nd_range_kernel(rig.queue, rig.increment(NONE), 1, null(), &0, null())
                .. CL_INVALID_GLOBAL_WORK_SIZE;
            create_image(rig.context, CL_MEM_READ_ONLY, &srgb, &square(1), NONE) -> CL_IMAGE_FORMAT_NOT_SUPPORTED;
            create_command_queue(rig.context, rig.devices[0], CL_QUEUE_RECORDABLE_QCOM) -> CL_INVALID_VALUE;
        }
    });
}

#[test]
fn a_local_argument_may_be_empty_from_opencl_3_1_on() {
    const SOURCE: &str = "kernel void k(global int *use, local int *room) { if (*use) *room = 1; }";
    Rig::run(device_with("3.0", "cl_khr_icd"), |rig| {
        refused! { rig: set_kernel_arg(rig.kernel(SOURCE, &[]), 1, 0, NONE) => CL_INVALID_ARG_SIZE; }
    });
    for (is_used, expected) in [(0, &[Kind::InvalidArgument][..]), (1, &[Kind::InvalidArgument, Kind::OutOfBounds])] {
        let rig = Rig::new(Simulator::builder());
        let kernel = rig.kernel(SOURCE, &[rig.buffer_with(CL_MEM_COPY_HOST_PTR, 4, pointer(&is_used))]);
        ok!(rig.set_kernel_arg(kernel, 1, 0, NONE));
        rig.wait(enqueue!(rig.enqueue_task(rig.queue, kernel)));
        assert_eq!(Vec::from_iter(rig.finish().iter().map(|finding| finding.kind())), expected);
    }
}

#[test]
fn a_suggested_local_size_needs_all_that_a_launch_does() {
    Rig::run(Simulator::builder(), |rig| {
        let (set, unset) = (rig.increment(rig.buffer()), rig.kernel("kernel void k(int n) {}", &[]));
        let (queue, local) = (rig.queue, &mut 0);
        refused! { rig:
            get_kernel_suggested_local_work_size(queue, unset, 1, null(), &8, local) => CL_INVALID_KERNEL_ARGS;
            get_kernel_suggested_local_work_size(queue, set, 0, null(), &8, local) => CL_INVALID_WORK_DIMENSION;
            get_kernel_suggested_local_work_size(queue, set, 1, &usize::MAX, &8, local) => CL_INVALID_GLOBAL_OFFSET;
            get_kernel_suggested_local_work_size(queue, set, 1, null(), &0, local) => CL_INVALID_GLOBAL_WORK_SIZE;
            get_kernel_suggested_local_work_size_khr(queue, set, 1, null(), null(), local)
                => CL_INVALID_GLOBAL_WORK_SIZE;
            get_kernel_suggested_local_work_size_khr(queue, set, 1, null(), &8, null_mut()) => CL_INVALID_VALUE;
        }
    });
}

#[test]
fn a_program_scope_variable_must_fit_the_device() {
    Rig::run(Simulator::builder(), |rig| {
        let most = query!(rig.get_device_info(rig.devices[0], CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) as usize)[0];
        let codes = [most, most + 1].map(|size| {
            let program = rig.source(&format!("global char large[{size}]; kernel void k() {{ large[0] = 1; }}"));
            call!(rig.build_program(program, 0, null(), c"-cl-std=CL2.0".as_ptr(), None, NONE))
        });
        assert_eq!(codes, [CL_SUCCESS, CL_BUILD_PROGRAM_FAILURE]);
    });
}

#[test]
fn the_platform_lists_the_extensions_of_its_device() {
    for device in DeviceProfile::built_in() {
        let device = Simulator::builder().profile(device).build();
        let device = (device.cl().device().unwrap(), device);
        let listed = device.0.platform().extensions().unwrap();
        assert!(listed.iter().any(|name| name == "cl_khr_icd"));
        assert!(device.0.extensions().unwrap().iter().all(|name| listed.contains(name)));
    }
}

#[test]
fn every_device_has_a_vendor_id() {
    for device in DeviceProfile::built_in() {
        let simulator = Simulator::builder().profile(device.clone()).build();
        assert_ne!(simulator.cl().device().unwrap().vendor_id().unwrap(), 0, "{}", device.name());
    }
}
