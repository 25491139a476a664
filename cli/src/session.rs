//! What `run`, `sweep` and `vary` share: their common options, and the environment that makes a program load the
//! carried library.

use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, bail, ensure};
use clrig::raw::Library;
use clrig_capi::session::{Request, SETTINGS_VARIABLE, Settings};

use crate::carried::Carried;
use crate::failure::Failure;
use crate::journal::Journal;
use crate::text::quoted;

/// The one kind that `--allow` and `--deny` take which the simulator does not know.
pub const UNFIRED_FAULT: &str = Failure::UnfiredFault.kind();

/// Why a program that uses OpenCL may not be heard from.
pub const CAUSES_OF_SILENCE: &str = "if it does use OpenCL, a test runner may have cleared its environment or sandboxed \
    it: let CLRIG_SETTINGS, CLRIG_LIBRARY, LD_LIBRARY_PATH, OCL_ICD_VENDORS and OCL_ICD_FILENAMES through, or put \
    `clrig` inside the runner";

/// The simulator's settings.
#[derive(clap::Args)]
pub struct SimulatorOptions {
    /// Do not report this kind of finding, such as `leak` or `rejected-call`
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// Fail on hazards and explanations of this kind too, or of every kind that is not allowed
    #[arg(long, value_name = "KIND|all", value_delimiter = ',')]
    pub deny: Vec<String>,
    /// The device to imitate: a built-in profile, or the output of `clinfo --raw`, with #N or #NAME to pick one of its
    /// devices
    #[arg(long, value_name = "NAME|FILE", value_parser = profile, conflicts_with = "real")]
    profile: Option<String>,
    /// Change what the specification leaves to the device, as in sub-group-size=16,subnormals=flushed
    #[arg(long, value_name = "SETTING=VALUE", value_delimiter = ',', conflicts_with = "real")]
    choose: Vec<String>,
    /// Pick the order of what may be reordered
    #[arg(long, value_name = "N", conflicts_with = "real")]
    seed: Option<u64>,
    /// Steps that a kernel may take before it counts as stuck
    #[arg(long, value_name = "STEPS", conflicts_with = "real")]
    step_budget: Option<u64>,
    /// The most threads that one launch may use [default: the cores that are free]
    #[arg(long, value_name = "N", conflicts_with = "real")]
    threads: Option<NonZeroUsize>,
    /// Interpret every kernel, and compile none to machine code
    #[arg(long, conflicts_with = "real")]
    no_jit: bool,
    /// How long a wait may last before it counts as a deadlock
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "real")]
    deadlock_timeout: Option<Duration>,
    /// Use the system's drivers instead of the simulator
    #[arg(long)]
    pub real: bool,
}

/// What `run`, `sweep` and `vary` all take.
#[derive(clap::Args)]
#[group(id = "session")]
pub struct Options {
    #[command(flatten)]
    pub simulator: SimulatorOptions,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub program: Vec<OsString>,
}

pub fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// Parses the value of `--profile`. Each process reads the profile for itself, so it cannot come from a pipe.
pub fn profile(text: &str) -> Result<String> {
    let is_stream = fs::metadata(text).is_ok_and(|file| !file.is_file() && !file.is_dir());
    ensure!(!is_stream, "it must be a regular file, since each process reads it");
    Ok(text.into())
}

impl SimulatorOptions {
    pub fn settings(&self) -> Settings {
        Settings {
            allow: self.allow.iter().filter(|kind| *kind != UNFIRED_FAULT).cloned().collect(),
            deny: self.deny.iter().filter(|kind| *kind != UNFIRED_FAULT).cloned().collect(),
            profile: self.profile.clone(),
            choices: self.choose.clone(),
            seed: self.seed,
            step_budget: self.step_budget,
            threads: self.threads.map(NonZeroUsize::get),
            no_jit: self.no_jit,
            deadlock_timeout: self.deadlock_timeout,
            ..Settings::default()
        }
    }

