//! Reads a recording, which may be cut short, damaged or hostile.
//!
//! Opening it checks every frame and notes where each one is. Items and data are then read as they are needed, so the
//! memory that a replay takes does not grow with the size of the data in the file.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clrig::raw::Entry;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CHUNK_BYTES, Data, FORMAT, FRAME_HEAD_BYTES, HEADER_BYTES, Id, Item, Kind, MAGIC, MOST_CONTENT_BYTES};
use super::{Site, checksum};
use crate::error::{Error, Result, damaged};

const MOST_PROCESSES: usize = 10_000;
const MOST_DEVICES: usize = 64;
/// The most bytes that are kept in all of the names, sites and profiles, and of the lists of the sources' chunks.
const MOST_TABLE_BYTES: usize = 256 << 20;
/// What one entry of such a table is taken to need, besides its bytes in the file.
const ENTRY_BYTES: usize = 128;
/// A body may be a little longer than contents that do not compress.
const MOST_BODY_BYTES: usize = MOST_CONTENT_BYTES + (MOST_CONTENT_BYTES >> 6);

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

pub struct Recording {
    path: PathBuf,
    source: Mutex<Box<dyn Source>>,
    /// The processes, in the order of their first frames.
    pub processes: Vec<Process>,
    /// Whether the file ends within a frame.
    pub is_torn: bool,
}

/// What must be known of a process before its first call is replayed.
#[derive(Default)]
pub struct Process {
    pub program: String,
    pub has_ended: bool,
    pub functions: Vec<Entry>,
    pub sites: Vec<Site>,
    pub devices: Vec<(Id, String)>,
    pub sources: FxHashMap<Id, Data>,
    pub retracted: FxHashSet<u64>,
    /// The number of the last call that each thread made.
    pub last_calls: FxHashMap<u32, u64>,
    pub calls: u64,
    /// The calls that launch kernels, with those that are retracted.
    pub launches: u64,
    /// Where the frames of items are in the file.
    frames: Vec<u64>,
    chunks: Vec<u64>,
}

struct Frame {
    process: u32,
    kind: u8,
    size: usize,
    body: Vec<u8>,
}

impl Frame {
    fn contents(&self) -> Result<Vec<u8>> {
        let mut contents = vec![0; self.size];
        match lz4_flex::block::decompress_into(&self.body[5..], &mut contents) {
            Ok(size) if size == self.size => Ok(contents),
            _ => damaged("a frame does not decompress"),
        }
    }

    /// Gives each item with the number of its bytes.
    fn items(&self) -> Result<Vec<(Item, usize)>> {
        let (contents, mut items) = (self.contents()?, Vec::new());
        let mut rest = &contents[..];
        while !rest.is_empty() {
            let Ok((item, after)) = postcard::take_from_bytes(rest) else { return damaged("an item cannot be read") };
            items.push((item, rest.len() - after.len()));
            rest = after;
        }
        Ok(items)
    }
}

