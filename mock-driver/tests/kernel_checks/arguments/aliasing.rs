//! Tests of arguments that share bytes, and of fences on `read_write` images.

use clrig::{ChannelOrder, ChannelType, Context, ImageFormat, Kernel, NdRange, Queue, Result};
use clrig_mock::{Grade, Kind};

use crate::harness::{Launcher, assert_twins, rendered, run};

const FORMAT: ImageFormat = ImageFormat::new(ChannelOrder::R, ChannelType::SIGNED_INT32);

fn range() -> NdRange {
    NdRange::new(64).local(64)
}

fn one_buffer(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let both = context.buffer_from(&[1; 256])?;
    queue.launch(kernel, range(), (&both, &both))?;
    queue.read(&both)
}

fn two_buffers(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let (a, b) = (context.buffer_from(&[1; 256])?, context.buffer_from(&[1; 256])?);
    queue.launch(kernel, range(), (&a, &b))?;
    queue.read(&b)
}

/// `b` starts 128 elements into `a`.
fn sub_buffer(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let whole = context.buffer_from(&[1; 256])?;
    queue.launch(kernel, range(), (&whole, &whole.sub_buffer(128..)?))?;
    queue.read(&whole)
}

/// `b` starts 128 elements into `a`.
fn shared_virtual(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let whole = context.svm::<i32>(256)?;
    queue.launch(kernel, range(), (&whole, &whole.view(128..)?))?.wait().map(|()| Vec::new())
}

fn one_image(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let both = context.image_from(FORMAT, 128, &[1; 128])?;
    queue.launch(kernel, range(), (&both, &both))?;
    queue.read_image(&both)
}

fn two_images(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let (a, b) = (context.image_from(FORMAT, 128, &[1; 128])?, context.image_from(FORMAT, 128, &[1; 128])?);
    queue.launch(kernel, range(), (&a, &b))?;
    queue.read_image(&b)
}

fn image_and_its_buffer(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let buffer = context.buffer_from(&[1; 128])?;
    queue.launch(kernel, range(), (&buffer.image_1d(FORMAT)?, &buffer))?;
    queue.read(&buffer)
}

const RESTRICT: &str = "global int *restrict a, global int *restrict b";
const IMAGES: &str = "read_only image1d_t a, write_only image1d_t b";

fn kernel(parameters: &str, body: &str) -> String {
    format!(
        "typedef struct {{ int x, y; }} Pair;
        int get(global const int *from, int i) {{ return from[i]; }} //!
        int fetch(int i, global const int *from) {{ return get(from + 1, i - 1); }}
        kernel void k({parameters}) {{ int i = get_global_id(0); local int row[64]; {body} }} //!"
    )
}

/// Returns the grade of each finding, all of which must be about aliasing.
fn grades(parameters: &str, body: &str, launcher: Launcher) -> Vec<Grade> {
    let (result, findings) = run(&kernel(parameters, body), false, 0, launcher);
    result.unwrap();
    assert!(findings.iter().all(|finding| finding.kind() == Kind::Aliasing), "{}", rendered(&findings));
    findings.iter().map(|finding| finding.grade()).collect()
}

#[test]
fn bytes_that_one_restrict_pointer_writes_are_out_of_reach_for_another() {
    for body in [
        "a[i] = 2; b[i + 64] = b[BAD ? i : i + 128];",
        "a[i] = 2; b[BAD ? i : i + 64] = 3;",
        "a[i] = 2; b[i + 64] = get(a, i) + (BAD ? fetch(i, b) : fetch(i, a));",
        "a[i] = 2; barrier(CLK_GLOBAL_MEM_FENCE); a[i + 64] = BAD ? b[i ^ 1] : a[i ^ 1];",
        "((global char *)a)[4 * i + 3] = 2; a[i + 64] = ((global short *)b)[2 * i + BAD];",
        "global int *p = b + i; a[i + 64 * BAD] = 2; p += 64; a[i + 128] = *p;",
        "((global Pair *)a)[i] = (Pair){1, 2}; Pair p = ((global Pair *)b)[BAD ? i : i + 64]; a[2 * i] = p.x;",
        "atomic_inc(a + i); a[i + 64] = b[BAD ? i : i + 128];",
        "a[i] = 2; barrier(CLK_GLOBAL_MEM_FENCE); event_t e = async_work_group_copy(row, b + 64 - 64 * BAD, 64, 0); \
         wait_group_events(1, &e);",
    ] {
        assert_twins(Kind::Aliasing, &kernel(RESTRICT, body), one_buffer);
    }
}

