//! The binary semaphores of `cl_khr_semaphore`. Signals and waits pair up in the order in which they are enqueued.
//!
//! A wait depends on its signal command just as it would on an event in its wait list. If the wait is enqueued first, a
//! *gate* stands in for the signal. A gate is a user event of the simulator's own, which is set when the signal has
//! run.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeWriter};
use std::sync::Arc;

use clrig::raw::sys::*;
use rustc_hash::FxHashMap;

use crate::core::base::{Id, object_type};
use crate::core::object::{Context, Device};
use crate::core::order::{Command, CommandId, Graph};
use crate::host::descriptor::{self, FileId};
use crate::report::{Finding, HostCall, Kind, Log};

pub type PayloadId = u64;

pub struct Semaphore {
    pub context: Id<Context>,
    pub device: Id<Device>,
    pub payload: PayloadId,
    /// The type of the external handle that the semaphore was created from.
    pub imported: Option<cl_external_semaphore_handle_type_khr>,
    /// The type of external handle that the semaphore can be exported as.
    pub exported: Option<cl_external_semaphore_handle_type_khr>,
    /// The list as the host gave it, with its terminator.
    pub properties: Vec<cl_semaphore_properties_khr>,
}

object_type!(Semaphore, "semaphore", CL_INVALID_SEMAPHORE_KHR);

/// The state of a semaphore, which it shares with any that were imported from it. At least one of the two lists is
/// always empty.
#[derive(Default)]
struct Payload {
    /// The signals that no wait has claimed yet.
    signals: VecDeque<Arc<Command>>,
    /// The gates of the waits that have no signal yet.
    gates: VecDeque<Arc<Command>>,
    /// Whether another API may use the payload. The host's OpenCL calls are then not all that happens to it, and it is
    /// never dropped.
    is_shared: bool,
}

/// Says what a file descriptor that the simulator gave out stands for.
#[derive(Clone)]
pub enum ExportedSemaphore {
    /// An opaque descriptor shares the whole payload.
    Opaque(PayloadId),
    /// A sync descriptor stands for one signal, or for its gate.
    Sync(Arc<Command>),
}

/// Says what is to happen when a signal has run.
enum OnSignal {
    /// Ends this gate, and so lets the wait behind it run.
    Open(Arc<Command>),
    /// Makes a sync descriptor readable, by closing the other end of its pipe when this value is dropped.
    Wake { _writer: PipeWriter },
    /// Checks that a wait has claimed the signal before this one. That was still unclaimed when this one was enqueued,
    /// which is legal if another API was about to wait.
    RequireFirst(PayloadId),
}

#[derive(Default)]
pub struct Semaphores {
    payloads: FxHashMap<PayloadId, Payload>,
    count: PayloadId,
    exported: FxHashMap<FileId, ExportedSemaphore>,
    on_signal: FxHashMap<CommandId, Vec<OnSignal>>,
}

impl Semaphores {
    /// Makes a payload, which starts with this signal if one is given.
    pub fn add(&mut self, signal: Option<Arc<Command>>, is_shared: bool) -> PayloadId {
        self.count += 1;
        let signals = signal.into_iter().collect();
        self.payloads.insert(self.count, Payload { signals, is_shared, ..Payload::default() });
        self.count
    }

    /// Gives the payload for a semaphore that is made from an exported descriptor.
    pub fn import(&mut self, exported: ExportedSemaphore) -> PayloadId {
        match exported {
            ExportedSemaphore::Opaque(payload) => payload,
            ExportedSemaphore::Sync(signal) => self.add(Some(signal), false),
        }
    }

    fn payload(&mut self, id: PayloadId) -> &mut Payload {
        let payload = self.payloads.get_mut(&id).expect("a payload outlives its semaphores");
        // A gate that has been failed to break a deadlock must not take a signal.
        while payload.gates.pop_front_if(|gate| gate.has_ended()).is_some() {}
        payload
    }

    /// Gives the oldest signal that no wait has claimed.
    pub fn unclaimed_signal(&mut self, id: PayloadId) -> Option<Arc<Command>> {
        self.payload(id).signals.front().cloned()
    }

