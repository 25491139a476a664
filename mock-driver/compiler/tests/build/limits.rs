//! Each limit lets large sources through, and refuses what is past it. The tests run on a test thread's small stack.

use crate::{assert_builds, assert_fails, build, kernel};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn brackets() {
    let nested = |open: &str, close: &str, depth| {
        let [outside, inside] = if open.starts_with("if") { ["", "(void)"] } else { ["(void)", ""] };
        kernel(&format!("{{ {outside}{}{inside}*p{}; }}", open.repeat(depth), close.repeat(depth)))
    };
    for (open, close) in [("(", ")"), ("p[", "]"), ("abs(", ")"), ("if (*p) { ", "; }")] {
        assert_builds(build(&nested(open, close, 1000)));
        assert_fails(build(&nested(open, close, 1025)), "bracket nesting level exceeded maximum of 1024");
    }
}

#[test]
fn chains_of_operators() {
    for link in ["*p + ", "- ", "*p = ", "*p ? 1 : ", "*p && ", "(int)"] {
        assert_builds(build(&kernel(&format!("{{ *p = {}*p; }}", link.repeat(3000)))));
    }
    assert_fails(
        build(&kernel(&format!("{{ {}*p; }}", "~".repeat(70_000)))),
        "nesting level exceeded maximum of 65536",
    );
}

#[test]
fn types() {
    assert_builds(build(&kernel(&format!("{{ int {}q; }}", "*".repeat(256)))));
    assert_fails(build(&kernel(&format!("{{ int {}q; }}", "*".repeat(257)))), "type nesting level exceeded");
    let doubling = lines(40, |level| format!("typedef struct {{ t{level} a, b; }} t{};", level + 1));
    assert_fails(build(&format!("typedef int t0;\n{doubling}")), "type is too large");
    assert_fails(build("constant char far[] = {[1 << 30] = 1};"), "initialized variables exceed the maximum");
    assert_fails(build(&kernel("{ switch (*p) { case 0 ... 1 << 30:; } }")), "ranges of more than");
}

#[test]
fn calls() {
    let chain = |length| {
        format!("void f0(void) {{}}\n{}", lines(length, |at| format!("void f{}(void) {{ f{at}(); f{at}(); }}", at + 1)))
    };
    assert_builds(build(&chain(1023)));
    assert_fails(build(&chain(1024)), "call nesting level exceeded maximum of 1024");
}

#[test]
fn nested_inference_does_not_double_the_work() {
    let source = format!("{{ *p = {}1{}; }}", "({ __auto_type a = ".repeat(100), "; a; })".repeat(100));
    assert_builds(build(&kernel(&source)));
}
