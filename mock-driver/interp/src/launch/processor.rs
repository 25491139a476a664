//! Moves a new thread off the processor of the thread that started it.
//!
//! In a virtual machine, Linux often queues a new thread behind its parent although another processor is idle. It then
//! starts milliseconds late, by when most launches are over.
#![allow(unsafe_code)]

/// The processor on which some thread was running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Processor(Option<usize>);

#[cfg(target_os = "linux")]
impl Processor {
    pub fn current() -> Self {
        // SAFETY: the call has no arguments.
        Self(
            usize::try_from(unsafe { libc::sched_getcpu() }).ok().filter(|&number| number < libc::CPU_SETSIZE as usize),
        )
    }

    /// Moves the calling thread to another processor if it is on this one. It may come back later.
    pub fn leave(self) {
        let Self(Some(number)) = Self::current() else { return };
        let size = size_of::<libc::cpu_set_t>();
        // SAFETY: zeros are an empty set, each call is given the size of its set, and the number is within one.
        unsafe {
            let mut allowed: libc::cpu_set_t = std::mem::zeroed();
            if self.0 == Some(number) && libc::sched_getaffinity(0, size, &raw mut allowed) == 0 {
                let mut others = allowed;
                libc::CPU_CLR(number, &mut others);
                libc::sched_setaffinity(0, size, &raw const others);
                libc::sched_setaffinity(0, size, &raw const allowed);
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Processor {
    pub fn current() -> Self {
        Self(None)
    }

    pub fn leave(self) {}
}
