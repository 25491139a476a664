//! Tests of `--record`, and of the commands that take a recording.

use std::fs::{self, File};
use std::process::Command;
use std::sync::LazyLock;

use crate::{SOUND, TEMPORARY, cc, clrig, command, finish, folder, on_steps, read};

/// A recording from a GPU, of a kernel that lacks a barrier.
const SMOOTH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../replay/tests/recordings/samples/smooth.clrig");
/// One of a correct program.
const TOUR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../replay/tests/recordings/samples/tour.clrig");

/// The path of the program built from `programs/recorded.c`.
static RECORDED: LazyLock<String> = LazyLock::new(|| {
    let program = format!("{TEMPORARY}/recorded");
    cc(&["-g", "recorded.c", "-o", &program, "-lOpenCL", "-pthread"]);
    program
});

#[test]
fn the_status_of_a_replay_tells_agreement_from_a_difference_and_from_trouble() {
    clrig(&["replay", TOUR]).exits(0).says("0 defects, 0 differences");
    clrig(&["replay", "--tolerance", "0", TOUR]).exits(1).says("no finding explains it");
    clrig(&["replay", SMOOTH]).exits(1).says("the float `out[0]` was 0.0 there, and is 16.0 on the simulator");
    clrig(&["replay", "--allow", "data-race", SMOOTH]).exits(1).says("0 defects, 1 difference");
    clrig(&["replay", "missing.clrig"]).exits(2).says("cannot use missing.clrig: No such file");
    clrig(&["replay", "--tolerance=-1", TOUR]).exits(2).says("not negative");

    let mut bytes = fs::read(TOUR).unwrap();
    fs::write(folder().join("cut"), &bytes[..bytes.len() / 2]).unwrap();
    clrig(&["replay", "cut"]).exits(0).says("cut short");
    bytes[999] ^= 1;
    fs::write(folder().join("changed"), bytes).unwrap();
    clrig(&["replay", "changed"]).exits(2).says("changed: the recording is damaged");
}

#[test]
fn extract_lists_launches_and_never_overwrites_its_input() {
    assert_eq!(clrig(&["extract", SMOOTH]).exits(0).stdout, "     1  smooth [1024]\n");
    clrig(&["extract", SMOOTH, "1"]).exits(0).says("to launch-1.clrig and launch-1.c");
    clrig(&["replay", "launch-1.clrig"]).exits(1).says("the finding `data-race`");
    clrig(&["extract", "launch-1.clrig", "1"]).exits(2).says("would be overwritten");
    clrig(&["extract", SMOOTH, "2"]).exits(2).says("there is no launch 2; the recording has 1");
}

#[test]
fn the_debugger_reads_commands_from_stdin() {
    fs::write(folder().join("commands"), "run\r\nprint next\r\n").unwrap();
    let run = finish(command(&["debug", SMOOTH]).stdin(File::open(folder().join("commands")).unwrap())).exits(1);
    assert!(run.stdout.contains("error[data-race]") && run.stdout.contains("next = 32"), "{}", run.stdout);
}

#[test]
fn a_run_that_records_nothing_is_an_error() {
    clrig(&["run", "--record", "none.clrig", "--", "true"]).exits(2).says("nothing was recorded");
    clrig(&["run", "--record", "no/folder", "--", "true"]).exits(2).says("cannot write no/folder");
}

#[test]
#[ignore = "needs a real OpenCL driver"]
fn what_the_real_driver_gave_replays_on_the_simulator_and_on_itself() {
    clrig(&["run", "--real", "--record", "tour", "--", &RECORDED, "tour"])
        .exits(0)
        .says("it holds the program's kernels");
    clrig(&["replay", "tour"]).exits(0).says("compared 8320 bytes in 3 results");
    clrig(&["replay", "--real", "tour"]).exits(0).says("compared 8320 bytes in 3 results");
}

#[test]
#[ignore = "needs a real OpenCL driver"]
fn a_killed_program_leaves_a_recording_of_all_that_it_did() {
    assert!(!clrig(&["run", "--real", "--record", "crash", "--", &RECORDED, "crash"]).status.success());
    clrig(&["replay", "crash"]).exits(0).says("cut short").says("compared 8320 bytes in 3 results");
}

#[test]
#[ignore = "needs a real OpenCL driver"]
fn processes_add_to_one_recording() {
    let twice = format!("{0} tour & {0} tour; wait", *RECORDED);
    clrig(&["run", "--real", "--record", "both", "--", "sh", "-c", &twice]).exits(0);
    clrig(&["replay", "both"]).exits(0).says("with 6 launches");
}

#[test]
#[ignore = "needs a real OpenCL driver, and ocl-icd"]
fn a_loader_that_takes_no_layers_is_recorded_and_given_faults() {
    let found = finish(Command::new("cc").arg("-print-file-name=libOpenCL.so.1")).stdout;
    let mut loader = fs::read(found.trim()).unwrap();
    while let Some(at) = loader.windows(13).position(|word| word == b"OPENCL_LAYERS") {
        loader[at] = b'X';
    }
    fs::write(folder().join("libOpenCL.so.1"), loader).unwrap();
    let run = |options: &[&str]| {
        let arguments = [&["run", "--real"], options, &["--", &RECORDED, "tour"]].concat();
        finish(command(&arguments).env("LD_LIBRARY_PATH", folder()))
    };
    run(&["--record", "tour"]).exits(0);
    assert!(!clrig(&["replay", "tour"]).exits(0).says("with 3 launches").stderr.contains("clrig simulator"));
    run(&["--fail", "clBuildProgram:1"]).exits(3);
}

#[test]
#[ignore = "needs a real OpenCL driver"]
fn an_extracted_c_program_compiles_cleanly_and_checks_its_result() {
    let [source, program] = ["launch.c", "launch"].map(|name| folder().join(name).display().to_string());
    for (recording, launch, status) in [(TOUR, "2", 0), (TOUR, "3", 0), (SMOOTH, "1", 1)] {
        clrig(&["extract", recording, launch, "-o", &source]).exits(0);
        cc(&["-Wall", "-Wextra", "-Werror", &source, "-o", &program, "-lOpenCL", "-lm"]);
        finish(&mut Command::new(&program)).exits(status);
        clrig(&["run", "--", &program]).exits(status);
    }
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn the_kernel_of_an_extracted_c_program_can_be_mended_in_place() {
    let [source, program] = ["launch.c", "launch"].map(|name| folder().join(name).display().to_string());
    clrig(&["extract", SMOOTH, "1", "-o", &source]).exits(0);
    fs::write(&source, read("launch.c").replace("    out[", "barrier(CLK_LOCAL_MEM_FENCE); out[")).unwrap();
    cc(&[&source, "-o", &program, "-lOpenCL", "-lm"]);
    clrig(&["run", "--", &program]).exits(0).says_nothing();
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn a_run_on_the_simulator_can_be_recorded_too() {
    on_steps("run --record steps", &["build", SOUND, "launch", "1"]).exits(0);
    clrig(&["replay", "steps"]).exits(0).says("with 1 launch from clrig simulator");
}
