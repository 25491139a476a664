//! The scheduler: decides when commands run, and when the host gets to see their results.
//!
//! # The problem
//!
//! OpenCL lets a driver run a command at any time between its enqueuing and the host's wait for it, and in any order
//! that queues and events allow. Most drivers start early and keep to the order of enqueuing. A program that forgets a
//! wait or an event then works by luck, until it meets another driver.
//!
//! # The method
//!
//! The simulator acts like the least forgiving legal driver. It does everything late, and lets the seed choose wherever
//! the order is open.
//! 1. [`State::enqueue`] only adds the command to the [graph](crate::core::order::Graph). Nothing runs.
//! 2. Commands are submitted when the host flushes, waits or makes a blocking call. They are also submitted where the
//!    program might otherwise hang or fail: when it awaits them [without a flush](super::flushes), or when an
//!    allocation finds no room.
//! 3. The thread that made that call runs the ready commands, one at a time, under the simulator's lock. If it waits
//!    for one that a user event holds up, it sleeps until another thread sets the event, or until `session/wait.rs`
//!    finds a deadlock.
//! 4. The host *learns* that a command has ended from a wait, a poll or a callback. Only then does [`State::learn`] put
//!    the data of a non-blocking read in the host's memory.
//!
//! The checks on races do not depend on the order that was chosen, because they consult the graph.
//!
//! # What it misses
//!
//! - One run tries one order. Other seeds try others.
//! - Commands never overlap each other, and a kernel runs to its end without a pause. A kernel that waits for another
//!   kernel to write something does not work.
//! - What one thread of the host has learned counts as known to all of its threads. Where that is in doubt, the
//!   thread-race check gives a hazard.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use clrig::raw::sys::*;

use super::completion::OnCompletion;
use super::job::{Job, QueuedJob};
use super::state::State;
use crate::core::base::AnyId;
use crate::core::object::{Backing, Mem, MemOperand};
use crate::core::order::{Command, CommandIds, QueuePlacement, ReadyCommand, Tick};
use crate::report::{Finding, HostCall};

impl State {
    /// Adds a command to the graph, and holds its queue and its memory objects until it has run. A step of a replay
    /// also has the call that recorded it.
    pub fn enqueue(
        &mut self,
        queue: AnyId,
        placement: QueuePlacement,
        wait_list: &[Arc<Command>],
        call: HostCall,
        recorded_by: Option<HostCall>,
        job: Job,
    ) -> Arc<Command> {
        self.objects.count_command();
        self.objects.hold(queue);
        let is_use = !self.imports.is_empty() && !matches!(job, Job::Handover(_));
        let (mut used, mut on_host) = (Vec::new(), Vec::new());
        job.for_each_operand(|operand| {
            self.objects.hold(operand.owner);
            if is_use {
                used.push(operand.owner);
            }
            if operand.storage.host_bytes().is_some() && !self.host_pointers.is_empty() {
                on_host.push((operand.clone(), job.may_produce(operand)));
            }
        });
        if wait_list.iter().any(|event| event.queue.is_none() && !event.has_ended()) {
            for transfer in job.transfers().into_iter().flatten() {
                self.transfers.mark_gated(transfer);
            }
        }
        // The safe API hands objects between threads by Rust's own rules, which order those threads.
        let author = match call.is_from_safe_api() {
            true => None,
            false => self.thread_order.enqueue(placement.queue, wait_list, call.entry, self.graph.tick()),
        };
        let kernel_name = job.kernel_name();
        let calls = (recorded_by.unwrap_or(call), recorded_by.map(|_| call));
        let command =
            self.graph.enqueue(placement, wait_list, calls, kernel_name, Box::new(QueuedJob { job, queue, author }));
        if !on_host.is_empty() {
            self.enqueue_on_host_pointers(&on_host, &command);
        }
        for object in used {
            self.imports.check_use(&self.objects, object, &command, &mut self.log);
        }
        command
    }

    /// Submits the commands of one queue, or of all queues for `None`, and runs those that can run.
    pub fn flush_queue(&mut self, queue: Option<u64>) {
        self.mark_submitted(queue);
        self.run_ready(0);
    }

    /// Submits commands as [`Self::flush_queue`] does, but runs none.
    pub(super) fn mark_submitted(&mut self, queue: Option<u64>) {
        self.graph.flush(queue, |id| self.callbacks.wake_listeners(id));
    }

    /// Submits these commands, and the queues of all that they wait for. It runs none.
    pub fn submit_with_dependencies(&mut self, commands: &[Arc<Command>]) {
        for command in self.graph.unflushed(commands) {
            self.mark_submitted(command.queue);
        }
    }

    /// Runs submitted commands until none is ready. `awaited` is the tick of the latest command that the caller is
    /// waiting for, or 0 if it is not waiting.
    pub fn run_ready(&mut self, awaited: Tick) {
        while let Some(mut ready) = self.graph.start_next() {
            self.run(&mut ready, awaited);
            self.destroy_unused();
        }
    }

