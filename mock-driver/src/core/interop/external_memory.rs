//! Memory objects whose bytes are imported from another API, and the check that the two APIs take turns.
//!
//! For most kinds of import, OpenCL may use the bytes only between an acquire command and a release command, and the
//! other API only outside that span. The state changes when those commands are enqueued. The queue-race check sees to
//! it that the other commands are ordered between them.

use std::any::Any;
use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use clrig::raw::Entry;
use clrig::raw::sys::CL_INVALID_VALUE;
use rustc_hash::FxHashMap;

use super::graphics::{DataStore, GlName};
use super::hardware_buffer::HardwareAllocation;
use crate::core::base::{AnyId, ClResult, Id, Intervals, Label, ObjectTable, rejection};
use crate::core::object::{Device, Mem};
use crate::core::order::Command;
use crate::host::descriptor::{self, FileId, FileMapping};
use crate::report::{Finding, HostCall, Kind, Log};

/// Says where the bytes of an imported memory object came from.
pub enum ImportSource {
    /// An object of GL, shared through `cl_khr_gl_sharing`.
    Gl(Arc<DataStore>, GlName),
    /// An EGL image, shared through `cl_khr_egl_image`.
    Egl(Arc<DataStore>),
    /// A file descriptor, imported through `cl_khr_external_memory`, with the devices that may acquire it.
    External(Arc<SharedFile>, Vec<Id<Device>>),
    /// An import through Arm's or Qualcomm's extension, which needs no acquiring. The owner keeps the bytes alive.
    Vendor { _owner: Arc<dyn Any + Send + Sync> },
    /// Host memory that was imported without being aligned to pages, with the numbers of the pages that it lies on. No
    /// other such import may share them.
    Pages(Range<usize>),
}

impl ImportSource {
    fn store(&self) -> Option<&DataStore> {
        if let Self::Gl(store, _) | Self::Egl(store) = self { Some(store) } else { None }
    }

    /// Gives the function that must acquire the object before any use, if it needs one.
    fn acquirer(&self) -> Option<Entry> {
        match self {
            Self::Gl(..) => Some(Entry::EnqueueAcquireGlObjects),
            Self::Egl(_) => Some(Entry::EnqueueAcquireEglObjects),
            Self::External(..) => Some(Entry::EnqueueAcquireExternalMemObjects),
            Self::Vendor { .. } | Self::Pages(_) => None,
        }
    }
}

struct Import {
    source: ImportSource,
    label: Label,
    /// The call that acquired the object, unless a release has been enqueued since.
    acquired: Option<HostCall>,
}

impl Import {
    /// Gives a finding if this command may not use the object now, because it is not acquired or GL has taken its bytes
    /// away.
    fn misuse(&self, command: &Command) -> Option<Finding> {
        let label @ Label { noun, .. } = self.label;
        let acquirer = self.source.acquirer()?;
        let ended = self.source.store().and_then(|store| {
            let theirs = store.label;
            let ownership = store.ownership();
            let deleted = ownership.deleted.filter(|_| matches!(self.source, ImportSource::Gl(..)));
            let replaced = ownership.replaced.map(|call| (format!("given {theirs} other storage"), call));
            replaced.or_else(|| deleted.map(|call| (format!("deleted {theirs}"), call)))
        });
        let finding = match ended {
            Some((deed, call)) => {
                let message = format!("{command} uses {label}, but GL has {deed} since it was shared");
                Finding::on_host(Kind::UseAfterRelease, &format!("{noun} after GL has {deed}"), message)
                    .also(format!("that was done by {call}"), call)
            }
            None if self.acquired.is_some() => return None,
            None => {
                let message = format!("{command} uses {label}, which belongs to another API and is not acquired");
                Finding::on_host(Kind::NotAcquired, &format!("{noun} not acquired"), message)
                    .note(format!("enqueue {acquirer} first"))
            }
        };
        Some(finding.of_command(command).involving(label))
    }
}

/// The time during which OpenCL has one import of a file: from an acquire until the host knows that its release is
/// complete.
struct AcquiredSpan {
    owner: AnyId,
    label: Label,
    acquire: Arc<Command>,
    release: Option<Arc<Command>>,
}

