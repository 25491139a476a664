//! Buffers, images and SVM, and the bytes behind them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clrig::raw::sys::*;
use clrig_interp::Memory;
use clrig_interp::image::Layout;

use super::command::Command;
use super::error::{ClResult, require};
use super::hazards::{Access, Space};
use super::objects::{Callback, Context};
use super::region::Region;
use super::table::{AnyId, Id, Label, Object};
use crate::host::{HostAllocation, HostBytes};

/// What kernels may do.
pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
/// What the host may do.
pub const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
/// Where the bytes come from.
pub const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// A valid combination of `cl_mem_flags`.
#[derive(Clone, Copy, Debug)]
pub struct MemFlags(pub cl_mem_flags);

impl MemFlags {
    pub fn new(flags: cl_mem_flags) -> ClResult<Self> {
        Self::among(flags, KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER)
    }

    pub fn for_svm(flags: cl_svm_mem_flags) -> ClResult<Self> {
        let flags = Self::among(flags, KERNEL_ACCESS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS)?;
        require!(
            flags.has(CL_MEM_SVM_FINE_GRAIN_BUFFER) || !flags.has(CL_MEM_SVM_ATOMICS),
            CL_INVALID_VALUE,
            "`flags` has CL_MEM_SVM_ATOMICS, which needs CL_MEM_SVM_FINE_GRAIN_BUFFER"
        );
        Ok(flags)
    }

    pub fn among(flags: cl_mem_flags, known: cl_mem_flags) -> ClResult<Self> {
        let unknown = flags & !known;
        require!(unknown == 0, CL_INVALID_VALUE, "`flags` is {flags:#x}, in which {unknown:#x} has no meaning here");
        for (exclusive, names) in [
            (KERNEL_ACCESS, "CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY and CL_MEM_READ_ONLY"),
            (HOST_ACCESS, "CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY and CL_MEM_HOST_NO_ACCESS"),
            (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, "CL_MEM_USE_HOST_PTR and CL_MEM_ALLOC_HOST_PTR"),
            (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, "CL_MEM_USE_HOST_PTR and CL_MEM_COPY_HOST_PTR"),
        ] {
            let count = (flags & exclusive).count_ones();
            require!(count <= 1, CL_INVALID_VALUE, "`flags` is {flags:#x}, but {names} exclude each other");
        }
        Ok(Self(flags))
    }

    /// The flags of a sub-buffer or an image that asks for `flags` and is made from an object with these.
    pub fn inherit(self, flags: cl_mem_flags) -> ClResult<Self> {
        let child = Self::new(flags)?;
        require!(
            !child.has(HOST_POINTER),
            CL_INVALID_VALUE,
            "`flags` is {flags:#x}, but an object made from another takes its CL_MEM_*_HOST_PTR flags from that one"
        );
        let inherited = [KERNEL_ACCESS, HOST_ACCESS, HOST_POINTER].into_iter().filter(|&group| !child.has(group));
        let child = Self(inherited.fold(flags, |flags, group| flags | (self.0 & group)));
        for (is_allowed, act) in [
            (Self::kernel_reads as fn(Self) -> bool, "kernels read"),
            (Self::kernel_writes, "kernels write"),
            (Self::host_reads, "the host read"),
            (Self::host_writes, "the host write"),
        ] {
            require!(
                is_allowed(self) || !is_allowed(child),
                CL_INVALID_VALUE,
                "`flags` is {flags:#x}, which lets {act}; the parent's flags, {:#x}, do not",
                self.0
            );
        }
        Ok(child)
    }

    pub fn require_host_pointer(self, is_given: bool) -> ClResult {
        const FLAGS: &str = "CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR";
        let is_wanted = self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        require!(!is_wanted || is_given, CL_INVALID_HOST_PTR, "`host_ptr` is null, but `flags` has {FLAGS}");
        require!(is_wanted || !is_given, CL_INVALID_HOST_PTR, "`host_ptr` is given, but `flags` lacks {FLAGS}");
        Ok(())
    }

    /// Whether any of these is set.
    pub fn has(self, flags: cl_mem_flags) -> bool {
        self.0 & flags != 0
    }

    pub fn kernel_reads(self) -> bool {
        !self.has(CL_MEM_WRITE_ONLY)
    }

    pub fn kernel_writes(self) -> bool {
        !self.has(CL_MEM_READ_ONLY)
    }

    pub fn host_reads(self) -> bool {
        !self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
    }

    pub fn host_writes(self) -> bool {
        !self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
    }
}

