//! Tests of several memory objects over the same host memory.

use clrig_mock::Grade;

use super::{Pages, verdicts};
use crate::rig::*;

fn increment_through_each(rig: &Rig) {
    let host = &mut Pages::leaked()[..COUNT];
    let first = rig.buffer_over(host);
    let second = if rig.bad { rig.buffer_over(host) } else { first };
    rig.launch(rig.queue, rig.increment(first), &[]);
    rig.launch(rig.queue, rig.increment(second), &[]);
    assert_eq!(rig.read(second), ramp(2));
}

fn copy_between(rig: &Rig) {
    let host = Pages::leaked();
    let (from, start) = (rig.buffer_over(&mut host[..COUNT]), if rig.bad { 0 } else { COUNT });
    rig.run_kernel(rig.copier(from, rig.buffer_over(&mut host[start..][..COUNT])), COUNT);
}

twins! { "aliases"
    Aliasing a_kernel_on_each increment_through_each;
    Aliasing one_kernel_on_both copy_between;
    Aliasing regions_that_overlap |rig| {
        let (host, start) = (Pages::leaked(), if rig.bad { 32 } else { COUNT });
        let (first, second) = (rig.buffer_over(&mut host[..COUNT]), rig.buffer_over(&mut host[start..][..COUNT]));
        rig.fill(rig.queue, first, 0..SIZE, &[]);
        rig.unmap(second, rig.map(second, true, CL_MAP_READ));
    };
    Aliasing a_second_buffer_over_stale_memory |rig| {
        let host = &mut Pages::leaked()[..COUNT];
        let first = rig.buffer_over(host);
        rig.run_kernel(rig.increment(first), COUNT);
        rig.with_mapped(first, CL_MAP_READ, SIZE, || ());
        assert_eq!(rig.read(rig.buffer_over(host)), ramp(1));
    };
    Aliasing a_write_through_the_other_s_mapping |rig| {
        let host = &mut Pages::leaked()[..COUNT];
        let (first, second) = (rig.buffer_over(host), rig.buffer_over(host));
        rig.read(second);
        rig.unmap(first, rig.map(first, true, if rig.bad { CL_MAP_WRITE } else { CL_MAP_READ }));
        rig.read(second);
    };
    Aliasing two_buffers_over_one_svm_allocation |rig| {
        let first = rig.svm(0);
        let buffers = [first, if rig.bad { first } else { rig.svm(0) }].map(|svm| rig.buffer_over(ints(svm)));
        rig.run_kernel(rig.copier(buffers[0], buffers[1]), COUNT);
    };
}

legal! {
    a_buffer_and_its_sub_buffer |rig| {
        let parent = rig.buffer_over(&mut Pages::leaked()[..COUNT]);
        let part = rig.sub_buffer(parent, 0, SIZE);
        rig.run_kernel(rig.increment(parent), COUNT);
        rig.run_kernel(rig.copier(part, parent), COUNT);
        assert_eq!(rig.read(part), ramp(1));
    };
    one_buffer_after_another |rig| {
        let host = &mut Pages::leaked()[..COUNT];
        for round in 1..4 {
            let buffer = rig.buffer_over(host);
            rig.run_kernel(rig.increment(buffer), COUNT);
            rig.with_mapped(buffer, CL_MAP_READ, SIZE, || assert_eq!(host, ramp(round)));
            rig.release(buffer);
        }
    };
}

#[test]
fn only_a_write_that_the_other_copy_would_miss_is_a_defect() {
    assert_eq!(verdicts("default", increment_through_each), [(Kind::Aliasing, Grade::Defect)]);
    assert_eq!(verdicts("intel", increment_through_each), [(Kind::Aliasing, Grade::Hazard)]);
    assert_eq!(verdicts("default", copy_between), [(Kind::Aliasing, Grade::Hazard)]);
}