    /// Checks these options and the `settings` made from them, so that a mistake is told once, before anything runs.
    pub fn check(&self, library: &Carried, settings: &Settings) -> Result<()> {
        library.ask(&Request::CheckSettings(settings.clone()))?;
        if let Some(kind) = self.deny.iter().find(|kind| self.allow.contains(kind)) {
            bail!("`--allow {kind}` and `--deny {kind}` contradict each other; give only one of them");
        }
        Ok(())
    }

    /// Returns the options as they would be typed again, but with the choices and the seed of `settings`, and with the
    /// `excused` kinds allowed.
    pub fn arguments_for(&self, settings: &Settings, excused: &[String]) -> Vec<String> {
        let list = |kinds: Vec<&str>| (!kinds.is_empty()).then(|| kinds.join(","));
        let denied = self.deny.iter().filter(|kind| !excused.contains(kind));
        let valued = [
            ("--profile", self.profile.clone()),
            ("--choose", list(settings.choices.iter().map(String::as_str).collect())),
            ("--seed", settings.seed.map(|seed| seed.to_string())),
            ("--step-budget", self.step_budget.map(|steps| steps.to_string())),
            ("--deadlock-timeout", self.deadlock_timeout.map(|timeout| timeout.as_secs_f64().to_string())),
            ("--allow", list(self.allow.iter().chain(excused).map(String::as_str).collect())),
            ("--deny", list(denied.map(String::as_str).collect())),
        ];
        let valued = valued.into_iter().filter_map(|(option, value)| Some([option.into(), value?])).flatten();
        valued.chain(self.real.then(|| "--real".into())).collect()
    }
}

impl Options {
    /// Returns the line that a shell takes to run the program under `clrig run` with these options.
    pub fn replay(&self, options: Vec<impl Into<OsString>>) -> String {
        let words = options.into_iter().map(Into::into).chain(["--".into()]).chain(self.program.iter().cloned());
        format!("clrig run {}", Vec::from_iter(words.map(|word| quoted(&word))).join(" "))
    }

    /// Returns a command that starts the program with `library` as its OpenCL, and the journal to which it will report.
    pub fn prepare(&self, library: &Carried, settings: Settings) -> Result<(Command, Journal)> {
        let (mut command, journal) = (Command::new(&self.program[0]), Journal::create()?);
        let needs_layer =
            !settings.faults.is_empty() || settings.trace || settings.list_calls || settings.record.is_some();
        let folder = env::current_dir().ok().filter(|folder| folder.to_str().is_some());
        let found = (self.simulator.real && needs_layer).then(|| library.ask(&Request::FindLibraryWithoutLayers));
        let real_library = found.transpose()?.map(|reply| reply.text).filter(|path| !path.is_empty()).map(Into::into);
        let settings = Settings { journal: Some(journal.share_with(&mut command)?), folder, real_library, ..settings };

        command.args(&self.program[1..]).env(SETTINGS_VARIABLE, serde_json::to_string(&settings)?);
        let inherited = |variable| env::var_os(variable).filter(|paths| !paths.is_empty());
        if !self.simulator.real {
            // The loader ocl-icd reads the first variable. The Khronos loader expects a folder there, finds none, and
            // takes the second.
            command.env("OCL_ICD_VENDORS", &library.path).env("OCL_ICD_FILENAMES", &library.path);
        }
        if !self.simulator.real || settings.real_library.is_some() {
            // The drop-in and clrig's own loader read this variable.
            command.env(Library::VARIABLE, &library.path);
            // Putting the drop-in first serves programs that load OpenCL by name, and machines with no loader. The
            // drop-in forwards to the library that was just named.
            #[cfg(target_os = "linux")]
            command.env("LD_LIBRARY_PATH", joined([Some(library.folder.clone().into()), inherited("LD_LIBRARY_PATH")]));
        }
        if needs_layer {
            // The layer listed last is the nearest to the program.
            command.env("OPENCL_LAYERS", joined([inherited("OPENCL_LAYERS"), Some(library.path.clone().into())]));
        }
        Ok((command, journal))
    }
}

/// Joins two lists of paths, either of which may be missing, into the value of an environment variable.
fn joined(lists: [Option<OsString>; 2]) -> OsString {
    lists.into_iter().flatten().collect::<Vec<_>>().join(OsStr::new(":"))
}
