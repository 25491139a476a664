//! `clrig check`.

use std::fs;

use crate::{Run, clrig, command, finish, folder};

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

#[test]
fn a_header_beside_the_file_comes_before_one_in_the_working_directory() {
    let files = [
        ("config.h", "#error the host's header"),
        ("only_here.h", ""),
        ("my kernels/config.h", ""),
        ("my kernels/sub/nested.h", "#include \"config.h\""),
        ("my kernels/chosen.h", "#error not the header under -I"),
        ("other/chosen.h", ""),
    ];
    for (name, text) in files.map(|(name, text)| (folder().join(name), text)) {
        fs::create_dir_all(name.parent().unwrap()).unwrap();
        fs::write(name, text).unwrap();
    }
    for header in ["\"config.h\"", "<config.h>", "\"sub/nested.h\"", "\"only_here.h\"", "<chosen.h>"] {
        check(format!("#include {header}\n").as_bytes(), &["-I", "other"]).exits(0).says_nothing();
    }
}

#[test]
fn a_file_is_named_as_it_is_spelt() {
    for name in ["cafe\u{301}.cl", "हिंदी.cl", "a \"b\" \\n.cl"] {
        fs::write(folder().join(name), "kernel void k() { oops; }").unwrap();
        clrig(&["check", name]).exits(1).says(&format!("{name}:1:19: error"));
    }
}

#[test]
fn bytes_that_are_not_utf_8_reach_the_compiler() {
    use std::os::unix::ffi::OsStrExt;
    let source = b"_Static_assert((sizeof \"caf\xe9\" == 5) & (sizeof TEXT == 3) & ('\xe9' == '\\xe9'), \"changed\");";
    fs::write(folder().join("k.cl"), source).unwrap();
    let option = std::ffi::OsStr::from_bytes(b"-DTEXT=\"\xe9\t\"");
    finish(command(&["check", "k.cl"]).arg(option)).exits(0).says_nothing();
}

#[test]
fn the_ir_goes_to_stdout_only_if_it_is_asked_for_and_the_build_succeeds() {
    fs::write(folder().join("k.cl"), "#warning take care\nkernel void k(global int *p) {\n    *p = VALUE;\n}\n")
        .unwrap();
    let run = clrig(&["check", "--emit", "ir", "k.cl", "-DVALUE=6*7"]).exits(0).says("take care");
    let expected = "kernel k(p: global pointer) runs #0

routine #0 k(r0: ulong)
b0:
    ; k.cl:3
    store.int(align 4) r0, 42
    return
";
    assert_eq!(run.stdout, expected);
    assert_eq!(clrig(&["check", "k.cl", "-DVALUE=1"]).exits(0).stdout, "");
    assert_eq!(clrig(&["check", "--emit", "ir", "k.cl"]).exits(1).says("undeclared").stdout, "");
    clrig(&["check", "--emit", "asm", "k.cl"]).exits(2).says("possible values: ir");
}

const SHADER: &str = "// Fills a buffer.\n/* */ #version 310 es\nlayout(local_size_x = 1024) in;
layout(std430, binding = 0) buffer Out { int values[]; };\nvoid main() { values[0] = 7; }\n";

fn write(files: &[(&str, &str)]) {
    for (name, text) in files {
        fs::write(folder().join(name), text).unwrap();
    }
}

#[test]
fn several_files_are_each_built_with_the_options_and_the_worst_sets_the_status() {
    let (good, bad) = ("kernel void k(global int *p) { *p = N; }", "kernel void k(global int *p) { *p = N + oops; }");
    write(&[("a.cl", good), ("b.cl", good), ("c.cl", bad), ("d.cl", bad), ("s.comp", SHADER)]);
    clrig(&["check", "a.cl", "s.comp", "b.cl", "-D", "N=1"]).exits(0).says_nothing();
    clrig(&["check", "c.cl", "d.cl", "a.cl", "-DN"]).exits(1).says("c.cl:1:41: error").says("d.cl:1:41: error");
    clrig(&["check", "absent.cl", "c.cl", "-DN"]).exits(2).says("cannot read absent.cl").says("c.cl:1:41: error");
    assert_eq!(clrig(&["check", "a.cl", "b.cl", "-fwishful"]).exits(2).stderr.matches("-fwishful").count(), 1);
    clrig(&["check", "a.cl", "", "-DN"]).exits(0).says_nothing();
}

#[test]
fn a_shader_is_known_by_its_extension_or_its_version_line() {
    let faulty = SHADER.replace('7', "7.0");
    write(&[("good.txt", SHADER), ("bad.txt", &faulty), ("bare.comp", "void main() {}")]);
    clrig(&["check", "good.txt"]).exits(0).says_nothing();
    clrig(&["check", "bad.txt"]).exits(1).says("bad.txt:5:");
    clrig(&["check", "bare.comp"]).exits(1).says("#version");
    assert!(clrig(&["check", "--emit", "ir", "good.txt"]).exits(0).stdout.contains("store.int"));
    clrig(&["check", "good.txt", "-DN"]).exits(2).says("a shader takes no build options");
}

#[test]
fn a_shader_is_held_to_the_limits_of_the_profile() {
    write(&[("s.comp", SHADER)]);
    clrig(&["check", "--profile", "minimum", "s.comp"]).exits(1).says("s.comp:3:");
}

#[test]
fn an_unknown_name_gets_a_near_name_or_its_extension() {
    check(b"kernel void k(global int *p) { *p = get_globl_id(0); }", &[])
        .exits(1)
        .says("did you mean 'get_global_id'?");
    check(b"kernel void k(global int *p) { *p = amd_bfe(1, 2, 3); }", &[]).exits(1).says("cl_amd_media_ops2");
}

#[test]
fn a_call_that_cannot_link_without_inlining_fails_only_if_it_is_not_inlined() {
    let source = b"inline int one(void) { return 1; } kernel void k(global int *p) { *p = one(); }";
    check(source, &[]).exits(0).says("warning[inline-only]");
    check(source, &["-cl-opt-disable"]).exits(1).says("error[inline-only]");
}
