//! Writes the frames of one process.

use std::io::{self, Write};

use clrig::raw::Entry;
use rustc_hash::FxHashMap;

use super::{CHUNK_BYTES, Call, Data, FORMAT, Item, Kind, MAGIC, MOST_CONTENT_BYTES, Site, checksum, digest};

/// Data of up to this size is stored in its item.
const LONGEST_SHORT: usize = 64;
/// Items are written once they have this many bytes, if not before.
const MOST_HELD_BYTES: usize = 64 << 10;

/// The first failure to write is kept, and nothing is written after it.
pub struct Writer<W> {
    pub out: W,
    pub process: u32,
    pub error: Option<io::Error>,
    /// The items that are not written yet.
    held: Vec<u8>,
    chunks: FxHashMap<u128, u32>,
    functions: FxHashMap<Entry, u32>,
    sites: FxHashMap<Site, u32>,
    calls: u64,
}

/// Gives the bytes with which every recording begins.
fn header() -> Vec<u8> {
    [&MAGIC[..], &FORMAT.to_le_bytes()].concat()
}

fn frame(process: u32, kind: u8, contents: &[u8]) -> Vec<u8> {
    let body = [&[kind][..], &(contents.len() as u32).to_le_bytes(), &lz4_flex::block::compress(contents)].concat();
    let head = [(body.len() as u32).to_le_bytes(), process.to_le_bytes()].concat();
    [&head[..], &checksum(&head), &checksum(&body), &body].concat()
}

/// Makes a recording of frames that are each given by their process, their kind and their contents. With
/// [`unpack`](super::unpack), it lets a test change a recording and keep its checksums right.
pub fn pack<'a>(frames: impl IntoIterator<Item = (u32, u8, &'a [u8])>) -> Vec<u8> {
    let frames = frames.into_iter().flat_map(|(process, kind, contents)| frame(process, kind, contents));
    header().into_iter().chain(frames).collect()
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, process: u32) -> Self {
        let (error, held, chunks, functions, sites, calls) = Default::default();
        Self { out, process, error, held, chunks, functions, sites, calls }
    }

    pub fn write_header(&mut self) {
        self.write(&header());
    }

    fn write(&mut self, bytes: &[u8]) {
        if self.error.is_none() {
            self.error = self.out.write_all(bytes).err();
        }
    }

    /// Writes the chunks of some bytes, unless they have been written before.
    pub fn data(&mut self, bytes: &[u8]) -> Data {
        if bytes.len() <= LONGEST_SHORT {
            return Data::Short(bytes.into());
        }
        let number_of = |chunk| {
            let next = self.chunks.len() as u32;
            let number = *self.chunks.entry(digest(chunk)).or_insert(next);
            if number == next {
                self.write(&frame(self.process, Kind::Chunk as u8, chunk));
            }
            number
        };
        Data::Chunks(bytes.chunks(CHUNK_BYTES).map(number_of).collect())
    }

    pub fn function(&mut self, entry: Entry) -> u32 {
        let next = self.functions.len() as u32;
        let number = *self.functions.entry(entry).or_insert(next);
        if number == next {
            self.item(&Item::Function(entry.name().into()));
        }
        number
    }

    pub fn site(&mut self, site: &Site) -> u32 {
        self.sites.get(site).copied().unwrap_or_else(|| {
            self.item(&Item::Site(site.clone()));
            self.sites.insert(site.clone(), self.sites.len() as u32);
            self.sites.len() as u32 - 1
        })
    }

    /// Adds a call, and gives its number.
    pub fn call(&mut self, call: Call) -> u64 {
        self.item(&Item::Call(call));
        self.calls += 1;
        self.calls - 1
    }

    pub fn item(&mut self, item: &Item) {
        let bytes = postcard::to_allocvec(item).expect("an item has nothing that cannot be encoded");
        if bytes.len() > MOST_CONTENT_BYTES {
            self.flush();
            self.error.get_or_insert_with(|| io::Error::other("the arguments of one call have more than 1 MiB"));
        } else if self.held.len() + bytes.len() > MOST_HELD_BYTES {
            self.flush();
        }
        self.held.extend(bytes);
    }

    /// Hands the items to the system, so that they outlast a crash of the process.
    pub fn flush(&mut self) {
        if !self.held.is_empty() {
            self.write(&frame(self.process, Kind::Items as u8, &self.held));
            self.held.clear();
        }
    }
}
