//! Turns the arguments of a call into values, by their roles.

use std::ffi::CStr;
use std::{ptr, slice};

use clrig::layer::{elements, query};
use clrig::raw::sys::*;
use clrig::raw::{Argument, Call, Driver, Entry, ObjectKind, Slot};

use super::blocks::Gap;
use super::log::Log;
use crate::calls::{Extent, read};
use crate::format::{Id, Value};

const UNKNOWN_OBJECT: Gap = "is given an object that was made before the recording began, or by a call that it lacks";
const EXTERNAL: Gap = "shares memory or a semaphore with another API";

impl Log {
    /// Gives the function under which a call is recorded, its arguments, and the number of the event that it gives.
    ///
    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    pub unsafe fn encode(&mut self, mut call: Call, driver: &dyn Driver) -> Result<(Entry, Vec<Value>, Id), Gap> {
        // The program's own function frees the memory, and its calls are recorded when it does.
        if let Call::EnqueueSvmFree {
            command_queue,
            pfn_free_func: Some(_),
            num_events_in_wait_list,
            event_wait_list,
            event,
            ..
        } = call
        {
            call = Call::EnqueueMarkerWithWaitList { command_queue, num_events_in_wait_list, event_wait_list, event };
        }
        let (whole, mut values, mut event) = (call, Vec::new(), 0);
        call.visit(&mut |_, argument| {
            let gives_event = matches!(argument, Argument::NewEvent(ref place) if !place.is_null());
            event = if gives_event { self.new_id() } else { event };
            // SAFETY: the caller vouches for the arguments.
            values.push(unsafe {
                if gives_event { Ok(Value::Object(event)) } else { self.value(whole, argument, driver) }
            });
        });
        Ok((call.entry(), values.into_iter().collect::<Result<_, _>>()?, event))
    }

    /// Gives the numbers and the known objects among a call's arguments. No other pointer need be valid.
    pub unsafe fn encode_handles(&self, mut call: Call) -> Vec<Value> {
        let mut values = Vec::new();
        call.visit(&mut |_, mut argument| {
            // SAFETY: the caller vouches for the lists of handles.
            let known = unsafe { handles(&argument) }.into_iter().map(|it| Some(self.objects.get(&it.addr())?.0));
            let number = argument.slot().element_size().is_none().then(|| argument.slot().bits() as u64);
            values.push(match (known.collect::<Option<Vec<_>>>().filter(|ids| !ids.is_empty()), &argument) {
                (Some(ids), Argument::Handle(..) | Argument::ArgValue(..)) => Value::Object(ids[0]),
                (Some(ids), _) => Value::Objects(ids),
                _ => number.map_or(Value::Null, Value::Number),
            });
        });
        values
    }

