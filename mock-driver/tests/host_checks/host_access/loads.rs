//! Tests of loads by the host from whole pages, and from the simulator's own allocations.

use clrig_mock::Grade;

use super::{MANY, Pages, load, verdicts};
use crate::rig::*;

pub fn download_all(rig: &Rig, target: *mut i32) -> Handle {
    let buffer = rig.buffer_with(CL_MEM_COPY_HOST_PTR, 4 * MANY, pointer(&[7; MANY]));
    enqueue!(rig.enqueue_read_buffer(rig.queue, buffer, CL_FALSE, 0, 4 * MANY, target.cast()))
}

/// Gives the int that is loaded after `end` in the defective twin, and before it in the legal one.
fn load_around(rig: &Rig, view: Handle, end: impl FnOnce()) -> i32 {
    let early = (!rig.bad).then(|| load(view.cast(), 9));
    end();
    early.unwrap_or_else(|| load(view.cast(), 9))
}

/// Gives the int that is loaded before the wait in the defective twin, and after it in the legal one.
fn load_around_wait(rig: &Rig, start: *const i32, event: Handle) -> i32 {
    let early = rig.bad.then(|| load(start, 9000));
    rig.wait(event);
    early.unwrap_or_else(|| load(start, 9000))
}

fn read_after_a_kernel(rig: &Rig) {
    let host = Pages::leaked();
    let buffer = rig.buffer_over(host);
    rig.run_kernel(rig.increment(buffer), MANY);
    rig.with_mapped(buffer, CL_MAP_READ, 4 * MANY, || assert_eq!(load(host.as_ptr(), 5000), 5001));
}

twins! { "loads"
    HostRace a_download_before_its_wait |rig| {
        let target = Pages::leaked().as_mut_ptr();
        let read = rig.flushed(download_all(rig, target));
        rig.expect(&[load_around_wait(rig, target, read)], &[7]);
        assert_eq!(load(target, 9000), 7);
    };
    HostRace a_download_that_is_never_waited_for |rig| {
        let target = Pages::leaked().as_mut_ptr();
        download_all(rig, target);
        if rig.bad {
            load(target, 1);
        }
    };
    HostRace a_download_that_another_thread_reads |rig| {
        let target = Pages::leaked();
        let read = download_all(rig, target.as_mut_ptr());
        if !rig.bad {
            rig.wait(read);
        }
        std::thread::scope(|scope| _ = scope.spawn(|| load(target.as_ptr(), 77)));
        rig.wait(read);
    };
    Mapping a_map_before_its_wait |rig| {
        let buffer = rig.buffer();
        let view = rig.map(buffer, !rig.bad, CL_MAP_READ);
        rig.expect(&[load(view.cast(), 21)], &[21]);
        ok!(rig.finish(rig.queue));
        rig.unmap(buffer, view);
    };
    Mapping a_mapping_after_its_unmap_is_enqueued |rig| {
        let buffer = rig.buffer();
        let view = rig.map(buffer, true, CL_MAP_READ | CL_MAP_WRITE);
        assert_eq!(load_around(rig, view, || _ = rig.unmap(buffer, view)), 9);
        assert_eq!(rig.read(buffer), ramp(0));
    };
    Mapping a_mapping_after_its_unmap_is_complete |rig| {
        let buffer = rig.buffer();
        let view = rig.map(buffer, true, CL_MAP_READ);
        rig.expect(&[load_around(rig, view, || rig.wait(rig.unmap(buffer, view)))], &[9]);
    };
    UseAfterRelease svm_after_it_is_freed |rig| {
        let svm = rig.svm(CL_MEM_SVM_FINE_GRAIN_BUFFER);
        load_around(rig, svm, || rig.release(svm));
    };
    Mapping a_host_pointer_after_a_kernel read_after_a_kernel;
    Mapping a_host_pointer_before_its_map_is_waited_for |rig| {
        let host = Pages::leaked();
        let buffer = rig.buffer_over(host);
        rig.fill(rig.queue, buffer, 0..4 * MANY, &[]);
        let (blocking, flags, size) = (cl_bool::from(!rig.bad), CL_MAP_READ, 4 * MANY);
        let view = create!(rig.enqueue_map_buffer(rig.queue, buffer, blocking, flags, 0, size, 0, null(), null_mut()));
        ok!(rig.flush(rig.queue));
        assert_eq!(load(host.as_ptr(), 3000), 0);
        rig.wait(rig.unmap(buffer, view));
    };
    HostRace a_host_pointer_that_is_read_into_itself |rig| {
        let host = Pages::leaked().as_mut_ptr();
        let buffer = rig.buffer_with(CL_MEM_USE_HOST_PTR, 4 * MANY, host.cast());
        rig.fill(rig.queue, buffer, 0..4 * MANY, &[]);
        let read = enqueue!(rig.enqueue_read_buffer(rig.queue, buffer, CL_FALSE, 0, 4 * MANY, host.cast()));
        assert_eq!(load_around_wait(rig, host, rig.flushed(read)), 0);
    };
    Mapping a_host_pointer_outside_the_mapped_part |rig| {
        let host = Pages::leaked();
        let buffer = rig.buffer_over(host);
        rig.fill(rig.queue, buffer, 0..4 * MANY, &[]);
        let view = rig.map_part(buffer, CL_MAP_READ, 0..if rig.bad { 2 * MANY } else { 4 * MANY });
        assert_eq!(load(host.as_ptr(), MANY - 1), 0);
        rig.unmap(buffer, view);
    };
    Mapping a_host_pointer_that_is_uploaded_elsewhere |rig| {
        let host = Pages::leaked();
        let buffer = rig.buffer_over(host);
        rig.run_kernel(rig.increment(buffer), MANY);
        rig.with_mapped(buffer, CL_MAP_READ, SIZE, || rig.wait(rig.upload(rig.queue, rig.buffer(), host.as_ptr())));
    };
    Mapping coarse_svm_after_a_fill |rig| {
        let svm = rig.svm(0);
        rig.wait(enqueue!(rig.enqueue_svm_mem_fill(rig.queue, svm, pointer(&3), 4, SIZE)));
        rig.with_svm_mapped(svm, CL_MAP_READ, || assert_eq!(load(svm.cast(), 17), 3));
    };
}

