//! The types of arguments that this folder exports.

pub(crate) use crate::safe::argument::ArgKind;
pub use crate::safe::argument::{Arg, Args, Local, Null};
