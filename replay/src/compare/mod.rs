//! Compares a result with the one that was recorded.
//!
//! `provenance` knows which command wrote each byte on the simulator, and `kernels` and `element` know the types that
//! those bytes have. `judge` uses that to tell a difference from noise.

mod element;
mod judge;
mod kernels;
mod provenance;

pub use element::Element;
pub use judge::{Mismatch, Tally, Tolerance, judge};
pub use kernels::KernelFacts;
pub use provenance::{Blame, Command, Provenance, Shown, Writer};
