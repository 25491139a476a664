//! Tests of `clrig drop-in`, and of programs that reach the simulator through the drop-in.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use clrig::raw::{Entry, Library, Origin};

use crate::{Run, SAMPLE, cc, clrig, finish, folder};

fn path(name: &str) -> String {
    folder().join(name).to_str().unwrap().into()
}

/// Writes the drop-in to `lib`, and builds `linked` against it.
fn write_and_link() {
    clrig(&["drop-in", "lib"]).exits(0).says_nothing();
    cc(&["linked.c", "-o", &path("linked"), "-I", &path("lib"), "-L", &path("lib"), "-lOpenCL"]);
}

fn through_drop_in(program: &str, arguments: &[&str], variables: &[(&str, &str)]) -> Run {
    let mut command = Command::new(program);
    command.args(arguments).env("LD_LIBRARY_PATH", path("lib")).envs(variables.iter().copied());
    finish(&mut command).exits(0).says_nothing()
}

/// Lists the functions that a library exports, each as `name@@VERSION`.
fn exports(library: &Path) -> BTreeSet<String> {
    let listing =
        finish(Command::new("nm").args(["--dynamic", "--defined-only", "--with-symbol-versions"]).arg(library));
    listing.exits(0).stdout.lines().filter_map(|line| Some(line.split_once(" T ")?.1.into())).collect()
}

#[test]
fn each_core_function_is_exported_under_the_version_that_introduced_it() {
    clrig(&["drop-in", "lib"]).exits(0);
    let exports = exports(&folder().join("lib/libOpenCL.so"));
    for entry in Entry::ALL.iter().filter(|entry| entry.dispatch_slot().is_some()) {
        let start = match entry.origin() {
            Origin::Core { major, minor } => format!("{entry}@@OPENCL_{major}.{minor}"),
            _ => format!("{entry}@@OPENCL_"),
        };
        assert!(exports.iter().any(|export| export.starts_with(&start)), "no {start}");
    }
    assert!(exports.iter().all(|export| export.starts_with("cl")), "{exports:?}");
}

#[test]
#[ignore = "needs an ICD loader"]
fn it_exports_all_that_the_systems_loader_does() {
    clrig(&["drop-in", "lib"]).exits(0);
    let loader = finish(Command::new("cc").arg("-print-file-name=libOpenCL.so.1")).stdout;
    let (theirs, ours) = (exports(Path::new(loader.trim())), exports(&folder().join("lib/libOpenCL.so.1")));
    assert!(theirs.len() > 100);
    assert_eq!(theirs.difference(&ours).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn with_no_driver_a_program_starts_and_its_calls_fail() {
    write_and_link();
    let output = through_drop_in(&path("linked"), &[], &[(Library::VARIABLE, "/nonexistent.so")]).stdout;
    assert!(output.starts_with("available 0, status -1001, 0 platforms\nbuffer null, status -59\n"), "{output}");
    assert!(output.contains("/nonexistent.so: cannot open"), "{output}");
}

#[test]
fn it_passes_over_itself_and_its_copies() {
    write_and_link();
    clrig(&["drop-in", "copy"]).exits(0);
    fs::create_dir(folder().join("driver")).unwrap();
    cc(&["-shared", "-fPIC", "driver.c", "-o", &path("driver/libOpenCL.so.1")]);
    let search = ["lib", "copy", "driver"].map(path).join(":");
    for named in ["", &path("lib/libOpenCL.so.1")] {
        let output = through_drop_in(&path("linked"), &[], &[("LD_LIBRARY_PATH", &search), (Library::VARIABLE, named)]);
        assert_eq!(output.stdout, "available 1, status 0, 1 platforms\nsmall\n");
    }
}

#[test]
#[ignore = "needs a real OpenCL driver"]
fn it_finds_the_systems_loader_and_computes_through_it() {
    write_and_link();
    assert!(through_drop_in(&path("linked"), &[], &[]).stdout.starts_with("available 1, status 0"));
    assert_eq!(through_drop_in(&SAMPLE, &["sound"], &[]).stdout, "0 1 2 3\n");
}

#[test]
#[ignore = "needs clinfo and a real OpenCL driver"]
fn clinfo_runs_through_it_on_the_real_driver_on_the_simulator_and_on_none() {
    clrig(&["drop-in", "lib"]).exits(0);
    let direct = finish(Command::new("clinfo").arg("--list")).stdout;
    assert_eq!(through_drop_in("clinfo", &["--list"], &[]).stdout, direct);
    assert!(through_drop_in("clinfo", &[], &[]).stdout.contains("Max work group size"));

    let search = format!("LD_LIBRARY_PATH={}", path("lib"));
    let simulated = clrig(&["run", "--allow", "rejected-call", "--", "env", &search, "clinfo"]).exits(0).stdout;
    assert!(simulated.contains("clrig") && simulated.contains("Max work group size"), "{simulated}");

    let none = through_drop_in("clinfo", &[], &[(Library::VARIABLE, "/nonexistent.so")]).stdout;
    assert_eq!(none.lines().next().unwrap().split_whitespace().collect::<Vec<_>>(), ["Number", "of", "platforms", "0"]);
}

#[test]
fn run_needs_no_loader_for_a_linked_program() {
    write_and_link();
    fs::remove_dir_all(folder().join("lib")).unwrap();
    let output = clrig(&["run", "--", "./linked"]).exits(0).says_nothing().stdout;
    assert!(output.starts_with("available 1, status 0, 1 platforms\nclrig"), "{output}");
}

/// Builds a program that needs OpenCL 3.1 against the drop-in, and runs it on the simulator with these variables.
fn suggest(variables: &[&str]) {
    clrig(&["drop-in", "lib"]).exits(0);
    cc(&["suggest.c", "-o", &path("suggest"), "-L", &path("lib"), "-lOpenCL"]);
    let run = clrig(&[&["run", "--allow", "leak", "--", "env"], variables, &["./suggest"]].concat());
    assert_eq!(run.exits(0).says_nothing().stdout, "status 0, size 12\n");
}

#[test]
fn a_program_that_is_linked_against_opencl_3_1_runs() {
    suggest(&[]);
}

#[test]
#[ignore = "needs an ICD loader"]
fn opencl_3_1_reaches_a_driver_behind_a_loader_of_any_age() {
    suggest(&["-u", Library::VARIABLE]);
}

#[test]
fn run_checks_a_program_that_loads_opencl_by_name() {
    cc(&["by_name.c", "-o", &path("by_name"), "-ldl"]);
    for name in ["libOpenCL.so", "libOpenCL.so.1"] {
        let run = clrig(&["run", "--", "./by_name", name]).exits(1).says("error[leak]");
        assert_eq!(run.stdout, "status 0, with recordings\n");
    }
}

#[test]
fn writing_again_replaces_it_and_a_bad_folder_is_named() {
    clrig(&["drop-in", "a/b"]).exits(0);
    fs::write(folder().join("a/b/libOpenCL.so.1"), "old").unwrap();
    clrig(&["drop-in", "a/b"]).exits(0);
    assert!(fs::read(folder().join("a/b/libOpenCL.so")).unwrap().starts_with(b"\x7fELF"));
    clrig(&["drop-in", "a/b/clrig_drop_in.h"]).exits(2).says("cannot write the drop-in to a/b/clrig_drop_in.h");
}
