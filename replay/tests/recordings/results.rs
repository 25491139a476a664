//! What counts as a difference, and how it is told.

use clrig::{Addressing, Context, Filter, ImageFormat, Queue, Result};
use clrig_mock::{DeviceProfile, Simulator};
use clrig_replay::Replay;

use crate::{assert_clean, defects, kernel, plant, record, record_on, replay, squares};

/// Launches `k` over 64 work-items, on a buffer of these values, and reads it.
fn in_place(source: &str, values: &[f32]) -> impl FnOnce(&Context, &Queue) -> Result<()> {
    move |context, queue| {
        let buffer = context.buffer_from(values)?;
        queue.launch(&kernel(context, source, "k")?, 64, (&buffer,))?;
        queue.read(&buffer).map(drop)
    }
}

fn record_with(choices: &str, program: impl FnOnce(&Context, &Queue) -> Result<()>) -> Vec<u8> {
    record_on(Simulator::builder().profile(DeviceProfile::default().choose(choices).unwrap()), program).0
}

#[test]
fn a_planted_byte_is_traced_through_a_copy_to_the_launch_that_wrote_it() {
    let recording = record(squares);
    assert_clean(&recording, "compared 128 bytes in 1 result");
    let report = replay(&plant(&recording, &1600i32.to_ne_bytes(), &1601i32.to_ne_bytes()));
    let [difference] = report.differences() else { panic!("{report}") };
    assert_eq!((difference.launch(), difference.argument()), (Some(2), Some(("square", 1))));
    assert_eq!(difference.element(), Some(["out[40]", "1601", "1600"]));
    assert!(report.has_failed() && !difference.is_explained(), "{report}");
}

#[test]
fn a_planted_byte_that_no_kernel_wrote_is_traced_to_the_write() {
    let recording = record(|context, queue| {
        let buffer = context.buffer::<u8>(8)?;
        queue.write(&buffer, b"abcdefgh")?;
        queue.read(buffer.slice(..6)).map(drop)
    });
    let report = replay(&plant(&recording, b"\x06abcdef", b"\x06abcdeF")).to_string();
    assert!(report.contains("what clEnqueueWriteBuffer wrote came back changed"), "{report}");
    assert!(report.contains("byte 5 was 70 there, and is 102 on the simulator"), "{report}");
}

#[test]
fn an_element_is_named_by_its_members_and_padding_is_left_out() {
    let source = "typedef struct { char tag; float3 speed; } Body;
        kernel void k(global Body *bodies) { int i = get_global_id(0); bodies[i].speed = (float3)(0, i + 0.25f, 0); }";
    let recording = record(|context, queue| {
        let buffer = context.buffer_from(&Vec::from_iter((0..64).map(|i| [[i; 16], [0u8; 16]])))?;
        // SAFETY: the kernel runs on the simulator.
        let kernel = unsafe { context.build(source) }?.kernel("k")?;
        queue.launch(&kernel, 64, (&buffer,))?;
        queue.read(&buffer).map(drop)
    });
    let report = replay(&plant(&recording, &7.25f32.to_ne_bytes(), &8f32.to_ne_bytes()));
    assert_eq!(report.differences()[0].element(), Some(["bodies[7].speed.y", "8.0", "7.25"]));
}

#[test]
fn floats_agree_within_the_tolerance() {
    let recording = record(in_place("kernel void k(global float *p) { p[get_global_id(0)] += 100; }", &counting()));
    let fails = |value: f32, tolerance: Option<f64>| {
        let replay = Replay::from_bytes(plant(&recording, &105.5f32.to_ne_bytes(), &value.to_ne_bytes())).unwrap();
        tolerance.into_iter().fold(replay, Replay::tolerance).run().unwrap().has_failed()
    };
    assert_eq!([105.5001, 105.6, f32::NAN, f32::INFINITY].map(|value| fails(value, None)), [false, true, true, true]);
    assert_eq!([fails(105.5001, Some(0.0)), fails(105.6, Some(1e-2))], [true, false]);
}

fn counting() -> Vec<f32> {
    (0..64).map(|i| i as f32 + 0.5).collect()
}

#[test]
fn another_legal_rounding_is_no_difference() {
    let source = "kernel void k(global float *p) { size_t i = get_global_id(0); p[i] = native_sin(p[i]); }";
    assert_clean(&record_with("native-bits=13", in_place(source, &counting())), "another legal rounding");
    assert!(replay(&record_with("native-bits=4", in_place(source, &counting()))).has_failed());
}

#[test]
fn a_coarse_linear_filter_is_no_difference() {
    let source = "kernel void k(read_only image2d_t image, sampler_t sampler, global float *out) {
        out[get_global_id(0)] = read_imagef(image, sampler, (float2)(0.5f + get_global_id(0) / 77.0f, 0.5f)).x;
    }";
    let blend = |context: &Context, queue: &Queue| {
        let image = context.image_from(ImageFormat::RGBA8, [2, 1], &[[0u8; 4], [255; 4]])?;
        let (sampler, out) = (context.sampler(Addressing::CLAMP_TO_EDGE, Filter::LINEAR)?, context.buffer::<f32>(64)?);
        queue.launch(&kernel(context, source, "k")?, 64, (&image, &sampler, &out))?;
        queue.read(&out).map(drop)
    };
    assert_clean(&record_with("filter-bits=8", blend), "another legal rounding");
    assert!(replay(&record_with("filter-bits=3", blend)).has_failed());
}

#[test]
fn a_result_that_depends_on_the_schedule_is_left_out_and_counted() {
    let source = "kernel void k(global int *next, global int *list) { list[atomic_inc(next)] = get_global_id(0); }";
    let (recording, _) = record_on(Simulator::builder().seed(7), |context, queue| {
        let (next, list) = (context.buffer_from(&[0])?, context.buffer::<i32>(4096)?);
        queue.launch(&kernel(context, source, "k")?, 4096, (&next, &list))?;
        queue.read(&list).map(drop)
    });
    assert_clean(&recording, "16384 bytes left out as depending on the schedule");
}

#[test]
fn bytes_that_nothing_wrote_are_left_out_and_counted() {
    let recording = record(|context, queue| {
        let (buffer, svm) = (context.buffer::<i32>(100)?, context.svm::<i32>(10)?);
        queue.fill(buffer.slice(..25), 1)?;
        queue.fill(svm.slice(..5), 1)?;
        queue.read(&buffer)?;
        queue.map(&svm).map(drop)
    });
    assert_clean(&recording, "320 bytes left out as undefined");
}

#[test]
fn a_defect_explains_the_differences_in_what_is_made_from_its_results() {
    let source = "kernel void k(global int *p) { p[get_global_id(0)] = p[64]; }
        kernel void add(global const int *in, global int *out) { *out = (*in & 0) + 123456789; }";
    let recording = record(|context, queue| {
        let (first, second) = (context.buffer_from(&[0; 64])?, context.buffer::<i32>(1)?);
        queue.launch(&kernel(context, source, "k")?, 1, (&first,))?;
        queue.launch(&kernel(context, source, "add")?, 1, (&first, &second))?;
        queue.read(&second).map(drop)
    });
    let report = replay(&plant(&recording, &123456789i32.to_ne_bytes(), &[1; 4]));
    assert_eq!(defects(&report), ["out-of-bounds"]);
    assert!(report.to_string().contains("the finding `out-of-bounds` at test.cl:1 explains it"), "{report}");
}
