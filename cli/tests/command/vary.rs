//! Tests of `clrig vary`, which runs a program on many devices, and of `--choose`, which replays one.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use crate::{CLRIG, Run, TEMPORARY, cc, clrig, command, finish, folder, json, read};

/// The path of the program built from `programs/assume.c`.
static ASSUME: LazyLock<String> = LazyLock::new(|| {
    let program = format!("{TEMPORARY}/assume");
    cc(&["-g", "assume.c", "-o", &program, "-lOpenCL"]);
    program
});

/// Counts the work-items of a group of 32, if they are one sub-group.
const WARP_SUM: &str = "kernel void k(global int *p) { int n = sub_group_reduce_add('b' - 'a'); \
                        if (!get_local_id(0)) *p = n; }";
/// Overruns its buffer if a sub-group has more than 64 work-items.
const LANES: &str = "kernel void k(global int *p) { atomic_inc(p + get_sub_group_local_id()); }";

/// Starts a script with a test of the device, which holds if it has 13 compute units.
const IF_13: &str = "$0 info | grep -q 'compute units *13$' &&";
const BLAMES_13: &str = "error: the program fails when the device has 13 compute units; passes with 2\n";

fn on_assume(options: &str, arguments: &[&str]) -> Run {
    clrig(&options.split(' ').chain(["--", &ASSUME]).chain(arguments.iter().copied()).collect::<Vec<_>>())
}

/// Makes the command that varies a shell script, in which `$0` is clrig.
fn script(options: &str, script: &str) -> Command {
    command(
        &["vary"]
            .into_iter()
            .chain(options.split_whitespace())
            .chain(["--", "sh", "-c", script, CLRIG])
            .collect::<Vec<_>>(),
    )
}

/// Has a shell run the first line that a report gives for replaying.
fn replay(report: &Run) -> Run {
    let line = report.stderr.lines().find_map(|line| line.strip_prefix("  = replay: ")).unwrap();
    let path = format!("{}:{}", Path::new(CLRIG).parent().unwrap().display(), env::var("PATH").unwrap());
    finish(
        Command::new("sh").args(["-c", line]).current_dir(folder()).env("PATH", path).env("XDG_CACHE_HOME", TEMPORARY),
    )
}

