//! Buffers, images and allocations of shared virtual memory (SVM), and the bytes behind them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clrig::raw::sys::*;
use clrig_interp::Memory;
use clrig_interp::image::Layout;

use super::mem_flags::MemFlags;
use super::plain::{Callback, Context};
use crate::core::base::{Id, Label, Object, object_type};
use crate::core::order::{Command, MemorySpace, RecentUses};
use crate::host::{HostAllocation, HostBytes};

/// Says where the bytes of a [`Storage`] are, and who owns them.
#[derive(Clone, Copy)]
pub enum Backing {
    /// The bytes are the device's, and have no host address. The number names their [`MemorySpace`].
    Device(u64),
    /// The bytes are the host's or another API's, through `CL_MEM_USE_HOST_PTR` or an import.
    Borrowed(HostBytes),
    /// The bytes are the simulator's, and the host knows their address from `clSVMAlloc`.
    Svm(HostBytes),
}

/// One allocation, which a buffer shares with its sub-buffers and with the images that are made from it.
pub struct Storage {
    pub backing: Backing,
    memory: Mutex<Memory>,
    uses: Mutex<RecentUses>,
}

impl Storage {
    pub fn on_device(number: u64, memory: Memory) -> Arc<Self> {
        Arc::new(Self { backing: Backing::Device(number), memory: memory.into(), uses: Mutex::default() })
    }

    pub fn at_host_address(bytes: HostBytes, backing: fn(HostBytes) -> Backing) -> Arc<Self> {
        Arc::new(Self { backing: backing(bytes), memory: bytes.as_memory().into(), uses: Mutex::default() })
    }

    /// Gives the bytes, with the interpreter's marks on them. The mutex is never contended, because the simulator's
    /// lock is held.
    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the record for the thread-race check.
    pub fn uses(&self) -> MutexGuard<'_, RecentUses> {
        self.uses.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn host_bytes(&self) -> Option<HostBytes> {
        match self.backing {
            Backing::Device(_) => None,
            Backing::Borrowed(bytes) | Backing::Svm(bytes) => Some(bytes),
        }
    }

    pub fn space(&self) -> MemorySpace {
        if let Backing::Device(number) = self.backing { MemorySpace::Device(number) } else { MemorySpace::Host }
    }

    /// Gives the range that the storage takes up in its space. A storage on the device has all of a space to itself.
    pub fn addresses(&self) -> Range<usize> {
        self.host_bytes().map_or(0..usize::MAX, HostBytes::addresses)
    }

    /// Gives the position of the storage's first byte in its space.
    pub fn base(&self) -> usize {
        self.host_bytes().map_or(0, HostBytes::address)
    }
}

/// A buffer, a sub-buffer or an image.
pub struct Mem {
    pub context: Id<Context>,
    pub flags: MemFlags,
    pub storage: Arc<Storage>,
    /// The part of the storage that is this object's.
    pub bytes: Range<usize>,
    /// The buffer or the image that this object was made from.
    pub parent: Option<Id<Mem>>,
    /// The answer to `CL_MEM_OFFSET`.
    pub offset: usize,
    pub image: Option<Layout>,
    /// The list as the host gave it, with its terminator. It is empty if the host gave none.
    pub properties: Vec<cl_mem_properties>,
    pub destructors: Vec<Callback>,
    /// The commands that have used the object and that the host may not have waited for. A destructor callback tells
    /// the host that they have ended.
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

/// An allocation from `clSVMAlloc`. The host knows it by its address and has no handle for it. Freeing it releases its
/// one reference.
pub struct Svm {
    pub context: Id<Context>,
    pub flags: MemFlags,
    pub storage: Arc<Storage>,
    pub allocation: HostAllocation,
    pub label: Label,
}

object_type!(Svm, "SVM allocation", CL_INVALID_VALUE);
