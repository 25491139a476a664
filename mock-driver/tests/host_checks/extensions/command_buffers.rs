//! Tests of `cl_khr_command_buffer`.

use crate::rig::*;

/// Records a command after some sync points, and gives its own.
macro_rules! record {
    ($rig:ident.$method:ident($buffer:expr $(, $argument:expr)*) $(after $points:expr)?) => {{
        let (points, mut point) = ([$(&$points[..],)? &[] as &[u32]].concat(), 0);
        ok!($rig.$method($buffer, NONE, null(), $($argument,)* points.len() as u32, list(&points), &mut point,
            null_mut()));
        point
    }};
}

impl Rig {
    fn command_buffer(&self, queue: Handle) -> Handle {
        self.own(create!(self.create_command_buffer(1, &queue, null())), Sort::CommandBuffer)
    }

    fn record_launch(&self, commands: Handle, kernel: Handle, after: &[u32]) -> u32 {
        record!(self.command_nd_range_kernel(commands, kernel, 1, null(), &COUNT, null()) after after)
    }

    fn record_fill(&self, commands: Handle, buffer: Handle, value: i32, after: &[u32]) -> u32 {
        record!(self.command_fill_buffer(commands, buffer, pointer(&value), 4, 0, SIZE) after after)
    }

    /// Makes a finalized command buffer with one launch.
    fn launching(&self, queue: Handle, kernel: Handle) -> Handle {
        let commands = self.command_buffer(queue);
        self.record_launch(commands, kernel, &[]);
        ok!(self.finalize_command_buffer(commands));
        commands
    }

    fn submit(&self, commands: Handle, after: &[Handle]) -> Handle {
        enqueue!(self.enqueue_command_buffer(0, null(), commands) after after)
    }

    fn finalize_and_run(&self, commands: Handle) {
        ok!(self.finalize_command_buffer(commands));
        self.wait(self.submit(commands, &[]));
    }
}

twins! { "command_buffers"
    QueueRace two_commands_with_no_sync_point |rig| {
        let (commands, buffer) = (rig.command_buffer(rig.out_of_order()), rig.buffer());
        let filled = rig.record_fill(commands, buffer, 7, &[]);
        rig.record_launch(commands, rig.increment(buffer), &[filled][usize::from(rig.bad)..]);
        rig.finalize_and_run(commands);
        rig.expect(&rig.read(buffer), &[8; COUNT]);
    };
    QueueRace an_in_order_queue_does_not_order_what_was_recorded_out_of_order |rig| {
        let commands = rig.command_buffer(if rig.bad { rig.out_of_order() } else { rig.queue });
        let buffer = rig.buffer();
        rig.record_fill(commands, buffer, 1, &[]);
        rig.record_fill(commands, buffer, 2, &[]);
        ok!(rig.finalize_command_buffer(commands));
        let queue = if rig.bad { rig.queue } else { rig.out_of_order() };
        rig.wait(enqueue!(rig.enqueue_command_buffer(1, &queue, commands)));
        rig.expect(&rig.read(buffer), &[2; COUNT]);
    };
    QueueRace a_barrier_with_a_list_waits_only_for_that |rig| {
        let (commands, buffer) = (rig.command_buffer(rig.out_of_order()), rig.buffer());
        rig.record_fill(commands, buffer, 1, &[]);
        let unrelated = rig.record_fill(commands, rig.buffer(), 1, &[]);
        record!(rig.command_barrier_with_wait_list(commands) after [unrelated][usize::from(!rig.bad)..]);
        rig.record_fill(commands, buffer, 2, &[]);
        rig.finalize_and_run(commands);
    };
    QueueRace a_command_buffer_and_another_queue |rig| {
        let buffer = rig.buffer();
        let done = rig.submit(rig.launching(rig.queue, rig.increment(buffer)), &[]);
        rig.fill(rig.new_queue(0), buffer, 0..4, &[done][usize::from(rig.bad)..]);
    };
    QueueRace simultaneous_use_even_of_commands_that_touch_nothing |rig| {
        let commands = rig.launching(rig.out_of_order(), rig.kernel("kernel void k() {}", &[]));
        let first = rig.submit(commands, &[]);
        rig.submit(commands, &[first][usize::from(rig.bad)..]);
    };
    OutOfBounds a_recorded_kernel_overruns |rig| {
        let buffer = rig.buffer();
        let buffer = if rig.bad { rig.sub_buffer(buffer, 0, SIZE - 4) } else { buffer };
        rig.submit(rig.launching(rig.queue, rig.increment(buffer)), &[]);
    };
    Mapping a_recorded_fill_of_mapped_memory |rig| {
        let (commands, buffer) = (rig.command_buffer(rig.queue), rig.buffer());
        let view = rig.map(buffer, true, CL_MAP_READ);
        rig.record_fill(commands, buffer, 1, &[]);
        if rig.bad {
            rig.finalize_and_run(commands);
        }
        rig.unmap(buffer, view);
    };
    UseAfterRelease a_kernels_argument_is_not_kept |rig| {
        let buffer = rig.buffer();
        let kernel = rig.increment(buffer);
        let commands = rig.launching(rig.queue, kernel);
        rig.release(if rig.bad { buffer } else { kernel });
        rig.submit(commands, &[]);
    };
    UseAfterRelease svm_is_not_kept |rig| {
        let (commands, [filled, other]) = (rig.command_buffer(rig.queue), [rig.svm(0), rig.svm(0)]);
        record!(rig.command_svm_mem_fill(commands, filled, pointer(&1), 4, SIZE));
        ok!(rig.finalize_command_buffer(commands));
        rig.release(if rig.bad { filled } else { other });
        rig.submit(commands, &[]);
        ok!(rig.finish(rig.queue));
    };
    Leak a_command_buffer |rig| {
        let commands = rig.command_buffer(rig.queue);
        ok!(rig.retain_command_buffer(commands));
        if !rig.bad {
            ok!(rig.release_command_buffer(commands));
        }
    };
}

