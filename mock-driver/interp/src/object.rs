//! The objects that a kernel's pointers lead to, and what an instruction asks of them.

use clrig_compiler::ir::{AddressSpace, VariableId};

use crate::image::Layout;

/// One parameter of one of a module's kernels.
#[derive(Clone, Copy, Debug)]
pub struct ParameterId {
    pub kernel: usize,
    pub index: usize,
}

/// What an object is to the source or to the host.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// A variable of the module.
    Variable(VariableId),
    /// The memory behind an argument.
    Argument(ParameterId),
    /// An allocation of shared virtual memory.
    SharedVirtual,
}

/// The bytes that one pointer may reach: a variable, an argument or an allocation of shared virtual memory.
#[derive(Clone, Copy, Debug)]
pub struct Object {
    /// A pointer to the object's first byte.
    pub base: u64,
    /// The size in bytes.
    pub size: usize,
    /// The position, among the launch's allocations, of the one that holds the object.
    pub allocation: usize,
    /// The offset at which the object starts in its allocation.
    pub start: usize,
    /// The address space of the allocation.
    pub space: AddressSpace,
    /// Whether the kernel may read the object.
    pub readable: bool,
    /// Whether the kernel may write the object.
    pub writable: bool,
    /// Whether writes are forbidden only because the kernel takes the object as a pointer to `const`.
    pub is_const: bool,
    /// Whether the device lets kernels read and write the object whatever its flags say.
    pub ignores_flags: bool,
    /// Whether the object is smaller than its allocation, as a sub-buffer is.
    pub is_part: bool,
    /// What the object is.
    pub subject: Subject,
    /// Where the pixels lie, if the object is an image.
    pub image: Option<Layout>,
}

impl Object {
    /// Turns an offset in the allocation into one from the start of the object.
    pub(crate) fn offset_of(&self, in_allocation: usize) -> i64 {
        in_allocation.saturating_sub(self.start) as i64
    }

    /// Turns an offset in the allocation into a number that no other byte of the launch has.
    pub(crate) fn address(&self, in_allocation: usize) -> u64 {
        (self.allocation as u64) << 48 | in_allocation as u64
    }
}

/// Some bytes of each lane's access, such as one component of a vector.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// The offset of the first byte from the start of the access.
    pub delta: usize,
    /// 1, 2, 4 or 8 bytes.
    pub size: usize,
}

impl Part {
    /// Returns the part with this index, of an access that is cut into parts of `size` bytes.
    #[inline(always)]
    pub fn nth(index: usize, size: usize) -> Self {
        Self { delta: index * size, size }
    }
}

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    /// An atomic operation that both reads and writes.
    Update,
}

/// The access that an instruction makes in each running lane, apart from its address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub mode: Mode,
    pub size: usize,
    pub align: u32,
    pub site: u32,
}
