//! The place in the host program from which the current call came.
//!
//! C signatures have no room for it, so it travels beside the call, in a thread-local.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;

thread_local! {
    static CURRENT: Cell<Option<CallSite>> = const { Cell::new(None) };
}

/// A place in the host program's source. It displays as `file:line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallSite(&'static Location<'static>);

impl CallSite {
    /// The place that called this function, or the chain of `#[track_caller]` functions that did.
    #[track_caller]
    #[inline]
    pub fn caller() -> Self {
        Self(Location::caller())
    }

    /// The place that the driver call in progress on this thread came from, if its caller said.
    #[inline]
    pub fn current() -> Option<Self> {
        CURRENT.get()
    }

    /// Makes this the [current](Self::current) place until the guard is dropped.
    #[inline]
    pub fn enter(self) -> CallSiteGuard {
        CallSiteGuard { outer: CURRENT.replace(Some(self)), thread_bound: PhantomData }
    }

    /// The source file.
    pub fn file(self) -> &'static str {
        self.0.file()
    }

    /// The line, counting from 1.
    pub fn line(self) -> u32 {
        self.0.line()
    }
}

impl fmt::Display for CallSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file(), self.line())
    }
}

/// Restores the previous [`CallSite`] when dropped.
#[derive(Debug)]
#[must_use = "the call site is current only while the guard lives"]
pub struct CallSiteGuard {
    outer: Option<CallSite>,
    thread_bound: PhantomData<*const ()>,
}

impl Drop for CallSiteGuard {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.outer);
    }
}

#[cfg(test)]
mod tests {
    use super::CallSite;

    #[test]
    fn a_nested_site_gives_way_to_the_outer_one() {
        let (outer, line) = (CallSite::caller().enter(), line!());
        drop(CallSite::caller().enter());
        assert_eq!(CallSite::current().map(CallSite::line), Some(line));
        drop(outer);
        assert_eq!(CallSite::current(), None);
    }
}
