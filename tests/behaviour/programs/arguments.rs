//! The types of kernel arguments.

use bytemuck::{Pod, Zeroable};
use clrig::layer::{Fault, Faults};
use clrig::raw::Entry;
use clrig::raw::sys::*;
use clrig::{
    Addressing, Arg, Args, AsArg, Buffer, Cl, Error, Event, Filter, ImageFormat, Kernel, Local, Null, Queue, Result,
    Svm,
};

use crate::drivers::*;

on_both_drivers!(
    every_scalar_and_vector_arrives,
    a_double_is_not_a_float,
    an_integer_is_not_a_buffer,
    each_kind_of_parameter_takes_only_its_own_kind,
    elements_must_be_of_the_pointers_scalar_type,
    structs_and_typedefs_give_no_false_mismatch,
    a_null_pointer_is_seen_as_null,
    an_option_is_memory_or_null,
    generic_code_passes_arguments_on,
    the_number_of_arguments_is_checked,
    a_linked_kernel_is_checked_too,
    without_argument_info_the_driver_is_the_judge,
);

#[track_caller]
fn assert_blames(result: Result<Event>, parameter: &str) {
    assert!(matches!(&result, Err(Error::Argument { name: Some(name), .. }) if name == parameter), "{result:?}");
}

fn every_scalar_and_vector_arrives(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let source =
        "kernel void k(global long *out, char a, uchar b, short c, ushort d, int e, unsigned int f, long g, ulong h,
                                float i, double j, int2 l, float3 m, uchar16 n) {
        long all[] = {a, b, c, d, e, f, g, h, i, j, l.y, m.z, n.sf};
        for (int index = 0; index < 13; index++) out[index] = all[index];
    }";
    let (out, m, n) = (context.buffer::<i64>(13)?, [0.0f32, 0.0, 12.0, 0.0], [13u8; 16]);
    let args = (&out, -1i8, 2u8, -3i16, 4u16, -5, 6u32, -7i64, 8usize, 9.0f32, 10.0, [0, 11], m, n);
    queue.launch(&kernel(&context, source)?, 1, args)?;
    assert_eq!(queue.read(&out)?, [-1, 2, -3, 4, -5, 6, -7, 8, 9, 10, 11, 12, 13]);
    Ok(())
}

const SCALE: &str = "kernel void k(global float *data, float factor) { *data *= factor; }";

fn a_double_is_not_a_float(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (scale, data) = (kernel(&context, SCALE)?, context.buffer_from(&[1.0f32])?);
    let error = queue.launch(&scale, 1, (&data, 2.0)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "argument 1 (`factor`) of kernel `k`: expected `float`, but got a value of type `f64`"
    );
    assert_blames(queue.launch(&scale, 1, (&data, 2)), "factor");
    Ok(())
}

fn an_integer_is_not_a_buffer(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let error = queue.launch(&kernel(&context, SCALE)?, 1, (0x1000u64, 2.0f32)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "argument 0 (`data`) of kernel `k`: expected `global float*`, but got a value of type `u64`"
    );
    Ok(())
}

fn each_kind_of_parameter_takes_only_its_own_kind(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let source = "kernel void k(global int *a, local int *b, read_only image2d_t c, read_only image3d_t d, sampler_t e, ulong f) {}";
    let (kernel, buffer) = (kernel(&context, source)?, context.buffer::<i32>(1)?);
    let (flat, deep) =
        (context.image::<u32>(ImageFormat::RGBA8, [2, 2])?, context.image::<u32>(ImageFormat::RGBA8, [2, 2, 2])?);
    let sampler = context.sampler(Addressing::CLAMP, Filter::NEAREST)?;
    let right: [&dyn Arg; 6] = [&buffer, &Local::<i32>::new(1), &flat, &deep, &sampler, &1u64];
    for (slot, name) in ["a", "b", "c", "d", "e", "f"].into_iter().enumerate() {
        for other in (0..6).filter(|other| *other != slot) {
            let mut args = right;
            args[slot] = right[other];
            assert_blames(queue.launch(&kernel, 1, &args[..]), name);
        }
    }
    queue.launch(&kernel, 1, &right[..])?.wait()
}

