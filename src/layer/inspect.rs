//! The questions that layers ask of any entry point or call, answered from the table's classes and roles.

use std::ffi::CStr;
use std::{ptr, slice};

use crate::raw::sys::*;
use crate::raw::{Argument, Call, Class, Driver, Entry, ErrorCode, ObjectKind, Returns};

/// A handle as a key. A layer never follows a handle: it only compares handles and hands them back to the driver.
pub(super) type Handle = usize;

impl Entry {
    /// Whether the function is clean-up: it gives something back or unblocks a command, so that no program can recover
    /// from its failure.
    ///
    /// Making a GL context current counts too, because a GL object can only be deleted while its context is current.
    #[doc(hidden)]
    pub fn is_clean_up(self) -> bool {
        matches!(self.class(), Class::Release | Class::GiveBack | Class::MakeCurrent)
            || self == Self::SetUserEventStatus
    }

    /// Whether a correct call of the function can fail, and a program can be expected to cope with that.
    #[doc(hidden)]
    pub fn is_fault_point(self) -> bool {
        !self.failures().is_empty() && !self.is_clean_up()
    }

    /// Whether the function enqueues a command that takes a wait list and gives an event.
    pub(super) fn is_command(self) -> bool {
        matches!(self.class(), Class::Enqueue | Class::Transfer | Class::GiveBack)
    }

    /// Whether the specification lets the function fail for want of device memory.
    pub(super) fn may_allocate(self) -> bool {
        self.failures().contains(&ErrorCode(CL_MEM_OBJECT_ALLOCATION_FAILURE))
    }

    /// Whether the function returns a handle of this kind.
    pub(super) fn gives(self, kind: ObjectKind) -> bool {
        self.returns() == Returns::Object(kind)
    }
}

impl Call {
    /// Whether the call waits for its own command.
    #[doc(hidden)]
    pub fn is_blocking(self) -> bool {
        self.find(|argument| matches!(argument, Argument::Blocking(flag) if *flag != CL_FALSE).then_some(())).is_some()
    }

    /// Gives the queue to which a command goes. A command buffer goes to its own, unless the call names another.
    ///
    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    pub(super) unsafe fn queue(self, driver: &dyn Driver) -> Option<cl_command_queue> {
        // SAFETY: the caller vouches for the list and for the command buffer.
        unsafe {
            match self {
                Self::EnqueueCommandBuffer { num_queues: 0, command_buffer, .. } => query::<Handle>(|size, out| {
                    let name = CL_COMMAND_BUFFER_QUEUES_KHR;
                    driver.get_command_buffer_info(command_buffer, name, size, out, ptr::null_mut())
                })
                .map(|queue| queue as cl_command_queue),
                Self::EnqueueCommandBuffer { queues, .. } => elements(queues, 1).first().copied(),
                _ => self.handle(ObjectKind::Queue),
            }
        }
    }

    /// Whether a call that makes a memory object makes it over memory that another API owns.
    ///
    /// # Safety
    /// A list of properties that is not null has a first element.
    #[doc(hidden)]
    pub unsafe fn is_import(self) -> bool {
        // Every property of a memory object has to do with external memory.
        let list = self.find(|argument| if let Argument::MemProperties(list) = argument { Some(*list) } else { None });
        // SAFETY: the caller vouches for the list.
        !self.entry().may_allocate()
            || list.is_some_and(|list| !list.is_null() && unsafe { list.read_unaligned() } != 0)
    }

    /// Gives the events that a command waits for. It gives `None` if the call has no wait list, or if the list and its
    /// count disagree on whether there are any.
    ///
    /// # Safety
    /// A list that is not null holds as many events as its count says, and outlives the slice.
    pub(super) unsafe fn wait_list<'a>(self) -> Option<&'a [cl_event]> {
        self.find(|argument| match argument {
            Argument::WaitList(list, count) if (count == 0) == list.is_null() => {
                // SAFETY: the caller vouches for the list.
                Some(unsafe { elements(*list, count) })
            }
            _ => None,
        })
    }

