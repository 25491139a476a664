//! clrig puts OpenCL behind a trait, so that one program can use the real driver in production, and a checking
//! simulator with injected faults in its tests.
//!
//! Code that takes a [`Cl`] runs unchanged on the system's driver ([`Cl::system`]), which is loaded at run time, and on
//! the simulator of the crate `clrig-mock`, which needs no GPU and no OpenCL.
//!
//! ```
//! use clrig::{Cl, Result};
//!
//! fn double(cl: &Cl, values: &[f32]) -> Result<Vec<f32>> {
//!     let context = cl.context()?;
//!     let queue = context.queue()?;
//!     let buffer = context.buffer_from(values)?;
//!     // SAFETY: the kernel runs over as many work-items as its buffer has elements.
//!     let program = unsafe { context.build("kernel void k(global float *x) { x[get_global_id(0)] *= 2; }") }?;
//!     queue.launch(&program.kernel("k")?, values.len(), (&buffer,))?;
//!     queue.read(&buffer)
//! }
//!
//! let simulator = clrig_mock::Simulator::new();
//! assert_eq!(double(&simulator.cl(), &[1.0, 2.0])?, [2.0, 4.0]);
//! # Ok::<(), clrig::Error>(())
//! ```
//!
//! | where | what it holds |
//! |---|---|
//! | the root | owned, typed objects: [`Context`], [`Queue`], [`Buffer`], [`Image`], [`Program`], [`Kernel`], [`Event`] |
//! | [`layer`] | drivers that wrap another driver, to inject faults into its calls or to trace them |
//! | [`raw`] | the C API as a trait, and the driver that loads the real library |
//! | `kernels!`, `typed` | kernels that are checked when the crate compiles, with the feature `kernels` |
//! | `gl` | OpenGL ES compute and sharing with OpenGL, with the feature `gl` |
//!
//! Cloning an object gives another handle to the same object, which is released when its last handle is dropped. If you
//! know the C API, search these pages for a C name, such as `clEnqueueReadBuffer`, to find the methods that call it.
//!
//! The feature `tracing` logs each call with the crate `tracing`, `chrome-trace` exports a [trace](layer::Trace) for
//! Perfetto, and `half` makes `f16` an element and an argument.
#![warn(missing_debug_implementations)]

#[cfg(feature = "gl")]
pub mod gl;
pub mod layer;
#[cfg(doctest)]
mod manual;
pub mod raw;
mod safe;
#[cfg(feature = "internal-typed")]
pub mod typed;

pub use safe::*;
