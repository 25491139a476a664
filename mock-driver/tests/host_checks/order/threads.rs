//! Tests of the check for commands of two threads that only one thread's wait puts in order. A channel stands for the
//! luck, or the lock, that the simulator cannot see.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use super::Remote;
use crate::rig::*;

type Job = Box<dyn FnOnce(&Remote, usize) + Send>;

/// A thread with a queue of its own, which has been started and waits for its work.
struct Worker {
    queue: usize,
    work: mpsc::Sender<Job>,
    done: mpsc::Receiver<()>,
    thread: JoinHandle<()>,
}

impl Worker {
    fn start(rig: &Rig) -> Self {
        let (remote, queue) = (Remote::new(rig), rig.new_queue(0) as usize);
        let ((work, jobs), (report, done)) = (mpsc::channel::<Job>(), mpsc::channel());
        let thread = thread::spawn(move || {
            for job in jobs {
                job(&remote, queue);
                remote.finish(queue);
                report.send(()).unwrap();
            }
        });
        Self { queue, work, done, thread }
    }

    fn run(&self, job: impl FnOnce(&Remote, usize) + Send + 'static) {
        self.work.send(Box::new(job)).unwrap();
        self.done.recv().unwrap();
    }

    fn fill(&self, buffer: Handle, bytes: std::ops::Range<usize>) {
        let buffer = buffer as usize;
        self.run(move |remote, queue| remote.fill(queue, buffer, bytes, &[]));
    }

    fn join(self) {
        drop(self.work);
        self.thread.join().unwrap();
    }
}

// Only Linux tells which threads exist.
#[cfg(target_os = "linux")]
twins! { "threads"
    ThreadRace a_thread_that_was_started_before_the_wait |rig| {
        let (buffer, early) = (rig.buffer(), rig.bad.then(|| Worker::start(rig)));
        rig.wait(rig.launch(rig.queue, rig.increment(buffer), &[]));
        early.unwrap_or_else(|| Worker::start(rig)).fill(buffer, 0..4);
    };
    ThreadRace a_thread_that_is_not_joined |rig| {
        let (buffer, worker) = (rig.buffer(), Worker::start(rig));
        worker.fill(buffer, 0..SIZE);
        let mut running = Some(worker);
        running.take_if(|_| !rig.bad).into_iter().for_each(Worker::join);
        assert_eq!(rig.read(buffer), [0; COUNT]);
    };
    ThreadRace two_workers_and_one_byte |rig| {
        let (buffer, first, second) = (rig.buffer(), Worker::start(rig), Worker::start(rig));
        first.fill(buffer, 0..100);
        first.join();
        second.fill(buffer, 100 - usize::from(rig.bad)..200);
    };
    ThreadRace an_event_that_is_not_passed_on |rig| {
        let (buffer, worker) = (rig.buffer(), Worker::start(rig));
        let copied = rig.launch(rig.queue, rig.copier(buffer, rig.buffer()), &[]);
        rig.wait(copied);
        let (buffer, copied, count) = (buffer as usize, copied as usize, usize::from(!rig.bad));
        worker.run(move |remote, queue| remote.fill(queue, buffer, 0..4, &[copied as Handle][..count]));
    };
}

legal! {
    the_other_thread_s_queue_is_finished_too |rig| {
        let (buffer, worker) = (rig.buffer(), Worker::start(rig));
        worker.fill(buffer, 0..SIZE);
        ok!(rig.finish(worker.queue as Handle));
        assert_eq!(rig.read(buffer), [0; COUNT]);
    };
    two_threads_share_a_queue |rig| {
        let (buffer, worker) = (rig.buffer(), Worker::start(rig));
        worker.fill(buffer, 0..4);
        rig.fill(worker.queue as Handle, buffer, 0..4, &[]);
    };
    two_threads_only_read |rig| {
        let (buffer, worker) = (rig.buffer() as usize, Worker::start(rig));
        rig.read(buffer as Handle);
        worker.run(move |remote, queue| remote.read(queue, buffer, true, ramp(0).as_mut_ptr()));
        worker.join();
    };
    a_callback_hands_the_work_on |rig| {
        let (buffer, worker, (called, was_called)) = (rig.buffer(), Worker::start(rig), mpsc::channel());
        rig.on_complete(rig.flushed(rig.fill(rig.queue, buffer, 0..4, &[])), move || called.send(()).unwrap());
        was_called.recv().unwrap();
        worker.fill(buffer, 0..4);
    };
    a_user_event_hands_the_work_on |rig| {
        let (buffer, worker, gate) = (rig.buffer(), Worker::start(rig), rig.user_event());
        rig.wait(rig.fill(rig.queue, buffer, 0..4, &[]));
        ok!(rig.set_user_event_status(gate, CL_COMPLETE));
        let (buffer, gate) = (buffer as usize, gate as usize);
        worker.run(move |remote, queue| remote.fill(queue, buffer, 0..4, &[gate as Handle]));
    };
}

#[test]
fn the_safe_api_may_hand_a_buffer_to_a_running_thread() -> clrig::Result<()> {
    let simulator = Simulator::builder().deny_all().build();
    let (context, (give, take)) = (simulator.cl().context()?, mpsc::channel::<clrig::Buffer<u32>>());
    let other = context.queue()?;
    let reader = thread::spawn(move || other.read(&take.recv().unwrap()));
    let buffer = context.buffer(4)?;
    context.queue()?.fill(&buffer, 3)?.wait()?;
    give.send(buffer).unwrap();
    assert_eq!(reader.join().unwrap()?, [3; 4]);
    Ok(())
}
