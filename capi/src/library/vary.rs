//! Tells `clrig vary` which devices to try next, and what to make of the results.

use std::error::Error;
use std::ffi::{CStr, CString, c_char};
use std::panic;

use clrig_mock::VaryScope;
use serde_json::Value;

use super::settings;
use crate::session::{Serve, Variation};

fn step(json: &[u8]) -> Result<Value, Box<dyn Error>> {
    let Variation { base, only, skip, is_parallel, results } = serde_json::from_slice(json)?;
    Ok(serde_json::to_value(settings::simulator(&base)?.vary(&VaryScope { only, skip }, is_parallel, &results)?)?)
}

#[unsafe(export_name = "clrigVary")]
unsafe extern "C" fn serve(json: *const c_char) -> *const c_char {
    // SAFETY: the command passes a C string.
    let json = unsafe { CStr::from_ptr(json) }.to_bytes();
    let reply = panic::catch_unwind(|| step(json).map_err(|error| error.to_string()));
    let reply = reply.unwrap_or_else(|_| Err("internal error".into()));
    CString::new(serde_json::to_vec(&reply).unwrap_or_default()).unwrap_or_default().into_raw()
}

const _: Serve = serve;
