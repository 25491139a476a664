//! GLSL ES compute shaders, compiled to the same IR.

mod interface;
mod limits;

pub use interface::{Base, Block, BlockKind, CounterBuffer, Image, Input, Interface, Member, Number};
pub use interface::{Sampler, SamplerState, Shape, Uniform, UniformType, Unit, Wrap};
pub use limits::Limits;

use crate::ir::Module;

/// A shader that compiles and links.
#[derive(Debug)]
pub struct Shader {
    /// Warnings; empty if there are none.
    pub log: String,
    /// It has one kernel, whose parameters are [`Interface::inputs`].
    pub module: Module,
    /// What the host sees.
    pub interface: Interface,
}

/// Why there is no shader, with the log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// `glCompileShader` fails.
    #[error("{0}")]
    Compile(String),
    /// `glCompileShader` succeeds and `glLinkProgram` fails, as for want of `main` or of a local size.
    #[error("{0}")]
    Link(String),
}

/// Compiles and links a compute shader. The log and the findings call it `name`.
pub fn build(name: &str, _source: &[u8], _limits: &Limits) -> Result<Shader, Failure> {
    Err(Failure::Compile(format!("{name}: error: compute shaders are not supported")))
}