    /// Runs one command, or fails it without running it, and then drops its holds and ends it.
    fn run(&mut self, ReadyCommand { command, clock, work, doomed }: &mut ReadyCommand<QueuedJob>, awaited: Tick) {
        let QueuedJob { job, queue, author } = &mut **work;
        let mut on_completion = OnCompletion { transfers: job.transfers(), ..OnCompletion::default() };
        if let Job::Unmap { mapping, .. } = *job {
            on_completion.unmapped = Some(mapping);
        }
        self.races.forget_learned(self.graph.horizon());
        // A command cannot race if it follows all earlier ones, nothing can run beside it, and the host is waiting for
        // it, since the host then learns of its end before enqueuing anything else. Its accesses need not be listed.
        let can_race = command.id.tick > awaited || !self.graph.is_alone(command) || !self.races.all_precede(clock);
        let status = if let Job::EndReplay(parts) = job {
            sum_up(command, parts)
        } else if *doomed || self.is_interrupted() || (self.is_exiting && borrows_from_host(job)) {
            for transfer in job.transfers().into_iter().flatten() {
                self.transfers.abandon(transfer);
            }
            excuse_unwritten(job);
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        } else {
            // The command must end whatever happens, or all that waits for it would hang.
            catch_unwind(AssertUnwindSafe(|| self.execute(job, command, clock, can_race, author.as_ref())))
                .unwrap_or_else(|panic| {
                    self.log.add(Finding::internal(&panic, command.call));
                    CL_OUT_OF_RESOURCES
                })
        };
        if let (Job::FreeSvm { callback, .. }, CL_COMPLETE) = (&mut *job, status)
            && let Some(callback) = callback.take()
        {
            self.objects.hold(*queue);
            self.callbacks.add_due(callback, &[command.id], vec![*queue]);
        }
        job.for_each_operand(|operand| {
            if let Backing::Svm(bytes) = operand.storage.backing
                && let Some(svm) = self.memory.svm_at(bytes.address())
            {
                self.objects.hold(svm.0);
                on_completion.holds.push(svm.0);
            }
            if can_race {
                self.note_user(operand.owner, command);
            }
            self.objects.drop_hold(operand.owner);
        });
        self.objects.drop_hold(*queue);
        let lands_later =
            on_completion.transfers.iter().flatten().any(|&transfer| self.transfers.is_in_flight(transfer));
        if lands_later || !on_completion.holds.is_empty() || on_completion.unmapped.is_some() {
            self.completions.defer(command.id, on_completion);
        }
        self.end(command, status);
    }

    /// Records a command among the users of a memory object, and of the objects that it was made from.
    fn note_user(&mut self, object: AnyId, command: &Arc<Command>) {
        let mut next = Some(object);
        while let Some(mem) = next.and_then(|id| self.objects.get_mut::<Mem>(id)) {
            while mem.users.pop_front_if(|user| user.was_learned_before(Tick::MAX)).is_some() {}
            mem.users.push_back(command.clone());
            next = mem.parent.map(|parent| parent.0);
        }
    }

    /// Gives a command its final status, and passes that on to the callbacks and the semaphore waits that depend on it.
    fn end(&mut self, command: &Command, status: cl_int) {
        self.graph.end(command, status);
        self.callbacks.wake_listeners(command.id);
        for gate in self.semaphores.follow_signal(command, &mut self.graph, &mut self.log) {
            self.end(&gate, status);
        }
    }

    /// Sets the status of a user event, and runs the submitted commands that it held up.
    pub fn set_user_event(&mut self, event: &Command, status: cl_int) {
        self.thread_order.tell_all(self.graph.tick());
        self.end(event, status);
        self.learn(event.id.into());
        self.run_ready(0);
    }

    /// Records that the calling thread has seen a command of this queue end.
    #[inline]
    pub fn hear(&mut self, queue: u64) {
        self.thread_order.hear(queue, self.graph.tick());
    }

    /// Records that the host has found out that these commands, and so all before them, have ended. Their downloads now
    /// land, and the host memory of their transfers is checked.
    pub fn learn(&mut self, ended: CommandIds) {
        for (_, on_completion) in self.completions.learn(&mut self.graph, ended) {
            if let Some(mapping) = on_completion.unmapped {
                self.mappings.end_watches(mapping..=mapping, &mut self.log);
            }
            for transfer in on_completion.transfers.into_iter().flatten() {
                self.transfers.settle(transfer);
            }
            if let Some(mapping) = on_completion.unmapped {
                self.end_mapping(mapping);
            }
            for held in on_completion.holds {
                self.objects.drop_hold(held);
            }
        }
        self.host_pointers.learn(&mut self.log);
        self.destroy_unused();
    }
}

/// Gives the command that ends a replay the start time of the whole, and gives the status of the first part that
/// failed.
fn sum_up(command: &Command, parts: &[Arc<Command>]) -> cl_int {
    command.set_status(CL_RUNNING, parts[0].time_of(CL_RUNNING));
    parts.iter().find(|part| part.has_failed()).map_or(CL_COMPLETE, |part| part.status())
}

/// Counts the memory of a command that failed as initialised. The commands behind it were enqueued before the program
/// could know of the failure, so the program is not to blame when they use bytes that were never written.
fn excuse_unwritten(job: &Job) {
    if !matches!(job, Job::Download { .. } | Job::Map { .. }) {
        job.for_each_operand(MemOperand::define);
    }
}

/// Tells whether a job touches a memory object whose bytes are the host's own.
fn borrows_from_host(job: &Job) -> bool {
    let mut borrows = false;
    job.for_each_operand(|operand| borrows |= matches!(operand.storage.backing, Backing::Borrowed(_)));
    borrows
}
