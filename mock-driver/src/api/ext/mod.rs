//! The entry points of the extensions that no core entry point depends on, and of the optional features that the device
//! lacks.

mod absent;
mod command_buffer;
mod gl_sharing;
mod recordable_queue;
mod semaphore;
