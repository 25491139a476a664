//! `clrig extract`: lists the launches of a recording, or writes one of them alone.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clrig_capi::session::{Form, Task};

use super::PlaybackOptions;
use crate::carried::Carried;
use crate::output;

#[derive(clap::Args)]
#[command(mut_arg("real", |real| real.hide(true)))]
pub struct Options {
    /// A file to write: a C program if it ends in .c, a Rust test if in .rs, or else a recording [default:
    /// launch-N.clrig and launch-N.c]
    #[arg(short, long, value_name = "FILE", requires = "launch")]
    output: Vec<PathBuf>,
    #[command(flatten)]
    playback: PlaybackOptions,
    /// The recording
    file: PathBuf,
    /// The launch's number, as `clrig replay` gives it. Without one, the launches are listed
    launch: Option<u64>,
}

pub fn main(Options { mut output, playback, file, launch }: Options) -> Result<ExitCode> {
    ensure!(!playback.simulator.real, "a launch is cut out on the simulator, so `--real` does not apply");
    let library = Carried::unpack()?;
    let Some(launch) = launch else {
        let list = playback.ask(&library, &file, Task::List)?.text;
        ensure!(!list.is_empty(), "{} has no launch that runs", file.display());
        io::stdout().write_all(list.as_bytes()).context("cannot write the list")?;
        return Ok(ExitCode::SUCCESS);
    };
    if output.is_empty() {
        output.extend(["clrig", "c"].map(|extension| format!("launch-{launch}.{extension}").into()));
    }
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let is_spared = output.iter().all(|path| identity(path).is_none_or(|it| Some(it) != identity(&file)));
    ensure!(is_spared, "{} would be overwritten; name another file with `--output`", file.display());

    let outputs = output.iter().map(|path| (form_of(path), path.into())).collect();
    let kernel = playback.ask(&library, &file, Task::Extract { launch, outputs })?.text;
    let names = Vec::from_iter(output.iter().map(|path| path.display().to_string())).join(" and ");
    output::say(&format!("wrote launch {launch}, of kernel `{kernel}`, with the data that it reads, to {names}\n"));
    Ok(ExitCode::SUCCESS)
}

fn form_of(path: &Path) -> Form {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("c") => Form::C,
        Some("rs") => Form::Rust,
        _ => Form::Recording,
    }
}
