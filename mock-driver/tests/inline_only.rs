//! Tests the finding about a call of an `inline` function that has no external definition.

use clrig_mock::{Finding, Grade, Kind, Simulator};

const KERNEL: &str = "kernel void k(global int *p) { *p = f(*p); }";
const BODY: &str = "int f(int x) { return x + 1; }";
const UNOPTIMISED: &str = "-cl-opt-disable";

/// Compiles and links each program from its units, and gives the findings.
fn findings(programs: &[&[&str]], options: &str) -> Vec<Finding> {
    let simulator = Simulator::new();
    let context = simulator.cl().context().unwrap();
    for units in programs {
        // SAFETY: no kernel is launched.
        let objects: Vec<_> =
            units.iter().map(|unit| unsafe { context.compile(unit, &[], options) }.unwrap()).collect();
        context.link(&objects.iter().collect::<Vec<_>>(), "").unwrap();
    }
    drop(context);
    simulator.finish()
}

fn grades(units: &[&str], options: &str) -> Vec<Grade> {
    let found = findings(&[units], options);
    assert!(found.iter().all(|finding| finding.kind() == Kind::InlineOnly), "{found:?}");
    found.iter().map(Finding::grade).collect()
}

#[test]
fn the_declarations_decide_whether_there_is_an_external_definition() {
    for (before, after, is_missing) in [
        ("inline", "", true),
        ("inline int f(int); inline", "", true),
        ("inline", "void g(void) { int f(int); }", true),
        ("__attribute__((gnu_inline)) extern inline", "", true),
        ("", "", false),
        ("static inline", "", false),
        ("extern inline", "", false),
        ("int f(int); inline", "", false),
        ("inline int f(int);", "", false),
        ("inline", "extern int f(int);", false),
        ("__attribute__((gnu_inline)) inline", "", false),
        ("__attribute__((always_inline)) inline", "", false),
    ] {
        let source = format!("{before} {BODY} {KERNEL} {after}");
        for (options, grade) in [("", Grade::Hazard), (UNOPTIMISED, Grade::Defect)] {
            assert_eq!(grades(&[&source], options), Vec::from_iter(is_missing.then_some(grade)), "{source} {options}");
        }
    }
}

#[test]
fn an_attribute_that_forbids_inlining_makes_it_a_defect() {
    assert_eq!(grades(&[&format!("__attribute__((noinline)) inline {BODY} {KERNEL}")], ""), [Grade::Defect]);
    assert_eq!(grades(&[&format!("inline {BODY} __attribute__((optnone)) {KERNEL}")], ""), [Grade::Defect]);
    assert_eq!(grades(&[&format!("__attribute__((noinline)) static inline {BODY} {KERNEL}")], ""), []);
}

#[test]
fn only_calls_that_a_kernel_can_reach_count() {
    let program =
        |rest: &str| grades(&[&format!("inline {BODY} static int g(int x) {{ return f(x); }} {rest}")], UNOPTIMISED);
    assert_eq!(program("kernel void k(global int *p) { *p = g(1); }"), [Grade::Defect]);
    assert_eq!(program("kernel void k(global int *p) { if (0) *p = g(1); *p = sizeof f(1) + (1 ? 2 : f(1)); }"), []);
}

#[test]
fn another_unit_may_give_the_external_definition() {
    let (caller, inline) = (format!("inline {BODY} {KERNEL}"), format!("inline {BODY}"));
    assert_eq!(grades(&[&caller, &format!("extern {inline}")], UNOPTIMISED), []);
    assert_eq!(grades(&[&caller, &inline], UNOPTIMISED), [Grade::Defect]);
    assert_eq!(grades(&[&caller, &format!("static {BODY}")], UNOPTIMISED), [Grade::Defect]);
}

#[test]
fn all_optimised_programs_give_one_hazard_which_shows_the_first_call() {
    let first = format!("inline {BODY}\n{KERNEL}");
    let second = "inline int g(void) { return 1; } kernel void j(global int *p) { *p = g() + g(); }";
    let [finding] = &findings(&[&[&first], &[second]], "")[..] else { panic!("expected one finding") };
    assert_eq!(finding.locations().iter().map(|place| place.line()).collect::<Vec<_>>(), [2, 1]);
    assert_eq!(finding.count(), 2);
}
