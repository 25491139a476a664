//! Tests of what Arm and Qualcomm add to sub-groups and to vectors.

use clrig::{Context, Kernel, NdRange, Queue};
use clrig_mock::Kind;

use super::{assert_twins, results};
use crate::harness::launch;

fn assert_gives(source: &str, expected: impl Fn(i32) -> i32) {
    assert_eq!(results(source, launch), Vec::from_iter((0..128).map(expected)), "{source}");
}

#[test]
fn sixteen_work_items_multiply_two_matrices() {
    let product = |i: i32, term: fn(i32, i32) -> i32| -> i32 {
        (0..4).map(|k| term(i / 4 * 4 + k, i / 16 * 16 + 4 * k + i % 4)).sum::<i32>() + 7
    };
    assert_gives("out[i] = arm_matrix_multiply((float)i, 5.0f - i, 7.0f);", |i| product(i, |a, b| a * (5 - b)));
    let of_bytes = "out[i] = arm_matrix_multiply((char4)(i, -1, 2, 0), (char4)(-i, i, 3, 9), 7);";
    assert_gives(of_bytes, |i| product(i, |a, b| -a * b - b + 6));
    assert_twins(Kind::Divergence, "if (l < 16 - BAD) out[i] = arm_matrix_multiply(1.0f, 1.0f, 0.0f);", launch);
}

#[test]
fn half_a_wave_has_64_work_items_and_a_full_one_128() {
    for (width, size) in [("half", 64), ("full", 128)] {
        let source = format!(
            "__attribute__((qcom_reqd_sub_group_size(\"{width}\"), qcom_wave_pair_mode(1)))
            kernel void k(global int *out) {{ out[get_global_id(0)] = sub_group_reduce_add(1); }}"
        );
        let sums = results(&source, |context, queue, kernel| {
            let out = context.buffer::<i32>(256)?;
            queue.launch(kernel, NdRange::new(256).local(256), (&out,))?;
            queue.read(&out)
        });
        assert_eq!(sums, [size; 256]);
    }
}

#[test]
fn a_vector_may_have_32_components() {
    let source = "#pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable
        ---
        int32 wide = ((global int32 *)data)[1], copies[2] = {(int32)(0), wide};
        wide.hi.lo += (int8)(1000);
        wide = wide * 2 - copies[n / 64];
        out[i] = wide.sg + wide.sv + wide.s1 + sizeof wide;";
    assert_gives(source, |_| (48 + 2000) + 63 + 33 + 128);
}

#[test]
fn a_load_into_constant_memory_reaches_whichever_work_items_are_active() {
    let source = "kernel void k(global int *out, constant int4 *weights __attribute__((sub_group_uniform)),
                                constant int4 *cache __attribute__((max_constant_size((256))))) {
        int i = get_global_id(0), at = qcom_get_physical_sub_group_id() * 2;
        if (i % 16 == 0) return;
        qcom_sub_group_constant_load4(cache, weights, at, i / 16, 2);
        qcom_sub_group_sync(QCOM_CLK_CONST_LOAD_SYNC);
        out[i] = cache[at + 1 + BAD].y + 1;
    }";
    let launch = |context: &Context, queue: &Queue, kernel: &Kernel| {
        let (out, cache) = (context.buffer_from(&[0; 128])?, context.buffer::<i32>(64)?);
        queue.launch(
            kernel,
            NdRange::new(128).local(64),
            (&out, &context.buffer_from(&Vec::from_iter(0..64))?, &cache),
        )?;
        queue.read(&out)
    };
    assert_eq!(results(source, launch), Vec::from_iter((0..128).map(|i| if i % 16 == 0 { 0 } else { i / 16 * 4 + 6 })));
    assert_twins(Kind::Uninitialised, source, launch);
}
