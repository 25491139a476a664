//! The values that one work-item sees, by the names and the types that the source gives them.
//!
//! A [`Scope`] lists variables, evaluates expressions and prints values. A [`Value`] that lives in memory holds only
//! its address, so `p[0]@1000000` costs nothing until it is printed, and then only its first elements are read.
// Each of these modules imports only from those before it: `types`, `value`, `number` (arithmetic), `syntax`, `scope`
// (variables and memory), `parts` (members, elements and components), `evaluate`, `show` and `examine`.

mod evaluate;
mod examine;
mod number;
mod parts;
mod scope;
mod show;
mod syntax;
mod types;
mod value;

pub use scope::Scope;
pub use syntax::Condition;
pub use value::{Value, Variable};
