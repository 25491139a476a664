//! What calls have in common, read from the specification's uniform names.

use std::{ptr, slice};

use crate::raw::sys::*;
use crate::raw::{Call, Driver, Entry, ErrorCode};

/// A handle as a key: a layer compares handles, and only ever hands them back to the driver.
pub(super) type Handle = usize;

impl Entry {
    /// Whether it gives something back or unblocks a command, so that no program can recover from its failure.
    #[doc(hidden)]
    pub fn is_clean_up(self) -> bool {
        use Entry::*;
        ["clRelease", "clEnqueueRelease"].iter().any(|prefix| self.name().starts_with(prefix))
            || matches!(self, SvmFree | EnqueueSvmFree | EnqueueUnmapMemObject | EnqueueSvmUnmap | SetUserEventStatus)
            // A GL object is deleted with its context current.
            || matches!(self.name(), "eglMakeCurrent" | "glXMakeContextCurrent")
    }

    /// Whether a correct call of it can fail, and a program can be expected to cope.
    #[doc(hidden)]
    pub fn is_fault_point(self) -> bool {
        !self.failures().is_empty() && !self.is_clean_up()
    }

    /// Whether it is a command that takes a wait list and gives an event.
    pub(super) fn is_command(self) -> bool {
        use Entry::*;
        self.name().starts_with("clEnqueue") && !matches!(self, EnqueueMarker | EnqueueBarrier | EnqueueWaitForEvents)
    }

    /// Whether the specification lets it fail for want of device memory.
    pub(super) fn may_allocate(self) -> bool {
        self.failures().contains(&ErrorCode(CL_MEM_OBJECT_ALLOCATION_FAILURE))
    }

    pub(super) fn is_wait(self) -> bool {
        matches!(self, Self::Finish | Self::WaitForEvents)
    }
}

impl Call {
    pub(super) fn is_blocking(self) -> bool {
        ["blocking_read", "blocking_write", "blocking_map", "blocking_copy"]
            .into_iter()
            .any(|name| self.argument::<cl_bool>(name).is_some_and(|blocking| blocking != CL_FALSE))
    }

    /// Whether it makes a memory object over memory that another API owns.
    ///
    /// # Safety
    /// A list of properties that is not null has a first element.
    pub(super) unsafe fn is_import(self) -> bool {
        // Every property of a memory object has to do with external memory.
        let properties = self.argument::<*const cl_mem_properties>("properties").filter(|list| !list.is_null());
        // SAFETY: the caller vouches for the list.
        !self.entry().may_allocate() || properties.is_some_and(|list| unsafe { list.read_unaligned() } != 0)
    }

    /// The handles of a count and a list, or `None` if the call has no such parameters or they disagree.
    ///
    /// # Safety
    /// A list that is not null holds that many handles.
    pub(super) unsafe fn handles<'a>(self, count: &str, list: &str) -> Option<&'a [*mut c_void]> {
        let (count, list) = (self.argument::<cl_uint>(count)?, self.argument::<*const *mut c_void>(list)?);
        // SAFETY: the caller vouches for the list.
        ((count == 0) == list.is_null()).then(|| unsafe { elements(list, count) })
    }

    /// # Safety
    /// As for [`handles`](Self::handles).
    pub(super) unsafe fn wait_list<'a>(self) -> Option<&'a [cl_event]> {
        // SAFETY: the caller vouches for the list.
        unsafe { self.handles("num_events_in_wait_list", "event_wait_list") }
    }

    /// Makes the call, and gives its result and status, also where the caller did not ask for the status.
    ///
    /// # Safety
    /// As for [`send`](Self::send).
    pub(super) unsafe fn send_for_status(mut self, driver: &dyn Driver) -> (u64, ErrorCode) {
        let mut unasked = CL_SUCCESS;
        let mut status = &raw mut unasked;
        match self.argument_mut::<*mut cl_int>("errcode_ret") {
            Some(errcode_ret) if errcode_ret.is_null() => *errcode_ret = status,
            Some(errcode_ret) => status = *errcode_ret,
            None => {}
        }
        // SAFETY: the caller vouches for the arguments, and `status` is the caller's pointer or ours.
        unsafe {
            let result = self.send(driver);
            (result, ErrorCode(if self.entry().returns_status() { result as cl_int } else { *status }))
        }
    }

    /// Answers an info query with `value`.
    ///
    /// # Safety
    /// The call is an info query whose output pointers are valid.
    pub(super) unsafe fn answer(self, value: &[u8]) -> u64 {
        let room = self.argument::<usize>("param_value_size").unwrap_or(0);
        let out = self.argument::<*mut c_void>("param_value").filter(|out| !out.is_null());
        let size = self.argument::<*mut usize>("param_value_size_ret").filter(|size| !size.is_null());
        // SAFETY: the caller vouches for the pointers, and the value fits.
        unsafe {
            match out {
                Some(_) if room < value.len() => return self.fail(ErrorCode(CL_INVALID_VALUE)),
                Some(out) => ptr::copy_nonoverlapping(value.as_ptr(), out.cast(), value.len()),
                None => {}
            }
            if let Some(size) = size {
                size.write(value.len());
            }
        }
        0
    }
}

/// The elements of a C array, none if it is null.
///
/// # Safety
/// An array that is not null holds `count` elements, which outlive the slice.
pub(super) unsafe fn elements<'a, T>(array: *const T, count: cl_uint) -> &'a [T] {
    // SAFETY: the caller vouches for the array.
    if array.is_null() { &[] } else { unsafe { slice::from_raw_parts(array, count as usize) } }
}

/// The value of a fixed-size info query, which `ask` makes given the room and the place for it.
pub(super) fn query<T: bytemuck::Pod>(ask: impl FnOnce(usize, *mut c_void) -> cl_int) -> Option<T> {
    let mut value = T::zeroed();
    (ask(size_of::<T>(), (&raw mut value).cast()) == CL_SUCCESS).then_some(value)
}
