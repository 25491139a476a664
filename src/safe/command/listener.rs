//! Tells the host, once, that a command has ended, even if the driver never calls back.
//!
//! Some drivers, such as PoCL, do not call an event's callback if its command fails. So on a real driver a thread, the
//! *watchdog*, also asks about each command that is listened to. It exists only while there are such commands. The
//! simulator needs no watchdog, and would take one for a thread that might yet end a deadlock.

use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::event::{Event, Status};
use crate::raw::CallSite;
use crate::raw::sys::*;
use crate::safe::base::{Result, callback, lock, user_site};

/// The shortest pause between two rounds of the watchdog. It delays only the news that a driver keeps to itself.
const PAUSE: Duration = Duration::from_millis(20);
/// A pause is also this many times as long as the round before it, so that many listeners cannot keep a core busy.
const PAUSE_PER_ROUND: u32 = 20;

static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog { listeners: Vec::new(), is_running: false });

struct Watchdog {
    listeners: Vec<Weak<Listener>>,
    is_running: bool,
}

/// A wait for the end of a command, which the driver's callback or the watchdog ends, whichever is first.
pub(super) struct Listener {
    site: CallSite,
    waiting: Mutex<Option<Waiting>>,
}

struct Waiting {
    /// The event, if the watchdog has to ask about it.
    watched: Option<Event>,
    run: Box<dyn FnOnce(Status) + Send>,
}

impl Event {
    /// Has `callback` called once with the command's outcome, on any thread, when the command has ended. It also
    /// flushes the command's queue, so that the command does end.
    ///
    /// The callback must not block on the driver. If it panics, the panic becomes a [deferred
    /// error](crate::Cl::take_deferred_errors).
    ///
    /// # Errors
    /// Fails if the driver refuses the flush or the callback, which is then never called.
    ///
    /// # Examples
    /// ```
    /// # let simulator = clrig_mock::Simulator::new();
    /// # let context = simulator.cl().context()?;
    /// # let queue = context.queue()?;
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// queue.marker()?.on_complete(move |outcome| sender.send(outcome).unwrap())?;
    /// queue.finish()?;
    /// assert!(receiver.recv().unwrap().is_ok());
    /// # Ok::<(), clrig::Error>(())
    /// ```
    #[doc(alias = "clSetEventCallback")]
    #[track_caller]
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let report = self.reporter();
        Listener::start(self, Box::new(move |status| callback(report(status)))).map(drop)
    }

    /// Keeps a clone of `memory` until the command has ended. It is for `Drop`, so it blocks only if the driver refuses
    /// a callback.
    ///
    /// An error means that the driver may still touch the memory, and will not say when it is done.
    pub(crate) fn keep_alive(&self, memory: &Arc<impl Send + Sync + 'static>) -> Result<()> {
        let _site = self.site().enter();
        if self.poll() {
            return Ok(());
        }
        let kept = memory.clone();
        Listener::start(self, Box::new(move |_| drop(kept))).map(drop).or_else(|_| self.wait_for_end())
    }
}

impl Listener {
    /// Flushes the command's queue, and has `run` called with the command's status when it has ended.
    #[track_caller]
    pub fn start(event: &Event, run: Box<dyn FnOnce(Status) + Send>) -> Result<Arc<Self>> {
        event.flush()?;
        let needs_watchdog = !event.api().is_simulator();
        let waiting = Waiting { watched: needs_watchdog.then(|| event.clone()), run };
        let listener = Arc::new(Self { site: user_site(), waiting: Mutex::new(Some(waiting)) });
        let called = listener.clone();
        // SAFETY: the event is live, and ends once.
        unsafe {
            callback::register(
                event.api(),
                move |_, status| called.tell(Status::from_raw(status)),
                |api, data| api.set_event_callback(event.as_raw(), CL_COMPLETE, Some(callback::on_event), data),
            )
        }?;
        if needs_watchdog {
            lock(&WATCHDOG).add(&listener);
        }
        Ok(listener)
    }

    /// Drops the closure, unless it has been called. OpenCL cannot take a callback back, so that is left to do nothing.
    pub fn cancel(&self) {
        drop(self.take());
    }

    fn take(&self) -> Option<Waiting> {
        lock(&self.waiting).take()
    }

    fn tell(&self, status: Status) {
        let Some(Waiting { watched, run }) = self.take() else { return };
        // PoCL tells a callback that the command is complete if the callback was registered after the command had
        // failed. The event is dropped before the closure runs, since the program may end as soon as that has.
        let asked = watched.and_then(|event| self.ask(&event));
        run(asked.unwrap_or(status));
    }

    /// Returns the command's status if the driver says that it has ended.
    fn ask(&self, event: &Event) -> Option<Status> {
        let _site = self.site.enter();
        event.status_unobserved().ok().filter(|status| status.has_ended())
    }

    /// Ends the wait if the command has ended, and returns whether the wait goes on.
    fn check(&self) -> bool {
        let Some(event) = lock(&self.waiting).as_ref().and_then(|waiting| waiting.watched.clone()) else {
            return false;
        };
        let Some(status) = self.ask(&event) else { return true };
        let api = event.api().clone();
        drop(event);
        callback::run_caught(&api, self.site, || self.tell(status));
        false
    }
}

impl Watchdog {
    fn add(&mut self, listener: &Arc<Listener>) {
        self.listeners.push(Arc::downgrade(listener));
        // If no thread can be started, the driver's callback still serves, and the next listener tries again.
        self.is_running = self.is_running || thread::Builder::new().name("clrig watchdog".into()).spawn(watch).is_ok();
    }
}

fn watch() {
    let (mut listeners, mut pause) = (Vec::new(), PAUSE);
    loop {
        thread::sleep(pause);
        let mut watchdog = lock(&WATCHDOG);
        listeners.append(&mut watchdog.listeners);
        if listeners.is_empty() {
            watchdog.is_running = false;
            return;
        }
        drop(watchdog);
        let round = Instant::now();
        listeners.retain(|listener| listener.upgrade().is_some_and(|listener| listener.check()));
        pause = (round.elapsed() * PAUSE_PER_ROUND).clamp(PAUSE, Duration::from_secs(1));
    }
}
