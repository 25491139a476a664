//! Turns the values of a recorded call into the arguments of a real one.
//!
//! The values are not trusted. Each array must have the length that the call's other arguments promise, and the host's
//! memory is measured from those same arguments, so no driver is sent beyond what it has been given.

use std::ptr;
use std::sync::Arc;

use clrig::raw::sys::*;
use clrig::raw::{Argument, Call, Entry, ObjectKind};

use super::Player;
use super::memory::Block;
use crate::calls::{Extent, blank};
use crate::error::{Error, Result, damaged};
use crate::format::{self, Id, Value};

/// A call with all that its pointers lead to.
pub struct Decoded {
    pub call: Call,
    /// The blocks that the driver may use after the call has returned.
    pub holds: Vec<Arc<Block>>,
    /// The number of the block that the call reads into or sends, and that of the event that it gives.
    pub transit: Option<Id>,
    pub event: Option<Id>,
    /// The key of the sync point that the call gives, and its place.
    pub sync_point: Option<((Id, u64), *const cl_uint)>,
    arrays: Vec<Vec<u64>>,
}

impl Decoded {
    /// Keeps an aligned copy of some bytes, and gives its address. Enough zeros follow it to end a text or a list, and
    /// to fill any value whose size another argument decides.
    fn keep(&mut self, bytes: &[u8]) -> u64 {
        let mut words = vec![0; bytes.len().div_ceil(8) + 3];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        let address = words.as_mut_ptr().expose_provenance();
        self.arrays.push(words);
        address as u64
    }

    /// Keeps an array whose elements have four or eight bytes.
    fn keep_numbers(&mut self, numbers: &[u64], size: usize) -> u64 {
        let narrow = || Vec::from_iter(numbers.iter().flat_map(|&number| (number as u32).to_ne_bytes()));
        if size == 4 { self.keep(&narrow()) } else { self.keep(bytemuck::cast_slice(numbers)) }
    }

    fn keep_words(&mut self, words: &[u64]) -> u64 {
        self.keep_numbers(words, size_of::<usize>())
    }
}

fn misfit<T>(entry: Entry, name: &str) -> Result<T> {
    damaged(format!("the argument `{name}` does not fit its call of {entry}"))
}

/// Whether a parameter is a pointer to the host's memory, whose size the other arguments decide.
fn is_host_memory(argument: &Argument) -> bool {
    use Argument::{Destination, DestinationRegion, HostPtr, Source, SourceRegion};
    matches!(argument, Source(..) | SourceRegion(_) | Destination(..) | DestinationRegion(_) | HostPtr(_))
}

