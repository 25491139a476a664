//! Compares a [watched](crate::plan::Watches) access with the declaration of its object.

use clrig_compiler::ir::{AddressSpace, AliasType};

use super::DeviceMemory;
use super::address::ResolvedAccess;
use crate::check::punning::TypedWrite;
use crate::defect::{Cause, DefectKind, Fault, Pardon};
use crate::object::{Mode, Object, Request, Subject};
use crate::plan::{Watch, local_alignment};
use crate::pointer;
use crate::worker::{DefectKey, Worker};

impl DeviceMemory<'_> {
    #[inline(never)]
    pub(super) fn check_declared(&mut self, worker: &mut Worker, at: &ResolvedAccess, request: Request, watch: &Watch) {
        let object = self.objects.list[at.object];
        let key = |kind| DefectKey::new(kind, request.site, at.object);
        let excused = DefectKey { is_hazard: true, ..key(DefectKind::Misaligned) };
        // A hazard may be in a kernel's inner loop, so it is reported only for the first lanes that meet it.
        if watch.alignment
            && let Some(declared) = promised_alignment(worker, &object).filter(|&declared| declared < request.align)
            && worker.defects.find(excused).is_none()
        {
            let is_hazard = self.is_aligned_in_any_order(worker, &object, request.align);
            self.report_lanes(worker, at, request, DefectKey { is_hazard, ..excused }, Fault::Underaligned(declared));
        }
        if watch.scope && !is_in_scope(worker, &object, watch.access.scope) {
            self.report_lanes(worker, at, request, key(DefectKind::OutOfScope), Fault::OutOfScope);
        }
        if watch.types && !self.typed_writes.settled.contains(&object.allocation) {
            self.check_types(worker, at, request, watch.access.alias);
        }
    }

    /// Whether a variable gets this alignment however a compiler packs it with the others of its address space. The
    /// memory of a `local` argument is placed by the driver, which is known to put it at odd addresses.
    fn is_aligned_in_any_order(&self, worker: &Worker, object: &Object, align: u32) -> bool {
        let Subject::Variable(own) = object.subject else { return false };
        let fits = |size: u64| size.is_multiple_of(align.into());
        if object.space == AddressSpace::Constant {
            let mut all = worker.launch.module.variables.iter().enumerate();
            return all.all(|(id, other)| id == own.index() || other.space != object.space || fits(other.size));
        }
        let mut others = self.objects.list.iter().filter(|other| other.space == object.space);
        others.all(|other| other.base == object.base || fits(other.size as u64))
    }

    /// Records the type of a write, or compares that of a read with the record.
    fn check_types(&mut self, worker: &mut Worker, at: &ResolvedAccess, request: Request, alias: Option<AliasType>) {
        let (object, record) = (self.objects.list[at.object], &mut self.typed_writes);
        let lanes = if object.space == AddressSpace::Private { self.objects.lanes } else { 1 };
        let units = |lane: usize, offset: usize| {
            (offset / 2..(offset + request.size).div_ceil(2)).map(move |pair| pair * lanes + lane % lanes)
        };
        worker.control.charge(at.offsets.count());
        if request.mode != Mode::Read {
            let write = TypedWrite { site: request.site, epoch: alias.map_or(0, |_| record.epoch) };
            return at.offsets.for_each(|lane, offset| {
                units(lane, offset).for_each(|unit| record.set(object.allocation, unit, write));
            });
        }
        let Some(read) = alias else { return };
        // Only global memory keeps what another batch wrote.
        let oldest = if object.space == AddressSpace::Global { 1 } else { record.batch_began };
        let (watches, mut agreeing) = (&worker.launch.plan.watches, TypedWrite::default());
        for (lane, offset) in at.offsets.iter() {
            for unit in units(lane, offset) {
                let write = record.get(object.allocation, unit);
                if write == agreeing || write.epoch < oldest {
                    continue;
                }
                let earlier = watches.access(write.site);
                let Some(written) = earlier.alias.filter(|written| written.class() != read.class()) else {
                    agreeing = write;
                    continue;
                };
                let is_whole = |alias: AliasType| alias.element.map_or(8, |element| element.size()) == object.size;
                let pardon = match () {
                    () if write.epoch != record.epoch && object.space != AddressSpace::Private => Some(Pardon::Barrier),
                    () if read.width > 1 || written.width > 1 => Some(Pardon::Vector),
                    () if earlier.is_volatile && watches.access(request.site).is_volatile => Some(Pardon::Volatile),
                    () if object.space == AddressSpace::Private && is_whole(read) && is_whole(written) => {
                        Some(Pardon::WholeVariable)
                    }
                    () => None,
                };
                let fault = Fault::Punned { read, written, write: worker.launch.span(write.site), pardon };
                let key = DefectKey::new(DefectKind::TypePunning, request.site, at.object);
                let cause = |_: &_| Cause::Access { request, object, offset: object.offset_of(offset), fault };
                worker.report_as(DefectKey { is_hazard: pardon.is_some(), ..key }, lane, cause);
                if pardon.is_none() && !record.settled.contains(&object.allocation) {
                    record.settled.push(object.allocation);
                }
            }
        }
    }
}

/// Returns the alignment that an object's declaration promises, unless the kernel looks at the object's address.
fn promised_alignment(worker: &Worker, object: &Object) -> Option<u32> {
    let module = worker.launch.module;
    let declared = match object.subject {
        Subject::Variable(id) => module.variables[id.index()].align,
        Subject::Argument(id) => local_alignment(&module.kernels[id.kernel].parameters[id.index]),
        Subject::SharedVirtual => None,
    };
    declared
        .filter(|_| pointer::object(object.base).is_some_and(|number| !worker.launch.plan.watches.is_exposed(number)))
}

/// Whether an object lives while an instruction in this block of the source runs. No routine calls itself, so that is
/// so if the instruction, or one of the calls that led to it, is within the object's own block.
fn is_in_scope(worker: &Worker, object: &Object, scope: u32) -> bool {
    let Subject::Variable(id) = object.subject else { return true };
    let calls = worker.control.callers.iter().map(|frame| worker.launch.plan.watches.access(frame.call().site).scope);
    let scopes = worker.launch.module.variables[id.index()].scopes.as_ref();
    scopes.is_none_or(|scopes| calls.chain([scope]).any(|scope| scopes.contains(&scope)))
}
