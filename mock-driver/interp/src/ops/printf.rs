//! Gathers the arguments of `printf` in each lane. [`crate::printf`] formats them.

use clrig_compiler::ir::PrintfArgument;

use crate::access::{DeviceMemory, ResolvedAccess};
use crate::check::uninit::UninitMask;
use crate::defect::{UndefinedUse, Use};
use crate::lanes::Offsets;
use crate::object::{Mode, Part, Request};
use crate::plan::Step;
use crate::worker::{Register, Worker};

/// Prints for each running lane in turn. The characters of strings are read through `character`.
pub fn printf(
    worker: &mut Worker,
    memory: &mut DeviceMemory,
    result: &mut Register,
    character: &mut Register,
    types: &[PrintfArgument],
    step: &Step,
) {
    worker.require_all_initialised(&step.inputs, step.site, Use::Printf);
    result.start(false);
    let request = Request { mode: Mode::Read, size: 1, align: 1, site: step.site };
    for lane in worker.control.mask.iter().collect::<Vec<_>>() {
        let mut values = step.inputs.iter().map(|&slot| worker.registers[slot].value.get(lane));
        let format = values.next().unwrap_or(0);
        let arguments: Vec<_> =
            types.iter().map(|&ty| (ty, values.by_ref().take(ty.components.into()).collect())).collect();
        // This reads the bytes from a pointer up to the next zero, or the first `most` of them.
        let mut string_at = |pointer: u64, most| {
            let mut text = Vec::new();
            while text.len() < most {
                let at = pointer.wrapping_add(text.len() as u64);
                let (object, offset) = memory.objects.resolve_one(worker, at, lane, request)?;
                let access = ResolvedAccess { object, offsets: Offsets::single(lane, offset) };
                character.uninit.set_uniform(0);
                memory.objects.gather(worker, &access, Part::nth(0, 1), character, true);
                let (byte, uninit) = character.get(lane);
                worker.report_undefined(uninit, UndefinedUse::Decision(Use::Printf), step.site, &[lane]);
                match byte as u8 {
                    0 => break,
                    byte => text.push(byte),
                }
            }
            Some(text)
        };
        let mut text = Vec::new();
        let printed = string_at(format, usize::MAX)
            .is_some_and(|format| crate::printf::format(&format, &arguments, &mut string_at, &mut text).is_some())
            && worker.printed.len() + text.len() <= worker.launch.print_limit;
        worker.control.charge(text.len());
        worker.printed.extend(text.into_iter().filter(|_| printed));
        result.set(lane, if printed { 0 } else { u32::MAX.into() }, UninitMask::CLEAN);
    }
    worker.commit_all(std::slice::from_mut(result), &step.outputs);
}
