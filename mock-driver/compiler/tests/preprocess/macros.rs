use crate::{fails, gives, run, run_unit};
use clrig_compiler::target::{Target, Version};
use clrig_compiler::unit::Unit;

#[test]
fn tokens_are_as_long_as_they_can_be() {
    gives("a+++++b<<=c->d...e..f", "a ++ ++ + b <<= c -> d ... e . . f");
    gives("1.e+3f+0x1p-2-.5e-1h 0xe+1 v.s01", "1.e+3f + 0x1p-2 - .5e-1h 0xe+1 v . s01");
    gives(r#"'\''"a\"//"L'x'$größe"#, r#"'\'' "a\"//" L'x' $größe"#);
    gives("%:define A <: :> <% %>\nA ??( ??!??! ?", "[ ] { } [ || ?");
}

#[test]
fn line_endings_marks_and_stray_bytes_change_nothing() {
    for ending in ["\n", "\r\n", "\r"] {
        gives("#def\\\nine A 4\\ \n2 +\\\n+ // c \\\n hidden\nA /\\\n* *\\\n/ b".replace('\n', ending), "42 ++ b");
    }
    gives(b"\xef\xbb\xbf#define A 1\n/* \xe9 */ A // \xff\n\0", "1");
    gives("#define A /*\n*/ 1\nA\u{a0}A", "1 1");
}

#[test]
fn text_that_is_no_token_is_an_error_only_where_it_is_kept() {
    gives("#if 0\nit's @ \"\n#endif\n#define UNUSED @\nok", "ok");
    fails("a @", "unexpected character '@'");
    fails("\"abc\n", "missing terminating \" character");
    fails(b"int \xe9;", "not valid UTF-8");
    fails("a \u{2212} b", "U+2212");
    fails("a /* b", "unterminated /* comment");
}

#[test]
fn a_macro_is_not_expanded_inside_itself() {
    gives("#define a b a\n#define b a b\na", "a b a");
    gives("#define id(x) x\n#define loop id(loop)\nid(id(loop))", "loop");
    gives("#define id(x) x\nid(id)(1)", "id ( 1 )");
    gives("#define p(a) a+q\n#define q(a) p(a)\np(1)(2)", "1 + 2 + q");
}

#[test]
fn a_call_may_span_lines_replacements_and_directives() {
    gives("#define f(x) [x]\n#define g f\ng\n(\n1\n) f + g", "[ 1 ] f + f");
    gives("#define f(x) [x]\nf(\n#ifdef NO\n1\n#else\n2\n#endif\n)", "[ 2 ]");
    gives("#define f(x, y) y x\n#define none() 0\nf((1, 2), ) none()", "( 1 , 2 ) 0");
    gives(
        "#define E()\n#define later(m) m E()\n#define again(x) x\n#define A() 1\nlater(A)() again(later(A)())",
        "A ( ) 1",
    );
}

#[test]
fn operands_of_hash_and_paste_are_not_expanded() {
    let prelude = "#define N 4\n#define s(x) #x\n#define xs(x) s(x)\n#define c(a,b) a##b\n#define xc(a,b) c(a,b)\n";
    gives(format!("{prelude} s(N) xs(N) c(float,N) xc(float,N) c(,N) c(,) c(<,<=)"), r#""N" "4" floatN float4 4 <<="#);
    gives(format!("{prelude} s( a  +\n\"b\\n\"(c) ) s()"), r#""a + \"b\\n\"(c)" """#);
    gives("#define t(a,b,c) x a##b##c\nt(,,1) t(1,,2) t(a b,c d,e)", "x 1 x 12 x a bc de");
    fails(format!("{prelude} c(a,+)"), "pasting formed 'a+'");
}

#[test]
fn variadic_macros() {
    gives("#define v(a, ...) a(__VA_ARGS__)\nv(f) v(f, 1, 2)", "f ( ) f ( 1 , 2 )");
    gives("#define v(a, rest...) f(a, ##rest) #rest\nv(0) v(0, 1,2)", r#"f ( 0 ) "" f ( 0 , 1 , 2 ) "1,2""#);
    gives("#define v(...) f(0 __VA_OPT__(, (__VA_ARGS__)))\nv() v(1)", "f ( 0 ) f ( 0 , ( 1 ) )");
}

#[test]
fn wrong_definitions_and_calls_are_errors() {
    fails("#define f(a, a)", "duplicate macro parameter");
    fails("#define f(a", "missing ')'");
    fails("#define f(a,) a", "invalid token");
    fails("#define f(a) #b", "'#' is not followed");
    fails("#define f ## a", "at start");
    fails("#define f a ##", "at end");
    fails("#define 1", "must be an identifier");
    fails("#define f(a)\nf(1, 2)", "too many arguments");
    fails("#define f(a, b)\nf(1)", "too few arguments");
    fails("#define f(a)\nf(1", "unterminated function-like");
}

#[test]
fn only_a_different_redefinition_draws_a_warning() {
    gives("#define A (1)\n#define A  (1)\n#undef M_PI\n#define M_PI 3\nA M_PI", "( 1 ) 3");
    assert!(run("#define A 1\n#define A 2", "").log.contains("warning: 'A' macro redefined"));
}

#[test]
fn predefined_macros_have_the_specified_values() {
    gives(
        "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __FILE__\n__LINE__ __COUNTER__ __COUNTER__",
        "310 120 \"<source>\" 2 0 1",
    );
    gives(
        "M_PI M_1_PI_F M_E_H HALF_DIG DBL_MIN_EXP",
        "3.141592653589793 0.3183098861837907f 2.718281828459045h 3 - 1021",
    );
    let same = [("CLK_DEPTH", 0x10bd), ("CLK_RGBA", 0x10b5), ("CLK_FLOAT", 0x10de), ("CLK_UNSIGNED_INT8", 0x10da)];
    for (name, value) in same.into_iter().chain([("CLK_ADDRESS_REPEAT", 6), ("CLK_FILTER_LINEAR", 0x20)]) {
        gives(name, &value.to_string());
    }
}

#[test]
fn predefined_macros_follow_the_device_and_the_options() {
    let source = "cl_khr_fp64 DBL_DIG __opencl_c_subgroups __FAST_RELAXED_MATH__";
    assert_eq!(run(source, "").text, "1 15 __opencl_c_subgroups __FAST_RELAXED_MATH__");
    assert_eq!(run(source, "-cl-std=CL3.0 -cl-fast-relaxed-math").text, "1 15 1 1");
    let old = Target { extensions: vec![], language_versions: vec![Version::V1_1], ..Target::default() };
    assert_eq!(run_unit(&mut Unit::new(source.as_bytes(), ""), &old).text, source);
    assert!(run_unit(&mut Unit::new(b"", "-cl-std=CL2.0"), &old).log.contains("does not support OpenCL C 2.0"));
}
