use crate::{fails, gives, run, run_unit};
use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;

fn doubling(first: &str) -> String {
    let levels: String = (1..=40).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    format!("#define M0 {first}\n{levels}M40")
}

#[test]
fn exponential_expansion_is_refused() {
    fails(doubling(&"+ 0 ".repeat(500)), "exceeds the limit");
    let nested = format!("{}a{}", "D(".repeat(60), ")".repeat(60));
    fails(format!("#define P(x) x##x\n#define D(x) P(x)\n{nested}"), "exceeds the limit");
    fails(format!("#define S(x) #x\n#define D(x) S(x x)\n{nested}"), "exceeds the limit");
}

#[test]
fn nesting_is_limited_before_the_stack_is() {
    let calls = |depth| format!("#define f(x) x\n{}1{}", "f(".repeat(depth), ")".repeat(depth));
    gives(calls(250), "1");
    fails(calls(2000), "nested more than 256");
    for opener in ["(", "-", "1 ? ", "0 ? 0 : "] {
        fails(format!("#if {}1\n#endif", format!("{opener} ").repeat(10_000)), "nested more than 256");
    }
    let questions = format!("#if {}\"a\"{}\n#endif", "__has_include(".repeat(1000), ")".repeat(1000));
    fails(questions, "nested more than 256");
}

#[test]
fn long_flat_input_needs_no_stack() {
    gives(format!("{}a\n{}", "#if 1\n".repeat(20_000), "#endif\n".repeat(20_000)), "a");
    gives(format!("#if 1{}\na\n#endif", " + 1".repeat(20_000)), "a");
    let chain: String = (0..20_000).map(|link| format!("#define M{link} M{}\n", link + 1)).collect();
    gives(chain + "M0", "M20000");
}

#[test]
fn runaway_includes_are_refused() {
    let mut unit = Unit::new(b"#include \"self.h\"", "");
    unit.add_header("self.h", b"#include \"self.h\"\n#include \"self.h\"");
    assert!(run_unit(&mut unit, &Target::default()).log.contains("#include is nested more than 200 deep"));

    let mut unit = Unit::new(b"#include \"0\"", "");
    for level in 0..40 {
        unit.add_header(&level.to_string(), format!("#include \"{}\"\n", level + 1).repeat(2).as_bytes());
    }
    unit.add_header("40", b"");
    assert!(run_unit(&mut unit, &Target::default()).log.contains("exceed the limit of 64 MiB"));
}

#[test]
fn random_fragments_never_panic() {
    let fragments = "#define |#if |#else|#endif|#include |#line |#pragma |f|g|(|)|,|#|##|...|__VA_ARGS__|__VA_OPT__|\n|\n|\
        \\|\r|\"|'|/*|*/|??/|<|>|1|é|\u{feff}|defined|_Pragma|__LINE__|__has_include|L| |%:|?|:|\n#define f(g,...) |\nf(";
    let fragments: Vec<_> = fragments.split('|').collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let source: String = (0..random.usize(..24)).map(|_| fragments[random.usize(..fragments.len())]).collect();
        let outcome = run(&source, "");
        assert!(outcome.output.tokens.iter().all(|token| outcome.sources.locate(token.span).is_some()), "{source:?}");
    }
}
