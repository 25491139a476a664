//! A device computes as its profile says, and code that counts on one way of computing is told which.

use clrig::{Addressing, Cl, Filter, ImageFormat};
use clrig_mock::DeviceProfile;

use crate::twins;

/// A number whose square is a subnormal.
const TINY: f32 = 1e-21;
/// A number whose square, 1 + 2⁻¹² + 2⁻²⁶, loses its last term when it is rounded.
const NEAR_ONE: f32 = 1.0 + 1.0 / 8192.0;

/// Computes a function of `x` for each input. `body` is its body in OpenCL C.
fn apply(cl: &Cl, body: &str, inputs: &[f32]) -> clrig::Result<Vec<f32>> {
    let source = format!(
        "float f(float x) {{\n{body}\n}}
         kernel void k(global float *p) {{ p[get_global_id(0)] = f(p[get_global_id(0)]); }}"
    );
    let context = cl.context()?;
    let (queue, buffer) = (context.queue()?, context.buffer_from(inputs)?);
    // SAFETY: the buffer has a place for each work-item.
    queue.launch(&unsafe { context.build(&source) }?.kernel("k")?, inputs.len(), (&buffer,))?;
    queue.read(&buffer)
}

/// Returns the names of the built-in profiles on which a function of `x` gives 0.
fn where_it_is_zero(body: &str, x: f32) -> String {
    let is_zero = |name: &&str| apply(&crate::simulator(name, "").cl(), body, &[x]).unwrap() == [0.0];
    DeviceProfile::built_in().iter().map(DeviceProfile::name).filter(is_zero).collect::<Vec<_>>().join(" ")
}

/// Requires each result of `exp` to be within this share of the true value.
fn exponentials(cl: &Cl, function: &str, tolerance: f64) -> clrig::Result<()> {
    let inputs = Vec::from_iter((1..=32).map(|step| step as f32 / 8.0));
    for (x, y) in inputs.iter().zip(apply(cl, &format!("return {function}(x);"), &inputs)?) {
        assert!((f64::from(y) / f64::from(*x).exp() - 1.0).abs() <= tolerance, "{function}({x}) is {y}");
    }
    Ok(())
}

#[test]
fn the_profiles_that_report_no_subnormals_flush_them() {
    assert_eq!(where_it_is_zero("return x * x;", TINY), "minimum opencl-1.2 adreno apple amd adreno-750");
    assert_eq!(
        apply(&crate::simulator("adreno", "subnormals=kept").cl(), "return x * x;", &[TINY]).unwrap(),
        [TINY * TINY]
    );
}

#[test]
fn the_profiles_of_vendors_that_fuse_do_so() {
    let rest = "float square = x * x; return x * x - square;";
    assert_eq!(where_it_is_zero(rest, NEAR_ONE), "default minimum opencl-1.2 adreno adreno-750");
}

#[test]
fn subnormals() {
    let verdict =
        "when subnormal (denormal) floats are flushed to zero; passes when subnormal (denormal) floats are kept";
    twins(verdict, |cl, is_bad| {
        apply(cl, "return x * x;", &[if is_bad { TINY } else { 1e-9 }]).map(|square| assert!(square[0] > 0.0))
    });
}

#[test]
fn an_unfused_multiply_add() {
    twins("when multiply-adds are fused; passes when multiply-adds are not fused", |cl, is_bad| {
        // C lets a compiler fuse only the operations of one expression.
        let body = if is_bad { "return x * x - x * x;" } else { "float a = x * x, b = x * x; return a - b;" };
        apply(cl, body, &[NEAR_ONE]).map(|rest| assert_eq!(rest, [0.0]))
    });
}

#[test]
fn a_pragma_forbids_fusing() {
    twins("when multiply-adds are fused; passes when multiply-adds are not fused", |cl, is_bad| {
        let state = if is_bad { "ON" } else { "OFF" };
        let body = format!("\n#pragma OPENCL FP_CONTRACT {state}\nreturn x * x - x * x;");
        apply(cl, &body, &[NEAR_ONE]).map(|rest| assert_eq!(rest, [0.0]))
    });
}

