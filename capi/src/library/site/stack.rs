//! Reads the return addresses on this thread's stack.
//!
//! Unwinding a stack takes longer than a small launch, and a loop has the same stack in each turn. So each stack that
//! has been unwound is remembered with the positions of its return addresses. A later call that starts at the same
//! position, and finds the same addresses at all those positions, has the same stack.

use std::ptr;
use std::sync::Arc;

use clrig::raw::Entry;
use clrig_mock::Caller;
use rustc_hash::FxHashMap;

use super::libraries::{Address, Libraries};

/// The most frames that are read. It is far more than any binding has, so that a test's function is seen too.
const MOST_FRAMES: usize = 128;
/// The most stacks that are remembered, in all and with one [`Start`].
const MOST_REMEMBERED: (usize, usize) = (2048, 64);

/// Whether a call leaves its return address just below the caller's frame.
const CALL_PUSHES_ADDRESS: bool = cfg!(target_arch = "x86_64");

/// The thread, the position of the innermost frame, and the function that was called.
type Start = (usize, usize, Entry);

/// The position and the value of each return address, the innermost first.
type Returns = Vec<(usize, usize)>;

/// The calls that are in progress outside this library, the innermost first.
pub struct Stack {
    pub calls: Arc<[Address]>,
    /// Who has made a call from this stack without stating a line, once that has happened.
    pub caller: Option<&'static Caller>,
}

struct Remembered {
    returns: Returns,
    stack: Stack,
}

#[derive(Default)]
pub struct Stacks {
    remembered: FxHashMap<Start, Vec<Remembered>>,
    count: usize,
}

impl Stacks {
    /// Shows this thread's stack to `identify`.
    #[inline(never)]
    pub fn with_current(
        &mut self,
        entry: Entry,
        libraries: &Libraries,
        identify: &mut dyn FnMut(&mut Stack) -> Option<&'static Caller>,
    ) -> Option<&'static Caller> {
        let local = 0_u8;
        // SAFETY: the function takes no arguments, and cannot fail.
        let start = (unsafe { libc::pthread_self() } as usize, (&raw const local).addr(), entry);
        // SAFETY: the positions are read from the inside out, and only while they match. Each match shows that the same
        // function has the next frame, and so that the next position is still in this stack.
        let is_current =
            |known: &&mut Remembered| known.returns.iter().all(|&(at, value)| unsafe { word(at) } == value);
        if let Some(known) = self.remembered.get_mut(&start).and_then(|alike| alike.iter_mut().find(is_current)) {
            return identify(&mut known.stack);
        }

        let (calls, returns) = unwind(start.1, libraries);
        let mut stack = Stack { calls, caller: None };
        let caller = identify(&mut stack);
        if self.count >= MOST_REMEMBERED.0 {
            *self = Self::default();
        }
        let alike = self.remembered.entry(start).or_default();
        self.count += 1;
        if let Some(returns) = returns.filter(|_| alike.len() < MOST_REMEMBERED.1) {
            alike.push(Remembered { returns, stack });
        }
        caller
    }
}

/// Unwinds the frames above the position `start`. It also gives their [`Returns`], if it found each
/// return address where a call leaves it.
fn unwind(start: usize, libraries: &Libraries) -> (Arc<[Address]>, Option<Returns>) {
    let ours = libraries.holding(unwind as *const () as usize);
    let (mut stack, mut returns, mut frames) = (Vec::new(), CALL_PUSHES_ADDRESS.then(Vec::new), 0);
    let note = |frame: &backtrace::Frame| {
        let (address, position) = (frame.ip().addr(), frame.sp().addr().wrapping_sub(size_of::<usize>()));
        if address == 0 {
            return false;
        }
        // The byte before a return address belongs to the call, and so to its line.
        stack.extend(libraries.locate(address - 1).filter(|address| Some(address.library) != ours));
        if position > start || !stack.is_empty() {
            // SAFETY: the position lies between two frames that are in use.
            returns.take_if(|_| unsafe { word(position) } != address);
            returns.iter_mut().for_each(|returns| returns.push((position, address)));
        }
        frames += 1;
        frames < MOST_FRAMES
    };
    // SAFETY: only Windows needs the lock that this leaves out. That lock could be lost in a `fork`.
    unsafe { backtrace::trace_unsynchronized(note) };
    (stack.into(), returns.filter(|returns| !returns.is_empty()))
}

/// # Safety
/// `position` is in this thread's stack.
unsafe fn word(position: usize) -> usize {
    // SAFETY: the caller vouches for the position.
    unsafe { ptr::with_exposed_provenance::<usize>(position).read_volatile() }
}
