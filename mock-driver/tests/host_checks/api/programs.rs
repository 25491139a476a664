//! Tests of the entry points for programs, kernels and launches.

use crate::rig::*;

legal! {
    building_and_linking |rig| {
        let (context, device, unbuilt) = (rig.context, &rig.devices[0], rig.source("kernel void k() {}"));
        let in_use = query!(rig.get_kernel_info(rig.increment(NONE), CL_KERNEL_PROGRAM) as usize)[0] as Handle;
        refused! { rig:
            create_program_with_source(context, 0, null_mut(), null()) -> CL_INVALID_VALUE;
            create_program_with_source(context, 1, &mut null(), null()) -> CL_INVALID_VALUE;
            create_program_with_binary(context, 1, device, &4, &mut b"junk".as_ptr(), null_mut()) -> CL_INVALID_BINARY;
            create_program_with_binary(context, 1, device, &0, &mut b"junk".as_ptr(), null_mut()) -> CL_INVALID_VALUE;
            create_program_with_built_in_kernels(context, 1, device, c"k".as_ptr()) -> CL_INVALID_VALUE;
            create_program_with_il(context, pointer(&0), 4) -> CL_INVALID_VALUE;
            build_program(unbuilt, 1, null(), null(), None, NONE) => CL_INVALID_VALUE;
            build_program(unbuilt, 1, &context, null(), None, NONE) => CL_INVALID_DEVICE;
            build_program(unbuilt, 0, null(), null(), None, context) => CL_INVALID_VALUE;
            build_program(unbuilt, 0, null(), c"-no-such-option".as_ptr(), None, NONE) => CL_INVALID_BUILD_OPTIONS;
            build_program(in_use, 0, null(), null(), None, NONE) => CL_INVALID_OPERATION;
            compile_program(unbuilt, 0, null(), null(), 1, null(), null_mut(), None, NONE) => CL_INVALID_VALUE;
            link_program(context, 0, null(), null(), 0, null(), None, NONE) -> CL_INVALID_VALUE;
            link_program(context, 0, null(), null(), 1, &unbuilt, None, NONE) -> CL_INVALID_OPERATION;
            link_program(context, 0, null(), c"-bad".as_ptr(), 1, &unbuilt, None, NONE) -> CL_INVALID_LINKER_OPTIONS;
            get_program_info(unbuilt, CL_PROGRAM_NUM_KERNELS, 0, NONE, &mut 0) => CL_INVALID_PROGRAM_EXECUTABLE;
            create_kernel(unbuilt, c"k".as_ptr()) -> CL_INVALID_PROGRAM_EXECUTABLE;
            create_kernel(in_use, c"other".as_ptr()) -> CL_INVALID_KERNEL_NAME;
            create_kernel(in_use, null()) -> CL_INVALID_VALUE;
            create_kernels_in_program(in_use, 0, &mut null_mut(), null_mut()) => CL_INVALID_VALUE;
        }
        let status = |program| query!(rig.get_program_build_info(program, *device, CL_PROGRAM_BUILD_STATUS) as i32)[0];
        assert_eq!([unbuilt, in_use].map(status), [CL_BUILD_NONE, CL_BUILD_SUCCESS]);
        assert_eq!(query!(rig.get_program_info(in_use, CL_PROGRAM_KERNEL_NAMES) as u8), b"k\0");
    };
    arguments |rig| {
        let source = "kernel void k(global int *a, local int *b, int c, write_only image2d_t d, sampler_t e) {}";
        let (kernel, buffer, image) = (rig.kernel(source, &[]), rig.buffer(), rig.image());
        let read_only =
            rig.own(create!(rig.create_image(rig.context, CL_MEM_READ_ONLY, &INT, &square(1), NONE)), Sort::Mem);
        let size = size_of::<Handle>();
        refused! { rig:
            set_kernel_arg(kernel, 5, 4, pointer(&0)) => CL_INVALID_ARG_INDEX;
            set_kernel_arg(kernel, 0, 1, pointer(&buffer)) => CL_INVALID_ARG_SIZE;
            set_kernel_arg(kernel, 0, size, pointer(&image)) => CL_INVALID_MEM_OBJECT;
            set_kernel_arg(kernel, 0, size, pointer(&1usize)) => CL_INVALID_MEM_OBJECT;
            set_kernel_arg(kernel, 1, 4, pointer(&0)) => CL_INVALID_ARG_VALUE;
            set_kernel_arg(kernel, 2, 4, NONE) => CL_INVALID_ARG_VALUE;
            set_kernel_arg(kernel, 3, size, pointer(&buffer)) => CL_INVALID_MEM_OBJECT;
            set_kernel_arg(kernel, 3, size, pointer(&read_only)) => CL_INVALID_ARG_VALUE;
            set_kernel_arg(kernel, 4, size, pointer(&buffer)) => CL_INVALID_SAMPLER;
            set_kernel_arg_svm_pointer(kernel, 9, NONE) => CL_INVALID_ARG_INDEX;
            set_kernel_exec_info(kernel, 0, 0, NONE) => CL_INVALID_VALUE;
            set_kernel_exec_info(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, usize::MAX - 7, pointer(&NONE))
                => CL_INVALID_VALUE;
            get_kernel_arg_info(kernel, 5, CL_KERNEL_ARG_NAME, 0, NONE, &mut 0) => CL_INVALID_ARG_INDEX;
        }
        ok!(rig.set_kernel_arg(kernel, 1, 100, NONE));
        assert_eq!(query!(rig.get_kernel_work_group_info(kernel, NONE, CL_KERNEL_LOCAL_MEM_SIZE) as u64), [100]);
    };
    launches |rig| {
        let (queue, kernel) = (rig.queue, rig.kernel("kernel void k() {}", &[]));
        let fixed = rig.kernel("__attribute__((reqd_work_group_size(2, 1, 1))) kernel void k() {}", &[]);
        let greedy = rig.kernel("kernel void k(local int *all) {}", &[]);
        ok!(rig.set_kernel_arg(greedy, 0, usize::MAX, NONE));
        refused! { rig:
            enqueue_nd_range_kernel(queue, kernel, 0, null(), &1, null()) .. CL_INVALID_WORK_DIMENSION;
            enqueue_nd_range_kernel(queue, kernel, u32::MAX, null(), &1, null()) .. CL_INVALID_WORK_DIMENSION;
            enqueue_nd_range_kernel(queue, kernel, 1, &usize::MAX, &2, null()) .. CL_INVALID_GLOBAL_OFFSET;
            enqueue_nd_range_kernel(queue, kernel, 1, null(), &3, &2) .. CL_INVALID_WORK_GROUP_SIZE;
            enqueue_nd_range_kernel(queue, kernel, 1, null(), &3, &0) .. CL_INVALID_WORK_GROUP_SIZE;
            enqueue_nd_range_kernel(queue, kernel, 2, null(), [64; 2].as_ptr(), [64; 2].as_ptr())
                .. CL_INVALID_WORK_GROUP_SIZE;
            enqueue_nd_range_kernel(queue, fixed, 1, null(), &4, &4) .. CL_INVALID_WORK_GROUP_SIZE;
            enqueue_task(queue, fixed) .. CL_INVALID_WORK_GROUP_SIZE;
            enqueue_task(queue, greedy) .. CL_OUT_OF_RESOURCES;
        }
        rig.wait(enqueue!(rig.enqueue_nd_range_kernel(queue, kernel, 1, null(), &0, null())));
    };
}

#[test]
fn a_kernel_runs_only_on_the_devices_that_it_was_built_for() {
    Rig::run(Simulator::builder().devices(2), |rig| {
        let (program, second) = (rig.source("kernel void k() {}"), rig.devices[1]);
        ok!(rig.build_program(program, 1, &second, null(), None, NONE));
        let kernel = rig.own(create!(rig.create_kernel(program, c"k".as_ptr())), Sort::Kernel);
        refused! { rig: enqueue_task(rig.queue, kernel) .. CL_INVALID_PROGRAM_EXECUTABLE; }
        let queue = rig.own(create!(rig.create_command_queue(rig.context, second, 0)), Sort::Queue);
        rig.wait(enqueue!(rig.enqueue_task(queue, kernel)));
    });
}
