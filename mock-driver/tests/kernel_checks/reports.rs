//! The text of each kind's report, against `reports.txt`. `UPDATE_SNAPSHOTS=1` rewrites that file.

use crate::harness::{Launcher, launch, rendered, run};

const STANDARD: [&str; 11] = [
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

/// Takes out the line numbers of Rust call sites, which move whenever a test file is edited.
fn without_host_lines(text: &str) -> String {
    let mut parts = text.split(".rs:");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, rest| text + ".rs" + rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':'))
}

#[test]
fn reports_read_as_recorded() {
    let cases = STANDARD.map(|source| (source, launch as Launcher)).into_iter().chain([READ_ONLY, IMAGE]);
    let reports: Vec<_> = cases.map(|(source, launcher)| rendered(&run(source, true, 0, launcher).1)).collect();
    let text = without_host_lines(&reports.join("\n"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernel_checks/reports.txt"), &text).unwrap();
    }
    assert!(text == include_str!("reports.txt"), "the reports are now:\n{text}");
}
