//! The SPIR-V front end of clrig's simulator, which turns modules into the IR of `clrig-compiler`. The crate is
//! internal: its interface changes without notice.
//!
//! Imports run one way, down this table:
//!
//! | where | what |
//! |---|---|
//! | `build` | takes the modules of a program through the stages below, one after another |
//! | `library` | the builtins that a module imports instead of using instructions |
//! | `kernel` | what the host sees of an entry point |
//! | `function` | lowers the instructions of a function, and works out those of a constant expression |
//! | `module` | what a module declares: names, decorations, places in the source, types and constants |
//! | `link` | gives each function and variable its place in the one IR module |
//! | `environment` | the capabilities and extensions that a device accepts |
//! | `parse` | reads the words, with `rspirv` |
//!
//! A module is untrusted. The front end checks what it needs in order to lower an instruction at all, and leaves the
//! rest, such as the sizes of operands and the order of definitions and uses, to the IR's validator.

#![forbid(unsafe_code)]

/// Ends the function with an error, whose message is formatted from these arguments.
macro_rules! fail {
    ($($message:tt)+) => { return Err(format!($($message)+)) };
}

macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            fail!($($message)+);
        }
    };
}

mod build;
mod environment;
mod function;
mod kernel;
mod library;
mod link;
mod module;
mod parse;

pub use build::build;
pub use environment::{INSTRUCTION_SETS, capabilities, extensions};
pub use module::Outline;
pub use parse::has_magic_number;

/// An error is a message for the log. Whoever walks the instructions adds the place.
type Result<T = ()> = std::result::Result<T, String>;

/// The number that names a type, a value, a block or a function within one module.
type Id = u32;
