//! All that the tier does which the compiler cannot check: it calls its code, is called back, and shares memory.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use memmap2::Mmap;

use crate::context::PAGE_SHIFT;

/// A page of cells, or of the bytes that a launch may have to put back.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Page(pub [u32; 1 << PAGE_SHIFT]);

// SAFETY: any bits are a valid array of integers.
unsafe impl bytemuck::Zeroable for Page {}

/// What serves the requests of compiled code.
pub trait Server {
    /// Serves the request with this number, for the gang whose frame pointer has this address.
    fn serve(&mut self, request: u32, frame: usize) -> Option<()>;
    /// Returns the context, after putting in it the function through which the code calls back and its first argument.
    fn context(&mut self, function: usize, argument: usize) -> *mut u32;
}

/// Runs one team, and fails if the code gives up.
///
/// # Safety
/// The code must be a [`Program`](crate::program::Program)'s, on a processor that [supports](crate::x86::is_supported)
/// it. The server's context must be laid out for that program, and the addresses in it must be valid for all the bytes
/// that its sizes allow.
pub unsafe fn run_team<S: Server>(code: &Mmap, server: &mut S) -> Option<()> {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]
    unsafe fn serve_with_vectors(server: &mut impl Server, request: u32, frame: usize) -> bool {
        server.serve(request, frame).is_some()
    }
    /// A panic must not unwind through the compiled code, so it counts as giving up.
    unsafe extern "C" fn serve<S: Server>(server: *mut S, request: u32, frame: usize) -> u32 {
        // SAFETY: the code passes on the pointer that it was given, and does nothing until this call returns. It runs
        // only on a processor that has the features.
        let serve = std::panic::AssertUnwindSafe(|| unsafe { serve_with_vectors(&mut *server, request, frame) });
        std::panic::catch_unwind(serve).unwrap_or(false).into()
    }
    let server = std::ptr::from_mut(server);
    // SAFETY: the pages hold a function of this type. It checks each access against the sizes in the context, which the
    // caller vouches for, and the server is not used here while it runs.
    unsafe {
        let function = std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut u32) -> u32>(code.as_ptr());
        let context = (*server).context(serve::<S> as *const () as usize, server.expose_provenance());
        (function(context) != 0).then_some(())
    }
}

/// The bytes of an allocation, which several threads use at once. In a kernel that has a race they may meet, so each
/// access is atomic.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(&'a [AtomicU8]);

impl<'a> Bytes<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        // SAFETY: the two types have one layout, and nothing else can reach the bytes while they are borrowed.
        Self(unsafe { &*(std::ptr::from_mut(bytes) as *const [AtomicU8]) })
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn address(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    /// Returns the atomic integer of type `T` at an offset, if that is aligned for it.
    #[inline(always)]
    fn aligned<T>(self, offset: usize) -> Option<&'a T> {
        let start = self.0.get(offset..offset + size_of::<T>())?.as_ptr().cast::<T>();
        // SAFETY: the bytes are there and aligned, and any bits are an atomic integer.
        start.is_aligned().then(|| unsafe { &*start })
    }

    /// Reads up to four bytes.
    #[inline(always)]
    pub fn get(self, offset: usize, size: usize) -> u32 {
        match self.aligned::<AtomicU32>(offset).filter(|_| size == 4) {
            Some(word) => word.load(Relaxed),
            None => self.0[offset..offset + size]
                .iter()
                .rev()
                .fold(0, |word, byte| word << 8 | u32::from(byte.load(Relaxed))),
        }
    }

    #[inline(always)]
    pub fn put(self, offset: usize, size: usize, new: u32) {
        match self.aligned::<AtomicU32>(offset).filter(|_| size == 4) {
            Some(word) => word.store(new, Relaxed),
            None => self.0[offset..offset + size]
                .iter()
                .zip(new.to_le_bytes())
                .for_each(|(byte, new)| byte.store(new, Relaxed)),
        }
    }

    /// Changes an integer of 4 or 8 bytes in one step. Fails if it is not aligned.
    pub fn update(self, offset: usize, size: usize, change: impl Fn(u64) -> u64) -> Option<()> {
        match size {
            4 => self
                .aligned::<AtomicU32>(offset)?
                .fetch_update(Relaxed, Relaxed, |old| Some(change(old.into()) as u32))
                .is_ok(),
            _ => self.aligned::<AtomicU64>(offset)?.fetch_update(Relaxed, Relaxed, |old| Some(change(old))).is_ok(),
        }
        .then_some(())
    }

    /// Copies bytes out.
    ///
    /// # Safety
    /// No thread may be writing them.
    pub unsafe fn save(self, offset: usize, into: &mut [u8]) {
        let source = &self.0[offset..][..into.len()];
        // SAFETY: both have this length, and the caller vouches that the source stands still.
        unsafe { into.as_mut_ptr().copy_from_nonoverlapping(source.as_ptr().cast(), into.len()) }
    }
}