    unsafe fn value(&mut self, call: Call, mut argument: Argument<'_>, driver: &dyn Driver) -> Result<Value, Gap> {
        use Argument::*;
        let (bits, is_pointer) = (argument.slot().bits(), argument.slot().element_size().is_some());
        let address = ptr::with_exposed_provenance::<u8>(bits as usize);
        // SAFETY: the caller vouches for the arguments, and each is read as its role says.
        unsafe {
            let bytes = |size| slice::from_raw_parts(address, size);
            let words = |count| Value::Numbers((0..count).map(|at| word(address.cast::<usize>().add(at))).collect());
            Ok(match argument {
                NewEvent(_) | Errcode(_) | Callback(_) | UserData(_) | Outputs(..) => Value::Null,
                _ if !is_pointer => Value::Number(bits as u64),
                _ if address.is_null() => Value::Null,
                Handle(&mut handle, kind) => Value::Object(self.object(handle, kind, driver)?),
                Handles(list, kind, count) => self.list(*list, kind, count, driver)?,
                WaitList(list, count) => self.list(*list, ObjectKind::Event, count, driver)?,
                Origin(_) | HostOrigin(_) | Region(_) => words(3),
                GlobalSize(_, count) | Axes(_, count) | Lengths(_, count) => words(count),
                Output(slot) => Value::Number(numbers(slot, 1)[0]),
                Array(slot, count) => Value::Numbers(numbers(slot, count)),
                ImageFormat(format) => {
                    let format = format.read_unaligned();
                    Value::Numbers(vec![format.image_channel_order.into(), format.image_channel_data_type.into()])
                }
                ImageDesc(description) => self.image(description.read_unaligned(), driver)?,
                // A context's properties name the platform, callbacks and other APIs, and a replay has none of those.
                Properties(_) if call.entry() == Entry::CreateContext => Value::Null,
                Properties(_) => Value::Numbers(pairs(address.cast())),
                MemProperties(_) if call.is_import() => return Err(EXTERNAL),
                MemProperties(_) => Value::Null,
                SemaphoreProperties(_) => match pairs(address.cast())[..] {
                    [name, value] => Value::Numbers(vec![name, value]),
                    _ => return Err(EXTERNAL),
                },
                Text(text) => Value::Bytes(self.out.data(CStr::from_ptr(*text).to_bytes())),
                Texts(_, count) => {
                    let texts = elements(address.cast::<*const c_char>(), count).iter();
                    Value::Arrays(texts.map(|&text| self.out.data(CStr::from_ptr(text).to_bytes())).collect())
                }
                Binaries(..) => Value::Arrays(binaries(call).iter().map(|binary| self.out.data(binary)).collect()),
                ArgValue(_, size) => self.kernel_argument(bytes(size))?,
                Bytes(_, size) if is_svm_list(call) => self.within_svm(address.cast(), size / size_of::<usize>())?,
                Bytes(_, size) | Pattern(_, size) => Value::Bytes(self.out.data(bytes(size))),
                Dependent(_) => Value::Bytes(self.out.data(bytes(dependent_size(call, driver)))),
                SvmPointers(_, count) => self.within_svm(address.cast(), count)?,
                Svm(_) | SvmArgValue(_) => self.svm_address(address.addr())?,
                Mapped(_) => self.mapping_ended_by(call).map(|block| Value::Within(block, 0)).ok_or(UNKNOWN_OBJECT)?,
                Source(..) | SourceRegion(_) | Destination(..) | DestinationRegion(_) | HostPtr(_) => {
                    let extent = Extent::of(call, driver).ok_or("has an image format or pitches that clrig lacks")?;
                    self.host_memory(call, &argument, address.addr(), extent)?
                }
                _ => return Err("has an argument that only its driver understands"),
            })
        }
    }

    unsafe fn object(&mut self, handle: *mut c_void, kind: ObjectKind, driver: &dyn Driver) -> Result<Id, Gap> {
        match self.known(handle, kind) {
            // SAFETY: a call that takes a device is written only after it has succeeded.
            None if kind == ObjectKind::Device => Ok(unsafe { self.introduce(handle, driver) }),
            known => known.ok_or(UNKNOWN_OBJECT),
        }
    }

    unsafe fn list(
        &mut self,
        list: *const *mut c_void,
        kind: ObjectKind,
        count: usize,
        driver: &dyn Driver,
    ) -> Result<Value, Gap> {
        // SAFETY: the caller vouches for the list.
        let ids = unsafe { elements(list, count).iter().map(|&handle| self.object(handle, kind, driver)) };
        ids.collect::<Result<_, _>>().map(Value::Objects)
    }

    unsafe fn image(&mut self, it: cl_image_desc, driver: &dyn Driver) -> Result<Value, Gap> {
        // SAFETY: the handle is only looked up.
        let parent = if it.buffer.is_null() { 0 } else { unsafe { self.object(it.buffer, ObjectKind::Mem, driver) }? };
        let sizes = [
            it.image_width,
            it.image_height,
            it.image_depth,
            it.image_array_size,
            it.image_row_pitch,
            it.image_slice_pitch,
        ];
        let rest = [it.num_mip_levels.into(), it.num_samples.into(), parent];
        Ok(Value::Numbers(
            [it.image_type.into()].into_iter().chain(sizes.map(|size| size as u64)).chain(rest).collect(),
        ))
    }

