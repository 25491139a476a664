//! The stored samples of format 1. They are `cli/tests/command/programs/recorded.c` on an NVIDIA H100, with the driver
//! 580.178.04. Never record them again: each later release must open these bytes.

use crate::{defects, replay};

#[test]
fn a_correct_program_gives_the_gpus_results() {
    clrig_replay::check(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/samples/tour.clrig"));
    let report = replay(include_bytes!("samples/tour.clrig")).to_string();
    assert!(report.contains("40 calls with 3 launches from NVIDIA H100") && report.contains("8320 bytes"), "{report}");
}

#[test]
fn a_missing_barrier_explains_the_gpus_wrong_results() {
    let report = replay(include_bytes!("samples/smooth.clrig"));
    let [difference] = report.differences() else { panic!("{report}") };
    assert_eq!((defects(&report), difference.is_explained()), (vec!["data-race"], true));
    // The mean of 0 and 32 is 16.
    assert_eq!((difference.argument(), difference.element()), (Some(("smooth", 1)), Some(["out[0]", "0.0", "16.0"])));
}

#[test]
#[should_panic = "error[difference]: launch 1, of kernel `smooth`"]
fn as_a_test_a_recording_with_a_difference_fails() {
    clrig_replay::check(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/samples/smooth.clrig"));
}
