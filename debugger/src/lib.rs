//! The debugger of the `clrig` command. It steps through the kernels of a recording, forwards and backwards.
//!
//! It has two front ends. [`prompt`](fn@prompt) takes commands in gdb's words, and [`serve`] speaks the Debug Adapter
//! Protocol to an editor. The manual's `docs/reference/debugger.md` describes both.
// Each of these modules imports only from those before it: `values` (what a work-item's variables hold), `engine`
// (where the run stops), `commands` (gdb's words), and the front ends `prompt` and `adapter`.
#![forbid(unsafe_code)]

mod adapter;
mod commands;
mod engine;
mod prompt;
mod values;

pub use adapter::{serve, serve_with};
pub use prompt::{prompt, prompt_with};
