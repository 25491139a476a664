//! Tests of the properties that vendors' extensions add to contexts, queues and kernels.

use std::sync::Mutex;

use crate::rig::*;

const PERFORMANCE: isize = CL_CONTEXT_PERF_HINT_QCOM as isize;

extern "system" fn ignore(_: *const c_char, _: *const c_void, _: usize, _: Handle) {}

impl Rig {
    fn context_with(&self, properties: &[isize], user_data: Handle) -> Handle {
        let made = create!(self.create_context(properties.as_ptr(), 1, self.devices.as_ptr(), Some(ignore), user_data));
        self.own(made, Sort::Context)
    }
}

#[test]
fn qualcomms_hints_are_checked_and_shown() {
    let [high, low] = [CL_PERF_HINT_HIGH_QCOM, CL_PERF_HINT_LOW_QCOM];
    let hints = [PERFORMANCE, high as isize, CL_CONTEXT_PRIORITY_HINT_QCOM, CL_PRIORITY_HINT_LOW_QCOM, 0];
    Rig::run(device_with("2.0", "cl_qcom_perf_hint cl_qcom_priority_hint"), |rig| {
        let (hinted, devices) = (rig.context_with(&hints, NONE), rig.devices.as_ptr());
        let properties = |context| query!(rig.get_context_info(context, CL_CONTEXT_PROPERTIES) as isize);
        assert_eq!(properties(hinted), hints);
        for context in [hinted, rig.context] {
            ok!(rig.set_perf_hint(context, low));
        }
        assert_eq!(properties(hinted), [hints[2], hints[3], PERFORMANCE, low as isize, 0]);
        assert_eq!(properties(rig.context), [PERFORMANCE, low as isize, 0]);
        refused! { rig:
            set_perf_hint(hinted, 1) => CL_INVALID_VALUE;
            create_context([PERFORMANCE, hints[3], 0].as_ptr(), 1, devices, None, NONE) -> CL_INVALID_PROPERTY;
        }
    });
    Rig::run(Simulator::builder(), |rig| {
        refused! { rig: create_context(hints.as_ptr(), 1, rig.devices.as_ptr(), None, NONE) -> CL_INVALID_PROPERTY; }
    });
}

#[test]
fn arms_printf_callback_gets_what_fits_and_may_call_the_driver() {
    struct Printed(Mutex<Vec<u8>>, std::sync::Arc<dyn clrig::raw::Driver>);
    unsafe extern "system" fn print(text: *const u8, length: usize, complete: usize, printed: &Printed) {
        // SAFETY: the text has that length, and the query asks only for a count.
        let (text, code) =
            unsafe { (std::slice::from_raw_parts(text, length), printed.1.get_platform_ids(0, null_mut(), &mut 0)) };
        printed.0.lock().unwrap().extend(text.iter().filter(|_| complete != 0 && code == CL_SUCCESS));
    }

    let mut rig = Rig::new(device_with("1.2", "cl_arm_printf").capture_printf(true));
    let printed = Printed(Mutex::default(), rig.driver.clone());
    let (callback, size) = (CL_PRINTF_CALLBACK_ARM as isize, CL_PRINTF_BUFFERSIZE_ARM as isize);
    rig.context = rig.context_with(&[callback, print as *const () as isize, size, 8, 0], pointer(&printed));
    rig.queue = rig.new_queue(0);
    let source = r#"kernel void k(global int *out) { out[0] = printf("%d\n", 42); out[1] = printf("too long\n"); }"#;
    let buffer = rig.buffer();
    enqueue!(rig.enqueue_task(rig.queue, rig.kernel(source, &[buffer])));
    assert_eq!(rig.read(buffer)[..2], [0, -1]);
    assert_eq!((&printed.0.lock().unwrap()[..], rig.simulator.take_printf().len()), (&b"42\n"[..], 0));
    assert_eq!(rig.finish(), []);
}

