//! Follows the blocks of the host's memory from call to call.
//!
//! The host may use a *shared* block without a call: the memory behind `CL_MEM_USE_HOST_PTR`, and fine-grained SVM. Its
//! digest is taken when the last command that uses it has ended, and again before the next. If the two differ, the host
//! has written it.
//!
//! The host must leave two other kinds alone: the source of a write that is in flight, and a mapping for reading. They
//! are looked at before each wait and before the unmap. A change is recorded like any other, and the replay reports it.

use std::collections::BTreeMap;
use std::{mem, ptr};

use clrig::raw::sys::*;
use clrig::raw::{Argument, Call, Class, Driver, Entry, ObjectKind};
use clrig_mock::probe::Region;

use super::blocks::{Block, Blocks, Followed, Gap, Held, Role, gathered};
use super::log::Log;
use crate::calls::{Extent, flags_of, known_status};
use crate::format::{self, Id, Item, PAGE_BYTES, Value, digest};

impl Log {
    fn block_under(&self, mem: cl_mem) -> Option<Id> {
        self.blocks.objects.get(&self.known(mem, ObjectKind::Mem)?).map(|&(block, _)| block)
    }

    /// Lists the shared blocks that a command would use, and gives the address of the data that it sends.
    unsafe fn shared_by(&self, mut call: Call) -> (Vec<Id>, Option<usize>) {
        let (mut shared, mut source) = (Vec::new(), None);
        call.visit(&mut |_, mut argument| {
            let address = argument.slot().bits() as usize;
            source =
                if let Argument::Source(..) | Argument::SourceRegion(_) = argument { Some(address) } else { source };
            match argument {
                Argument::Handle(&mut mem, ObjectKind::Mem) => shared.extend(self.block_under(mem)),
                Argument::Handle(&mut user, kind @ (ObjectKind::Kernel | ObjectKind::CommandBuffer)) => {
                    let bound = self.known(user, kind).and_then(|id| self.blocks.bound.get(&id));
                    shared.extend(bound.into_iter().flat_map(BTreeMap::values));
                }
                Argument::Svm(_) | Argument::Source(..) | Argument::Destination(..) => {
                    shared.extend(self.blocks.shared_at(address));
                }
                _ => {}
            }
        });
        shared.retain(|id| self.blocks.all.contains_key(id));
        shared.sort_unstable();
        shared.dedup();
        (shared, source)
    }

    /// Writes what the host has done to the memory that a command is about to use. It gives the command's shared
    /// blocks, and whether it shows the host a result or sends data later.
    ///
    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    pub unsafe fn before_command(&mut self, call: Call) -> Result<(Vec<Id>, bool), Gap> {
        if call.entry().class() == Class::Wait || call.is_blocking() {
            let blocks = self.blocks.followed.iter().filter_map(|command| command.shown);
            let uploads = blocks.filter(|id| self.blocks.all.get(id).is_some_and(|block| block.role == Role::Upload));
            Vec::from_iter(uploads).into_iter().try_for_each(|id| self.put_if_changed(id))?;
        }
        if !matches!(call.entry().class(), Class::Enqueue | Class::Transfer | Class::GiveBack) {
            return Ok(Default::default());
        }
        // SAFETY: the caller vouches for the arguments.
        let (shared, source) = unsafe { self.shared_by(call) };
        for &id in &shared {
            let block = &self.blocks.all[&id];
            // A write from an object's own host pointer is the legal way to tell the device of a change.
            let is_told = block.role == Role::HostPointer && source.is_some_and(|it| block.rows.span().contains(&it));
            if block.users == 0 && !is_told {
                self.put_if_changed(id)?;
            }
        }
        match self.mapping_ended_by(call).map(|id| (id, &self.blocks.all[&id])) {
            Some((id, Block { role: Role::Mapping { writes: true, .. }, .. })) => self.put(id)?,
            Some((id, Block { digest: Some(_), .. })) => self.put_if_changed(id)?,
            _ => {}
        }
        let shows = match call {
            Call::EnqueueSvmMemcpy { dst_ptr, .. } => self.blocks.in_svm(dst_ptr.addr()).is_err(),
            Call::EnqueueReadBuffer { .. } | Call::EnqueueReadBufferRect { .. } | Call::EnqueueReadImage { .. } => true,
            _ if is_upload(call) => true,
            _ => is_map(call.entry()) && flags_of(call) & CL_MAP_READ != 0,
        };
        Ok((shared, shows))
    }

    /// Writes data that the device is given.
    pub fn sent(&mut self, bytes: &[u8]) -> Result<format::Data, Gap> {
        match self.blocks.has_svm_pointer(bytes) {
            true => Err("gives the device data that holds a pointer into shared virtual memory"),
            false => Ok(self.out.data(bytes)),
        }
    }

