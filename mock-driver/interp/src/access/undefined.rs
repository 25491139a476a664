//! Turns the marks of bytes in memory into the mask of a value in a register, and back.
//!
//! All of this is off the usual path, on which every bit is defined.

use super::objects::{Allocation, HeldMemory, Objects};
use crate::check::uninit::{Shares, UninitMask, UninitOrigins};
use crate::launch::LaunchContext;
use crate::memory::{ByteState, FRESH, Memory, POISON, StateId};
use crate::origin::{KernelArgument, SourceSpan, Stage, UninitOrigin};

/// Gives the argument through which a kernel reads, if that is needed.
pub(crate) type Reader<'a> = &'a dyn Fn() -> KernelArgument;

impl Objects<'_> {
    /// Returns the argument through which the kernel reaches an object. If several lead there, it prefers one through
    /// which the kernel `writes`, or else one through which it does not.
    pub fn argument_for(&self, launch: &LaunchContext, object: usize, writes: bool) -> KernelArgument {
        let leading = (0..launch.plan.written.len()).filter(|&index| self.argument_object(index) == Some(object));
        let index = leading.min_by_key(|&index| launch.plan.written[index] != writes);
        KernelArgument { module: launch.module.clone(), kernel: launch.kernel, index }
    }

    /// Notes the kernel in the origin of each allocation that it could write, and that it has left partly unwritten.
    pub fn note_writers(&mut self, launch: &LaunchContext) {
        for object in 0..self.list.len() {
            let position = self.list[object].allocation;
            let Allocation { memory: HeldMemory::Lent(memory), may_change: true, .. } = &mut self.allocations[position]
            else {
                continue;
            };
            memory.settle();
            let memory = &self.allocations[position].memory;
            if let Some(origin) = memory.own_origin().filter(|_| !memory.is_initialised()) {
                origin.note_writer(|| self.argument_for(launch, object, true));
            }
        }
    }
}

/// Returns the mask of the `size` bytes at this offset.
#[cold]
pub(super) fn mask_at(
    memory: &Memory,
    offset: usize,
    size: usize,
    origins: &mut UninitOrigins,
    reader: Reader,
) -> UninitMask {
    let mut shares = Shares::new();
    for (run, id) in memory.undefined_runs(offset..offset + size) {
        let each_byte = run.fold(0, |ones, byte| ones | 1u64 << ((byte - offset) * 8));
        for (origin, bits) in &memory.state(id).shares {
            origin.note_reader(reader);
            shares.push((origins.add(origin), u64::from(*bits) * each_byte));
        }
    }
    origins.mix(shares)
}

/// Puts [`POISON`] into the bytes of a value whose marks say that they were never written.
pub(super) fn poisoned(bits: u64, marks: &[u8]) -> u64 {
    let mut bytes = bits.to_le_bytes();
    bytes.iter_mut().zip(marks).filter(|&(_, &mark)| mark == FRESH).for_each(|(byte, _)| *byte = POISON);
    u64::from_le_bytes(bytes)
}

/// Marks the undefined bits of the values that one instruction has stored in one allocation.
pub(crate) struct Marker {
    /// The argument through which the values are stored, if the host could come to see them.
    writer: Option<KernelArgument>,
    /// What a variable that was never set becomes by this store, and where the store is, if it stores numbers.
    pub result: Option<(Stage, SourceSpan)>,
    /// The latest mask, and the state of each of its bytes that has undefined bits. Neighbouring lanes mostly have the
    /// same mask.
    latest: (UninitMask, [Option<StateId>; 8]),
}

impl Marker {
    pub fn new(writer: Option<KernelArgument>) -> Self {
        Self { writer, result: None, latest: Default::default() }
    }

    /// Marks a value that has just been written at this offset as if it were wholly defined.
    #[inline]
    pub(super) fn mark(&mut self, memory: &mut Memory, offset: usize, uninit: UninitMask, origins: &UninitOrigins) {
        if uninit.is_clean() {
            return;
        }
        if self.latest.0 != uninit {
            self.latest = (uninit, self.states(memory, &origins.shares(uninit), origins));
        }
        let mut start = offset;
        for run in self.latest.1.chunk_by(|first, second| first == second) {
            if let Some(id) = run[0] {
                memory.set_state(start..start + run.len(), id);
            }
            start += run.len();
        }
    }

    fn states(&self, memory: &mut Memory, shares: &Shares, origins: &UninitOrigins) -> [Option<StateId>; 8] {
        let in_byte = |byte: usize| shares.iter().map(move |&(id, bits)| (id, bits.to_le_bytes()[byte]));
        let mut states = [None; 8];
        for byte in (0..8).filter(|&byte| in_byte(byte).any(|(_, bits)| bits != 0)) {
            states[byte] = if byte > 0 && in_byte(byte).eq(in_byte(byte - 1)) {
                states[byte - 1]
            } else {
                let shares = in_byte(byte).filter(|&(_, bits)| bits != 0);
                let stored = |origin: &UninitOrigin| match self.writer {
                    Some(_) => origin.in_global_memory(self.result.as_ref()),
                    None => origin.clone(),
                };
                let shares = shares.map(|(id, bits)| (stored(origins.get(id)), bits)).collect();
                Some(memory.add_state(ByteState::new(shares, self.writer.as_ref())))
            };
        }
        states
    }
}
