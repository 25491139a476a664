//! One launch, cut out of a recording. The command's tests compile and run its C program.

use clrig::{Addressing, Filter, ImageFormat, Local};
use clrig_replay::Replay;

use crate::{assert_clean, defects, kernel, plant, record, replay, squares};

fn alone(recording: &[u8], launch: u64) -> Vec<u8> {
    Replay::from_bytes(recording).unwrap().extract(launch).unwrap().recording()
}

#[test]
fn launches_are_listed_by_number() {
    let replay = Replay::from_bytes(record(squares)).unwrap();
    assert_eq!(replay.launches().unwrap(), [(1, "count".into(), vec![64]), (2, "square".into(), vec![64])]);
    assert_eq!(replay.extract(3).unwrap_err().to_string(), "there is no launch 3; the recording has 2");
}

#[test]
fn a_launch_has_the_inputs_that_earlier_launches_made_and_keeps_its_difference() {
    let recording = record(squares);
    assert_clean(&alone(&recording, 2), "with 1 launch");
    let report = replay(&alone(&plant(&recording, &1600i32.to_ne_bytes(), &1601i32.to_ne_bytes()), 2));
    assert_eq!(report.differences()[0].element(), Some(["out[40]", "1601", "1600"]));
}

#[test]
fn a_launch_keeps_its_defect() {
    let report = replay(&alone(include_bytes!("samples/smooth.clrig"), 1));
    assert_eq!((defects(&report), report.differences().len()), (vec!["data-race"], 1));
}

#[test]
fn a_launch_keeps_its_image_and_its_sampler() {
    assert_clean(&alone(include_bytes!("samples/tour.clrig"), 3), "compared 128 bytes");
}

#[test]
fn no_result_is_expected_of_two_pointers_into_one_allocation() {
    let source = "kernel void k(global int *a, global int *b) { *a = 1; *b = 2; }";
    let recording = record(|context, queue| {
        let svm = context.svm::<i32>(2)?;
        queue.launch(&kernel(context, source, "k")?, 1, (&svm, &svm.view(1..)?))?.wait()
    });
    let test = Replay::from_bytes(recording).unwrap().extract(1).unwrap().rust_test();
    assert!(test.contains("static OUTPUTS: &[Run] = &[\n];"), "{test}");
}

/// The Rust test that the next function extracts, which runs as one of these.
mod extracted {
    include!("../../src/extract/launch.rs.txt");
    include!("samples/tables.rs.txt");
}

#[test]
fn the_rust_test_has_each_kind_of_argument_and_its_source_stays_text() {
    let source = r#"// "quoted", \ and */ é
        kernel void k(read_only image2d_t image, sampler_t sampler, local int *unused, int step, global float *out,
                      global int *none) { out[0] += step + read_imagef(image, sampler, (int2)(1, 0)).x; }"#;
    let recording = record(|context, queue| {
        let image = context.image_from(ImageFormat::RGBA8, [2, 1], &[[0u8; 4], [255; 4]])?;
        let (sampler, out) = (context.sampler(Addressing::CLAMP, Filter::NEAREST)?, context.buffer_from(&[2f32; 64])?);
        let arguments = (&image, &sampler, Local::<i32>::new(4), 3, &out.sub_buffer(32..)?, clrig::Null);
        queue.launch(&kernel(context, source, "k")?, 1, arguments)?.wait()
    });
    let test = Replay::from_bytes(recording).unwrap().extract(1).unwrap().rust_test();
    let tables = &test[test.find("static LAUNCH").unwrap()..test.find("\nfn text").unwrap()];
    expect_test::expect_file!["samples/tables.rs.txt"].assert_eq(tables);
}
