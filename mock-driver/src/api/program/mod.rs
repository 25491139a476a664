//! The entry points for programs, kernels and launches.

mod build;
mod create;
mod il;
mod kernel;
mod kernel_arguments;
mod launch;
