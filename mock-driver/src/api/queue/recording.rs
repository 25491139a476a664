//! The steps that command buffers and Qualcomm's recordings share: adding a command, and replaying them all.
//!
//! A replay puts each recorded command in the graph as a command of its own, so every check treats it like any other,
//! and races within one command buffer are found like those between queues. One more command comes before them all, and
//! has the replay's wait list. Another comes after them all, and has its event.

use std::sync::Arc;

use clrig::raw::Entry;
use clrig::raw::sys::*;

use super::enqueue::{NewStep, Submission};
use crate::api::decode::{Events, Out, Recorded};
use crate::core::base::{AnyId, ClResult, Handle, Id, Object, ObjectTable, Rejection, rejection, require};
use crate::core::object::{Action, CommandBuffer, MOST_LAUNCHES, MemOperand, Queue, Step, Svm};
use crate::core::order::{Command, QueuePlacement};
use crate::core::run::{Job, Session};
use crate::report::HostCall;

/// A step that is ready to be enqueued: its work, the call that recorded it, and the steps that it waits for.
pub struct CheckedStep(Job, HostCall, Vec<usize>);

/// Tells an SVM allocation from a memory object, even one that was made over SVM.
fn is_svm(operand: &MemOperand) -> bool {
    operand.label.noun == Svm::NOUN
}

impl ObjectTable {
    /// Gives the queue's latest recording, if that still exists and has not been ended.
    pub fn open_recording(&self, queue: Id<Queue>) -> Option<AnyId> {
        self[queue].recording.filter(|&latest| self.recording(latest).is_some_and(|recording| recording.is_open))
    }

    /// Checks a command for one of Qualcomm's recordable queues, and gives `None` if the queue is an ordinary one. The
    /// rules and their codes are the simulator's choice.
    pub(super) fn recording_step(&self, queue: Id<Queue>, entry: Entry, events: Events) -> ClResult<Option<NewStep>> {
        if !self[queue].is_recordable() {
            return Ok(None);
        }
        require!(
            matches!(entry, Entry::EnqueueNdRangeKernel | Entry::EnqueueTask),
            CL_INVALID_OPERATION,
            "`command_queue` has CL_QUEUE_RECORDABLE_QCOM, and so takes nothing but kernels to record"
        );
        let is_plain = events.list.count() == 0 && events.list.is_null() && events.event.is_null();
        require!(is_plain, CL_INVALID_OPERATION, "a launch that is being recorded can have no wait list and no event");
        let owner = self.open_recording(queue).ok_or_else(|| {
            rejection!(CL_INVALID_OPERATION, "{} is recordable, but has no open recording", self.label(queue))
        })?;
        require!(
            self.recording(owner).is_some_and(|recording| recording.steps.len() < MOST_LAUNCHES),
            CL_OUT_OF_RESOURCES,
            "the recording already has {MOST_LAUNCHES} launches (CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE)"
        );
        Ok(Some(NewStep { owner, after: Vec::new(), sync_point: Out::NULL }))
    }

    /// Checks the arguments that every `clCommand…KHR` function has, and gives the command buffer's queue.
    pub(super) fn command_buffer_step(&self, queue: Handle, given: Recorded) -> ClResult<(Id<Queue>, Option<NewStep>)> {
        let id = self.find::<CommandBuffer>(given.buffer, "command_buffer")?;
        let (buffer, label) = (&self[id], self.label(id));
        // A queue, a property and a mutable handle each need a further extension, and the device has none of those.
        require!(queue == Handle::NULL, CL_INVALID_COMMAND_QUEUE, "`command_queue` must be null");
        require!(
            given.properties.iter().next().is_none(),
            CL_INVALID_VALUE,
            "`properties` must be null or empty; every command has had that third parameter since revision 0.9.5"
        );
        require!(given.mutable_handle.is_null(), CL_INVALID_VALUE, "`mutable_handle` must be null");
        require!(buffer.recording.is_open, CL_INVALID_OPERATION, "{label} has been finalized");
        // The wait list must be null exactly when its count is 0, and must name commands of this command buffer.
        const CODE: cl_int = CL_INVALID_SYNC_POINT_WAIT_LIST_KHR;
        let step_at = |point| {
            let step = buffer.recording.step_at(point);
            step.ok_or_else(|| {
                rejection!(CODE, "`sync_point_wait_list` has {point}, which is no sync point of {label}")
            })
        };
        let points = given.list.optional_list().map_err(|rejection| rejection.with_code(CODE))?;
        let after = points.into_iter().map(step_at).collect::<ClResult<_>>()?;
        Ok((buffer.queue, Some(NewStep { owner: id.0, after, sync_point: given.sync_point })))
    }
}

