//! The check on calls that a callback of an event or of a destructor may not make.
//!
//! Drivers call such callbacks on the thread that also completes their commands, so a wait there can wait for itself.
//! The simulator serves the call all the same.

use std::thread;

use clrig::raw::Entry;

use super::Session;
use super::guard::{StateGuard, Threads};
use crate::report::{Finding, Kind};

const CURE: &str = "use the non-blocking form with a callback of its own, or hand the work to another thread";

impl StateGuard<'_> {
    /// Tells whether the calling thread is inside a callback.
    #[inline]
    pub(super) fn is_in_callback(&mut self) -> bool {
        let Threads { is_notifying, notifier, .. } = self.guarded().threads;
        is_notifying && notifier == Some(thread::current().id())
    }
}

impl Session<'_> {
    /// Reports a wait inside a callback. It is only a hazard if it has nothing to wait for.
    pub(super) fn check_wait_in_callback(&mut self, has_to_wait: bool) {
        if has_to_wait {
            self.report_in_callback("blocks", |finding| finding.note("the driver's own thread may wait for itself"));
        } else {
            let note = "this is harmless here, since all that it waits for had ended";
            self.report_in_callback("may block", |finding| finding.hazard().note(note));
        }
    }

    /// Reports a call that has just been served, if it is too slow for a callback. A build that was given a callback of
    /// its own counts as one that does not block.
    #[inline]
    pub fn check_slow_call(&mut self) {
        use Entry::*;
        let is_slow = match self.call.entry {
            CreateContext | CreateContextFromType | CreateCommandQueue | CreateCommandQueueWithProperties => true,
            CreateCommandQueueWithPropertiesKhr => true,
            BuildProgram | CompileProgram | LinkProgram => !self.has_called_back,
            _ => false,
        };
        if is_slow && self.is_in_callback() {
            let note = "the specification leaves this undefined, but on most drivers it only delays other commands";
            self.report_in_callback("does slow work", |finding| finding.hazard().note(note));
        }
    }

    #[cold]
    fn report_in_callback(&mut self, deed: &str, grade: impl FnOnce(Finding) -> Finding) {
        let (call, subject) = (self.call, format!("{deed} inside a callback"));
        let finding = Finding::on_host(Kind::BlockingCallback, &subject, format!("{} {subject}", call.entry));
        self.log.add(grade(finding.called_by(call)).note(CURE));
    }
}