/// Gives the process, the kind and the contents of each frame, as [`pack`](super::pack) takes them.
pub fn unpack(bytes: &[u8]) -> Result<Vec<(u32, u8, Vec<u8>)>> {
    let (recording, mut at, mut frames) = (Recording::of_bytes(bytes.into())?, HEADER_BYTES as u64, Vec::new());
    while let Some(frame) = recording.frame(at)? {
        at += (FRAME_HEAD_BYTES + frame.body.len()) as u64;
        frames.push((frame.process, frame.kind, frame.contents()?));
    }
    Ok(frames)
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a pipe might never end, and a replay reads its file more than once.
        let opened = path.metadata().and_then(|file| match file.is_file() {
            true => File::open(path),
            false => Err(io::Error::other("it is not a regular file")),
        });
        let file = opened.map_err(|cause| Error::File { path: path.into(), cause })?;
        Self::new(path.into(), Box::new(BufReader::with_capacity(512, file)))
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::new("the recording".into(), Box::new(Cursor::new(bytes)))
    }

    fn new(path: PathBuf, source: Box<dyn Source>) -> Result<Self> {
        let mut recording = Self { path, source: source.into(), processes: Vec::new(), is_torn: false };
        let header = recording.bytes(0, HEADER_BYTES)?;
        let format = header.strip_prefix(MAGIC).and_then(|rest| rest.try_into().ok()).ok_or(Error::NotARecording)?;
        match u32::from_le_bytes(format) {
            FORMAT => recording.survey().map(|()| recording),
            0 => damaged("its format has the number 0"),
            later => Err(Error::LaterFormat(later)),
        }
    }

    fn survey(&mut self) -> Result {
        let (mut at, mut positions, mut kept) = (HEADER_BYTES as u64, FxHashMap::default(), 0);
        while let Some(frame) = self.frame(at)? {
            let position = *positions.entry(frame.process).or_insert(self.processes.len());
            if position == MOST_PROCESSES {
                return Err(Error::Unusable(format!("the recording has more than {MOST_PROCESSES} processes")));
            }
            self.processes.resize_with(self.processes.len().max(position + 1), Process::default);
            let process = &mut self.processes[position];
            if frame.kind == Kind::Chunk as u8 {
                process.chunks.push(at);
            } else {
                process.frames.push(at);
                for (item, size) in frame.items()? {
                    kept += usize::from(process.note(item)?) * (size + ENTRY_BYTES);
                }
            }
            if kept > MOST_TABLE_BYTES {
                let limit = MOST_TABLE_BYTES >> 20;
                return Err(Error::Unusable(format!("the recording has more than {limit} MiB of names and places")));
            }
            at += (FRAME_HEAD_BYTES + frame.body.len()) as u64;
        }
        self.is_torn = !self.bytes(at, 1)?.is_empty();
        Ok(())
    }

    /// Reads as many of these bytes as the file has.
    fn bytes(&self, at: u64, size: usize) -> Result<Vec<u8>> {
        let (source, mut bytes) = (&mut *self.source.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
        bytes.reserve_exact(size);
        let read = source.seek(SeekFrom::Start(at)).and_then(|_| source.take(size as u64).read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|cause| Error::File { path: self.path.clone(), cause })
    }

    /// Reads and checks a frame. It gives `None` if the file ends before the frame does.
    fn frame(&self, at: u64) -> Result<Option<Frame>> {
        let head = self.bytes(at, FRAME_HEAD_BYTES)?;
        let &[length, process, of_head, of_body] = head.as_chunks().0 else { return Ok(None) };
        let length = u32::from_le_bytes(length) as usize;
        if checksum(&head[..8]) != of_head || length > MOST_BODY_BYTES {
            return damaged(format!("no frame begins at byte {at}"));
        }
        let body = self.bytes(at + FRAME_HEAD_BYTES as u64, length)?;
        if body.len() < length {
            return Ok(None);
        }
        let &[kind, ref size @ ..] = body.first_chunk::<5>().unwrap_or(&[u8::MAX; 5]);
        let size = u32::from_le_bytes(*size) as usize;
        let most = [MOST_CONTENT_BYTES, CHUNK_BYTES].get(usize::from(kind)).copied();
        if checksum(&body) != of_body || most.is_none_or(|most| size > most) {
            return damaged(format!("the frame at byte {at} is not as it was written"));
        }
        Ok(Some(Frame { process: u32::from_le_bytes(process), kind, size, body }))
    }

    fn known_frame(&self, at: u64) -> Result<Frame> {
        self.frame(at)?.map_or_else(|| damaged("the file has been cut while it was in use"), Ok)
    }

    /// Calls `visit` with each item of a process, for as long as it gives `true`.
    pub fn for_each_item(&self, process: &Process, mut visit: impl FnMut(Item) -> Result<bool>) -> Result {
        for &at in &process.frames {
            for (item, _) in self.known_frame(at)?.items()? {
                if !visit(item)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Reads some data, unless it has more than `most` bytes.
    pub fn data(&self, process: &Process, data: &Data, most: u64) -> Result<Vec<u8>> {
        let numbers = match data {
            Data::Short(bytes) => return Ok(bytes.clone()),
            Data::Chunks(numbers) => numbers,
        };
        let (mut bytes, whole) = (Vec::new(), numbers.len().saturating_sub(1) * CHUNK_BYTES);
        if whole as u64 >= most || bytes.try_reserve_exact(whole + CHUNK_BYTES.min(2 * whole)).is_err() {
            return Err(Error::TooLarge(most));
        }
        for &number in numbers {
            let Some(&at) = process.chunks.get(number as usize) else { return damaged("some data is missing") };
            bytes.extend(self.known_frame(at)?.contents()?);
        }
        Ok(bytes)
    }
}

impl Process {
    /// Takes in an item, and tells whether anything of it is kept.
    fn note(&mut self, item: Item) -> Result<bool> {
        match item {
            Item::Start(program) => self.program = printable(&program),
            Item::Function(name) => match Entry::from_name(&name).filter(|entry| Entry::ALL.contains(entry)) {
                Some(entry) => self.functions.push(entry),
                None => return damaged(format!("it calls {:.80}, which this release does not know", printable(&name))),
            },
            Item::Site(Site { function, file, line, address }) => {
                let [function, file, address] = [function, file, address].map(|text| text.as_deref().map(printable));
                self.sites.push(Site { function, file, line, address });
            }
            Item::Device { .. } if self.devices.len() == MOST_DEVICES => {
                return Err(Error::Unusable(format!("a process has more than {MOST_DEVICES} devices")));
            }
            Item::Device { id, profile } => self.devices.push((id, profile)),
            Item::Source { program, text } => _ = self.sources.insert(program, text),
            Item::Failed { retracted: Some(call), .. } | Item::Retracted(call) => _ = self.retracted.insert(call),
            Item::Call(call) => {
                self.launches += u64::from(super::launches(self.function(call.function)?));
                self.calls += 1;
                return Ok(self.last_calls.insert(call.thread, self.calls - 1).is_none());
            }
            other => {
                self.has_ended |= matches!(other, Item::End);
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn function(&self, number: u32) -> Result<Entry> {
        self.functions.get(number as usize).map_or_else(|| damaged("a call has no function"), |&entry| Ok(entry))
    }

    /// Gives the name of the first device.
    pub fn device_name(&self) -> String {
        let mut lines = self.devices.iter().flat_map(|(_, profile)| profile.lines());
        lines
            .find_map(|line| line.split_once("CL_DEVICE_NAME "))
            .map_or("no device".into(), |(_, name)| printable(name))
    }
}

/// Makes a text from the file fit for one line of a terminal.
pub fn printable(text: &str) -> String {
    text.chars().take(1000).map(|character| if character.is_control() { ' ' } else { character }).collect()
}
