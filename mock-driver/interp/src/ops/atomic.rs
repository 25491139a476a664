//! Atomic operations and fences. The lanes of an atomic take effect one after the other, in an order that the seed
//! picks.

use clrig_compiler::ir::{AtomicOp, BinaryOp, Op, Scalar, memory_order, memory_scope};

use crate::access::{DeviceMemory, Marker, ResolvedAccess, Source, is_defined, read_one, write_one};
use crate::check::propagation::{Propagation, surely_differs};
use crate::check::race::{Flag, LaneAtomic, Scope, Semantics, Space};
use crate::check::uninit::{LaneValue, UninitMask};
use crate::defect::Use;
use crate::lanes::Offsets;
use crate::launch::scramble;
use crate::memory::Result;
use crate::object::{Mode, Part, Request};
use crate::origin::{SourceSpan, Stage};
use crate::plan::Step;
use crate::worker::{Register, Worker};

pub fn fence(worker: &mut Worker, memory: &mut DeviceMemory, step: &Step) {
    worker.require_all_initialised(&step.inputs, step.site, Use::MemoryOrder);
    let [flags, order, scope] = [0, 1, 2].map(|index| worker.first(step.inputs[index]));
    if order != memory_order::RELAXED {
        memory.fence_images(worker, flags);
    }
    memory.keep_time();
    memory.order.fence(worker.control.mask.iter(), Semantics::new(order, scope, Space::fenced_by(flags)));
    worker.control.charge(worker.control.mask.count() / 2);
}

/// An atomic instruction. Its step's inputs are the pointer, the operands, and perhaps an order and a scope.
#[derive(Clone, Copy)]
pub(super) struct Atomic<'a> {
    pub op: AtomicOp,
    pub ty: Scalar,
    pub step: &'a Step,
}

