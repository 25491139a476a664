//! The scheduler: buffers, uniforms, dispatches and the cache of programs.

use clrig::gl::{Barrier, Error, Gl, KernelLibrary, Result};
use clrig::layer::Trace;
use clrig::raw::Entry;

use crate::drivers::{ADD, assert_says, compile};

on_both_gls! {
    a_buffer_is_written_read_and_mapped,
    an_empty_buffer_and_an_empty_dispatch_do_nothing,
    dependent_dispatches_see_each_other_after_a_barrier,
    uniforms_of_each_shape_arrive,
    params_fill_their_block_and_must_have_its_size,
    a_window_is_divided_into_groups,
    a_compile_error_carries_the_log,
    a_program_is_built_once_for_each_set_of_defines,
    the_flush_can_be_declined,
    mistakes_are_typed_errors,
}

fn a_buffer_is_written_read_and_mapped(gl: &Gl) -> Result<()> {
    let scheduler = gl.scheduler()?;
    let mut buffer = scheduler.buffer_from(&[1, 2, 3, 4])?;
    buffer.write(1, &[20, 30])?;
    buffer.map()?[3] *= 10;
    assert_eq!(buffer.read()?, [1, 20, 30, 40]);
    assert_says(buffer.write(3, &[0, 0]), "do not fit");
    Ok(())
}

fn an_empty_buffer_and_an_empty_dispatch_do_nothing(gl: &Gl) -> Result<()> {
    let scheduler = gl.scheduler()?;
    let (add, mut empty) = (compile(&scheduler, ADD)?, scheduler.buffer_from::<i32>(&[])?);
    empty.write(0, &[])?;
    scheduler.dispatch(&add).storage(0, &empty).uniform("amount", 1).items(0).run()?;
    assert_eq!(empty.map()?.len(), 0);
    assert_eq!(empty.read()?, [0; 0]);
    Ok(())
}

fn dependent_dispatches_see_each_other_after_a_barrier(gl: &Gl) -> Result<()> {
    let scheduler = gl.scheduler()?;
    let (add, mut data) = (compile(&scheduler, ADD)?, scheduler.buffer_from(&[0, 1, 2, 3, 4, 5, 6, 7])?);
    scheduler.dispatch(&add).storage(1, &data).uniform("amount", 10).items(8).run()?;
    scheduler.barrier(Barrier::STORAGE)?;
    scheduler.dispatch(&add).storage(1, &data).groups(1).run()?;
    assert_eq!(*data.map()?, [20, 21, 22, 23, 14, 15, 16, 17]);
    Ok(())
}

fn uniforms_of_each_shape_arrive(gl: &Gl) -> Result<()> {
    let source = "
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Out { float results[]; };
        uniform mat2 turn; uniform vec2 point; uniform uvec3 counts; uniform int table[3]; uniform bool negate;
        uniform float unused;
        void main() {
            vec2 turned = turn * point;
            results[0] = turned.x; results[1] = turned.y; results[2] = float(counts.z);
            results[3] = float(negate ? -table[2] : table[1]);
        }";
    let scheduler = gl.scheduler()?;
    let (shader, results) = (compile(&scheduler, source)?, scheduler.buffer::<f32>(4)?);
    (scheduler.dispatch(&shader).storage(0, &results))
        .uniform("turn", [[1.0f32, 2.0], [3.0, 4.0]])
        .uniform("point", [10.0f32, 100.0])
        .uniform("counts", [1u32, 2, 3])
        .uniform("table[1]", &[5, 6][..])
        .uniform("negate", true)
        .uniform("unused", 1.0f32)
        .run()?;
    assert_eq!(results.read()?, [310.0, 420.0, 3.0, -6.0]);
    assert_says(scheduler.dispatch(&shader).uniform("trun", 1).run(), "no uniform `trun`");
    assert_says(scheduler.dispatch(&shader).uniform("point", 1).run(), "glUniform1iv failed with GL_INVALID_OPERATION");
    Ok(())
}

fn params_fill_their_block_and_must_have_its_size(gl: &Gl) -> Result<()> {
    let source = "
        layout(local_size_x = 1) in;
        layout(std140, binding = 0) uniform shader_params { uint a; uint b; uint c; };
        layout(std430, binding = 1) buffer Out { uint result; };
        void main() { result = a * b + c; }";
    let scheduler = gl.scheduler()?;
    let (shader, result) = (compile(&scheduler, source)?, scheduler.buffer::<u32>(4)?);
    let dispatch = || scheduler.dispatch(&shader).storage(1, &result);
    dispatch().params(&[6u32, 7, 8]).run()?;
    assert_eq!(result.read()?[0], 50);
    assert_says(dispatch().params(&[0u32; 5]).run(), "but 20 were given");
    assert_says(dispatch().run(), "but 0 were given");
    Ok(())
}

