//! Wraps the host's C functions in closures, which the rest of the simulator can keep and call safely.
//!
//! Each function comes from the caller of the driver, who vouches that it can be called as the specification says.

use std::sync::Arc;

use clrig::raw::sys::*;

use super::bytes::Pointer;
use crate::core::base::{ClResult, Handle, rejection, require};
use crate::core::object::{Callback, Printer};

/// A callback that takes an object and the user data, as a destructor callback and that of a build do.
pub type ObjectNotify = Option<unsafe extern "system" fn(*mut c_void, *mut c_void)>;

fn required<F>(function: Option<F>) -> ClResult<F> {
    function.ok_or_else(|| rejection!(CL_INVALID_VALUE, "`pfn_notify` is null, and must be a function"))
}

/// Rejects user data that comes without a callback to receive it.
pub fn require_function_for_data<F>(function: &Option<F>, user_data: Pointer) -> ClResult {
    let is_consistent = function.is_some() || user_data.is_null();
    require!(is_consistent, CL_INVALID_VALUE, "`pfn_notify` is null, so `user_data` must be null too");
    Ok(())
}

/// Gives a closure that calls `function` with the object. The function must not be null.
pub fn about_object(function: ObjectNotify, object: Handle, user_data: Pointer) -> ClResult<Callback> {
    let function = required(function)?;
    // SAFETY: the caller of the driver vouched for the function and its data.
    Ok(Box::new(move || unsafe { function(object.pointer(), user_data.raw()) }))
}

/// Gives a closure that calls `function` with the event and a status. The function must not be null.
pub fn about_event(
    function: EventNotify,
    event: Handle,
    user_data: Pointer,
) -> ClResult<Box<dyn FnOnce(cl_int) + Send>> {
    let function = required(function)?;
    // SAFETY: the caller of the driver vouched for the function and its data.
    Ok(Box::new(move |status| unsafe { function(event.pointer(), status, user_data.raw()) }))
}

/// Gives a closure that passes a kernel's text to the function of `CL_PRINTF_CALLBACK_ARM`, unless that is null.
///
/// # Safety
/// `address` is the value that the host gave to that property.
pub unsafe fn printer(address: cl_context_properties, user_data: Pointer) -> Option<Printer> {
    type Print = unsafe extern "system" fn(*const u8, usize, usize, *mut c_void);
    // SAFETY: the extension says that the value is such a function.
    let function = unsafe { std::mem::transmute::<cl_context_properties, Option<Print>>(address) }?;
    Some(Arc::new(move |mut text| {
        let length = text.len();
        text.push(0);
        // SAFETY: the caller of the driver vouched for the function and its data. The 1 says that the text is complete.
        unsafe { function(text.as_ptr(), length, 1, user_data.raw()) }
    }))
}

/// Gives a closure that has the host's own function free the pointers, if the host gave such a function.
pub fn freeing_svm(
    function: SvmFree,
    queue: Handle,
    mut pointers: Vec<Pointer>,
    user_data: Pointer,
) -> Option<Callback> {
    let function = function?;
    let count = pointers.len() as cl_uint;
    // SAFETY: the caller of the driver vouched for the function and its data. A `Pointer` is laid out as a pointer.
    Some(Box::new(move || unsafe { function(queue.pointer(), count, pointers.as_mut_ptr().cast(), user_data.raw()) }))
}
