//! Taking turns with another API at memory that was imported through `cl_khr_external_memory`.

use crate::raw::CallSite;
use crate::safe::api::array;
use crate::safe::constants::QueueFlags;
use crate::safe::error::Result;
use crate::safe::event::Event;
use crate::safe::memory::MemObject;
use crate::safe::queue::{Order, Queue};

/// Memory of another API, which commands may use until this is [released](Self::release) or dropped.
#[derive(Debug)]
#[must_use = "dropping it releases the memory at once"]
pub struct Acquired {
    queue: Queue,
    /// Empty once they have been released.
    objects: Vec<MemObject>,
    event: Event,
    site: CallSite,
}

#[derive(Clone, Copy)]
enum Direction {
    Acquire,
    Release,
}

impl Queue {
    /// Takes imported buffers and images over from the API that made them.
    #[track_caller]
    pub fn acquire_external(&self, objects: &[&MemObject]) -> Result<Acquired> {
        self.device().require_extension("cl_khr_external_memory")?;
        let objects: Vec<_> = objects.iter().copied().cloned().collect();
        let event = self.hand_over(&objects, Direction::Acquire)?;
        Ok(Acquired { queue: self.plain(), objects, event, site: CallSite::caller() })
    }

    #[track_caller]
    fn hand_over(&self, objects: &[MemObject], direction: Direction) -> Result<Event> {
        let accesses: Vec<_> = objects.iter().map(|object| object.0.access(true)).collect();
        let handles: Vec<_> = objects.iter().map(MemObject::as_raw).collect();
        let (queue, (len, handles)) = (self.as_raw(), array(&handles));
        // SAFETY: the objects are live, and all are claimed.
        unsafe {
            self.enqueue(&accesses, |api, Order { count, waits, event }| match direction {
                Direction::Acquire => {
                    api.enqueue_acquire_external_mem_objects(queue, len, handles, count, waits, event)
                }
                Direction::Release => {
                    api.enqueue_release_external_mem_objects(queue, len, handles, count, waits, event)
                }
            })
        }
    }
}

impl Acquired {
    /// The event of the acquisition, for the commands of an out-of-order queue or of other queues to wait for.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Gives the memory back, after all commands so far of the queue that acquired it. The host does not block.
    #[track_caller]
    pub fn release(mut self) -> Result<Event> {
        self.give_back()
    }

    #[track_caller]
    fn give_back(&mut self) -> Result<Event> {
        let is_unordered = self.queue.flags().contains(QueueFlags::OUT_OF_ORDER);
        let so_far = if is_unordered { Some(self.queue.marker()?) } else { None };
        let event = self.queue.after(so_far).hand_over(&self.objects, Direction::Release)?;
        self.objects.clear();
        Ok(event)
    }
}

impl Drop for Acquired {
    fn drop(&mut self) {
        if !self.objects.is_empty() {
            let _site = self.site.enter();
            let outcome = self.give_back();
            self.queue.api().defer(outcome);
        }
    }
}
