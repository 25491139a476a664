//! Accesses to private variables, which lie in the frame as [rows of data and of marks](PRIVATE_ROW_BYTES).

use super::Emitter;
use super::rows::{Address, Rows, Stored, bits_in_word};
use super::value::{Line, Value};
use crate::code::Operand::{self, Frame, Number, Splat};
use crate::code::{ALL, GIVE_UP, Label, Op, ScalarOp, ZEROS, vex};
use crate::context::{Access, PRIVATE_ROW_BYTES, ROW_BYTES, Request};
use crate::placement::Place;
use crate::tag::declared_marks;

/// The most words that the code itself declares, clears or copies in one instruction.
const MOST_WORDS: u32 = 64;

impl Emitter<'_> {
    fn frame_offset(&self, object: u16) -> Option<u32> {
        if let Place::Private(offset) = self.placement.places[usize::from(object)] { Some(offset) } else { None }
    }

    /// Makes a variable uninitialised. No lane that is waiting can be within its scope, so all lanes are cleared.
    pub fn declare(&mut self, object: u16) {
        let Some(start) = self.frame_offset(object) else { return };
        let (first, words) = (start / PRIVATE_ROW_BYTES, self.shape(object).size.div_ceil(4));
        let marks = declared_marks(self.shape(object).allocation);
        if words > MOST_WORDS {
            return self.call(Request::Declare(first..first + words, marks));
        }
        let marks = self.code.fresh(Op::Move, true, &[Splat(marks)]);
        for row in first..first + words {
            self.store_vector(
                ROW_BYTES,
                Address(Frame, Operand::None, (row * PRIVATE_ROW_BYTES + ROW_BYTES) as i32),
                marks,
            );
        }
    }

    /// Checks a uniform pointer. Returns the address of its row, and the number of its first bit in that.
    fn find_row(&mut self, object: u16, access: &Access, pointer: Line, otherwise: Label) -> (Address, Operand) {
        let offset = self.offset_within(object, pointer, access.size, access.align, otherwise);
        let start = self.frame_offset(object).unwrap_or(0) as i32;
        let scale = u64::from(PRIVATE_ROW_BYTES / 4);
        let (word, byte) = match offset {
            // An offset that is outside the object has jumped away.
            Number(offset) => (Number((offset & !3).min(self.shape(object).size.into())), Number(offset & 3)),
            _ if access.align >= 4 || pointer.alignment() >= 2 => (offset, Number(0)),
            _ => [!3, 3].map(|bits| self.code.scalar(ScalarOp::And, true, offset, Number(bits))).into(),
        };
        let [row, bit] =
            [(word, scale), (byte, 8)].map(|(x, by)| self.code.scalar(ScalarOp::Multiply, true, x, Number(by)));
        (Address(Frame, row, start), self.code.repeat(bit))
    }

    /// Replaces these bits of the running lanes in a row.
    fn replace(&mut self, at: Address, bits: Operand, new: Operand) {
        let bits = self.code.vector(vex::AND, bits, if self.teams.width == 1 { ALL } else { self.mask });
        let old = self.load_vector(vex::LOAD, at);
        let (kept, placed) = (self.code.vector(vex::AND_NOT, bits, old), self.code.vector(vex::AND, new, bits));
        let row = self.code.vector(vex::OR, kept, placed);
        self.store_vector(ROW_BYTES, at, row);
    }

    /// Emits an access, if the object is private and the code can do it. It jumps away if the pointer is not within the
    /// object, and gives up if it reads anything undefined.
    pub fn transfer_private(
        &mut self,
        object: u16,
        access: &Access,
        pointer: Value,
        stored: Option<Stored>,
        otherwise: Label,
    ) -> Option<Rows> {
        let (start, size) = (self.frame_offset(object)?, access.size);
        let is_aligned =
            access.align >= 4 || matches!(pointer, Value::Line(line) if line.stride == 0 && line.alignment() >= 2);
        (is_aligned || size <= access.align).then_some(())?;
        let words = 0..size.div_ceil(4);
        if !pointer.is_uniform() {
            let is_whole = size.is_multiple_of(4) || size < 3;
            stored.is_none_or(|stored| stored.undefined.is_none() && is_whole).then_some(())?;
            let offsets = self.offsets_within(object, pointer, access, otherwise);
            if let Some(Stored { rows, .. }) = stored {
                return Some(self.scatter_private(object, start, access, pointer, rows));
            }
            let [word, byte] = [!3, 3].map(|bits| self.code.vector(vex::AND, offsets, Splat(bits)));
            let (word, first_bit) =
                if is_aligned { (offsets, ZEROS) } else { (word, self.code.vector(vex::MULTIPLY, byte, Splat(8))) };
            let (rows, lanes) = (self.code.vector(vex::MULTIPLY, word, Splat(PRIVATE_ROW_BYTES / 4)), self.steps(0, 4));
            let offsets = self.code.vector(vex::ADD, rows, lanes);
            let read = |word| {
                let [data, marks] = [0, ROW_BYTES].map(|part| {
                    let at = (start + word * PRIVATE_ROW_BYTES + part) as i32;
                    self.code.fresh(Op::Gather(at), true, &[Frame, offsets, self.mask])
                });
                self.take_defined(data, marks, bits_in_word(size, word), first_bit)
            };
            return Some(words.map(read).collect());
        }
        let line = self.line_of_first(pointer);
        let (first, first_bit) = self.find_row(object, access, line, otherwise);
        let mut rows = Rows::new();
        for word in words {
            let (at, bits) = (first.plus(word * PRIVATE_ROW_BYTES), bits_in_word(size, word));
            let Some(stored) = stored else {
                let [data, marks] = [0, ROW_BYTES].map(|part| self.load_vector(vex::LOAD, at.plus(part)));
                rows.push(self.take_defined(data, marks, bits, first_bit));
                continue;
            };
            let marks = self.code.not(stored.undefined.map_or(ZEROS, |undefined| undefined[word as usize]));
            let [bits, data] =
                [bits, stored.rows[word as usize]].map(|row| self.code.vector(vex::SHIFT_LEFT, row, first_bit));
            let marks = if marks == ALL { ALL } else { self.code.vector(vex::SHIFT_LEFT, marks, first_bit) };
            self.replace(at, bits, data);
            self.replace(at.plus(ROW_BYTES), bits, marks);
        }
        Some(rows)
    }

    /// Moves some bits of a row down from their `first_bit`, and gives up if their marks say that they are undefined.
    fn take_defined(&mut self, data: Operand, marks: Operand, bits: Operand, first_bit: Operand) -> Operand {
        let bits = self.code.vector(vex::SHIFT_LEFT, bits, first_bit);
        let needed = self.code.vector(vex::AND, bits, self.mask);
        self.code.jump_unless_all(marks, needed, GIVE_UP);
        self.code.vector(vex::SHIFT_RIGHT, data, first_bit)
    }

    /// Copies or clears whole words of private variables, with their marks, if the pointers are uniform.
    pub fn copy_private(&mut self, to: (&Access, Value), from: Option<(&Access, Value)>) -> Option<()> {
        let (size, mut ends) = (to.0.size, Vec::new());
        for (access, pointer) in [to].into_iter().chain(from) {
            let [object] = access.objects[..] else { return None };
            let Value::Line(line @ Line { stride: 0, .. }) = pointer else { return None };
            let is_aligned = access.align >= 4 || line.alignment() >= 2;
            self.frame_offset(object).filter(|_| is_aligned && size <= 4 * MOST_WORDS)?;
            ends.push((object, access, line));
        }
        let rows: Vec<_> =
            ends.into_iter().map(|(object, access, line)| self.find_row(object, access, line, GIVE_UP).0).collect();
        for word in 0..size.div_ceil(4) {
            for (part, cleared) in [(0, ZEROS), (ROW_BYTES, ALL)] {
                let at = word * PRIVATE_ROW_BYTES + part;
                let row = rows.get(1).map_or(cleared, |source| self.load_vector(vex::LOAD, source.plus(at)));
                self.replace(rows[0].plus(at), bits_in_word(size, word), row);
            }
        }
        Some(())
    }
}
