//! Blocks the host until commands have ended, or until it is clear that they never will.

use std::sync::Arc;
use std::thread;

use clrig::raw::sys::CL_OUT_OF_RESOURCES;

use super::guard::{POLL_INTERVAL, StateGuard, Threads};
use super::stall::{EVERY_THREAD_WAITS, Stall};
use crate::core::base::{ClResult, Rejection};
use crate::core::order::Command;
use crate::core::run::deadlock::{RELEASED, Waiter};
use crate::host::threads::{self, PassiveThread};

impl StateGuard<'_> {
    /// Runs these commands, blocks until they have ended, and records that the host knows so. It fails if they never
    /// can end.
    pub fn wait_as(&mut self, waiter: Waiter, commands: &[Arc<Command>]) -> ClResult {
        self.submit_with_dependencies(commands);
        let to_run = commands.iter().filter(|command| command.queue.is_some() && !command.has_ended());
        self.run_ready(to_run.map(|command| command.id.tick).max().unwrap_or(0));
        let ended = if all_ended(commands) { Ok(()) } else { self.block(waiter, commands) };
        self.learn(commands.iter().map(|command| command.id).collect());
        for queue in commands.iter().filter_map(|command| command.queue) {
            self.hear(queue);
        }
        self.await_callbacks();
        ended
    }

    /// Sleeps until another thread sets the user events or signals the semaphores that hold these commands up.
    #[cold]
    fn block(&mut self, waiter: Waiter, commands: &[Arc<Command>]) -> ClResult {
        let me = thread::current().id();
        self.guarded().threads.blocked.push((me, commands.to_vec()));
        self.publish();
        let _passive = PassiveThread::begin();
        let mut stall = Stall::begin(self.graph.ended_count());
        let mut ended = Ok(());
        while !all_ended(commands) {
            stall.length(self.graph.ended_count());
            if let Some((blocker, reason)) = self.why_hopeless(self.graph.blockers(commands), &mut stall) {
                self.break_deadlock(commands, waiter.deadlock(&blocker).note(reason));
                ended = Err(Rejection::quiet(CL_OUT_OF_RESOURCES));
            } else {
                self.sleep(self.settings.deadlock_timeout.map_or(POLL_INTERVAL, |timeout| timeout.min(POLL_INTERVAL)));
            }
        }
        self.guarded().threads.blocked.retain(|(thread, _)| *thread != me);
        ended
    }

    /// Picks one of these user events and gates that will never end, with the reason. It gives `None` while there is
    /// still hope.
    pub(super) fn why_hopeless(
        &mut self,
        blockers: Vec<Arc<Command>>,
        stall: &mut Stall,
    ) -> Option<(Arc<Command>, String)> {
        if let Some(abandoned) = blockers.iter().find(|blocker| blocker.is_abandoned()) {
            return Some((abandoned.clone(), RELEASED.into()));
        }
        let has_callbacks_to_come = self.callbacks.due_count() > 0 || self.has_unflushed_listeners();
        let Threads { blocked, is_watching, .. } = &self.guarded().threads;
        let stuck = blocked.iter().filter(|(_, commands)| !all_ended(commands)).count();
        let watchers = usize::from(*is_watching && !has_callbacks_to_come);
        let reason = if threads::count() == Some(stuck + watchers) {
            Some(EVERY_THREAD_WAITS.into())
        } else {
            stall.why_endless(self.settings.deadlock_timeout, self.shared.is_of_main_thread)
        };
        blockers.into_iter().next().zip(reason)
    }
}

fn all_ended(commands: &[Arc<Command>]) -> bool {
    commands.iter().rev().all(|command| command.has_ended())
}