fn elements_must_be_of_the_pointers_scalar_type(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let source = "kernel void k(global float *a, global float3 *b, global half *c, global void *d, local float *e) {}";
    let (kernel, scalars, tile) = (kernel(&context, source)?, context.buffer::<f32>(12)?, Local::<f32>::new(1));
    let (ints, triples, vectors) = (scalars.cast::<i32>()?, scalars.cast::<[f32; 3]>()?, scalars.cast::<[f32; 4]>()?);
    let halves = scalars.cast::<u16>()?;
    assert_blames(queue.launch(&kernel, 1, (&ints, &vectors, &halves, &ints, tile)), "a");
    assert_blames(queue.launch(&kernel, 1, (&scalars, &triples, &halves, &ints, tile)), "b");
    assert_blames(queue.launch(&kernel, 1, (&scalars, &vectors, &halves, &ints, Local::<f64>::new(1))), "e");
    queue.launch(&kernel, 1, (&triples, &vectors, &halves, &ints, tile))?;
    queue.launch(&kernel, 1, (&vectors, &scalars, &halves, &halves, tile))?.wait()
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Point {
    x: f32,
    y: f32,
}

// SAFETY: it is two `f32`s with no padding.
unsafe impl Zeroable for Point {}
// SAFETY: as for `Zeroable`.
unsafe impl Pod for Point {}

fn structs_and_typedefs_give_no_false_mismatch(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let source = "typedef struct { float x, y; } Point;
        struct interval { float x, y; };
        typedef float integral;
        typedef global float *floats;
        kernel void k(global Point *out, Point a, struct interval b, float2 c, integral d, floats e, global integral *f) {
            out->x = a.x + b.x + c.x + d;
            out->y = *e + *f;
        }";
    let (out, point, five) = (context.buffer::<Point>(1)?, Point { x: 1.0, y: 0.0 }, context.buffer_from(&[5.0f32])?);
    let kernel = kernel(&context, source)?;
    queue.launch(&kernel, 1, (&out, point, point, point, 0.5f32, &five, &five))?;
    assert_eq!(queue.read(&out)?, [Point { x: 3.5, y: 10.0 }]);
    assert_blames(queue.launch(&kernel, 1, (&out, &out, point, point, 0.5f32, &five, &five)), "a");
    assert_blames(queue.launch(&kernel, 1, (&out, point, point, point, 0.5f32, 5u64, &five)), "e");
    Ok(())
}

fn a_null_pointer_is_seen_as_null(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (source, out) =
        ("kernel void k(global int *out, global int *in) { *out = in ? *in : -1; }", context.buffer::<i32>(1)?);
    queue.launch(&kernel(&context, source)?, 1, (&out, Null))?;
    assert_eq!(queue.read(&out)?, [-1]);
    Ok(())
}

fn an_option_is_memory_or_null(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let add = kernel(&context, "kernel void k(global int *sum, global int *in) { *sum += in ? *in : 1; }")?;
    let (sum, buffer, shared) = (context.buffer_from(&[0])?, context.buffer_from(&[10])?, context.svm::<i32>(1)?);
    queue.write(&shared, &[100])?;
    queue.launch(&add, 1, (&sum, Some(&buffer)))?;
    queue.launch(&add, 1, (Some(&sum), None::<&Buffer<i32>>))?;
    queue.launch(&add, 1, (&sum, Some(&shared)))?;
    queue.launch(&add, 1, &[&sum, None::<&Svm<i32>>.as_arg()][..])?;
    assert_eq!(queue.read(&sum)?, [112]);
    assert_blames(queue.launch(&add, 1, (&sum, None::<&Buffer<f32>>)), "in");
    assert_blames(queue.launch(&kernel(&context, ADD)?, 1, (&sum, None::<&Buffer<i32>>)), "amount");
    Ok(())
}

fn generic_code_passes_arguments_on(cl: &Cl) -> Result<()> {
    fn tuple(queue: &Queue, kernel: &Kernel, args: impl Args) -> Result<Event> {
        queue.launch(kernel, 1, args)
    }
    fn each(queue: &Queue, kernel: &Kernel, memory: impl Arg, value: impl Pod) -> Result<Event> {
        queue.launch(kernel, 1, &[&memory as &dyn Arg, &value][..])?;
        tuple(queue, kernel, (memory, value))
    }
    fn with_options<F>(queue: &Queue, kernel: &Kernel, args: impl Args<F>) -> Result<Event> {
        queue.launch(kernel, 1, args)
    }
    let (context, queue) = context_and_queue(cl)?;
    let (add, sum) = (kernel(&context, ADD)?, context.buffer_from(&[0])?);
    tuple(&queue, &add, (&sum, 1))?;
    each(&queue, &add, &sum, 10)?;
    with_options(&queue, &add, (Some(&sum), 100))?;
    assert_eq!(queue.read(&sum)?, [121]);
    Ok(())
}

fn the_number_of_arguments_is_checked(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (add, data) = (kernel(&context, ADD)?, context.buffer_from(&[0])?);
    queue.launch(&add, 1, (&data, 1))?;
    assert_fails(queue.launch(&add, 1, (&data,)), CL_INVALID_KERNEL_ARGS);
    assert_fails(queue.launch(&add, 1, (&data, 1, 1)), CL_INVALID_KERNEL_ARGS);
    queue.launch(&kernel(&context, "kernel void k() {}")?, 1, ())?.wait()
}

fn a_linked_kernel_is_checked_too(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    // SAFETY: nothing is launched.
    let object = unsafe { context.compile(SCALE, &[], "-DUNUSED") }?;
    assert_blames(queue.launch(&context.link(&[&object], "")?.kernel("k")?, 1, (Null, 2)), "factor");
    Ok(())
}

fn without_argument_info_the_driver_is_the_judge(cl: &Cl) -> Result<()> {
    let asked = || Fault::on(Entry::GetKernelArgInfo);
    for fault in [asked().code(CL_KERNEL_ARG_INFO_NOT_AVAILABLE), asked().missing()] {
        let faults = Faults::new().with(fault);
        let (context, queue) = context_and_queue(&Cl::new(faults.over(cl.driver().clone())))?;
        let (scale, data) = (kernel(&context, SCALE)?, context.buffer_from(&[3.0f32])?);
        assert_eq!(scale.params(), None);
        assert_fails(queue.launch(&scale, 1, (&data,)), CL_INVALID_KERNEL_ARGS);
        let error = queue.launch(&scale, 1, (&data, 2.0)).unwrap_err();
        assert_eq!(error.to_string(), "argument 1 of kernel `k`: clSetKernelArg failed with CL_INVALID_ARG_SIZE");
        queue.launch(&scale, 1, (&data, 2.0f32))?;
        assert_eq!(queue.read(&data)?, [6.0]);
    }
    Ok(())
}
