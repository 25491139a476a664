//! Tests of Intel's block reads and writes, with sub-groups of 16.

use clrig::{ChannelOrder, ChannelType, Context, ImageFormat, Kernel, NdRange, Queue, Result};
use clrig_mock::Kind;

use super::{assert_twins, results};
use crate::harness::launch;

const WORDS: &str = "global uint *from = (global uint *)data + i / 16 * 16, *to = (global uint *)out + i / 16 * 16;";

#[test]
fn a_block_in_a_buffer_is_strided_by_the_size_of_the_sub_group() {
    let read = results("out[i] = intel_sub_group_block_read4((global uint *)data + 1).z;", launch);
    assert_eq!(read, Vec::from_iter((0..128).map(|i| 1 + 2 * 16 + i % 16)));
    let bytes = results("out[i] = intel_sub_group_block_read_uc2((global uchar *)data + 4).y;", launch);
    assert_eq!(bytes, Vec::from_iter((0..128).map(|i| if i % 4 == 0 { 5 + i % 16 / 4 } else { 0 })));
    let written = results(
        "if (i < 16)
            intel_sub_group_block_write8((global uint *)out, (uint8)(0, 1, 2, 3, 4, 5, 6, 7) * 100 + (uint)i);",
        launch,
    );
    assert_eq!(written, Vec::from_iter((0..128).map(|at| at / 16 * 100 + at % 16)));
}

#[test]
fn the_rules_of_a_block_in_a_buffer_are_checked() {
    for (kind, body) in [
        (Kind::OutOfBounds, "out[i] = intel_sub_group_block_read(from + BAD);"),
        (Kind::Misaligned, "if (i < 16) intel_sub_group_block_write(to + 4 - BAD, 1);"),
        (Kind::Misaligned, "out[i] = intel_sub_group_block_read_us((global ushort *)data + 2 - BAD);"),
        (Kind::Divergence, "if (l < 16 - BAD) out[i] = intel_sub_group_block_read(from);"),
        (Kind::Divergence, "out[i] = intel_sub_group_block_read((global uint *)data + BAD * l);"),
        (Kind::DataRace, "intel_sub_group_block_write(BAD ? (global uint *)out : to, i);"),
        (Kind::Uninitialised, "if (intel_sub_group_block_read(BAD ? (global uint *)fresh : from)) out[i] = 1;"),
    ] {
        assert_twins(kind, &format!("{WORDS} {body}"), launch);
    }
}

#[test]
fn a_block_needs_a_full_sub_group_of_the_required_size() {
    let source = "__attribute__((intel_reqd_sub_group_size(8 << 2 * BAD))) kernel void k(global uint *out) {
        intel_sub_group_block_write(out + get_sub_group_id() * 8, get_max_sub_group_size());
    }";
    let launch = |context: &Context, queue: &Queue, kernel: &Kernel| {
        let out = context.buffer_from(&[0u32; 24])?;
        queue.launch(kernel, NdRange::new(24).local(24), (&out,))?;
        Ok(queue.read(&out)?.into_iter().map(u32::cast_signed).collect())
    };
    assert_eq!(results(source, launch), [8; 24]);
    assert_twins(Kind::Divergence, source, launch);
}

/// Runs one sub-group on two images of 4 rows of 64 bytes, whose pixels have `N` bytes. Each byte of `in` holds its
/// number. It returns the 16 values in `got`, and then the bytes of `out`.
fn on_images<const N: usize>(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let format = match N {
        1 => ImageFormat::new(ChannelOrder::R, ChannelType::UNSIGNED_INT8),
        4 => ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNORM_INT8),
        _ => ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNSIGNED_INT16),
    };
    let numbers = Vec::from_iter(0..=255u8);
    let input = context.image_from(format, [64 / N, 4], numbers.as_chunks::<N>().0)?;
    let (out, got) =
        (context.image_from(format, [64 / N, 4], &vec![[0u8; N]; 256 / N])?, context.buffer_from(&[0; 16])?);
    queue.launch(kernel, NdRange::new(16).local(16), (&input, &out, &got))?;
    Ok(queue.read(&got)?.into_iter().chain(queue.read_image(&out)?.concat().into_iter().map(i32::from)).collect())
}

fn with_images(body: &str) -> String {
    format!(
        "kernel void k(read_only image2d_t in, write_only image2d_t out, global int *got) {{
            int i = get_global_id(0); {body}
        }}"
    )
}

#[test]
fn a_block_in_an_image_is_read_by_bytes_and_clamped_by_words() {
    let word = |first: i32| i32::from_le_bytes([0, 1, 2, 3].map(|byte| (first + byte) as u8));
    for (call, expected) in [
        (
            "intel_sub_group_block_read2(in, (int2)(0, 1)).y",
            (|i, word| word(128 + 4 * i)) as fn(i32, &dyn Fn(i32) -> i32) -> i32,
        ),
        ("intel_sub_group_block_read(in, (int2)(-8, -1))", |i, word| word(4 * (i - 2).max(0))),
        ("intel_sub_group_block_read4(in, (int2)(8, 2)).w", |i, word| word(192 + 4 * (i + 2).min(15))),
        ("intel_sub_group_block_read_us(in, (int2)(3, 0))", |i, word| word(3 + 2 * i) & 0xffff),
        ("intel_sub_group_block_read_ul(in, (int2)(0, 0)) >> 32", |i, word| word(4 * (2 * i + 1).min(15))),
    ] {
        let got = results(&with_images(&format!("got[i] = {call};")), on_images::<4>);
        assert_eq!(got[..16], Vec::from_iter((0..16).map(|i| expected(i, &word))), "{call}");
    }
}

#[test]
fn a_block_in_an_image_is_written_by_bytes_and_dropped_outside() {
    let source = with_images("intel_sub_group_block_write_us2(out, (int2)(40, 3), (ushort2)(0x0201, 9));");
    let expected = Vec::from_iter((0..256).map(|byte| if byte >= 192 + 40 { 1 + byte % 2 } else { 0 }));
    assert_eq!(results(&source, on_images::<4>)[16..], expected);
}

#[test]
fn the_rules_of_a_block_in_an_image_are_checked() {
    let read = "int value = intel_sub_group_block_read(in, (int2)(4, 0)); if (i < 15 + BAD) got[i] = value;";
    assert_twins(Kind::ImageBounds, &with_images(read), on_images::<1>);
    assert_twins(
        Kind::ImageBounds,
        &with_images("intel_sub_group_block_write(out, (int2)(4 * BAD, 0), i);"),
        on_images::<1>,
    );
    assert_twins(
        Kind::Misaligned,
        &with_images("intel_sub_group_block_write(out, (int2)(4 - BAD, 0), i);"),
        on_images::<4>,
    );
    assert_twins(
        Kind::Divergence,
        &with_images("got[i] = intel_sub_group_block_read(in, (int2)(0, BAD * i));"),
        on_images::<4>,
    );
    assert_twins(
        Kind::ImageMismatch,
        &with_images("if (BAD) got[i] = intel_sub_group_block_read(in, (int2)(0));"),
        on_images::<8>,
    );
}
