//! Tests of stores by the host to memory that needs a map.

use clrig_mock::Grade;

use super::{Pages, verdicts};
use crate::rig::*;

/// Makes a buffer over fresh memory that holds `ramp(0)`, and has the device use it once.
fn used_buffer(rig: &Rig) -> (Handle, &'static mut [i32]) {
    let host = &mut Pages::leaked()[..COUNT];
    let buffer = rig.buffer_over(host);
    rig.run_kernel(rig.copier(buffer, rig.buffer()), COUNT);
    (buffer, host)
}

fn new_input(rig: &Rig) {
    let ((buffer, host), output) = (used_buffer(rig), rig.buffer());
    rig.with_mapped(buffer, CL_MAP_WRITE, SIZE, || host.copy_from_slice(&ramp(5)));
    rig.run_kernel(rig.copier(buffer, output), COUNT);
    assert_eq!(rig.read(output), ramp(5));
}

twins! { "stores"
    Mapping new_input_for_a_kernel new_input;
    Mapping a_store_after_the_unmap |rig| {
        let (buffer, host) = used_buffer(rig);
        let view = rig.map(buffer, true, CL_MAP_WRITE);
        host[1] = -1;
        rig.unmap(buffer, view);
        if rig.bad {
            host[40] = -1;
        }
        rig.read(buffer);
    };
    Mapping a_store_beside_the_mapped_part |rig| {
        let (buffer, host) = used_buffer(rig);
        let view = rig.map_part(buffer, CL_MAP_WRITE, 0..128);
        host[if rig.bad { 32 } else { 31 }] = -1;
        rig.unmap(buffer, view);
        rig.run_kernel(rig.increment(buffer), COUNT);
    };
    Mapping a_store_that_is_not_sent_by_a_write |rig| {
        let (buffer, host) = used_buffer(rig);
        host[9] = -1;
        let size = if rig.bad { 36 } else { 40 };
        enqueue!(rig.enqueue_write_buffer(rig.queue, buffer, CL_TRUE, 0, size, host.as_ptr().cast()));
        assert_eq!(rig.read(buffer)[9], -1);
    };
    Mapping a_store_that_a_sub_buffer_reaches |rig| {
        let (buffer, host) = used_buffer(rig);
        host[if rig.bad { 33 } else { 3 }] = -1;
        rig.run_kernel(rig.increment(rig.sub_buffer(buffer, 128, 128)), COUNT / 2);
    };
    Mapping another_buffer_is_read_into_the_memory |rig| {
        let ((buffer, host), other) = (used_buffer(rig), rig.buffer());
        rig.with_mapped(buffer, CL_MAP_WRITE, SIZE, || rig.wait(rig.download(rig.queue, other, host.as_mut_ptr())));
        rig.read(buffer);
    };
    Mapping the_pixels_of_an_image |rig| {
        let (host, origin, region, mut pixels) = (Pages::leaked(), [0; 3], [8, 8, 1], ramp(0));
        let made = create!(rig.create_image(rig.context, CL_MEM_USE_HOST_PTR, &INT, &square(8), pointer(host)));
        let image = rig.own(made, Sort::Mem);
        for _ in 0..2 {
            let to = pixels.as_mut_ptr().cast();
            enqueue!(rig.enqueue_read_image(rig.queue, image, CL_TRUE, origin.as_ptr(), region.as_ptr(), 0, 0, to));
            host[if rig.bad { 63 } else { 64 }] += 1;
        }
    };
    Mapping coarse_svm |rig| {
        let svm = rig.svm(0);
        rig.with_svm_mapped(svm, CL_MAP_WRITE, || ints(svm).fill(1));
        rig.run_kernel(rig.increment_svm(svm), COUNT);
    };
}

legal! {
    a_store_that_the_device_overwrites |rig| {
        let (buffer, host) = used_buffer(rig);
        host.fill(-1);
        rig.run_kernel(rig.copier(rig.buffer(), buffer), COUNT);
        assert_eq!(rig.read(buffer), ramp(0));
    };
    svm_is_the_host_side_of_a_transfer |rig| {
        let (svm, copy) = (rig.svm(0), rig.buffer());
        rig.download(rig.queue, rig.buffer(), svm.cast());
        rig.run_kernel(rig.increment_svm(svm), COUNT);
        rig.upload(rig.queue, copy, svm.cast());
        assert_eq!(rig.read(copy), ramp(1));
    };
}

#[test]
fn the_grade_goes_by_whether_the_device_has_a_copy_yet() {
    let before_the_first_use = |rig: &Rig| {
        let host = &mut Pages::leaked()[..COUNT];
        let buffer = rig.buffer_over(host);
        host.fill(3);
        assert_eq!(rig.read(buffer), [3; COUNT]);
    };
    assert_eq!(verdicts("default", before_the_first_use), [(Kind::Mapping, Grade::Hazard)]);
    assert_eq!(verdicts("default", new_input), [(Kind::Mapping, Grade::Defect)]);
    assert_eq!(verdicts("apple", new_input), [(Kind::Mapping, Grade::Hazard)]);
}
