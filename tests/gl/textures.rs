//! Textures and renderbuffers.

use bytemuck::Pod;
use clrig::gl::{Barrier, Gl, GlContext, Result};
use clrig::{Addressing, ChannelOrder, ChannelType, Filter, ImageFormat, ImageShape};

use crate::drivers::{assert_says, compile};

on_both_gls! {
    each_format_and_shape_comes_back_as_it_went_in,
    every_finite_half_comes_back,
    an_image_that_one_shader_stores_is_sampled_by_the_next,
    what_gl_has_no_equal_of_is_refused,
}

fn round_trip<P: Pod>(context: &GlContext, order: ChannelOrder, channel: ChannelType) -> Result<()> {
    // No byte makes a NaN.
    let bytes: Vec<u8> =
        (0..12 * size_of::<P>()).map(|at| (at * 37 % 120) as u8 + if at % 3 == 0 { 129 } else { 1 }).collect();
    let pixels: Vec<P> = bytemuck::pod_collect_to_vec(&bytes);
    for shape in [[3, 4].into(), [3, 2, 2].into(), ImageShape::array_2d([1, 4], 3)] {
        let read = context.texture_from(ImageFormat::new(order, channel), shape, &pixels)?.read()?;
        assert_eq!(bytemuck::cast_slice::<P, u8>(&read), bytes, "{order:?} {channel:?} {shape:?}");
    }
    Ok(())
}

fn each_format_and_shape_comes_back_as_it_went_in(gl: &Gl) -> Result<()> {
    use ChannelType as T;
    let context = gl.egl_context()?;
    for channel in [T::UNORM_INT8, T::SIGNED_INT8, T::UNSIGNED_INT8] {
        round_trip::<[u8; 4]>(&context, ChannelOrder::RGBA, channel)?;
    }
    for channel in [T::HALF_FLOAT, T::SIGNED_INT16, T::UNSIGNED_INT16] {
        round_trip::<[u16; 4]>(&context, ChannelOrder::RGBA, channel)?;
    }
    for channel in [T::FLOAT, T::SIGNED_INT32, T::UNSIGNED_INT32] {
        round_trip::<[u32; 4]>(&context, ChannelOrder::RGBA, channel)?;
        round_trip::<u32>(&context, ChannelOrder::R, channel)?;
    }
    Ok(())
}

fn every_finite_half_comes_back(gl: &Gl) -> Result<()> {
    let halves: Vec<u16> = (0..=u16::MAX).filter(|bits| bits & 0x7c00 != 0x7c00).collect();
    let (pixels, format) = (halves.as_chunks::<4>().0, ImageFormat::new(ChannelOrder::RGBA, ChannelType::HALF_FLOAT));
    assert!(gl.egl_context()?.texture_from(format, [256, 62], pixels)?.read()? == pixels);
    Ok(())
}

fn an_image_that_one_shader_stores_is_sampled_by_the_next(gl: &Gl) -> Result<()> {
    let store = "
        layout(local_size_x = 2) in;
        layout(rgba8, binding = 2) writeonly uniform highp image2D picture;
        void main() { imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(gl_GlobalInvocationID.x)); }";
    let sample = "
        layout(local_size_x = 1) in;
        layout(binding = 3) uniform highp sampler2D picture;
        layout(std430, binding = 0) buffer Out { vec4 color; };
        void main() { color = textureLod(picture, vec2(1.375, 0.5), 0.0); }";
    let scheduler = gl.scheduler()?;
    let (picture, color) = (scheduler.texture::<[u8; 4]>(ImageFormat::RGBA8, [2, 1])?, scheduler.buffer::<f32>(4)?);
    scheduler.dispatch(&compile(&scheduler, store)?).image(2, &picture).run()?;
    scheduler.barrier(Barrier::TEXTURE)?;
    picture.set_sampling(Filter::LINEAR, Addressing::REPEAT)?;
    scheduler.dispatch(&compile(&scheduler, sample)?).texture(3, &picture).storage(0, &color).run()?;
    let red = color.read()?[0];
    assert!((red - 0.25).abs() < 0.01, "a quarter of the way from the first centre to the second, not {red}");
    assert_eq!(picture.read()?, [[0; 4], [255; 4]]);
    Ok(())
}

fn what_gl_has_no_equal_of_is_refused(gl: &Gl) -> Result<()> {
    let (context, rgba) = (gl.egl_context()?, ImageFormat::RGBA8);
    let bgra = ImageFormat::new(ChannelOrder::BGRA, ChannelType::UNORM_INT8);
    assert_says(context.texture::<u32>(bgra, [1, 1]), "no image format");
    let signed = ImageFormat::new(ChannelOrder::RGBA, ChannelType::SNORM_INT8);
    assert_says(context.texture_from(signed, [1, 1], &[[-1i8; 4]])?.read(), "cannot read");
    assert_says(context.texture::<u8>(rgba, [1, 1]), "size of a pixel");
    assert_says(context.texture::<u32>(rgba, 8), "no texture like");
    assert_says(context.texture_from(rgba, [2, 2], &[0u32; 3]), "3 pixels");
    assert_says(context.texture::<u32>(rgba, [0, 1]), "GL_INVALID_VALUE");
    assert_says(context.renderbuffer::<u32>(rgba, [1 << 30, 1]), "GL_INVALID_VALUE");
    assert_eq!(context.renderbuffer::<u32>(rgba, [3, 2])?.read()?.len(), 6);
    Ok(())
}
