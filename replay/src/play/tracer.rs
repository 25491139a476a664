//! Hears from the simulator what each command does, and ties that to the calls of the recording.

use std::io::{self, Write};
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clrig_mock::probe::{Launching, MemorySpace, Probe, Ran, Region};
use rustc_hash::FxHashMap;

use crate::compare::{Command, Provenance, Shown};

/// An observer of a replay on the simulator. If a function breaks, the replay ends soon after.
pub trait Watcher: Send {
    /// Is told of a launch that is about to run.
    fn launching(&mut self, command: Command, launching: Launching<'_, '_>, provenance: &Provenance)
    -> ControlFlow<()>;
    /// Is told of a command that has run.
    fn ran(&mut self, _command: Command, _ran: &Ran<'_>) {}
}

pub struct Tracer(Mutex<Traced>);

pub struct Traced {
    /// Each call that has enqueued commands, with the tick before its first and with whether it is followed.
    calls: Vec<(u64, Command, bool)>,
    pub provenance: Provenance,
    /// What each followed call has shown.
    shown: FxHashMap<u64, Shown>,
    watcher: Option<Arc<Mutex<dyn Watcher>>>,
    prints: bool,
    has_had_enough: bool,
}

impl Traced {
    fn call_of(&self, tick: u64) -> Option<(Command, bool)> {
        let position = self.calls.partition_point(|&(before, ..)| before < tick).checked_sub(1)?;
        Some((self.calls[position].1, self.calls[position].2))
    }
}

impl Tracer {
    /// Makes a tracer, which passes the output of `printf` on to stdout if it `prints`.
    pub fn new(watcher: Option<Arc<Mutex<dyn Watcher>>>, prints: bool) -> Self {
        let (calls, provenance, shown) = Default::default();
        Self(Mutex::new(Traced { calls, provenance, shown, watcher, prints, has_had_enough: false }))
    }

    pub fn state(&self) -> MutexGuard<'_, Traced> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that the commands after this tick belong to a call.
    pub(super) fn expect(&self, tick: u64, command: Command, is_followed: bool) {
        let calls = &mut self.state().calls;
        calls.pop_if(|(before, ..)| *before == tick);
        calls.push((tick, command, is_followed));
    }

    pub(super) fn take_shown(&self, call: u64) -> Option<Shown> {
        self.state().shown.remove(&call)
    }

    /// Describes memory that the host sees without a command.
    pub(super) fn shown_in_place(&self, addresses: Range<usize>) -> Shown {
        self.state().provenance.shown((MemorySpace::Host, Region::linear(addresses)), &[])
    }

    pub(super) fn has_had_enough(&self) -> bool {
        self.state().has_had_enough
    }
}

impl Probe for Tracer {
    fn launching(&self, launching: Launching<'_, '_>) {
        let state = &mut *self.state();
        if let (Some(watcher), Some((command, _)), false) =
            (&state.watcher, state.call_of(launching.tick), state.has_had_enough)
        {
            let mut watcher = watcher.lock().unwrap_or_else(PoisonError::into_inner);
            state.has_had_enough = watcher.launching(command, launching, &state.provenance).is_break();
        }
    }

    fn ran(&self, ran: Ran<'_>) {
        let state = &mut *self.state();
        let Some((command, is_followed)) = state.call_of(ran.tick) else { return };
        if let Some(shown) = state.provenance.take(command, &ran).filter(|_| is_followed) {
            state.shown.insert(command.call, shown);
        }
        if let Some(watcher) = state.watcher.as_ref().filter(|_| !state.has_had_enough) {
            watcher.lock().unwrap_or_else(PoisonError::into_inner).ran(command, &ran);
        }
        if state.prints {
            // A closed pipe is no fault of the kernel's.
            _ = io::stdout().write_all(&ran.printed);
        }
    }
}
