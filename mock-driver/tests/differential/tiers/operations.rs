//! Runs each operation by itself on edge cases, many of which are outside its domain.

use clrig::{Context, NdRange};
use clrig_mock::{Builder, DeviceProfile, Simulator};
use fastrand::Rng;

use crate::build_with;
use crate::generator::{SCALARS, Type, value};
use crate::kernels::seeds;
use crate::tally::Tally;

const INEXACT: &str = "native-bits=10,maths=loose,subnormals=flushed,multiply-add=fused";
const ITEMS: usize = 11;
/// The launches of each kernel. In all but the first, only one work-item has an edge case.
const LAUNCHES: usize = 6;

const OF_INTEGERS: &str = "x + y; x - y; x * y; x / y; x % y; -x; ~x; x << y; x >> y; x & y; x | y; x ^ y; x < y; \
    x >= y; x == y; !x; z ? x : y; min(x, y); max(x, y); clamp(x, y, z); abs(x); abs_diff(x, y); add_sat(x, y); \
    sub_sat(x, y); hadd(x, y); rhadd(x, y); mul_hi(x, y); mad_hi(x, y, z); rotate(x, y); clz(x); popcount(x); ctz(x); \
    x / 8; x % 8; x / 7; x * 4; x + 1; x - 1; x >> 33; x << 32; \
    ((T2)(x, y) + (T2)(z)).y; ((T2)(x, y) * (T2)(z)).x; (-(T2)(x, y)).x";
const OF_FLOATS: &str = "x + y; x - y; x * y; x / y; -x; x < y; x >= y; x != y; x * y + z; mad(x, y, z); fma(x, y, z); \
    sqrt(x); rsqrt(x); fabs(x); floor(x); ceil(x); trunc(x); rint(x); round(x); min(x, y); fmax(x, y); clamp(x, y, z); \
    step(x, y); mix(x, y, z); smoothstep(x, y, z); copysign(x, y); isnan(x); isinf(x); isfinite(x); signbit(x); \
    length((T2)(x, y)); normalize((T3)(x, y, z)).y; exp(x); log(x); sin(x); cos(x); pow(x, y); tan(x); acos(x); \
    sinh(x); cbrt(x); hypot(x, y); fmod(x, y); ldexp(x, 3); ilogb(x); degrees(x); radians(x)";
const OF_FLOAT: &str =
    "half_sin(x); native_powr(x, y); native_exp(x); native_divide(x, y); fast_normalize((T2)(x, y)).x";

/// Returns a kernel for each expression over the type `T`. A NaN is stored as 1, since its bits are left open.
fn source(ty: &str, expressions: &[String]) -> String {
    let kernel = |(index, expression): (usize, &String)| {
        format!(
            "kernel void k{index}(global const ulong *in, global ulong *out, int shared) {{
                global const S *own = (global const S *)(in + 3 * get_global_id(0)), *all = (global const S *)in;
                T x = FIRST[0], y = own[8 / sizeof(S)], z = own[16 / sizeof(S)];
                union {{ ulong bits; __typeof__({expression}) value; }} result = {{0}};
                result.value = {expression};
                out[get_global_id(0)] = result.value != result.value ? 1 : result.bits;
            }}\n"
        )
    };
    let stored = if ty == "half" { "float" } else { ty };
    let kernels: String = expressions.iter().enumerate().map(kernel).collect();
    format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef {stored} S; typedef {ty} T; typedef {ty}2 T2; typedef {ty}3 T3;\n{kernels}"
    )
}

fn expressions(ty: Type) -> Vec<String> {
    let mut all = Vec::from_iter(if ty.is_float() { OF_FLOATS } else { OF_INTEGERS }.split("; ").map(String::from));
    for to in SCALARS {
        let modes: &[&str] = if to.is_float() { &["", "_rtz"] } else { &["", "_sat", "_rte", "_sat_rtn"] };
        all.extend(modes.iter().map(|mode| format!("convert_{to}{mode}(x)")));
    }
    all.extend(["convert_half(x)", "convert_half_rtp(x)"].map(String::from));
    all
}

