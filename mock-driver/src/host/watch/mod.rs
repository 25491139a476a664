//! Sees whether the host program loads from some memory.
//!
//! Protecting the memory would raise a signal, and a library cannot own a signal: the program may block it or handle it
//! itself, and a system call on protected bytes fails. So nothing here faults, and the memory keeps its contents and
//! its protection. The system merely keeps a record, which is read when the watch ends:
//! - [`pages`] sees each access to the pages that lie wholly within the memory, by any thread or system call.
//! - [`points`] sees this thread's accesses to a few of the other bytes.
//!
//! Both need Linux. Where the system refuses one of them, its accesses go unseen.

#[cfg(target_os = "linux")]
mod pages;
#[cfg(target_os = "linux")]
mod points;
#[cfg(target_os = "linux")]
mod scanners;

#[cfg(not(target_os = "linux"))]
pub use elsewhere::*;
#[cfg(target_os = "linux")]
pub use {linux::*, scanners::*};

/// The most bytes of one range that are watched or compared, since each needs a copy.
pub const MOST_WATCHED: usize = 32 << 20;

/// Says what the watched memory holds, which decides how it may be watched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watched {
    /// It holds poison. The caller tells a store from a load, by whether the poison is intact.
    Poison,
    /// It holds data that no thread may read.
    Forbidden,
    /// It holds data that other threads may be reading with every right.
    Shared,
}

/// A load by the host from memory that was watched.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "no watch sees one"))]
pub struct Load {
    /// The address of a byte at or beside the load, if one is known.
    pub address: Option<usize>,
}

#[cfg(target_os = "linux")]
mod linux {
    use super::pages::{Overlay, Touch, page_size};
    use super::points::Points;
    use super::{Load, MOST_WATCHED, Watched, scanners};
    use crate::host::HostBytes;

    /// A watch on some bytes. The simulator must end it before it touches them itself.
    pub struct Watch {
        overlay: Option<Overlay>,
        points: Points,
    }

    impl Watch {
        pub fn begin(bytes: HostBytes, watched: Watched) -> Option<Box<Self>> {
            if bytes.size() == 0 || scanners::has_collector() {
                return None;
            }
            let (all, page) = (bytes.addresses(), page_size());
            let start = all.start.next_multiple_of(page);
            let whole = start..(all.end - all.end % page).min(start + MOST_WATCHED);
            let overlay = (watched != Watched::Shared && !whole.is_empty())
                .then(|| Overlay::lay(bytes.part(whole.start - all.start..whole.end - all.start)))
                .flatten();
            let covered = if overlay.is_some() { whole } else { 0..0 };
            Some(Box::new(Self { overlay, points: Points::set(all, covered, watched != Watched::Poison) }))
        }

        /// Ends the watch, and gives a load if the host has loaded and has not stored. After a store, the host may
        /// have read its own data, or the memory may have been freed and used for something else.
        pub fn end(self) -> Option<Load> {
            let (address, has_stored) = self.points.take();
            let touch = self.overlay.map_or(Touch::None, Overlay::lift);
            let has_loaded = address.is_some() || touch == Touch::Load;
            (has_loaded && !has_stored && touch != Touch::Store && !scanners::may_have_scanned())
                .then_some(Load { address })
        }
    }

    /// Gives the size of the pages that an allocation must have to itself to be watched in full.
    pub fn watched_page_size() -> Option<usize> {
        Some(page_size())
    }
}

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use super::{Load, Watched};
    use crate::host::HostBytes;

    pub struct Watch;

    impl Watch {
        pub fn begin(_: HostBytes, _: Watched) -> Option<Box<Self>> {
            None
        }

        pub fn end(self) -> Option<Load> {
            None
        }
    }

    pub fn watched_page_size() -> Option<usize> {
        None
    }

    pub fn look_for_scanners() {}

    pub fn note_exit() {}

    pub fn is_under_valgrind() -> bool {
        false
    }
}
