//! The steps that every `clEnqueue…` function shares.
//!
//! An entry point first checks its queue and wait list with [`Session::submission`]. It then checks its own arguments,
//! and passes the result to one of the `submit` methods, which enqueue the command and make its event. For a
//! command that is being recorded, `submit` adds it to its recording instead.

use std::sync::Arc;

use clrig::raw::Entry;
use clrig::raw::sys::*;

use crate::api::decode::{Events, Out};
use crate::core::base::{AnyId, ClResult, Handle, Id, ObjectTable, Region, Rejection, require};
use crate::core::host_memory::{Direction, HostRegion, TransferId};
use crate::core::interop::Imports;
use crate::core::object::{Action, Context, Event, Mem, MemOperand, Queue};
use crate::core::order::{Command, QueuePlacement};
use crate::core::run::{Job, Session, State};
use crate::report::Log;

/// The checked arguments that every command has: its queue, the commands that it waits for, and the room for its event.
pub struct Submission {
    pub queue: Id<Queue>,
    pub context: Id<Context>,
    pub placement: QueuePlacement,
    pub wait_list: Vec<Arc<Command>>,
    event: Out<Handle>,
    /// The command's place in a recording or a command buffer, if it is being recorded and not enqueued.
    pub step: Option<NewStep>,
}

/// The checked arguments of a command that is being recorded.
pub struct NewStep {
    /// The open recording or command buffer.
    pub(super) owner: AnyId,
    pub(super) after: Vec<usize>,
    pub(super) sync_point: Out<cl_sync_point_khr>,
}

/// Tells whether this function makes an event from a fence of GL or EGL.
fn is_from_fence(entry: Entry) -> bool {
    matches!(entry, Entry::CreateEventFromGlSync | Entry::CreateEventFromEglSync)
}

/// Tells whether this function acquires or releases objects of GL or EGL.
fn is_graphics_handover(entry: Entry) -> bool {
    use Entry::*;
    matches!(
        entry,
        EnqueueAcquireGlObjects | EnqueueReleaseGlObjects | EnqueueAcquireEglObjects | EnqueueReleaseEglObjects
    )
}

impl ObjectTable {
    /// Finds a memory object, which must belong to this context.
    pub fn mem_of(&self, context: Id<Context>, mem: Handle, argument: &str) -> ClResult<Id<Mem>> {
        let mem = self.find::<Mem>(mem, argument)?;
        self.require_context(mem, self[mem].context, context, argument)?;
        Ok(mem)
    }

    /// Describes a region of a memory object for a command. The region is counted from the object's start, and the
    /// caller must have checked that it lies within the object.
    pub fn operand(&self, id: Id<Mem>, region: Region) -> MemOperand {
        let Mem { flags, storage, bytes, .. } = &self[id];
        let (label, region) = (self.label(id), region.shifted(bytes.start));
        MemOperand { owner: id.0, label, flags: *flags, storage: storage.clone(), origin: bytes.start, region }
    }

    /// Describes a whole memory object for a command.
    pub fn whole_operand(&self, id: Id<Mem>) -> MemOperand {
        self.operand(id, Region::linear(0..self[id].size()))
    }
}