fn outputs(context: &Context, source: &str, options: &str, kernels: usize, ty: Type, seed: u64) -> Vec<Vec<u64>> {
    let (program, queue) = (build_with(context, source, options).unwrap(), context.queue().unwrap());
    let mut random = Rng::with_seed(seed);
    let plain = |number: u8| match (ty.is_float(), ty.bits) {
        (false, _) => number.into(),
        (true, 32) => (f32::from(number) / 4.0).to_bits().into(),
        (true, _) => (f64::from(number) / 4.0).to_bits(),
    };
    let mut launch = |(index, turn): (usize, usize)| {
        let (items, odd_one) = (if turn % 3 == 2 { 1 } else { ITEMS }, random.usize(..ITEMS));
        let is_edge = |at: usize| turn == 0 || at / 3 == odd_one % items;
        let inputs = Vec::from_iter(
            (0..3 * items).map(|at| if is_edge(at) { value(ty, &mut random) } else { plain(1 + at as u8 % 3) }),
        );
        let (inputs, out) = (context.buffer_from(&inputs).unwrap(), context.buffer::<u64>(items).unwrap());
        queue.launch(&program.kernel(&format!("k{index}")).unwrap(), NdRange::new(items), (&inputs, &out, 0)).unwrap();
        queue.read(&out).unwrap()
    };
    (0..kernels).flat_map(|index| (0..LAUNCHES).map(move |turn| (index, turn))).map(&mut launch).collect()
}

fn compare(settings: &Builder, options: &str, name: &str, ty: Type, expressions: &[String]) {
    let mut tally = Tally::default();
    for seed in seeds(1) {
        // A first argument that all work-items share takes other paths.
        let options = format!("{options} -D FIRST={}", ["own", "all"][(seed as usize + ty.bits as usize / 8) % 3 / 2]);
        for few in expressions.chunks(if seed == 0 { expressions.len() } else { 1 }) {
            let (source, case) = (source(name, few), format!("{name} {few:?} with `{options}` and seed {seed}"));
            tally.compare(settings, &[(true, 1)], &case, |context| {
                outputs(context, &source, &options, few.len(), ty, seed)
            });
        }
    }
    tally.assert_compiled(50);
}

#[test]
fn each_operation_on_integers_is_the_same_when_compiled() {
    for ty in SCALARS.into_iter().filter(|ty| !ty.is_float()) {
        let mut all = expressions(ty);
        all.extend(["mul24(x, y)", "mad24(x, y, z)"].into_iter().filter(|_| ty.bits == 32).map(String::from));
        // These lie just beside a tie, so they would be wrong if they were rounded to `double` first.
        let ties = ["", "-"].map(|sign| format!("(float)({sign}((T)0x1000001 << (38 - (y & 15)) | x & 1))"));
        all.extend(ties.into_iter().filter(|_| ty.bits == 64));
        compare(&Simulator::builder(), "-cl-std=CL3.0", &ty.to_string(), ty, &all);
    }
}

#[test]
fn each_floating_operation_is_the_same_when_compiled() {
    let [.., single, double] = SCALARS;
    for (name, ty) in [("half", single), ("float", single), ("double", double)] {
        compare(&Simulator::builder(), "", name, ty, &expressions(ty));
    }
}

#[test]
fn each_floating_operation_is_the_same_when_compiled_for_an_inexact_device() {
    let ([.., single, _], mut all) = (SCALARS, Vec::from_iter(OF_FLOATS.split("; ").map(String::from)));
    all.extend(OF_FLOAT.split("; ").map(String::from));
    let profile = DeviceProfile::default().choose(INEXACT).unwrap();
    for options in ["", "-cl-fast-relaxed-math"] {
        compare(&Simulator::builder().profile(profile.clone()), options, "float", single, &all);
    }
}