impl Atomic<'_> {
    /// Runs the instruction. `old` takes what each lane finds in memory, and `new` what a lane writes to private
    /// memory.
    pub fn run(self, worker: &mut Worker, memory: &mut DeviceMemory, old: &mut Register, new: &mut Register) -> Result {
        let Self { op, ty, step } = self;
        let (mode, operands) = match op {
            AtomicOp::Load => (Mode::Read, 0),
            AtomicOp::Store => (Mode::Write, 1),
            AtomicOp::CompareExchange => (Mode::Update, 2),
            _ => (Mode::Update, 1),
        };
        worker.require_all_initialised(&step.inputs[1 + operands..], step.site, Use::MemoryOrder);
        // The atomics of OpenCL 1.x have no arguments for order and scope. Every device makes them atomic for all
        // groups.
        let [order, scope] = match step.inputs[1 + operands..] {
            [order, scope] => [worker.first(order), worker.first(scope)],
            _ => [memory_order::RELAXED, memory_scope::DEVICE],
        };
        // Only sequential consistency reaches beyond the variable's own address space.
        let is_sequential = order == memory_order::SEQ_CST;
        let semantics = Semantics::new(order, scope, [is_sequential && memory.objects.has_local(), is_sequential]);
        memory.keep_time();
        let request = Request { mode, size: ty.size(), align: ty.size() as u32, site: step.site };
        let record = (memory.order.record(step.site).with(Flag::Atomic))
            .with_if(Flag::GroupScoped, semantics.scope != Scope::Device)
            .with_if(Flag::Comparing, op == AtomicOp::CompareExchange);
        let accesses = memory.resolve(worker, step.inputs[0], request);
        old.set_uniform(0, UninitMask::CLEAN);
        old.value.vary(ty.size() == 8);
        for access in &accesses {
            if let Some(space) = Space::of(memory.objects.list[access.object].space) {
                memory.watch(worker, access, request, 0)?;
                let shuffled = self.update(worker, memory, access, old);
                self.synchronise(worker, memory, access, semantics.covering(space), shuffled, old);
                memory.admit(worker, access, request, record)?;
                continue;
            }
            memory.admit(worker, access, request, record)?;
            // A generic pointer can lead an atomic to private or constant memory, where no two lanes write the same
            // bytes.
            memory.objects.gather(worker, access, Part::nth(0, ty.size()), old, false);
            if op != AtomicOp::Load && memory.objects.list[access.object].writable {
                new.start(ty.size() == 8);
                for (lane, _) in access.offsets.iter() {
                    let (bits, uninit) = self.updated(worker, old.get(lane), lane);
                    new.set(lane, bits, uninit);
                }
                memory.objects.scatter(worker, access, Part::nth(0, ty.size()), &mut Source::Scratch(new));
            }
        }
        memory.recycled.push(accesses);
        worker.commit_all(std::slice::from_mut(old), &step.outputs);
        Ok(())
    }

    /// Tells the race check what the lanes have released and acquired. `shuffled` is what [`Self::update`] returned.
    fn synchronise(
        self,
        worker: &mut Worker,
        memory: &mut DeviceMemory,
        access: &ResolvedAccess,
        semantics: Semantics,
        shuffled: Option<Vec<(usize, usize)>>,
        old: &Register,
    ) {
        let (object, is_store) = (&memory.objects.list[access.object], self.op == AtomicOp::Store);
        let Some(space) = Space::of(object.space) else { return };
        let listens = !is_store && memory.order.listens(|| worker.launch.analysis().is_used(self.step.site));
        if !memory.order.begin_atomic(space, semantics, self.op != AtomicOp::Load) {
            return;
        }
        let lanes = shuffled.unwrap_or_else(|| access.offsets.iter().collect()).into_iter().map(|(lane, offset)| {
            let writes = self.has_written(worker, old, lane);
            LaneAtomic { lane, address: object.address(offset), space, listens, writes, is_store }
        });
        memory.order.atomic(lanes, semantics);
        worker.control.charge(access.offsets.count() * 8);
    }

    /// Whether a lane that found `old` has written the variable.
    fn has_written(self, worker: &Worker, old: &Register, lane: usize) -> bool {
        match self.op {
            AtomicOp::Load => false,
            AtomicOp::CompareExchange => old.get(lane).0 == worker.registers[self.step.inputs[1]].get(lane).0,
            _ => true,
        }
    }

    /// Does the operation on shared memory in each lane, in the order that the seed picks. Returns the lanes and their
    /// offsets in that order, unless it was the ascending one.
    fn update(
        self,
        worker: &mut Worker,
        device: &mut DeviceMemory,
        access: &ResolvedAccess,
        old: &mut Register,
    ) -> Option<Vec<(usize, usize)>> {
        let (Self { op, ty, step }, offsets) = (self, &access.offsets);
        let memory = &mut *device.objects.allocations[device.objects.list[access.object].allocation].memory;
        memory.settle();
        let plain = ty.size() == 4
            && !matches!(op, AtomicOp::Load | AtomicOp::CompareExchange)
            && worker.registers[step.inputs[1]].uninit.is_zero()
            && is_defined(memory, offsets, Part::nth(0, 4));
        if plain && worker.launch.seed == 0 {
            let operand = &mut worker.registers[step.inputs[1]].value;
            operand.spread(false);
            update_words(memory.parts_mut().0, offsets, operand.words(), old.value.words_mut(), op, ty);
            return None;
        }
        let argument = device.objects.argument_for(worker.launch, access.object, op != AtomicOp::Load);
        let memory = &mut *device.objects.allocations[device.objects.list[access.object].allocation].memory;
        let mut marker = Marker::new(Some(argument.clone()));
        marker.result =
            Some((Stage::Stored, SourceSpan::new(worker.launch.module, worker.launch.span(self.step.site))));
        let mut lanes: Vec<_> = offsets.iter().collect();
        if worker.launch.seed != 0 {
            // The order depends on nothing that earlier batches did, so it is the same on any thread.
            let moment = u64::from(device.order.now() - device.order.start()) << 32 | worker.control.turn as u64;
            let salt = scramble(worker.launch.seed ^ scramble(moment));
            for last in 1..lanes.len() {
                lanes.swap(last, scramble(salt ^ last as u64) as usize % (last + 1));
            }
        }
        for &(lane, offset) in &lanes {
            let found = read_one(memory, offset, ty.size(), &mut worker.origins, &|| argument.clone());
            old.set(lane, found.0, found.1);
            if op != AtomicOp::Load {
                let new = self.updated(worker, found, lane);
                write_one(memory, offset, ty.size(), new, &worker.origins, &mut marker);
            }
        }
        Some(lanes)
    }

    /// Returns what one lane leaves in memory where it found `old`. The operation must not be a load.
    #[inline(always)]
    fn updated(self, worker: &mut Worker, old: LaneValue, lane: usize) -> LaneValue {
        let Self { op, ty, step } = self;
        let input = |index: usize| worker.registers[step.inputs[index]].get(lane);
        let operand = input(1);
        let is_defined = old.1.is_clean() && operand.1.is_clean();
        let bits = match op {
            AtomicOp::Store | AtomicOp::Exchange => return operand,
            AtomicOp::CompareExchange if surely_differs(old, operand) => return old,
            AtomicOp::CompareExchange if is_defined => return input(2),
            AtomicOp::CompareExchange if old.0 == operand.0 => input(2).0,
            _ => combine(op, ty, old.0, operand.0),
        };
        (bits & ty.mask(), if is_defined { UninitMask::CLEAN } else { self.mask_of(worker, old, operand, lane) })
    }

    /// Returns the mask of what one lane leaves in memory, when `old` or `operand` has undefined bits.
    #[cold]
    fn mask_of(self, worker: &mut Worker, old: LaneValue, operand: LaneValue, lane: usize) -> UninitMask {
        let Self { op, ty, step } = self;
        let operator = match op {
            AtomicOp::Add => BinaryOp::Add,
            AtomicOp::Subtract => BinaryOp::Subtract,
            AtomicOp::And => BinaryOp::And,
            AtomicOp::Or => BinaryOp::Or,
            AtomicOp::Xor => BinaryOp::Xor,
            AtomicOp::CompareExchange => {
                let desired = worker.registers[step.inputs[2]].get(lane);
                return worker.propagate(Propagation::Whole, &[old, operand, desired], ty, step.site);
            }
            _ => return worker.propagate(Propagation::Whole, &[old, operand], ty, step.site),
        };
        worker.propagate(Propagation::of(&Op::Binary(operator, ty)), &[old, operand], ty, step.site)
    }
}

