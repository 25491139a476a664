//! Faults and traces over GL.

use clrig::gl::raw::sys::*;
use clrig::gl::{EglPlatform, Error, Gl, Result};
use clrig::layer::{Fault, Faults, Trace};
use clrig::raw::{Call, Entry, ErrorCode};
use clrig::{Cl, ImageFormat};
use clrig_mock::{Simulator, Sweep};

use crate::drivers::{ADD, assert_says, compile};
use crate::sharing::{pass_pixels, take_turns};

on_both_gls! {
    an_injected_error_is_the_one_that_is_reported,
    a_compilation_fails_with_the_planned_log,
    a_lost_context_takes_no_more_work,
    a_missing_function_is_named,
    a_context_comes_from_the_next_platform_or_each_failure_is_told,
    a_trace_decodes_the_arguments,
}

fn under(gl: &Gl, fault: Fault) -> (Faults, Gl) {
    let faults = Faults::new().with(fault);
    let gl = Gl::new(faults.over_gl(gl.driver().clone()));
    (faults, gl)
}

fn an_injected_error_is_the_one_that_is_reported(gl: &Gl) -> Result<()> {
    let is_large = |call: &Call| matches!(call, Call::GlBufferData { size: 100.., .. });
    let (faults, gl) = under(gl, Fault::on(Entry::GlBufferData).when(is_large).nth(2));
    let context = gl.egl_context()?;
    let results = [100, 1, 100, 100].map(|len| context.buffer::<u8>(len).err().and_then(|error| error.code()));
    assert_eq!(results, [None, None, Some(ErrorCode::from_gl(GL_OUT_OF_MEMORY)), None]);
    assert_eq!(faults.injections()[0].site.unwrap().file(), file!());
    faults.add("glFinish=GL_CONTEXT_LOST".parse().unwrap());
    assert_says(context.finish(), "glFinish failed with GL_CONTEXT_LOST");
    Ok(())
}

fn a_compilation_fails_with_the_planned_log(gl: &Gl) -> Result<()> {
    let (_faults, gl) = under(gl, Fault::any().nth(1).build_log("too many registers"));
    let scheduler = gl.scheduler()?;
    assert_says(compile(&scheduler, ADD), "glCompileShader failed for the shader:\ntoo many registers\n");
    compile(&scheduler, ADD).map(drop)
}

fn a_lost_context_takes_no_more_work(gl: &Gl) -> Result<()> {
    let (_faults, gl) = under(gl, Fault::on(Entry::GlMapBufferRange).nth(1).device_lost());
    let context = gl.egl_context()?;
    assert_says(context.buffer::<u8>(1)?.read(), "GL_CONTEXT_LOST");
    assert_says(context.buffer::<u8>(1), "GL_CONTEXT_LOST");
    assert_says(context.egl_fence(), "EGL_CONTEXT_LOST");
    Ok(())
}

fn a_missing_function_is_named(gl: &Gl) -> Result<()> {
    let (_faults, gl) = under(gl, Fault::on(Entry::EglCreateContext).missing());
    assert!(!gl.has_compute());
    assert_says(gl.scheduler(), "eglCreateContext is not provided");
    Ok(())
}

fn a_context_comes_from_the_next_platform_or_each_failure_is_told(gl: &Gl) -> Result<()> {
    let (faults, gl) = under(gl, Fault::on(Entry::EglGetDisplay).code(EGL_BAD_PARAMETER));
    assert!(gl.egl_context()?.is_current());
    faults.add(Fault::on(Entry::EglInitialize));
    let Err(Error::NoContext { attempts, .. }) = gl.egl_context() else { panic!("no display is initialised") };
    assert_eq!((attempts[0].0, attempts[0].1.code()), (EglPlatform::Default, Some(EGL_BAD_PARAMETER.into())));
    assert_eq!((attempts[1].0, attempts[1].1.code()), (EglPlatform::Device(0), Some(EGL_NOT_INITIALIZED.into())));
    assert_eq!(attempts.last().unwrap().0, EglPlatform::Surfaceless);
    Ok(())
}