legal! {
    the_input_of_a_kernel_is_read |rig| {
        let host = Pages::leaked();
        let copied = rig.launch(rig.queue, rig.copier(rig.buffer_over(host), rig.buffer()), &[]);
        assert_eq!(load(host.as_ptr(), 0), 0);
        rig.wait(copied);
        assert_eq!(load(host.as_ptr(), 1), 1);
    };
    the_part_that_the_device_did_not_write_is_read |rig| {
        let host = Pages::leaked();
        rig.run_kernel(rig.increment(rig.buffer_over(host)), MANY / 2);
        assert_eq!(load(host.as_ptr(), MANY / 2), MANY as i32 / 2);
    };
    the_memory_is_read_after_a_map_and_its_unmap |rig| {
        let host = Pages::leaked();
        let buffer = rig.buffer_over(host);
        rig.run_kernel(rig.increment(buffer), MANY);
        rig.with_mapped(buffer, CL_MAP_READ, 4 * MANY, || ());
        assert!(host.iter().copied().eq(1..=MANY as i32));
    };
    fine_grained_svm_needs_no_map |rig| {
        let svm = rig.svm(CL_MEM_SVM_FINE_GRAIN_BUFFER);
        ints(svm).fill(4);
        rig.run_kernel(rig.increment_svm(svm), COUNT);
        assert_eq!(ints(svm), [5; COUNT]);
    };
}

#[test]
fn a_device_with_unified_memory_forgives_a_missing_map() {
    assert_eq!(verdicts("nvidia", read_after_a_kernel), [(Kind::Mapping, Grade::Defect)]);
    assert_eq!(verdicts("intel", read_after_a_kernel), [(Kind::Mapping, Grade::Hazard)]);
}

#[test]
fn a_mistake_late_in_a_loop_is_found_if_it_goes_on() {
    let verdicts = verdicts("default", |rig| {
        let buffer = rig.buffer();
        for round in 0..600 {
            let view = rig.map(buffer, true, CL_MAP_READ);
            rig.wait(rig.unmap(buffer, view));
            if round > 300 {
                load(view.cast(), 0);
            }
        }
    });
    assert_eq!(verdicts, [(Kind::Mapping, Grade::Defect)]);
}
