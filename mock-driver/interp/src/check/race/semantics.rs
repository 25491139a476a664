//! What a fence or an atomic asks for, in the terms of the specification's memory model.

use clrig_compiler::ir::{AddressSpace, fence_flags, memory_order, memory_scope};

/// The two kinds of memory that work-items share. An array with two entries is indexed by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Space {
    Local,
    #[default]
    Global,
}

impl Space {
    /// Returns nothing for private and constant memory, in which there can be no race.
    pub fn of(space: AddressSpace) -> Option<Self> {
        match space {
            AddressSpace::Local => Some(Self::Local),
            AddressSpace::Global => Some(Self::Global),
            AddressSpace::Private | AddressSpace::Constant => None,
        }
    }

    /// Tells whether some `cl_mem_fence_flags` cover local memory, and global memory. Images count as global memory.
    pub fn fenced_by(flags: u64) -> [bool; 2] {
        [flags & fence_flags::LOCAL != 0, flags & (fence_flags::GLOBAL | fence_flags::IMAGE) != 0]
    }
}

/// The work-items to which a fence or an atomic gives order. A launch has one device, so no scope is wider than that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    #[default]
    WorkItem,
    SubGroup,
    WorkGroup,
    Device,
}

/// The order that a fence or an atomic gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Semantics {
    pub releases: bool,
    pub acquires: bool,
    pub scope: Scope,
    /// Whether it orders the accesses to each [`Space`].
    pub spaces: [bool; 2],
}

impl Semantics {
    /// Decodes a `memory_order` and a `memory_scope`.
    pub fn new(order: u64, scope: u64, spaces: [bool; 2]) -> Self {
        Self {
            releases: !matches!(order, memory_order::RELAXED | memory_order::ACQUIRE),
            acquires: !matches!(order, memory_order::RELAXED | memory_order::RELEASE),
            scope: match scope {
                memory_scope::WORK_ITEM => Scope::WorkItem,
                memory_scope::SUB_GROUP => Scope::SubGroup,
                memory_scope::DEVICE | memory_scope::ALL_DEVICES => Scope::Device,
                _ => Scope::WorkGroup,
            },
            spaces,
        }
    }

    /// Returns the same order for one more space.
    pub fn covering(mut self, space: Space) -> Self {
        self.spaces[space as usize] = true;
        self
    }

    pub fn is_relaxed(self) -> bool {
        !self.releases && !self.acquires
    }

    /// Whether it can release accesses to other work-groups.
    pub(super) fn exports(self) -> bool {
        self.releases && self.scope == Scope::Device && self.spaces[Space::Global as usize]
    }
}

/// What one lane of an atomic instruction does to its variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneAtomic {
    pub lane: usize,
    /// A number that no other variable of the launch has.
    pub address: u64,
    pub space: Space,
    /// Whether it reads the variable, and the kernel's course may depend on which write it reads from.
    pub listens: bool,
    /// Whether it writes the variable, which a compare-and-exchange that fails does not.
    pub writes: bool,
    /// Whether it writes without reading.
    pub is_store: bool,
}