    fn put_if_changed(&mut self, id: Id) -> Result<(), Gap> {
        let block = &self.blocks.all[&id];
        let Some(latest) = block.bytes().map(|bytes| digest(&bytes)).filter(|&it| Some(it) != block.digest) else {
            return Ok(());
        };
        self.blocks.all.entry(id).and_modify(|block| block.digest = Some(latest));
        self.put(id)
    }

    fn put(&mut self, block: Id) -> Result<(), Gap> {
        // SAFETY: the program is giving the block to a command.
        let data = self.sent(&unsafe { gathered(self.blocks.all[&block].rows) })?;
        self.out.item(&Item::Put { block, data });
        Ok(())
    }

    pub fn mapping_ended_by(&self, call: Call) -> Option<Id> {
        let (mem, address) = match call {
            Call::EnqueueUnmapMemObject { memobj, mapped_ptr, .. } => (memobj.addr(), mapped_ptr.addr()),
            Call::EnqueueSvmUnmap { svm_ptr, .. } => (0, svm_ptr.addr()),
            _ => return None,
        };
        let is_it =
            |block: &Block| block.address == address && matches!(block.role, Role::Mapping { of, .. } if of == mem);
        let found = self.blocks.overlapping(Region::linear(address..address.checked_add(1)?));
        found.filter(|(_, block)| is_it(block)).map(|(id, _)| id).min()
    }

    /// Gives the value for a pointer to the host's memory.
    ///
    /// # Safety
    /// The call has succeeded, and this is its extent.
    pub unsafe fn host_memory(
        &mut self,
        call: Call,
        role: &Argument,
        address: usize,
        extent: Extent,
    ) -> Result<Value, Gap> {
        let (rows, skew) = (extent.rows.shifted(address), (address % PAGE_BYTES) as u16);
        let is_kept = matches!(role, Argument::HostPtr(_)) && flags_of(call) & CL_MEM_USE_HOST_PTR != 0;
        let is_read = !matches!(role, Argument::Destination(..) | Argument::DestinationRegion(_));
        let takes_svm = is_kept || matches!(call.entry(), Entry::EnqueueSvmMemcpy | Entry::CommandSvmMemcpy);
        let holds = |block: &Block| block.address <= address && rows.span().end <= block.rows.span().end;
        let mut overwritten = Vec::new();
        for (id, block) in self.blocks.overlapping(rows).filter(|(_, block)| block.rows.overlaps(rows)) {
            match block.role {
                Role::Svm { .. } if takes_svm && holds(block) => {}
                Role::HostPointer if is_kept && holds(block) && extent.room == extent.rows.size() => {}
                Role::Download if !is_read => {
                    overwritten.push(id);
                    continue;
                }
                // The data is not there yet: it passes from one command to another through the host's memory.
                Role::Download if !matches!(role, Argument::HostPtr(_)) && holds(block) => {}
                Role::Download if !matches!(role, Argument::HostPtr(_)) => {
                    return Err("sends data of which only a part is still to come from a read");
                }
                _ => continue,
            }
            return Ok(Value::Within(id, (address - block.address) as u64));
        }
        if call.entry().class() == Class::Record {
            return Err("names memory of the host's that a command buffer will use later");
        }
        overwritten.into_iter().for_each(|id| _ = self.blocks.remove(id));
        // SAFETY: the caller vouches for the extent.
        let bytes = is_read.then(|| unsafe { gathered(rows) });
        let is_watched = is_upload(call) && self.blocks.overlapping(rows).all(|(_, block)| block.role == Role::Upload);
        let roles = [(is_kept, Role::HostPointer), (!is_read, Role::Download), (is_watched, Role::Upload)];
        let role = roles.into_iter().find_map(|(applies, role)| applies.then_some(role));
        let block = role.map_or(0, |_| self.new_id());
        if let Some(role) = role {
            self.blocks.add(block, role, address, extent.rows);
            self.blocks.all.entry(block).and_modify(|it| it.digest = bytes.as_deref().map(digest));
        }
        Ok(Value::Host { block, skew, data: bytes.map(|bytes| self.sent(&bytes)).transpose()? })
    }