#[test]
fn a_program_that_passes_everywhere_gets_no_output() {
    let run = finish(&mut script("", "$0 info; echo noise >&2")).exits(0).says_nothing();
    assert_eq!(run.stdout, "");
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn a_wrong_result_is_narrowed_to_its_choice_with_its_output_and_a_line_that_replays_it() {
    let run = on_assume("vary --seed 9 --junit tests.xml --sarif alerts.json", &[WARP_SUM, "32", "32", "32"])
        .exits(1)
        .says("error: the program fails when sub-groups have 16 work-items; passes with 32\n")
        .says("  > the result is 16\n")
        .says("clrig run --choose 'sub-group-size=16' --seed 9 -- ");
    assert_eq!(run.stderr.matches("error").count(), 1, "{}", run.stderr);
    assert_eq!(replay(&run).exits(1).stdout, "the result is 16\n");
    assert!(read("tests.xml").contains("<failure message=\"the program fails when sub-groups have 16"));
    assert_eq!(json("alerts.json")["runs"][0]["results"][0]["ruleId"], "device-dependent");
    on_assume("vary --choose sub-group-size=32", &[WARP_SUM, "32", "32", "32"]).exits(0).says_nothing();
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn a_base_profile_is_varied_and_is_in_the_replay() {
    let run = on_assume("vary --profile mali", &[WARP_SUM, "32", "32", "32"]).exits(1);
    let run = run.says("fails when sub-groups have 16 work-items; passes with ").says("clrig run --profile mali -- ");
    assert_eq!(replay(&run).exits(1).stdout, "the result is 16\n");
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn outputs_are_compared_on_request() {
    on_assume("vary", &[WARP_SUM, "32", "32"]).exits(0).says_nothing();
    on_assume("vary --compare", &[WARP_SUM, "32", "32"])
        .exits(1)
        .says("when sub-groups have 16 work-items")
        .says("line 1 of stdout is `the result is 16` instead of `the result is 32`");
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn a_defect_on_one_device_fails_unless_it_is_allowed_or_in_the_baseline() {
    let lanes = |options: &str| on_assume(&format!("vary --only sub-group-size{options}"), &[LANES, "128", "128"]);
    lanes("").exits(1).says("when sub-groups have 128 work-items; passes with 64").says("error[out-of-bounds]");
    lanes(" --allow out-of-bounds").exits(0).says_nothing();
    lanes(" --write-baseline known.toml").exits(0).says("1 added");
    lanes(" --baseline known.toml").exits(0).says_nothing();
    fs::write(folder().join("empty.toml"), "version = 1").unwrap();
    replay(&lanes(" --baseline empty.toml").exits(1).says("clrig run --baseline empty.toml --choose")).exits(1);
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn a_rejected_call_fails_only_if_it_is_denied_or_the_program_minds() {
    let forgiving = |options| {
        let text = format!("{} 'kernel void k(global int *p) {{}}' 512 512; true", *ASSUME);
        finish(&mut script(&format!("--only group-size {options}"), &text))
    };
    forgiving("").exits(0).says_nothing();
    forgiving("--deny rejected-call").exits(1).says("has 256 work-items; passes with 512").says("error[rejected-call]");
}

#[test]
fn a_crash_and_a_hang_are_narrowed_like_any_failure() {
    let crash = format!("ulimit -c 0; {IF_13} kill -SEGV $$; true");
    finish(&mut script("--only compute-units,memory", &crash)).exits(1).says(BLAMES_13).says("it crashes");
    let hang = format!("{IF_13} sleep 1000; true");
    finish(&mut script("--only compute-units --timeout 3", &hang)).exits(1).says(BLAMES_13).says("it hangs");
}

#[test]
fn the_replay_keeps_any_argument() {
    let odd = [&b""[..], b"it's $HOME \"x\" \\ * !", b"caf\xe9 \xff"].map(OsStr::from_bytes);
    let text = format!("{IF_13} printf '<%s>' \"$@\" > seen && exit 3; true");
    let run = finish(script("--only compute-units", &text).args(odd)).exits(1);
    fs::remove_file(folder().join("seen")).unwrap();
    replay(&run).exits(3);
    assert_eq!(fs::read(folder().join("seen")).unwrap(), b"<><it's $HOME \"x\" \\ * !><caf\xe9 \xff>");
}

#[test]
fn no_choice_is_blamed_for_a_failure_that_is_constant_or_random() {
    let always = finish(&mut script("--only compute-units", "$0 info; echo last words; exit 7")).exits(1);
    always.says("fails on every device that was tried").says("it exits with 7").says("  > last words");
    let alternating = "$0 info; rm flag || { touch flag; false; }";
    let random = finish(&mut script("--only compute-units,seed -j1", alternating)).exits(1).says("fails at random");
    assert!(!random.stderr.contains("fails when"), "{}", random.stderr);
}

#[test]
fn copies_that_disturb_each_other_get_a_warning() {
    // The second run holds the lock until five others have failed to take it.
    let text = "$0 info; mkdir lock || { echo >> refused; exit 1; }; echo >> held; touch refused
                while [ $(wc -l < held) = 2 ] && [ $(wc -l < refused) -lt 5 ]; do sleep 0.05; done; rmdir lock";
    let run = finish(&mut script("--only seed -j2", text)).exits(0);
    let run = run.says("warning: the program fails when copies of it run in parallel").says("`--jobs 1`");
    assert!(!run.stderr.contains("error"), "{}", run.stderr);
}

#[test]
fn a_program_without_opencl_and_a_wrong_option_are_told_at_once() {
    finish(&mut script("", "echo >> runs")).exits(2).says("no process reached the simulator");
    finish(&mut script("", "echo >> runs; false")).exits(1).says("fails before it reaches the simulator");
    finish(&mut script("--only subgroup-size", "echo >> runs")).exits(2).says("the nearest is `sub-group-size`");
    finish(&mut script("--choose maths=bad", "echo >> runs")).exits(2).says("it takes exact or loose");
    finish(&mut script("--real", "echo >> runs")).exits(2).says("only the simulator");
    assert_eq!(read("runs"), "\n\n");
    clrig(&["vary", "--", "./absent"]).exits(127);
}

#[test]
fn every_run_reads_all_of_stdin() {
    fs::write(folder().join("input"), "0123456789".repeat(50_000)).unwrap();
    let input = fs::File::open(folder().join("input")).unwrap();
    finish(script("--only compute-units -j2", "$0 info; cmp input -").stdin(input)).exits(0).says_nothing();
}

#[test]
fn a_stdin_that_is_never_closed_holds_nothing_up() {
    let mut command = script("--only compute-units", "$0 info; read line; [ $line = hello ]");
    let mut vary = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = vary.stdin.take().unwrap();
    stdin.write_all(b"hello\n").unwrap();
    assert!(vary.wait().unwrap().success());
}

#[test]
fn an_interrupt_ends_the_programs_children_and_then_the_command() {
    // The pipe ends only when the last process that holds it has.
    assert!(Command::new("mkfifo").arg("alive").current_dir(folder()).status().unwrap().success());
    let vary = script("", "(echo started; sleep 1000; true) > alive & wait").stderr(Stdio::piped()).spawn().unwrap();
    let mut alive = BufReader::new(fs::File::open(folder().join("alive")).unwrap());
    alive.read_line(&mut String::new()).unwrap();
    assert!(Command::new("sh").args(["-c", "kill -TERM $0", &vary.id().to_string()]).status().unwrap().success());
    let output = vary.wait_with_output().unwrap();
    assert_eq!((output.status.signal(), &*output.stderr), (Some(libc::SIGTERM), &b""[..]));
    assert_eq!(alive.read_to_end(&mut Vec::new()).unwrap(), 0);
}
