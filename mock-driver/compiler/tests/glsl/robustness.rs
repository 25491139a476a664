//! No source makes the compiler panic, overflow its stack or run for long.

use crate::cases::{ACCEPTED, REJECTED, cases, shader};
use crate::{build, rejection};
use clrig_compiler::ir::{Exit, Module, Op, Operand};

#[test]
fn sources_past_a_limit_are_refused() {
    let nested = |open: &str, core: &str, close: &str| open.repeat(2000) + core + &close.repeat(2000);
    let doubling: String = (0..40).map(|n| format!("struct S{} {{ S{n} a, b; }};", n + 1)).collect();
    let cases = [
        (format!("@ {};", nested("(", "1", ")")), "limit of 1024 levels"),
        (format!("@ {}", nested("{", "", "}")), "limit of 1024 levels"),
        (format!("@ {};", nested("- ", "1", "")), "limit of 1024 levels"),
        (format!("@ 1{};", "+1".repeat(66_000)), "limit of 65536 levels"),
        (format!("int a{}; @", "[1]".repeat(300)), "limit of 256 levels"),
        (format!("int {}; @", "a".repeat(1025)), "limit of 1024 characters"),
        (format!("struct S0 {{ int a; }}; {doubling} @"), "limit of 2147483648 bytes"),
        ("int a[65536][65536]; @".into(), "limit of 2147483648 bytes"),
        ("int a[70000], b[70000]; @ a = b;".into(), "limit of 65536 components"),
        (
            format!(
                "const vec4 v = vec4(0); const vec4 a[] = vec4[](v{}); @ {}",
                ",v".repeat(9999),
                "a == a;".repeat(40)
            ),
            "limit of 2097152 operations",
        ),
        ("uniform vec4 u[5000]; @".into(), "limit of 16384 components"),
    ];
    for (line, expected) in cases {
        let log = rejection(&shader(&line));
        assert!(log.contains(expected), "{expected}: {log}");
    }
}

#[test]
fn deep_sources_within_the_limits_build_on_a_small_stack() {
    let calls: String = (0..1000).map(|n| format!("void f{}() {{ f{n}(); }}", n + 1)).collect();
    let body =
        format!("{} f1000(); int a; a = a{}; {}", "if (true) {".repeat(400), "+a".repeat(10_000), "}".repeat(400));
    let source = shader(&format!("void f0() {{}} {calls} @ {body}"));
    let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(move || build(&source).map(drop));
    assert_eq!(thread.unwrap().join().unwrap(), Ok(()));
}

/// What the interpreter relies on: registers are written before they are read, and calls fit their callees.
fn check(module: &Module, source: &str) {
    for routine in &module.routines {
        let mut written = vec![false; routine.registers.len()];
        routine.parameters.iter().for_each(|parameter| written[parameter.index()] = true);
        let are_written = |operands: &[Operand], written: &[bool]| {
            operands.iter().all(|operand| !matches!(operand, Operand::Register(it) if !written[it.index()]))
        };
        for block in &routine.blocks {
            for step in &block.instructions {
                assert!(are_written(&step.arguments, &written), "{source}");
                step.results.iter().for_each(|result| written[result.index()] = true);
                if let Op::Call(callee) = step.op {
                    let callee = &module.routines[callee.index()];
                    assert_eq!(
                        (step.arguments.len(), step.results.len()),
                        (callee.parameters.len(), callee.results.len()),
                        "{source}"
                    );
                }
            }
            assert!(are_written(block.exit.operands(), &written), "{source}");
            assert!(block.exit.successors().iter().all(|next| next.index() < routine.blocks.len()), "{source}");
            assert!(!matches!(&block.exit, Exit::Return(values) if values.len() != routine.results.len()), "{source}");
        }
    }
}

fn words(text: &str) -> Vec<&str> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    text.as_bytes().chunk_by(|&a, &b| is_word(a) && is_word(b)).map(|word| str::from_utf8(word).unwrap()).collect()
}

#[test]
fn mutated_shaders_give_an_error_or_sound_code() {
    let sources: Vec<_> = cases(ACCEPTED).chain(cases(REJECTED)).map(|case| case.0).collect();
    let sources: Vec<_> = sources.iter().map(|source| words(source)).collect();
    let (mut random, valid, mut built) = (fastrand::Rng::with_seed(310), cases(ACCEPTED).count(), 0);
    for _ in 0..3000 {
        let mut mutant = sources[random.usize(..valid)].clone();
        let donor = if random.bool() { mutant.clone() } else { sources[random.usize(..sources.len())].clone() };
        // The first six words are the version.
        let (at, from) = (random.usize(6..mutant.len()), random.usize(..donor.len()));
        let (cut, added) = (random.usize(..3).min(mutant.len() - at), random.usize(..4).min(donor.len() - from));
        mutant.splice(at..at + cut, donor[from..from + added].iter().copied());
        let source = mutant.concat();
        match build(&source) {
            Ok(shader) => {
                check(&shader.module, &source);
                built += 1;
            }
            Err(failure) => assert!(failure.to_string().contains("error: "), "{source}"),
        }
    }
    assert!(built > 200, "only {built} mutants reach the later stages");
}
