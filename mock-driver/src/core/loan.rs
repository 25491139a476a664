//! Memory that another API lends to OpenCL.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::command::Command;
use super::graphics::{GlName, Store};
use super::hardware_buffer::Hardware;
use super::intervals::Intervals;
use super::objects::Device;
use super::table::{AnyId, Id, Label};
use crate::descriptor::{self, FileId, FileMapping};
use crate::report::HostCall;

/// Where the bytes of a memory object came from.
pub enum Lender {
    Gl(Arc<Store>, GlName),
    Egl(Arc<Store>),
    /// With the devices that may acquire it.
    External(Arc<SharedFile>, Vec<Id<Device>>),
    /// An import that needs no acquiring, and what keeps its bytes alive.
    Import {
        _source: Arc<dyn Any + Send + Sync>,
    },
    /// The numbers of the pages under an unaligned import of host memory.
    Pages(Range<usize>),
}

impl Lender {
    pub fn store(&self) -> Option<&Store> {
        if let Self::Gl(store, _) | Self::Egl(store) = self { Some(store) } else { None }
    }

    /// The function that must come before any use, if one must.
    pub fn acquirer(&self) -> Option<clrig::raw::Entry> {
        use clrig::raw::Entry::*;
        match self {
            Self::Gl(..) => Some(EnqueueAcquireGlObjects),
            Self::Egl(_) => Some(EnqueueAcquireEglObjects),
            Self::External(..) => Some(EnqueueAcquireExternalMemObjects),
            Self::Import { .. } | Self::Pages(_) => None,
        }
    }
}

pub struct Loan {
    pub lender: Lender,
    pub label: Label,
    /// The acquire that no release has followed yet.
    pub acquired: Option<HostCall>,
}

/// The time from an acquire to its release.
pub struct Tenure {
    pub owner: AnyId,
    pub label: Label,
    pub acquire: Arc<Command>,
    pub release: Option<Arc<Command>>,
}

impl Tenure {
    /// Whether the host knows that the release is complete.
    pub fn is_over(&self) -> bool {
        self.release.as_ref().is_some_and(|release| release.was_learned_before(u64::MAX))
    }
}

/// A file that is imported. All its imports share one mapping, so that their accesses meet in the check for races.
pub struct SharedFile {
    pub mapping: FileMapping,
    tenures: Mutex<VecDeque<Tenure>>,
}

impl SharedFile {
    /// Oldest first. Never contended: the simulator's lock is held.
    pub fn tenures(&self) -> MutexGuard<'_, VecDeque<Tenure>> {
        let mut tenures = self.tenures.lock().unwrap_or_else(PoisonError::into_inner);
        while tenures.pop_front_if(|tenure| tenure.is_over()).is_some() {}
        tenures
    }
}

#[derive(Default)]
pub struct Loans {
    /// By memory object. Those made from one of these have no entry of their own.
    pub by_object: BTreeMap<AnyId, Loan>,
    /// Those of [`Lender::Pages`].
    pub pages: Intervals<u64>,
    /// By the address that stands for each.
    pub hardware_buffers: BTreeMap<usize, Arc<Hardware>>,
    files: BTreeMap<FileId, Weak<SharedFile>>,
    /// How many files there may be before those that are no longer mapped are swept out.
    sweep_at: usize,
}

impl Loans {
    pub fn insert(&mut self, object: AnyId, label: Label, lender: Lender) {
        if let Lender::Pages(pages) = &lender {
            self.pages.insert(pages.clone(), object.serial);
        }
        self.by_object.insert(object, Loan { lender, label, acquired: None });
    }

    /// Ends the loan of an object that is being destroyed, if it has one.
    pub fn remove(&mut self, object: AnyId) -> Option<Loan> {
        let loan = self.by_object.remove(&object)?;
        match (&loan.lender, loan.acquired) {
            (Lender::Pages(pages), _) => self.pages.remove(pages.clone(), object.serial),
            (Lender::Gl(store, _) | Lender::Egl(store), Some(_)) => store.custody().acquired = None,
            (Lender::External(file, _), Some(_)) => file.tenures().retain(|tenure| tenure.owner != object),
            _ => {}
        }
        Some(loan)
    }

    pub fn map_file(&mut self, file: &File) -> io::Result<Arc<SharedFile>> {
        let (id, mapping) = (descriptor::identity(file)?, FileMapping::new(file)?);
        let is_writable = mapping.is_writable;
        let known = self.files.get(&id).and_then(Weak::upgrade);
        if let Some(known) = known.filter(|known| is_writable && known.mapping.bytes.size() == mapping.bytes.size()) {
            return Ok(known);
        }
        let shared = Arc::new(SharedFile { mapping, tenures: Mutex::default() });
        if self.files.len() >= self.sweep_at {
            self.files.retain(|_, file| file.strong_count() > 0);
            self.sweep_at = 2 * self.files.len();
        }
        self.files.extend(is_writable.then(|| (id, Arc::downgrade(&shared))));
        Ok(shared)
    }
}
