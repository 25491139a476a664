//! Remembers which host threads have set a kernel argument, to find a launch that takes another thread's value.
//!
//! The simulator cannot see the program's locks, so it goes by what becomes of each value. A thread that sets an
//! argument and then enqueues the kernel expects its own value. If another thread has replaced that value before any
//! launch took it, the two did not take turns.

use std::sync::{Arc, Weak};

use crate::report::HostCall;

/// How many launches may [wait for other threads](Setters::should_linger) on account of one argument.
const MOST_LINGERS: u8 = 8;

thread_local! {
    /// Lives as long as its thread, and stands for it.
    static THREAD: Arc<()> = Arc::new(());
}

/// A thread's latest setting of an argument.
struct Setting {
    thread: Weak<()>,
    call: HostCall,
    /// Whether a launch has taken the value.
    is_taken: bool,
}

/// The settings of one argument, whose values are of type `V`. A copy of a kernel starts with none.
pub struct Setters<V> {
    latest: Option<Setting>,
    /// The settings that other threads have replaced, with their values. Each thread has at most one.
    replaced: Vec<(Setting, V)>,
    lingers: u8,
}

impl<V> Default for Setters<V> {
    fn default() -> Self {
        Self { latest: None, replaced: Vec::new(), lingers: 0 }
    }
}

impl<V> Clone for Setters<V> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Setting {
    fn is_of_this_thread(&self) -> bool {
        THREAD.try_with(|thread| Arc::as_ptr(thread) == self.thread.as_ptr()).unwrap_or(false)
    }

    fn has_live_thread(&self) -> bool {
        self.thread.strong_count() > 0
    }
}

impl<V: PartialEq> Setters<V> {
    /// Notes that this thread sets the argument, whose value was `before`.
    pub fn set(&mut self, before: Option<V>, mut call: HostCall) {
        let thread = match self.latest.take() {
            Some(own) if own.is_of_this_thread() => own.thread,
            latest => {
                self.replaced.retain(|(setting, _)| setting.has_live_thread() && !setting.is_of_this_thread());
                self.replaced.extend(latest.zip(before));
                THREAD.try_with(Arc::downgrade).unwrap_or_default()
            }
        };
        if self.replaced.iter().any(|(setting, _)| !setting.is_taken) {
            call = call.with_caller();
        }
        self.latest = Some(Setting { thread, call, is_taken: false });
    }

    /// Whether a launch should let other threads run before it takes the argument. That is so for the first few
    /// launches after another thread, which is still running, has set it too. Without a lock, such a thread then gets
    /// its value in between, which it would otherwise do only on an unlucky day.
    pub fn should_linger(&mut self) -> bool {
        let should = self.replaced.iter().any(|(setting, _)| setting.has_live_thread())
            && self.lingers < MOST_LINGERS
            && self.latest.as_ref().is_some_and(|latest| !latest.is_taken && latest.is_of_this_thread());
        self.lingers += u8::from(should);
        should
    }

    /// Notes that this thread's launch takes the argument's `value`. If the thread had set another value and has lost
    /// it, this returns the call that set the present one.
    pub fn take(&mut self, value: &V) -> Option<HostCall> {
        let latest = self.latest.as_mut()?;
        // A thread that set the argument for others to launch, and has ended, has handed the kernel back.
        let is_rival = std::mem::replace(&mut latest.is_taken, true) || latest.has_live_thread();
        let mut is_lost = false;
        for (setting, set) in &mut self.replaced {
            if set == value {
                setting.is_taken = true;
            } else if setting.is_of_this_thread() {
                is_lost = !std::mem::replace(&mut setting.is_taken, true);
            }
        }
        (is_lost && is_rival).then_some(latest.call)
    }
}

#[cfg(test)]
mod tests {
    use clrig::raw::Entry;

    use super::{HostCall, MOST_LINGERS, Setters};

    #[test]
    fn only_the_first_launches_beside_another_setter_linger() {
        let (mut setters, call) = (Setters::default(), HostCall::new(Entry::SetKernelArg, None));
        let lingers = |setters: &mut Setters<u8>| {
            let launch = |_: &u8| {
                setters.set(Some(0), call);
                (setters.should_linger(), setters.take(&0)).0
            };
            (0..100).filter(launch).count()
        };
        assert_eq!(lingers(&mut setters), 0);
        let beside = std::thread::scope(|scope| scope.spawn(|| lingers(&mut setters)).join().unwrap());
        assert_eq!((beside, lingers(&mut setters)), (MOST_LINGERS.into(), 0));
    }
}
