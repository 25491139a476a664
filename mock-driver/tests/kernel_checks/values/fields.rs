//! Tests of the functions on the fields of a word: bit-fields, integer dot products, and AMD's media operations.

use crate::harness::{rendered, run_on};
use crate::sub_groups::device;

twins! {
    OutOfDomain a_field_that_ends_beyond_its_integer "
        out[i] = bitfield_extract_unsigned((uchar)l, l % 8, 1 + BAD); //!"

    OutOfDomain a_constant_field_that_ends_beyond_its_integer "
        out[i] = bitfield_insert(1, 2, 32 + BAD, 0); //!"

    OutOfDomain a_field_whose_end_wraps_round "
        out[i] = bitfield_extract_signed((long2)(l), 2, BAD ? -1 : 62).y; //!"

    Uninitialised a_field_may_be_inserted_into_an_unset_word "
        int word = bitfield_insert(fresh[i], l, 8, 6);
        if (bitfield_extract_unsigned(word, 8, 6 + BAD) == 5) out[i] = 1; //!"

    Uninitialised reversing_moves_the_unset_bits "
        if (bit_reverse(fresh[i] << 4) >> (28 - BAD) & 1) out[i] = 1; //!"

    Uninitialised an_unset_byte_that_is_multiplied_by_zero "
        if (dot_4x8packed_uu_uint(fresh[i] << 24 | l, 1 + (BAD << 24)) == 3) out[i] = 1; //!"
}

fn bytes(word: u32, is_signed: bool) -> [i64; 4] {
    word.to_le_bytes().map(|byte| if is_signed { byte.cast_signed().into() } else { byte.into() })
}

fn dot(x: u32, y: u32, signs: [bool; 2]) -> i64 {
    bytes(x, signs[0]).into_iter().zip(bytes(y, signs[1])).map(|(x, y)| x * y).sum()
}

fn signed_sum(product: i64, sum: u32) -> u32 {
    sum.cast_signed().saturating_add(product as i32) as u32
}

fn sad(x: u32, y: u32, is_masked: bool) -> u32 {
    let pairs = bytes(x, false).into_iter().zip(bytes(y, false));
    pairs.filter(|&(_, y)| y != 0 || !is_masked).map(|(x, y)| x.abs_diff(y) as u32).sum()
}

/// Takes a field bit by bit. Above it, and above the word, a signed field repeats its highest bit.
fn field(word: u32, offset: u32, count: u32, is_signed: bool) -> u32 {
    let count = count.min(32 - offset);
    let is_set = |&bit: &u32| count > 0 && (bit < count || is_signed) && word >> (offset + bit.min(count - 1)) & 1 != 0;
    (0..32).filter(is_set).map(|bit| 1 << bit).sum()
}