    /// Gives what a new wait depends on: the oldest unclaimed signal, or else a gate for a signal to come.
    pub fn claim_signal<W>(
        &mut self,
        id: PayloadId,
        call: HostCall,
        graph: &mut Graph<W>,
        log: &mut Log,
    ) -> Arc<Command> {
        let payload = self.payload(id);
        if let Some(signal) = payload.signals.pop_front() {
            return signal;
        }
        if let Some(earlier) = payload.gates.back().filter(|_| !payload.is_shared) {
            log.add(twice("waited for", "signal", call, earlier.call));
        }
        let gate = graph.add_user_event(call);
        payload.gates.push_back(gate.clone());
        gate
    }

    /// Pairs a signal that has not run yet with the oldest wait, or keeps it for the next wait.
    pub fn post_signal(&mut self, id: PayloadId, signal: &Arc<Command>, log: &mut Log) {
        let payload = self.payload(id);
        let action = match (payload.gates.pop_front(), payload.signals.back()) {
            (Some(gate), _) => Some(OnSignal::Open(gate)),
            (None, Some(_)) if payload.is_shared => Some(OnSignal::RequireFirst(id)),
            (None, Some(earlier)) => {
                log.add(twice("signalled", "wait", signal.call, earlier.call));
                None
            }
            (None, None) => None,
        };
        if !matches!(action, Some(OnSignal::Open(_))) {
            payload.signals.push_back(signal.clone());
        }
        if let Some(action) = action {
            self.on_signal.entry(signal.id).or_default().push(action);
        }
    }

    /// Tells whether a wait is already paired with this signal. Another thread may be blocked on that wait, so the
    /// signal must be flushed.
    pub fn is_awaited(&self, signal: &Command) -> bool {
        let mut on_signal = self.on_signal.get(&signal.id).into_iter().flatten();
        on_signal.any(|action| matches!(action, OnSignal::Open(_)))
    }

    /// Acts on the end of a command, if it is a signal. It gives the gates that the caller must now end.
    #[inline]
    pub fn follow_signal<W>(&mut self, signal: &Command, graph: &mut Graph<W>, log: &mut Log) -> Vec<Arc<Command>> {
        let mut opened = Vec::new();
        for action in self.on_signal.remove(&signal.id).into_iter().flatten() {
            match action {
                OnSignal::Open(gate) if !gate.has_ended() => {
                    graph.order_gate_after(signal, &gate);
                    opened.push(gate);
                }
                OnSignal::RequireFirst(id) => {
                    let first = self.payload(id).signals.front();
                    if let Some(first) = first.filter(|first| first.id < signal.id && first.has_ended()) {
                        log.add(twice("signalled", "wait", signal.call, first.call));
                    }
                }
                OnSignal::Open(_) | OnSignal::Wake { .. } => {}
            }
        }
        opened
    }

    /// Makes an opaque descriptor that shares the payload.
    pub fn export_opaque(&mut self, id: PayloadId) -> io::Result<File> {
        let (file, identity, _) = descriptor::token()?;
        self.payload(id).is_shared = true;
        self.exported.insert(identity, ExportedSemaphore::Opaque(id));
        Ok(file)
    }

    /// Makes the descriptor `identity` stand for this signal. It becomes readable when the signal has run.
    pub fn export_signal(&mut self, signal: Arc<Command>, identity: FileId, writer: PipeWriter) {
        if !signal.has_ended() {
            self.on_signal.entry(signal.id).or_default().push(OnSignal::Wake { _writer: writer });
        }
        self.exported.insert(identity, ExportedSemaphore::Sync(signal));
    }

    /// Finds what a descriptor stands for, if this simulator gave it out.
    pub fn exported_as(&self, file: &File) -> Option<ExportedSemaphore> {
        self.exported.get(&descriptor::identity(file).ok()?).cloned()
    }

    /// Records that a semaphore no longer uses this payload. Unless the payload is shared, no signal can come any more,
    /// so its gates are abandoned.
    pub fn leave(&mut self, id: PayloadId) {
        if !self.payload(id).is_shared {
            for gate in self.payloads.remove(&id).iter().flat_map(|payload| &payload.gates) {
                gate.abandon();
            }
        }
    }
}

/// Makes the finding for two signals with no wait between them, or two waits with no signal.
fn twice(deed: &str, between: &str, call: HostCall, earlier: HostCall) -> Finding {
    let message = format!("a binary semaphore is {deed} twice with no {between} in between");
    Finding::on_host(Kind::Semaphore, &format!("semaphore {deed} twice"), message)
        .enqueued_by(call)
        .also(format!("the first was by {earlier}"), earlier)
}
