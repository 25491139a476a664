use crate::{run, run_unit};
use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;

#[test]
fn the_log_leads_from_the_include_to_the_macro() {
    let mut unit = Unit::new(b"\n#include \"a.h\"", "");
    unit.add_header("a.h", "#define BAD(x) x @\r\n\t/* é */ BAD(1);".as_bytes());
    let expected = "\
In file included from <source>:2:
a.h:2:11: error: unexpected character '@'
    /* é */ BAD(1);
            ^~~~~~
a.h:1:18: note: expanded from this macro
#define BAD(x) x @
                 ^
1 error generated.
";
    assert_eq!(run_unit(&mut unit, &Target::default()).log, expected);
}

#[test]
fn an_argument_lies_where_it_is_written() {
    let outcome = run("#define f(x) -x\n f(\n  a)", "");
    let places = outcome.output.tokens.iter().map(|token| outcome.sources.locate(token.span).unwrap());
    assert_eq!(places.map(|at| (at.line, at.column)).take(2).collect::<Vec<_>>(), [(2, 2), (3, 3)]);
}

#[test]
fn the_log_stays_short() {
    let log = run(format!("{0} {1} {0}", "é ".repeat(5000), "@".repeat(5000)), "").log;
    assert!(log.len() < 10_000 && log.ends_with("stopping now\n20 errors generated.\n"), "{log}");
}

#[test]
fn options_decide_what_becomes_of_warnings() {
    assert!(run("#warning hm", "").log.starts_with("<source>:1:2: warning: hm [-W#warnings]\n"));
    assert!(run("#warning hm", "-Werror").log.starts_with("<source>:1:2: error: hm [-Werror,-W#warnings]\n"));
    assert_eq!(run("#warning hm", "-w -Werror").log, "");
}
