//! Making contexts, making them current, and taking them down.

use std::thread;
use std::time::Duration;

use clrig::GpuFamily;
use clrig::gl::raw::GlLibrary;
use clrig::gl::{EglPlatform, Gl, Result, Scheduler};
use clrig::layer::Trace;
use clrig::raw::Entry;
use clrig_mock::{DeviceProfile, Simulator};

use crate::drivers::{ADD, assert_says, compile};

on_both_gls! {
    a_device_gives_a_context_with_no_window_system,
    the_check_for_compute_leaves_the_current_context,
    objects_use_their_own_context_and_restore_the_current_one,
    dropping_one_context_leaves_the_others_alive_and_current,
    a_context_that_the_caller_supplies_is_not_destroyed,
    teardown_goes_from_the_objects_to_the_context,
    fences_are_reached,
    each_thread_has_a_context_of_its_own,
    glx_contexts_share_a_display_that_the_last_one_closes,
    glx_and_egl_take_turns_on_one_thread,
}

fn traced(gl: &Gl) -> (Trace, Gl) {
    let trace = Trace::new();
    let gl = Gl::new(trace.over_gl(gl.driver().clone()));
    (trace, gl)
}

fn adds(scheduler: &Scheduler) -> Result<()> {
    let data = scheduler.buffer_from(&[1, 2, 3, 4])?;
    scheduler.dispatch(&compile(scheduler, ADD)?).storage(1, &data).uniform("amount", 2).run()?;
    assert_eq!(data.read()?, [3, 4, 5, 6]);
    Ok(())
}

fn a_device_gives_a_context_with_no_window_system(gl: &Gl) -> Result<()> {
    let context = gl.egl_context_on(EglPlatform::Device(0))?;
    assert!(context.is_current() && context.version()?.starts_with("OpenGL ES 3."));
    assert_says(gl.egl_context_on(EglPlatform::Device(1000)), "there is no device 1000");
    adds(&Scheduler::new(&context)?)
}

fn the_check_for_compute_leaves_the_current_context(gl: &Gl) -> Result<()> {
    let context = gl.egl_context()?;
    assert!(gl.has_compute() && context.is_current());
    Ok(())
}

fn objects_use_their_own_context_and_restore_the_current_one(gl: &Gl) -> Result<()> {
    let (first, second) = (gl.scheduler()?, gl.egl_context()?);
    adds(&first)?;
    assert!(second.is_current() && !first.is_current());
    gl.release_current()?;
    adds(&first)?;
    assert!(!second.is_current() && !first.is_current());
    first.make_current()?;
    assert!(first.is_current());
    Ok(())
}

fn dropping_one_context_leaves_the_others_alive_and_current(gl: &Gl) -> Result<()> {
    let (first, second) = (gl.egl_context()?, gl.scheduler()?);
    drop(first);
    assert!(second.is_current());
    adds(&second)
}

fn a_context_that_the_caller_supplies_is_not_destroyed(gl: &Gl) -> Result<()> {
    let theirs = gl.scheduler()?;
    // SAFETY: `theirs` outlives each result.
    let supplied = || unsafe { gl.current_context() };
    assert_eq!(supplied()?.as_raw(), theirs.as_raw());
    adds(&Scheduler::new(&supplied()?)?)?;
    assert!(theirs.is_current());
    adds(&theirs)?;
    gl.release_current()?;
    assert_says(supplied(), "no GL context is current");
    Ok(())
}

fn teardown_goes_from_the_objects_to_the_context(gl: &Gl) -> Result<()> {
    let (trace, gl) = traced(gl);
    let scheduler = gl.scheduler()?;
    let buffer = scheduler.buffer::<u8>(4)?;
    trace.take();
    drop((scheduler, buffer));
    let changes: Vec<_> =
        trace.calls().iter().map(|call| call.entry).filter(|entry| !entry.name().contains("Get")).collect();
    assert_eq!(changes, [Entry::GlDeleteBuffers, Entry::EglMakeCurrent, Entry::EglDestroyContext]);
    Ok(())
}

fn fences_are_reached(gl: &Gl) -> Result<()> {
    let (context, patience) = (gl.egl_context()?, Duration::from_secs(60));
    assert!(context.fence()?.wait(patience)? && context.egl_fence()?.wait(patience)?);
    Ok(())
}

fn each_thread_has_a_context_of_its_own(gl: &Gl) -> Result<()> {
    thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(|| adds(&gl.scheduler()?)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn glx_contexts_share_a_display_that_the_last_one_closes(gl: &Gl) -> Result<()> {
    let (trace, gl) = traced(gl);
    let display = gl.glx_display()?;
    let (first, second) = (display.context()?, display.context()?);
    assert!(first != second && first.raw_display() == second.raw_display() && !first.is_egl());
    drop((display, first));
    assert!(second.is_current());
    assert_eq!(second.buffer_from(&[7u32])?.read()?, [7]);
    assert_says(second.egl_fence(), "needs a context of EGL");
    assert_eq!(trace.count(Entry::XCloseDisplay), 0);
    drop(second);
    assert_eq!(trace.calls().last().unwrap().entry, Entry::XCloseDisplay);
    Ok(())
}

fn glx_and_egl_take_turns_on_one_thread(gl: &Gl) -> Result<()> {
    let (embedded, desktop) = (gl.scheduler()?, gl.glx_display()?.context()?);
    adds(&embedded)?;
    assert!(desktop.is_current());
    embedded.make_current()?;
    adds(&Scheduler::new(&desktop)?)?;
    assert!(embedded.is_current());
    Ok(())
}

#[test]
fn the_family_follows_the_renderer_of_the_profile() -> Result<()> {
    let simulator = Simulator::builder().profile(DeviceProfile::load("mali").unwrap()).build();
    assert!(matches!(simulator.gl().scheduler()?.gpu_family()?, GpuFamily::Mali { .. }));
    Ok(())
}

#[test]
fn a_library_that_is_not_there_is_named() {
    // SAFETY: nothing is loaded.
    assert_says(unsafe { GlLibrary::open("/nowhere/libEGL.so") }, "tried:\n  /nowhere/libEGL.so: ");
}
