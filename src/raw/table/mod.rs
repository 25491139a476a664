//! The table of entry points, from which everything that has one item for each OpenCL function is generated.

mod core;
mod extensions;

/// Calls the macro `$generate` with every row of the table.
///
/// A row matches `$Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;`, and its
/// types need `raw::sys::*` in scope. The facts are an expression for `entry.rs`: the version or extension that
/// introduced the function, its slot in the ICD dispatch table, and the ways in which a correct call may fail.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_entry_point {
    ($generate:ident) => {
        $crate::core_rows! { $generate }
    };
}
