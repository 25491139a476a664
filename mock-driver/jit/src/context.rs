//! The *context*: the block of memory through which compiled code and the thread that runs it talk to each other.
//!
//! It begins with the fields here, which are given as offsets in bytes. Local memory, the coverage counts and the
//! [`Input`]s follow.

use clrig_compiler::ir::eval::{Implementation, Series};
use clrig_compiler::ir::{AtomicOp, Op, Scalar};
use smallvec::SmallVec;

/// The work-items that run side by side in vector registers, which together are a *gang*.
pub const LANES: usize = 8;
/// A word for each lane.
pub type Row = [u32; LANES];
pub const ROW_BYTES: u32 = size_of::<Row>() as u32;

/// The index in its team of the running gang's first work-item, and the number of work-items in the team.
pub const INDEX: u32 = 0;
pub const ITEMS: u32 = 8;
/// The address of the first gang's frame.
pub const FRAMES: u32 = 16;
/// The address at which each gang goes on in this period, and what identifies the barrier that ends the period.
pub const RESUME: u32 = 24;
pub const TOKEN: u32 = 32;
/// The function that serves a [`Request`], and its first argument.
pub const SERVE: u32 = 40;
pub const WORKER: u32 = 48;
/// A bit for each lane that makes the request.
pub const REQUESTERS: u32 = 56;
/// The [clocks](crate::cell::Clock) of global and of local memory.
pub const BEGAN: [u32; 2] = [64, 72];
pub const NOW: [u32; 2] = [80, 88];
/// The team's first global id along each axis, without the offset.
pub const ORIGIN: [u32; 3] = [96, 104, 112];
/// The rows in which a request's arguments and results are passed. A pointer takes two, for its low and its high word.
pub const EXCHANGE: u32 = 128;
pub const EXCHANGE_ROWS: usize = 34;
pub const HEADER_BYTES: u32 = EXCHANGE + EXCHANGE_ROWS as u32 * ROW_BYTES;

/// The instructions of loops after which compiled code makes a [`Request::Refuel`].
pub const FUEL: u64 = 1 << 16;

/// A private variable has a row of data and then a row of marks for each of its words. A mark's byte is the inverse
/// of the [tag](crate::tag) of the data's byte, and so all ones if that is initialised.
pub const PRIVATE_ROW_BYTES: u32 = 2 * ROW_BYTES;
/// The cells of global memory are kept in pages of `1 << PAGE_SHIFT`.
pub const PAGE_SHIFT: u32 = 10;

/// Positions in a launch's list of objects, in ascending order.
pub type Objects = SmallVec<[u16; 4]>;

/// A number that may differ between the launches of one program. Each has eight bytes of the context.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    Parameter(usize),
    Dimensions,
    GlobalSize(usize),
    GlobalOffset(usize),
    /// The address of an object's first byte.
    Data(u16),
    /// The number of offsets at which an access of this size fits in the object.
    Room(u16, u32),
    /// The offset of an object in its allocation.
    Start(u16),
    /// The address of the table of pages for an object's allocation.
    Pages(u16),
    /// The address of the tag of an object's first byte.
    Tags(u16),
    ImageSize(u16, usize),
    /// The bytes from one value of an image's coordinate to the next.
    ImageStep(u16, usize),
}

/// What one instruction asks of memory, apart from the address.
#[derive(Clone)]
pub struct Access {
    /// The objects that the pointer may lead to.
    pub objects: Objects,
    pub size: u32,
    pub align: u32,
    /// Whether something may write to the objects at the same time. If not, a read cannot race.
    pub is_contended: bool,
}

/// Work that compiled code leaves to its thread. Arguments and results lie in the [`EXCHANGE`] rows, in this order.
pub enum Request {
    /// `(pointer) -> pointer, words..`
    Load(Access),
    /// `(pointer, words..)`
    Store(Access),
    /// `(destination, [source])`: copies bytes, or without a source clears them. `members` has a bit for each word that
    /// is no padding.
    Copy { to: Access, from: Option<Access>, members: u64 },
    /// `(pointer, operands..) -> pointer, old value`, where each value takes two rows.
    Atomic(Access, Atomic),
    /// Gives these rows of the frame's private variables these marks.
    Declare(std::ops::Range<u32>, u32),
    /// `(arguments..) -> result`, where each value takes two rows.
    Compute(Computation),
    /// Says that the fuel has run out, and whether that was in a loop that is seen to count towards a bound.
    Refuel { is_counted: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Atomic {
    pub op: AtomicOp,
    pub ty: Scalar,
    /// Atomics may meet at a variable only if they have one class, since the order of any others could matter.
    pub class: u32,
    /// Whether the order of the work-items matters even then. Each must take effect at once, and in ascending order.
    pub is_ordered: bool,
}

/// A pure operation that has no instructions of its own.
pub enum Computation {
    /// A function of this floating type, with its series, and its implementation for where the series gives a NaN.
    Series(Scalar, Series, Implementation),
    Function(Implementation, usize),
    Other(Op, usize),
}
