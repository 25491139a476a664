//! Machine instructions over as many registers as are wanted, in the order in which they will lie in memory.
//!
//! A scalar register has 64 bits, and an operation on 32 clears the rest. A vector register has a word for each lane.

mod builder;
mod tidy;
pub mod vex;

pub use builder::Code;
use vex::Vex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    None,
    Register(u32),
    /// A scalar constant.
    Number(u64),
    /// A vector with this word in each lane.
    Splat(u32),
    /// Any other constant vector, by its position in [`Code::tables`].
    Table(u32),
    /// The scalar at this offset in the [context](crate::context).
    Field(u32),
    /// The address of the context, and that of the running gang's private variables.
    Context,
    Frame,
}

/// A vector in which every lane is true, and one in which none is.
pub const ALL: Operand = Operand::Splat(u32::MAX);
pub const ZEROS: Operand = Operand::Splat(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// Where the code goes when it meets anything that the interpreter might report.
pub const GIVE_UP: Label = Label(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarOp {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftSign,
    /// The divisor must not be 0, nor -1 if it `is_signed`.
    Divide {
        is_signed: bool,
        gives_remainder: bool,
    },
}

/// A comparison of two scalars. Each has the number that x86 gives it, and its opposite differs in the lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Below = 2,
    NotBelow = 3,
    Equal = 4,
    NotEqual = 5,
    NotAbove = 6,
    Above = 7,
    Less = 12,
    NotLess = 13,
    NotGreater = 14,
    Greater = 15,
}

/// A question about two vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overlap {
    /// Both have the sign bit in some lane.
    Some,
    None,
    /// The first lacks a bit that the second has.
    Lacking,
}

/// An operation. The `bool` of a scalar one says that it works on 64 bits. An address is the sum of the first two
/// operands and the operation's constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Move,
    Scalar(ScalarOp, bool),
    /// An operation on signed numbers that gives up if it overflows.
    Checked(ScalarOp, bool),
    /// Widens a scalar of this many bytes to 64 bits, with its sign or without.
    Extend(u8, bool),
    /// Gives the position of the lowest bit that is set.
    LowestBit,
    /// Gives 1 if the condition holds, and otherwise 0.
    Set(Condition, bool),
    /// `(condition, then, otherwise)`
    Choose,
    /// Reads or writes a scalar of this many bytes.
    Load(u8, i32),
    Store(u8, i32),
    /// Adds the third operand to the 64 bits at an address.
    Increase(i32),

    Vector(Vex),
    /// Repeats a scalar of 32 or 64 bits throughout a vector, or takes the first such scalar out of one.
    Repeat(bool),
    First(bool),
    /// Gives a bit for each lane that has its sign bit, or the number of such lanes.
    Signs,
    CountSigns,
    LoadVector(Vex, i32),
    /// Writes this many of a vector's first bytes.
    StoreVector(u8, i32),
    /// `(address, mask, words)`
    StoreMasked,
    /// `(address, offsets, mask)`: reads a word for each lane of the mask, and gives zero in the others.
    Gather(i32),

    Label(Label),
    Jump(Label),
    JumpIf(Condition, bool, Label),
    JumpIfLanes(Overlap, Label),
    /// Takes the operand from the fuel, and jumps if that has run out.
    Burn(Label),
    Refill,
    /// Makes the [request](crate::context::Request) with this number, and gives up if it fails.
    Call(u32),
    /// Lets the team's other gangs run to the same point. The operands are then added to the two clocks.
    Meet,
    /// Ends the gang, and goes on with the next or else ends the team.
    Finish,
    /// Begins or ends code that seldom runs. It is moved out of the way, so nothing may fall into it or out of it. Such
    /// code may be within other such code.
    Cold(bool),
    /// Begins or ends the code of a loop.
    Loop(bool),
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    pub to: Operand,
    pub from: [Operand; 3],
}

impl Instruction {
    /// Lists the registers that are read.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        self.from.into_iter().filter_map(Operand::register)
    }
}

impl Operand {
    pub fn register(self) -> Option<usize> {
        if let Self::Register(register) = self { Some(register as usize) } else { None }
    }
}
