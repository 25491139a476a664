//! Signals and waits, by OpenCL or by the other API.

use std::fs::File;
use std::io;
use std::sync::Arc;

use clrig::raw::sys::CL_COMPLETE;

use super::command::Command;
use super::semaphore::{Exported, PayloadId, Sequel};
use super::state::State;
use crate::descriptor;
use crate::report::{Finding, HostCall, Kind};

fn twice(deed: &str, between: &str, call: HostCall, earlier: HostCall) -> Finding {
    let message = format!("a binary semaphore is {deed} twice with no {between} in between");
    Finding::new(Kind::Semaphore, deed, message).enqueued_by(call).also(format!("the first was by {earlier}"), earlier)
}

impl State {
    /// What a new wait depends on: the oldest unclaimed signal, or else a gate for the next.
    pub fn claim_signal(&mut self, id: PayloadId, call: HostCall) -> Arc<Command> {
        let payload = self.semaphores.payload(id);
        if let Some(signal) = payload.signals.pop_front() {
            return signal;
        }
        if let Some(earlier) = payload.gates.back().filter(|_| !payload.is_shared) {
            self.log.add(twice("waited for", "signal", call, earlier.call));
        }
        let gate = self.graph.add_user_event(call);
        payload.gates.push_back(gate.clone());
        gate
    }

    /// Pairs a signal that has not run yet with the oldest wait, or keeps it for the next.
    pub fn post_signal(&mut self, id: PayloadId, signal: &Arc<Command>) {
        let payload = self.semaphores.payload(id);
        let sequel = match (payload.gates.pop_front(), payload.signals.back()) {
            (Some(gate), _) => Some(Sequel::Open(gate)),
            (None, Some(_)) if payload.is_shared => Some(Sequel::RequireFirst(id)),
            (None, Some(earlier)) => {
                self.log.add(twice("signalled", "wait", signal.call, earlier.call));
                None
            }
            (None, None) => None,
        };
        if !matches!(sequel, Some(Sequel::Open(_))) {
            payload.signals.push_back(signal.clone());
        }
        sequel.into_iter().for_each(|sequel| self.semaphores.sequels.entry(signal.id).or_default().push(sequel));
    }

    /// Whether a wait, which another thread may be blocked on, needs this signal to be flushed.
    pub fn is_awaited(&self, signal: &Command) -> bool {
        let mut sequels = self.semaphores.sequels.get(&signal.id).into_iter().flatten();
        sequels.any(|sequel| matches!(sequel, Sequel::Open(_)))
    }

    /// A signal that needs no command, as another API gives.
    pub fn signal_now(&mut self, id: PayloadId, call: HostCall) {
        let signal = self.graph.add_user_event(call);
        self.post_signal(id, &signal);
        self.set_user_event(&signal, CL_COMPLETE);
    }

    /// Acts on the end of a command that may be a signal. Gives the gates that it opens.
    pub(super) fn follow_signal(&mut self, signal: &Command) -> Vec<Arc<Command>> {
        let mut opened = Vec::new();
        for sequel in self.semaphores.sequels.remove(&signal.id).into_iter().flatten() {
            match sequel {
                Sequel::Open(gate) if !gate.has_ended() => {
                    self.graph.relay(signal, &gate);
                    opened.push(gate);
                }
                Sequel::RequireFirst(id) => {
                    let first = self.semaphores.payload(id).signals.front();
                    if let Some(first) = first.filter(|first| first.id < signal.id && first.has_ended()) {
                        self.log.add(twice("signalled", "wait", signal.call, first.call));
                    }
                }
                Sequel::Open(_) | Sequel::Wake { .. } => {}
            }
        }
        opened
    }

    /// A descriptor that shares the payload.
    pub fn export_opaque(&mut self, id: PayloadId) -> io::Result<File> {
        let (file, identity, _) = descriptor::token()?;
        self.semaphores.payload(id).is_shared = true;
        self.semaphores.exported.insert(identity, Exported::Opaque(id));
        Ok(file)
    }

    /// A descriptor that takes the payload's next signal with it, as a wait would.
    pub fn export_sync(&mut self, id: PayloadId, call: HostCall) -> io::Result<File> {
        let (file, identity, _writer) = descriptor::token()?;
        let signal = self.claim_signal(id, call);
        if !signal.has_ended() {
            self.semaphores.sequels.entry(signal.id).or_default().push(Sequel::Wake { _writer });
        }
        self.semaphores.exported.insert(identity, Exported::Sync(signal));
        // Whoever polls the descriptor makes no call that would start the work.
        self.flush_queue(None);
        Ok(file)
    }

    /// What a descriptor stands for, if this simulator gave it out.
    pub fn exported_as(&self, file: &File) -> Option<Exported> {
        self.semaphores.exported.get(&descriptor::identity(file).ok()?).cloned()
    }
}
