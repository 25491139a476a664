//! `f16` as an element, an argument and a pixel.

use clrig::raw::sys::*;
use clrig::{ChannelOrder, ChannelType, Cl, Error, ImageFormat, Result, f16};
use clrig_mock::Simulator;

use crate::drivers::*;

on_both_drivers!(halves_are_stored_as_half_and_nothing_else, a_pixel_of_halves_needs_channels_of_half);

fn halves_are_stored_as_half_and_nothing_else(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let double = kernel(&context, "kernel void k(global half *x) { vstore_half4(2 * vload_half4(0, x), 0, x); }")?;
    let halves = context.buffer_from(&[0.5, -1.25, 3.0, 100.0].map(f16::from_f32))?;
    queue.launch(&double, 1, (&halves,))?;
    queue.launch(&double, 1, (&halves.cast::<[f16; 4]>()?,))?;
    assert_eq!(queue.read(&halves)?, [2.0, -5.0, 12.0, 400.0].map(f16::from_f32));
    for other in ["short", "ushort", "short4", "float"] {
        let kernel = kernel(&context, &format!("kernel void k(global {other} *x) {{}}"))?;
        assert!(matches!(queue.launch(&kernel, 1, (&halves,)), Err(Error::Argument { .. })), "{other}");
    }
    Ok(())
}

fn a_pixel_of_halves_needs_channels_of_half(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let source = "kernel void k(read_only image2d_t in, global float4 *out) { *out = read_imagef(in, (int2)(0)); }";
    let pixel = [0.5, -1.25, 3.0, 100.0];
    let image = context.image::<[f16; 4]>(ImageFormat::RGBA16F, [1, 1])?;
    queue.write_image(&image, &[pixel.map(f16::from_f32)])?;
    let out = context.buffer::<f32>(4)?;
    queue.launch(&kernel(&context, source)?, 1, (&image, &out))?;
    assert_eq!(queue.read(&out)?, pixel);
    let shorts = ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNORM_INT16);
    assert_fails(context.image::<[f16; 4]>(shorts, [1, 1]), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    Ok(())
}

/// PoCL has no `cl_khr_fp16`, which a value of `half` needs.
#[test]
fn halves_are_passed_by_value() -> Result<()> {
    let simulator = Simulator::new();
    let (context, queue) = context_and_queue(&simulator.cl())?;
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global half2 *out, half gain, half2 pair, short plain) { *out = gain * pair; }";
    let (scale, out) = (kernel(&context, source)?, context.buffer::<[f16; 2]>(1)?);
    let (gain, pair) = (f16::from_f32(1.5), [2.0, -4.0].map(f16::from_f32));
    queue.launch(&scale, 1, (&out, gain, pair, 0i16))?;
    assert_eq!(queue.read(&out)?, [[3.0, -6.0].map(f16::from_f32)]);
    assert!(matches!(queue.launch(&scale, 1, (&out, gain, pair, gain)), Err(Error::Argument { index: 3, .. })));
    assert!(matches!(queue.launch(&scale, 1, (&out, pair, pair, 0i16)), Err(Error::Argument { index: 1, .. })));
    Ok(())
}