legal! {
    each_command_passes_the_data_on_and_keeps_its_objects |rig| {
        let (commands, first) = (rig.command_buffer(rig.queue), rig.buffer());
        let ([second, third, last], [image, other]) = ([(); 3].map(|()| rig.buffer()), [rig.image(), rig.image()]);
        let (zero, whole, row) = ([0; 3], [8, 8, 1], [8, 1, 1]);
        let (zero, rows) = (zero.as_ptr(), [32, 8, 1]);
        rig.record_launch(commands, rig.increment(first), &[]);
        record!(rig.command_copy_buffer(commands, first, second, 0, 0, SIZE));
        record!(rig.command_copy_buffer_to_image(commands, second, image, 0, zero, whole.as_ptr()));
        record!(rig.command_fill_image(commands, image, pointer(&[-1; 4]), zero, row.as_ptr()));
        record!(rig.command_copy_image(commands, image, other, zero, zero, whole.as_ptr()));
        record!(rig.command_copy_image_to_buffer(commands, other, third, zero, whole.as_ptr(), 0));
        record!(rig.command_copy_buffer_rect(commands, third, last, zero, zero, rows.as_ptr(), 0, 0, 0, 0));
        [second, third, image, other].into_iter().for_each(|object| rig.release(object));
        ok!(rig.finalize_command_buffer(commands));
        assert_eq!(rig.read(last), ramp(0));
        rig.submit(commands, &[]);
        rig.submit(commands, &[]);
        rig.release(commands);
        assert_eq!(rig.read(last), [&[-1; 8], &ramp(2)[8..]].concat());
    };
    svm_is_filled_and_copied |rig| {
        let commands = rig.command_buffer(rig.queue);
        let [from, to] = [(); 2].map(|()| rig.svm(CL_MEM_SVM_FINE_GRAIN_BUFFER));
        record!(rig.command_svm_mem_fill(commands, from, pointer(&5), 4, SIZE));
        record!(rig.command_svm_memcpy(commands, to, from, SIZE));
        rig.finalize_and_run(commands);
        assert_eq!(ints(to), [5; COUNT]);
    };
    a_launch_keeps_the_arguments_that_it_was_recorded_with |rig| {
        let (recorded, later) = (rig.buffer(), rig.buffer());
        let kernel = rig.increment(recorded);
        let commands = rig.launching(rig.queue, kernel);
        rig.set(kernel, 0, &later);
        rig.submit(commands, &[]);
        assert_eq!([rig.read(recorded), rig.read(later)], [ramp(1), ramp(0)]);
    };
    a_failed_event_stops_every_command |rig| {
        let (buffer, gate) = (rig.buffer(), rig.user_event());
        let done = rig.submit(rig.launching(rig.queue, rig.increment(buffer)), &[gate]);
        ok!(rig.set_user_event_status(gate, -1));
        assert_eq!(call!(rig.wait_for_events(1, &done)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!(rig.read(buffer), ramp(0));
    };
    queries |rig| {
        let (queue, properties) = (rig.new_queue(CL_QUEUE_PROFILING_ENABLE), [CL_COMMAND_BUFFER_FLAGS_KHR, 0, 0]);
        let commands = rig.own(create!(rig.create_command_buffer(1, &queue, properties.as_ptr())), Sort::CommandBuffer);
        let number = |name| query!(rig.get_command_buffer_info(commands, name) as u32)[0];
        let handle = |name| query!(rig.get_command_buffer_info(commands, name) as usize)[0] as Handle;
        assert_eq!(number(CL_COMMAND_BUFFER_STATE_KHR), CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
        ok!(rig.finalize_command_buffer(commands));
        let done = rig.submit(commands, &[]);
        assert_eq!(number(CL_COMMAND_BUFFER_STATE_KHR), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
        assert_eq!([CL_COMMAND_BUFFER_NUM_QUEUES_KHR, CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR].map(number), [1, 1]);
        assert_eq!([CL_COMMAND_BUFFER_QUEUES_KHR, CL_COMMAND_BUFFER_CONTEXT_KHR].map(handle), [queue, rig.context]);
        let given = query!(rig.get_command_buffer_info(commands, CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR) as u64);
        assert_eq!(given, properties);
        assert_eq!(query!(rig.get_event_info(done, CL_EVENT_COMMAND_TYPE) as u32), [CL_COMMAND_COMMAND_BUFFER_KHR]);
        rig.wait(done);
        let stages = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END;
        assert!(stages.map(|stage| query!(rig.get_event_profiling_info(done, stage) as u64)[0]).is_sorted());
    };
}

#[test]
fn errors() {
    Rig::run(Simulator::builder().devices(2), |rig| {
        let (open, other) = (rig.command_buffer(rig.queue), rig.command_buffer(rig.queue));
        let (buffer, svm, mut on_host) = (rig.buffer(), rig.svm(0), 0);
        let (foreign_point, closed) =
            (rig.record_fill(other, buffer, 0, &[]), rig.launching(rig.queue, rig.increment(buffer)));
        rig.record_fill(open, buffer, 0, &[]);
        let queue_on = |context, device| rig.own(create!(rig.create_command_queue(context, device, 0)), Sort::Queue);
        let (queue, flags, none) = (&rig.queue, CL_COMMAND_BUFFER_FLAGS_KHR, null_mut());
        refused! { rig:
            create_command_buffer(0, queue, null()) -> CL_INVALID_VALUE;
            create_command_buffer(2, [rig.queue; 2].as_ptr(), null()) -> CL_INVALID_VALUE;
            create_command_buffer(1, &buffer, null()) -> CL_INVALID_COMMAND_QUEUE;
            create_command_buffer(1, queue, [flags, 8, 0].as_ptr()) -> CL_INVALID_VALUE;
            create_command_buffer(1, queue, [flags, CL_COMMAND_BUFFER_MUTABLE_KHR, 0].as_ptr()) -> CL_INVALID_PROPERTY;
            finalize_command_buffer(closed) => CL_INVALID_OPERATION;
            finalize_command_buffer(buffer) => CL_INVALID_COMMAND_BUFFER_KHR;
            command_barrier_with_wait_list(closed, NONE, null(), 0, null(), none, null_mut()) => CL_INVALID_OPERATION;
            command_barrier_with_wait_list(open, *queue, null(), 0, null(), none, null_mut())
                => CL_INVALID_COMMAND_QUEUE;
            command_barrier_with_wait_list(open, NONE, [1, 1, 0].as_ptr(), 0, null(), none, null_mut())
                => CL_INVALID_VALUE;
            command_barrier_with_wait_list(open, NONE, null(), 0, null(), none, &mut null_mut()) => CL_INVALID_VALUE;
            command_barrier_with_wait_list(open, NONE, null(), 1, null(), none, null_mut())
                => CL_INVALID_SYNC_POINT_WAIT_LIST_KHR;
            command_barrier_with_wait_list(open, NONE, null(), 1, &foreign_point, none, null_mut())
                => CL_INVALID_SYNC_POINT_WAIT_LIST_KHR;
            command_copy_buffer(open, NONE, null(), buffer, buffer, 0, 4, 8, 0, null(), none, null_mut())
                => CL_MEM_COPY_OVERLAP;
            command_svm_memcpy(open, NONE, null(), (&raw mut on_host).cast(), svm, 4, 0, null(), none, null_mut())
                => CL_INVALID_VALUE;
            enqueue_command_buffer(0, null(), open) .. CL_INVALID_OPERATION;
            enqueue_command_buffer(0, queue, closed) .. CL_INVALID_VALUE;
            enqueue_command_buffer(1, &queue_on(rig.context, rig.devices[1]), closed) .. CL_INVALID_DEVICE;
            enqueue_command_buffer(1, &queue_on(rig.new_context(), rig.devices[0]), closed) .. CL_INVALID_CONTEXT;
            enqueue_command_buffer(1, &rig.new_queue(CL_QUEUE_RECORDABLE_QCOM), closed)
                .. CL_INCOMPATIBLE_COMMAND_QUEUE_KHR;
        }
    });
}
