//! The threads and the machine code of a long launch.

use super::*;

static EFFORT: LazyLock<String> = LazyLock::new(|| {
    let program = format!("{TEMPORARY}/effort");
    cc(&["effort.c", "-o", &program, "-lOpenCL"]);
    program
});

/// The simulator makes code only for a processor that has these.
fn can_compile() -> bool {
    let flags = fs::read_to_string("/proc/cpuinfo").unwrap();
    [" avx2", " fma", " bmi2", " f16c"].iter().all(|flag| flags.contains(flag))
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn the_options_hold_on_both_sides_of_a_fork() {
    let fast = if can_compile() { "compiled" } else { "interpreted" };
    for (options, threads, tier) in [
        ("--threads 1", "alone", fast),
        ("--threads 3", "shared", fast),
        ("--threads 1 --no-jit", "alone", "interpreted"),
        ("--threads 3 --no-jit", "shared", "interpreted"),
    ] {
        let arguments = ["run", "--allow", "leak"].into_iter().chain(options.split(' ')).chain(["--", &EFFORT]);
        let run = clrig(&Vec::from_iter(arguments)).exits(0).says_nothing();
        assert_eq!(run.stdout, format!("right {threads} {tier}\n").repeat(3), "{options}");
    }
    clrig(&["run", "--threads", "0", "--", &EFFORT]).exits(2).says("--threads");
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn a_deadlock_is_seen_at_once_after_a_shared_launch() {
    clrig(&["run", "--threads", "3", "--", &EFFORT, "hang"]).exits(1).says("error[deadlock]");
}
