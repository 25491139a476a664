//! Runs the twins and the legal kernels again as SPIR-V, with and without optimisation.
//!
//! A legal kernel must draw no finding, and give what it gives as OpenCL C. A faulty one must draw the same kind of
//! finding, and with debug information on the same line. `spirv.txt` lists the exceptions, with their reasons.

use clrig_mock::{Builder, Finding, Grade, Kind, Simulator};

use crate::clang::{LEVELS, to_spirv};
use crate::harness::{launch, rendered, run_on, whole_source};

fn settings() -> Builder {
    Simulator::builder().step_budget(2_000_000).capture_printf(true)
}

/// Gives the result and the findings, or else why there is no program.
fn run(source: &str, bad: bool, level: &str, options: &str) -> Result<(Option<Vec<i32>>, Vec<Finding>), String> {
    let module = to_spirv(&whole_source(source), &format!("{level} {options} -D BAD={}", u8::from(bad)))?;
    let simulator = settings().build();
    let context = simulator.cl().context().unwrap();
    // SAFETY: on the simulator, no kernel can touch memory that it was not given.
    let program = unsafe { context.build_il(&module, &[], options) };
    let result = program.map(|program| launch(&context, &context.queue()?, &program.kernel("k")?));
    let result = result.map(Result::ok).map_err(|error| error.to_string());
    drop(context);
    let findings = simulator.finish();
    result.map(|result| (result, findings))
}

/// Checks that a case differs exactly if `spirv.txt` lists it under this heading.
fn assert_expected(case: &str, heading: &str, outcome: Result<(), String>) {
    let name = case.trim_start_matches("kernel_checks::");
    let has = |group: &str, word| group.split_whitespace().any(|listed| listed == word);
    let is_listed = include_str!("spirv.txt").split("\n\n").any(|group| has(group, heading) && has(group, name));
    match outcome {
        Err(difference) if !is_listed => panic!("{heading} differs: {difference}"),
        Ok(()) if is_listed => panic!("{heading} does not differ, so take it out of spirv.txt"),
        _ => {}
    }
}

pub fn assert_legal(case: &str, options: &str, source: &str) {
    let options = format!("-cl-std=CL3.0 {options}");
    let expected = run_on(settings(), &options, source, false, launch).0.unwrap();
    for (level, heading) in LEVELS.into_iter().zip(["legal-O0", "legal-O2"]) {
        let outcome = run(source, false, level, &options).and_then(|(result, findings)| {
            let is_same = findings.is_empty() && result.as_ref() == Some(&expected);
            if is_same { Ok(()) } else { Err(format!("{}{result:?}", rendered(&findings))) }
        });
        assert_expected(case, heading, outcome);
    }
}

pub fn assert_twins(case: &str, kind: Kind, grade: Grade, options: &str, source: &str) {
    assert_legal(case, options, source);
    for (level, heading) in LEVELS.into_iter().zip(["faulty-O0", "faulty-O2"]) {
        let is_placed = |finding: &Finding| {
            let line = source.lines().nth(finding.locations()[0].line() as usize - 1);
            !level.contains("-g") || line.is_some_and(|line| line.contains("//!"))
        };
        let is_right = |finding: &Finding| finding.kind() == kind && finding.grade() == grade && is_placed(finding);
        let outcome = run(source, true, level, &format!("-cl-std=CL3.0 {options}")).and_then(|(_, findings)| {
            let is_same = !findings.is_empty() && findings.iter().all(is_right);
            if is_same {
                Ok(())
            } else {
                Err(format!("expected {kind} {grade:?}, and found:\n{}", rendered(&findings)))
            }
        });
        assert_expected(case, heading, outcome);
    }
}