/// Whose the bytes of a [`Storage`] are.
#[derive(Clone, Copy)]
pub enum Backing {
    /// The device's, under a number of their own.
    Device(u64),
    /// The host's, by `CL_MEM_USE_HOST_PTR` or an import.
    Borrowed(HostBytes),
    Svm(HostBytes),
}

/// One allocation, which a buffer shares with its sub-buffers and its images.
pub struct Storage {
    pub backing: Backing,
    memory: Mutex<Memory>,
}

impl Storage {
    pub fn on_device(number: u64, memory: Memory) -> Arc<Self> {
        Arc::new(Self { backing: Backing::Device(number), memory: memory.into() })
    }

    pub fn at_host_address(bytes: HostBytes, backing: fn(HostBytes) -> Backing) -> Arc<Self> {
        Arc::new(Self { backing: backing(bytes), memory: bytes.as_memory().into() })
    }

    /// Never contended: the simulator's lock is held.
    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn host_bytes(&self) -> Option<HostBytes> {
        match self.backing {
            Backing::Device(_) => None,
            Backing::Borrowed(bytes) | Backing::Svm(bytes) => Some(bytes),
        }
    }

    pub fn space(&self) -> Space {
        if let Backing::Device(number) = self.backing { Space::Device(number) } else { Space::Host }
    }

    /// Where all of it lies in its space. That of the device has a space to itself.
    pub fn addresses(&self) -> Range<usize> {
        self.host_bytes().map_or(0..usize::MAX, HostBytes::addresses)
    }

    /// Where offset 0 lies in its space.
    pub fn base(&self) -> usize {
        self.host_bytes().map_or(0, HostBytes::address)
    }
}

/// Some bytes of a memory object or of SVM, as a command names them.
#[derive(Clone)]
pub struct Place {
    pub owner: AnyId,
    pub label: Label,
    pub flags: MemFlags,
    pub storage: Arc<Storage>,
    /// Where the object starts in the storage.
    pub origin: usize,
    /// In the storage.
    pub region: Region,
}

/// The memory that an [`Access`] touched.
#[derive(Clone, Copy)]
pub enum Touched {
    /// With the place of its first byte in its space.
    Object(Label, usize),
    /// The host's side of a transfer.
    Host,
}

impl Place {
    /// The region, in the storage's space.
    pub fn addresses(&self) -> Region {
        self.region.shifted(self.storage.base())
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.storage.space() == other.storage.space() && self.addresses().overlaps(other.addresses())
    }

    pub fn access(&self, writes: bool) -> Access<Touched> {
        self.access_to(self.region.rows(), writes)
    }

    /// An access to these ranges of the storage.
    pub fn access_to(&self, ranges: impl Iterator<Item = Range<usize>>, writes: bool) -> Access<Touched> {
        let base = self.storage.base();
        let ranges = ranges.map(|range| base + range.start..base + range.end).collect();
        Access { space: self.storage.space(), ranges, writes, object: Touched::Object(self.label, base + self.origin) }
    }
}

/// A buffer, a sub-buffer or an image.
pub struct Mem {
    pub context: Id<Context>,
    pub flags: MemFlags,
    pub storage: Arc<Storage>,
    /// Its part of the storage.
    pub bytes: Range<usize>,
    /// The object that it was made from.
    pub parent: Option<Id<Mem>>,
    /// `CL_MEM_OFFSET`
    pub offset: usize,
    pub image: Option<Layout>,
    /// As given, with the terminator, or empty.
    pub properties: Vec<cl_mem_properties>,
    pub destructors: Vec<Callback>,
    /// Commands that have used it, of whose end a destructor callback tells the host.
    pub users: VecDeque<Arc<Command>>,
}

impl Mem {
    pub fn new(context: Id<Context>, flags: MemFlags, storage: Arc<Storage>, bytes: Range<usize>) -> Self {
        let (properties, destructors, users) = Default::default();
        Self { context, flags, storage, bytes, parent: None, offset: 0, image: None, properties, destructors, users }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

impl Object for Mem {
    const NOUN: &str = "memory object";
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;

    fn noun(&self) -> &'static str {
        match (self.image, self.parent) {
            (Some(_), _) => "image",
            (None, Some(_)) => "sub-buffer",
            (None, None) => "buffer",
        }
    }
}

/// What `clSVMAlloc` makes. It has an address and no handle, and its one reference is released by freeing it.
pub struct Svm {
    pub context: Id<Context>,
    pub flags: MemFlags,
    pub storage: Arc<Storage>,
    pub allocation: HostAllocation,
    pub label: Label,
}

impl Object for Svm {
    const NOUN: &str = "SVM allocation";
    const INVALID: cl_int = CL_INVALID_VALUE;
}