impl Session<'_> {
    /// Adds a checked command to its recording. A command buffer keeps alive the `kernel` and the memory objects that
    /// the call named, but neither SVM nor a kernel's arguments.
    pub fn record(&mut self, NewStep { owner, after, sync_point }: NewStep, action: Action, kernel: Option<AnyId>) {
        if self.objects.get::<CommandBuffer>(owner).is_some() {
            for held in action.operands().filter(|operand| !is_svm(operand)).map(|operand| operand.owner).chain(kernel)
            {
                self.objects.add_hold(owner, held);
            }
        }
        self.sync_points += 1;
        let step = Step { action, call: self.call, after, sync_point: self.sync_points };
        sync_point.set(step.sync_point);
        self.objects.recording_mut(owner).expect("the step's owner has just been found").push(step);
    }

    /// Checks the steps again for a replay. An override may have made one wrong, and the host may have released what
    /// the recording does not keep alive. `describe` names the step with this index, for a message.
    pub fn check_steps(
        &self,
        submission: &Submission,
        steps: &[Step],
        describe: impl Fn(usize) -> String,
    ) -> ClResult<Vec<CheckedStep>> {
        let job = |action: &Action| {
            for MemOperand { owner, label, .. } in action.operands().filter(|operand| is_svm(operand)) {
                self.objects.require_usable(*owner, *label, CL_INVALID_OPERATION, || "its memory".into())?;
            }
            Ok(match action {
                Action::Barrier => Job::Nothing,
                Action::Copy { from, to } => Job::Copy { from: from.clone(), to: to.clone() },
                Action::Fill { to, pattern } => Job::Fill { to: to.clone(), pattern: pattern.clone() },
                Action::Launch(kernel, sizes) => {
                    Job::Launch(self.dispatch(kernel, self.objects[submission.queue].device, *sizes)?)
                }
            })
        };
        let check = |(index, Step { action, call, after, .. }): (usize, &Step)| {
            let job = job(action).map_err(|rejection: Rejection| {
                let rejection = rejection.concerning(&describe(index));
                rejection.amended(|finding| finding.also(format!("it was recorded by {call}"), *call))
            })?;
            Ok(CheckedStep(job, *call, after.clone()))
        };
        steps.iter().enumerate().map(check).collect()
    }

    /// Enqueues the commands of a replay, and gives the last one. `begin` is the job of the first.
    pub fn replay(
        &mut self,
        mut submission: Submission,
        begin: Job,
        steps: Vec<CheckedStep>,
        is_in_order: bool,
    ) -> ClResult<Arc<Command>> {
        let (queue, placement, call) = (submission.queue.0, submission.placement, self.call);
        let mut parts = vec![self.enqueue(queue, placement, &submission.wait_list, call, None, begin)];
        // The order among the steps is the recorded one, whichever kind of queue replays them.
        let inner = QueuePlacement { after_all: placement.after_all && is_in_order, ..placement };
        for CheckedStep(job, recorded_by, after) in steps {
            let mut wait_list: Vec<_> = after.iter().map(|step| parts[step + 1].clone()).collect();
            if wait_list.is_empty() {
                wait_list.push(parts[0].clone());
            }
            parts.push(self.enqueue(queue, inner, &wait_list, call, Some(recorded_by), job));
        }
        submission.wait_list.clone_from(&parts);
        self.submit_command(submission, Job::EndReplay(parts), false)
    }
}