/// Returns what memory holds after an operation that needs only these two values.
#[inline(always)]
pub fn combine(op: AtomicOp, ty: Scalar, old: u64, operand: u64) -> u64 {
    match op {
        AtomicOp::Store | AtomicOp::Exchange => operand,
        AtomicOp::Add => old.wrapping_add(operand),
        AtomicOp::Subtract => old.wrapping_sub(operand),
        AtomicOp::Min | AtomicOp::Max if (ty.integer(operand) < ty.integer(old)) == (op == AtomicOp::Min) => operand,
        AtomicOp::Min | AtomicOp::Max | AtomicOp::Load | AtomicOp::CompareExchange => old,
        AtomicOp::And => old & operand,
        AtomicOp::Or => old | operand,
        AtomicOp::Xor => old ^ operand,
    }
}

/// Runs the usual atomic: one of 32 bits, on initialised values, in ascending order of lanes.
#[inline(never)]
fn update_words(bytes: &mut [u8], offsets: &Offsets, operands: &[u32], olds: &mut [u32], op: AtomicOp, ty: Scalar) {
    #[inline(always)]
    fn each(bytes: &mut [u8], offsets: &Offsets, operands: &[u32], olds: &mut [u32], new: impl Fn(u64, u64) -> u64) {
        let operands = &operands[..olds.len()];
        offsets.for_each(
            #[inline(always)]
            move |lane, offset| {
                let Some(word) = bytes[offset..].first_chunk_mut() else { return };
                olds[lane] = u32::from_le_bytes(*word);
                *word = (new(olds[lane].into(), operands[lane].into()) as u32).to_le_bytes();
            },
        );
    }
    let olds = &mut olds[..offsets.lanes().end];
    match op {
        AtomicOp::Add => each(bytes, offsets, operands, olds, |old, operand| old + operand),
        _ => each(bytes, offsets, operands, olds, |old, operand| combine(op, ty, old, operand)),
    }
}
