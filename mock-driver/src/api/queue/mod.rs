//! The entry points for command-queues and events, and the steps that every enqueue and every recording share.

mod command_queue;
mod enqueue;
mod event;
mod recording;

pub use enqueue::*;
