//! What builds, what does not, and what the log says.

use crate::cases::{ACCEPTED, REJECTED, cases, shader};
use crate::{build, rejection};
use clrig_compiler::glsl::{self, Failure, Limits};

fn judge(list: &str) {
    let wrong = cases(list).filter_map(|(source, expected)| match (build(&source), expected) {
        (Ok(_), None) => None,
        (Err(failure), Some(expected)) if failure.to_string().lines().take(1).any(|line| line.contains(expected)) => {
            None
        }
        (outcome, _) => Some(format!("{source}\nexpected {expected:?}, got {:?}", outcome.map(drop))),
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn valid_shaders_build() {
    judge(ACCEPTED);
}

#[test]
fn invalid_shaders_are_rejected_with_their_cause() {
    judge(REJECTED);
}

#[test]
fn the_specification_decides_where_mesa_differs() {
    judge(include_str!("disputed.txt"));
}

#[test]
fn an_error_shows_its_line_and_column() {
    let expected =
        "test.comp:5:13: error: cannot initialise 'float' with 'int'\n  float f = 1 + 2;\n            ^~~~~\n";
    assert_eq!(rejection(&shader("@  float f = 1 + 2;")), format!("{expected}1 error generated.\n"));
    assert!(rejection(&shader("#line 100 @ missing;")).starts_with("test.comp:102:2: error"));
}

#[test]
fn what_only_the_whole_program_shows_fails_at_linking() {
    assert!(matches!(build("#version 310 es\nvoid main() {}"), Err(Failure::Link(_))));
    assert!(matches!(build(&shader("void f(); @ f();")), Err(Failure::Link(_))));
    assert!(matches!(build(&shader("@ f();")), Err(Failure::Compile(_))));
}

#[test]
fn an_unknown_extension_that_is_not_required_draws_a_warning() {
    let log = build(&shader("#extension GL_EXT_unheard_of : enable @")).unwrap().log;
    assert!(log.starts_with("test.comp:2:2: warning: the extension 'GL_EXT_unheard_of' is not supported"), "{log}");
    assert_eq!(build(&shader("@")).unwrap().log, "");
}

#[test]
fn a_byte_order_mark_and_stray_bytes_in_a_comment_change_nothing() {
    let source = b"\xef\xbb\xbf#version 310 es\r\n// \xff\xfe\r\nlayout(local_size_x = 7) in; void main() {}";
    assert_eq!(glsl::build("", source, &Limits::default()).unwrap().interface.local_size, [7, 1, 1]);
}

#[test]
fn the_device_sets_the_highest_version() {
    let (source, limits) = (b"#version 320 es\n", Limits { version: 310, ..Limits::default() });
    assert!(glsl::build("", source, &limits).unwrap_err().to_string().contains("'#version 320 es' is not supported"));
}
