//! The host's memory that the device may touch after a call has returned. Each piece of it is a *block*.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use clrig::layer::elements;
use clrig::raw::Driver;
use clrig_mock::probe::{Region, is_gone};
use iset::IntervalMap;
use rustc_hash::FxHashMap;

use crate::format::Id;

/// The reason why a call cannot be recorded, in words that follow the name of its function.
pub type Gap = &'static str;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Download,
    Upload,
    /// A mapping of this memory object, which is 0 for SVM. It may be part of a shared block.
    Mapping {
        of: usize,
        writes: bool,
        shared: Option<Id>,
    },
    Svm {
        is_fine: bool,
    },
    HostPointer,
}

pub struct Block {
    pub role: Role,
    /// The addresses of its bytes.
    pub rows: Region,
    /// The address from which offsets in it count.
    pub address: usize,
    /// The digest of a block that is watched, as the host could last see it.
    pub digest: Option<u128>,
    /// The commands in flight and the open mappings that use it.
    pub users: usize,
    /// The memory objects that lie over it.
    pub objects: usize,
}

impl Block {
    pub fn is_shared(&self) -> bool {
        matches!(self.role, Role::HostPointer | Role::Svm { is_fine: true })
    }

    /// Gives the bytes, unless the program has given them back to the system too early.
    pub fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        // SAFETY: a block is forgotten when the program may free it.
        (!is_gone(self.rows.span())).then(|| unsafe { gathered(self.rows) })
    }
}

/// # Safety
/// The bytes at these addresses are valid, and outlast the result.
pub unsafe fn gathered<'a>(rows: Region) -> Cow<'a, [u8]> {
    // SAFETY: the caller vouches for the rows.
    let row = |row: std::ops::Range<usize>| unsafe { elements(ptr::with_exposed_provenance(row.start), row.len()) };
    if rows.size() == rows.span().len() {
        row(rows.span()).into()
    } else {
        Vec::from_iter(rows.rows().map(row)).concat().into()
    }
}

/// A reference to an event.
pub struct Held {
    pub event: usize,
    pub driver: Arc<dyn Driver>,
}

impl Held {
    pub fn release(self) {
        // SAFETY: the reference is ours.
        unsafe { self.driver.release_event(ptr::with_exposed_provenance_mut(self.event)) };
    }
}

/// A command whose end matters. It has no event if it has ended already.
pub struct Followed {
    pub call: u64,
    pub event: Option<Held>,
    pub shown: Option<Id>,
    pub shared: Vec<Id>,
}

#[derive(Default)]
pub struct Blocks {
    pub all: FxHashMap<Id, Block>,
    by_address: IntervalMap<usize, Id>,
    /// The start, the end and the number of each allocation of SVM.
    svm: BTreeMap<usize, (usize, Id)>,
    /// For each memory object over a host pointer, its block and the program's references to it.
    pub objects: FxHashMap<Id, (Id, usize)>,
    /// The shared blocks of each kernel's arguments by their indices, and of each command buffer.
    pub bound: FxHashMap<Id, BTreeMap<u64, Id>>,
    pub followed: Vec<Followed>,
}

impl Blocks {
    pub fn add(&mut self, id: Id, role: Role, address: usize, rows: Region) {
        let (rows, span) = (rows.shifted(address), rows.shifted(address).span());
        if role != Role::Upload {
            // The device may now change those bytes.
            let uploads = self.overlapping(rows).filter(|(_, block)| block.role == Role::Upload);
            Vec::from_iter(uploads.map(|(id, _)| id)).into_iter().for_each(|id| _ = self.remove(id));
        }
        self.by_address.force_insert(span.start..span.end.max(span.start + 1), id);
        if let Role::Svm { .. } = role {
            self.svm.insert(address, (span.end, id));
        }
        self.all.insert(id, Block { role, rows, address, digest: None, users: 0, objects: 0 });
    }

    pub fn remove(&mut self, id: Id) -> Option<Block> {
        let block = self.all.remove(&id)?;
        let span = block.rows.span();
        self.by_address.remove_where(span.start..span.end.max(span.start + 1), |&found| found == id);
        if let Role::Svm { .. } = block.role {
            self.svm.remove(&block.address);
        }
        Some(block)
    }

    pub fn overlapping(&self, rows: Region) -> impl Iterator<Item = (Id, &Block)> {
        let span = rows.span();
        self.by_address.values(span.start..span.end.max(span.start + 1)).map(|&id| (id, &self.all[&id]))
    }

    pub fn in_svm(&self, address: usize) -> Result<(Id, u64), Gap> {
        let found = self.svm.range(..=address).next_back().filter(|(_, (end, _))| address <= *end);
        let (start, &(_, id)) = found.ok_or("is given a pointer that did not come from clSVMAlloc")?;
        Ok((id, (address - start) as u64))
    }

    /// Tells whether some data holds an address in SVM, which would mean nothing in a replay.
    pub fn has_svm_pointer(&self, bytes: &[u8]) -> bool {
        let (Some((&least, _)), Some((_, &(most, _)))) = (self.svm.first_key_value(), self.svm.last_key_value()) else {
            return false;
        };
        let mut words = bytes.as_chunks().0.iter().map(|&word| usize::from_ne_bytes(word));
        words.any(|word| (least..=most).contains(&word) && self.in_svm(word).is_ok())
    }

    pub fn shared_at(&self, address: usize) -> Option<Id> {
        self.in_svm(address).ok().map(|(id, _)| id).filter(|id| self.all[id].is_shared())
    }
}