#[test]
fn one_restrict_pointer_is_enough_and_none_is_legal() {
    let body = "a[i] = 2; a[i + 64] = b[i];";
    assert_eq!(grades("global int *restrict a, global int *b", body, one_buffer), [Grade::Defect]);
    assert_eq!(grades("global int *a, global const int *restrict b", body, one_buffer), [Grade::Defect]);
    assert_eq!(grades("global int *a, global int *b", body, one_buffer), []);
    assert_eq!(grades(RESTRICT, body, two_buffers), []);
}

#[test]
fn restrict_pointers_may_share_bytes_that_are_only_read() {
    assert_eq!(grades(RESTRICT, "a[i + 64] = a[i] + b[i];", one_buffer), []);
}

#[test]
fn a_pointer_that_changes_its_argument_is_blamed_on_neither() {
    let body =
        "global int *p = a; for (int j = 0; j < 2; j++, p = b) p[i + 64 * j] = 2; a[i + 128] = a[i] + b[i + 64];";
    assert_eq!(grades(RESTRICT, body, one_buffer), []);
}

#[test]
fn sub_buffers_and_shared_virtual_memory_overlap_too() {
    let source = kernel(RESTRICT, "a[i] = a[i + 128 * BAD] = 2; b[i] = 3;");
    assert_twins(Kind::Aliasing, &source, sub_buffer);
    assert_twins(Kind::Aliasing, &source, shared_virtual);
}

#[test]
fn an_update_in_place_is_one_hazard() {
    assert_eq!(grades(RESTRICT, "b[i] = a[i] + 1; b[i + 64] = a[i + 64] + 1;", one_buffer), [Grade::Hazard]);
    assert_eq!(grades("constant int *a, global int *b", "b[i] = a[i] + 1;", one_buffer), [Grade::Hazard]);
}

#[test]
fn constant_memory_does_not_show_the_kernel_s_writes() {
    let source = kernel("constant int *a, global int *b", "b[i] = 2; b[i + 64] = a[BAD ? i : i + 128];");
    assert_twins(Kind::Aliasing, &source, one_buffer);
}

#[test]
fn the_finding_shows_both_accesses_and_the_cure() {
    let (_, findings) = run(&kernel(RESTRICT, "a[i] = 2; a[i + 64] = b[i];"), false, 0, one_buffer);
    let message = "read through argument 1, `b`, of bytes that were written through argument 0, `a`";
    assert_eq!((findings[0].message(), findings[0].variable()), (message, Some("b")));
    assert_eq!(findings[0].locations()[1].label(), "the write");
    assert!(findings[0].notes()[0].contains("`restrict`"));
}

#[test]
fn an_image_is_not_both_source_and_target() {
    let in_place = "write_imagei(b, i, read_imagei(a, i) + 1);";
    assert_eq!(grades(IMAGES, in_place, one_image), [Grade::Defect]);
    assert_eq!(grades("read_write image1d_t a, write_only image1d_t b", in_place, one_image), [Grade::Defect]);
    assert_eq!(grades(IMAGES, "write_imagei(b, i + 64, read_imagei(a, i));", one_image), [Grade::Hazard]);
    assert_eq!(grades(IMAGES, in_place, two_images), []);
    assert_eq!(grades(IMAGES, "write_imagei(b, i, (int4)get_image_width(a));", one_image), []);
    assert_eq!(grades("read_write image1d_t a, read_write image1d_t b", in_place, one_image), []);
}

#[test]
fn an_image_does_not_show_what_is_written_to_its_buffer() {
    let body = "b[i] = 2; b[i] += read_imagei(a, BAD ? i : i + 64).x;";
    assert_twins(Kind::Aliasing, &kernel("read_only image1d_buffer_t a, global int *b", body), image_and_its_buffer);
    let body = "write_imagei(a, i, (int4)2); b[i + 64] += BAD ? b[i] : 1;";
    assert_twins(Kind::Aliasing, &kernel("write_only image1d_buffer_t a, global int *b", body), image_and_its_buffer);
}

#[test]
fn a_pixel_is_read_back_only_after_an_image_fence() {
    let fence = "atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item)";
    for between in [
        format!("if (!BAD) {fence}; int at = i;"),
        format!("if (!BAD || i != 9) {fence}; int at = i;"),
        format!("{fence}; write_imagei(a, i + 64, (int4)3); int at = i + 64 * BAD;"),
        format!("for (int j = 0; j < 100; j++) write_imagei(a, i + 64, (int4)j); if (!BAD) {fence}; int at = i;"),
        "barrier(BAD ? CLK_GLOBAL_MEM_FENCE : CLK_IMAGE_MEM_FENCE); int at = i ^ 1;".into(),
    ] {
        let body = format!("write_imagei(a, i, (int4)2); {between} write_imagei(b, i, read_imagei(a, at));");
        assert_twins(Kind::Aliasing, &kernel("read_write image1d_t a, write_only image1d_t b", &body), two_images);
    }
}