    /// A driver knows from the kernel whether an argument is a handle. Here its bits must tell.
    fn kernel_argument(&mut self, bytes: &[u8]) -> Result<Value, Gap> {
        match bytes.try_into().ok().and_then(|handle| self.objects.get(&usize::from_ne_bytes(handle))) {
            Some(&(id, ObjectKind::Mem | ObjectKind::Sampler | ObjectKind::Queue)) => Ok(Value::Object(id)),
            _ => self.sent(bytes).map(Value::Bytes),
        }
    }

    unsafe fn within_svm(&self, list: *const usize, count: usize) -> Result<Value, Gap> {
        // SAFETY: the caller vouches for the list.
        let addresses = (0..count).map(|at| unsafe { list.add(at).read_unaligned() });
        let places = addresses.map(|address| if address == 0 { Ok((0, 0)) } else { self.blocks.in_svm(address) });
        places.collect::<Result<_, _>>().map(Value::AllWithin)
    }

    fn svm_address(&self, address: usize) -> Result<Value, Gap> {
        self.blocks.in_svm(address).map(|(block, offset)| Value::Within(block, offset))
    }
}

/// Lists the handles that an argument holds, or may hold.
///
/// # Safety
/// The argument meets the specification's requirements for its C function.
pub unsafe fn handles(argument: &Argument<'_>) -> Vec<*mut c_void> {
    // SAFETY: the caller vouches for the argument.
    unsafe {
        match *argument {
            Argument::Handle(&mut handle, _) => vec![handle],
            Argument::Handles(&mut list, _, count) | Argument::WaitList(&mut list, count) => {
                elements(list, count).into()
            }
            Argument::ArgValue(&mut value, size) if size == size_of::<usize>() => Vec::from_iter(read(value.cast())),
            _ => Vec::new(),
        }
    }
}

fn is_svm_list(call: Call) -> bool {
    matches!(call, Call::SetKernelExecInfo { param_name: CL_KERNEL_EXEC_INFO_SVM_PTRS, .. })
}

/// # Safety
/// The call is one that has succeeded.
pub unsafe fn binaries<'a>(call: Call) -> Vec<&'a [u8]> {
    let Call::CreateProgramWithBinary { num_devices, lengths, binaries, .. } = call else { return Vec::new() };
    // SAFETY: the caller vouches for the lists.
    unsafe {
        let all = elements(binaries, num_devices as usize).iter().zip(elements(lengths, num_devices as usize));
        all.map(|(&binary, &length)| elements(binary, length)).collect()
    }
}

unsafe fn word(place: *const usize) -> u64 {
    // SAFETY: the caller vouches for the place.
    unsafe { place.read_unaligned() as u64 }
}

/// Reads numbers of four or eight bytes.
unsafe fn numbers(slot: &dyn Slot, count: usize) -> Vec<u64> {
    let (first, size) = (ptr::with_exposed_provenance::<u8>(slot.bits() as usize), slot.element_size().unwrap_or(0));
    // SAFETY: the caller vouches for the array.
    let number = |at: usize| unsafe {
        let place = first.add(at * size);
        if size == 4 { place.cast::<u32>().read_unaligned().into() } else { place.cast::<u64>().read_unaligned() }
    };
    (0..count).map(number).collect()
}

/// Reads a list of names and values, without the 0 that ends it.
unsafe fn pairs(list: *const u64) -> Vec<u64> {
    // SAFETY: the caller vouches for the list, in which a value follows each name.
    let pair = |at: usize| unsafe { Some([read(list.add(at)).filter(|&name| name != 0)?, read(list.add(at + 1))?]) };
    (0..).step_by(2).map_while(pair).flatten().collect()
}

/// Gives the size of a sub-buffer's region, or of the colour of a fill.
unsafe fn dependent_size(call: Call, driver: &dyn Driver) -> usize {
    let (Call::EnqueueFillImage { image, .. } | Call::CommandFillImage { image, .. }) = call else {
        return size_of::<cl_buffer_region>();
    };
    // SAFETY: the caller vouches for the image.
    let format: Option<[cl_uint; 2]> =
        query(|size, out| unsafe { driver.get_image_info(image, CL_IMAGE_FORMAT, size, out, ptr::null_mut()) });
    if matches!(format, Some([CL_DEPTH, _])) { 4 } else { 16 }
}
