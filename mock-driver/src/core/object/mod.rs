//! The objects of the OpenCL API, as the table of objects stores them, and the device memory behind them.

mod build_cache;
mod forgiven;
mod global_memory;
mod kernel;
mod mem_flags;
mod memory;
mod operand;
mod plain;
mod program;
mod recording;
mod setters;
mod work_sizes;

pub use {
    forgiven::*, global_memory::*, kernel::*, mem_flags::*, memory::*, operand::*, plain::*, program::*, recording::*,
    work_sizes::*,
};
