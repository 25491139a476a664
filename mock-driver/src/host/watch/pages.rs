//! Sees accesses to whole pages, by whether the system has had to map them.
//!
//! The pages are moved aside, and a private mapping of a file with the same contents is laid in their place. The system
//! maps each page of that *overlay* when it is first touched, without a signal, and `/proc/self/pagemap` shows the
//! result: a page that was loaded from is the file's, and one that was stored to is a private copy. At the end the
//! program's own pages come back, with those stores.
//!
//! The system calls are made directly, because sanitizers take the C library's to mean that the memory is new.

use std::ffi::CString;
use std::fs::{self, File};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::host::HostBytes;

/// The bits of a page's entry in `pagemap`.
const PRESENT: u64 = 1 << 63;
const SWAPPED: u64 = 1 << 62;
const OF_FILE: u64 = 1 << 61;

/// The flag `MREMAP_DONTUNMAP`, which keeps the old addresses from being given to another thread.
const KEEP_ADDRESSES: libc::c_int = 4;
/// How far from a local variable the frames of the functions in this file may reach.
const FRAME_REACH: usize = 2048;

/// What the host has done to the pages. A store counts for more than a load.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    None,
    Load,
    Store,
}

pub fn page_size() -> usize {
    // SAFETY: the call has no requirements.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub struct Overlay {
    pages: HostBytes,
    /// The program's own pages, until they are put back or given up.
    aside: Option<HostBytes>,
    /// The name of the file, which no other overlay has.
    name: String,
}

impl Overlay {
    /// Lays an overlay on these whole pages, if they are the process's own and the system allows it.
    pub fn lay(pages: HostBytes) -> Option<Self> {
        static LAID: AtomicU64 = AtomicU64::new(0);
        if holds_this_frame(pages) || is_locked(pages) || !may_write_file(pages.size()) {
            return None;
        }
        let name = format!("clrig-{:x}-{}", (&raw const LAID).addr(), LAID.fetch_add(1, Relaxed));
        let file = file_with(&name, pages)?;
        // Pages that are shared with a file or another process must stay so. Copying them has made them all present.
        if entries(pages)?.iter().any(|entry| entry & OF_FILE != 0) {
            return None;
        }
        let (start, size) = (pages.address(), pages.size());
        // SAFETY: the pages are lent to the device, and their addresses get the same contents back at once.
        unsafe {
            let moved = remap(start, size, libc::MREMAP_MAYMOVE | KEEP_ADDRESSES, 0)?;
            let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_FIXED);
            let [access, flags, file] = [access, flags, file.as_raw_fd()].map(|argument| argument as usize);
            if libc::syscall(MMAP, start, size, access, flags, file, 0usize) == -1 {
                remap(moved, size, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, start);
                return None;
            }
            Some(Self { pages, aside: Some(HostBytes::new(ptr::with_exposed_provenance_mut(moved), size)), name })
        }
    }

    /// Puts the program's own pages back, and tells what it has done meanwhile.
    pub fn lift(mut self) -> Touch {
        self.restore()
    }

    fn restore(&mut self) -> Touch {
        let Some(aside) = self.aside.take() else { return Touch::None };
        let put_back = || {
            // The program may have freed the memory, or have left the function whose array it was.
            let entries = (self.is_in_place() && !holds_this_frame(self.pages)).then(|| entries(self.pages))??;
            let (mut touch, page) = (Touch::None, page_size());
            for (index, entry) in entries.into_iter().enumerate().filter(|(_, entry)| entry & (PRESENT | SWAPPED) != 0)
            {
                if entry & OF_FILE == 0 {
                    let bytes = index * page..(index + 1) * page;
                    // SAFETY: both pages are mapped. A page that is being reused may hold a sanitizer's red zones.
                    unsafe { copy_unchecked(self.pages.part(bytes.clone()), aside.part(bytes)) };
                }
                touch = touch.max(if entry & OF_FILE == 0 { Touch::Store } else { Touch::Load });
            }
            let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
            // SAFETY: the overlay is still ours, and the pages that replace it have its contents.
            unsafe { remap(aside.address(), aside.size(), flags, self.pages.address()) }.map(|_| touch)
        };
        put_back().unwrap_or_else(|| {
            // SAFETY: only this value knows of these pages. What is left of the overlay serves in their place.
            unsafe { libc::syscall(libc::SYS_munmap, aside.address(), aside.size()) };
            Touch::Store
        })
    }

    /// Tells whether exactly these pages still map the overlay's file.
    fn is_in_place(&self) -> bool {
        let pages = self.pages.addresses();
        let file = fs::read_link(format!("/proc/self/map_files/{:x}-{:x}", pages.start, pages.end));
        file.is_ok_and(|file| file.as_os_str() == format!("/memfd:{} (deleted)", self.name).as_str())
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        self.restore();
    }
}

