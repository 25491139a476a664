//! The file of a recording, format 1.
//!
//! It has a [header](MAGIC), and then *frames*. Each process of a run appends whole frames, so the file is usable
//! wherever it ends. A frame begins with four little-endian words: the length of its body, a number for its process, a
//! checksum of those two words, and a checksum of the body. The checksums are the low bits of XXH3-128.
//!
//! The body is one byte for its [`Kind`], the length of its contents as a word, and the contents as an LZ4 block. They
//! are either [`Item`]s in the encoding of `postcard`, or a *chunk* of data. A process numbers its chunks from 0 and
//! writes no chunk twice.
//!
//! A recording names functions, and gives their arguments in the order of C. So it does not depend on how clrig numbers
//! them. Variants may be added at the ends of the enums here, but nothing else may change within one format.

mod read;
mod write;

use serde::{Deserialize, Serialize};

pub use read::{Process, Recording, printable, unpack};
pub use write::{Writer, pack};

/// The first bytes of the file. The number of the format follows, as a little-endian word.
const MAGIC: &[u8; 16] = b"clrig recording\n";
const FORMAT: u32 = 1;
const HEADER_BYTES: usize = MAGIC.len() + 4;
const FRAME_HEAD_BYTES: usize = 16;

/// Data is cut into chunks of this size, of which only the last may be shorter.
const CHUNK_BYTES: usize = 256 << 10;
/// The most bytes that a frame's contents may have.
const MOST_CONTENT_BYTES: usize = 1 << 20;

/// The size of the page from whose start the `skew` of a [`Value::Host`] counts.
pub const PAGE_BYTES: usize = 4096;

/// What a frame holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Items = 0,
    Chunk = 1,
}

/// The number that stands for an object or for a block of the host's memory. None has the number 0.
pub type Id = u64;

/// One thing that happened in a process.
#[derive(Debug, Serialize, Deserialize)]
pub enum Item {
    /// The process has made its first call. This is the name of its program.
    Start(String),
    /// The next number of a function stands for the function that has this name.
    Function(String),
    /// The next number of a site stands for this one.
    Site(Site),
    /// A device is about to be used for the first time. Its profile is in the form of `clinfo --raw`.
    Device { id: Id, profile: String },
    /// A program is to be created from this text, which is its source with the headers in it.
    Source { program: Id, text: Data },
    /// A call. The calls of a process are numbered from 0.
    Call(Call),
    /// A call has failed. If it had been written already, it is `retracted`.
    Failed { function: u32, site: Option<u32>, code: i32, log: String, retracted: Option<u64> },
    /// The host has written a block.
    Put { block: Id, data: Data },
    /// The command of a call that [is followed](Call::is_followed) has ended, and the host could then see these blocks.
    Done { call: u64, seen: Vec<(Id, Data)> },
    /// The last memory object over a block has been released.
    Drop(Id),
    /// The host has asked for an event's status.
    Polled { event: Id, is_complete: bool },
    /// The host has asked to be called when an event is complete.
    Awaited(Id),
    /// That call has come.
    CalledBack(Id),
    /// The process has done something that cannot be recorded, so nothing after this can be replayed.
    Gap(String),
    /// The process has come to its end.
    End,
    /// The call that has this number was only an [attempt](Call::has_failed), and has returned.
    Retracted(u64),
    /// The host has been given a binary of this program, which has this digest. If any process loads that binary later,
    /// a replay loads its own driver's in its place.
    Binary { program: Id, digest: u128 },
}

/// One call of a function.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Call {
    pub function: u32,
    pub site: Option<u32>,
    pub thread: u32,
    /// A value for each parameter.
    pub arguments: Vec<Value>,
    /// The object or the block that the call gave, or 0.
    pub result: Id,
    /// Whether the call is a build that failed, or an *attempt*: a call that is given a released object, and so may
    /// never return. An attempt has only its numbers and its objects. No other call that fails is kept.
    pub has_failed: bool,
    /// Whether the call's command gets an [`Item::Done`] once the host knows that it has ended.
    pub is_followed: bool,
}

/// An argument.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    /// A null pointer, or something that a replay does without, such as a callback.
    Null,
    /// A number, or what the call stored through a pointer to one.
    Number(u64),
    /// An array of numbers, or the numbers in a struct.
    Numbers(Vec<u64>),
    /// An object that the call takes, or the event that it gives.
    Object(Id),
    Objects(Vec<Id>),
    /// Bytes that the driver reads during the call.
    Bytes(Data),
    /// An array of texts or of binaries.
    Arrays(Vec<Data>),
    /// Memory of the host's that is no part of any block, with what it holds if the driver reads it. It becomes a new
    /// `block` unless that is 0, and its address is `skew` bytes past the start of a page.
    Host {
        block: Id,
        skew: u16,
        data: Option<Data>,
    },
    /// An address at an offset in a block.
    Within(Id, u64),
    /// An array of such addresses.
    AllWithin(Vec<(Id, u64)>),
}

/// Some bytes. Those of a box in memory are stored without the gaps between its rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Data {
    Short(Vec<u8>),
    Chunks(Vec<u32>),
}

/// The place in the program at which a call was made.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// For code that has no line, its library and its offset there.
    pub address: Option<String>,
}

pub fn digest(bytes: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(bytes)
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    (digest(bytes) as u32).to_le_bytes()
}

/// Whether a call of this function has a number among the launches.
pub fn launches(entry: clrig::raw::Entry) -> bool {
    use clrig::raw::Entry::{EnqueueCommandBuffer, EnqueueNdRangeKernel, EnqueueTask};
    matches!(entry, EnqueueNdRangeKernel | EnqueueTask | EnqueueCommandBuffer)
}
