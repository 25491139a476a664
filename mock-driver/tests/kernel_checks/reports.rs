//! Compares the text of a report of each kind with `reports.txt`. The module `snapshot` says how to update that file.
//!
//! Some of the facts in that text are also fields of a finding, which the other tests here read.

#[path = "../support/snapshot.rs"]
mod snapshot;

use clrig_mock::{Finding, Kind};

use crate::harness::{Launcher, launch, rendered, run};

/// The bodies of kernels that the harness's usual launcher can run.
const STANDARD: [&str; 18] = [
    "\nout[i + 24] = 2 * data[i];",
    "int last(int *p) { return p[4]; }\n---\nint few[4] = {0};\nout[i] = last(few);",
    "\nglobal int *nothing = 0;\nout[i] = nothing[i];",
    "\nif (i == 3) *(global int2 *)(out + i) = 0;",
    "\nint limit;\nif (i < limit) out[i] = 1;",
    "\nout[i] = fresh[i] + 1;",
    "\nout[i] = n / l;",
    "\nrow[l] = i;\nout[i] = row[63 - l];",
    "\nif (l < 40)\n    barrier(CLK_LOCAL_MEM_FENCE);",
    "\nevent_t e = async_work_group_copy(row, data, n, 0);\nout[i] = row[l];\nwait_group_events(1, &e);",
    "\nfor (uchar j = 0; j < 4 * n; j++)\n    out[i] = j;",
    "\nout[i] = data[i] * 20000000;",
    "\nint bin = (uchar)(data[i] * 2.5f);\nif (bin) out[i] = 1;",
    "\nout[i] = mix(0.0f, 9.0f, i / 100.0f);",
    "\nint best;\nif (i) best = 1;\nout[i] = best;",
    "\nif (i == 0) *(local int4 *)row = 0;",
    "\nint *kept;\n{ int inner = i; kept = &inner; }\nout[i] = *kept;",
    "\nfloat pair[2] = {i, l};\nout[i] = *(int *)pair;",
];

const READ_ONLY: (&str, Launcher) = ("kernel void k(global int *in) {\n*in = 0;\n}", |context, queue, kernel| {
    let input = context.allocator(clrig::MemFlags::READ_ONLY).buffer_from(&[1])?;
    queue.launch(kernel, 1, (&input,))?;
    queue.read(&input)
});

const IMAGE: (&str, Launcher) =
    ("kernel void k(read_only image2d_t in) {\nread_imagei(in, (int2)(1, 2));\n}", |context, queue, kernel| {
        let format = clrig::ImageFormat::new(clrig::ChannelOrder::R, clrig::ChannelType::FLOAT);
        queue.launch(kernel, 1, (&context.image_from(format, [2, 2], &[0f32; 4])?,))?;
        queue.finish().map(|()| Vec::new())
    });

#[test]
fn reports_read_as_recorded() {
    let cases = STANDARD.map(|source| (source, launch as Launcher)).into_iter().chain([READ_ONLY, IMAGE]);
    let reports: Vec<_> = cases.map(|(source, launcher)| rendered(&run(source, true, 0, launcher).1)).collect();
    let text = snapshot::without_host_lines(&reports.join("\n")).replace(".rs:", ".rs");
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernel_checks/reports.txt")].assert_eq(&text);
}

/// A finding's work-item, other work-item, offset and size. The ids are those of the first dimension.
type Facts = (Option<usize>, Option<usize>, Option<i64>, Option<u64>);

fn facts(source: &str, kind: Kind) -> Facts {
    let (_, findings) = run(source, true, 0, launch);
    assert_eq!(Vec::from_iter(findings.iter().map(Finding::kind)), [kind], "{}", rendered(&findings));
    let finding = &findings[0];
    (finding.work_item().map(|id| id[0]), finding.other_work_item().map(|id| id[0]), finding.offset(), finding.size())
}

#[test]
fn an_access_out_of_bounds_gives_its_offset_and_size() {
    // Work-item 104 is the first to pass the 128 ints of `out`.
    assert_eq!(facts("out[i + 24] = 1;", Kind::OutOfBounds), (Some(104), None, Some(128 * 4), Some(4)));
    let before = "if (i == 7) ((global int2 *)out)[-3] = 0;";
    assert_eq!(facts(before, Kind::OutOfBounds), (Some(7), None, Some(-3 * 8), Some(8)));
}

#[test]
fn an_access_through_null_counts_its_offset_from_zero() {
    let source = "global short *nothing = 0; if (i == 9) nothing[i] = 1;";
    assert_eq!(facts(source, Kind::NullPointer), (Some(9), None, Some(9 * 2), Some(2)));
}

#[test]
fn a_race_gives_both_work_items_and_the_bytes_that_they_share() {
    let within_a_group = "if (i == 5) row[3] = 1;\nif (i == 20) out[i] = row[3];";
    assert_eq!(facts(within_a_group, Kind::DataRace), (Some(20), Some(5), Some(3 * 4), Some(4)));
    let between_groups = "if (i == 2 || i == 70) out[10] = i;";
    assert_eq!(facts(between_groups, Kind::DataRace), (Some(70), Some(2), Some(10 * 4), Some(4)));
}

#[test]
fn a_divergent_barrier_gives_a_work_item_that_missed_it() {
    assert_eq!(facts("if (l < 40) barrier(CLK_LOCAL_MEM_FENCE);", Kind::Divergence), (Some(0), Some(40), None, None));
}

#[test]
fn an_uninitialised_result_gives_the_bytes_that_reach_the_host() {
    let source = "if (i == 6 || i == 7) out[i] = fresh[i] + 1;";
    assert_eq!(facts(source, Kind::Uninitialised), (None, None, Some(6 * 4), Some(2 * 4)));
}