    /// Notes the blocks that a call has made, bound or ended. It gives the block that its command will show the host.
    ///
    /// # Safety
    /// The call has succeeded with this result, which has the number `id`, unless it gives nothing.
    pub unsafe fn note_memory(
        &mut self,
        call: Call,
        driver: &dyn Driver,
        id: Id,
        result: *mut c_void,
        values: &[Value],
    ) -> Result<Option<Id>, Gap> {
        let blocks = &mut self.blocks;
        let lying_over = |blocks: &Blocks, value: &Value| match *value {
            Value::Object(mem) => blocks.objects.get(&mem).map(|&(block, _)| block),
            Value::Host { block, .. } | Value::Within(block, _) => Some(block).filter(|it| blocks.all.contains_key(it)),
            _ => None,
        };
        match (call, values) {
            (Call::SvmAlloc { flags, size, .. }, _) => {
                let is_fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
                blocks.add(id, Role::Svm { is_fine }, result.expose_provenance(), Region::linear(0..size));
            }
            (Call::SvmFree { .. }, &[_, Value::Within(block, 0)]) => _ = blocks.remove(block),
            (Call::EnqueueSvmFree { .. }, [_, _, Value::AllWithin(all), ..]) => {
                all.iter().for_each(|&(block, _)| _ = blocks.remove(block));
            }
            (
                Call::SetKernelArg { .. } | Call::SetKernelArgSvmPointer { .. },
                &[Value::Object(kernel), Value::Number(index), .., ref value],
            ) => match lying_over(blocks, value).filter(|block| blocks.all.get(block).is_some_and(Block::is_shared)) {
                Some(block) => _ = blocks.bound.entry(kernel).or_default().insert(index, block),
                None => _ = blocks.bound.get_mut(&kernel).map(|bound| bound.remove(&index)),
            },
            (Call::SetKernelExecInfo { .. }, &[Value::Object(kernel), .., Value::AllWithin(ref all)]) => {
                let shared =
                    all.iter().map(|it| it.0).filter(|block| blocks.all.get(block).is_some_and(Block::is_shared));
                let shared = Vec::from_iter(shared.map(|block| (!block, block)));
                blocks.bound.entry(kernel).or_default().extend(shared);
            }
            (Call::CloneKernel { .. }, &[Value::Object(source), ..]) => {
                blocks.bound.extend(blocks.bound.get(&source).map(|bound| (id, bound.clone())));
            }
            (_, &[Value::Object(buffer), ..]) if call.entry().class() == Class::Record => {
                // SAFETY: the caller vouches for the call.
                let (shared, _) = unsafe { self.shared_by(call) };
                self.blocks.bound.entry(buffer).or_default().extend(shared.into_iter().map(|block| (block, block)));
            }
            _ if call.entry().returns() == clrig::raw::Returns::Object(ObjectKind::Mem) => {
                // The description of an image ends with the object that it is made from.
                let parent = values.iter().find_map(|it| if let Value::Numbers(all) = it { all.get(9) } else { None });
                let mut sources = values.iter().cloned().chain(parent.map(|&parent| Value::Object(parent)));
                if let Some(block) = sources.find_map(|value| lying_over(blocks, &value)) {
                    blocks.objects.insert(id, (block, 1));
                    blocks.all.entry(block).and_modify(|block| block.objects += 1);
                }
            }
            // SAFETY: the caller vouches for the call.
            _ if is_map(call.entry()) => return unsafe { self.note_map(call, driver, id, result) },
            _ => {
                if let Some(Block { role: Role::Mapping { shared: Some(shared), .. }, .. }) =
                    self.mapping_ended_by(call).and_then(|mapping| self.blocks.remove(mapping))
                {
                    self.blocks.all.entry(shared).and_modify(|block| block.users -= 1);
                }
                return Ok(values
                    .iter()
                    .find_map(|it| if let &Value::Host { block: block @ 1.., .. } = it { Some(block) } else { None }));
            }
        }
        Ok(None)
    }

    unsafe fn note_map(
        &mut self,
        call: Call,
        driver: &dyn Driver,
        id: Id,
        result: *mut c_void,
    ) -> Result<Option<Id>, Gap> {
        let (of, address, shared) = match call {
            Call::EnqueueMapBuffer { buffer: mem, .. } | Call::EnqueueMapImage { image: mem, .. } => {
                (mem.addr(), result.expose_provenance(), self.block_under(mem))
            }
            Call::EnqueueSvmMap { svm_ptr, .. } => (0, svm_ptr.addr(), self.blocks.shared_at(svm_ptr.addr())),
            _ => return Ok(None),
        };
        // SAFETY: the caller vouches for the call.
        let extent = unsafe { Extent::of(call, driver) }.ok_or("has given pitches that make no sense")?;
        let (flags, shared) = (flags_of(call), shared.filter(|block| self.blocks.all.contains_key(block)));
        self.blocks.add(id, Role::Mapping { of, writes: flags != CL_MAP_READ, shared }, address, extent.rows);
        shared.into_iter().for_each(|shared| _ = self.blocks.all.entry(shared).and_modify(|block| block.users += 1));
        Ok((flags & CL_MAP_READ != 0).then_some(id))
    }

