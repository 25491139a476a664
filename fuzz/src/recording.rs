//! The reader of recordings, and their replay.

use clrig_mock::Simulator;
use clrig_replay::Replay;
use clrig_replay::internal::{pack, unpack};

/// Opens the input as a recording, replays it, and cuts out its first launch.
pub fn recording(input: &[u8]) {
    let Ok(replay) = Replay::from_bytes(input) else { return };
    let replay = replay.memory_limit(16 << 20).simulator(Simulator::builder().step_budget(20_000).threads(1));
    let Ok(report) = replay.run() else { return };
    assert!(report.to_string().contains("replayed "));
    if let Ok(extract) = replay.extract(1) {
        assert!(extract.c_program().contains("main") && extract.rust_test().contains("fn launch"));
        assert!(Replay::from_bytes(extract.recording()).is_ok());
    }
}

/// Changes a recording. It mostly changes the contents of one frame and seals that again, since a checksum would stop
/// nearly every other change at the door.
pub fn mutate_recording(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let frames = unpack(&data[..size]).ok().filter(|frames| !frames.is_empty() && !seed.is_multiple_of(16));
    let Some(mut frames) = frames else { return libfuzzer_sys::fuzzer_mutate(data, size, most) };
    let [one, other] = [seed >> 8, seed >> 20].map(|bits| bits as usize % frames.len());
    match seed % 16 {
        1 => _ = frames.remove(one),
        2 => frames.insert(other, frames[one].clone()),
        3 => frames.swap(one, other),
        _ => {
            let (used, contents) = (frames[one].2.len(), &mut frames[one].2);
            contents.resize(used + 16, 0);
            let used = libfuzzer_sys::fuzzer_mutate(contents, used, used + 16);
            contents.truncate(used);
        }
    }
    let packed = pack(frames.iter().map(|(process, kind, contents)| (*process, *kind, &contents[..])));
    let size = packed.len().min(most);
    data[..size].copy_from_slice(&packed[..size]);
    size
}