#[test]
fn a_fused_multiply_add() {
    twins("when multiply-adds are not fused; passes when multiply-adds are fused", |cl, is_bad| {
        let body = format!("return {}(x, x, -(1 + 0x1p-12f));", if is_bad { "mad" } else { "fma" });
        apply(cl, &body, &[NEAR_ONE]).map(|rest| assert_eq!(rest, [1.0 / (1 << 26) as f32]))
    });
}

#[test]
fn an_accurate_function_under_fast_maths() {
    twins("when native_ functions have an accuracy of 16 bits; passes with 24", |cl, is_bad| {
        let (context, options) = (cl.context()?, if is_bad { "-cl-fast-relaxed-math" } else { "" });
        let (queue, buffer) = (context.queue()?, context.buffer_from(&[1f32])?);
        // SAFETY: the kernel keeps to its buffer.
        let program = unsafe { context.build_with("kernel void k(global float *p) { *p = tan(*p); }", options) }?;
        queue.launch(&program.kernel("k")?, 1, (&buffer,))?;
        queue.read(&buffer).map(|tangent| assert!((tangent[0] - 1f32.tan()).abs() < 1e-6))
    });
}

#[test]
fn an_accurate_linear_filter() {
    twins("when the weights of a linear filter have 8 bits; passes with 24", |cl, is_bad| {
        let source = "kernel void k(read_only image2d_t image, sampler_t sampler, global float *out) {
            *out = read_imagef(image, sampler, (float2)(0.8f, 0.5f)).x;
        }";
        let context = cl.context()?;
        let image = context.image_from(ImageFormat::RGBA8, [2, 1], &[[0u8; 4], [255; 4]])?;
        let (sampler, out) = (context.sampler(Addressing::CLAMP, Filter::LINEAR)?, context.buffer::<f32>(1)?);
        // SAFETY: the kernel keeps to its buffer.
        let (queue, program) = (context.queue()?, unsafe { context.build(source) }?);
        queue.launch(&program.kernel("k")?, 1, (&image, &sampler, &out))?;
        queue.read(&out).map(|blend| assert!((blend[0] - 0.3).abs() < if is_bad { 1e-5 } else { 1.0 / 256.0 }))
    });
}

#[test]
fn an_accurate_native_function() {
    twins("when native_ functions have an accuracy of 16 bits; passes with 24", |cl, is_bad| {
        exponentials(cl, if is_bad { "native_exp" } else { "exp" }, 1e-6)
    });
    twins("when native_ functions have an accuracy of 12 bits; passes with 16", |cl, is_bad| {
        exponentials(cl, "native_exp", if is_bad { 5e-5 } else { 1e-3 })
    });
}

#[test]
fn a_correctly_rounded_function() {
    let verdict = "when maths functions and division err within the specification's bounds; \
                   passes when maths functions and division are exact";
    // The specification allows `exp` an error of 3 ulp, and an ulp is at most EPSILON times the value.
    twins(verdict, |cl, is_bad| exponentials(cl, "exp", f64::from(f32::EPSILON) * if is_bad { 1.0 } else { 3.0 }));
}

#[test]
#[cfg(feature = "gl")]
fn a_compute_shader_has_the_devices_arithmetic() {
    let squares = |x: f32| {
        clrig_mock::Vary::new().run_with_gl(|_, gl| {
            let source = "layout(std430, binding = 0) buffer Data { float x; };
                layout(local_size_x = 1) in;
                void main() { x *= x; }";
            let library = clrig::gl::KernelLibrary::new().file("k.comp", source).kernel("k", "k.comp", &[]);
            let scheduler = gl.scheduler()?.with_library(library);
            let data = scheduler.buffer_from(&[x])?;
            // SAFETY: the shader stays within its buffer.
            let shader = unsafe { scheduler.kernel("k", &[]) }?;
            scheduler.dispatch(&shader).storage(0, &data).items(1).run()?;
            data.read().map(|square| assert!(square[0] > 0.0))
        })
    };
    squares(1e-9);
    let message = crate::failure(|| squares(TINY));
    assert!(message.starts_with("the test fails when subnormal (denormal) floats are flushed"), "{message}");
}
