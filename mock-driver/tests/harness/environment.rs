//! The environment's settings apply where a test leaves them open, and a bad one is named.

use clrig_mock::{DeviceProfile, Simulator};

use crate::arrivals;
use crate::child::specimen;

const SETTINGS: [(&str, &str); 3] =
    [("CLRIG_PROFILE", "mali"), ("CLRIG_CHOOSE", "local-memory=16384"), ("CLRIG_SEED", "7")];

/// Gives the line that a specimen prints on this simulator.
fn description(profile: &str, bytes: usize, seed: u64) -> String {
    let simulator = Simulator::builder().profile(DeviceProfile::load(profile).unwrap()).seed(seed).build();
    let (name, order) = (simulator.cl().device().unwrap().name().unwrap(), arrivals(&simulator.cl()).unwrap());
    format!("on {name} with {bytes} bytes, in the order {order:?}")
}

#[test]
fn a_variable_sets_what_the_code_leaves_open() {
    assert_ne!(description("mali", 16384, 7), description("mali", 16384, 0));
    for name in ["open_settings", "plain_open_settings"] {
        specimen(name, &SETTINGS).passed().has(&[&description("mali", 16384, 7)]);
        specimen(name, &SETTINGS.map(|(name, _)| (name, ""))).passed().has(&[&description("default", 65536, 0)]);
    }
    specimen("fixed_settings", &SETTINGS).passed().has(&[&description("default", 32768, 0)]);
}

#[test]
fn the_simulator_of_the_command_has_only_the_settings_of_the_command() {
    let variables = [&SETTINGS[..], &[("CLRIG_FAULT", "nonsense"), ("CLRIG_COVERAGE", "/")]].concat();
    specimen("simulator_of_the_command", &variables).passed().has(&[&description("default", 65536, 0)]);
}

#[test]
fn a_profile_narrows_a_list_that_has_it_and_leaves_another_whole() {
    specimen("plain_list_of_profiles", &[("CLRIG_PROFILE", "amd")]).passed().has_times(1, "in the order");
    specimen("plain_list_of_profiles", &[("CLRIG_PROFILE", "apple")]).passed().has_times(2, "in the order");
}

#[test]
fn a_fault_point_fails_that_call_and_is_no_pass_if_it_is_never_reached() {
    let printed = specimen("defect", &[("CLRIG_FAULT", "clCreateBuffer:1")]).failed();
    printed.has(&["clCreateBuffer failed with CL_MEM_OBJECT_ALLOCATION_FAILURE"]);
    for name in ["defect", "faults::sweep"] {
        specimen(name, &[("CLRIG_FAULT", "clCreateBuffer:9")]).failed().has(&["no call 9 of clCreateBuffer"]);
    }
}

#[test]
fn a_bad_value_fails_the_test_with_its_name() {
    let cases = [
        ("CLRIG_SEED", "-1", "a seed is a whole number"),
        ("CLRIG_PROFILE", "malli", "mali"),
        ("CLRIG_CHOOSE", "subnormals=no", "kept or flushed"),
        ("CLRIG_FAULT", "clCreateBuffer", "such as clCreateBuffer:2"),
        ("CLRIG_FAULT", "clCreateBuffer:0", "a count from 1"),
        ("CLRIG_FAULT", "clMakeBuffer:1", "`clMakeBuffer` is not an OpenCL function"),
    ];
    for (variable, value, reason) in cases {
        for name in ["fixed_settings", "plain_open_settings", "plain_seeds", "panic_beside_a_defect"] {
            specimen(name, &[(variable, value)]).failed().has(&[&format!("{variable}={value:?}: "), reason]);
        }
    }
}