impl AcquiredSpan {
    /// Tells whether the host knows that the release is complete.
    fn is_over(&self) -> bool {
        self.release.as_ref().is_some_and(|release| release.was_learned_before(u64::MAX))
    }
}

/// A file that has been imported. All its imports share one mapping, so that the queue-race check sees their accesses
/// at the same addresses.
pub struct SharedFile {
    pub mapping: FileMapping,
    acquired_spans: Mutex<VecDeque<AcquiredSpan>>,
}

impl SharedFile {
    /// Gives the spans, oldest first, after dropping those at the front that are over. The mutex is never contended,
    /// because the simulator's lock is held.
    fn acquired_spans(&self) -> MutexGuard<'_, VecDeque<AcquiredSpan>> {
        let mut acquired_spans = self.acquired_spans.lock().unwrap_or_else(PoisonError::into_inner);
        while acquired_spans.pop_front_if(|span| span.is_over()).is_some() {}
        acquired_spans
    }

    /// Gives a finding if OpenCL has the file while the other API does what `deed` says. An acquire that is still
    /// waiting to run does not count.
    pub fn use_while_acquired(&self, deed: &str) -> Option<Finding> {
        let acquired_spans = self.acquired_spans();
        let mut begun = acquired_spans.iter().take_while(|span| span.acquire.has_ended());
        let AcquiredSpan { label, acquire, release, .. } = begun.find(|span| !span.is_over())?;
        let (when, cure) = match release {
            Some(_) => {
                ("before it knows that OpenCL has released it", "wait for a semaphore or an event after the release")
            }
            None => ("while OpenCL has it acquired", "release it first, or make the acquire wait for a semaphore"),
        };
        let message = format!("{deed} the memory of {label} {when}");
        let finding = Finding::on_host(Kind::StillAcquired, &message, &message);
        Some(finding.also(format!("it was acquired by {}", acquire.call), acquire.call).involving(*label).note(cure))
    }
}

/// All the imported memory of a simulator.
#[derive(Default)]
pub struct Imports {
    /// The imports by memory object. A sub-buffer or an image that is made from one has no entry of its own.
    by_object: FxHashMap<AnyId, Import>,
    /// The pages of each [`ImportSource::Pages`], under the serial number of its object.
    pages: Intervals<u64>,
    /// The live hardware buffers, by the address that the host has as their `AHardwareBuffer*`.
    hardware_buffers: FxHashMap<usize, Arc<HardwareAllocation>>,
    files: FxHashMap<FileId, Weak<SharedFile>>,
    /// The size at which `files` is next cleared of the files that are no longer mapped.
    sweep_at: usize,
}

impl Imports {
    pub fn insert(&mut self, object: AnyId, label: Label, source: ImportSource) {
        if let ImportSource::Pages(pages) = &source {
            self.pages.insert(pages.clone(), object.serial);
        }
        self.by_object.insert(object, Import { source, label, acquired: None });
    }

    /// Forgets an object that is being destroyed, and gives its source if it was an import.
    pub fn remove(&mut self, object: AnyId) -> Option<ImportSource> {
        let import = self.by_object.remove(&object)?;
        match (&import.source, import.acquired) {
            (ImportSource::Pages(pages), _) => self.pages.remove(pages.clone(), object.serial),
            (ImportSource::Gl(store, _) | ImportSource::Egl(store), Some(_)) => store.ownership().acquired = None,
            (ImportSource::External(file, _), Some(_)) => file.acquired_spans().retain(|span| span.owner != object),
            _ => {}
        }
        Some(import.source)
    }

    pub fn is_empty(&self) -> bool {
        self.by_object.is_empty()
    }

    pub fn source(&self, object: Id<Mem>) -> Option<&ImportSource> {
        self.by_object.get(&object.0).map(|import| &import.source)
    }

    /// Tells whether an unaligned import of host memory lies on any of these pages.
    pub fn uses_pages(&self, pages: Range<usize>) -> bool {
        self.pages.overlapping(pages).next().is_some()
    }

    /// Checks that a command may use a memory object now, if that object or one that it was made from is an import.
    pub fn check_use(&self, objects: &ObjectTable, object: AnyId, command: &Command, log: &mut Log) {
        let mut lineage = std::iter::successors(Some(object), |&id| Some(objects.get::<Mem>(id)?.parent?.0));
        log.add_all(lineage.find_map(|id| self.by_object.get(&id)?.misuse(command)));
    }

