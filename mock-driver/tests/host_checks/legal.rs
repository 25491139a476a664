//! Tests that legal programs draw no finding, even those that a careless check would blame.

use crate::rig::*;

legal! {
    a_c_program_may_cast_const_away |rig| {
        let buffer = rig.buffer();
        let source = "kernel void k(global const int *x) { ((global int *)x)[get_global_id(0)] += 1; }";
        rig.launch(rig.queue, rig.kernel(source, &[buffer]), &[]);
        assert_eq!(rig.read(buffer), ramp(1));
    };
    two_queues_read_the_same_buffer |rig| {
        let (other, input, copies) = (rig.new_queue(0), rig.buffer(), [rig.buffer(), rig.buffer()]);
        rig.launch(rig.queue, rig.copier(input, copies[0]), &[]);
        rig.wait(rig.launch(other, rig.copier(input, copies[1]), &[]));
        assert_eq!(copies.map(|copy| rig.read(copy)), [ramp(0), ramp(0)]);
    };
    two_kernels_write_alternate_bytes |rig| {
        let (queue, buffer) = (rig.out_of_order(), rig.buffer());
        let source = "kernel void k(global char *out, int odd) { out[4 * get_global_id(0) + odd] = 1; }";
        let kernel = rig.kernel(source, &[buffer]);
        for odd in 0..2 {
            rig.set(kernel, 1, &odd);
            rig.launch(queue, kernel, &[]);
        }
        ok!(rig.finish(queue));
        assert_eq!(rig.read(buffer), [0x101; COUNT]);
    };
    a_kernel_does_not_touch_the_argument_that_another_queue_writes |rig| {
        let (other, unused) = (rig.new_queue(0), rig.buffer());
        rig.launch(rig.queue, rig.kernel("kernel void k(global int *unused) {}", &[unused]), &[]);
        rig.fill(other, unused, 0..SIZE, &[]);
    };
    order_passes_through_a_third_queue |rig| {
        let (middle, last, buffer) = (rig.new_queue(0), rig.out_of_order(), rig.buffer());
        let kernel = rig.increment(buffer);
        rig.launch(rig.queue, kernel, &[]);
        let marker = rig.flushed(enqueue!(rig.enqueue_marker_with_wait_list(rig.queue)));
        enqueue!(rig.enqueue_barrier_with_wait_list(middle) after [marker]);
        rig.wait(rig.launch(last, kernel, &[rig.flushed(rig.fill(middle, rig.buffer(), 0..4, &[]))]));
        assert_eq!(rig.read(buffer), ramp(2));
    };
    polling_is_a_wait |rig| {
        let (buffer, mut target) = (rig.buffer(), ramp(9));
        let read = rig.flushed(rig.download(rig.new_queue(0), buffer, target.as_mut_ptr()));
        while rig.status(read) != CL_COMPLETE {}
        assert_eq!(target, ramp(0));
        rig.fill(rig.queue, buffer, 0..SIZE, &[]);
    };
    a_user_event_is_set_after_a_wait |rig| {
        let (gate, buffer) = (rig.user_event(), rig.buffer());
        let kernel = rig.increment(buffer);
        rig.launch(rig.queue, kernel, &[gate]);
        rig.wait(rig.launch(rig.new_queue(0), kernel, &[]));
        ok!(rig.set_user_event_status(gate, CL_COMPLETE));
        assert_eq!(rig.read(buffer), ramp(2));
    };
    a_later_blocking_call_ends_earlier_transfers |rig| {
        let (buffer, mut source, mut target) = (rig.buffer(), ramp(3), ramp(0));
        rig.upload(rig.queue, buffer, source.as_ptr());
        rig.download(rig.queue, buffer, target.as_mut_ptr());
        rig.read(rig.buffer());
        source.fill(0);
        assert_eq!(target, ramp(3));
    };
    one_array_goes_up_and_comes_back |rig| {
        let (buffer, mut data) = (rig.buffer(), ramp(3));
        rig.upload(rig.queue, buffer, data.as_ptr());
        rig.launch(rig.queue, rig.increment(buffer), &[]);
        rig.wait(rig.download(rig.queue, buffer, data.as_mut_ptr()));
        assert_eq!(data, ramp(4));
    };
    a_download_feeds_an_upload |rig| {
        let (target, mut relay) = (rig.buffer_with(0, SIZE, NONE), ramp(9));
        rig.download(rig.queue, rig.buffer(), relay.as_mut_ptr());
        rig.upload(rig.queue, target, relay.as_ptr());
        assert_eq!(rig.read(target), ramp(0));
    };
    one_array_is_uploaded_on_two_queues |rig| {
        let (other, buffers, source) = (rig.new_queue(0), [rig.buffer(), rig.buffer()], ramp(7));
        rig.upload(rig.queue, buffers[0], source.as_ptr());
        rig.wait(rig.upload(other, buffers[1], source.as_ptr()));
        assert_eq!(buffers.map(|buffer| rig.read(buffer)), [ramp(7), ramp(7)]);
    };
    everything_is_released_while_a_command_needs_it |rig| {
        let (queue, gate, input, output) =
            (rig.new_queue(0), rig.user_event(), rig.buffer(), rig.buffer_with(0, SIZE, NONE));
        let kernel = rig.copier(input, output);
        let done = rig.launch(queue, kernel, &[gate]);
        for handle in [kernel, input, queue] {
            rig.release(handle);
        }
        ok!(rig.set_user_event_status(gate, CL_COMPLETE));
        rig.release(gate);
        rig.wait(done);
        assert_eq!(rig.read(output), ramp(0));
    };
    the_context_is_released_first |rig| {
        let buffer = rig.buffer();
        rig.release(rig.context);
        let context = query!(rig.get_mem_object_info(buffer, CL_MEM_CONTEXT) as usize)[0] as Handle;
        assert_eq!(query!(rig.get_context_info(context, CL_CONTEXT_NUM_DEVICES) as u32), [1]);
        assert_eq!(rig.read(buffer), ramp(0));
    };
    a_released_argument_is_replaced_before_the_launch |rig| {
        let (old, new) = (rig.buffer(), rig.buffer());
        let kernel = rig.increment(old);
        rig.release(old);
        rig.set(kernel, 0, &new);
        rig.launch(rig.queue, kernel, &[]);
        assert_eq!(rig.read(new), ramp(1));
    };
    a_kernel_reads_what_is_mapped_twice_for_reading |rig| {
        let (input, output) = (rig.buffer(), rig.buffer_with(0, SIZE, NONE));
        let views = [(); 2].map(|()| rig.map(input, true, CL_MAP_READ));
        rig.launch(rig.queue, rig.copier(input, output), &[]);
        assert_eq!(rig.read(output), ints(views[1]));
        for view in views {
            rig.unmap(input, view);
        }
    };
    a_command_uses_the_sibling_of_a_mapped_sub_buffer |rig| {
        let buffer = rig.buffer();
        let [front, back] = [0, 128].map(|origin| rig.sub_buffer(buffer, origin, 128));
        let view = rig.map_part(back, CL_MAP_WRITE, 0..128);
        rig.wait(rig.fill(rig.queue, front, 0..128, &[]));
        rig.unmap(back, view);
        assert_eq!(rig.read(buffer)[31..33], [0, 32]);
    };
    a_pinned_buffer_stages_transfers |rig| {
        let (pinned, buffer) = (rig.buffer_with(CL_MEM_ALLOC_HOST_PTR, SIZE, NONE), rig.buffer());
        let view = rig.map(pinned, true, CL_MAP_READ | CL_MAP_WRITE);
        ints(view).copy_from_slice(&ramp(4));
        rig.upload(rig.queue, buffer, view.cast());
        rig.launch(rig.queue, rig.increment(buffer), &[]);
        rig.download(rig.queue, buffer, view.cast());
        rig.unmap(pinned, view);
        assert_eq!(rig.read(pinned), ramp(5));
    };
    a_buffer_is_read_into_its_own_host_memory |rig| {
        let mut own = ramp(0);
        let buffer = rig.buffer_with(CL_MEM_USE_HOST_PTR, SIZE, own.as_mut_ptr().cast());
        rig.launch(rig.queue, rig.increment(buffer), &[]);
        rig.wait(rig.download(rig.queue, buffer, own.as_mut_ptr()));
        assert_eq!(own, ramp(1));
        assert_eq!(rig.read(buffer), ramp(1));
    };
    a_buffer_that_was_never_written_is_copied_and_read |rig| {
        let (fresh, copy) = (rig.buffer_with(0, SIZE, NONE), rig.buffer());
        enqueue!(rig.enqueue_copy_buffer(rig.queue, fresh, copy, 0, 0, SIZE));
        assert!(!rig.read(copy).contains(&0));
    };
    svm_is_freed_by_the_queue_that_uses_it |rig| {
        let mut svm = rig.svm(0);
        rig.disown(svm);
        enqueue!(rig.enqueue_svm_mem_fill(rig.queue, svm, pointer(&0), 4, SIZE));
        enqueue!(rig.enqueue_svm_free(rig.queue, 1, &mut svm, None, NONE));
    };
    a_failed_user_event_cancels_what_waits_for_it |rig| {
        let (gate, buffer) = (rig.user_event(), rig.buffer());
        let cancelled = rig.launch(rig.queue, rig.increment(buffer), &[gate]);
        ok!(rig.set_user_event_status(gate, -1));
        assert_eq!(call!(rig.wait_for_events(1, &cancelled)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!(rig.read(buffer), ramp(0));
    };
    probing_is_not_reported |rig| {
        assert_eq!(call!(rig.get_device_ids(NONE, CL_DEVICE_TYPE_CPU, 0, null_mut(), &mut 0)), CL_DEVICE_NOT_FOUND);
        assert_eq!(call!(rig.get_device_info(rig.devices[0], 0x4000, 0, NONE, &mut 0)), CL_INVALID_VALUE);
        let program = rig.source("this does not compile");
        assert_eq!(call!(rig.build_program(program, 0, null(), null(), None, NONE)), CL_BUILD_PROGRAM_FAILURE);
    };
}

/// Enqueues random graphs of fills on several queues, and compares the verdict with the graph's transitive closure.
#[test]
fn a_race_is_reported_exactly_when_the_graph_leaves_one_open() {
    let mut verdicts = [0; 2];
    for seed in 0..400 {
        let (rig, mut random) =
            (Rig::new(Simulator::builder().seed(seed).allow(Kind::MissingFlush)), fastrand::Rng::with_seed(seed));
        let (queues, buffer) = ([rig.queue, rig.new_queue(0), rig.out_of_order(), rig.out_of_order()], rig.buffer());
        // Each command has its event, its queue, and a bit for each command that it follows. Command n writes byte n.
        let mut commands: Vec<(Handle, usize, u64)> = Vec::new();
        let (mut known, mut has_race, count) = (0, false, random.usize(2..64));
        for byte in 0..count {
            let (queue, mut before, mut after) = (random.usize(..4), known, Vec::new());
            let odds = [1000, 1000, 20, 3][random.usize(..4)];
            for (index, &(event, its_queue, its_before)) in commands.iter().enumerate() {
                let is_listed = random.usize(..odds) == 0;
                after.extend(is_listed.then_some(event));
                before |= u64::from(is_listed || (its_queue == queue && queue < 2)) * (its_before | 1 << index);
            }
            // The last command writes the byte of an earlier one instead, which is a race unless it follows that one.
            let byte = if byte == count - 1 { random.usize(..byte) } else { byte };
            has_race = before & 1 << byte == 0;
            commands.push((rig.fill(queues[queue], buffer, byte..byte + 1, &after), queue, before));
            let index = random.usize(..commands.len());
            match random.usize(..40) {
                0..4 => ok!(rig.flush(queues[queue])),
                4 => {
                    rig.wait(commands[index].0);
                    known |= commands[index].2 | 1 << index;
                }
                _ => {}
            }
        }
        let findings = rig.finish();
        assert_eq!(!findings.is_empty(), has_race, "seed {seed}:\n{}", rendered(&findings));
        verdicts[usize::from(has_race)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 50), "{verdicts:?}");
}
