//! The OpenCL C compiler of clrig's simulator.

pub mod binary;
pub mod diagnostic;
pub mod ir;
pub mod literal;
pub mod options;
pub mod preprocess;
pub mod source;
pub mod target;
pub mod token;
pub mod unit;
