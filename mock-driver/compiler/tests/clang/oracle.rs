//! Runs clang. Starting it takes ten times as long as checking a small file, so one run checks many.

use std::fs;
use std::process::{Command, Output};

use clrig_compiler::target::Target;
use tempfile::TempDir;

pub struct Clang {
    program: String,
    /// The folder of clang's own headers.
    headers: String,
    folder: TempDir,
}

impl Clang {
    pub fn new() -> Self {
        let program = std::env::var("CLRIG_CLANG").unwrap_or("clang-15".into());
        let resources = run(Command::new(&program).arg("-print-resource-dir")).stdout;
        let headers = format!("{}/include", String::from_utf8_lossy(&resources).trim());
        Self { program, headers, folder: TempDir::new().unwrap() }
    }

    /// The log of each source, for a device with the extensions and the features of the default one.
    pub fn logs<'a>(&self, sources: impl IntoIterator<Item = &'a str>, options: &str) -> Vec<String> {
        let write = |(index, source)| {
            let name = format!("{index}.cl");
            fs::write(self.folder.path().join(&name), format!("{source}\n")).unwrap();
            name
        };
        let files: Vec<_> = sources.into_iter().enumerate().map(write).collect();
        let Target { extensions, features, .. } = Target::default();
        let output = run(Command::new(&self.program)
            .current_dir(&self.folder)
            .args(["-cc1", "-triple", "spir64", "-x", "cl", "-fsyntax-only", "-fno-caret-diagnostics", "-cl-std=CL1.2"])
            .args(["-finclude-default-header", "-fdeclare-opencl-builtins", "-internal-isystem", &self.headers])
            .arg(format!("-cl-ext=-all,+{}", [extensions, features].concat().join(",+")))
            .args(options.split_whitespace())
            .args(&files));
        let log = String::from_utf8_lossy(&output.stderr);
        let of_file = |file: &String| match (output.status.code(), files.len()) {
            (None, 1) => format!("{file}: error: clang crashed"),
            // Only in a run on one file is it known which file a message without a place is about.
            (_, 1) => log.lines().map(|line| format!("{file}: {line}\n")).collect(),
            _ => log.lines().filter(|line| line.starts_with(file)).flat_map(|line| [line, "\n"]).collect(),
        };
        files.iter().map(of_file).collect()
    }
}

fn run(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| panic!("cannot run {}: {error}", command.get_program().display()))
}
