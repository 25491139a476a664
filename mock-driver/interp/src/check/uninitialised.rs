//! Follows uninitialised data through registers, byte by byte.

use std::sync::Arc;

use clrig_compiler::ir::{BinaryOp, Function, Op, Scalar, UnaryOp};
use clrig_compiler::source::Span;
use rustc_hash::FxHashMap;

use crate::defect::Place;
use crate::memory::Taint;

/// What is uninitialised in one lane of a register: a bit for each byte, and above those an index into [`Taints`].
/// Zero for a value that is whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shade(u32);

impl Shade {
    pub const CLEAN: Self = Self(0);

    pub fn from_bits(bits: u64) -> Self {
        Self(bits as u32)
    }

    pub fn bits(self) -> u64 {
        self.0.into()
    }

    pub fn is_clean(self) -> bool {
        self.0 == 0
    }

    pub fn bytes(self) -> u8 {
        self.0 as u8
    }

    /// The same history, in other bytes.
    pub fn in_bytes(self, bytes: u8) -> Self {
        if bytes == 0 { Self::CLEAN } else { Self(self.0 & !0xFF | u32::from(bytes)) }
    }

    /// The bytes of both, with the history of the first that has one.
    pub fn or(self, other: Self) -> Self {
        if self.is_clean() { other } else { self.in_bytes(self.bytes() | other.bytes()) }
    }

    /// `size` of its bytes from byte `from`, moved to byte `to`.
    pub fn moved(self, from: usize, size: usize, to: usize) -> Self {
        self.in_bytes((self.bytes() >> from & all_bytes(size)) << to)
    }

    fn taint(self) -> usize {
        self.0 as usize >> 8
    }
}

/// A bit for each byte of a value of this size.
pub(crate) fn all_bytes(size: usize) -> u8 {
    u8::MAX >> (8 - size)
}

/// The histories that a launch's shades stand for.
#[derive(Debug, Default)]
pub(crate) struct Taints {
    list: Vec<Taint>,
    /// By the address of the origin's name, and the spans of the origin and of the computation.
    known: FxHashMap<(usize, Option<Span>, Option<Span>), u32>,
    /// For each entry that is a plain copy, the first computation on it and the entry for that. Saves a look-up a lane.
    last_computed: Vec<Option<(Span, u32)>>,
}

impl Taints {
    pub fn get(&self, shade: Shade) -> &Taint {
        &self.list[shade.taint()]
    }

    /// A shade with this history in these bytes.
    pub fn shade(&mut self, taint: &Taint, bytes: u8) -> Shade {
        let span = |place: &Option<Place>| place.as_ref().map(|place| place.span);
        let key = (Arc::as_ptr(&taint.origin).addr(), span(&taint.place), span(&taint.computed));
        let index = *self.known.entry(key).or_insert_with(|| {
            self.list.push(taint.clone());
            self.last_computed.push(None);
            self.list.len() as u32 - 1
        });
        Shade(index << 8).in_bytes(bytes)
    }

    /// The shade of something computed here from a value of this shade.
    pub fn computed(&mut self, shade: Shade, span: Span, place: impl FnOnce() -> Place) -> Shade {
        if shade.is_clean() || self.get(shade).computed.is_some() {
            return shade;
        }
        let index = match self.last_computed[shade.taint()] {
            Some((known, index)) if known == span => index,
            _ => self.shade(&Taint { computed: Some(place()), ..self.get(shade).clone() }, 1).taint() as u32,
        };
        self.last_computed[shade.taint()] = Some((span, index));
        Shade(index << 8).in_bytes(shade.bytes())
    }
}

/// Which bytes of a pure operation's result depend on which bytes of its arguments.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Propagation {
    /// All on all.
    Whole,
    /// Each on its own, unless the other operand has this initialised byte there, which settles the result.
    Bytewise(Option<u8>),
    /// Each on itself and those below. An initialised zero settles a product.
    Carry {
        product: bool,
    },
    Shift {
        left: bool,
        signed: bool,
    },
    Rotate,
    /// An integer of this type is cut or extended, which is a kind of copy.
    Resize(Scalar),
    /// The chosen value is copied.
    Select,
}

impl Propagation {
    pub fn of(op: &Op) -> Self {
        match *op {
            Op::Select => Self::Select,
            Op::Function(Function::Rotate, _) => Self::Rotate,
            Op::Convert { from, to, saturate: false, .. } if !from.is_float() && !to.is_float() => Self::Resize(from),
            Op::Unary(UnaryOp::Not, _) => Self::Bytewise(None),
            Op::Binary(op, ty) if !ty.is_float() => match op {
                BinaryOp::And => Self::Bytewise(Some(0)),
                BinaryOp::Or => Self::Bytewise(Some(0xFF)),
                BinaryOp::Xor => Self::Bytewise(None),
                BinaryOp::Add | BinaryOp::Subtract => Self::Carry { product: false },
                BinaryOp::Multiply => Self::Carry { product: true },
                BinaryOp::ShiftLeft => Self::Shift { left: true, signed: false },
                BinaryOp::ShiftRight => Self::Shift { left: false, signed: ty.is_signed() },
                BinaryOp::Divide | BinaryOp::Remainder => Self::Whole,
            },
            _ => Self::Whole,
        }
    }

    /// The shade of a result of `size` bytes, and whether it counts as computed.
    pub fn apply(self, arguments: &[(u64, Shade)], size: usize) -> (Shade, bool) {
        let all = all_bytes(size);
        let any = arguments.iter().fold(Shade::CLEAN, |any, &(_, shade)| any.or(shade));
        if any.is_clean() {
            return (any, false);
        }
        let bytes = match (self, arguments) {
            (Self::Select, &[(condition, Shade::CLEAN), x, y]) => {
                return (if condition != 0 { x.1 } else { y.1 }, false);
            }
            (Self::Resize(from), _) => {
                let sign_unknown = from.is_signed() && any.bytes() >> (from.size() - 1) != 0;
                let extension = if sign_unknown { !all_bytes(from.size()) } else { 0 };
                return (any.in_bytes((any.bytes() | extension) & all), false);
            }
            (Self::Bytewise(Some(settling)), _) => arguments.iter().fold(any.bytes(), |bytes, &(bits, shade)| {
                let settles = (0..size).filter(|&byte| bits.to_le_bytes()[byte] == settling);
                bytes & !(settles.fold(0, |settled, byte| settled | 1 << byte) & !shade.bytes())
            }),
            (Self::Bytewise(None), _) => any.bytes(),
            (Self::Carry { product: true }, _) if arguments.contains(&(0, Shade::CLEAN)) => 0,
            (Self::Carry { .. }, _) => any.bytes() | any.bytes().wrapping_neg(),
            (Self::Shift { left, signed }, &[_, (count, Shade::CLEAN)]) => {
                shifted(any.bytes(), count, size, left, signed)
            }
            (Self::Rotate, &[_, (count, Shade::CLEAN)]) => {
                shifted(any.bytes(), count, size, true, false)
                    | shifted(any.bytes(), count.wrapping_neg(), size, false, false)
            }
            _ => all,
        };
        (any.in_bytes(bytes & all), true)
    }
}

fn shifted(bytes: u8, count: u64, size: usize, left: bool, signed: bool) -> u8 {
    let count = count as usize % (size * 8);
    let sign_unknown = signed && bytes >> (size - 1) != 0;
    let bytes = u32::from(bytes) | if sign_unknown { u32::MAX << size } else { 0 };
    let by = |whole_bytes: usize| if left { bytes << whole_bytes } else { bytes >> whole_bytes };
    (by(count / 8) | by(count.div_ceil(8))) as u8
}
