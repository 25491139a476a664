//! `clrig replay`: runs a recording, and prints its findings and its differences.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clrig_capi::session::Task;

use super::PlaybackOptions;
use crate::carried::Carried;
use crate::output;

#[derive(clap::Args)]
pub struct Options {
    /// The share of their size by which floating numbers may differ [default: 4e-3 for half, 1e-5 for float, 1e-12 for
    /// double]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    tolerance: Option<f64>,
    #[command(flatten)]
    playback: PlaybackOptions,
    /// The recording, from `clrig run --record`. With --real it runs unchecked, so trust it as you would a program
    file: PathBuf,
}

fn share(text: &str) -> Result<f64> {
    let share: f64 = text.parse()?;
    ensure!(share.is_finite() && share >= 0.0, "it must be a number that is not negative, such as 1e-4");
    Ok(share)
}

pub fn main(Options { tolerance, playback, file }: Options) -> Result<ExitCode> {
    let task = Task::Compare { is_real: playback.simulator.real, tolerance };
    let reply = playback.ask(&Carried::unpack()?, &file, task)?;
    output::say(&reply.text);
    Ok(ExitCode::from(if reply.is_partial && !reply.has_failed { output::TROUBLE } else { reply.has_failed.into() }))
}
