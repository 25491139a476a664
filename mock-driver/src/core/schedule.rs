//! The life of a command: enqueued, flushed, run, and at last learned of by the host.

use std::sync::Arc;

use clrig::raw::Entry;
use clrig::raw::sys::*;

use super::command::{Command, Tick};
use super::graph::{Placement, Turn};
use super::job::Job;
use super::memory::{Backing, Mem, Svm};
use super::state::{Aftermath, Listener, Notification, State, Work};
use super::table::AnyId;
use super::transfers::{Direction, Interference};
use crate::report::{Finding, HostCall, Kind};

impl State {
    pub fn enqueue(
        &mut self,
        queue: AnyId,
        placement: Placement,
        wait_list: &[Arc<Command>],
        call: HostCall,
        job: Job,
    ) -> Arc<Command> {
        let holds: Vec<_> = job.places().iter().map(|place| place.owner).chain([queue]).collect();
        holds.iter().for_each(|&held| self.objects.hold(held));
        let is_use = !self.loans.by_object.is_empty() && !matches!(job, Job::Handover(_));
        let used = if is_use { holds.clone() } else { Vec::new() };
        if wait_list.iter().any(|event| event.queue.is_none() && !event.has_ended()) {
            job.transfers().into_iter().for_each(|transfer| self.transfers.mark_gated(transfer));
        }
        let command = self.graph.enqueue(placement, wait_list, call, job.kernel_name(), Work { job, holds });
        used.into_iter().for_each(|object| self.check_loan(object, &command));
        command
    }

    /// Submits the commands of one queue, or of all, and runs those that can run.
    pub fn flush_queue(&mut self, queue: Option<u64>) {
        self.mark_submitted(queue);
        self.run_ready(0);
    }

    pub(super) fn mark_submitted(&mut self, queue: Option<u64>) {
        self.graph.flush(queue).into_iter().for_each(|tick| self.wake_listeners(tick));
    }

    /// Runs submitted commands until none can run. The host is already waiting for those up to `awaited`.
    pub(super) fn run_ready(&mut self, awaited: Tick) {
        while let Some(turn) = self.graph.start_next() {
            self.run(turn, awaited);
            self.destroy_unused();
        }
    }

    fn run(&mut self, turn: Turn<Work>, awaited: Tick) {
        let Turn { clock, work: Work { job, holds }, doomed } = turn;
        let command = &clock.command;
        let mut aftermath = Aftermath { transfers: job.transfers(), ..Aftermath::default() };
        let borrows = || job.places().iter().any(|place| matches!(place.storage.backing, Backing::Borrowed(_)));
        let status = if doomed || (self.is_exiting && borrows()) {
            self.cancel(job, &mut aftermath);
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        } else {
            let can_race = command.tick > awaited || !self.graph.is_alone(command) || !self.hazards.all_precede(&clock);
            self.execute(job, &clock, can_race, &mut aftermath)
        };
        for held in holds {
            if self.objects.get::<Svm>(held).is_some() {
                aftermath.holds.push(held);
            } else {
                self.note_user(held, command);
                self.objects.let_go(held);
            }
        }
        if !aftermath.transfers.is_empty() || !aftermath.holds.is_empty() || aftermath.unmapped.is_some() {
            self.aftermaths.insert(command.tick, aftermath);
        }
        self.end(command, status);
    }

    fn cancel(&mut self, job: Job, aftermath: &mut Aftermath) {
        aftermath.transfers.drain(..).for_each(|transfer| self.transfers.abandon(transfer));
        if let Job::Unmap { mapping, .. } = job {
            aftermath.unmapped = Some(mapping);
        }
    }

    fn note_user(&mut self, object: AnyId, command: &Arc<Command>) {
        let mut next = Some(object);
        while let Some(mem) = next.and_then(|id| self.objects.get_mut::<Mem>(id)) {
            while mem.users.pop_front_if(|user| user.was_learned_before(Tick::MAX)).is_some() {}
            mem.users.push_back(command.clone());
            next = mem.parent.map(|parent| parent.0);
        }
    }

    fn end(&mut self, command: &Command, status: cl_int) {
        self.graph.end(command, status);
        self.wake_listeners(command.tick);
        self.follow_signal(command).iter().for_each(|gate| self.end(gate, status));
    }

    pub fn set_user_event(&mut self, event: &Command, status: cl_int) {
        self.end(event, status);
        self.learn(vec![event.tick]);
        self.run_ready(0);
    }

    pub fn listen(&mut self, listener: Listener) {
        self.objects.hold(listener.event);
        let tick = listener.command.tick;
        self.listeners.entry(tick).or_default().push(listener);
        self.wake_listeners(tick);
    }

    fn wake_listeners(&mut self, tick: Tick) {
        let Some(mut listeners) = self.listeners.remove(&tick) else { return };
        let mut due: Vec<_> =
            listeners.extract_if(.., |listener| listener.command.status() <= listener.status).collect();
        due.sort_by_key(|listener| -listener.status);
        for Listener { event, command, status, notify } in due {
            let status = if command.has_failed() { command.status() } else { status };
            let ended = if status <= CL_COMPLETE { vec![tick] } else { Vec::new() };
            let callback = Box::new(move || notify(status));
            self.notifications.push_back(Notification { callback, ended, holds: vec![event] });
        }
        if !listeners.is_empty() {
            self.listeners.insert(tick, listeners);
        }
    }

    /// The host finds out that these commands have ended: downloads land, and uploads are compared.
    pub fn learn(&mut self, ended: Vec<Tick>) {
        for tick in self.graph.learn(ended) {
            let Some(aftermath) = self.aftermaths.remove(&tick) else { continue };
            aftermath.transfers.into_iter().for_each(|transfer| self.transfers.settle(transfer));
            aftermath.unmapped.into_iter().for_each(|mapping| self.end_mapping(mapping));
            aftermath.holds.into_iter().for_each(|held| self.objects.let_go(held));
        }
        self.destroy_unused();
    }

    pub(super) fn report_interference(&mut self) {
        for interference in std::mem::take(&mut self.transfers.interference) {
            self.log.add(describe(&interference));
        }
    }
}

fn describe(&Interference { call, direction, size, changed }: &Interference) -> Finding {
    let deed = changed.map_or("freed".into(), |offset| format!("changed byte {offset} of"));
    let (kind, message, cure) = match (call.entry, direction) {
        (Entry::EnqueueUnmapMemObject, _) => (
            Kind::Mapping,
            format!("the host {deed} a mapping after it had enqueued the unmap"),
            "the pointer is invalid from that call on",
        ),
        (Entry::EnqueueMapBuffer | Entry::EnqueueMapImage, _) => (
            Kind::Mapping,
            format!("the host {deed} a mapping before it knew that the map command was complete"),
            "wait for the command's event, or make the call blocking",
        ),
        (_, direction) => {
            let role = if direction == Direction::Upload { "source" } else { "destination" };
            (
                Kind::HostRace,
                format!("the host {deed} the {role} of a non-blocking transfer of {size} bytes that was in flight"),
                "the memory is the device's until the host has waited for the command, or for a later one",
            )
        }
    };
    Finding::new(kind, "interference", message).enqueued_by(call).note(cure)
}
