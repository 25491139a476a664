//! Shows accesses to the checks on arguments that share bytes and on `read_write` images, and reports what they find.
//!
//! Two arguments that are one buffer give equal pointers, and so do two addresses in one allocation of shared virtual
//! memory. The code must then show which argument a pointer is based on. An access for which it does not is left out.

use clrig_compiler::ir::{AddressSpace, ImageAccess, Parameter, ParameterKind, fence_flags};

use super::{DeviceMemory, Objects, ResolvedAccess};
use crate::check::aliases::{Aliases, Clash, Promise, Reach};
use crate::check::image_writes::PixelWrite;
use crate::check::race::Space;
use crate::defect::{AliasRule, Aliasing, Cause, DefectKind};
use crate::memory::Result;
use crate::object::{Mode, ParameterId, Part, Request, Subject};
use crate::plan::{Plan, Step};
use crate::worker::{DefectKey, Worker};

impl Objects<'_> {
    /// Starts the records that the kernel's arguments call for, once they have been added. `memories` is the number of
    /// allocations that they lead to.
    pub(super) fn watch_arguments(&mut self, plan: &Plan, parameters: &[Parameter], memories: usize) {
        let promised =
            parameters.iter().map(promise_of).enumerate().filter_map(|(index, promise)| Some((index, promise?)));
        let (mut count, mut has_promise) = (0, false);
        for (_, promise) in promised.clone() {
            (count, has_promise) = (count + 1, has_promise || promise != Promise::None);
            if promise == Promise::Image(ImageAccess::ReadWrite) {
                self.image_writes.get_or_insert_default();
            }
        }
        if !has_promise || count <= memories && !self.has_shared() {
            return;
        }
        let reach = |(index, promise)| {
            let (object, is_written) = (self.argument_object(index)?, plan.written[index]);
            let found = &self.list[object];
            let may_write = match promise {
                Promise::Image(access) => access != ImageAccess::ReadOnly,
                _ => is_written && promise != Promise::Constant,
            };
            let bytes = found.start..found.start + found.size;
            Some(Reach { index, object, allocation: found.allocation, bytes, promise, may_write })
        };
        self.aliases = Aliases::of(promised.filter_map(reach).collect()).map(Box::new);
    }
}

/// Returns nothing for a parameter that does not lead to global memory.
fn promise_of(parameter: &Parameter) -> Option<Promise> {
    match parameter.kind {
        ParameterKind::Pointer(AddressSpace::Constant) => Some(Promise::Constant),
        ParameterKind::Pointer(AddressSpace::Global) if parameter.is_restrict => Some(Promise::Restrict),
        ParameterKind::Pointer(AddressSpace::Global) => Some(Promise::None),
        ParameterKind::Image(_, access) => Some(Promise::Image(access)),
        _ => None,
    }
}

impl DeviceMemory<'_> {
    /// Watches the access that a step is about to make through one of its inputs. It reports no bad pointer, since the
    /// step itself will.
    #[inline(always)]
    pub fn watch_input(&mut self, worker: &mut Worker, step: &Step, input: usize, mode: Mode, size: usize) -> Result {
        if self.objects.aliases.is_none() {
            return Ok(());
        }
        self.resolve_and_watch(worker, step, input, Request { mode, size, align: 1, site: step.site })
    }

    #[cold]
    fn resolve_and_watch(&mut self, worker: &mut Worker, step: &Step, input: usize, request: Request) -> Result {
        let (pointer, mut accesses) = (step.inputs[input], self.list_of_one());
        if accesses[0].resolve(worker, &self.objects, pointer, request).is_none() {
            accesses = self.objects.salvage(worker, pointer, Part { delta: 0, size: request.size });
        }
        accesses.iter().try_for_each(|access| self.watch(worker, access, request, input))?;
        self.recycled.push(accesses);
        Ok(())
    }

    /// Watches an access whose pointer or image is the instruction's argument at position `input`.
    pub fn watch(&mut self, worker: &mut Worker, access: &ResolvedAccess, request: Request, input: usize) -> Result {
        let object = &self.objects.list[access.object];
        let Some(aliases) = self.objects.aliases.as_mut().filter(|aliases| aliases.watches(object.allocation)) else {
            return Ok(());
        };
        let through = match object.subject {
            Subject::Argument(id) if aliases.leading_to(access.object).count() == 1 => Some(id.index),
            _ => {
                let calls = worker.control.callers.iter().rev().map(|frame| frame.call().site);
                let base = worker.launch.analysis().base_argument(request.site, input, calls);
                base.filter(|&base| aliases.leading_to(access.object).any(|index| index == base))
            }
        };
        let Some(through) = through.filter(|_| request.size > 0) else { return Ok(()) };
        for clash in aliases.check(through, &access.offsets, request.size, request.mode != Mode::Read, request.site)? {
            report(worker, through, request, clash);
        }
        Ok(())
    }

    /// Watches an access to an image.
    pub fn watch_image(&mut self, worker: &mut Worker, access: &ResolvedAccess, request: Request) -> Result {
        self.watch(worker, access, request, 0)?;
        let object = &self.objects.list[access.object];
        let (Some(writes), Subject::Argument(id)) = (&mut self.objects.image_writes, object.subject) else {
            return Ok(());
        };
        let kind = worker.launch.module.kernels[id.kernel].parameters[id.index].kind;
        if !matches!(kind, ParameterKind::Image(_, ImageAccess::ReadWrite)) {
            return Ok(());
        }
        if request.mode == Mode::Write {
            let write = PixelWrite { lane: 0, site: request.site, through: id.index, time: self.order.now() };
            writes.write(object.allocation, &access.offsets, write);
            return Ok(());
        }
        for (lane, write) in writes.read(object.allocation, &access.offsets) {
            // Where not even a barrier with the global fence comes between two work-items, the race check speaks.
            if write.lane == lane || write.time < self.order.last_barrier(Space::Global) {
                let (rule, earlier_through, earlier_site) = (AliasRule::ImageFence, write.through, Some(write.site));
                let clash = Clash { lane, rule, is_hazard: false, earlier_through, earlier_wrote: true, earlier_site };
                report(worker, id.index, request, clash);
            }
        }
        Ok(())
    }

    /// Notes a fence or a barrier with these flags in the running lanes.
    pub fn fence_images(&mut self, worker: &Worker, flags: u64) {
        if let Some(writes) = self.objects.image_writes.as_mut().filter(|_| flags & fence_flags::IMAGE != 0) {
            writes.fence(worker.control.mask.iter());
        }
    }
}

#[cold]
fn report(worker: &mut Worker, through: usize, request: Request, clash: Clash) {
    let Clash { lane, rule, is_hazard, earlier_through, earlier_wrote, earlier_site } = clash;
    let key = DefectKey { is_hazard, ..DefectKey::new(DefectKind::Aliasing, request.site, through) };
    worker.report_as(key, lane, |Worker { launch, .. }| {
        let [through, earlier_through] =
            [through, earlier_through].map(|index| ParameterId { kernel: launch.kernel, index });
        Cause::Aliasing(Aliasing {
            subject: Subject::Argument(through),
            rule,
            through,
            writes: request.mode != Mode::Read,
            earlier_through,
            earlier_wrote,
            earlier: earlier_site.map(|site| launch.span(site)),
        })
    });
}
