//! The vector instructions of AVX2, FMA and F16C that the tier uses, each with its encoding.

/// Which operands an instruction has, and where each goes in its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Unary,
    Binary,
    /// The result goes where the encoding usually has the source.
    Narrowing,
    /// A shift by a constant, with this extension of the opcode.
    Shift(u8),
    /// `(otherwise, then, mask)`
    Blend,
    /// `(x, y, z)`, where the result replaces `z`.
    Fused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vex {
    /// The implied prefix: 0 for none, and 1, 2 or 3 for `66`, `F3` or `F2`.
    pub prefix: u8,
    /// The opcode's map: 1, 2 or 3 for `0F`, `0F38` or `0F3A`.
    pub map: u8,
    pub opcode: u8,
    pub is_wide: bool,
    pub form: Form,
    /// The constant that follows the operands, if the instruction has one.
    pub immediate: Option<u8>,
}

impl Vex {
    pub const fn new(prefix: u8, map: u8, opcode: u8, form: Form) -> Self {
        Self { prefix, map, opcode, is_wide: false, form, immediate: None }
    }

    pub const fn with(self, immediate: u8) -> Self {
        Self { immediate: Some(immediate), ..self }
    }

    pub const fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }
}

const fn binary(map: u8, opcode: u8) -> Vex {
    Vex::new(1, map, opcode, Form::Binary)
}

const fn unary(map: u8, opcode: u8) -> Vex {
    Vex::new(1, map, opcode, Form::Unary)
}

pub const ADD: Vex = binary(1, 0xFE);
pub const SUBTRACT: Vex = binary(1, 0xFA);
pub const MULTIPLY: Vex = binary(2, 0x40);
/// The 64-bit products of the even lanes, as unsigned and as signed numbers.
pub const MULTIPLY_EVEN: [Vex; 2] = [binary(1, 0xF4), binary(2, 0x28)];
pub const AND: Vex = binary(1, 0xDB);
/// `!x & y`
pub const AND_NOT: Vex = binary(1, 0xDF);
pub const OR: Vex = binary(1, 0xEB);
pub const XOR: Vex = binary(1, 0xEF);
pub const EQUAL: Vex = binary(1, 0x76);
/// A comparison of signed numbers.
pub const GREATER: Vex = binary(1, 0x66);
/// The lesser and the greater, of unsigned and of signed numbers.
pub const MINIMUM: [Vex; 2] = [binary(2, 0x3B), binary(2, 0x39)];
pub const MAXIMUM: [Vex; 2] = [binary(2, 0x3F), binary(2, 0x3D)];
/// Shifts by a count in each lane. A count of 32 or more shifts all the bits out.
pub const SHIFT_LEFT: Vex = binary(2, 0x47);
pub const SHIFT_RIGHT: Vex = binary(2, 0x45);
pub const SHIFT_SIGN: Vex = binary(2, 0x46);
/// Moves each odd lane to the even one below it.
pub const ODD_LANES: Vex = Vex::new(1, 1, 0x73, Form::Shift(2)).with(32);

/// Within each half, these interleave the lower or the upper lanes of two vectors, one lane or two at a time.
pub const ZIP: [Vex; 2] = [binary(1, 0x62), binary(1, 0x6A)];
pub const ZIP_PAIRS: [Vex; 2] = [binary(1, 0x6C), binary(1, 0x6D)];
/// Within each half, these take the even or the odd lanes of one vector and then of the other.
pub const UNZIP: [Vex; 2] =
    [Vex::new(0, 1, 0xC6, Form::Binary).with(0x88), Vex::new(0, 1, 0xC6, Form::Binary).with(0xDD)];
/// These join the lower or the upper halves of two vectors.
pub const HALVES: [Vex; 2] = [binary(3, 0x46).with(0x20), binary(3, 0x46).with(0x31)];
/// Picks pairs of lanes, by two bits of the constant for each.
pub const PICK_PAIRS: Vex = unary(3, 0x00).wide();
/// Takes from the second vector the lanes whose bits are set in the constant.
pub const MIX_LANES: Vex = binary(3, 0x02);
pub const BLEND: Vex = Vex::new(1, 3, 0x4A, Form::Blend);
/// Within each half, these narrow words to 16 bits, and those to 8.
pub const PACK_WORDS: Vex = binary(2, 0x2B);
pub const PACK_SHORTS: Vex = binary(1, 0x67);

/// These read a whole vector, eight bytes or shorts that they widen, or 4, 8 or 16 bytes that they repeat.
pub const LOAD: Vex = Vex::new(2, 1, 0x6F, Form::Unary);
pub const WIDEN_BYTES: Vex = unary(2, 0x31);
pub const WIDEN_SHORTS: Vex = unary(2, 0x33);
pub const REPEAT_WORD: Vex = unary(2, 0x58);
pub const REPEAT_PAIR: Vex = unary(2, 0x59);
pub const REPEAT_HALF: Vex = unary(2, 0x5A);

/// An operation on `float`s, and the same on `double`s.
pub type Floating = [Vex; 2];

const fn floating(opcode: u8, form: Form) -> Floating {
    [Vex::new(0, 1, opcode, form), Vex::new(1, 1, opcode, form)]
}

pub const FLOAT_ADD: Floating = floating(0x58, Form::Binary);
pub const FLOAT_MULTIPLY: Floating = floating(0x59, Form::Binary);
pub const FLOAT_SUBTRACT: Floating = floating(0x5C, Form::Binary);
pub const FLOAT_DIVIDE: Floating = floating(0x5E, Form::Binary);
/// These give the first argument if it is less, or greater, and otherwise the second.
pub const FLOAT_LESSER: Floating = floating(0x5D, Form::Binary);
pub const FLOAT_GREATER: Floating = floating(0x5F, Form::Binary);
pub const SQUARE_ROOT: Floating = floating(0x51, Form::Unary);
/// The constant is the predicate.
pub const FLOAT_COMPARE: Floating = floating(0xC2, Form::Binary);
/// The constant is the rounding mode.
pub const ROUND: Floating = [unary(3, 0x08), unary(3, 0x09)];
pub const FUSED: Floating = [Vex::new(1, 2, 0xB8, Form::Fused), Vex::new(1, 2, 0xB8, Form::Fused).wide()];

pub const INT_TO_FLOAT: Vex = Vex::new(0, 1, 0x5B, Form::Unary);
pub const FLOAT_TO_INT: Vex = Vex::new(2, 1, 0x5B, Form::Unary);
/// These convert between a vector and the lower half of another.
pub const FLOAT_TO_DOUBLE: Vex = Vex::new(0, 1, 0x5A, Form::Unary);
pub const DOUBLE_TO_FLOAT: Vex = unary(1, 0x5A);
pub const HALF_TO_FLOAT: Vex = unary(2, 0x13);
/// The constant is the rounding mode.
pub const FLOAT_TO_HALF: Vex = Vex::new(1, 3, 0x1D, Form::Narrowing);