fn a_window_is_divided_into_groups(gl: &Gl) -> Result<()> {
    let source = "
        layout(local_size_x = 2, local_size_y = 3) in;
        layout(std430, binding = 0) buffer Out { uvec4 groups; };
        void main() { if (gl_GlobalInvocationID == uvec3(0)) groups = uvec4(gl_NumWorkGroups, 0); }";
    let scheduler = gl.scheduler()?;
    let (shader, groups) = (compile(&scheduler, source)?, scheduler.buffer::<u32>(4)?);
    assert_eq!(shader.local_size(), [2, 3, 1]);
    scheduler.dispatch(&shader).storage(0, &groups).window([8..48, 0..6, 0..7], [4, 1, 1]).run()?;
    assert_eq!(groups.read()?, [5, 2, 7, 0]);
    assert_says(scheduler.dispatch(&shader).items([2, 4]).run(), "not a whole number of work-groups");
    assert_says(scheduler.dispatch(&shader).window([0..2, 0..3, 0..1], 0).run(), "not a whole number");
    Ok(())
}

fn a_compile_error_carries_the_log(gl: &Gl) -> Result<()> {
    let scheduler = gl.scheduler()?;
    let undeclared = compile(&scheduler, "layout(local_size_x = 1) in; void main() { nonesuch = 1; }");
    let Err(Error::Compile { call: Entry::GlCompileShader, log, .. }) = undeclared else { panic!("{undeclared:?}") };
    assert!(log.contains("nonesuch"), "{log}");
    assert!(matches!(compile(&scheduler, "void main() {}"), Err(Error::Compile { .. })), "it has no local size");
    Ok(())
}

fn a_program_is_built_once_for_each_set_of_defines(gl: &Gl) -> Result<()> {
    let main = "#include \"data.h\"\nvoid main() { data[gl_GlobalInvocationID.x] OP AMOUNT; }";
    let header = "layout(local_size_x = LOCAL_SIZE_X) in;\nlayout(std430, binding = 1) buffer Data { int data[]; };";
    let library = (KernelLibrary::new().file("main.comp", main).file("data.h", header))
        .kernel("add", "main.comp", &[("OP", "+="), ("LOCAL_SIZE_X", "2")])
        .kernel("scale", "main.comp", &[("OP", "*="), ("LOCAL_SIZE_X", "2")]);
    let trace = Trace::new();
    let scheduler = Gl::new(trace.over_gl(gl.driver().clone())).scheduler()?.with_library(library);
    let data = scheduler.buffer_from(&[1, 2])?;
    for (name, amount) in [("add", "3"), ("scale", "3"), ("add", "3"), ("add", "100")] {
        // SAFETY: it is given an element for each invocation.
        let shader = unsafe { scheduler.kernel(name, &[("AMOUNT", amount)]) }?;
        scheduler.dispatch(&shader).storage(1, &data).run()?;
        scheduler.barrier(Barrier::STORAGE)?;
    }
    assert_eq!(data.read()?, [115, 118]);
    assert_eq!(trace.count(Entry::GlLinkProgram), 3);
    Ok(())
}

fn the_flush_can_be_declined(gl: &Gl) -> Result<()> {
    let trace = Trace::new();
    let scheduler = Gl::new(trace.over_gl(gl.driver().clone())).scheduler()?;
    let idle = compile(&scheduler, "layout(local_size_x = 1) in; void main() {}")?;
    scheduler.dispatch(&idle).without_flush().run()?;
    assert_eq!(trace.count(Entry::GlFlush), 0);
    scheduler.dispatch(&idle).run()?;
    assert_eq!(trace.count(Entry::GlFlush), 1);
    Ok(())
}

fn mistakes_are_typed_errors(gl: &Gl) -> Result<()> {
    let (scheduler, other) = (gl.scheduler()?, gl.scheduler()?);
    let (add, data, foreign) =
        (compile(&scheduler, ADD)?, scheduler.buffer_from(&[0; 4])?, other.buffer_from(&[0; 4])?);
    let dispatch = || scheduler.dispatch(&add);
    assert_says(dispatch().storage(1, &foreign).run(), "another GL context");
    assert_says(other.dispatch(&add).run(), "another GL context");
    assert_says(dispatch().storage(1 << 20, &data).run(), "glBindBufferBase failed with GL_INVALID_VALUE");
    assert_says(dispatch().groups([1, 1 << 31, 1]).run(), "glDispatchCompute failed with GL_INVALID_VALUE");
    dispatch().storage(1, &data).uniform("amount", 1).run()?;
    assert_eq!(data.read()?, [1; 4]);
    Ok(())
}
