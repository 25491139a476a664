//! Gathers the arguments of `printf` in each lane.

use clrig_compiler::ir::PrintfArgument;

use super::Machine;
use super::address::{Mode, Request};
use crate::check::uninitialised::Shade;
use crate::plan::Step;

impl Machine<'_> {
    pub(super) fn printf(&mut self, types: &[PrintfArgument], step: &Step) {
        for &slot in &step.inputs {
            self.require_initialised(slot, step.site, "the output of printf");
        }
        self.spare[0].start(false);
        for lane in self.mask.iter().collect::<Vec<_>>() {
            let mut values = step.inputs.iter().map(|&slot| self.register(slot).value.get(lane));
            let format = values.next().unwrap_or(0);
            let arguments: Vec<_> =
                types.iter().map(|&ty| (ty, values.by_ref().take(ty.components.into()).collect())).collect();
            let mut text = Vec::new();
            let printed = self.string(format, usize::MAX, lane, step.site).is_some_and(|format| {
                let string_at = |pointer, most| self.string(pointer, most, lane, step.site);
                crate::printf::format(&format, &arguments, string_at, &mut text)
            }) && self.printed.len() + text.len() <= self.print_limit;
            self.charge(text.len());
            self.printed.extend(text.into_iter().filter(|_| printed));
            self.spare[0].set(lane, if printed { 0 } else { u32::MAX.into() }, Shade::CLEAN);
        }
        self.commit_all(&step.outputs);
    }

    /// The bytes from a pointer to the next zero, or the first `most` of them.
    fn string(&mut self, pointer: u64, most: usize, lane: usize, site: u32) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < most {
            let at = pointer.wrapping_add(text.len() as u64);
            let (object, offset) = self.resolve_one(at, lane, Request { mode: Mode::Read, size: 1, align: 1, site })?;
            let reach = super::address::Reach { object, places: crate::lanes::Places::single(lane, offset) };
            self.spare[1].shade.set_uniform(0);
            self.gather(&reach, 0, 1, 1, true);
            match self.spare[1].value.get(lane) as u8 {
                0 => break,
                byte => text.push(byte),
            }
        }
        Some(text)
    }
}
