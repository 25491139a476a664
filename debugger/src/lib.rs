//! The debugger of the `clrig` command. It steps through the kernels of a recording, forwards and backwards.
//!
//! [`prompt`](fn@prompt) is a front end with gdb's words. The manual's `docs/debugger.md` lists its commands.
// Each of these modules imports only from those before it: `values` (what a work-item's variables hold), `engine` (where
// the run stops), and the front ends.
#![forbid(unsafe_code)]

mod engine;
mod prompt;
#[doc(hidden)]
pub mod values;

pub use prompt::{prompt, prompt_with};
