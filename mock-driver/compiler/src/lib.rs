//! The OpenCL C compiler of clrig's simulator.

#![forbid(unsafe_code)]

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

/// How far a build goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Each unit is checked on its own.
    Object,
    /// No two units may define one symbol, but a symbol may lack a definition.
    Library,
    /// The units make a whole program.
    Executable,
}

/// The outcome of a build.
#[derive(Debug)]
pub struct Build {
    /// Errors and warnings; empty if there are none.
    pub log: String,
    /// Whether there was no error.
    pub succeeded: bool,
    /// The program, if the goal was an executable and the build succeeded.
    pub module: Option<ir::Module>,
}

/// Compiles and links. Each unit then holds the files that it includes, and builds again without the disk.
pub fn build(_units: &mut [unit::Unit], _goal: Goal, _target: &target::Target) -> Build {
    Build { log: "error: compiling OpenCL C is not supported yet\n".into(), succeeded: false, module: None }
}
