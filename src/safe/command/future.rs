//! Awaits the end of a command, on any executor.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker, ready};

use super::event::{Event, Status};
use super::listener::Listener;
use crate::raw::CallSite;
use crate::raw::sys::CL_COMPLETE;
use crate::safe::base::{Result, lock};

/// The future of an [`Event`], which gives what [`Event::wait`] would, without blocking the thread.
///
/// It works on any executor, and flushes the command's queue when it is first polled. Dropping it does not stop the
/// command.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let buffer = context.buffer::<u32>(16)?;
/// futures_executor::block_on(async { queue.fill(&buffer, 7)?.await })?;
/// # Ok::<(), clrig::Error>(())
/// ```
#[must_use = "a future does nothing until it is awaited"]
pub struct EventFuture {
    event: Event,
    site: CallSite,
    wakeup: Wakeup,
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    #[track_caller]
    fn into_future(self) -> EventFuture {
        EventFuture { event: self, site: CallSite::caller(), wakeup: Wakeup::default() }
    }
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    #[track_caller]
    fn into_future(self) -> EventFuture {
        self.clone().into_future()
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<()>> {
        let Self { event, site, wakeup } = &mut *self;
        let _site = site.enter();
        ready!(wakeup.poll_end(event, task.waker()))?;
        Poll::Ready(event.outcome())
    }
}

impl fmt::Debug for EventFuture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EventFuture").field(&self.event).finish()
    }
}

/// A future's request to be woken when a command ends. It is made by the first poll that finds the command unfinished,
/// and is withdrawn when this is dropped.
#[derive(Default)]
pub(super) struct Wakeup(Option<(Arc<Listener>, Arc<Mutex<Mailbox>>)>);

/// What a future and its listener tell each other.
struct Mailbox {
    /// The waker of the latest poll.
    waker: Option<Waker>,
    ended: Option<Status>,
}

impl Wakeup {
    /// Does for a future what [`Event::wait_for_end`] does for a thread.
    pub fn poll_end(&mut self, event: &Event, waker: &Waker) -> Poll<Result<()>> {
        // The waker is left first, so that an end after the query below wakes this task and no earlier one.
        let told = self.0.as_ref().and_then(|(_, mailbox)| {
            let mut mailbox = lock(mailbox);
            mailbox.waker = Some(waker.clone());
            mailbox.ended
        });
        // The driver is asked even if it has called back. That is how the simulator and the layers see that the host
        // knows of the end.
        if !event.poll_status()?.has_ended() {
            // A driver may call back before its queries give the new status.
            let Some(status) = told else {
                self.listen(event, waker)?;
                return Poll::Pending;
            };
            event.note_end(if let Status::Failed(code) = status { code.0 } else { CL_COMPLETE });
        }
        *self = Self::default();
        Poll::Ready(Ok(()))
    }

    fn listen(&mut self, event: &Event, waker: &Waker) -> Result<()> {
        if self.0.is_some() {
            return Ok(());
        }
        let mailbox = Arc::new(Mutex::new(Mailbox { waker: Some(waker.clone()), ended: None }));
        let shared = mailbox.clone();
        let wake = move |status| {
            let waiting = std::mem::replace(&mut *lock(&shared), Mailbox { waker: None, ended: Some(status) });
            waiting.waker.into_iter().for_each(Waker::wake);
        };
        self.0 = Some((Listener::start(event, Box::new(wake))?, mailbox));
        Ok(())
    }
}

impl Drop for Wakeup {
    fn drop(&mut self) {
        if let Some((listener, _)) = &self.0 {
            listener.cancel();
        }
    }
}
