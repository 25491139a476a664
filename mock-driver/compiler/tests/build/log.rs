//! What a build log looks like.

use clrig_compiler::target::Target;

use crate::{assert_builds, build, build_for, kernel};

#[test]
fn one_build_reports_several_errors_in_order_and_no_echoes() {
    let source = "\
#define TWICE(x) (2 * (x) * factor)
kernel void k(global int *p) {
    matrix m;
    m.x = 1;
    *p = TWICE(1)
    float4 v = (float4)(1, 2);
    *p /= 0;
}";
    let expected = "\
<source>:3:5: error: unknown type name 'matrix'
    matrix m;
    ^~~~~~
<source>:5:10: error: use of undeclared identifier 'factor'
    *p = TWICE(1)
         ^~~~~~~~
<source>:1:29: note: expanded from this macro
#define TWICE(x) (2 * (x) * factor)
                            ^
<source>:5:18: error: expected ';' after expression
    *p = TWICE(1)
                 ^
<source>:6:16: error: too few elements in vector initialization (expected 4 elements, have 2)
    float4 v = (float4)(1, 2);
               ^~~~~~~~~~~~~~
<source>:7:8: warning: division by zero is undefined [-Wdivision-by-zero]
    *p /= 0;
       ^~
1 warning and 4 errors generated.
";
    assert_eq!(build(source).log, expected);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let source = kernel("{\n#define A \\\n  1 // \u{fffd}\n*p = A + missing;\n}\n");
    let log = build(&source).log;
    assert!(log.starts_with("<source>:4:10: error: use of undeclared identifier 'missing'"), "{log}");
    for variant in [source.replace('\n', "\r\n"), source.replace('\n', "\r"), format!("\u{feff}{source}")] {
        assert_eq!(build(&variant).log, log);
    }
}

#[test]
fn an_empty_source_builds() {
    assert_builds(build(""));
}

#[test]
fn only_unreachable_stands_in_for_a_return() {
    let log = |last| build(&format!("int f(global int *p) {{ if (*p) return 1; {last}; }}")).log;
    assert_eq!(log("__builtin_unreachable()"), "");
    assert!(log("prefetch(p, 1)").contains("warning"));
}

#[test]
fn a_format_that_would_print_nothing_draws_a_warning() {
    for format in ["%hhhd", "%5-d", "%99999d", "%v2", "%y"] {
        let log = build(&kernel(&format!("{{ printf(\"{format}\", 1); }}"))).log;
        assert!(log.contains("invalid conversion specifier"), "{format}: {log}");
    }
}

#[test]
fn a_pragma_changes_a_warning_from_its_place_until_it_is_popped() {
    let pragma = |words: &str| format!("\n#pragma clang diagnostic {words}\n");
    let [push, pop, ignore] = ["push", "pop", "ignored \"-Wunused\""].map(pragma);
    let log = build(&kernel(&format!("{{ 1;{push}{ignore}2;{pop}3; }}"))).log;
    let lines: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("<source>:")?.split(':').next()).collect();
    assert_eq!(lines, ["1", "7"], "{log}");
    let kept = pragma("warning \"-Wunused-value\"") + &kernel("{ 1; }");
    let built = build_for(&Target::default(), &kept, "-Werror");
    assert!(built.succeeded && built.log.contains("warning: "), "{}", built.log);
}
