//! The coverage of many processes adds up to one file, which holds nothing of an earlier run.

use std::path::Path;
use std::{env, fs, thread};

use crate::child::harness;

/// Gives how often the three assignments of the specimens' kernel ran.
fn counts(tracefile: &Path) -> [u64; 3] {
    let lcov = fs::read_to_string(tracefile).unwrap();
    let record = lcov.split("SF:").find(|record| record.contains("lines-")).expect(&lcov);
    let count = |line| record.lines().find_map(|text| text.strip_prefix(&format!("DA:{line},"))?.parse().ok());
    [2, 4, 6].map(|line| count(line).expect(&lcov))
}

fn run(filter: &str, tracefile: &Path, name: (&str, &str)) {
    harness(&[filter], &[("CLRIG_COVERAGE", tracefile.to_str().unwrap()), name]).passed();
}

#[test]
fn processes_that_run_at_once_add_up_and_the_next_run_starts_afresh() {
    for variable in ["NEXTEST_RUN_ID", "CLRIG_COVERAGE_RUN"] {
        let folder = tempfile::tempdir().unwrap();
        let file = &folder.path().join("new folder/kernels.lcov");
        thread::scope(|scope| {
            for filter in ["specimens::covers_one", "specimens::covers_two"].repeat(4) {
                scope.spawn(move || run(filter, file, (variable, "first")));
            }
        });
        assert_eq!(counts(file), [12, 4, 0]);
        let missed = fs::read_to_string(file.with_added_extension("missed")).unwrap();
        let missed = Vec::from_iter(missed.lines().map(|line| line.rsplit_once(".cl:").unwrap().1));
        assert_eq!(missed, ["3: a branch went only 1 of its 2 ways", "6: this line never ran"]);

        run("specimens::covers_two", file, (variable, "second"));
        assert_eq!(counts(file), [0, 1, 0]);
    }
}

/// A shell under the name `cargo` stands in for it, and starts two test programs.
#[cfg(target_os = "linux")]
#[test]
fn one_cargo_is_one_run_and_a_relative_path_starts_at_the_workspace() {
    use crate::child::{command, finish};

    let folder = tempfile::tempdir().unwrap();
    let (cargo, package) = (folder.path().join("cargo"), folder.path().join("package"));
    std::os::unix::fs::symlink("/bin/sh", &cargo).unwrap();
    fs::create_dir(&package).unwrap();
    fs::write(folder.path().join("Cargo.lock"), "").unwrap();
    let script = r#""$0" specimens::covers_one && cd package && "$0" specimens::covers_two && true"#;
    for _ in 0..2 {
        let mut cargo = command(&cargo);
        cargo.args(["-c", script]).arg(env::current_exe().unwrap()).current_dir(&folder);
        finish(cargo.env("CLRIG_COVERAGE", "kernels.lcov")).passed();
        assert_eq!(counts(&folder.path().join("kernels.lcov")), [3, 1, 0]);
    }
}

#[test]
fn a_file_that_cannot_be_written_fails_the_test() {
    let folder = tempfile::tempdir().unwrap();
    let variables = [("CLRIG_COVERAGE", folder.path().to_str().unwrap()), ("CLRIG_COVERAGE_RUN", "1")];
    harness(&["specimens::covers_"], &variables).failed().has(&["CLRIG_COVERAGE: cannot write", "4 failed"]);
}
