//! `async_work_group_copy`, its strided form, and `wait_group_events`.
//!
//! The bytes are copied at once. The copy then stays pending until the wait, and an access that disturbs it is a
//! defect.

use clrig_compiler::ir::GroupScope;

use super::group::meet;
use crate::access::{DeviceMemory, Elements, PendingCopy, ResolvedAccess};
use crate::check::race::AccessRecord;
use crate::check::uninit::UninitMask;
use crate::defect::{UndefinedUse, Use};
use crate::lanes::Offsets;
use crate::memory::Result;
use crate::object::{Mode, Part, Request};
use crate::plan::Step;
use crate::worker::{Register, Worker};

/// Copies elements of `size` bytes, and gives the step's output the copy's event.
pub fn copy(worker: &mut Worker, memory: &mut DeviceMemory, size: usize, step: &Step) -> Result {
    let met = meet(worker, GroupScope::WorkGroup, Use::AsyncCopy, &step.inputs, step.site);
    let [to, from, count, to_stride, from_stride, event] =
        std::array::from_fn(|index| worker.first(step.inputs[index]));
    let request = |mode| Request { mode, size, align: 1, site: step.site };
    // This resolves one side of the copy, if all of it is within bounds.
    let mut resolve = |pointer, stride: u64, mode| {
        let stride = stride.saturating_mul(size as u64);
        let extent = (count - 1).saturating_mul(stride).saturating_add(size as u64);
        let request = Request { size: usize::try_from(extent).unwrap_or(usize::MAX), ..request(mode) };
        let (object, first) = memory.objects.resolve_one(worker, pointer, worker.control.mask.first(), request)?;
        let allocation = memory.objects.list[object].allocation;
        // With no stride, the bounds do not limit the count.
        let count = if stride == 0 { count.min(1 << 24) } else { count };
        Some(Elements { object, allocation, first, count: count as usize, size, stride: stride as usize })
    };
    let mut sides = None;
    if count > 0
        && let Some(source) = resolve(from, from_stride, Mode::Read)
        && let Some(target) = resolve(to, to_stride, Mode::Write)
    {
        if met {
            admit(worker, memory, source, request(Mode::Read))?;
            admit(worker, memory, target, request(Mode::Write))?;
        }
        let argument = |side: Elements, writes| memory.objects.argument_for(worker.launch, side.object, writes);
        let arguments = [argument(source, false), argument(target, true)];
        if let Ok([to, from]) = memory.objects.allocations.get_disjoint_mut([target.allocation, source.allocation]) {
            let together = if source.stride == size && target.stride == size { source.count } else { 1 };
            for index in (0..source.count).step_by(together) {
                let bytes = source.offset(index)..source.offset(index) + together * size;
                to.memory.copy_in_kernel(target.offset(index), &from.memory, bytes, &arguments);
            }
        }
        worker.control.charge(source.count * 8);
        sides = Some([target, source]);
    }
    memory.copies.begun += 1;
    let event = if event != 0 { event } else { memory.copies.begun };
    worker.control.charge(memory.copies.list.len());
    memory.copies.list.extend(met.then_some(PendingCopy { event, site: step.site, sides }));
    worker.write_uniform(step.outputs[0], event, UninitMask::CLEAN);
    Ok(())
}

/// Shows one side of a copy to the checks.
///
/// The copy belongs to no single work-item, so it races with any work-item's access since the last barrier. It is
/// therefore admitted twice, as the access of two different lanes. All that comes after the wait is in order with the
/// copy, so it is recorded at the time of the batch's start, with which nothing later in the batch races.
fn admit(worker: &mut Worker, memory: &mut DeviceMemory, side: Elements, request: Request) -> Result {
    let record = AccessRecord::new(memory.order.start(), request.site);
    let (count, size) = if side.stride == side.size { (1, side.count * side.size) } else { (side.count, side.size) };
    for lane in [worker.control.mask.first(), worker.control.mask.range().end - 1] {
        for index in 0..count {
            let access = ResolvedAccess { object: side.object, offsets: Offsets::single(lane, side.offset(index)) };
            memory.watch(worker, &access, Request { size, ..request }, usize::from(request.mode == Mode::Read))?;
            memory.admit(worker, &access, Request { size, ..request }, record)?;
        }
    }
    Ok(())
}

/// Ends the pending copies whose events are in the step's list. Each event is read into `operand`.
pub fn wait(worker: &mut Worker, memory: &mut DeviceMemory, operand: &mut Register, step: &Step) {
    meet(worker, GroupScope::WorkGroup, Use::CopyWait, &step.inputs[..1], step.site);
    let count @ 1.. = (worker.first(step.inputs[0]) as i32).max(0) as usize else { return };
    let request = Request { mode: Mode::Read, size: count * 8, align: 8, site: step.site };
    let (accesses, lane) = (memory.resolve(worker, step.inputs[1], request), worker.control.mask.first());
    for index in 0..if accesses.is_empty() { 0 } else { count } {
        memory.read_part(worker, &accesses, Part::nth(index, 8), operand);
        let (event, uninit) = operand.get(lane);
        worker.report_undefined(uninit, UndefinedUse::Event, step.site, &[lane]);
        memory.copies.list.retain(|copy| copy.event != event);
    }
    memory.recycled.push(accesses);
}
