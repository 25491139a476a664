//! Headers and `-D` options: those that the macro embeds, and those that are given at run time.

use std::fs;

use clrig::{Cl, Error, Result};
use clrig_mock::{DeviceProfile, Kind, Simulator};

clrig::kernels!(
    mod headers = "tests/typed/kernels/headers.cl",
    options = r#"-I tests/typed/kernels/include -D SCALE=1 -U SCALE -D "SCALE=(2 + 3)" -cl-mad-enable"#,
);

fn gather(cl: &Cl, options: &str) -> Result<Vec<i32>> {
    let context = cl.context()?;
    let (queue, out) = (context.queue()?, context.buffer(5)?);
    // SAFETY: the kernel writes five elements.
    unsafe { headers::build_with(&context, options) }?.gather(&queue, 1, &out)?;
    queue.read(&out)
}

fn without_doubles() -> clrig_mock::Builder {
    Simulator::builder().profile(DeviceProfile::load("mali").unwrap())
}

#[clrig_mock::test(real)]
fn the_driver_needs_no_file_and_counts_lines_as_the_files_do(cl: &Cl) -> Result<()> {
    assert_eq!(gather(cl, "")?, [2111, 64, 1, 5, 36]);
    assert_eq!((headers::OPTIONS, headers::SCALE, headers::COMPUTED), ("-cl-mad-enable", 5, 100));
    assert!(!headers::SOURCE.contains(env!("CARGO_MANIFEST_DIR")));
    Ok(())
}

#[clrig_mock::test(real)]
fn a_definition_at_run_time_overrides_that_of_the_macro(cl: &Cl) -> Result<()> {
    assert_eq!(gather(cl, "-D SCALE=9 -Werror")?[3], 9);
    Ok(())
}

#[test]
fn a_header_that_only_another_device_includes_is_embedded_too() {
    assert_eq!(gather(&without_doubles().build().cl(), "").unwrap(), [2111, 32, 1, 5, 36]);
}

#[test]
fn a_finding_names_the_header() -> Result<()> {
    let simulator = Simulator::new();
    let context = simulator.cl().context()?;
    // SAFETY: the simulator contains the overrun.
    unsafe { headers::build(&context) }?.overrun(&context.queue()?, 1, &context.buffer(1)?)?;
    let finding = simulator.expect(Kind::OutOfBounds);
    let place = &finding.locations()[0];
    assert_eq!((place.file(), place.line()), ("tests/typed/kernels/include/deep/store.h", 5));
    Ok(())
}

#[test]
fn coverage_names_the_real_files_and_adds_up_over_devices() {
    let [mut coverage, other] = [Simulator::builder(), without_doubles()].map(|builder| {
        let simulator = builder.coverage(true).build();
        gather(&simulator.cl(), "").unwrap();
        simulator.coverage()
    });
    coverage.merge(other);
    assert_eq!(coverage.line("tests/typed/kernels/headers.cl", 36), Some(2));
    assert_eq!(coverage.line("tests/typed/kernels/parts/single.h", 3), Some(1));

    let folder = tempfile::tempdir().unwrap();
    coverage.write(folder.path().join("kernels.lcov")).unwrap();
    let tracefile = fs::read_to_string(folder.path().join("kernels.lcov")).unwrap();
    let files: Vec<_> = tracefile.lines().filter_map(|line| line.strip_prefix("SF:")).collect();
    let expected = "headers.cl include/deep/store.h include/once.h parts/double.h parts/guarded.h parts/item.h \
        parts/single.h";
    assert_eq!(files, expected.split(' ').map(|name| format!("tests/typed/kernels/{name}")).collect::<Vec<_>>());
}

#[clrig_mock::test(real)]
fn one_call_builds_a_source_with_its_named_headers(cl: &Cl) -> Result<()> {
    // NVIDIA's driver cannot describe the parameters of a program that has a kernel with none.
    let source = "#include \"maths/gain.h\"\nkernel void k(global int *x) { *x = gain(*x); }\nkernel void idle() {}";
    let gain = ("maths/gain.h", "#include <base.h>\nint gain(int x) { return BASE * x + BIAS; }");
    let context = cl.context()?;
    let (queue, x) = (context.queue()?, context.buffer_from(&[2])?);
    // SAFETY: the kernel touches one element.
    let build = |headers| unsafe { context.build_with_headers(source, headers, "-D BIAS=1") };
    let (whole, lacking) = ([gain, ("base.h", "#define BASE 10")], [gain]);
    queue.launch(&build(&whole)?.kernel("k")?, 1, (&x,))?;
    assert_eq!(queue.read(&x)?, [21]);
    assert!(matches!(build(&lacking), Err(Error::Build { log, .. }) if log.contains("base.h")));
    Ok(())
}
