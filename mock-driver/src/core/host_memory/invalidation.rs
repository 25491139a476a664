//! Finds the bytes that the host leaves unwritten in a mapping with `CL_MAP_WRITE_INVALIDATE_REGION`.
//!
//! The map fills the region with a *marker*, and the words that still hold it at the unmap were not written. They
//! become uninitialised, so a kernel that uses them is reported as for any such data. The host may write a byte of the
//! marker by chance, so only whole words count, and bytes that may be the host's own get the benefit of the doubt.

use std::ops::Range;

use clrig_interp::POISON;
use rustc_hash::FxHashMap;

use crate::core::base::Region;
use crate::core::object::MemOperand;
use crate::core::order::{Command, MemorySpace};
use crate::report::{Finding, HostCall, Kind};

const WORD: usize = 4;
/// A word that is no common number, and has no common byte.
const MARKER: [u8; WORD] = [0xD3, 0xA5, 0xC9, 0xB7];
/// Data of more bytes than this may well have a lone word that equals the marker.
const SMALL: usize = 4096;
/// A run of unwritten words of at least this many bytes is no padding between fields that were written.
const LONG_RUN: usize = 64;

/// Fills bytes that start at this offset or address with the marker.
pub fn fill_with_marker(position: usize, bytes: &mut [u8]) {
    let mut filled = bytes.len().min(WORD);
    for (index, byte) in bytes[..filled].iter_mut().enumerate() {
        *byte = MARKER[(position + index) % WORD];
    }
    while filled < bytes.len() {
        let more = filled.min(bytes.len() - filled);
        bytes.copy_within(..more, filled);
        filled += more;
    }
}

/// Gives the positions of the runs of words that still hold the marker, in bytes that start at `position`.
pub fn marked_runs(position: usize, bytes: &[u8]) -> Vec<Range<usize>> {
    let skipped = (position.wrapping_neg() % WORD).min(bytes.len());
    let (words, first) = (bytes[skipped..].as_chunks::<WORD>().0, position + skipped);
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, _) in words.iter().enumerate().filter(|(_, word)| **word == MARKER) {
        let start = first + index * WORD;
        match runs.last_mut() {
            Some(run) if run.end == start => run.end += WORD,
            _ => runs.push(start..start + WORD),
        }
    }
    let may_be_chance = bytes.len() > SMALL && runs.len() < 3 + (bytes.len() >> 26);
    runs.retain(|run| {
        !may_be_chance || run.len() > WORD || run.start == first || run.end == first + words.len() * WORD
    });
    runs
}

/// Gives the bytes of a run that are surely unwritten. A short field at the start of a word may match the marker, so
/// such a word is represented by its last byte.
pub fn surely_unwritten(run: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let doubtful = if run.len() < LONG_RUN { run.clone() } else { run.start..run.start + WORD };
    let rest = Some(doubtful.end..run.end).filter(|rest| !rest.is_empty());
    doubtful.step_by(WORD).map(|word| word + WORD - 1..word + WORD).chain(rest)
}

/// A word of a memory object that held data until a map discarded it.
struct LostWord {
    offset: usize,
    /// What the word reads as until something writes it.
    remains: [u8; WORD],
    call: HostCall,
}

/// For each allocation on the device, the latest loss of data to a mapping that was not written in full.
#[derive(Default)]
pub struct Losses(FxHashMap<MemorySpace, LostWord>);

impl Losses {
    /// Stores the bytes of a mapping that `call` invalidated, and counts those that are unwritten as uninitialised.
    pub fn write_back(&mut self, to: &MemOperand, bytes: &[u8], call: HostCall) {
        let (mut memory, mut word, mut lost) = (to.storage.memory(), [0; WORD], None);
        for (row, packed) in to.region.paired(Region::linear(0..bytes.len())) {
            let runs = marked_runs(row.start, &bytes[packed.clone()]);
            let mut held_data = |offset: &usize| {
                memory.read(*offset, &mut word);
                word[WORD - 1] != POISON
            };
            lost = lost.or_else(|| runs.iter().map(|run| run.start).find(&mut held_data));
            memory.write(row.start, &bytes[packed]);
            for unwritten in runs.into_iter().flat_map(surely_unwritten) {
                memory.forget(unwritten);
            }
        }
        if let Some(offset) = lost {
            memory.read(offset, &mut word);
            self.0.insert(to.storage.space(), LostWord { offset, remains: word, call });
        }
    }

    /// Gives a hazard if this command hands the host bytes that were lost. The host may or may not go on to use them.
    #[inline]
    pub fn check_read(&self, from: &MemOperand, command: &Command) -> Option<Finding> {
        let LostWord { offset, remains, call } = *self.0.get(&from.storage.space())?;
        from.region.rows().find(|row| row.contains(&offset))?;
        let mut word = [0; WORD];
        from.storage.memory().read(offset, &mut word);
        (word == remains).then(|| {
            let (byte, label) = (offset - from.origin, from.label);
            let message = format!("{command} reads byte {byte} of {label}, whose data an invalidating map discarded");
            Finding::on_host(Kind::Uninitialised, &format!("{} read after it was discarded", label.noun), message)
                .hazard()
                .at_bytes(Some(byte), None)
                .of_command(command)
                .also(left_unwritten(call), call)
                .note("this is harmless only if the host ignores those bytes; to keep them, map with CL_MAP_WRITE")
                .involving(label)
        })
    }

    pub fn forget(&mut self, space: MemorySpace) {
        self.0.remove(&space);
    }
}

/// Words the note that names the map.
pub fn left_unwritten(call: HostCall) -> String {
    format!("it was mapped with CL_MAP_WRITE_INVALIDATE_REGION by {call}, and the host did not write all of it")
}
