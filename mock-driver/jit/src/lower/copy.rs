//! Copies of structs and arrays, as loads and stores if their bytes are expected to be defined.

use clrig_compiler::ir::AddressSpace::Private;
use clrig_compiler::ir::{BinaryOp, Scalar};

use super::Emitter;
use super::rows::{Rows, Stored};
use super::value::Value;
use crate::code::Operand::Splat;
use crate::code::vex;
use crate::context::{Access, Request};
use crate::placement::may_have_padding;

/// A copy is done by the code up to this size, in pieces of [`PIECE`] bytes.
const LONGEST_COPY: u32 = 256;
const PIECE: u32 = 64;

impl Emitter<'_> {
    /// Copies bytes from a source, or without one clears them. `members` has a bit for each word that is no padding.
    pub fn copy(&mut self, to: (&Access, Value), from: Option<(&Access, Value)>, members: u64) {
        let size = to.0.size;
        if size == 0 || self.copy_private(to, from).is_some() {
            return;
        }
        // Only the thread can carry undefined bytes from one object to another.
        let is_padded = may_have_padding(size.into(), members);
        let carries = |&object: &u16| match self.shape(object).space {
            Private => is_padded || self.variant.carries_undefined,
            _ => is_padded && self.placement.has_tags(object),
        };
        let may_carry = |access: &Access| access.objects.iter().any(carries);
        if size > LONGEST_COPY || from.is_some_and(|from| may_carry(from.0) && may_carry(to.0)) {
            self.pass(0, to.1, true);
            from.into_iter().for_each(|from| self.pass(2, from.1, true));
            return self.call(Request::Copy { to: to.0.clone(), from: from.map(|from| from.0.clone()), members });
        }
        for start in (0..size).step_by(PIECE as usize) {
            let piece = |emitter: &mut Self, (access, pointer): (&Access, Value)| {
                let pointer = emitter.wrapping(BinaryOp::Add, Scalar::U64, pointer, u64::from(start).into());
                (
                    Access {
                        size: PIECE.min(size - start),
                        align: access.align.min(if start == 0 { u32::MAX } else { PIECE }),
                        ..access.clone()
                    },
                    pointer,
                )
            };
            let (access, pointer) = piece(self, to);
            let mut rows = match from.map(|from| piece(self, from)) {
                Some((access, pointer)) => self.transfer(&access, pointer, None),
                None => Rows::from_elem(Splat(0), access.size.div_ceil(4) as usize),
            };
            // A load may leave anything above its last byte.
            if let (Some(last), tail @ 1..) = (rows.last_mut(), access.size % 4) {
                *last = self.code.vector(vex::AND, *last, Splat((1 << (8 * tail)) - 1));
            }
            self.transfer(&access, pointer, Some(Stored { rows: &rows, undefined: None }));
        }
    }
}
