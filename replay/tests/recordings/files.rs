//! Files that are cut short, damaged or too large.

use std::fs;

use clrig_replay::internal::{pack, unpack};
use clrig_replay::{Error, Replay};

use crate::{defects, plant, record, replay, squares};

/// The magic words and the format's number.
const HEADER_BYTES: usize = 20;

#[test]
fn a_recording_that_is_cut_anywhere_replays_as_far_as_it_goes() {
    let whole = record(squares);
    for size in (HEADER_BYTES + 1..whole.len()).step_by(97) {
        let report = replay(&whole[..size]);
        assert!(!report.has_failed() && report.to_string().contains("cut short"), "at {size}: {report}");
    }
    assert!(replay(&whole[..whole.len() - 1]).to_string().contains("with 2 launches"));
}

#[test]
fn a_change_of_any_byte_is_noticed_on_opening() {
    let whole = record(squares);
    for at in (HEADER_BYTES..whole.len()).step_by(7) {
        let mut changed = whole.clone();
        changed[at] ^= 4;
        assert!(matches!(Replay::from_bytes(changed), Err(Error::Damaged(_))), "at {at}");
    }
}

#[test]
fn a_change_with_mended_checksums_gives_a_report_or_an_error() {
    let (frames, mut random) = (unpack(&record(squares)).unwrap(), fastrand::Rng::with_seed(3));
    let errors = (0..200).filter(|_| {
        let mut frames = frames.clone();
        let (.., contents) = random.choice(&mut frames).unwrap();
        *random.choice(contents.iter_mut()).unwrap() = random.u8(..);
        let bytes = pack(frames.iter().map(|(process, kind, contents)| (*process, *kind, &contents[..])));
        Replay::from_bytes(bytes).and_then(|replay| replay.memory_limit(1 << 20).run()).is_err()
    });
    assert!((20..180).contains(&errors.count()));
}

#[test]
fn other_files_are_refused_with_the_reason() {
    let refusal = |bytes: &[u8]| Replay::from_bytes(bytes).unwrap_err().to_string();
    assert!(refusal(b"").starts_with("this is not a recording") && refusal(&[7; 99]).starts_with("this is not"));
    assert_eq!(
        refusal(b"clrig recording\n\x02\0\0\0"),
        "the recording has format 2, and needs a later release of clrig"
    );
    let folder = tempfile::tempdir().unwrap();
    assert!(Replay::open(folder.path()).unwrap_err().to_string().ends_with("it is not a regular file"));
    assert!(!replay(b"clrig recording\n\x01\0\0\0").is_complete());
}

#[test]
fn buffers_past_the_limit_on_memory_are_refused() {
    let fill = |context: &clrig::Context, queue: &clrig::Queue| {
        let buffers = (0..4).map(|_| context.buffer::<u8>(1 << 20)).collect::<Result<Vec<_>, _>>()?;
        buffers.iter().try_for_each(|buffer| queue.fill(buffer, 1).map(drop)).and(queue.finish())
    };
    let run = |limit: u64| Replay::from_bytes(record(fill)).unwrap().memory_limit(limit << 10).run();
    assert!(matches!([run(512), run(3072), run(8192)], [Err(Error::TooLarge(_)), Err(Error::TooLarge(_)), Ok(_)]));
}

#[test]
fn a_source_cannot_include_a_file_of_the_machine_that_replays_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "#error the secret").unwrap();
    let include = format!("#include \"{}\"\n", file.path().display());
    let blank = format!("//{}\n", "-".repeat(include.len() - 3));
    // SAFETY: no kernel runs.
    let recording = record(|context, _| unsafe { context.build(&format!("{blank}kernel void k() {{}}")) }.map(drop));
    let report = replay(&plant(&recording, blank.as_bytes(), include.as_bytes()));
    assert!(report.has_failed() && defects(&report).is_empty() && !report.to_string().contains("secret"), "{report}");
}