    /// Gives the place where the caller wants the command's event, if it wants one.
    pub(super) fn event_output(self) -> Option<*mut cl_event> {
        self.find(|argument| if let Argument::NewEvent(out) = argument { Some(*out) } else { None })
            .filter(|out| !out.is_null())
    }

    /// Gives the name that the call asks for, if it looks up an extension function. A null name, or one that is not
    /// UTF-8, is given as empty.
    ///
    /// # Safety
    /// The name is null or a C string, which outlives the result.
    #[doc(hidden)]
    pub unsafe fn wanted_function<'a>(self) -> Option<&'a str> {
        let (Self::GetExtensionFunctionAddress { func_name }
        | Self::GetExtensionFunctionAddressForPlatform { func_name, .. }) = self
        else {
            return None;
        };
        // SAFETY: the caller vouches for a name that is not null.
        let name = (!func_name.is_null()).then(|| unsafe { CStr::from_ptr(func_name) });
        Some(name.unwrap_or_default().to_str().unwrap_or_default())
    }

    /// Makes the call, and gives its result and its status, even if the caller did not ask for the status.
    ///
    /// # Safety
    /// The requirements are those of [`send`](Self::send).
    #[doc(hidden)]
    pub unsafe fn send_for_status(mut self, driver: &dyn Driver) -> (u64, ErrorCode) {
        let mut unasked = CL_SUCCESS;
        let mut status = &raw mut unasked;
        self.visit(&mut |_, argument| match argument {
            Argument::Errcode(errcode) if errcode.is_null() => *errcode = status,
            Argument::Errcode(errcode) => status = *errcode,
            _ => {}
        });
        // SAFETY: the caller vouches for the arguments, and `status` is the caller's pointer or ours.
        unsafe {
            let result = self.send(driver);
            (result, ErrorCode(if self.entry().returns() == Returns::Status { result as cl_int } else { *status }))
        }
    }

    /// Answers a query with `value`, in the driver's place, and gives the call's result.
    ///
    /// # Safety
    /// The call is a query whose output pointers are null or valid.
    pub(super) unsafe fn answer(mut self, value: &[u8]) -> u64 {
        let (mut room, mut out, mut size) = (0, ptr::null_mut(), ptr::null_mut());
        self.visit(&mut |_, argument| match argument {
            Argument::Answer(answer, bytes) => (out, room) = (*answer, bytes),
            Argument::AnswerSize(answer_size) => size = *answer_size,
            _ => {}
        });
        // SAFETY: the caller vouches for the pointers.
        unsafe { write_answer(value, room, out, size) as u64 }
    }
}

/// Writes `value` and its size to the outputs of a query, either of which may be null, and gives the query's status.
///
/// # Safety
/// `out` is null or has `room` bytes, and `size` is null or valid for a write.
pub unsafe fn write_answer(value: &[u8], room: usize, out: *mut c_void, size: *mut usize) -> cl_int {
    // SAFETY: the caller vouches for the pointers, and the value fits.
    unsafe {
        match out.is_null() {
            false if room < value.len() => return CL_INVALID_VALUE,
            false => ptr::copy_nonoverlapping(value.as_ptr(), out.cast(), value.len()),
            true => {}
        }
        if !size.is_null() {
            size.write(value.len());
        }
    }
    CL_SUCCESS
}

/// Gives the elements of a C array, or none if it is null.
///
/// # Safety
/// An array that is not null holds `count` elements, which outlive the slice.
pub unsafe fn elements<'a, T>(array: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller vouches for the array.
    if array.is_null() { &[] } else { unsafe { slice::from_raw_parts(array, count) } }
}

/// Gives the answer to a query of fixed size. `ask` makes the query, given the room for the answer and its place.
pub fn query<T: bytemuck::Pod>(ask: impl FnOnce(usize, *mut c_void) -> cl_int) -> Option<T> {
    let mut value = T::zeroed();
    (ask(size_of::<T>(), (&raw mut value).cast()) == CL_SUCCESS).then_some(value)
}
