//! The front end for GLSL ES. The root crate's tests run shaders, and show these lists to Mesa.
#![cfg(feature = "glsl")]

mod cases;
mod interface;
mod robustness;
mod verdicts;

use clrig_compiler::glsl::{self, Failure, Limits, Shader};

fn build(source: &str) -> Result<Shader, Failure> {
    glsl::build("test.comp", source.as_bytes(), &Limits::default())
}

/// The log of a shader that must be rejected.
fn rejection(source: &str) -> String {
    build(source).map(drop).expect_err("the shader builds").to_string()
}
