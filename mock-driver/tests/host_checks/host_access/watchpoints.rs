//! Tests of loads by the host from less than a page.

use clrig_mock::Grade;

use super::{load, verdicts};
use crate::rig::*;
use crate::twins::{assert_legal, assert_twins};

fn wait_unless_bad(rig: &Rig, event: Handle) {
    if !rig.bad {
        rig.wait(event);
    }
}

#[test]
#[ignore = "needs hardware watchpoints, which `perf_event_paranoid` or a container may forbid"]
fn a_scalar_on_the_stack() {
    assert_twins(Kind::HostRace, |rig| {
        let mut sums = [0; 3];
        let (to, buffer) = (&raw mut sums[1], rig.buffer());
        let read = enqueue!(rig.enqueue_read_buffer(rig.queue, buffer, CL_FALSE, 20, 4, to.cast()));
        assert_eq!([load(sums.as_ptr(), 0), load(sums.as_ptr(), 2)], [0, 0]);
        wait_unless_bad(rig, read);
        rig.expect(&[load(to, 0)], &[5]);
        rig.wait(read);
    });
}

#[test]
#[ignore = "needs hardware watchpoints, which `perf_event_paranoid` or a container may forbid"]
fn the_last_of_many_small_downloads_is_copied() {
    assert_twins(Kind::HostRace, |rig| {
        let (buffer, mut targets) = (rig.buffer(), vec![ramp(9); 10]);
        let reads =
            Vec::from_iter(targets.iter_mut().map(|target| rig.download(rig.queue, buffer, target.as_mut_ptr())));
        wait_unless_bad(rig, reads[9]);
        rig.expect(&std::hint::black_box(&targets[9]).clone(), &ramp(0));
        rig.wait(reads[9]);
    });
}

#[test]
#[ignore = "needs hardware watchpoints, which `perf_event_paranoid` or a container may forbid"]
fn a_small_host_pointer_without_a_map() {
    assert_twins(Kind::Mapping, |rig| {
        let mut host = ramp(0);
        let buffer = rig.buffer_over(&mut host);
        rig.run_kernel(rig.increment(buffer), COUNT);
        rig.with_mapped(buffer, CL_MAP_READ, SIZE, || assert_eq!(load(host.as_ptr(), 0), 1));
        rig.release(buffer);
    });
}

#[test]
#[ignore = "needs hardware watchpoints, which `perf_event_paranoid` or a container may forbid"]
fn a_host_pointer_before_its_kernel_has_run_is_a_defect_even_with_unified_memory() {
    let verdicts = verdicts("intel", |rig| {
        let mut host = ramp(0);
        let buffer = rig.buffer_over(&mut host);
        rig.launch(rig.queue, rig.increment(buffer), &[]);
        load(host.as_ptr(), 0);
        rig.read(buffer);
    });
    assert_eq!(verdicts, [(Kind::HostRace, Grade::Defect)]);
}

#[test]
fn the_c_library_may_read_past_a_neighbouring_string() {
    #[repr(C, align(64))]
    struct Record([u8; 4], [i32; 4], [u8; 4]);

    assert_legal(|rig| {
        let (mut record, buffer) = (Record(*b"abc\0", [0; 4], *b"de\0\0"), rig.buffer());
        let read = enqueue!(rig.enqueue_read_buffer(rig.queue, buffer, CL_FALSE, 0, 16, record.1.as_mut_ptr().cast()));
        // SAFETY: each text ends in a zero.
        let lengths = [&record.0, &record.2].map(|text| unsafe { libc::strlen(text.as_ptr().cast()) });
        rig.wait(read);
        assert_eq!((lengths, record.1), ([3, 2], [0, 1, 2, 3]));
    });
}
