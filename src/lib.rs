//! OpenCL behind a trait: the real driver in production, a checking simulator and injected faults in tests.
//!
//! Code that takes a [`Cl`] runs unchanged on the system's driver ([`Cl::system`]), which is loaded at run time, and on
//! the simulator of the crate `clrig-mock`, which needs no GPU and no OpenCL.
//!
//! ```
//! use clrig::{Cl, Result};
//!
//! fn double(cl: &Cl, values: &[f32]) -> Result<Vec<f32>> {
//!     let context = cl.context()?;
//!     let (queue, buffer) = (context.queue()?, context.buffer_from(values)?);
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
//! | where | what |
//! |---|---|
//! | the root | owned, typed objects: [`Context`], [`Queue`], [`Buffer`], [`Image`], [`Program`], [`Kernel`], [`Event`] |
//! | [`layer`] | drivers that wrap a driver: faults and trace |
//! | [`raw`] | the C API as a trait, and the driver that loads the real library |
//! | `gl` | GLES compute and sharing with OpenGL, with the feature `gl` |
//!
//! The features `chrome-trace` and `tracing` send a [trace](layer::Trace) to Perfetto and to the crate `tracing`.
#![warn(missing_debug_implementations)]

#[cfg(feature = "gl")]
pub mod gl;
pub mod layer;
#[cfg(doctest)]
mod manual;
pub mod raw;
mod safe;

pub use safe::*;
