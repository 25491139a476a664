//! The way from a pointer in a register to bytes in memory, and the checks on that way.
//!
//! An instruction's access has three stages:
//!
//! 1. It is *resolved*. [`address`] finds the object that each lane's pointer came from, and checks bounds and
//!    alignment.
//! 2. It is *admitted*. This file checks what was [`declared`] of the object, its flags, the pending asynchronous
//!    [`copies`] and the record of earlier accesses. A new check on accesses
//!    belongs in [`DeviceMemory::check`].
//! 3. [`transfer`] moves the bytes, one component of a vector at a time.

mod address;
mod aliases;
mod copied;
mod copies;
mod declared;
mod objects;
mod private;
mod races;
mod transfer;
mod undefined;
mod words;

use clrig_compiler::ir::AddressSpace;

pub(crate) use address::{Accesses, ResolvedAccess};
pub(crate) use copied::Touches;
pub(crate) use copies::{Elements, PendingCopy};
pub(crate) use objects::{ObjectCache, Objects};
pub(crate) use transfer::{Source, is_defined, read_one, write_one};
pub(crate) use undefined::Marker;
pub(crate) use words::little_endian;

use crate::check::punning::TypedWrites;
use crate::check::race::{AccessRecord, BatchAccess, Conflict, Flag, HappensBefore, Space};
use crate::defect::{Cause, DefectKind, Fault, Use};
use crate::launch::LaunchContext;
use crate::memory::{POISON, Result};
use crate::object::{Mode, Part, Request};
use crate::plan::{Arms, Slot};
use crate::worker::{DefectKey, Register, Worker};

/// The writes of one instruction, which have been admitted but not yet carried out.
pub(crate) struct PendingWrite {
    pub accesses: Accesses,
    request: Request,
    /// The conflicts with earlier plain writes, each with an index into `accesses`. Such a conflict is reported only if
    /// the two writes turn out to store different bytes, since otherwise no device can show a difference.
    suspects: Vec<(usize, Conflict)>,
}

/// All the memory that a worker's kernel can reach, with what the checks remember of earlier accesses.
pub(crate) struct DeviceMemory<'a> {
    pub objects: Objects<'a>,
    pub order: HappensBefore,
    pub copies: copies::PendingCopies,
    pub typed_writes: TypedWrites,
    /// The races of the access that is being admitted.
    conflicts: Vec<Conflict>,
    arms: Arms,
    /// Lists that instructions have finished with. They are used again, so that an instruction allocates nothing.
    pub recycled: &'a mut Vec<Accesses>,
}

impl<'a> DeviceMemory<'a> {
    #[inline(always)]
    pub fn new(launch: &LaunchContext<'a>, cache: &'a mut ObjectCache, recycled: &'a mut Vec<Accesses>) -> Self {
        let objects = Objects::new(launch.module, cache, launch.grid.lanes());
        let order =
            HappensBefore::new(launch.grid.lanes(), launch.sub_group_size, launch.warp_size, launch.mixes_scopes);
        let (copies, typed_writes, conflicts, arms) = Default::default();
        Self { objects, order, copies, typed_writes, conflicts, arms, recycled }
    }

    pub fn begin_batch(&mut self, group_size: usize) {
        self.keep_time();
        self.order.begin_batch(group_size);
        self.objects.begin_batch();
        self.typed_writes.begin_batch();
    }

    /// Must be called before anything that advances the race check's clock. The clock runs out after some 250 million
    /// barriers, and then all earlier accesses are forgotten so that it can start again.
    pub fn keep_time(&mut self) {
        if self.order.is_exhausted() {
            self.objects.clear_histories();
            self.order.restart();
        }
    }

    /// Finds where the running lanes' pointers lead. Lanes that must not touch memory are reported and left out. Give
    /// the list to [`Self::recycled`] afterwards.
    #[inline(always)]
    pub fn resolve(&mut self, worker: &mut Worker, pointer: Slot, request: Request) -> Accesses {
        let mut accesses = self.list_of_one();
        worker.require_initialised(pointer, request.site, Use::Address);
        if accesses[0].resolve(worker, &self.objects, pointer, request).is_none() {
            accesses = self.objects.resolve_each(worker, pointer, request);
        }
        accesses
    }

    /// Returns a recycled list with one entry, which may hold anything.
    #[inline(always)]
    pub fn list_of_one(&mut self) -> Accesses {
        let mut accesses = self.recycled.pop().unwrap_or_default();
        if accesses.len() != 1 {
            accesses.resize_with(1, ResolvedAccess::default);
        }
        accesses
    }

    /// Resolves and admits a plain read, for [`Self::read_part`] to carry out.
    #[inline(always)]
    pub fn begin_read(&mut self, worker: &mut Worker, pointer: Slot, request: Request) -> Result<Accesses> {
        let accesses = self.resolve(worker, pointer, request);
        for access in &accesses {
            self.admit(worker, access, request, self.order.record(request.site))?;
        }
        Ok(accesses)
    }

    /// Admits a plain write that has been resolved, for [`Self::write_part`] to carry out.
    #[inline(always)]
    pub fn begin_write(&mut self, worker: &mut Worker, mut to: Accesses, request: Request) -> Result<PendingWrite> {
        let (record, mut suspects) = (self.order.record(request.site), Vec::new());
        for (index, access) in to.iter_mut().enumerate() {
            self.check(worker, access, request, record)?;
            if !self.conflicts.is_empty() {
                self.review_lock_step(worker, access, request);
                let both_plain =
                    |conflict: &mut Conflict| conflict.earlier_wrote && !conflict.earlier.has(Flag::Atomic);
                suspects.extend(self.conflicts.extract_if(.., both_plain).map(|conflict| (index, conflict)));
                self.report_races(worker, access, request, record);
            }
            // Constant data outlives the launch, so a write to it is dropped.
            if self.objects.list[access.object].space == AddressSpace::Constant {
                access.offsets.clear();
            }
        }
        Ok(PendingWrite { accesses: to, request, suspects })
    }

