//! Loads, stores and copies.
//!
//! When a vector lies partly outside its object, the components that are inside are loaded or stored all the same, so
//! that one defect does not lead to others.

use clrig_compiler::ir::AddressSpace;

use crate::access::{Accesses, DeviceMemory, Objects, Source};
use crate::check::uninit::UninitMask;
use crate::defect::Use;
use crate::memory::Result;
use crate::object::{Mode, Part, Request};
use crate::origin::Stage;
use crate::plan::Step;
use crate::worker::{Register, Worker};

/// Loads one component of `size` bytes for each of the step's outputs.
#[inline(never)]
pub fn load(
    worker: &mut Worker,
    memory: &mut DeviceMemory,
    into: &mut [Register],
    size: usize,
    align: u32,
    step: &Step,
) -> Result {
    let (pointer, components) = (step.inputs[0], &mut into[..step.outputs.len()]);
    if memory.objects.load_private(worker, components, size, align, step).is_none() {
        let request = Request { mode: Mode::Read, size: size * components.len(), align, site: step.site };
        let accesses = memory.begin_read(worker, pointer, request)?;
        let whole = covers(&accesses, worker);
        let mut done = 0;
        while let Some(four) = components[done..].first_chunk_mut()
            && let (4, true, [access]) = (size, whole, &accesses[..])
            && memory.objects.gather_four(access, done * 4, four).is_some()
        {
            done += 4;
        }
        for (index, component) in (done..).zip(&mut components[done..]) {
            if whole {
                memory.read_part(worker, &accesses, Part::nth(index, size), component);
            } else {
                let accesses = memory.objects.salvage(worker, pointer, Part::nth(index, size));
                memory.read_part(worker, &accesses, Part::nth(0, size), component);
            }
        }
        memory.recycled.push(accesses);
    }
    worker.commit_all(components, &step.outputs);
    Ok(())
}

/// Stores the step's inputs after the pointer, as components of `size` bytes.
#[inline(never)]
pub fn store(worker: &mut Worker, memory: &mut DeviceMemory, size: usize, align: u32, step: &Step) -> Result {
    let (pointer, values) = (step.inputs[0], &step.inputs[1..]);
    if memory.objects.store_private(worker, size, align, step).is_some() {
        return Ok(());
    }
    let request = Request { mode: Mode::Write, size: size * values.len(), align, site: step.site };
    let accesses = memory.resolve(worker, pointer, request);
    let mut write = memory.begin_write(worker, accesses, request)?;
    for index in 0..values.len() {
        memory.write_part(worker, &mut write, Part::nth(index, size), Source::Stored(step, index));
    }
    if !covers(&write.accesses, worker) {
        for index in 0..values.len() {
            for access in memory.objects.salvage(worker, pointer, Part::nth(index, size)) {
                if memory.objects.list[access.object].space != AddressSpace::Constant {
                    memory.objects.scatter(worker, &access, Part::nth(0, size), &mut Source::Stored(step, index));
                }
            }
        }
    }
    memory.recycled.push(write.accesses);
    Ok(())
}

/// Whether every running lane is within bounds.
#[inline(always)]
fn covers(accesses: &Accesses, worker: &Worker) -> bool {
    accesses.iter().map(|access| access.offsets.count()).sum::<usize>() == worker.control.mask.count()
}

/// Copies `size` bytes from the step's second pointer to its first, or clears them if it has only one pointer. The
/// bytes pass through `via` a word at a time, and what is left over a byte at a time. `members` has a bit for each word
/// that holds no padding.
pub fn copy(
    worker: &mut Worker,
    memory: &mut DeviceMemory,
    via: &mut Register,
    size: u64,
    align: u32,
    members: u64,
    step: &Step,
) -> Result {
    let size @ 1.. = size as usize else { return Ok(()) };
    let request = |mode| Request { mode, size, align, site: step.site };
    let source = step.inputs.get(1).map(|&from| memory.begin_read(worker, from, request(Mode::Read))).transpose()?;
    let accesses = memory.resolve(worker, step.inputs[0], request(Mode::Write));
    let mut write = memory.begin_write(worker, accesses, request(Mode::Write))?;
    via.set_uniform(0, UninitMask::CLEAN);
    let is_global = write.accesses.iter().any(|to| memory.objects.list[to.object].space == AddressSpace::Global);
    let mut stage = None;
    let words = (0..size / 4).map(|word| Part::nth(word, 4));
    for part in words.chain((size / 4 * 4..size).map(|byte| Part::nth(byte, 1))) {
        if let Some(source) = &source {
            memory.read_part(worker, source, part, via);
        }
        let is_member = part.size == 4 && members.checked_shr(part.delta as u32 / 4).is_some_and(|rest| rest & 1 != 0);
        let from = match &source {
            Some(source) if is_member && is_global && !via.uninit.is_zero() => {
                let stage = *stage.get_or_insert_with(|| stage_of_struct(worker, memory, source, members));
                Source::Member(via, stage, step.site)
            }
            _ => Source::Scratch(via),
        };
        memory.write_part(worker, &mut write, part, from);
    }
    memory.recycled.extend([write.accesses].into_iter().chain(source));
    Ok(())
}

/// Tells what the unset members of a struct become when it is stored, which depends on whether some lane has set none.
#[cold]
fn stage_of_struct(worker: &mut Worker, memory: &mut DeviceMemory, source: &Accesses, members: u64) -> Stage {
    let (mut word, mut unset) = (Register::new(memory.objects.lanes), Vec::from_iter(worker.control.mask.iter()));
    for index in (0..64).filter(|index| members >> index & 1 != 0) {
        memory.read_part(worker, source, Part::nth(index, 4), &mut word);
        unset.retain(|&lane| !word.mask(lane).is_clean());
        if unset.is_empty() {
            return Stage::StoredInPart;
        }
    }
    Stage::Stored
}

/// Tells whether each lane's generic pointer leads into this address space, for `to_global` and its like.
pub fn points_into(
    worker: &mut Worker,
    objects: &mut Objects,
    result: &mut Register,
    space: AddressSpace,
    step: &Step,
) {
    worker.require_initialised(step.inputs[0], step.site, Use::Address);
    result.start(false);
    for lane in worker.control.mask.iter() {
        let pointer = worker.registers[step.inputs[0]].value.get(lane);
        objects.admit_static(pointer);
        let inside = objects.find(pointer).is_some_and(|object| objects.list[object].space == space);
        result.set(lane, inside.into(), UninitMask::CLEAN);
    }
    worker.commit(result, step.outputs[0]);
}
