//! Queues and events, and the two records that are kept of every command.
//!
//! A queue keeps the commands whose outcome the program has not seen (`unchecked.rs`), so that no failure is lost. An
//! allocation keeps the commands that use it (`usage.rs`), so that a map can be a safe Rust reference.

mod event;
mod future;
mod listener;
mod pending;
mod queue;
mod range_use;
mod unchecked;
mod usage;
mod user_event;

pub use event::{Event, Status};
pub use future::EventFuture;
pub use pending::Pending;
pub(crate) use queue::EventArgs;
pub use queue::Queue;
pub(crate) use range_use::RangeUse;
pub(crate) use usage::{HostBorrow, MemoryAccess, Usage};
pub use user_event::UserEvent;
