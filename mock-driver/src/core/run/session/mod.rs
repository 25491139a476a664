//! How threads get at the simulator's state.
//!
//! A [`StateGuard`] is one thread's hold on the simulator's lock. Tests and the callback thread use one directly. A
//! [`Session`] is a guard that was taken for one call of the host's, and so knows which call to blame. The entry points
//! in `api/` are its methods.

mod blocking;
mod guard;
mod notifier;
mod stall;
mod wait;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::core::base::ClResult;
use crate::core::order::Command;
use crate::core::run::deadlock::Waiter;
use crate::core::run::state::State;
use crate::report::HostCall;
pub use guard::{SharedState, StateGuard};

/// The simulator, locked for one call of the host's.
pub struct Session<'a> {
    guard: StateGuard<'a>,
    pub call: HostCall,
}

impl<'a> Session<'a> {
    /// Locks the simulator for a call. It gives `None` where [`SharedState::visit`] does.
    pub fn enter(shared: &'a Arc<SharedState>, call: HostCall) -> Option<Self> {
        let mut guard = shared.visit()?;
        if !guard.is_in_callback() {
            let State { flushes, log, .. } = &mut *guard;
            flushes.note_stirring(log);
        }
        Some(Self { guard, call })
    }

    /// Blocks the call until these commands have ended. It fails if they never can.
    pub fn wait(&mut self, commands: &[Arc<Command>]) -> ClResult {
        if self.guard.is_in_callback() {
            self.check_wait_in_callback(commands.iter().any(|command| !command.has_ended()));
        }
        for queue in commands.iter().filter_map(|command| command.queue) {
            self.guard.flushes.note_flush(queue);
            self.guard.mark_submitted(Some(queue));
        }
        self.guard.check_wait(commands, self.call);
        self.guard.wait_as(Waiter::Call(self.call), commands)
    }
}

impl<'a> Deref for Session<'a> {
    type Target = StateGuard<'a>;

    fn deref(&self) -> &Self::Target {
        &self.guard
    }
}

impl DerefMut for Session<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.guard
    }
}