    /// Records that an acquire of this object has been enqueued, and reports it if it comes at a wrong time.
    pub fn acquire(&mut self, object: AnyId, command: &Arc<Command>, log: &mut Log) {
        let Some(Import { source, label, acquired }) = self.by_object.get_mut(&object) else { return };
        let label = *label;
        let earlier = acquired.replace(command.call);
        let mut report = |finding: Finding| log.add(finding.enqueued_by(command.call).involving(label));
        match (&*source, earlier) {
            (ImportSource::External(..), Some(earlier)) => {
                let message = format!("{label} is acquired twice");
                let finding = Finding::on_host(Kind::StillAcquired, &message, &message);
                report(finding.also(format!("no release has followed {earlier}"), earlier));
            }
            (ImportSource::External(file, _), None) => {
                let span = AcquiredSpan { owner: object, label, acquire: command.clone(), release: None };
                file.acquired_spans().push_back(span);
            }
            (ImportSource::Gl(store, _) | ImportSource::Egl(store), _) => {
                let mut ownership = store.ownership();
                ownership.acquired = Some(command.call);
                if let Some(user) = ownership.unfinished {
                    let message = format!("{label} is acquired while GL may still be using {}", store.label);
                    let finding = Finding::on_host(Kind::QueueRace, &message, &message);
                    report(finding.also(format!("it was used by {user}"), user).note("call glFinish first"));
                }
            }
            (ImportSource::Vendor { .. } | ImportSource::Pages(_), _) => {}
        }
    }

    /// Records that a release of this object has been enqueued, and reports it if the object is not acquired.
    pub fn release(&mut self, object: AnyId, command: &Arc<Command>, log: &mut Log) {
        let Some(Import { source, label, acquired }) = self.by_object.get_mut(&object) else { return };
        if acquired.take().is_none() {
            let message = format!("{label} is released but is not acquired");
            let finding = Finding::on_host(Kind::NotAcquired, &message, &message);
            log.add(finding.at_command(command).involving(*label));
        } else if let Some(store) = source.store() {
            let mut ownership = store.ownership();
            (ownership.acquired, ownership.release) = (None, Some(command.clone()));
        } else if let ImportSource::External(file, _) = source
            && let Some(span) = file.acquired_spans().iter_mut().rfind(|span| span.owner == object)
        {
            span.release = Some(command.clone());
        }
    }

    pub fn add_hardware_buffer(&mut self, buffer: &Arc<HardwareAllocation>) {
        self.hardware_buffers.insert(Arc::as_ptr(buffer).addr(), buffer.clone());
    }

    pub fn remove_hardware_buffer(&mut self, buffer: &Arc<HardwareAllocation>) {
        self.hardware_buffers.remove(&Arc::as_ptr(buffer).addr());
    }

    /// Finds the hardware buffer whose address the host passed as `argument`.
    pub fn hardware_buffer(&self, address: usize, argument: &str) -> ClResult<Arc<HardwareAllocation>> {
        let found = self.hardware_buffers.get(&address).cloned();
        found
            .ok_or_else(|| rejection!(CL_INVALID_VALUE, "`{argument}` names no live hardware buffer of this simulator"))
    }

    /// Maps a file into memory, or gives the mapping that an earlier import of the same file made.
    pub fn map_file(&mut self, file: &File) -> io::Result<Arc<SharedFile>> {
        let id = descriptor::identity(file)?;
        let mapping = FileMapping::new(file)?;
        let is_writable = mapping.is_writable;
        let known = self.files.get(&id).and_then(Weak::upgrade);
        if let Some(known) = known.filter(|known| is_writable && known.mapping.bytes.size() == mapping.bytes.size()) {
            return Ok(known);
        }
        let shared = Arc::new(SharedFile { mapping, acquired_spans: Mutex::default() });
        if self.files.len() >= self.sweep_at {
            self.files.retain(|_, file| file.strong_count() > 0);
            self.sweep_at = 2 * self.files.len();
        }
        self.files.extend(is_writable.then(|| (id, Arc::downgrade(&shared))));
        Ok(shared)
    }
}
