//! The Rust values that a kernel takes, one by one and as a list.

mod list;
mod value;

pub use list::Args;
pub(crate) use list::Same;
pub use value::{Arg, AsArg, Local, Null};
pub(crate) use value::{ArgKind, ErasedArg, RustType, boxed};
