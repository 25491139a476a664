//! `clrig check`.

use std::fs;

use crate::{Run, clrig, folder};

fn check(source: &[u8], options: &[&str]) -> Run {
    fs::create_dir_all(folder().join("my kernels")).unwrap();
    fs::write(folder().join("my kernels/k.cl"), source).unwrap();
    clrig(&[&["check", "my kernels/k.cl"], options].concat())
}

#[test]
fn a_sound_file_says_nothing_whatever_its_line_ends_and_stray_bytes() {
    check(b"\xef\xbb\xbf// \xff\r\nkernel void k(global int *p) { *p = 1; }\r\n", &[]).exits(0).says_nothing();
}

#[test]
fn an_error_has_the_files_name_line_and_column() {
    let run = check(b"kernel void k(global int *p) {\n    *p = nothing;\n}\n", &[]).exits(1);
    assert_eq!(run.says("my kernels/k.cl:2:10: error").stderr.matches("undeclared").count(), 1);
}

#[test]
fn options_stay_whole_and_headers_are_found_beside_the_file() {
    fs::create_dir_all(folder().join("my kernels")).unwrap();
    fs::write(folder().join("my kernels/one.h"), "#define ONE 1\n").unwrap();
    let source = b"#include \"one.h\"\nkernel void k(global T *p) { *p = ONE + sizeof(TEXT); }";
    check(source, &["-D", "T=unsigned int", "-DTEXT=\"a b\""]).exits(0).says_nothing();
}

#[test]
fn a_warning_is_shown_and_fails_nothing() {
    check(b"#warning take care\n", &[]).exits(0).says("take care");
}

#[test]
fn a_missing_file_and_an_unknown_option_are_named() {
    clrig(&["check", "absent.cl"]).exits(2).says("cannot read absent.cl");
    check(b"", &["-fwishful"]).exits(2).says("-fwishful");
}