/// Systems of 32 bits number the call that takes six arguments differently. The offset, whose unit differs, is 0.
#[cfg(any(target_arch = "x86", target_arch = "arm"))]
const MMAP: libc::c_long = libc::SYS_mmap2;
#[cfg(not(any(target_arch = "x86", target_arch = "arm")))]
const MMAP: libc::c_long = libc::SYS_mmap;

/// # Safety
/// Nothing may rely on what the move takes away from the old addresses, or replaces at the new ones.
unsafe fn remap(start: usize, size: usize, flags: libc::c_int, target: usize) -> Option<usize> {
    // SAFETY: the caller vouches for the addresses.
    let moved = unsafe { libc::syscall(libc::SYS_mremap, start, size, size, flags as usize, target) };
    (moved != -1).then_some(moved as usize)
}

/// Copies without the C library, whose functions a sanitizer checks.
///
/// # Safety
/// Both ranges are mapped, are aligned to words, and have the same size.
unsafe fn copy_unchecked(from: HostBytes, to: HostBytes) {
    let (source, target) = (from.pointer().cast::<usize>(), to.pointer().cast::<usize>());
    for index in 0..from.size() / size_of::<usize>() {
        // SAFETY: the caller vouches for the ranges.
        unsafe { target.add(index).write(source.add(index).read_volatile()) };
    }
}

/// Tells whether the running function's stack is in these pages, which it then must not replace.
#[inline(never)]
fn holds_this_frame(pages: HostBytes) -> bool {
    let local = 0u8;
    let here = std::hint::black_box(&raw const local).addr();
    pages.address() < here + FRAME_REACH && here.saturating_sub(FRAME_REACH) < pages.addresses().end
}

/// Tells whether the program has locked some of the pages into memory, which moving them would undo.
fn is_locked(pages: HostBytes) -> bool {
    // SAFETY: on Linux this flag does nothing but fail for locked pages.
    unsafe { libc::syscall(libc::SYS_msync, pages.address(), pages.size(), libc::MS_INVALIDATE as usize) != 0 }
}

/// Tells whether a file may be this large. Writing past the limit would raise a signal.
fn may_write_file(size: usize) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call fills in the struct.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) == 0 && limit.rlim_cur >= size as libc::rlim_t }
}

/// Makes a file in memory that holds a copy of the pages.
fn file_with(name: &str, pages: HostBytes) -> Option<File> {
    let name = CString::new(name).ok()?;
    // SAFETY: the name ends in a zero, the new descriptor is ours, and the system checks the pages that it reads.
    unsafe {
        let descriptor = libc::syscall(libc::SYS_memfd_create, name.as_ptr(), libc::MFD_CLOEXEC as usize);
        let file = (descriptor >= 0).then(|| File::from_raw_fd(descriptor as libc::c_int))?;
        let written = libc::syscall(libc::SYS_write, descriptor, pages.address(), pages.size());
        (written as usize == pages.size()).then_some(file)
    }
}

/// Reads the entry of each page.
fn entries(pages: HostBytes) -> Option<Vec<u64>> {
    let mut entries = vec![0; pages.size() / page_size()];
    let position = (pages.address() / page_size() * size_of::<u64>()) as u64;
    File::open("/proc/self/pagemap").ok()?.read_exact_at(bytemuck::cast_slice_mut(&mut entries), position).ok()?;
    Some(entries)
}
