//! One run of a program under the library: its environment, and what its processes report.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use clrig::raw::Library;
use clrig_capi::session::{Message, SETTINGS_VARIABLE, Settings};
use tempfile::NamedTempFile;

use crate::carried::Carried;

/// The one kind of finding that the command makes itself.
pub const UNFIRED_FAULT: &str = "unfired-fault";

/// What `run` and `sweep` both take.
#[derive(clap::Args)]
#[group(id = "session")]
pub struct Options {
    /// Do not report this kind of finding, such as `leak` or `rejected-call`
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// Pick the order of what may be reordered
    #[arg(long, value_name = "N", conflicts_with = "real")]
    seed: Option<u64>,
    /// Steps that a kernel may take before it counts as stuck
    #[arg(long, value_name = "STEPS", conflicts_with = "real")]
    step_budget: Option<u64>,
    /// How long a wait may last before it counts as a deadlock
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "real")]
    deadlock_timeout: Option<Duration>,
    /// Use the system's drivers instead of the simulator
    #[arg(long)]
    pub real: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub program: Vec<OsString>,
}

pub fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Options {
    pub fn settings(&self) -> Settings {
        Settings {
            allow: self.allow.iter().filter(|kind| *kind != UNFIRED_FAULT).cloned().collect(),
            seed: self.seed,
            step_budget: self.step_budget,
            deadlock_timeout: self.deadlock_timeout,
            ..Settings::default()
        }
    }

    /// The options as they would be typed again, without the program.
    pub fn to_arguments(&self) -> Vec<String> {
        let valued = [
            ("--seed", self.seed.map(|seed| seed.to_string())),
            ("--step-budget", self.step_budget.map(|steps| steps.to_string())),
            ("--deadlock-timeout", self.deadlock_timeout.map(|timeout| timeout.as_secs_f64().to_string())),
            ("--allow", (!self.allow.is_empty()).then(|| self.allow.join(","))),
        ];
        let valued = valued.into_iter().filter_map(|(option, value)| Some([option.into(), value?])).flatten();
        valued.chain(self.real.then(|| "--real".into())).collect()
    }

    /// The program, set up to load `library` and to report to the journal.
    pub fn prepare(&self, library: &Carried, settings: Settings) -> Result<(Command, Journal)> {
        let file = NamedTempFile::with_prefix("clrig-").context("cannot make a temporary file")?;
        let needs_layer = !settings.faults.is_empty() || settings.trace || settings.list_calls;
        let settings = Settings { journal: Some(file.path().into()), ..settings };

        let mut command = Command::new(&self.program[0]);
        command.args(&self.program[1..]).env(SETTINGS_VARIABLE, serde_json::to_string(&settings)?);
        if !self.real {
            // ocl-icd reads the first, and the Khronos loader the second; it finds no folder in the first.
            for variable in ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", Library::VARIABLE] {
                command.env(variable, &library.path);
            }
        }
        if needs_layer {
            // The layer listed last is the nearest to the program.
            let others = env::var_os("OPENCL_LAYERS").filter(|layers| !layers.is_empty());
            let layers: Vec<_> = others.into_iter().chain([library.path.clone().into()]).collect();
            command.env("OPENCL_LAYERS", layers.join(OsStr::new(":")));
        }
        Ok((command, Journal { reader: BufReader::new(file.reopen()?), line: Vec::new(), _file: file }))
    }
}

/// The file to which a run's processes append their messages.
pub struct Journal {
    reader: BufReader<File>,
    line: Vec<u8>,
    _file: NamedTempFile,
}

impl Journal {
    /// The next message, if a whole one has been written by now.
    pub fn read(&mut self) -> Result<Option<Message>> {
        self.reader.read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            return Ok(None);
        }
        let message = serde_json::from_slice(&self.line).context("a process's report is damaged");
        self.line.clear();
        message.map(Some)
    }
}
