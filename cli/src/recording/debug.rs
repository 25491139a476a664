//! `clrig debug`: runs the debugger on a recording. A program is first run to its end and recorded.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use clrig_capi::session::{Message, Settings, Task};
use tempfile::TempDir;

use super::{PlaybackOptions, Recorded};
use crate::carried::Carried;
use crate::output::remark;
use crate::{child, session};

#[derive(clap::Args)]
#[command(mut_arg("real", |real| real.hide(true)))]
pub struct Options {
    /// Speak the Debug Adapter Protocol on stdin and stdout, for an editor
    #[arg(long)]
    dap: bool,
    #[command(flatten)]
    playback: PlaybackOptions,
    /// The recording
    #[arg(required_unless_present = "program", conflicts_with = "program")]
    file: Option<PathBuf>,
    /// A program and its arguments, after `--`
    #[arg(last = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

pub fn main(Options { dap, mut playback, file, program }: Options) -> Result<ExitCode> {
    ensure!(!playback.simulator.real, "the debugger needs the simulator; use `clrig run --real --record` first");
    let library = Carried::unpack()?;
    let folder;
    let file = match file {
        Some(file) => file,
        None => {
            folder = TempDir::with_prefix("clrig-").context("cannot make a temporary folder")?;
            let (file, session) =
                (folder.path().join("program.clrig"), session::Options { simulator: playback.simulator, program });
            record(&session, &library, &file, dap)?;
            playback.simulator = session.simulator;
            file
        }
    };
    Ok(ExitCode::from(u8::from(playback.ask(&library, &file, Task::Debug { is_adapter: dap })?.has_failed)))
}

/// Runs the program on the simulator. The debugger will stop at the findings in kernels, so only the host's defects are
/// mentioned: a replay does not repeat a call that failed, or what the host did to memory between its calls.
fn record(session: &session::Options, library: &Carried, file: &Path, is_adapter: bool) -> Result<()> {
    session.simulator.check(library, &session.simulator.settings())?;
    let recorded = Recorded::start(file, library)?;
    let settings = Settings { record: Some(file.into()), ..session.simulator.settings() };
    let (mut command, journal) = session.prepare(library, settings)?;
    // Input that is not typed is meant for the debugger.
    if is_adapter || !io::stdin().is_terminal() {
        command.stdin(Stdio::null());
    }
    if is_adapter {
        command.stdout(io::stderr());
    }
    let mut program = child::spawn(&mut command)?;
    let mut causes = HashSet::new();
    let take = |message| match message {
        Message::Unrecorded(warning) => remark(&format!("warning: {warning}")),
        Message::Finding(found) if found.defect && found.locations.is_empty() && causes.insert(found.cause.clone()) => {
            remark(&format!("note: `clrig run` reports a defect of the host's, {}: {}", found.kind, found.message));
        }
        _ => {}
    };
    let status = journal.listen(take, || program.wait())?;
    if !status.success() {
        remark(&format!("note: the program ended with {status}"));
    }
    recorded.size(false).map(drop)
}
