//! A failure says why, says it once, and gives a command that shows it again.

use crate::child::{PLANT, planted, specimen};

#[test]
fn an_error_comes_with_the_rule_the_limit_and_the_line() {
    let tests = [
        "error",
        "error_of_another_type",
        "assertion",
        "plain_error",
        "plain_error_in_a_sweep",
        "plain_error_with_every_choice",
        "plain_error_in_a_scenario",
    ];
    for name in tests {
        let printed = planted(name);
        printed.has(&["CL_OUT_OF_RESOURCES", "5000000", "4194304", "tests/harness/main.rs:"]);
        printed.has_times(1, "warning[rejected-call]").has_times(1, "= replay: ");
    }
    planted("plain_error_with_every_profile").has(&["warning[rejected-call]", "5000000", "4194304"]);
}

#[test]
fn a_test_that_passes_prints_nothing() {
    for name in ["error", "plain_error", "plain_seeds", "faults::sweep", "attributed_property_with_a_defect"] {
        specimen(name, &[]).passed().has_times(0, "stdout ----");
    }
}

#[test]
fn runs_that_fail_alike_are_reported_once() {
    let printed = planted("plain_defect_with_every_seed");
    printed.has(&["30 of 30 runs failed", "in the same way with the seed 1, 2, 3,", "20 and 9 more"]);
    printed.has_times(1, "error[out-of-bounds]").has_times(1, "panicked");
    planted("plain_seeds").has_times(1, "the order is").has(&["the test panicked at mock-driver/tests/harness/spec"]);
}

#[test]
fn a_property_reports_only_its_smallest_case() {
    let tests = [
        "property_with_a_defect",
        "property_with_a_defect_and_a_panic",
        "property_with_a_scenario",
        "attributed_property_with_a_defect",
        "attributed_property_with_a_defect_and_a_panic",
    ];
    for name in tests {
        let printed = planted(name);
        printed
            .has_times(1, "error[out-of-bounds]")
            .has(&["at offset 12 of a 12-byte buffer", "minimal failing input"]);
        printed.has_times(name.ends_with("panic").into(), "the test's own words").has_times(1, "= replay: ");
        assert!(printed.text.lines().count() < 50, "{}", printed.text);
    }
    for name in ["property_with_an_error", "attributed_property_with_an_error"] {
        planted(name).has_times(1, "warning[rejected-call]").has(&["bytes = 4194305", "4194305 bytes"]);
    }
}

#[test]
fn a_hazard_is_printed_once_for_all_the_cases_of_a_property() {
    specimen("property_with_a_hazard", &[(PLANT, "1")]).passed().has_times(1, "warning[out-of-domain]");
}

#[test]
fn a_backtrace_is_kept_for_a_panic_that_is_reported_later() {
    let printed = specimen("plain_seeds", &[(PLANT, "1"), ("RUST_BACKTRACE", "1")]).failed();
    printed.has(&["specimens::fails_out_of_order"]);
}

#[cfg(unix)]
#[test]
fn the_printed_command_replays_the_failure() {
    let tests = [
        ("defect", "cargo ", "error[out-of-bounds]"),
        ("error", "cargo ", "CL_OUT_OF_RESOURCES"),
        ("assertion", "cargo ", "the test's own words"),
        ("leak_in_a_future", "cargo ", "error[leak]"),
        ("defect_before_an_await", "cargo ", "error[uninitialised]"),
        ("expectation_unmet", "cargo ", "expects a finding of kind `out-of-bounds`"),
        ("profiles::profile_apple", "cargo ", "CL_MISALIGNED_SUB_BUFFER_OFFSET"),
        ("seeds::seed_2", "cargo ", "the order is"),
        ("faults::sweep", "CLRIG_FAULT=clCreateBuffer:2 cargo ", "1 of 1 faults were not survived"),
        ("choices::vary", "CLRIG_CHOOSE='subnormals=flushed' cargo ", "with the choices in CLRIG_CHOOSE"),
        ("schedules::vary", "CLRIG_SEED=2 cargo ", "the order is"),
        ("attributed_property_with_a_defect", "cargo ", "of a 12-byte buffer"),
        ("property_with_a_defect", "cargo ", "of a 12-byte buffer"),
        ("property_with_a_defect_and_a_panic", "cargo ", "of a 12-byte buffer"),
        ("property_with_an_error_in_a_scenario", "cargo ", "4194305 bytes"),
        ("plain_error", "cargo ", "CL_OUT_OF_RESOURCES"),
        ("plain_defect", "cargo ", "error[out-of-bounds]"),
        ("plain_profiles", "CLRIG_PROFILE=apple cargo ", "1 of 1 runs failed"),
        ("plain_seeds", "CLRIG_SEED=2 cargo ", "1 of 1 runs failed"),
        ("plain_sweep", "CLRIG_FAULT=clCreateBuffer:2 cargo ", "1 of 1 faults were not survived"),
        ("plain_comparison", "CLRIG_CHOOSE='subnormals=flushed' cargo ", "the test gives [0, "),
        // In these two, a variable would also change the part of the test that passes.
        ("with_a_reference", "cargo ", "1 of 3 runs failed"),
        ("plain_sweeps", "cargo ", "error[leak]"),
    ];
    for (name, start, failure) in tests {
        let printed = planted(name);
        assert!(printed.replay_line().starts_with(start), "{}", printed.text);
        printed.has_times(1, "= replay: ").replayed().has(&[failure, &format!("specimens::{name} ... FAILED")]);
    }
}

#[cfg(unix)]
#[test]
fn the_command_keeps_the_settings_that_the_run_was_given() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("it's $mine.clinfo");
    std::fs::write(&file, include_str!("../../src/profile/built_in/mali.clinfo")).unwrap();
    let variables = [(PLANT, "1"), ("CLRIG_PROFILE", file.to_str().unwrap()), ("CLRIG_SEED", "5")];
    let printed = specimen("defect", &variables).failed();
    assert_eq!(printed.replayed().has(&["seed 5 replays this"]).replay_line(), printed.replay_line());
}

#[cfg(unix)]
#[test]
#[ignore = "needs an OpenCL driver"]
fn the_printed_command_replays_a_failure_on_the_real_driver() {
    planted("twins::real").replayed().has(&["right: [2, 5]", "= the device is "]);
}
