//! The table of entry points. Everything that has one item for each C function is generated from it.
//!
//! # How to read a row
//!
//! ```text
//! WaitForEvents clWaitForEvents Wait (core(1, 0, 41, &[RESOURCES, HOST]))
//! fn wait_for_events(num_events: Count, event_list: Handles(Event)[num_events]) -> Status;
//! ```
//!
//! The first line gives the function's case of `Entry` and `Call`, its C name, its `Class`, and its facts. The facts
//! are an expression that `entry.rs` evaluates. They name the version or extension that introduced the function, its
//! slot in the ICD dispatch table, and the codes with which a correct call may fail.
//!
//! The second line gives the driver's method. Each parameter has the specification's name, and a *role* in place of its
//! C type. A role says what the parameter means, and usually implies the type. `role.rs` defines them all.
//!
//! | the row says | it means |
//! |---|---|
//! | `Queue`, `GlBuffer` | a handle of that `ObjectKind` |
//! | `Blocking`, `Errcode` | that case of `Argument` |
//! | `cl_uint`, `GLint` | a plain number of that C type |
//! | `Handles(Event)` | a role that concerns objects of that kind |
//! | `Enum<cl_device_info>` | a role whose C type is stated, because the role implies none or another |
//! | `Bytes[size]`, `Array<..>[count * 3]` | a pointer to as many elements as that other parameter says |
//! | `$($answer)*`, `$($events)*` | the last three parameters of a query or a command, as `for_each_row!` spells them |
//!
//! The result is written in the same way. It may also be `Status`, which is an OpenCL status code, or `Nothing`.

mod command_buffer;
mod core;
mod extensions;
#[cfg(feature = "gl")]
mod gl;
pub(super) mod role;
#[cfg(test)]
mod tests;

/// Calls the macro `$generate` with the tokens `$first`, followed by every row of OpenCL as the table spells it.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_row {
    ($generate:path, $($first:tt)*) => {
        $crate::core_rows! {
            $generate,
            [param_value_size: AnswerRoom, param_value: Answer[param_value_size], param_value_size_ret: AnswerSize]
            [num_events_in_wait_list: WaitCount, event_wait_list: WaitList[num_events_in_wait_list], event: NewEvent]
            $($first)*
        }
    };
}

/// Calls the macro `$generate` with every row of OpenCL, without its class and with C types in place of its roles.
///
/// Such a row matches `$Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;`,
/// and its types need `raw::sys::*` in scope.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_entry_point {
    ($generate:ident) => {
        $crate::for_each_row! { $crate::plain_rows, $generate }
    };
}

/// Does for EGL, GLX and OpenGL ES what `for_each_entry_point!` does for OpenCL. The types need `gl::raw::sys::*`.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_gl_entry_point {
    ($generate:ident) => {
        $crate::for_each_gl_row! { $crate::plain_rows, $generate }
    };
}

/// Turns the table's rows into plain signatures, and calls the macro `$generate` with them.
#[doc(hidden)]
#[macro_export]
macro_rules! plain_rows {
    ($generate:ident $($Entry:ident $symbol:ident $Class:ident $facts:tt fn $method:ident(
        $($arg:ident: $Role:ident $(($Kind:ident))? $(<$C:ty>)? $([$($count:tt)*])?),*
    ) -> $Result:ident $(<$ResultC:ty>)?;)*) => {
        $generate! {$(
            $Entry $symbol $facts fn $method($($arg: $crate::raw::c_type!($Role $($Kind)? $(<$C>)?)),*)
                -> $crate::raw::c_type!($Result $(<$ResultC>)?);
        )*}
    };
}