    /// Counts the program's references to the objects over host pointers, whose memory it may free after the last.
    pub fn count_references(&mut self, call: Call) {
        let (Call::RetainMemObject { memobj } | Call::ReleaseMemObject { memobj }) = call else { return };
        let Some(id) = self.known(memobj, ObjectKind::Mem) else { return };
        let Some((under, references)) = self.blocks.objects.get_mut(&id) else { return };
        *references = if call.entry().class() == Class::Retain { *references + 1 } else { *references - 1 };
        if let (0, under) = (*references, *under) {
            self.blocks.objects.remove(&id);
            let block = self.blocks.all.get_mut(&under).filter(|block| block.role == Role::HostPointer);
            let Some(block) = block else { return };
            block.objects -= 1;
            if block.objects == 0 {
                self.blocks.remove(under);
                self.out.item(&Item::Drop(under));
            }
        }
    }

    pub fn follow(&mut self, command: Followed) {
        for id in &command.shared {
            self.blocks.all.entry(*id).and_modify(|block| block.users += 1);
        }
        // A driver may carry out a non-blocking read at once, and a careless program may then free its memory.
        let is_result = command.shown.and_then(|id| self.blocks.all.get(&id)).is_some_and(|it| it.role != Role::Upload);
        match (command.event.is_some() && is_result).then(|| self.status_of(&command)).flatten() {
            Some(status) => self.end_followed(command, status),
            None => self.blocks.followed.push(command),
        }
    }

    /// Gives the status of a command that has ended.
    fn status_of(&self, command: &Followed) -> Option<cl_int> {
        let Some(Held { event, driver }) = &command.event else { return Some(CL_COMPLETE) };
        // SAFETY: the event is held.
        let status = unsafe { known_status(&**driver, ptr::with_exposed_provenance_mut(*event), self.is_simulated) };
        (status <= CL_COMPLETE).then_some(status)
    }

    pub fn look_at_followed(&mut self) {
        for command in mem::take(&mut self.blocks.followed) {
            match self.status_of(&command) {
                Some(status) => self.end_followed(command, status),
                None => self.blocks.followed.push(command),
            }
        }
    }

    fn end_followed(&mut self, Followed { call, event, shown, shared }: Followed, status: cl_int) {
        let mut seen: Vec<(Id, format::Data)> = Vec::new();
        for id in shown.into_iter().chain(shared) {
            let Some(block) = self.blocks.all.get_mut(&id).filter(|block| block.role != Role::Upload) else { continue };
            block.users -= usize::from(block.is_shared());
            let block = &self.blocks.all[&id];
            let Some(bytes) = (block.users == 0).then(|| block.bytes()).flatten() else { continue };
            let is_watched = block.is_shared() || matches!(block.role, Role::Mapping { of: 1.., writes: false, .. });
            let latest = is_watched.then(|| digest(&bytes));
            if block.role != Role::HostPointer && status == CL_COMPLETE {
                if self.blocks.has_svm_pointer(&bytes) {
                    self.warn_once("the recording leaves out results that hold pointers into shared virtual memory");
                } else {
                    seen.push((id, self.out.data(&bytes)));
                }
            }
            drop(bytes);
            self.blocks.all.entry(id).and_modify(|block| block.digest = latest);
        }
        let is_transit = |block: &Block| matches!(block.role, Role::Download | Role::Upload);
        if let Some(id) = shown.filter(|id| self.blocks.all.get(id).is_some_and(is_transit)) {
            self.blocks.remove(id);
        }
        self.out.item(&Item::Done { call, seen });
        self.spent.extend(event);
    }

    /// Stops following commands.
    pub fn let_go(&mut self, may_call: bool) {
        let events = self.blocks.followed.drain(..).filter_map(|command| command.event);
        self.spent.extend(events.filter(|_| may_call));
    }
}

/// Whether a call is a write whose data the driver may take after it has returned.
fn is_upload(call: Call) -> bool {
    use Entry::{EnqueueWriteBuffer, EnqueueWriteBufferRect, EnqueueWriteImage};
    matches!(call.entry(), EnqueueWriteBuffer | EnqueueWriteBufferRect | EnqueueWriteImage) && !call.is_blocking()
}

fn is_map(entry: Entry) -> bool {
    matches!(entry, Entry::EnqueueMapBuffer | Entry::EnqueueMapImage | Entry::EnqueueSvmMap)
}