/// An expression of the `uint`s `x`, `y` and `z`, and its value.
type Case = (&'static str, fn(u32, u32, u32) -> u32);

const CASES: &[Case] = &[
    ("bit_reverse(x)", |x, _, _| x.reverse_bits()),
    ("bit_reverse((char2)(x)).y", |x, _, _| (x as i8).reverse_bits() as u32),
    ("bit_reverse((ulong)x << 8) >> 24", |x, _, _| x.reverse_bits()),
    ("bitfield_extract_signed(x, y % 17, z % 17)", |x, y, z| field(x, y % 17, z % 17, true)),
    ("bitfield_extract_unsigned((short)x, y % 9, z % 9)", |x, y, z| field(x, y % 9, z % 9, false)),
    ("bitfield_extract_signed((ulong)x, 0, 32) >> 32", |x, _, _| (x.cast_signed() >> 31) as u32),
    ("bitfield_insert(x, y, 0, 32)", |_, y, _| y),
    ("bitfield_insert((uint3)(x), (uint3)(y), z % 25, z % 8).z", |x, y, z| {
        let mask = ((1 << (z % 8)) - 1) << (z % 25);
        x & !mask | y << (z % 25) & mask
    }),
    ("dot(as_char4(x), as_uchar4(y))", |x, y, _| dot(x, y, [true, false]) as u32),
    ("dot_4x8packed_us_int(x, y)", |x, y, _| dot(x, y, [false, true]) as u32),
    ("dot_acc_sat(as_uchar4(x), as_uchar4(y), z)", |x, y, z| z.saturating_add(dot(x, y, [false; 2]) as u32)),
    ("dot_acc_sat_4x8packed_ss_int(x, y, z)", |x, y, z| signed_sum(dot(x, y, [true; 2]), z)),
    ("qcom_dot8_acc(x, y, z)", |x, y, z| signed_sum(dot(x, y, [true, false]), z)),
    ("qcom_udot8_acc(x, y, z)", |x, y, z| z.saturating_add(dot(x, y, [false; 2]) as u32)),
    ("arm_dot(as_char4(x), as_char4(y))", |x, y, _| dot(x, y, [true; 2]) as u32),
    ("arm_dot_acc(as_char4(x), as_char4(y), z)", |x, y, z| z.wrapping_add(dot(x, y, [true; 2]) as u32)),
    ("arm_dot_acc_sat(as_char4(x), as_char4(y), z)", |x, y, z| signed_sum(dot(x, y, [true; 2]), z)),
    ("arm_dot_acc(as_short2(x), as_short2(y), z)", |x, y, z| {
        let product = |shift: u32| (i32::from((x >> shift) as i16) * i32::from((y >> shift) as i16)) as u32;
        z.wrapping_add(product(0)).wrapping_add(product(16))
    }),
    ("popcnt(x)", |x, _, _| x.count_ones()),
    ("amd_pack((float4)(amd_unpack3(x), amd_unpack2(x), amd_unpack1(x), amd_unpack0(x)))", |x, _, _| x.swap_bytes()),
    ("amd_pack((float4)(-3, 300, 1.5f, 2.5f))", |_, _, _| 0x0202_ff00),
    ("amd_bitalign((uint2)(x), (uint2)(y), (uint2)(z)).y", |x, y, z| {
        ((u64::from(x) << 32 | u64::from(y)) >> (z & 31)) as u32
    }),
    ("amd_bytealign(x, y, z)", |x, y, z| ((u64::from(x) << 32 | u64::from(y)) >> ((z & 3) * 8)) as u32),
    ("amd_lerp(x, y, z)", |x, y, z| {
        let [x, y, z] = [x, y, z].map(|word| bytes(word, false));
        u32::from_le_bytes([0, 1, 2, 3].map(|at| ((x[at] + y[at] + z[at] % 2) / 2) as u8))
    }),
    ("amd_sad(x, y, z)", |x, y, z| z.wrapping_add(sad(x, y, false))),
    ("amd_msad(x, y, z)", |x, y, z| z.wrapping_add(sad(x, y, true))),
    ("amd_sadhi(x, y, z)", |x, y, z| z.wrapping_add(sad(x, y, false) << 16)),
    ("amd_sad4((uint4)(x, y, 0, 1), (uint4)(y, z, 0, 3), 5u)", |x, y, z| sad(x, y, false) + sad(y, z, false) + 7),
    ("amd_sadw(x, y, 1u)", |x, y, _| (x >> 16).abs_diff(y >> 16) + (x & 0xffff).abs_diff(y & 0xffff) + 1),
    ("amd_sadd(x, y, z)", |x, y, z| z.wrapping_add(x.abs_diff(y))),
    ("amd_qsad(upsample(z, x), y, 7UL << 48) >> 48", |x, y, z| sad(x >> 24 | z << 8, y, false) + 7),
    ("amd_mqsad(upsample(z, x), y, 0UL)", |x, y, z| sad(x, y, true) | sad(x >> 8 | z << 24, y, true) << 16),
    ("amd_bfm(x, y)", |x, y, _| ((1 << (x & 31)) - 1) << (y & 31)),
    ("amd_bfe(x, y, z)", |x, y, z| field(x, y & 31, z & 31, false)),
    ("amd_bfe((int)x, y, z)", |x, y, z| field(x, y & 31, z & 31, true)),
    ("amd_min3(x, y, z)", |x, y, z| x.min(y).min(z)),
    ("amd_max3((int)x, (int)y, (int)z)", |x, y, z| (x as i32).max(y as i32).max(z as i32) as u32),
    ("amd_median3((float)(x % 99), (float)(y % 99), (float)(z % 99))", |x, y, z| {
        let mut sorted = [x % 99, y % 99, z % 99];
        sorted.sort_unstable();
        sorted[1]
    }),
];

#[test]
fn each_function_gives_what_its_specification_says() {
    const EDGES: [u32; 6] = [0, u32::MAX, 0x7fff_ffff, 0x8000_0000, 0x8080_8080, 0x00ff_0020];
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || if random.bool() { random.u32(..) } else { EDGES[random.usize(..EDGES.len())] };
    let arguments = Vec::from_iter((0..3 * 512).map(|_| word()));
    for (expression, expected) in CASES {
        let source = format!(
            "kernel void k(global int *out, global uint *in) {{
                uint i = get_global_id(0), x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2];
                out[i] = {expression};
            }}"
        );
        let (result, findings) = run_on(device(16), "", &source, false, |context, queue, kernel| {
            let out = context.buffer::<i32>(arguments.len() / 3)?;
            queue.launch(kernel, arguments.len() / 3, (&out, &context.buffer_from(&arguments)?))?;
            queue.read(&out)
        });
        assert!(findings.is_empty(), "{}", rendered(&findings));
        for (got, &[x, y, z]) in result.unwrap().into_iter().zip(arguments.as_chunks().0) {
            assert_eq!(got as u32, expected(x, y, z), "{expression} of {x:#x}, {y:#x} and {z:#x}");
        }
    }
}
