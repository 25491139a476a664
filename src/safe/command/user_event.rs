//! User events, which stand for no command and are ended by the host.

use std::ops::Deref;
use std::sync::atomic::Ordering;

use super::event::Event;
use super::future::EventFuture;
use crate::raw::sys::*;
use crate::safe::base::{Error, Result};
use crate::safe::device::Context;

/// An event that the host ends, with which to hold commands back until the host is ready.
///
/// If it is dropped before it has been ended, it fails with `CL_INVALID_EVENT`, so that nothing waits for it for ever.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let ready = context.user_event()?;
/// let held = queue.after([&ready]).marker()?;
/// assert!(!held.status()?.has_ended());
/// ready.complete()?;
/// held.wait()?;
/// # Ok::<(), clrig::Error>(())
/// ```
#[derive(Debug)]
pub struct UserEvent {
    event: Event,
    ended: bool,
}

impl Context {
    /// Creates an event that the host ends.
    ///
    /// # Errors
    /// Fails only if the driver runs out of resources.
    #[doc(alias = "clCreateUserEvent")]
    #[track_caller]
    pub fn user_event(&self) -> Result<UserEvent> {
        // SAFETY: the context is live.
        let event = unsafe { Event::create(self, |api, status| api.create_user_event(self.as_raw(), status)) }?;
        Ok(UserEvent { event, ended: false })
    }
}

impl UserEvent {
    /// Completes the event, which lets the commands that wait for it run.
    ///
    /// # Errors
    /// Fails if the driver refuses the call. The event is then dropped, which fails it.
    #[doc(alias = "clSetUserEventStatus")]
    #[track_caller]
    pub fn complete(mut self) -> Result<()> {
        self.end(CL_COMPLETE)
    }

    /// Ends the event with the error `code`. The commands that wait for it fail too.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] unless `code` is negative. The event is then dropped, which fails it all the same.
    #[doc(alias = "clSetUserEventStatus")]
    #[track_caller]
    pub fn fail(mut self, code: cl_int) -> Result<()> {
        if code >= 0 {
            return Err(Error::invalid(CL_INVALID_VALUE, format!("an event fails with a negative code, not {code}")));
        }
        self.end(code)
    }

    #[track_caller]
    fn end(&mut self, status: cl_int) -> Result<()> {
        self.context().has_failed_user_event().fetch_or(status != CL_COMPLETE, Ordering::AcqRel);
        // SAFETY: the event is a live user event.
        unsafe { self.api().status(|api| api.set_user_event_status(self.as_raw(), status)) }?;
        self.ended = true;
        Ok(())
    }
}

impl Deref for UserEvent {
    type Target = Event;

    fn deref(&self) -> &Event {
        &self.event
    }
}

impl IntoFuture for &UserEvent {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    #[track_caller]
    fn into_future(self) -> EventFuture {
        self.event.clone().into_future()
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        if !self.ended {
            let _site = self.site().enter();
            // The simulator ends a deadlock by failing the user events that it waits for.
            if !(self.api().is_simulator() && self.status_unobserved().is_ok_and(|status| status.has_ended())) {
                let outcome = self.end(CL_INVALID_EVENT);
                self.api().defer(outcome);
            }
        }
    }
}

impl AsRef<Event> for UserEvent {
    fn as_ref(&self) -> &Event {
        self
    }
}
