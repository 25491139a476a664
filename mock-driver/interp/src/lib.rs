//! The checking interpreter of clrig's simulator.

pub mod image;
pub mod printf;
pub mod scalar;
