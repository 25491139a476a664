use crate::{fails, gives, run, run_unit};
use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;
use std::fs;

#[test]
fn conditions_follow_c_in_64_bits() {
    for condition in [
        "1 + 2 * 3 == 7 && 7 - 2 - 1 == 4 && -7 / 2 == -3 && -7 % 2 == -1",
        "-1 > 0u && -1 < 0xffffffff && (0 ? 1u : -1) > 0",
        "1 << 40 == 0x10000000000 && -8 >> 1 == -4 && ~0u >> 63 == 1",
        "(0 && 1 / 0) == 0 && (1 || 1 % 0) && (1 ? 2 : 1 / 0) == 2 && (0 ? 1 : 0 ? 2 : 3) == 3",
        "'a' == 97 && '\\377' < 0 && !unknown && true && !false",
        "defined A && defined(A) && !defined B && HAS_A()",
        "(-9223372036854775807 - 1) / -1 != 0",
        "__has_attribute(__packed__) && !__has_builtin(__builtin_x) && !__has_include(<no/such.h>)",
    ] {
        let prelude = "#define A 0\n#define HAS_A() defined(A)\n";
        gives(format!("{prelude}#if {condition}\nyes\n#endif\n#if !({condition})\nno\n#endif"), "yes");
    }
}

#[test]
fn only_the_first_true_branch_is_read() {
    gives("#if 0\n#if (\na\n#else\nb\n#endif\n#elif 1\nc\n#elif (\nd\n#else\n#nonsense\n#endif", "c");
    gives("#if 0\n/*\n#else\n*/ \"/*\" # else\n#else\nb\n#endif\n#\n", "b");
}

#[test]
fn wrong_directives_are_errors() {
    fails("#if 1 / 0\n#endif", "division by zero");
    fails("#if 1.0\n#endif", "floating point");
    fails("#if\n#endif", "expected value");
    fails("#if (1\n#endif", "expected ')'");
    fails("#if 1 2\n#endif", "not a valid binary operator");
    fails("#if defined(\n#endif", "'defined' needs");
    fails("#if 0", "unterminated conditional");
    fails("#endif", "#endif without #if");
    fails("#if 0\n#else\n#else\n#endif", "#else after #else");
    fails("#frob", "invalid preprocessing directive");
    fails("#error don't  do that", "don't  do that");
    fails("#include \"missing.h\"", "'missing.h' file not found");
    fails("#include missing", "expected \"FILENAME\"");
    fails("#line x", "positive integer");
}

#[test]
fn line_directives_renumber() {
    gives("#line 40\n__LINE__\n# 7 \"a.cl\" 2\n\n__LINE__ __FILE__\n#line 1\n__FILE__", "40 8 \"a.cl\" \"a.cl\"");
}

#[test]
fn extension_pragmas_reach_the_parser_in_place() {
    let source = "a\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#pragma ivdep\nb\n\
        #define P(x) _Pragma(#x)\nP(OPENCL EXTENSION all : disable) c";
    let outcome = run(source, "");
    let seen: Vec<_> = outcome.output.extensions.iter().map(|pragma| (pragma.before_token, pragma.enable)).collect();
    assert_eq!((outcome.text.as_str(), seen), ("a b c", vec![(1, true), (2, false)]));
    assert!(run("#pragma OPENCL EXTENSION cl_x : enable", "").log.contains("warning: unsupported OpenCL extension"));
}

#[test]
fn macros_can_be_pushed_and_popped() {
    gives("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1");
}

#[test]
fn embedded_headers_find_their_neighbours_and_respect_guards() {
    let source = "#define H <lib/a.h>\n#include H\n#include \"./lib/a.h\"\n#include <g.h>\n#include <g.h>\n\
        #undef G\n#include <g.h>\n#include <tail.h>\n#include <tail.h>";
    let mut unit = Unit::new(source.as_bytes(), "");
    unit.add_header("lib/a.h", b"#pragma once\n#include \"b.h\"\n");
    unit.add_header("lib/b.h", b"first __INCLUDE_LEVEL__");
    unit.add_header("lib/b.h", b"second");
    unit.add_header("g.h", b"#ifndef G\n#define G\ng\n#endif\n");
    unit.add_header("tail.h", b"#ifndef G\n#endif\ntail");
    assert_eq!(run_unit(&mut unit, &Target::default()).text, "first 2 g g tail tail");
}

#[test]
fn a_unit_compiles_again_after_its_include_files_are_gone() {
    let root = format!("{}/my headers", env!("CARGO_TARGET_TMPDIR"));
    fs::create_dir_all(format!("{root}/sub")).unwrap();
    fs::write(format!("{root}/sub/a.h"), "#include \"../b.h\"\na").unwrap();
    fs::write(format!("{root}/b.h"), b"\xef\xbb\xbfb // \xff\r\n").unwrap();
    let source = b"#if __has_include(\"sub/a.h\")\n#include <sub/a.h>\n#endif";
    let mut unit = Unit::new(source, &format!("-I /nonexistent -I \"{root}\""));
    assert_eq!(run_unit(&mut unit, &Target::default()).text, "b a");
    fs::remove_dir_all(root).unwrap();
    assert_eq!(run_unit(&mut unit, &Target::default()).text, "b a");
}