    /// Runs the checks on an access that is within bounds, and reports what they find.
    #[inline(always)]
    pub fn admit(
        &mut self,
        worker: &mut Worker,
        at: &ResolvedAccess,
        request: Request,
        record: AccessRecord,
    ) -> Result {
        self.check(worker, at, request, record)?;
        if !self.conflicts.is_empty() {
            self.review_lock_step(worker, at, request);
            self.report_races(worker, at, request, record);
        }
        Ok(())
    }

    /// Does the work of [`Self::admit`], but leaves the races in `conflicts` instead of reporting them.
    #[inline(always)]
    fn check(&mut self, worker: &mut Worker, at: &ResolvedAccess, request: Request, record: AccessRecord) -> Result {
        if let Some(watch) = worker.launch.plan.watches.at(request.site) {
            self.check_declared(worker, at, request, watch);
        }
        let (object, offsets) = (&self.objects.list[at.object], &at.offsets);
        let (size, writes) = (request.size, request.mode != Mode::Read);
        if writes && !object.writable || request.mode != Mode::Write && !object.readable {
            self.report_forbidden(worker, at, request);
        }
        if !self.copies.list.is_empty() {
            self.copies.check(worker, object, offsets, request);
        }
        let allocation = &mut self.objects.allocations[object.allocation];
        if let Some(touched) = &mut allocation.touched {
            touched.add(offsets, size, record, writes)?;
        }
        match &mut allocation.history {
            Some(history) if writes || allocation.may_change || history.has_writes() => {
                let (launch, space) = (worker.launch, allocation.space);
                let traits_of = |site| launch.analysis().traits(site, Space::of(space), launch.warp_size > 0);
                history.check(
                    BatchAccess { offsets, size, record, writes },
                    &self.order,
                    &traits_of,
                    &mut self.conflicts,
                )
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn report_forbidden(&self, worker: &mut Worker, access: &ResolvedAccess, request: Request) {
        let object = self.objects.list[access.object];
        let is_hazard = object.ignores_flags && (request.mode == Mode::Read || !object.is_const);
        let key = DefectKey { is_hazard, ..DefectKey::new(DefectKind::AccessFlags, request.site, access.object) };
        self.report_lanes(worker, access, request, key, Fault::Forbidden);
    }

    /// Reports a fault that every lane of an access has.
    fn report_lanes(
        &self,
        worker: &mut Worker,
        access: &ResolvedAccess,
        request: Request,
        key: DefectKey,
        fault: Fault,
    ) {
        let object = self.objects.list[access.object];
        for (lane, offset) in access.offsets.iter() {
            let cause = |_: &_| Cause::Access { request, object, offset: object.offset_of(offset), fault };
            worker.report_as(key, lane, cause);
        }
    }

    /// Reads one part of each lane's access. Lanes that have no access get [`POISON`].
    #[inline(always)]
    pub fn read_part(&mut self, worker: &mut Worker, from: &Accesses, part: Part, into: &mut Register) {
        let whole = matches!(&from[..], [access] if access.offsets.count() == worker.control.mask.count());
        into.uninit.set_uniform(0);
        if !whole {
            into.value.set_uniform(little_endian(&[POISON; 8][..part.size]));
            into.value.vary(part.size == 8);
        }
        for access in from {
            self.objects.gather(worker, access, part, into, whole);
        }
    }

    /// Writes one part of each lane's access.
    #[inline(always)]
    pub fn write_part(&mut self, worker: &mut Worker, to: &mut PendingWrite, part: Part, mut from: Source) {
        if !to.suspects.is_empty() {
            self.judge_suspects(worker, to, part, &mut from);
        }
        for access in to.accesses.iter().filter(|access| access.offsets.count() > 0) {
            self.objects.scatter(worker, access, part, &mut from);
        }
    }

    /// Reports the pairs of writes that differ in this part, and keeps the others for the next part.
    #[cold]
    fn judge_suspects(&self, worker: &mut Worker, to: &mut PendingWrite, part: Part, from: &mut Source) {
        let record = self.order.record(to.request.site).with(Flag::Shared);
        worker.control.charge(to.suspects.len());
        to.suspects.retain(|&(index, conflict)| {
            let (ResolvedAccess { object, offsets }, other) = (&to.accesses[index], conflict.earlier.lane());
            let (offset, value) = (offsets.offset(conflict.lane), &from.get(&mut worker.registers).value);
            // If the other write is a lane of this same instruction, its bytes are not in memory yet. An earlier
            // iteration leaves the same record, but its lane may have gone elsewhere since.
            let is_of_this = conflict.earlier.with(Flag::Shared) == record.plus(other)
                && races::is_of_same_store(&conflict, &to.accesses[index], to.request);
            let same = if is_of_this {
                offsets.offset(other) == offset && value.get(other) == value.get(conflict.lane)
            } else {
                let memory = &self.objects.allocations[self.objects.list[*object].allocation].memory;
                little_endian(&memory.bytes()[offset + part.delta..][..part.size]) == value.get(conflict.lane)
            };
            if !same {
                self.report_race(worker, &to.accesses[index], to.request, false, conflict);
            }
            same
        });
    }
}
