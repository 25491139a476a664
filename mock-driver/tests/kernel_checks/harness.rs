//! Runs a kernel's body in a standard setting.
//!
//! There are two groups of 64 work-items. `i` is the global id and `l` the local one. `out` holds 128 zeros, `data` the
//! numbers to 127, and `fresh` 128 ints that were never written; `row` is 64 ints of local memory, and `n` is 64. Text
//! before `---` goes above the kernel.

use clrig::{Context, Kernel, Local, NdRange, Queue, Result};
use clrig_mock::{Builder, Finding, Grade, Kind, Simulator};

/// Defines a test for each source. The macro `BAD` chooses between a defect, on the line marked `//!`, and a legal
/// kernel. A second test, `as_spirv`, compiles the same source with clang.
macro_rules! twins {
    ($($cases:tt)*) => {
        graded_twins!(Defect "": $($cases)*);
    };
}

/// Does as `twins!` does, for findings of this grade in kernels that are built with these options.
macro_rules! graded_twins {
    ($grade:ident $options:literal: $($kind:ident $name:ident $source:literal)*) => {$(
        #[test]
        fn $name() {
            use clrig_mock::{Grade, Kind};
            crate::harness::assert_graded_twins(Kind::$kind, Grade::$grade, $options, $source, crate::harness::launch);
        }

        as_spirv!($name {
            use clrig_mock::{Grade, Kind};
            crate::spirv::assert_twins(module_path!(), Kind::$kind, Grade::$grade, $options, $source);
        });
    )*};
}

macro_rules! as_spirv {
    ($name:ident $check:expr) => {
        mod $name {
            #[test]
            #[ignore = "needs clang and llvm-spirv"]
            fn as_spirv() {
                $check;
            }
        }
    };
}

/// Defines a test for each legal kernel, which comes with a function that gives what it must leave in `out[i]`.
macro_rules! legal {
    ($($name:ident $source:literal $expected:expr;)*) => {$(
        #[test]
        fn $name() {
            crate::harness::assert_legal($source, $expected);
        }

        as_spirv!($name crate::spirv::assert_legal(module_path!(), "", $source));
    )*};
}

pub const ITEMS: usize = 128;
pub const GROUP: usize = 64;

/// Gives a kernel its arguments, launches it and reads `out`.
pub type Launcher = fn(&Context, &Queue, &Kernel) -> Result<Vec<i32>>;

pub fn launch(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let (out, fresh) = (context.buffer_from(&[0; ITEMS])?, context.buffer::<i32>(ITEMS)?);
    let data = context.buffer_from(&Vec::from_iter(0..ITEMS as i32))?;
    let arguments = (&out, &data, &fresh, Local::<i32>::new(GROUP), GROUP as i32);
    queue.launch(kernel, NdRange::new(ITEMS).local(GROUP), arguments)?;
    queue.read(&out)
}

/// Wraps a body in the standard kernel. A source that has a kernel of its own is left as it is.
pub fn whole_source(source: &str) -> String {
    if source.contains("kernel void") {
        return source.into();
    }
    let (above, body) = source.split_once("---").unwrap_or(("", source));
    let parameters = "global int *out, global int *data, global int *fresh, local int *row, int n";
    format!("{above}kernel void k({parameters}) {{ int i = get_global_id(0), l = get_local_id(0); {body}\n}}")
}

pub fn run(
    source: &str,
    bad: bool,
    seed: u64,
    launcher: impl Fn(&Context, &Queue, &Kernel) -> Result<Vec<i32>>,
) -> (Result<Vec<i32>>, Vec<Finding>) {
    run_on(Simulator::builder().seed(seed).step_budget(2_000_000), "-cl-std=CL3.0", source, bad, launcher)
}

/// Runs a source on a simulator with these settings, and builds it with these options. It must do the same when
/// it is compiled.
pub fn run_on(
    settings: Builder,
    options: &str,
    source: &str,
    bad: bool,
    launcher: impl Fn(&Context, &Queue, &Kernel) -> Result<Vec<i32>>,
) -> (Result<Vec<i32>>, Vec<Finding>) {
    let run = |settings| run_once(settings, options, source, bad, &launcher);
    let ((result, findings), compiled) = (run(settings.clone()), run(settings.eager().threads(2)));
    assert_eq!(rendered(&compiled.1), rendered(&findings), "compiled code has other findings");
    assert_eq!(compiled.0.ok().as_ref(), result.as_ref().ok(), "compiled code has other results");
    (result, findings)
}

/// Does as [`run_on`] does, but without also trying the source as compiled code.
pub fn run_once(
    settings: Builder,
    options: &str,
    source: &str,
    bad: bool,
    launcher: impl Fn(&Context, &Queue, &Kernel) -> Result<Vec<i32>>,
) -> (Result<Vec<i32>>, Vec<Finding>) {
    let simulator = settings.capture_printf(true).build();
    let result = simulator.cl().context().and_then(|context| {
        let options = format!("{options} -D BAD={}", u8::from(bad));
        // SAFETY: on the simulator, no kernel can touch memory that it was not given.
        let program = unsafe { context.build_with(&whole_source(source), &options) };
        launcher(&context, &context.queue()?, &program.unwrap_or_else(|error| panic!("{error}")).kernel("k")?)
    });
    (result, simulator.finish())
}

pub fn rendered(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{finding}\n")).collect()
}

pub fn assert_twins(kind: Kind, source: &str, launcher: Launcher) {
    assert_graded_twins(kind, Grade::Defect, "", source, launcher);
}

/// Checks a pair of twins that are built with these options, of which the faulty one draws findings of this grade.
pub fn assert_graded_twins(kind: Kind, grade: Grade, options: &str, source: &str, launcher: Launcher) {
    let marked: Vec<_> =
        (1..).zip(source.lines()).filter(|(_, text)| text.contains("//!")).map(|line| line.0).collect();
    let options = format!("-cl-std=CL3.0 {options}");
    for seed in 0..3 {
        let run = |bad| run_on(Simulator::builder().seed(seed).step_budget(2_000_000), &options, source, bad, launcher);
        let (result, findings) = run(false);
        assert!(findings.is_empty(), "a false alarm with seed {seed}:\n{}", rendered(&findings));
        result.unwrap();

        let (_, findings) = run(true);
        let right = |finding: &Finding| {
            finding.kind() == kind && finding.grade() == grade && marked.contains(&finding.locations()[0].line())
        };
        assert!(!findings.is_empty(), "missed with seed {seed}");
        assert!(findings.iter().all(right), "expected {kind} on {marked:?} with seed {seed}:\n{}", rendered(&findings));
    }
}

pub fn assert_legal(source: &str, expected: fn(i32) -> i32) {
    for seed in 0..3 {
        let (result, findings) = run(source, false, seed, launch);
        assert!(findings.is_empty(), "a false alarm with seed {seed}:\n{}", rendered(&findings));
        assert_eq!(result.unwrap(), Vec::from_iter((0..ITEMS as i32).map(expected)));
    }
}
