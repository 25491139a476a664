//! Owns the host's side of a non-blocking transfer for as long as the driver may use it.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use super::event::Event;
use super::future::Wakeup;
use super::queue::Queue;
use super::unchecked::UncheckedCommands;
use crate::raw::sys::CL_INVALID_OPERATION;
use crate::safe::base::{Error, Result};

/// A transfer in flight, which owns its host memory until the transfer has ended.
///
/// It is a future, which works on any executor and gives what [`wait`](Self::wait) would.
///
/// Dropping it neither stops the transfer nor waits: the memory is freed when the transfer ends. Forgetting it leaks
/// the memory. Either way, the driver never touches memory that has been freed.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let buffer = context.buffer_from(&[1, 2, 3])?;
/// let download = queue.read_async(&buffer)?;
/// // The host is free to do other work here.
/// assert_eq!(download.wait()?, [1, 2, 3]);
///
/// let download = async { queue.read_async(&buffer)?.await };
/// assert_eq!(futures_executor::block_on(download)?, [1, 2, 3]);
/// # Ok::<(), clrig::Error>(())
/// ```
pub struct Pending<T: Send + 'static> {
    /// The host's memory, until it has been given back.
    data: Option<Vec<T>>,
    event: Event,
    unchecked: Arc<UncheckedCommands>,
    wakeup: Wakeup,
}

impl<T: Send + 'static> Pending<T> {
    pub(crate) fn new(queue: &Queue, data: Vec<T>, event: Event) -> Self {
        Self { data: Some(data), event, unchecked: queue.unchecked.clone(), wakeup: Wakeup::default() }
    }

    /// Returns the transfer's event.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Blocks until the transfer has ended, and gives the memory back.
    ///
    /// # Errors
    /// Fails with [`Error::Command`] if the transfer failed, or if an earlier command of its
    /// queue has an [unseen failure](Queue#failed-commands).
    #[track_caller]
    pub fn wait(mut self) -> Result<Vec<T>> {
        self.unchecked.wait(&self.event)?;
        self.give_back()
    }

    #[track_caller]
    fn give_back(&mut self) -> Result<Vec<T>> {
        let Some(data) = self.data.take() else {
            return Err(Error::invalid(CL_INVALID_OPERATION, "the transfer has been awaited already"));
        };
        Ok(data)
    }
}

impl<T: Send + 'static> Future for Pending<T> {
    type Output = Result<Vec<T>>;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.get_mut();
        let _site = this.event.site().enter();
        ready!(this.wakeup.poll_end(&this.event, task.waker()))?;
        this.unchecked.outcome_of(&this.event)?;
        Poll::Ready(this.give_back())
    }
}

/// The elements are on the heap, so they stay where they are when the transfer is moved.
impl<T: Send + 'static> Unpin for Pending<T> {}

impl<T: Send + 'static> AsRef<Event> for Pending<T> {
    fn as_ref(&self) -> &Event {
        &self.event
    }
}

impl<T: Send + 'static> Drop for Pending<T> {
    fn drop(&mut self) {
        let Some(data) = self.data.take().filter(|data| !data.is_empty()) else { return };
        let data = Arc::new(Mutex::new(data));
        let kept = self.event.keep_alive(&data);
        if kept.is_err() {
            // The driver may still touch the memory, and a leak does less harm than a use after free.
            std::mem::forget(data);
        }
        self.event.context().api().defer(kept);
    }
}

impl<T: Send + 'static> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").field("event", &self.event).finish_non_exhaustive()
    }
}
