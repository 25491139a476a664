//! Lowers the builtin functions that reach beyond their arguments: to memory, to images, or to other work-items.

use super::{Builtin, Call, Lowering, Operands};
use crate::ir::builder::target;
use crate::ir::{
    AddressSpace, AtomicOp, Collective, Comparison, Exit, GroupScope, ImageQuery, Op, Operand, PrintfArgument,
    Rounding, Scalar, fence_flags, memory_order, memory_scope,
};
use crate::source::Span;

const ZERO: Operand = Operand::Constant(0);
const ONE: Operand = Operand::Constant(1);

impl Lowering<'_> {
    pub(super) fn builtin_with_effects(&mut self, builtin: Builtin, call: &Call) -> Operands {
        let mut all = call.arguments.concat();
        let op = match builtin {
            Builtin::VectorLoad { is_aligned } => return self.vector_load(is_aligned, call),
            Builtin::VectorStore { is_aligned, rounding } => return self.vector_store(is_aligned, rounding, call),
            Builtin::CopyBytes(0) | Builtin::ZeroBytes(0) => return vec![all[0]],
            Builtin::CopyBytes(size) => return self.write_bytes(Op::Copy { size, align: 1, members: 0 }, all),
            Builtin::ZeroBytes(size) => return self.write_bytes(Op::Zero { size, align: 1 }, all),
            Builtin::ToSpace(space) => return vec![self.if_in_space(all[0], space, [all[0], ZERO], Scalar::U64)],
            Builtin::GetFence => {
                let flags = [fence_flags::LOCAL, fence_flags::GLOBAL].map(Operand::Constant);
                return vec![self.if_in_space(all[0], AddressSpace::Local, flags, Scalar::U32)];
            }
            Builtin::Atomic(AtomicOp::CompareExchange) => return vec![self.compare_exchange(call)],
            Builtin::AtomicFlag { set } => return self.atomic_flag(set, all),
            Builtin::ReadImage | Builtin::WriteImage | Builtin::ImageInfo(_) | Builtin::ImageDimensions => {
                return self.image(builtin, call);
            }
            Builtin::AsyncCopy => return self.async_copy(call),
            Builtin::Atomic(op) => {
                let operands = if op == AtomicOp::Load { 1 } else { 2 };
                all = [&all[..operands], &order_and_scope(&all[operands..])].concat();
                Op::Atomic(op, call.pointee(0).element)
            }
            Builtin::LegacyAtomic(op) => {
                all.resize(all.len().max(2), ONE);
                Op::Atomic(op, call.result.element)
            }
            Builtin::AtomicInit => Op::Store { element: call.element(1), align: call.element(1).size() as u32 },
            Builtin::Fence(order) => {
                all.extend([order, memory_scope::WORK_GROUP].map(Operand::Constant));
                all.truncate(3);
                Op::Fence
            }
            Builtin::Barrier(group) => return self.barrier(group, &all),
            Builtin::Collective(collective, scope) => return self.collective(collective, scope, call),
            Builtin::SubGroup(function) => return self.sub_group(function, call),
            Builtin::BlockRead | Builtin::BlockWrite => return self.block(builtin == Builtin::BlockWrite, call),
            Builtin::ConstantLoad(size) => {
                let step = call.pointee(0).size.into();
                all =
                    Vec::from([0, 1].map(|end| self.code.offset(all[end], all[2 + end], call.element(2 + end), step)));
                Op::Copy { size: size.into(), align: 1, members: 0 }
            }
            Builtin::WaitEvents => Op::WaitEvents,
            Builtin::WorkItem(query) => Op::WorkItem(query),
            Builtin::Printf => Op::Printf(
                call.types[1..].iter().map(|ty| PrintfArgument { element: ty.element, components: ty.width }).collect(),
            ),
            _ => return Vec::new(),
        };
        self.direct(op, &all, call)
    }

    /// Lowers a barrier. If the call names a scope other than the barrier's own group, a fence of that scope follows.
    /// It releases what the barrier has gathered, and acquires what any work-item of the group had read.
    fn barrier(&mut self, group: GroupScope, arguments: &[Operand]) -> Operands {
        self.code.effect(Op::Barrier(group), &arguments[..1]);
        let own = if group == GroupScope::WorkGroup { memory_scope::WORK_GROUP } else { memory_scope::SUB_GROUP };
        if let &[flags, scope] = arguments
            && scope != Operand::Constant(own)
        {
            self.code.effect(Op::Fence, &[flags, Operand::Constant(memory_order::ACQ_REL), scope]);
        }
        Vec::new()
    }

    /// Lowers a collective function for each component. Any argument after the first is an id of a broadcast.
    fn collective(&mut self, collective: Collective, scope: GroupScope, call: &Call) -> Operands {
        let (element, ids) = (call.element(0), 1..call.arguments.len());
        let ids: Operands = ids.map(|at| self.code.convert(call.scalar(at), call.element(at), Scalar::U64)).collect();
        let op = Op::Collective(collective, scope, element);
        call.arguments[0].iter().map(|&x| self.code.emit(op.clone(), &[&[x], &ids[..]].concat(), element)).collect()
    }

    /// Emits a copy or a clearing of bytes, and gives its destination, which `memcpy` and `memset` return.
    fn write_bytes(&mut self, op: Op, arguments: Operands) -> Operands {
        self.code.effect(op, &arguments);
        vec![arguments[0]]
    }

    fn if_in_space(
        &mut self,
        pointer: Operand,
        space: AddressSpace,
        [then, otherwise]: [Operand; 2],
        element: Scalar,
    ) -> Operand {
        let is_inside = self.code.emit(Op::PointsInto(space), &[pointer], Scalar::I32);
        self.code.select(is_inside, then, otherwise, element)
    }

    /// The address, the element type and the alignment that a `vload` or a `vstore` uses.
    fn vector_address(&mut self, is_aligned: bool, width: u8, call: &Call) -> (Operand, Scalar, u32) {
        let last = call.arguments.len() - 1;
        let element = call.pointee(last).element;
        let stride = element.size() as u32 * u32::from(if is_aligned { width.next_power_of_two() } else { width });
        let pointer = self.code.offset(call.scalar(last), call.scalar(last - 1), Scalar::U64, stride.into());
        (pointer, element, if is_aligned { stride } else { element.size() as u32 })
    }

    fn vector_load(&mut self, is_aligned: bool, call: &Call) -> Operands {
        let (pointer, element, align) = self.vector_address(is_aligned, call.result.width, call);
        let values = self.code.load(pointer, element, call.result.width.into(), align);
        values.into_iter().map(|value| self.code.convert(value, element, call.result.element)).collect()
    }

    fn vector_store(&mut self, is_aligned: bool, rounding: Rounding, call: &Call) -> Operands {
        let ((pointer, to, align), from) =
            (self.vector_address(is_aligned, call.types[0].width, call), call.element(0));
        let narrow = |&value: &Operand| match from == to {
            true => value,
            false => self.code.emit(Op::Convert { from, to, saturate: false, rounding }, &[value], to),
        };
        let values: Operands = call.arguments[0].iter().map(narrow).collect();
        self.code.store(pointer, &values, to, align);
        Vec::new()
    }

    fn async_copy(&mut self, call: &Call) -> Operands {
        let last = call.arguments.len() - 1;
        let stride = if last == 4 { call.scalar(3) } else { ONE };
        // The one stride that the call has applies to the side that is in global memory.
        let to_local = call.pointee(0).space == AddressSpace::Local;
        let strides = if to_local { [ONE, stride] } else { [stride, ONE] };
        let size = call.pointee(0).size;
        self.direct(Op::AsyncCopy { size }, &[&call.lane(0, 3)[..], &strides, &[call.scalar(last)]].concat(), call)
    }

    /// Lowers the compare-and-exchange of C11, which writes the value that it found to `expected` only if it fails.
    fn compare_exchange(&mut self, call: &Call) -> Operand {
        let (all, element) = (call.arguments.concat(), call.element(2));
        let align = element.size() as u32;
        let expected = self.code.load(all[1], element, 1, align)[0];
        let ordering: Operands = [all.get(3), all.get(5)].into_iter().flatten().copied().collect();
        let arguments = [&[all[0], expected, all[2]][..], &order_and_scope(&ordering)].concat();
        let found = self.code.emit(Op::Atomic(AtomicOp::CompareExchange, element), &arguments, element);
        let succeeded = self.code.compare(Comparison::Equal, element.integer_like(false), found, expected);
        let (failure, end) = (self.code.new_label(), self.code.new_label());
        let exit = Exit::Branch { condition: succeeded, then: target(end), otherwise: target(failure) };
        self.code.end(exit, self.code.span);
        self.code.place(failure);
        self.code.store(all[1], &[found], element, align);
        self.code.jump(end, Span::default());
        self.code.place(end);
        self.code.convert(succeeded, Scalar::I32, Scalar::U8)
    }

    fn atomic_flag(&mut self, set: bool, all: Operands) -> Operands {
        let arguments = [[all[0], Operand::Constant(set.into())], order_and_scope(&all[1..])].concat();
        if !set {
            self.code.effect(Op::Atomic(AtomicOp::Store, Scalar::I32), &arguments);
            return Vec::new();
        }
        let old = self.code.emit(Op::Atomic(AtomicOp::Exchange, Scalar::I32), &arguments, Scalar::I32);
        vec![self.code.select(old, ONE, ZERO, Scalar::U8)]
    }

    fn image(&mut self, builtin: Builtin, call: &Call) -> Operands {
        let (image, last) = (call.scalar(0), call.arguments.len() - 1);
        let coordinates = call.types[0].image.map_or(0, |kind| kind.coordinates());
        let mut query = |query| self.code.emit(Op::ImageInfo(query), &[image], Scalar::I32);
        match builtin {
            Builtin::ImageInfo(asked) => {
                let answer = query(asked);
                vec![self.code.convert(answer, Scalar::I32, call.result.element)]
            }
            Builtin::ImageDimensions => {
                let width = call.result.width.into();
                let asked = [ImageQuery::Width, ImageQuery::Height, ImageQuery::Depth];
                asked.into_iter().map(query).chain([ZERO]).take(width).collect()
            }
            Builtin::ReadImage => {
                let arguments = [&call.lane(0, last), &call.arguments[last][..coordinates]].concat();
                let texel = call.result.element;
                let op = Op::ReadImage { sampled: last == 2, coordinate: call.element(last), texel };
                self.code.emit_many(op, &arguments, texel, 4)[..call.result.width.into()].to_vec()
            }
            _ => {
                // The operation always takes four components, so the single value of a depth image is repeated.
                let texel: Operands = call.arguments[2].iter().copied().cycle().take(4).collect();
                self.direct(
                    Op::WriteImage { texel: call.element(2) },
                    &[&[image], &call.arguments[1][..coordinates], &texel].concat(),
                    call,
                )
            }
        }
    }
}

/// The order and the scope of an atomic, with the default for each that the call leaves out.
fn order_and_scope(given: &[Operand]) -> [Operand; 2] {
    let or = |index: usize, default| given.get(index).copied().unwrap_or(Operand::Constant(default));
    [or(0, memory_order::SEQ_CST), or(1, memory_scope::DEVICE)]
}
