//! What each instruction does, with one family of instructions to a file.
//!
//! An instruction is a function that takes only the parts of the state that it needs: the [`Worker`], the
//! [`DeviceMemory`], and the [`Scratch`] registers in which it builds its results. Pure operations on scalars, which
//! are most of the builtin functions, need no code here: [`compute`] runs whatever [`crate::alu`] gives it.

mod async_copy;
mod atomic;
pub(crate) mod compute;
mod group;
mod image;
mod load_store;
mod marks;
mod printf;
mod sub_group;
mod work_item;

use clrig_compiler::ir::Op;

pub use atomic::combine;
pub(crate) use load_store::{load, store};

use crate::access::DeviceMemory;
use crate::memory::Result;
use crate::plan::Step;
use crate::worker::{Register, Worker};

/// The registers in which instructions build their results, since a target may also be one of the inputs. What they
/// hold means nothing once the instruction has ended.
pub(crate) struct Scratch {
    /// The result of an instruction that has only one.
    pub result: Register,
    /// A value on its way into or out of memory, for an instruction whose result is something else.
    operand: Register,
    /// The components of a vector, of which the longest has 32.
    pub components: [Register; 32],
    pixels: image::Pixels,
}

impl Scratch {
    pub fn new(lanes: usize) -> Self {
        let register = || Register::new(lanes);
        let components = std::array::from_fn(|_| register());
        Self { result: register(), operand: register(), components, pixels: image::Pixels::new(lanes) }
    }
}

/// Runs one of the rarer instructions. They are kept out of line, so that the interpreter's main loop stays small.
#[inline(never)]
pub fn run_rare(worker: &mut Worker, memory: &mut DeviceMemory, scratch: &mut Scratch, op: &Op, step: &Step) -> Result {
    let Scratch { result, operand, components, pixels } = scratch;
    match *op {
        Op::Declare(variable) => memory.objects.declare(variable, &mut worker.control),
        Op::Repack { from, to } => compute::repack(worker, components, from, to, step),
        Op::Provided(proviso) => compute::provided(worker, components, proviso, step),
        Op::CheckIndex { index, length } => compute::check_index(worker, index, length, step),
        Op::Copy { size, align, members } => load_store::copy(worker, memory, operand, size, align, members, step)?,
        Op::Zero { size, align } => load_store::copy(worker, memory, operand, size, align, 0, step)?,
        Op::PointsInto(space) => load_store::points_into(worker, &mut memory.objects, result, space, step),
        Op::Atomic(op, ty) => atomic::Atomic { op, ty, step }.run(worker, memory, result, operand)?,
        Op::WorkItem(query) => work_item::work_item(worker, result, query, step),
        Op::Barrier(scope) => {
            memory.typed_writes.advance();
            group::barrier(worker, memory, scope, step);
        }
        Op::Fence => atomic::fence(worker, memory, step),
        Op::Collective(function, scope, ty) => group::collective(worker, result, function, scope, ty, step),
        Op::NonUniform(function, ty) => sub_group::non_uniform(worker, result, function, ty, step),
        Op::Shuffle { has_fallbacks } => sub_group::shuffle(worker, components, has_fallbacks, step),
        Op::BeginBlock { align } => sub_group::begin_block(worker, memory, align, step),
        Op::AsyncCopy { size } => async_copy::copy(worker, memory, size as usize, step)?,
        Op::WaitEvents => async_copy::wait(worker, memory, operand, step),
        Op::ReadImage { .. } => pixels.read(worker, memory, op, step)?,
        Op::WriteImage { .. } => pixels.write(worker, memory, op, step)?,
        Op::ReadImageBytes(ty) | Op::WriteImageBytes(ty) => pixels.transfer_bytes(worker, memory, result, ty, step)?,
        Op::ImageInfo(query) => image::info(worker, memory, query, step),
        Op::Printf(ref types) => printf::printf(worker, memory, result, operand, types, step),
        _ => unreachable!("the plan has an action for {op:?}"),
    }
    Ok(())
}
