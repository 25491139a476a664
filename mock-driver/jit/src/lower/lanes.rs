//! Accesses that are made one lane at a time, in a loop of scalar code. That is the way for scattered stores, and for
//! whatever must change cells that two lanes may share.

use clrig_compiler::ir::{AtomicOp, BinaryOp, Scalar};

use super::Emitter;
use super::rows::{Address, Rows};
use super::shadow::Shadowed;
use super::value::{Line, Value};
use crate::code::Operand::{self, Frame, Number};
use crate::code::{Condition, Label, Op, ScalarOp};
use crate::context::{Access, Atomic, PRIVATE_ROW_BYTES, ROW_BYTES, Request};
use crate::placement::Place;

/// One turn of the loop.
#[derive(Clone, Copy)]
struct Lane {
    /// Four times the lane's number, which is its offset in a row.
    in_row: Operand,
    /// The offset of its access in the object.
    offset: Operand,
    /// Where to go if the thread must serve the lane.
    otherwise: Label,
}

impl Lane {
    fn in_exchange(self, row: usize) -> Address {
        let Address(base, _, offset) = Emitter::exchange(row);
        Address(base, self.in_row, offset)
    }
}

impl Emitter<'_> {
    /// Emits a body for each running lane. The request's other arguments must be in the exchange already.
    fn for_each_lane(&mut self, object: u16, pointer: Value, request: Request, body: impl FnOnce(&mut Self, Lane)) {
        self.pass(0, pointer, true);
        let (left, running) = (self.code.register(false), self.running_bits());
        let [again, otherwise, done] = [(); 3].map(|()| self.code.label());
        self.code.assign(left, running);
        if self.may_be_idle {
            self.code.jump_if(Condition::Equal, false, left, Number(0), done);
        }
        self.code.effect(Op::Loop(true), &[]);
        self.code.bind(again);
        let number = self.code.pure(Op::LowestBit, false, &[left]);
        let mut lane = Lane {
            in_row: self.code.scalar(ScalarOp::Multiply, false, number, Number(4)),
            offset: Number(0),
            otherwise,
        };
        let low = self.load_scalar(4, lane.in_exchange(0));
        lane.offset =
            self.code.scalar(ScalarOp::Subtract, false, low, Number(self.shape(object).base & u64::from(u32::MAX)));
        body(self, lane);
        self.code.begin_cold(otherwise);
        let alone = self.code.scalar(ScalarOp::ShiftLeft, false, Number(1), number);
        self.call_for(alone, request);
        self.code.end_cold();

        let below = self.code.scalar(ScalarOp::Add, false, left, Number(u32::MAX.into()));
        let rest = self.code.scalar(ScalarOp::And, false, left, below);
        self.code.assign(left, rest);
        self.code.jump_if(Condition::NotEqual, false, left, Number(0), again);
        self.code.effect(Op::Loop(false), &[]);
        self.code.bind(done);
    }

    /// Admits reads of shared memory, or admits and makes writes. The pointers must have been checked.
    pub fn transfer_lanes(&mut self, it: Shadowed, pointer: Value, stored: Option<&[Operand]>) {
        let Shadowed { access, object, .. } = it;
        stored.into_iter().flatten().enumerate().for_each(|(row, &vector)| self.pass_row(2 + row, vector));
        let request = if it.writes { Request::Store(access.clone()) } else { Request::Load(access.clone()) };
        self.for_each_lane(object, pointer, request, |emitter, lane| {
            emitter.admit_scalar(Shadowed { otherwise: lane.otherwise, ..it }, lane.offset, Some(lane.in_row));
            let at = emitter.address(object, lane.offset);
            for word in 0..stored.map_or(0, <[_]>::len) {
                let bits = emitter.load_scalar(4, lane.in_exchange(2 + word));
                emitter.store_scalar(access.size.min(4), at.plus(4 * word as u32), bits);
            }
        });
    }

    /// Stores whole words, or a part of one, in a private variable at this offset in the frame. The pointers must have
    /// been checked.
    pub fn scatter_private(
        &mut self,
        object: u16,
        start: u32,
        access: &Access,
        pointer: Value,
        rows: &[Operand],
    ) -> Rows {
        rows.iter().enumerate().for_each(|(row, &vector)| self.pass_row(2 + row, vector));
        self.for_each_lane(object, pointer, Request::Store(access.clone()), |emitter, lane| {
            let (code, size) = (&mut emitter.code, access.size.min(4));
            let [word, byte] = match size {
                4 => [lane.offset, Number(0)],
                _ => [!3, 3].map(|bits| code.scalar(ScalarOp::And, true, lane.offset, Number(bits))),
            };
            let row = code.scalar(ScalarOp::Multiply, true, word, Number((PRIVATE_ROW_BYTES / 4).into()));
            let in_row = code.scalar(ScalarOp::Add, true, lane.in_row, byte);
            let first = Address(Frame, code.scalar(ScalarOp::Add, true, row, in_row), start as i32);
            for word in 0..rows.len() {
                let (at, bits) =
                    (first.plus(word as u32 * PRIVATE_ROW_BYTES), emitter.load_scalar(4, lane.in_exchange(2 + word)));
                emitter.store_scalar(size, at, bits);
                emitter.store_scalar(size, at.plus(ROW_BYTES), Number(u32::MAX.into()));
            }
        });
        Rows::new()
    }

    /// Does an atomic of 32 bits on local memory, whose result is unused and whose operand is in the exchange. Fails if
    /// it is any other.
    pub fn update_local(&mut self, access: &Access, atomic: Atomic, pointer: Value) -> Option<()> {
        let [object] = access.objects[..] else { return None };
        let is_word =
            matches!(self.placement.places[usize::from(object)], Place::Local { shift: 2, .. }) && access.size == 4;
        (is_word && !atomic.is_ordered).then_some(())?;
        self.offsets_within(object, pointer, access, crate::code::GIVE_UP);
        self.for_each_lane(object, pointer, Request::Atomic(access.clone(), atomic), |emitter, lane| {
            emitter.admit_update(
                Shadowed { access, object, writes: true, otherwise: lane.otherwise },
                lane.offset,
                atomic.class,
            );
            let at = emitter.address(object, lane.offset);
            let [old, operand] = [at, lane.in_exchange(2)]
                .map(|at| Value::Line(Line::uniform(emitter.load_scalar(4, at), u32::MAX.into())));
            let new = match atomic.op {
                AtomicOp::Min | AtomicOp::Max => emitter.extremum(atomic.op == AtomicOp::Max, atomic.ty, old, operand),
                AtomicOp::And => emitter.wrapping(BinaryOp::And, Scalar::U32, old, operand),
                AtomicOp::Or => emitter.wrapping(BinaryOp::Or, Scalar::U32, old, operand),
                AtomicOp::Xor => emitter.wrapping(BinaryOp::Xor, Scalar::U32, old, operand),
                _ => emitter.wrapping(BinaryOp::Add, Scalar::U32, old, operand),
            };
            let new = emitter.scalar_of(new);
            emitter.store_scalar(4, at, new);
        });
        Some(())
    }
}
