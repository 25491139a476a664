//! Runs this test program as a child, and reads what it prints.

use std::env;
use std::process::Command;

/// The variable that makes the specimens fail.
pub const PLANT: &str = "PLANT_THE_BUGS";

pub struct Printed {
    pub has_passed: bool,
    pub text: String,
}

/// Makes a command that gets none of the settings of this process.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    for name in ["PROFILE", "CHOOSE", "SEED", "FAULT", "COVERAGE", "COVERAGE_RUN"] {
        command.env_remove(format!("CLRIG_{name}"));
    }
    command.env_remove("NEXTEST_RUN_ID").env("RUST_BACKTRACE", "0").env("PROPTEST_RNG_SEED", "1");
    command.env("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1");
    command
}

pub fn finish(command: &mut Command) -> Printed {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    Printed { has_passed: output.status.success(), text }
}

pub fn harness(arguments: &[&str], variables: &[(&str, &str)]) -> Printed {
    finish(command(env::current_exe().unwrap()).args(arguments).envs(variables.iter().copied()))
}

/// Runs one specimen, and shows its output even if it passes.
pub fn specimen(name: &str, variables: &[(&str, &str)]) -> Printed {
    let name = format!("specimens::{name}");
    let printed = harness(&["--exact", &name, "--include-ignored", "--show-output"], variables);
    printed.has(&["running 1 test"]);
    printed
}

/// Runs one specimen with its bug, and requires that it fails.
#[track_caller]
pub fn planted(name: &str) -> Printed {
    specimen(name, &[(PLANT, "1")]).failed()
}

impl Printed {
    #[track_caller]
    pub fn passed(self) -> Self {
        assert!(self.has_passed, "it should pass:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn failed(self) -> Self {
        assert!(!self.has_passed, "it should fail:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn has(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(self.text.contains(part), "no `{part}` in:\n{}", self.text);
        }
        self
    }

    #[track_caller]
    pub fn has_times(&self, times: usize, part: &str) -> &Self {
        assert_eq!(self.text.matches(part).count(), times, "`{part}` in:\n{}", self.text);
        self
    }

    /// Gives the first command that is offered as a replay.
    #[track_caller]
    pub fn replay_line(&self) -> &str {
        self.has(&["  = replay: "]).text.lines().find_map(|line| line.strip_prefix("  = replay: ")).unwrap()
    }

    /// Gives that command to a shell, and requires that one test runs and fails.
    ///
    /// A second cargo would build the simulator again, so a function stands in for it. That checks the target which the
    /// command selects, and passes the harness's arguments on.
    #[cfg(unix)]
    #[track_caller]
    pub fn replayed(&self) -> Self {
        let cargo = r#"cargo() {
            [ "$1 $2 $3 $4 $5" = "test -p clrig-mock --test harness" ] || exit 9
            while [ "$1" != -- ]; do shift; done
            shift
            env "$TESTS" "$@"
        }"#;
        let mut shell = command("bash");
        shell.arg("-c").arg(format!("{cargo}\n{}", self.replay_line()));
        let printed = finish(shell.env("TESTS", env::current_exe().unwrap()).env(PLANT, "1")).failed();
        printed.has(&["running 1 test", "1 failed"]);
        printed
    }
}