impl Session<'_> {
    /// Checks a command's queue and wait list.
    pub fn submission(&self, queue: Handle, events: Events) -> ClResult<Submission> {
        let (queue, step) = match events.recorded {
            Some(recorded) => self.objects.command_buffer_step(queue, recorded)?,
            None => {
                let queue = self.objects.find::<Queue>(queue, "command_queue")?;
                (queue, self.objects.recording_step(queue, self.call.entry, events)?)
            }
        };
        Ok(Submission { step, ..self.submission_to(queue, events)? })
    }

    /// Checks the wait list of a command that goes to this queue.
    pub fn submission_to(&self, queue: Id<Queue>, Events { list, event, .. }: Events) -> ClResult<Submission> {
        let context = self.objects[queue].context;
        // The wait list must be null exactly when its count is 0, and must hold valid events. Each of those mistakes
        // gives `CL_INVALID_EVENT_WAIT_LIST`, but an event of another context gives `CL_INVALID_CONTEXT`.
        let recoded = |rejection: Rejection| rejection.with_code(CL_INVALID_EVENT_WAIT_LIST);
        let mut wait_list = Vec::new();
        for handle in list.optional_list().map_err(recoded)? {
            let awaited = self.objects.find::<Event>(handle, "event_wait_list").map_err(recoded)?;
            self.objects.require_context(awaited, self.objects[awaited].context, context, "event_wait_list")?;
            let command = &self.objects[awaited].command;
            // Among commands, only an acquire or a release may wait for an event that was made from a fence. Any other
            // gives `CL_INVALID_EVENT`. For GL's fences the specification allows only `clEnqueueAcquireGLObjects`, so
            // this check is the more lenient.
            require!(
                !is_from_fence(command.call.entry) || is_graphics_handover(self.call.entry),
                CL_INVALID_EVENT,
                "`event_wait_list` has an event from {}, for which only an acquire or a release may wait",
                command.call.entry
            );
            wait_list.push(command.clone());
        }
        Ok(Submission { queue, context, placement: self.objects[queue].placement(), wait_list, event, step: None })
    }

    /// Does what [`Self::submit_command`] does, for a caller that has no use for the command. It records a copy or a
    /// fill that is a step.
    pub fn submit(&mut self, submission: Submission, job: Job, blocking: bool) -> ClResult {
        let Some(step) = submission.step else { return self.submit_command(submission, job, blocking).map(drop) };
        let action = match job {
            Job::Copy { from, to } => Action::Copy { from, to },
            Job::Fill { to, pattern } => Action::Fill { to, pattern },
            _ => unreachable!("no other job has a function that records it through `submit`"),
        };
        self.record(step, action, None);
        Ok(())
    }

    /// Enqueues a command, waits for it if the call is blocking, and gives the host its event if the host wants one. A
    /// blocking call that fails gives no event, so the host has nothing to release.
    pub fn submit_command(&mut self, submission: Submission, job: Job, blocking: bool) -> ClResult<Arc<Command>> {
        let Submission { queue, context, placement, wait_list, event, .. } = submission;
        let call = self.call;
        let command = self.enqueue(queue.0, placement, &wait_list, call, None, job);
        let holds = &[context.0, queue.0];
        let made = (!event.is_null())
            .then(|| self.objects.insert(Event { context, queue: Some(queue), command: command.clone() }, holds, call));
        let outcome = if blocking { self.wait_for_success(std::slice::from_ref(&command)) } else { Ok(()) };
        match made {
            Some(made) if outcome.is_ok() => event.set(self.objects.handle(made)),
            Some(made) => self.objects.release(made, "event", call)?,
            None => {}
        }
        outcome.map(|()| command)
    }

    /// Waits for the commands. If any of them ends with an error status, the code is
    /// `CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST`. That is no finding, because the cause has already been reported,
    /// or the host itself failed a user event.
    pub fn wait_for_success(&mut self, commands: &[Arc<Command>]) -> ClResult {
        let has_failed = self.wait(commands).is_err() || commands.iter().any(|command| command.has_failed());
        if has_failed { Err(Rejection::quiet(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)) } else { Ok(()) }
    }

    /// Starts to watch the host memory that a read or a write uses.
    pub fn begin_transfer(&mut self, direction: Direction, host: HostRegion, blocking: bool) -> ClResult<TransferId> {
        let call = self.call;
        // The gaps between the rows of a rectangle stay the host's, so only the first row is watched.
        let row = host.region.rows().next().filter(|_| direction == Direction::Download && !blocking);
        let watched = row.map(|row| host.bytes.part(row)).filter(|row| self.watch_budget.grants(call, row.size()));
        self.transfers.begin(direction, host, blocking, watched, call)
    }

    /// Enqueues a read or a write between a memory object and the host's memory.
    pub fn submit_transfer(
        &mut self,
        submission: Submission,
        direction: Direction,
        operand: MemOperand,
        host: HostRegion,
        blocking: bool,
    ) -> ClResult {
        require_host_access(&operand, direction)?;
        let transfer = self.begin_transfer(direction, host, blocking)?;
        let job = match direction {
            Direction::Upload => Job::Upload { from: transfer, to: operand },
            Direction::Download => Job::Download { from: operand, to: transfer },
        };
        self.submit(submission, job, blocking)
    }

    /// Enqueues an acquire or a release of objects that are shared with another API. `hand_over` records the change of
    /// owner for each object.
    pub fn submit_handover(
        &mut self,
        submission: Submission,
        objects: &[Id<Mem>],
        hand_over: fn(&mut Imports, AnyId, &Arc<Command>, &mut Log),
    ) -> ClResult {
        let job = Job::Handover(objects.iter().map(|&id| self.objects.whole_operand(id)).collect());
        let command = self.submit_command(submission, job, false)?;
        let state: &mut State = self;
        for id in objects {
            hand_over(&mut state.imports, id.0, &command, &mut state.log);
        }
        Ok(())
    }

    /// Enqueues a copy between two regions.
    pub fn submit_copy(&mut self, submission: Submission, from: MemOperand, to: MemOperand) -> ClResult {
        // The regions may not overlap, or the code is `CL_MEM_COPY_OVERLAP`. The rule covers two sub-buffers of one
        // buffer too, so the check compares the storage and not the objects.
        require!(
            !(Arc::ptr_eq(&from.storage, &to.storage) && from.overlaps(&to)),
            CL_MEM_COPY_OVERLAP,
            "the source region, in {}, overlaps the destination, in {}",
            from.label,
            to.label
        );
        self.submit(submission, Job::Copy { from, to }, false)
    }
}

/// Rejects a read or a write by the host that the object's `CL_MEM_HOST_…` flags forbid, with `CL_INVALID_OPERATION`.
pub fn require_host_access(MemOperand { label, flags, .. }: &MemOperand, direction: Direction) -> ClResult {
    let (is_allowed, verb, flag) = match direction {
        Direction::Upload => (flags.host_writes(), "write", "CL_MEM_HOST_READ_ONLY"),
        Direction::Download => (flags.host_reads(), "read", "CL_MEM_HOST_WRITE_ONLY"),
    };
    let flag = if flags.has(CL_MEM_HOST_NO_ACCESS) { "CL_MEM_HOST_NO_ACCESS" } else { flag };
    require!(is_allowed, CL_INVALID_OPERATION, "the host may not {verb} {label}, which has {flag}");
    Ok(())
}
