//! Tests of the checks on host memory that a non-blocking transfer is still using.

use crate::rig::*;

fn wait_unless_bad(rig: &Rig, event: Handle) {
    if !rig.bad {
        rig.wait(event);
    }
}

twins! { "transfers"
    HostRace changing_the_source_of_an_upload |rig| {
        let (buffer, mut source) = (rig.buffer(), ramp(5));
        wait_unless_bad(rig, rig.upload(rig.queue, buffer, source.as_ptr()));
        source[10] = 0;
        rig.expect(&rig.read(buffer), &ramp(5));
    };
    HostRace a_flush_is_no_wait |rig| {
        let mut source = ramp(5);
        rig.upload(rig.queue, rig.buffer(), source.as_ptr());
        if rig.bad { ok!(rig.flush(rig.queue)) } else { ok!(rig.finish(rig.queue)) }
        source[0] = 0;
        ok!(rig.finish(rig.queue));
    };
    HostRace waiting_for_another_queue |rig| {
        let (other, mut source) = (rig.new_queue(0), ramp(5));
        let sent = rig.flushed(rig.upload(rig.queue, rig.buffer(), source.as_ptr()));
        rig.wait(rig.fill(other, rig.buffer(), 0..4, &[sent][usize::from(rig.bad)..]));
        source[63] = 0;
        ok!(rig.finish(rig.queue));
    };
    HostRace refilling_one_staging_array |rig| {
        let mut staging = ramp(0);
        for round in 1..4 {
            staging.fill(round);
            wait_unless_bad(rig, rig.upload(rig.queue, rig.buffer(), staging.as_ptr()));
        }
        ok!(rig.finish(rig.queue));
    };
    HostRace writing_the_destination_of_a_download |rig| {
        let mut target = ramp(9);
        wait_unless_bad(rig, rig.download(rig.queue, rig.buffer(), target.as_mut_ptr()));
        target[1] = 1;
        ok!(rig.finish(rig.queue));
        rig.expect(&target, &ramp(0));
    };
    HostRace a_row_of_a_rectangle_and_not_a_gap |rig| {
        let (mut source, origin, region) = (ramp(0), [0; 3], [8, 4, 1]);
        let (origin, from) = (origin.as_ptr(), source.as_ptr().cast());
        enqueue!(rig.enqueue_write_buffer_rect(rig.queue, rig.buffer(), CL_FALSE, origin, origin, region.as_ptr(), 0,
            0, 16, 0, from));
        source[if rig.bad { 5 } else { 6 }] = -1;
        ok!(rig.finish(rig.queue));
    };
    HostRace the_pixels_of_an_image |rig| {
        let (mut source, origin, region) = (ramp(0), [0; 3], [8, 8, 1]);
        let from = source.as_ptr().cast();
        wait_unless_bad(rig, enqueue!(rig.enqueue_write_image(rig.queue, rig.image(), CL_FALSE, origin.as_ptr(),
            region.as_ptr(), 0, 0, from)));
        source[2] = -1;
        ok!(rig.finish(rig.queue));
    };
    HostRace the_source_of_a_copy_to_svm |rig| {
        let mut source = ramp(0);
        wait_unless_bad(rig, enqueue!(rig.enqueue_svm_memcpy(rig.queue, CL_FALSE, rig.svm(0), source.as_ptr().cast(),
            SIZE)));
        source[2] = -1;
        ok!(rig.finish(rig.queue));
    };
}

legal! {
    a_gated_upload_whose_source_is_read_into_sends_what_is_there_when_it_runs |rig| {
        let (gate, buffer, mut shared) = (rig.user_event(), rig.buffer(), ramp(1));
        enqueue!(rig.enqueue_write_buffer(rig.queue, buffer, CL_FALSE, 0, SIZE, shared.as_ptr().cast()) after [gate]);
        rig.launch(rig.queue, rig.increment(buffer), &[]);
        let read = rig.download(rig.queue, buffer, shared.as_mut_ptr());
        shared.copy_from_slice(&ramp(5));
        ok!(rig.set_user_event_status(gate, CL_COMPLETE));
        rig.wait(read);
        assert_eq!(shared, ramp(6));
    };
}

#[test]
fn a_download_is_poison_until_the_host_has_waited() {
    Rig::run(Simulator::builder().allow(Kind::HostRace), |rig| {
        let mut target = ramp(0);
        let read = rig.flushed(rig.download(rig.queue, rig.buffer(), target.as_mut_ptr()));
        assert!(target.iter().zip(ramp(0)).all(|(&got, right)| got != right));
        rig.wait(read);
        assert_eq!(target, ramp(0));
    });
}

#[test]
fn a_buffer_over_host_memory_is_aligned_as_that_memory_is() {
    #[repr(align(128))]
    struct Aligned([u8; 32 * COUNT + 32]);

    for (skipped, expected) in [(0, None), (16, Some(Kind::Misaligned)), (32, None)] {
        let (mut host, rig) = (Aligned([0; _]), Rig::new(Simulator::builder()));
        let buffer = rig.buffer_with(CL_MEM_USE_HOST_PTR, 32 * COUNT, host.0[skipped..].as_mut_ptr().cast());
        let kernel = rig.kernel("kernel void k(global float8 *x) { x[get_global_id(0)] = 1; }", &[buffer]);
        rig.wait(rig.launch(rig.queue, kernel, &[]));
        let findings = rig.finish();
        assert_eq!(findings.first().map(|finding| finding.kind()), expected, "{}", rendered(&findings));
    }
}
