//! Does what the command asks with a recording.

use std::error::Error;
use std::fs;

use clrig::Cl;
use clrig_replay::Replay;

use super::settings;
use crate::session::{Form, Playback, Reply, Task};

pub fn answer(playback: Playback, task: Task) -> Result<Reply, Box<dyn Error>> {
    let file = playback.file.clone();
    // An error about the contents does not name the file.
    work(playback, task).map_err(|error| match error.downcast_ref() {
        None | Some(clrig_replay::Error::File { .. }) => error,
        Some(_) => format!("{}: {error}", file.display()).into(),
    })
}

fn work(Playback { file, mut settings, memory_limit }: Playback, task: Task) -> Result<Reply, Box<dyn Error>> {
    let choices = std::mem::take(&mut settings.choices);
    let mut replay = choices.into_iter().fold(Replay::open(file)?, Replay::choose);
    replay = memory_limit.into_iter().fold(replay.simulator(settings::simulator(&settings)?), Replay::memory_limit);
    Ok(match task {
        Task::Compare { is_real, tolerance } => {
            let replay = tolerance.into_iter().fold(replay.printing(), Replay::tolerance);
            // SAFETY: by `--real` the user has said to trust the recording as a program.
            let report = if is_real { unsafe { replay.run_on(&Cl::system()?) } } else { replay.run() }?;
            let (has_failed, is_partial) = (report.has_failed(), !report.is_complete());
            Reply { text: format!("{report}\n"), has_failed, is_partial, ..Reply::default() }
        }
        Task::List => {
            let line = |(number, kernel, size)| format!("{number:>6}  {kernel} {size:?}\n");
            Reply { text: replay.launches()?.into_iter().map(line).collect(), ..Reply::default() }
        }
        Task::Extract { launch, outputs } => {
            let extract = replay.extract(launch)?;
            for (form, path) in outputs {
                let bytes = match form {
                    Form::Recording => extract.recording(),
                    Form::C => extract.c_program().into(),
                    Form::Rust => extract.rust_test().into(),
                };
                fs::write(&path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            }
            Reply { text: extract.kernel().into(), ..Reply::default() }
        }
        Task::Debug { is_adapter } => {
            let has_failed = if is_adapter { clrig_debugger::serve(replay) } else { clrig_debugger::prompt(replay) }?;
            Reply { has_failed, ..Reply::default() }
        }
    })
}
