//! Decides which uses of host memory are [watched](crate::host::watch) for loads.
//!
//! A watch costs about 0.1 ms and a copy of the memory, which is more than a small command. A mistake in a loop
//! shows in its first turns, so each place in the program has its first uses watched, and after that only a few.

use fnv::FnvHashMap;

use crate::host::HostBytes;
use crate::report::{CallIdentity, HostCall};

/// The number of uses that are watched at each place, whatever they cost.
const FIRST_USES: usize = 8;
/// What each place may spend before it is watched only now and then. A watch costs 1, and 1 more for each
/// `BYTES_A_UNIT`.
const ALLOWANCE: usize = 128;
const BYTES_A_UNIT: usize = 64 << 10;
/// Beyond the allowance, one use in this many is watched. It is prime, so that each step of a short loop has its turn.
const PERIOD: usize = 251;

/// For each place, the number of its uses and what they would have cost.
#[derive(Default)]
pub struct WatchBudget(FnvHashMap<CallIdentity, (usize, usize)>);

impl WatchBudget {
    /// Tells whether to watch this use of `size` bytes. The safe API owns its memory meanwhile, and needs no watch.
    pub fn grants(&mut self, call: HostCall, size: usize) -> bool {
        if call.is_from_safe_api() {
            return false;
        }
        let (uses, cost) = self.0.entry(call.identity()).or_default();
        let is_granted = *uses < FIRST_USES || *cost < ALLOWANCE || uses.is_multiple_of(PERIOD);
        (*uses, *cost) = (uses.wrapping_add(1), cost.saturating_add(1 + size / BYTES_A_UNIT));
        is_granted
    }
}

/// Words the note that says where in `bytes` a watch saw a load, if it knows.
pub fn place_of_load(address: Option<usize>, bytes: HostBytes) -> Option<String> {
    let offset = address.filter(|address| bytes.addresses().contains(address))? - bytes.address();
    Some(format!("one of the loads was from the word at offset {offset}"))
}