#[test]
fn arms_scheduling_controls_take_the_values_that_the_device_states() {
    Rig::run(device_with("3.0", "cl_arm_scheduling_controls"), |rig| {
        let (device, buffer) = (rig.devices[0], rig.buffer());
        let kernel = rig.increment(buffer);
        let units = u64::from(query!(rig.get_device_info(device, CL_DEVICE_MAX_COMPUTE_UNITS) as u32)[0]);
        let warps = query!(rig.get_kernel_info(kernel, CL_KERNEL_MAX_WARP_COUNT_ARM) as u32)[0];
        assert_eq!(query!(rig.get_device_info(device, CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM) as u64), [0xFF]);
        let (limit, warp_limit) = (CL_QUEUE_COMPUTE_UNIT_LIMIT_ARM, CL_KERNEL_EXEC_INFO_WARP_COUNT_LIMIT_ARM);
        let properties = [CL_QUEUE_KERNEL_BATCHING_ARM, 0, CL_QUEUE_DEFERRED_FLUSH_ARM, 1, limit, units, 0];
        let queue = create!(rig.create_command_queue_with_properties(rig.context, device, properties.as_ptr()));
        ok!(rig.set_kernel_exec_info(kernel, CL_KERNEL_EXEC_INFO_WORKGROUP_BATCH_SIZE_MODIFIER_ARM, 4, pointer(&-2)));
        ok!(rig.set_kernel_exec_info(kernel, warp_limit, 4, pointer(&warps)));
        rig.wait(rig.launch(rig.own(queue, Sort::Queue), kernel, &[]));
        assert_eq!(rig.read(buffer), ramp(1));
        refused! { rig:
            create_command_queue_with_properties(rig.context, device, [limit, units + 1, 0].as_ptr())
                -> CL_INVALID_VALUE;
            create_command_queue_with_properties(rig.context, device, [CL_QUEUE_THROTTLE_KHR, 1, 0].as_ptr())
                -> CL_INVALID_VALUE;
            set_kernel_exec_info(kernel, warp_limit, 4, pointer(&(warps + 1))) => CL_INVALID_VALUE;
            set_kernel_exec_info(kernel, warp_limit, 8, pointer(&1u64)) => CL_INVALID_VALUE;
        }
    });
}

#[test]
fn an_opencl_1_2_device_makes_a_throttled_queue_through_the_extension() {
    Rig::run(device_with("1.2", "cl_khr_create_command_queue cl_khr_throttle_hints"), |rig| {
        let (device, throttle) = (rig.devices[0], CL_QUEUE_THROTTLE_KHR);
        let properties = [throttle, CL_QUEUE_THROTTLE_LOW_KHR.into(), 0];
        rig.own(
            create!(rig.create_command_queue_with_properties_khr(rig.context, device, properties.as_ptr())),
            Sort::Queue,
        );
        refused! { rig:
            create_command_queue_with_properties_khr(rig.context, device, [throttle, 3, 0].as_ptr())
                -> CL_INVALID_VALUE;
        }
    });
}

#[test]
fn a_demanded_sub_group_size_holds_in_every_query_and_in_the_launch() {
    let source = "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *out) {
        if (get_global_id(0) == 19)
            vstore3((int3)(get_max_sub_group_size(), get_num_sub_groups(), get_sub_group_size()), 0, out);
    }";
    Rig::run(profile("intel"), |rig| {
        let (device, buffer) = (rig.devices[0], rig.buffer());
        let (kernel, plain) = (rig.kernel(source, &[buffer]), rig.increment(buffer));
        let ask = |kernel, name, input: usize| {
            let (size, mut answer) = (size_of::<usize>(), 99usize);
            let (input, out) = (pointer(&input), (&raw mut answer).cast());
            ok!(rig.get_kernel_sub_group_info_khr(kernel, device, name, size, input, size, out, null_mut()));
            answer
        };
        assert_eq!([kernel, plain].map(|kernel| ask(kernel, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0)), [8, 0]);
        assert_eq!([4, 20].map(|local| ask(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local)), [8, 8]);
        assert_eq!(ask(kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 20), 3);
        assert_eq!(ask(kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3), 24);
        assert_eq!(query!(rig.get_kernel_work_group_info(kernel, device, CL_KERNEL_SPILL_MEM_SIZE_INTEL) as u64), [0]);
        enqueue!(rig.enqueue_nd_range_kernel(rig.queue, kernel, 1, null(), &20, &20));
        assert_eq!(rig.read(buffer)[..3], [8, 3, 4]);
    });
}
