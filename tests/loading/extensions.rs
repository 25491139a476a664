//! Extension functions are bound for each platform, and only where their extension is listed.

use clrig::raw::{Driver, Entry};

use crate::{build, first_of, open};

const NEWER: &str = "-DVERSION=\"OpenCL 1.2 small\"";

fn provides(flags: &[&str], entry: Entry) -> Vec<bool> {
    let name = format!("{}.so", flags.concat().replace(|c: char| !c.is_alphanumeric(), ""));
    open(&name, flags).platforms().unwrap().iter().map(|platform| platform.provides(entry)).collect()
}

#[test]
fn each_platform_has_the_functions_of_its_own_extensions() {
    let flags = [NEWER, "-DEXTENSIONS=\"cl_khr_icd cl_khr_semaphore\"", "-DSECOND_PLATFORM"];
    assert_eq!(provides(&flags, Entry::RetainSemaphore), [true, false]);
}

#[test]
fn a_longer_name_is_another_extension() {
    let flags = [NEWER, "-DEXTENSIONS=\"cl_khr_semaphore_next x_cl_khr_semaphore\""];
    assert_eq!(provides(&flags, Entry::RetainSemaphore), [false]);
}

#[test]
fn external_semaphores_imply_plain_ones() {
    assert_eq!(provides(&[NEWER, "-DEXTENSIONS=\"cl_khr_external_semaphore\""], Entry::RetainSemaphore), [true]);
}

#[test]
fn a_listed_extension_whose_function_is_absent_lacks_only_that() {
    assert_eq!(provides(&[NEWER, "-DEXTENSIONS=\"cl_khr_semaphore\""], Entry::ReleaseSemaphore), [false]);
}

#[test]
fn an_opencl_1_1_driver_is_asked_through_the_look_up_that_names_no_platform() {
    assert_eq!(provides(&["-DEXTENSIONS=\"cl_arm_import_memory\""], Entry::ImportMemory), [true]);
}

#[test]
fn an_export_counts_only_with_its_extension() {
    assert_eq!(provides(&[NEWER, "-DEXTENSIONS=\"cl_khr_gl_sharing\""], Entry::CreateFromGlBuffer), [true]);
    assert_eq!(provides(&[NEWER], Entry::CreateFromGlBuffer), [false]);
    assert!(!first_of(&[&build("exports.so", &[])]).unwrap().provides(Entry::CreateFromGlBuffer));
}

#[test]
fn a_command_buffers_function_needs_a_revision_with_its_signature() {
    for (revision, expected) in [(4, false), (5, true), (8, true), (9, false)] {
        assert_eq!(provides(&[NEWER, &format!("-DREVISION={revision}")], Entry::CommandCopyBuffer), [expected]);
    }
}