fn a_trace_decodes_the_arguments(gl: &Gl) -> Result<()> {
    let trace = Trace::new();
    let context = Gl::new(trace.over_gl(gl.driver().clone())).egl_context()?;
    context.buffer::<u32>(3)?.read()?;
    assert!(context.texture::<u32>(ImageFormat::RGBA8, [0, 0]).is_err());
    let calls: Vec<_> = trace.calls().iter().map(ToString::to_string).collect();
    for expected in [
        "glBufferData(target: GL_COPY_WRITE_BUFFER, size: 12, data: NULL, usage: GL_DYNAMIC_COPY)",
        "glMemoryBarrier(barriers: GL_BUFFER_UPDATE_BARRIER_BIT)",
        "glGetError() = GL_INVALID_VALUE",
    ] {
        assert!(calls.iter().any(|call| call == expected), "{expected} is not among {calls:#?}");
    }
    Ok(())
}

#[test]
fn a_context_that_cannot_be_made_current_leaves_the_one_that_was() -> Result<()> {
    let simulator = Simulator::new();
    let (faults, gl) = under(&simulator.gl(), Fault::on(Entry::GlxMakeContextCurrent).nth(1));
    let embedded = gl.egl_context()?;
    assert_says(gl.glx_display()?.context(), "glXMakeContextCurrent failed");
    faults.add(Fault::on(Entry::EglMakeCurrent).nth(1));
    assert_says(gl.egl_context_on(clrig::gl::EglPlatform::Default), "eglMakeCurrent failed with EGL_BAD_ALLOC");
    assert!(embedded.is_current());
    Ok(())
}

fn compute(_: &Cl, gl: &Gl) -> Result<()> {
    let source = "
        layout(local_size_x = 1) in;
        layout(std140, binding = 0) uniform shader_params { float red; };
        layout(rgba32f, binding = 0) writeonly uniform highp image2D picture;
        void main() { imageStore(picture, ivec2(0), vec4(red)); }";
    let scheduler = gl.scheduler()?;
    let (picture, mut data) =
        (scheduler.texture_from(ImageFormat::RGBA32F, [1, 1], &[[0f32; 4]])?, scheduler.buffer(4)?);
    scheduler.dispatch(&compile(&scheduler, source)?).image(0, &picture).params(&0.5f32).run()?;
    data.write(0, &[1, 2, 3, 4])?;
    scheduler.dispatch(&compile(&scheduler, ADD)?).storage(1, &data).uniform("amount", 1).run()?;
    assert_eq!((&*data.map()?, picture.read()?), (&[2, 3, 4, 5][..], vec![[0.5; 4]]));
    Ok(())
}

#[test]
fn the_scheduler_survives_every_fault_and_leaks_nothing() {
    let points = Sweep::new().run_with_gl(compute);
    println!("{points} calls were failed");
    assert!(points >= 20);
}

#[test]
fn sharing_survives_every_fault_and_leaks_nothing() {
    let glx = Sweep::new().run_with_gl(|cl, gl| take_turns(cl, &gl.glx_display()?.context()?));
    let egl = Sweep::new().run_with_gl(|cl, gl| pass_pixels(cl, &gl.egl_context()?));
    println!("{glx} calls were failed under GLX, and {egl} under EGL");
    assert!(glx >= 30 && egl >= 30);
}

#[test]
#[should_panic = "GL buffer 1 was never deleted"]
fn the_sweep_finds_a_leak_on_an_error_path() {
    Sweep::new().only(Entry::GlBufferData, 2).run_with_gl(|_, gl| {
        let context = gl.egl_context()?;
        let first = std::mem::ManuallyDrop::new(context.buffer::<u8>(1)?);
        context.buffer::<u8>(1).map(|_| drop(std::mem::ManuallyDrop::into_inner(first)))
    });
}
