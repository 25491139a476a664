//! Binary semaphores. Signals and waits pair up in the order in which they are enqueued.
//!
//! A wait depends on its signal as on an event. If the signal is yet to be enqueued, a *gate* stands in for it: a user
//! event that the signal sets when it runs.

use std::collections::{BTreeMap, VecDeque};
use std::io::PipeWriter;
use std::sync::Arc;

use clrig::raw::sys::*;

use super::command::{Command, CommandId};
use super::objects::{Context, Device};
use super::table::{Id, Object};
use crate::descriptor::FileId;

pub type PayloadId = u64;

pub struct Semaphore {
    pub context: Id<Context>,
    pub device: Id<Device>,
    pub payload: PayloadId,
    /// The type of handle that it came from.
    pub imported: Option<cl_external_semaphore_handle_type_khr>,
    /// The type of handle that it can give.
    pub exported: Option<cl_external_semaphore_handle_type_khr>,
    /// As given, with the terminator.
    pub properties: Vec<cl_semaphore_properties_khr>,
}

impl Object for Semaphore {
    const NOUN: &str = "semaphore";
    const INVALID: cl_int = CL_INVALID_SEMAPHORE_KHR;
}

/// The state that semaphores have in common if one was imported from another. One of its lists is always empty.
#[derive(Default)]
pub struct Payload {
    /// Signals that no wait has claimed.
    pub signals: VecDeque<Arc<Command>>,
    /// Waits that have no signal.
    pub gates: VecDeque<Arc<Command>>,
    /// Another API may use it, so that the host's calls are not the whole story. It then lasts for good.
    pub is_shared: bool,
}

/// What a descriptor that the simulator gave out stands for.
#[derive(Clone)]
pub enum Exported {
    Opaque(PayloadId),
    /// One signal, or its gate.
    Sync(Arc<Command>),
}

/// What is to happen when a signal has run.
pub enum Sequel {
    Open(Arc<Command>),
    /// Makes a sync descriptor ready, by being dropped.
    Wake {
        _writer: PipeWriter,
    },
    /// The signal before it was unclaimed when it was enqueued, and must have been claimed by now.
    RequireFirst(PayloadId),
}

#[derive(Default)]
pub struct Semaphores {
    payloads: BTreeMap<PayloadId, Payload>,
    count: PayloadId,
    pub exported: BTreeMap<FileId, Exported>,
    pub sequels: BTreeMap<CommandId, Vec<Sequel>>,
}

impl Semaphores {
    /// A new payload, which holds this signal, if any.
    pub fn add(&mut self, signal: Option<Arc<Command>>, is_shared: bool) -> PayloadId {
        self.count += 1;
        self.payloads
            .insert(self.count, Payload { signals: signal.into_iter().collect(), is_shared, ..Payload::default() });
        self.count
    }

    /// The payload that a semaphore made from this descriptor has.
    pub fn import(&mut self, exported: Exported) -> PayloadId {
        match exported {
            Exported::Opaque(payload) => payload,
            Exported::Sync(signal) => self.add(Some(signal), false),
        }
    }

    pub fn payload(&mut self, id: PayloadId) -> &mut Payload {
        let payload = self.payloads.get_mut(&id).expect("a payload outlives its semaphores");
        // A gate that was given up as a deadlock takes no signal.
        while payload.gates.pop_front_if(|gate| gate.has_ended()).is_some() {}
        payload
    }

    /// A semaphore is done with its payload.
    pub fn leave(&mut self, id: PayloadId) {
        if !self.payload(id).is_shared {
            self.payloads.remove(&id).iter().flat_map(|payload| &payload.gates).for_each(|gate| gate.abandon());
        }
    }
}
