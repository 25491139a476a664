//! Moves a gang's values to and from *rows*: vectors that have one word of each lane's access.

use smallvec::SmallVec;

use super::Emitter;
use super::value::{Value, Words};
use crate::code::Operand::{self, Context, Splat};
use crate::code::{ALL, Op, ZEROS, vex};
use crate::context::{EXCHANGE, LANES, ROW_BYTES};

pub type Rows = SmallVec<[Operand; 4]>;
pub type Values = SmallVec<[Value; 4]>;

/// The sum of two scalars and a constant.
#[derive(Clone, Copy)]
pub struct Address(pub Operand, pub Operand, pub i32);

impl Address {
    pub fn plus(self, bytes: u32) -> Self {
        Self(self.0, self.1, self.2 + bytes as i32)
    }
}

/// What a store writes.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub rows: &'a [Operand],
    /// The rows' bits that are undefined, which only a private variable may be given.
    pub undefined: Option<&'a [Operand]>,
}

/// Returns the bits of an access that lie in its word with this index.
pub fn bits_in_word(size: u32, word: u32) -> Operand {
    Splat(u32::MAX >> (32 - 8 * (size - 4 * word).min(4)))
}

impl Emitter<'_> {
    pub fn load_vector(&mut self, op: vex::Vex, Address(base, index, offset): Address) -> Operand {
        self.code.fresh(Op::LoadVector(op, offset), true, &[base, index])
    }

    pub fn store_vector(&mut self, size: u32, Address(base, index, offset): Address, vector: Operand) {
        self.code.effect(Op::StoreVector(size as u8, offset), &[base, index, vector]);
    }

    pub fn load_scalar(&mut self, size: u32, Address(base, index, offset): Address) -> Operand {
        self.code.fresh(Op::Load(size as u8, offset), false, &[base, index])
    }

    pub fn store_scalar(&mut self, size: u32, Address(base, index, offset): Address, scalar: Operand) {
        self.code.effect(Op::Store(size as u8, offset), &[base, index, scalar]);
    }

    pub fn exchange(row: usize) -> Address {
        Address(Context, Operand::None, (EXCHANGE + row as u32 * ROW_BYTES) as i32)
    }

    pub fn pass_row(&mut self, row: usize, vector: Operand) {
        self.store_vector(ROW_BYTES, Self::exchange(row), vector);
    }

    /// Puts a value in two rows of the exchange.
    pub fn pass(&mut self, row: usize, value: Value, is_wide: bool) {
        let Words { low, high, .. } = self.words(value, is_wide);
        self.pass_row(row, low);
        self.pass_row(row + 1, high);
    }

    pub fn exchanged(&mut self, row: usize) -> Operand {
        self.load_vector(vex::LOAD, Self::exchange(row))
    }

    /// Lays out values of `size` bytes as they would lie in memory.
    pub fn pack(&mut self, values: &[Value], size: usize) -> Rows {
        let mut rows = Rows::from_elem(ZEROS, (values.len() * size).div_ceil(4));
        for (index, &value) in values.iter().enumerate() {
            let (Words { low, high, .. }, at) = (self.words(value, size == 8), index * size);
            let placed = self.code.vector(vex::SHIFT_LEFT, low, Splat(at as u32 % 4 * 8));
            rows[at / 4] = self.code.vector(vex::OR, rows[at / 4], placed);
            if size == 8 {
                rows[at / 4 + 1] = high;
            }
        }
        rows
    }

    /// Takes values of `size` bytes out of their rows. Where a gang has one lane, they are uniform.
    pub fn unpack(&mut self, rows: &[Operand], size: usize, count: usize) -> Values {
        let mask = u32::MAX >> (32 - 8 * size.min(4));
        let mut value_at = |at: usize| {
            let shifted = self.code.vector(vex::SHIFT_RIGHT, rows[at / 4], Splat(at as u32 % 4 * 8));
            let low =
                self.code.vector(vex::AND, shifted, if (at + size).is_multiple_of(4) { ALL } else { Splat(mask) });
            let high = if size == 8 { rows[at / 4 + 1] } else { ZEROS };
            let value = Value::Words(Words { high, ..Words::narrow(low, mask.into(), false) });
            if self.teams.width == 1 { Value::Line(self.line_of_first(value)) } else { value }
        };
        (0..count).map(|index| value_at(index * size)).collect()
    }

    /// Reads accesses of `size` bytes, a power of two, that lie one after another.
    pub fn load_contiguous(&mut self, at: Address, size: u32) -> Rows {
        let op = [vex::WIDEN_BYTES, vex::WIDEN_SHORTS, vex::LOAD][size.ilog2().min(2) as usize];
        let vectors = (0..size.div_ceil(4)).map(|index| self.load_vector(op, at.plus(index * ROW_BYTES))).collect();
        self.unzip(vectors)
    }

    /// Turns vectors that have each lane's words together into rows.
    fn unzip(&mut self, mut vectors: Rows) -> Rows {
        for _ in 0..vectors.len().ilog2() {
            let picks = vex::UNZIP.iter().flat_map(|&op| vectors.as_chunks().0.iter().map(move |&[x, y]| (op, x, y)));
            let unzipped = picks.map(|(op, x, y)| {
                let within_halves = self.code.vector(op, x, y);
                self.code.unary(vex::PICK_PAIRS.with(0xD8), within_halves)
            });
            vectors = unzipped.collect();
        }
        vectors
    }

    /// Writes the accesses of all lanes, of `size` bytes each, one after another.
    pub fn store_contiguous(&mut self, at: Address, size: u32, rows: &[Operand]) {
        let mut vectors = Rows::from_slice(rows);
        if size < 4 {
            let shorts = self.code.vector(vex::PACK_WORDS, rows[0], rows[0]);
            let shorts = self.code.unary(vex::PICK_PAIRS.with(0x08), shorts);
            vectors[0] = if size == 2 { shorts } else { self.code.vector(vex::PACK_SHORTS, shorts, shorts) };
        }
        for _ in 0..vectors.len().ilog2() {
            let (evens, odds) = vectors.split_at(vectors.len() / 2);
            let zipped = evens.iter().zip(odds).flat_map(|(&x, &y)| {
                let [lower, upper] = vex::ZIP.map(|op| self.code.vector(op, x, y));
                vex::HALVES.map(|op| self.code.vector(op, lower, upper))
            });
            vectors = zipped.collect();
        }
        for (index, vector) in (0..).zip(vectors) {
            self.store_vector(size.min(4) * LANES as u32, at.plus(index * ROW_BYTES), vector);
        }
    }

    /// Reads `size` bytes at an offset for each running lane. A size that is not whole words must be 1 or 2, and the
    /// addresses must be multiples of it.
    pub fn gather(&mut self, base: Operand, at: i32, offsets: Operand, size: u32) -> Rows {
        if size < 4 {
            // The whole word that holds the bytes is on the same page as they are.
            let (skew, base) = (self.scalar_and(base, 3), self.scalar_and(base, !3));
            let skew = self.code.repeat(skew);
            let offsets = self.code.vector(vex::ADD, offsets, skew);
            let [words, bytes] = [!3, 3].map(|bits| self.code.vector(vex::AND, offsets, Splat(bits)));
            let (word, bits) = (self.gather(base, at, words, 4)[0], self.code.vector(vex::SHIFT_LEFT, bytes, Splat(3)));
            return Rows::from_elem(self.code.vector(vex::SHIFT_RIGHT, word, bits), 1);
        }
        if size.is_multiple_of(16) {
            return self.gather_quads(base, at, offsets, size);
        }
        (0..size as i32 / 4)
            .map(|word| self.code.fresh(Op::Gather(at + word * 4), true, &[base, offsets, self.mask]))
            .collect()
    }

    /// Returns the offsets of lanes that lie `stride` bytes apart from this one.
    pub fn strided_offsets(&mut self, first: Operand, stride: u32) -> Operand {
        let (first, steps) = (self.code.repeat(first), self.steps(0, stride.into()));
        self.code.vector(vex::ADD, first, steps)
    }

    /// Stores `size` bytes of each word of some rows, for lanes that lie `stride` bytes apart. The gaps may be another
    /// thread's, so each word is stored by itself.
    pub fn store_strided(&mut self, at: Address, stride: u32, size: u32, rows: &[Operand]) {
        rows.iter().enumerate().for_each(|(row, &vector)| self.pass_row(row, vector));
        for lane in 0..LANES as u32 {
            for row in 0..rows.len() {
                let word = self.load_scalar(4, Self::exchange(row).plus(4 * lane));
                self.store_scalar(size, at.plus(lane * stride + 4 * row as u32), word);
            }
        }
    }

    fn scalar_and(&mut self, scalar: Operand, bits: u64) -> Operand {
        self.code.scalar(crate::code::ScalarOp::And, true, scalar, Operand::Number(bits))
    }

    /// Reads 16 bytes at a time. The idle lanes read the start of the object, which a running one has shown to be large
    /// enough.
    fn gather_quads(&mut self, base: Operand, at: i32, offsets: Operand, size: u32) -> Rows {
        let offsets = self.code.vector(vex::AND, offsets, self.mask);
        self.pass_row(0, offsets);
        let mut rows = Rows::new();
        for start in (0..size).step_by(16) {
            let quad = |emitter: &mut Self, lane: u32| {
                let offset = emitter.load_scalar(4, Self::exchange(0).plus(lane * 4));
                emitter.load_vector(vex::REPEAT_HALF, Address(base, offset, at).plus(start))
            };
            let [a, b, c, d] = [0, 1, 2, 3].map(|lane| {
                let (lower, upper) = (quad(self, lane), quad(self, lane + 4));
                self.code.vector(vex::MIX_LANES.with(0xF0), lower, upper)
            });
            for zip in vex::ZIP {
                let (first, second) = (self.code.vector(zip, a, b), self.code.vector(zip, c, d));
                rows.extend(vex::ZIP_PAIRS.map(|op| self.code.vector(op, first, second)));
            }
        }
        rows
    }
}