impl Player<'_> {
    pub(super) fn decode(&mut self, entry: Entry, recorded: &format::Call) -> Result<Decoded> {
        let (holds, transit, event, sync_point, arrays) = Default::default();
        let mut decoded = Decoded { call: blank(entry), holds, transit, event, sync_point, arrays };
        // Numbers come first, since arrays take their lengths from them, and the host's memory comes last.
        for stage in 0..3 {
            let (mut call, mut values, mut outcome) = (decoded.call, recorded.arguments.iter(), Ok(()));
            call.visit(&mut |name, mut argument| {
                let is_pointer = argument.slot().element_size().is_some();
                let bits = match values.next() {
                    _ if outcome.is_err() => return,
                    None => misfit(entry, name),
                    Some(_) if stage != usize::from(is_pointer) + usize::from(is_host_memory(&argument)) => return,
                    Some(Value::Null) => Ok(0),
                    Some(&Value::Number(number)) if stage == 0 => Ok(number),
                    Some(value) if stage == 1 => self.pointer(&mut decoded, recorded, (name, &mut argument), value),
                    Some(value) if stage == 2 => self.host_memory(&mut decoded, (name, &argument), value),
                    Some(_) => misfit(entry, name),
                };
                outcome = bits.map(|bits| argument.slot().set_bits(bits));
            });
            decoded.call = outcome.map(|()| call)?;
        }
        match decoded.call {
            Call::CreateBuffer { size, .. }
            | Call::CreateBufferWithProperties { size, .. }
            | Call::SvmAlloc { size, .. }
                if size as u64 > self.memory.most =>
            {
                Err(Error::TooLarge(self.memory.most))
            }
            _ => Ok(decoded),
        }
    }

    fn pointer(
        &self,
        decoded: &mut Decoded,
        recorded: &format::Call,
        (name, argument): (&str, &mut Argument),
        value: &Value,
    ) -> Result<u64> {
        use Argument::*;
        let (entry, element_size) = (decoded.call.entry(), argument.slot().element_size().unwrap_or(0));
        let handle = |id, kind| self.object(id, kind).map(|handle| handle.expose_provenance() as u64);
        let handles = |ids: &[Id], kind| ids.iter().map(|&id| handle(id, kind)).collect::<Result<Vec<_>>>();
        let in_svm = |&(block, offset): &(Id, u64)| if block == 0 { Ok(0) } else { self.memory.svm(block, offset, 0) };
        let all_in_svm = |all: &[(Id, u64)]| all.iter().map(|it| Ok(in_svm(it)? as u64)).collect::<Result<Vec<_>>>();
        let owner = if let Some(&Value::Object(owner)) = recorded.arguments.first() { owner } else { 0 };
        Ok(match (&*argument, value) {
            (&Handle(_, kind), &Value::Object(id)) => handle(id, kind)?,
            (&Handles(_, kind, count), Value::Objects(ids)) if ids.len() == count => {
                decoded.keep_words(&handles(ids, kind)?)
            }
            (&WaitList(_, count), Value::Objects(ids)) if ids.len() == count => {
                decoded.keep_words(&handles(ids, ObjectKind::Event)?)
            }
            (NewEvent(_), &Value::Object(id)) => {
                decoded.event = Some(id);
                0
            }
            (Origin(_) | HostOrigin(_) | Region(_), Value::Numbers(words)) if words.len() == 3 => {
                decoded.keep_words(words)
            }
            (&GlobalSize(_, count) | &Axes(_, count), Value::Numbers(words)) if words.len() == count => {
                decoded.keep_words(words)
            }
            (&Lengths(_, count), Value::Numbers(words))
                if words.len() == count && entry != Entry::CreateProgramWithSource =>
            {
                decoded.keep_words(words)
            }
            (Output(_), &Value::Number(given)) => {
                let place = decoded.keep(&[]);
                if name == "sync_point" {
                    decoded.sync_point = Some(((owner, given), ptr::with_exposed_provenance(place as usize)));
                }
                place
            }
            (&Array(_, count), Value::Numbers(numbers)) if numbers.len() == count => {
                let ours = |&given: &u64| self.sync_points.get(&(owner, given)).copied().unwrap_or(given);
                decoded.keep_numbers(&Vec::from_iter(numbers.iter().map(ours)), element_size)
            }
            (ImageFormat(_), Value::Numbers(numbers)) => decoded.keep_numbers(numbers, 4),
            (ImageDesc(_), Value::Numbers(numbers)) if numbers.len() == 10 => {
                let parent = if numbers[9] == 0 { 0 } else { handle(numbers[9], ObjectKind::Mem)? };
                let place = decoded.keep(&[0; size_of::<cl_image_desc>()]);
                let size = |at: usize| numbers[at] as usize;
                let description = cl_image_desc {
                    image_type: numbers[0] as cl_uint,
                    image_width: size(1),
                    image_height: size(2),
                    image_depth: size(3),
                    image_array_size: size(4),
                    image_row_pitch: size(5),
                    image_slice_pitch: size(6),
                    num_mip_levels: numbers[7] as cl_uint,
                    num_samples: numbers[8] as cl_uint,
                    buffer: ptr::with_exposed_provenance_mut(parent as usize),
                };
                // SAFETY: the place has just been made for this type.
                unsafe { ptr::with_exposed_provenance_mut::<cl_image_desc>(place as usize).write(description) };
                place
            }
            // Other lists may hold descriptors, or the addresses of functions.
            (Properties(_), Value::Numbers(list)) if entry != Entry::CreateContext => decoded.keep_numbers(list, 8),
            (SemaphoreProperties(_), Value::Numbers(list))
                if list.len() == 2 && list[0] == u64::from(CL_SEMAPHORE_TYPE_KHR) =>
            {
                decoded.keep_numbers(list, 8)
            }
            (Text(_) | Dependent(_), Value::Bytes(data)) => decoded.keep(&self.data(data)?),
            (&Texts(_, count) | &Binaries(_, count), Value::Arrays(all)) if all.len() == count => {
                let source = self.process.sources.get(&recorded.result).filter(|_| count == 1);
                let (mut addresses, mut sizes) = (Vec::new(), Vec::new());
                for data in all {
                    let bytes = self.data(source.unwrap_or(data))?;
                    sizes.push(bytes.len() as u64);
                    addresses.push(decoded.keep(&bytes));
                    if decoded.arrays.iter().map(|words| 8 * words.len() as u64).sum::<u64>() > self.memory.most {
                        return Err(Error::TooLarge(self.memory.most));
                    }
                }
                let has_sizes = |value: &Value| matches!(value, Value::Numbers(given) if *given == sizes);
                if matches!(argument, Binaries(..)) && !recorded.arguments.get(3).is_some_and(has_sizes) {
                    return misfit(entry, name);
                }
                decoded.keep_words(&addresses)
            }
            (&ArgValue(_, size), &Value::Object(id)) if size == size_of::<usize>() => {
                let kind = self.objects.get(&id).map_or(ObjectKind::Mem, |object| object.0);
                decoded.keep_words(&[handle(id, kind)?])
            }
            (&Bytes(_, size), Value::AllWithin(all)) if size == size_of::<usize>() * all.len() => {
                decoded.keep_words(&all_in_svm(all)?)
            }
            (&Bytes(_, size) | &Pattern(_, size) | &ArgValue(_, size), Value::Bytes(data)) => match self.data(data)? {
                bytes if bytes.len() == size => decoded.keep(&bytes),
                _ => return misfit(entry, name),
            },
            (&SvmPointers(_, count), Value::AllWithin(all)) if all.len() == count => {
                decoded.keep_words(&all_in_svm(all)?)
            }
            (Svm(_) | SvmArgValue(_), &Value::Within(block, offset)) => in_svm(&(block, offset))? as u64,
            (Mapped(_), &Value::Within(mapping, 0)) => self.memory.mapping(mapping)? as u64,
            _ => return misfit(entry, name),
        })
    }

    fn host_memory(
        &mut self,
        decoded: &mut Decoded,
        (name, argument): (&str, &Argument),
        value: &Value,
    ) -> Result<u64> {
        let entry = decoded.call.entry();
        // SAFETY: all the call's other pointers are valid or null by now, and its handles came from the driver.
        let Some(extent) = (unsafe { Extent::of(decoded.call, &*self.driver) }) else { return misfit(entry, name) };
        let (block, address) = match *value {
            // A command buffer would use the replay's memory at times that are not followed.
            Value::Within(block, offset) if entry == Entry::CommandSvmMemcpy => {
                (None, self.memory.svm(block, offset, extent.room)?)
            }
            Value::Within(block, offset) if matches!(argument, Argument::HostPtr(_)) => {
                self.memory.within(block, offset, extent.room)?
            }
            Value::Within(block, offset) => self.memory.within(block, offset, extent.rows.span().end)?,
            Value::Host { block: id, skew, ref data } if entry != Entry::CommandSvmMemcpy => {
                let contents = data.as_ref().map(|data| self.data(data)).transpose()?;
                decoded.transit =
                    decoded.transit.or((id != 0 && !matches!(argument, Argument::HostPtr(_))).then_some(id));
                let (block, address) = self.memory.allocate(id, extent, skew, contents.as_deref())?;
                (Some(block), address)
            }
            _ => return misfit(entry, name),
        };
        decoded.holds.extend(block);
        Ok(address as u64)
    }
}
