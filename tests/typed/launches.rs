//! The arguments that a typed kernel's method takes.

use clrig::{Addressing, Cl, Context, Filter, ImageFormat, Local, NdRange, Null, Queue, Result, f16};
use clrig_mock::{Kind, Simulator};

clrig::kernels!(pub mod launches = "tests/typed/kernels/launches.cl");

fn start(cl: &Cl) -> Result<(Context, Queue, launches::Kernels)> {
    let context = cl.context()?;
    // SAFETY: the tests keep the kernels within their arguments, or else run them on the simulator alone.
    let kernels = unsafe { launches::build(&context) }?;
    Ok((context.clone(), context.queue()?, kernels))
}

#[clrig_mock::test(real)]
fn literals_take_the_types_of_their_parameters(cl: &Cl) -> Result<()> {
    let (context, queue, kernels) = start(cl)?;
    let out = context.buffer(4)?;
    kernels.values(&queue, 1, &out, -1, 1 << 40, [0.0, 0.0, 2.5], [0, 0, 0, 7])?;
    assert_eq!(queue.read(&out)?, [-1.0, (1u64 << 40) as f32, 2.5, 7.0]);
    Ok(())
}

#[clrig_mock::test(real)]
fn a_pointer_takes_a_buffer_an_option_or_null(cl: &Cl) -> Result<()> {
    let (context, queue, kernels) = start(cl)?;
    let (x, bias) = (context.buffer_from(&[0.0])?, context.buffer_from(&[1.0])?);
    kernels.add_bias(&queue, 1, &x, &bias)?;
    kernels.add_bias(&queue, 1, &x, Some(&bias))?;
    kernels.add_bias(&queue, 1, &x, None)?;
    kernels.add_bias(&queue, 1, &x, Null)?;
    kernels.add_bias(&queue, 1, &x, [&bias].first().unwrap())?;
    assert_eq!(queue.read(&x)?, [203.0]);
    Ok(())
}

#[clrig_mock::test]
fn a_pointer_takes_shared_virtual_memory(cl: &Cl) -> Result<()> {
    let (context, queue, kernels) = start(cl)?;
    let x = context.svm::<f32>(1)?;
    queue.write(&x, &[1.0])?;
    kernels.add_bias(&queue, 1, &x, None)?;
    assert_eq!(queue.read(&x)?, [101.0]);
    Ok(())
}

#[clrig_mock::test(real)]
fn in_memory_a_vector_of_three_is_an_array_of_four(cl: &Cl) -> Result<()> {
    let (context, queue, kernels) = start(cl)?;
    let x = context.buffer_from(&[[1.0, 2.0, 3.0, 0.0], [4.0, 5.0, 6.0, 0.0]])?;
    kernels.reverse(&queue, NdRange::new(2).local(2), &x, Local::new(2))?;
    let reversed = queue.read(&x)?;
    assert_eq!([&reversed[0][..3], &reversed[1][..3]], [[4.0, 5.0, 6.0], [1.0, 2.0, 3.0]]);
    Ok(())
}

#[clrig_mock::test(real)]
fn pointers_to_void_take_any_elements_and_pointers_to_arrays_take_arrays(cl: &Cl) -> Result<()> {
    let (context, queue, kernels) = start(cl)?;
    let (rows, sums) = (context.buffer_from(&[[1, 2, 3], [4, 5, 6]])?, context.buffer(2)?);
    let byte = context.buffer::<u8>(1)?;
    kernels.rows(&queue, 2, &rows, &sums)?;
    kernels.first_byte(&queue, 1, &sums, &byte, Local::<u64>::new(1))?;
    assert_eq!((queue.read(&sums)?, queue.read(&byte)?), (vec![6, 15], vec![6]));
    Ok(())
}

#[clrig_mock::test(real)]
fn a_kernel_takes_an_image_a_sampler_and_halves(cl: &Cl) -> Result<()> {
    let (context, queue, kernels) = start(cl)?;
    let image = context.image_from(ImageFormat::RGBA8, [2, 1], &[[255u8, 0, 0, 0], [0; 4]])?;
    let (sampler, reds) = (context.sampler(Addressing::CLAMP_TO_EDGE, Filter::NEAREST)?, context.buffer(2)?);
    kernels.sample(&queue, [2, 1], &image, &sampler, &reds)?;
    assert_eq!(queue.read(&reds)?, [f16::ONE, f16::ZERO]);
    Ok(())
}

#[clrig_mock::test(real)]
fn a_kernel_may_have_the_name_of_a_builtin(cl: &Cl) -> Result<()> {
    let (context, queue, kernels) = start(cl)?;
    let x = context.buffer(1)?;
    kernels.step(&queue, 1, &x, launches::Segment { length: 3, mix: 4 })?;
    assert_eq!(queue.read(&x)?, [7]);
    assert_eq!((kernels.step.name(), &*kernels.step.params().unwrap()[0].name), ("step", "dot"));
    assert!(kernels.step.program().kernel_names()?.contains(&"step".into()));
    Ok(())
}

#[clrig_mock::test(real)]
fn kernels_can_be_taken_from_a_stored_binary(cl: &Cl) -> Result<()> {
    let (context, queue, kernels) = start(cl)?;
    // SAFETY: the binary is that of the same kernels.
    let program = unsafe { context.build_binaries(&kernels.add_bias.program().binaries()?, launches::OPTIONS) }?;
    let x = context.buffer_from(&[1.0])?;
    launches::from_program(&program)?.add_bias(&queue, 1, &x, None)?;
    assert_eq!(queue.read(&x)?, [101.0]);
    Ok(())
}

#[test]
fn a_finding_names_the_file_of_the_kernel_and_the_line_of_the_launch() -> Result<()> {
    let simulator = Simulator::new();
    let (context, queue, kernels) = start(&simulator.cl())?;
    let (_, line) = (kernels.rows(&queue, 2, &context.buffer_from(&[[0; 3]; 2])?, &context.buffer(1)?)?, line!());
    let report = simulator.expect(Kind::OutOfBounds).to_string();
    assert!(report.contains("--> tests/typed/kernels/launches.cl:24:5"), "{report}");
    assert!(report.contains(&format!("clEnqueueNDRangeKernel at {}:{line} ", file!())), "{report}");
    Ok(())
}
