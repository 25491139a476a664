//! End-to-end tests of the command. Those that are ignored need OpenCL's headers, an ICD loader and a real driver.

mod activity;
mod baseline;
mod check;
mod ci;
mod drop_in;
mod effort;
mod faults;
mod findings;
mod folding;
mod journal;
mod outputs;
mod process;
mod profiles;
mod recording;
mod sites;
mod sweep;
mod vary;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::{fs, thread};

const CLRIG: &str = env!("CARGO_BIN_EXE_clrig");
const TEMPORARY: &str = env!("CARGO_TARGET_TMPDIR");

/// The path of the program built from `programs/sample.c`.
static SAMPLE: LazyLock<String> = LazyLock::new(|| {
    let (library, sample) = (format!("{TEMPORARY}/libdestructor.so"), format!("{TEMPORARY}/sample"));
    cc(&["-shared", "-fPIC", "destructor.c", "-o", &library]);
    cc(&["-g", "sample.c", "-o", &sample, &library, "-lOpenCL"]);
    sample
});

/// The path of the program built from `programs/steps.c`.
static STEPS: LazyLock<String> = LazyLock::new(|| {
    let program = format!("{TEMPORARY}/steps");
    cc(&["-g", "steps.c", "-o", &program, "-lOpenCL"]);
    program
});

/// Sources for [`on_steps`]: one that is correct, one that writes beyond its buffer, and one that does not compile.
const SOUND: &str = "kernel void k(global int *out) { *out = 1; }";
const OVERRUN: &str = "kernel void k(global int *out) { out[9] = 1; }";
const BROKEN: &str = "kernel void k(global int *out) { *out = oops; }";

/// Runs the C compiler in the folder of the tests' programs.
fn cc(arguments: &[&str]) {
    let sources = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/programs");
    assert!(Command::new("cc").args(arguments).current_dir(sources).status().unwrap().success());
}

#[derive(Debug)]
struct Run {
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

impl Run {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    /// Asserts that the only output is the warning for a program that makes no OpenCL call.
    #[track_caller]
    fn says_only_that_nothing_was_checked(self) -> Self {
        let is_warning = self.stderr.starts_with("warning: no process reached the simulator");
        assert!(is_warning && self.stderr.trim_end().lines().count() == 2, "{}", self.stderr);
        self
    }

    #[track_caller]
    fn says_nothing(self) -> Self {
        assert_eq!(self.stderr, "");
        self
    }
}

/// An empty folder of the current test's own, in which its commands run.
fn folder() -> PathBuf {
    thread_local!(static FOLDER: PathBuf = {
        let folder = Path::new(TEMPORARY).join(thread::current().name().unwrap().replace("::", "-"));
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        folder
    });
    FOLDER.with(PathBuf::clone)
}

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(CLRIG);
    command.args(arguments).current_dir(folder()).env("XDG_CACHE_HOME", TEMPORARY);
    command
}

fn finish(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status, stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn clrig(arguments: &[&str]) -> Run {
    finish(&mut command(arguments))
}

/// Runs `clrig OPTIONS -- sample ARGUMENTS`.
fn on_sample(options: &str, arguments: &str) -> Run {
    clrig(&options.split(' ').chain(["--", &SAMPLE]).chain(arguments.split(' ')).collect::<Vec<_>>())
}

/// Runs `clrig OPTIONS -- steps STEPS`.
fn on_steps(options: &str, steps: &[&str]) -> Run {
    clrig(&options.split(' ').chain(["--", &STEPS]).chain(steps.iter().copied()).collect::<Vec<_>>())
}

fn read(name: &str) -> String {
    fs::read_to_string(folder().join(name)).unwrap()
}

fn json(name: &str) -> serde_json::Value {
    serde_json::from_str(&read(name)).unwrap()
}
