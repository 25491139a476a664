//! The checks on host memory that a command or a mapping uses: transfers in flight, mappings, memory that needs a map,
//! and memory that the host has given back.
//!
//! The host's stores are found by comparing the memory with a snapshot or with poison. Its loads are found by a
//! [watch](crate::host::watch), as far as [`watch_budget`] allows one.

mod host_pointers;
mod invalidation;
mod mapping;
mod quarantine;
mod tracked;
mod transfers;
mod watch_budget;

pub use {host_pointers::*, invalidation::*, mapping::*, quarantine::*, transfers::*, watch_budget::*};
