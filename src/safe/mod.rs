//! The safe API: owned, typed objects over a [`Driver`](crate::raw::Driver). The crate's root exports its public items.
//!
//! Each folder imports only from those above it in this table.
//!
//! | folder | subject |
//! |---|---|
//! | `base` | calling the driver, errors, queries, reference counts, and the specification's constants |
//! | `device` | the driver, platforms, devices and contexts |
//! | `command` | events, queues, and the record of which commands use which memory |
//! | `memory` | buffers and shared virtual memory, with their transfers and maps |
//! | `image` | images and samplers, with their transfers and maps |
//! | `argument` | the values that a kernel takes |
//! | `program` | programs, kernels and launches |
//! | `ext` | the extensions |
//!
//! A method therefore stands in the file of the type that it makes or uses, which need not be the type that it is
//! called on. For example, `Context::buffer` is in `memory/buffer.rs`, and `Queue::launch` is in `program/launch.rs`.

mod argument;
pub(crate) mod base;
pub(crate) mod command;
mod device;
pub(crate) mod ext;
mod image;
pub(crate) mod memory;
mod program;

pub use argument::*;
pub use base::*;
pub use command::*;
pub use device::*;
pub use ext::*;
#[cfg(feature = "half")]
#[doc(no_inline)]
pub use half::f16;
pub use image::*;
pub use memory::*;
pub use program::*;

macro_rules! assert_shareable {
    ($($ty:ty),*) => { $(static_assertions::assert_impl_all!($ty: Send, Sync, std::fmt::Debug);)* };
}
assert_shareable!(Cl, Error, Platform, Device, Context, Queue, Program, Kernel, Event, UserEvent, Sampler);
assert_shareable!(Buffer<f32>, Svm<f32>, Image<f32>, Pending<f32>, MappedMut<f32>, MappedImageMut<f32>);
assert_shareable!(EventFuture, Semaphore, Acquired, Recorder, Recording, Pages<f32>);
