//! The host's callbacks: those that wait for an event, those that are due, and the panics that they have raised.
//!
//! This file only keeps the lists. The callbacks are called by the thread in `session/notifier.rs`.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use clrig::raw::simulated::CallbackPanic;
use clrig::raw::sys::{CL_COMPLETE, cl_int};

use crate::core::base::AnyId;
use crate::core::object::Callback;
use crate::core::order::{Command, CommandId, CommandIds};
use crate::report::{Finding, HostCall, Kind, Log};

/// A callback that waits for an event to reach a status. The event is held until the callback has returned.
pub struct Listener {
    pub event: AnyId,
    pub command: Arc<Command>,
    pub status: cl_int,
    /// The call that registered the callback.
    pub call: HostCall,
    pub notify: Box<dyn FnOnce(cl_int) + Send>,
}

/// A callback that is waiting for nothing but its turn to be called.
pub struct DueCallback {
    pub callback: Callback,
    /// The commands that the host knows to have ended once the callback is called.
    pub ended: CommandIds,
    /// The objects that are held until the callback returns.
    pub holds: Vec<AnyId>,
}

#[derive(Default)]
pub struct Callbacks {
    listeners: BTreeMap<CommandId, Vec<Listener>>,
    due: VecDeque<DueCallback>,
    /// The panics in callbacks, which the program may yet take as errors.
    panics: Vec<CallbackPanic>,
}

impl Callbacks {
    /// Adds a callback on an event, which the caller must hold for it.
    pub fn listen(&mut self, listener: Listener) {
        let id = listener.command.id;
        self.listeners.entry(id).or_default().push(listener);
        self.wake_listeners(id);
    }

    /// Makes due the callbacks that wait for the status that this command has reached, earliest status first.
    #[inline]
    pub fn wake_listeners(&mut self, id: CommandId) {
        if self.has_listeners() {
            self.wake(id);
        }
    }

    fn wake(&mut self, id: CommandId) {
        let Some(mut listeners) = self.listeners.remove(&id) else { return };
        let mut due: Vec<_> =
            listeners.extract_if(.., |listener| listener.command.status() <= listener.status).collect();
        due.sort_by_key(|listener| -listener.status);
        for Listener { event, command, status, notify, .. } in due {
            let status = if command.has_failed() { command.status() } else { status };
            let ended = if status <= CL_COMPLETE { id.into() } else { CommandIds::new() };
            let callback = Box::new(move || notify(status));
            self.due.push_back(DueCallback { callback, ended, holds: vec![event] });
        }
        if !listeners.is_empty() {
            self.listeners.insert(id, listeners);
        }
    }

    pub fn has_listeners(&self) -> bool {
        !self.listeners.is_empty()
    }

    pub fn is_listening_to(&self, id: CommandId) -> bool {
        self.listeners.contains_key(&id)
    }

    /// Lists the commands and user events that callbacks are waiting for.
    pub fn listened_to(&self) -> Vec<Arc<Command>> {
        self.listeners.values().filter_map(|listeners| Some(listeners.first()?.command.clone())).collect()
    }

    /// Gives the call that registered the first callback on this command.
    pub fn registration(&self, id: CommandId) -> Option<HostCall> {
        Some(self.listeners.get(&id)?.first()?.call)
    }

    pub fn add_due(&mut self, callback: Callback, ended: &[CommandId], holds: Vec<AnyId>) {
        self.due.push_back(DueCallback { callback, ended: ended.into(), holds });
    }

    /// Makes an object's destructor callbacks due, in the reverse of the order in which they were registered.
    pub fn add_destructors(&mut self, destructors: &mut Vec<Callback>, ended: &[CommandId]) {
        for callback in destructors.drain(..).rev() {
            self.add_due(callback, ended, Vec::new());
        }
    }

    pub fn next_due(&mut self) -> Option<DueCallback> {
        self.due.pop_front()
    }

    pub fn due_count(&self) -> usize {
        self.due.len()
    }

    pub fn add_panics(&mut self, panics: impl IntoIterator<Item = CallbackPanic>) {
        self.panics.extend(panics);
    }

    pub fn forget_panics(&mut self) {
        self.panics.clear();
    }

    /// Reports the panics in callbacks that the program has not taken as errors.
    pub fn report_panics(&mut self, log: &mut Log) {
        for panic in self.panics.drain(..).filter(|panic| !panic.is_taken()) {
            log.add(match panic.details {
                Some((message, site)) => {
                    let message = format!("a callback panicked: {message}");
                    let mut finding = Finding::on_host(Kind::CallbackPanic, &message, &message);
                    finding.cause += &site.to_string();
                    Finding { call_sites: vec![site], ..finding }.note(format!("it was registered at {site}"))
                }
                None => Finding::on_host(Kind::CallbackPanic, "a callback panicked", "a callback panicked")
                    .note("its message went to standard error"),
            });
        }
    }
}
