//! Memory that the host program can see: bytes that it has lent to the simulator, and bytes that the simulator hands to
//! it. The simulator touches such memory only through this module.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice;

use clrig_interp::Memory;

/// The byte that fills memory which the host must not read, such as a mapping that has ended. Repeated, it makes a
/// conspicuous number of any type.
const POISON: u8 = 0xDB;

/// The smallest page size that any system has.
pub const PAGE_SIZE: usize = 4096;

/// Bytes that the host program has lent for a call, a command or the life of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostBytes {
    address: usize,
    size: usize,
}

impl HostBytes {
    /// # Safety
    /// The bytes must stay valid for as long as the specification obliges the host to keep them. The value must be used
    /// only during that time, and only to read or write as the OpenCL call allows.
    pub unsafe fn new(start: *mut u8, size: usize) -> Self {
        Self { address: start.expose_provenance(), size }
    }

    pub fn address(self) -> usize {
        self.address
    }

    pub fn size(self) -> usize {
        self.size
    }

    pub fn addresses(self) -> Range<usize> {
        self.address..self.address + self.size
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.address < other.addresses().end && other.address < self.addresses().end
    }

    pub fn pointer(self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.address)
    }

    pub fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.size, "{range:?} is outside {} host bytes", self.size);
        Self { address: self.address + range.start, size: range.len() }
    }

    pub fn read<R>(self, reader: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: the contract of `new`; the borrow ends with the call.
        reader(unsafe { slice::from_raw_parts(self.pointer(), self.size) })
    }

    pub fn write<R>(self, writer: impl FnOnce(&mut [u8]) -> R) -> R {
        // SAFETY: the contract of `new`; the borrow ends with the call.
        writer(unsafe { slice::from_raw_parts_mut(self.pointer(), self.size) })
    }

    /// Returns the bytes as the storage of a buffer. They must not be empty.
    pub fn as_memory(self) -> Memory {
        let start = NonNull::new(self.pointer()).expect("a null pointer is refused before it is lent");
        // SAFETY: the contract of `new`.
        Memory::from_host(unsafe { clrig_interp::HostBytes::new(start, self.size) })
    }

    pub fn poison(self) {
        // SAFETY: the contract of `new`.
        unsafe { self.pointer().write_bytes(POISON, self.size) }
    }

    /// Returns the offset of the first byte that is not [`POISON`].
    pub fn first_unpoisoned(self) -> Option<usize> {
        const BLOCK: [u8; 4096] = [POISON; 4096];
        self.read(|bytes| {
            let mut blocks = bytes.chunks(BLOCK.len()).enumerate();
            blocks
                .find_map(|(index, block)| Some(index * BLOCK.len() + first_difference(block, &BLOCK[..block.len()])?))
        })
    }

    /// Whether the host has given the bytes back to the system, as `free` does with a large block. Less than a page is
    /// not worth the system call, and Valgrind would object to the neighbouring bytes that it names.
    pub fn is_gone(self) -> bool {
        self.size >= PAGE_SIZE && !super::watch::is_under_valgrind() && self.is_unmapped()
    }

    /// Whether the system says that some of the bytes are not mapped.
    pub fn is_unmapped(self) -> bool {
        #[cfg(unix)]
        // SAFETY: `sysconf` has no requirements, and `msync` only looks the addresses up.
        unsafe {
            let skew = self.address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::msync(self.pointer().wrapping_sub(skew).cast(), self.size + skew, libc::MS_ASYNC) != 0
                && std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM)
        }
        #[cfg(not(unix))]
        false
    }
}

/// Returns the first offset at which two slices of the same length differ.
pub fn first_difference(one: &[u8], other: &[u8]) -> Option<usize> {
    if one == other { None } else { one.iter().zip(other).position(|(a, b)| a != b) }
}

/// Memory that the simulator allocates and the host gets a pointer to, such as a mapping or shared virtual memory.
///
/// It starts filled with [`POISON`], except that the far end of a large allocation is left as zero pages, which cost
/// nothing until they are touched.
#[derive(Debug)]
pub struct HostAllocation {
    bytes: HostBytes,
    /// The whole pages around the bytes, if the allocation has them to itself.
    pages: Option<HostBytes>,
    /// How far the bytes lie from the start of what was allocated.
    padding: usize,
    layout: Layout,
}

impl HostAllocation {
    /// The alignment of the bytes, which is that of OpenCL C's largest type, `long16`.
    pub const ALIGNMENT: usize = 128;

    const MOST_POISON: usize = 8 << 20;

    pub fn new(size: usize) -> Option<Self> {
        Self::with_pages(size, false)
    }

    /// Makes an allocation that, if it `is_watched`, shares no page with another, so that all of it can be watched. Its
    /// bytes are no better aligned for that.
    pub fn with_pages(size: usize, is_watched: bool) -> Option<Self> {
        let page = super::watch::watched_page_size().filter(|_| is_watched);
        let (alignment, lead) = page.map_or((Self::ALIGNMENT, 0), |page| (page, Self::ALIGNMENT));
        let room = size.checked_add(lead)?.checked_next_multiple_of(page.unwrap_or(1))?;
        // The bytes are aligned by hand, since the allocator leaves zero pages untouched only if it is asked for no
        // alignment.
        let layout = Layout::array::<u8>(room.checked_add(alignment)?).ok()?;
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?.as_ptr();
        let padding = start.addr().wrapping_neg() % alignment;
        // SAFETY: the bytes live as long as `self`, whose owners revoke each use of them before they drop it.
        let all = unsafe { HostBytes::new(start.add(padding), room) };
        let bytes = all.part(lead..lead + size);
        bytes.part(0..size.min(Self::MOST_POISON)).poison();
        Some(Self { bytes, pages: page.map(|_| all), padding: padding + lead, layout })
    }

    pub fn pages(&self) -> Option<HostBytes> {
        self.pages
    }

    pub fn bytes(&self) -> HostBytes {
        self.bytes
    }
}

impl Drop for HostAllocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated this block with this layout.
        unsafe { alloc::dealloc(self.bytes.pointer().sub(self.padding), self.layout) }
    }
}
