//! Makes each call on a thread that stands for the recorded one, so that the checks on threads apply. Only one call is
//! ever in progress.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use clrig::raw::{Call, Driver, ErrorCode};
use clrig_mock::probe::{Caller, as_called_by};
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};

/// The most threads at one time. The calls of any more are made on the first.
const MOST_THREADS: usize = 64;

struct Job(Call, &'static Caller, Arc<dyn Driver>);

// SAFETY: the sender waits for the call to end, and OpenCL lets any thread use its handles.
unsafe impl Send for Job {}

impl Job {
    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    unsafe fn run(self) -> (u64, ErrorCode) {
        // SAFETY: the caller vouches for the arguments.
        as_called_by(self.1, || unsafe { self.0.send_for_status(&*self.2) })
    }
}

struct Worker {
    jobs: Sender<Job>,
    results: Receiver<(u64, ErrorCode)>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
pub struct Threads {
    /// The recorded thread for which the calling thread stands.
    first: Option<u32>,
    workers: FxHashMap<u32, Worker>,
}

impl Threads {
    /// Makes a call on the thread that has this number. After its last call a thread ends.
    ///
    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    pub unsafe fn send(
        &mut self,
        number: u32,
        is_last: bool,
        call: Call,
        caller: &'static Caller,
        driver: &Arc<dyn Driver>,
    ) -> Result<(u64, ErrorCode)> {
        let job = Job(call, caller, driver.clone());
        let has_room = *self.first.get_or_insert(number) != number && self.workers.len() < MOST_THREADS;
        let Some(worker) = self.workers.remove(&number).or_else(|| has_room.then(Worker::start)?) else {
            // SAFETY: the caller vouches for the arguments.
            return Ok(unsafe { job.run() });
        };
        let result = worker.jobs.send(job).ok().and_then(|()| worker.results.recv().ok());
        if is_last {
            drop(worker.jobs);
            _ = worker.thread.join();
        } else {
            self.workers.insert(number, worker);
        }
        result.ok_or(Error::Unusable("a thread of the replay has panicked".into()))
    }
}

impl Worker {
    fn start() -> Option<Self> {
        let ((jobs, inbox), (outbox, results)) = (mpsc::channel(), mpsc::channel());
        // SAFETY: the sender of a job vouches for it.
        let work = move || inbox.iter().for_each(|job: Job| _ = outbox.send(unsafe { job.run() }));
        Some(Self { jobs, results, thread: thread::Builder::new().spawn(work).ok()? })
    }
}
