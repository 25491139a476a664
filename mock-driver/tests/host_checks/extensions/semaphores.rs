//! Tests of the binary semaphores of `cl_khr_semaphore`.

use crate::rig::*;

pub const BINARY: [u64; 2] = [CL_SEMAPHORE_TYPE_KHR as u64, CL_SEMAPHORE_TYPE_BINARY_KHR as u64];

/// Returns the property list of a binary semaphore, with `more` properties added.
pub fn with(more: &[u64]) -> Vec<u64> {
    [&BINARY[..], more, &[0]].concat()
}

impl Rig {
    pub fn semaphore(&self, more: &[u64]) -> Handle {
        self.own(create!(self.create_semaphore_with_properties(self.context, with(more).as_ptr())), Sort::Semaphore)
    }

    pub fn signal(&self, queue: Handle, semaphore: Handle) -> Handle {
        enqueue!(self.enqueue_signal_semaphores(queue, 1, &semaphore, null()))
    }

    pub fn await_signal(&self, queue: Handle, semaphore: Handle) -> Handle {
        enqueue!(self.enqueue_wait_semaphores(queue, 1, &semaphore, null()))
    }
}

twins! { "semaphores"
    QueueRace a_signal_orders_only_what_comes_before_it |rig| {
        let (other, semaphore, buffer) = (rig.new_queue(0), rig.semaphore(&[]), rig.buffer());
        let kernel = rig.increment(buffer);
        for is_signal in [rig.bad, !rig.bad] {
            if is_signal { rig.signal(other, semaphore) } else { rig.launch(other, kernel, &[]) };
        }
        rig.await_signal(rig.queue, semaphore);
        rig.launch(rig.queue, kernel, &[]);
        rig.expect(&rig.read(buffer), &ramp(2));
    };
    Semaphore two_signals_in_a_row |rig| {
        let semaphore = rig.semaphore(&[]);
        rig.signal(rig.queue, semaphore);
        if !rig.bad {
            rig.await_signal(rig.new_queue(0), semaphore);
        }
        rig.signal(rig.queue, semaphore);
    };
    Semaphore two_waits_in_a_row |rig| {
        let (other, semaphore) = (rig.new_queue(0), rig.semaphore(&[]));
        for is_signal in [false, !rig.bad, rig.bad, true] {
            if is_signal { rig.signal(other, semaphore) } else { rig.await_signal(rig.queue, semaphore) };
        }
    };
    Deadlock a_wait_with_no_signal |rig| {
        let semaphore = rig.semaphore(&[]);
        if !rig.bad {
            rig.signal(rig.queue, semaphore);
        }
        rig.wait(rig.await_signal(rig.queue, semaphore));
    };
    Deadlock a_signal_behind_its_own_wait |rig| {
        let (queue, semaphore) = (if rig.bad { rig.queue } else { rig.out_of_order() }, rig.semaphore(&[]));
        rig.await_signal(queue, semaphore);
        rig.signal(queue, semaphore);
        ok!(rig.finish(queue));
    };
    Leak a_semaphore |rig| {
        let semaphore = rig.semaphore(&[]);
        ok!(rig.retain_semaphore(semaphore));
        if !rig.bad {
            ok!(rig.release_semaphore(semaphore));
        }
    };
}

legal! {
    a_wait_is_enqueued_before_its_signal |rig| {
        let (other, semaphore, buffer, mut copy) = (rig.new_queue(0), rig.semaphore(&[]), rig.buffer(), ramp(9));
        let waited = rig.await_signal(rig.queue, semaphore);
        rig.launch(rig.queue, rig.increment(buffer), &[]);
        assert_eq!(rig.status(waited), CL_SUBMITTED);
        rig.download(other, buffer, copy.as_mut_ptr());
        rig.signal(other, semaphore);
        rig.release(semaphore);
        assert_eq!(rig.read(buffer), ramp(1));
        assert_eq!(copy, ramp(0));
    };
    two_queues_take_turns |rig| {
        let (queues, semaphore, buffer) = ([rig.new_queue(0), rig.queue], rig.semaphore(&[]), rig.buffer());
        let kernel = rig.increment(buffer);
        rig.signal(rig.queue, semaphore);
        for &queue in queues.iter().cycle().take(10) {
            rig.await_signal(queue, semaphore);
            rig.launch(queue, kernel, &[]);
            rig.signal(queue, semaphore);
        }
        assert_eq!(rig.read(buffer), ramp(10));
    };
    a_failed_event_refuses_the_call_and_leaves_the_semaphore_alone |rig| {
        let (semaphore, failed) = (rig.semaphore(&[]), rig.user_event());
        ok!(rig.set_user_event_status(failed, -1));
        let signal = call!(rig.enqueue_signal_semaphores(rig.queue, 1, &semaphore, null(), 1, &failed, null_mut()));
        rig.signal(rig.queue, semaphore);
        let wait = call!(rig.enqueue_wait_semaphores(rig.queue, 1, &semaphore, null(), 1, &failed, null_mut()));
        assert_eq!([signal, wait], [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST; 2]);
        rig.wait(rig.await_signal(rig.queue, semaphore));
    };
    queries |rig| {
        let semaphore = rig.semaphore(&[]);
        let payload = || query!(rig.get_semaphore_info(semaphore, CL_SEMAPHORE_PAYLOAD_KHR) as u64)[0];
        let before = payload();
        let signal = rig.signal(rig.queue, semaphore);
        let between = payload();
        rig.wait(rig.await_signal(rig.queue, semaphore));
        assert_eq!([before, between, payload()], [0, 1, 0]);
        assert_eq!(query!(rig.get_semaphore_info(semaphore, CL_SEMAPHORE_PROPERTIES_KHR) as u64), with(&[]));
        assert_eq!(query!(rig.get_semaphore_info(semaphore, CL_SEMAPHORE_EXPORTABLE_KHR) as u32), [CL_FALSE]);
        assert_eq!(query!(rig.get_event_info(signal, CL_EVENT_COMMAND_TYPE) as u32), [CL_COMMAND_SEMAPHORE_SIGNAL_KHR]);
    };
}

#[test]
fn errors() {
    Rig::run(Simulator::builder().devices(2), |rig| {
        let (context, list) = (rig.context, u64::from(CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR));
        let [first, second] = [0, 1].map(|index| rig.devices[index] as u64);
        let elsewhere = rig.semaphore(&[list, second, 0]);
        refused! { rig:
            create_semaphore_with_properties(context, null()) -> CL_INVALID_VALUE;
            create_semaphore_with_properties(context, [BINARY[0], 2, 0].as_ptr()) -> CL_INVALID_PROPERTY;
            create_semaphore_with_properties(context, with(&BINARY).as_ptr()) -> CL_INVALID_PROPERTY;
            create_semaphore_with_properties(context, with(&[]).as_ptr()) -> CL_INVALID_PROPERTY;
            create_semaphore_with_properties(context, with(&[list, first, second, 0]).as_ptr()) -> CL_INVALID_DEVICE;
            enqueue_wait_semaphores(rig.queue, 0, null(), null()) .. CL_INVALID_VALUE;
            enqueue_wait_semaphores(rig.queue, 1, &context, null()) .. CL_INVALID_SEMAPHORE_KHR;
            enqueue_signal_semaphores(rig.queue, 1, &elsewhere, null()) .. CL_INVALID_COMMAND_QUEUE;
        }
    });
}
