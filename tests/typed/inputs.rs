//! Generated launches of typed kernels.

use std::panic::{AssertUnwindSafe, catch_unwind};

use clrig::typed::KernelArgs;
use clrig::{Cl, ImageFormat, NdRange, Result};
use clrig_mock::{Input, Inputs};
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

use inputs::{Operation, args};

clrig::kernels!(mod inputs = "tests/typed/kernels/inputs.cl");

/// Gives the simplest input for which `test` panics, if there is one.
fn failure<A: KernelArgs, const N: usize>(inputs: Inputs<A, N>, test: impl Fn(&Input<A>)) -> Option<Input<A>> {
    let config = Config {
        cases: 48,
        max_shrink_iters: 1024,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&inputs.strategy(), |input| {
        test(&input);
        Ok(())
    });
    outcome.err().map(|error| match error {
        TestError::Fail(_, input) => input,
        TestError::Abort(reason) => panic!("{reason}"),
    })
}

fn gemv() -> Inputs<args::Gemv, 2> {
    Inputs::new(|[rows, columns], args: &mut args::Gemv, draw| {
        (args.x, args.y) = (draw.vec(columns), draw.vec(rows));
        (args.rows, args.columns) = (rows as u32, columns as u32);
        NdRange::covering(rows, 8)
    })
}

fn product(args: &args::Gemv) -> Vec<i32> {
    args.matrix.chunks(args.x.len()).map(|row| row.iter().zip(&args.x).map(|(a, x)| a * x).sum()).collect()
}

fn off_by_one() -> Inputs<args::OffByOne, 1> {
    Inputs::new(|[len], args: &mut args::OffByOne, _| {
        args.len = len as u32;
        NdRange::covering(len, 4)
    })
}

#[test]
fn a_run_gives_the_arguments_as_the_kernel_left_them() {
    assert!(failure(gemv(), |input| assert_eq!(input.run().y, product(&input.args))).is_none());
    let all_zero = failure(gemv(), |input| assert!(input.run().y.iter().all(|&y| y == 0))).unwrap();
    assert_eq!(all_zero.sizes, [1, 1]);
}

#[clrig_mock::test(real)]
fn an_input_can_be_launched_on_any_driver(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    // SAFETY: the inputs' lengths keep the kernel within its arguments.
    let (queue, kernels) = (context.queue()?, unsafe { inputs::build(&context) }?);
    let test =
        |input: &Input<args::Gemv>| assert_eq!(input.launch(&queue, &kernels.gemv).unwrap().y, product(&input.args));
    assert!(failure(gemv().sizes([0..=9, 1..=9]), test).is_none());
    Ok(())
}

#[test]
fn structs_enums_vectors_and_local_memory_need_no_statement() {
    let inputs = Inputs::new(|[groups], args: &mut args::Change, draw| {
        (args.points, args.changes) = (draw.vec(4 * groups), draw.vec(4 * groups));
        NdRange::new(4 * groups).local(4)
    });
    let failed = failure(inputs.sizes([1..=9]), |input| {
        let args::Change { points, changes, origin, .. } = &input.args;
        for ((point, change), after) in points.iter().zip(changes).zip(input.run().points) {
            assert!([Operation::ADD, Operation::SCALE].contains(&change.operation));
            assert_eq!(
                after[2],
                point[2] - origin[2] + if change.operation == Operation::ADD { change.by[2] } else { 0.0 }
            );
        }
    });
    assert!(failed.is_none(), "{failed:?}");
}

#[test]
fn indices_stay_below_their_bound() {
    let inputs = Inputs::new(|[sources, targets], args: &mut args::Gather, draw| {
        (args.from, args.indices, args.to) = (draw.vec(sources), draw.indices(targets, sources), draw.vec(targets));
        targets
    });
    let gathered = |args: &args::Gather| args.indices.iter().map(|&at| args.from[at as usize]).collect::<Vec<_>>();
    assert!(failure(inputs, |input| assert_eq!(input.run().to, gathered(&input.args))).is_none());
}

#[test]
fn images_have_the_sizes_as_their_sides_and_any_format_that_is_drawn() {
    let plain = Inputs::new(|[width, height], _: &mut args::CopyImage, _| [width, height]);
    let floats = Inputs::new(|size: [usize; 2], args: &mut args::CopyImage, draw| {
        [args.from, args.to] = [(); 2].map(|()| draw.image(ImageFormat::RGBA32F, size));
        size
    });
    for inputs in [plain, floats] {
        let failed = failure(inputs, |input| {
            assert_eq!(input.args.from.shape.size()[..2], input.sizes);
            assert_ne!(input.args.to, input.args.from);
            assert_eq!(input.run().to, input.args.from);
        });
        assert!(failed.is_none(), "{failed:?}");
    }
}

#[test]
fn a_wrong_guard_is_found_and_shrinks_to_one_element() {
    let failed = failure(off_by_one(), |input| drop(input.run())).unwrap();
    assert_eq!((failed.args.x, failed.args.len), (vec![0], 1));
}

#[test]
fn a_fault_in_one_value_shrinks_to_that_value() {
    let inputs = Inputs::new(|[len], _: &mut args::LookUp, _| len);
    assert!(matches!(failure(inputs, |input| drop(input.run())).unwrap().args.x[..], [100 | -100]));
}

#[test]
fn a_bool_is_true_or_false_and_the_arguments_that_do_not_matter_shrink_to_zero() {
    let inputs = Inputs::new(|[len], _: &mut args::Choose, _| len);
    assert!(failure(inputs.clone(), |input| drop(input.run())).is_none());
    let args = failure(inputs, |input| assert!(!input.run().x.contains(&20))).unwrap().args;
    assert_eq!((args.parities, args.x, args.unused), (vec![inputs::Parity { is_odd: true.into() }], vec![0], 0));
}

#[test]
fn a_finding_names_the_line_that_ran_the_input() {
    let input = failure(off_by_one(), |input| drop(input.run())).unwrap();
    let (panic, line) = (catch_unwind(AssertUnwindSafe(|| input.run())).unwrap_err(), line!());
    let report = panic.downcast::<String>().unwrap();
    for call in ["clEnqueueNDRangeKernel", "clCreateBuffer"] {
        assert!(report.contains(&format!("{call} at {}:{line}", file!())), "{report}");
    }
}

#[test]
fn only_extremes_overflow() {
    let inputs = Inputs::new(|[len], _: &mut args::Negate, _| len);
    assert!(failure(inputs.clone(), |input| drop(input.run())).is_none());
    assert!(failure(inputs.extremes(), |input| drop(input.run())).unwrap().args.x.contains(&i32::MIN));
}

#[test]
fn any_bytes_make_a_launch_and_some_find_the_wrong_guard() {
    let samples: Vec<Vec<u8>> = (0..40u8).map(|len| (0..len).map(|at| len.wrapping_mul(37) ^ at).collect()).collect();
    samples.iter().for_each(|sample| gemv().fuzz(sample));
    let fails = |sample: &&Vec<u8>| catch_unwind(AssertUnwindSafe(|| off_by_one().fuzz(sample))).is_err();
    assert!((1..samples.len()).contains(&samples.iter().filter(fails).count()));
}
