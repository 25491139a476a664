//! The clrig command: runs any OpenCL program on a checking simulator.
// The printing macros panic if the stream is full or closed, which would lose the exit status.
#![deny(clippy::print_stderr, clippy::print_stdout)]

mod baseline;
mod batch;
mod carried;
mod check;
mod child;
mod ci;
mod drop_in;
mod failure;
mod info;
mod journal;
mod output;
mod recording;
mod run;
mod session;
mod sweep;
mod text;
mod vary;

use std::process::ExitCode;

use clap::Parser;

/// Runs OpenCL programs on a checking simulator, and under injected faults.
#[derive(Parser)]
#[command(name = "clrig", version)]
enum Command {
    /// Runs a program, and its children, with the simulator as the only OpenCL platform
    Run(run::Options),
    /// Fails each of a program's OpenCL calls in turn, and checks that it survives
    Sweep(sweep::Options),
    /// Runs a program on many legal devices and schedules, and names the choice that makes it fail
    Vary(vary::Options),
    /// Runs a recording on the simulator, and compares each result with the recorded device's
    Replay(recording::replay::Options),
    /// Writes one launch of a recording alone: as a recording, a C program or a Rust test
    Extract(recording::extract::Options),
    /// Steps through the kernels of a program or a recording, forwards and backwards
    Debug(recording::debug::Options),
    /// Compiles OpenCL C and SPIR-V files as clBuildProgram would, and GLSL compute shaders
    Check(check::Options),
    /// Shows which OpenCL library loads and why, and its platforms and devices
    Info,
    /// Writes a libOpenCL.so.1 that finds the real driver at first use, and works without one
    DropIn(drop_in::Options),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(options) => run::main(options),
        Command::Sweep(options) => sweep::main(options),
        Command::Vary(options) => vary::main(options),
        Command::Replay(options) => recording::replay::main(options),
        Command::Extract(options) => recording::extract::main(options),
        Command::Debug(options) => recording::debug::main(options),
        Command::Check(options) => check::main(options),
        Command::Info => info::main(),
        Command::DropIn(options) => drop_in::main(options),
    };
    result.unwrap_or_else(|error| {
        if let Some(interrupted) = error.downcast_ref::<batch::Interrupted>() {
            return child::end_as(interrupted.status());
        }
        output::complain(&error);
        ExitCode::from(error.downcast_ref().map_or(output::TROUBLE, child::CannotRun::status))
    })
}
