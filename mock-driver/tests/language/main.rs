//! Tests of what OpenCL C computes. Each `.cl` file has a kernel `test` that checks itself with the macros of
//! `check.h`.
//!
//! The expected values come from the specification. Most files also run on the system's driver, which confirms them.

#[path = "../support/clang.rs"]
mod clang;
mod output;

use clrig::{Cl, Context, NdRange, Program, Result};
use clrig_mock::Simulator;

const GROUP: usize = 16;
const HEADER: &str = include_str!("check.h");

/// Makes a program of a whole source and its options.
type Compiler = fn(&Context, &str, &str) -> Result<Program>;

fn from_source(context: &Context, source: &str, options: &str) -> Result<Program> {
    // SAFETY: the kernels stay within their argument, which the simulator checks.
    unsafe { context.build_with(source, options) }
}

fn through_spirv(context: &Context, source: &str, options: &str) -> Result<Program> {
    let of_driver = Vec::from_iter(options.split(' ').filter(|option| option.starts_with("-cl-")));
    // SAFETY: as above.
    unsafe { context.build_il(&clang::to_spirv(source, options).unwrap(), &[], &of_driver.join(" ")) }
}

/// Runs a source, and returns the lines whose check failed in some work-item or never ran.
fn failures(cl: &Cl, compiler: Compiler, source: &str, options: &str) -> Result<Vec<String>> {
    let context = cl.context()?;
    let program = compiler(&context, &format!("{HEADER}#line 1\n{source}"), options)?;
    let (queue, verdicts) = (context.queue()?, context.buffer_from(&vec![0u32; source.lines().count() + 1])?);
    queue.launch(&program.kernel("test")?, NdRange::new(2 * GROUP).local(GROUP), (&verdicts,))?;
    let verdicts = queue.read(&verdicts)?;
    let checks = source.lines().zip(&verdicts[1..]).filter(|(line, _)| line.trim_start().starts_with("CHECK("));
    let checks: Vec<_> = checks.collect();
    assert!(!checks.is_empty());
    Ok(checks.into_iter().filter(|&(_, &verdict)| verdict != 1).map(|(line, _)| line.to_owned()).collect())
}

fn assert_passes(cl: &Cl, compiler: Compiler, source: &str, options: &str) {
    let failures = failures(cl, compiler, source, options).unwrap_or_else(|error| panic!("{error}"));
    assert!(failures.is_empty(), "with {options}, these fail or never run:\n{}", failures.join("\n"));
}

/// Defines the tests of each file. One marked `both` also runs on the system's driver. One marked `simulator` uses
/// something that PoCL 3.1 lacks. Both kinds are compiled to SPIR-V too, unlike one marked `own`, which is about what
/// only this compiler does.
macro_rules! files {
    ($($drivers:ident $name:ident $options:literal)*) => {$(
        mod $name {
            const SOURCE: &str = include_str!(concat!(stringify!($name), ".cl"));

            #[test]
            fn on_the_simulator() {
                for folding in [" -D FOLDED", ""] {
                    let options = [$options, folding].concat();
                    for settings in [crate::Simulator::builder(), crate::Simulator::builder().eager()] {
                        crate::assert_passes(&settings.build().cl(), crate::from_source, SOURCE, &options);
                    }
                }
            }

            files!(@$drivers $options);
        }
    )*};
    (@own $options:literal) => {};
    (@simulator $options:literal) => {
        #[test]
        #[ignore = "needs clang and llvm-spirv"]
        fn as_spirv() {
            // From `statements`, the optimiser makes integers of two bits, which llvm-spirv cannot translate.
            let count = if module_path!().ends_with("statements") { 1 } else { 2 };
            for level in &crate::clang::LEVELS[..count] {
                let options = format!("{} {level}", $options);
                crate::assert_passes(&crate::Simulator::new().cl(), crate::through_spirv, SOURCE, &options);
            }
        }
    };
    (@both $options:literal) => {
        files!(@simulator $options);

        #[test]
        #[ignore = "needs an OpenCL driver"]
        fn on_the_driver() {
            crate::assert_passes(&clrig::Cl::system().unwrap(), crate::from_source, SOURCE, $options);
        }
    };
}

files! {
    both scalars "-cl-std=CL1.2"
    both vectors "-cl-std=CL1.2"
    both conversions "-cl-std=CL1.2"
    both aggregates "-cl-std=CL1.2"
    both statements "-cl-std=CL1.2"
    both builtins "-cl-std=CL1.2"
    both memory "-cl-std=CL1.2"
    simulator half "-cl-std=CL1.2"
    own folding "-cl-std=CL1.2"
    own options "-cl-denorms-are-zero -cl-single-precision-constant -cl-fast-relaxed-math -DPLAIN -D SUM=\"1 + 2\""
    simulator version_2 "-cl-std=CL3.0"
}

#[test]
fn a_check_that_fails_in_one_work_item_or_never_runs_is_seen() {
    let source = "TEST {\nCHECK(1);\nCHECK(get_global_id(0) != 20);\nreturn;\nCHECK(2);\n}";
    assert_eq!(
        failures(&Simulator::new().cl(), from_source, source, "").unwrap(),
        ["CHECK(get_global_id(0) != 20);", "CHECK(2);"]
    );
}
