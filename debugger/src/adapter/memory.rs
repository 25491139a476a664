//! Reads the kernel's memory for an editor's view of bytes.
//!
//! A reference to memory is a pointer, such as `0x10000000040`. Each work-item has its own private memory at the same
//! addresses, so a reference to that also has a lane, as in `0x10000000040/5`.

use base64::prelude::{BASE64_STANDARD, Engine};
use clrig_compiler::ir::AddressSpace;
use emmy_dap_types::requests::ReadMemoryArguments;
use emmy_dap_types::responses::ReadMemoryResponse;

use crate::engine::Paused;
use crate::values::{Scope, Value};

/// The most bytes that one request reads.
const MOST_BYTES: u64 = 1 << 20;

/// Returns a reference to what a pointer leads to, or else to the bytes of a value, if they are in memory.
pub fn reference(scope: &Scope<'_>, lane: usize, value: &Value) -> Option<String> {
    let place = scope.place(scope.elements(value).as_ref().map_or(value, |(first, _)| first))?;
    Some(match place.object.space {
        AddressSpace::Private => format!("{:#x}/{lane}", place.pointer()),
        _ => format!("{:#x}", place.pointer()),
    })
}

fn parse(paused: &Paused<'_>, reference: &str) -> Option<(u64, usize)> {
    let (pointer, lane) = reference.split_once('/').unwrap_or((reference, "0"));
    let lane = lane.parse().ok().filter(|&lane| lane < paused.lanes())?;
    Some((u64::from_str_radix(pointer.strip_prefix("0x")?, 16).ok()?, lane))
}

/// Reads some bytes. Those that are uninitialised, or outside their object, count as unreadable.
pub fn read(paused: &Paused<'_>, asked: &ReadMemoryArguments) -> Result<ReadMemoryResponse, String> {
    let reference = &asked.memory_reference;
    let (pointer, lane) = parse(paused, reference).ok_or_else(|| format!("`{reference}` refers to no memory."))?;
    let count = u64::try_from(asked.count).map_err(|_| "The count is negative.")?.min(MOST_BYTES);
    let start = pointer.wrapping_add_signed(asked.offset.unwrap_or(0));
    let byte = |at| paused.moment().byte(start.wrapping_add(at), lane).filter(|it| it.1).map(|it| it.0);
    let bytes = Vec::from_iter((0..count).map_while(byte));
    let unreadable = (bytes.len() as u64..count).take_while(|&at| byte(at).is_none()).count();
    Ok(ReadMemoryResponse {
        address: format!("{start:#x}"),
        unreadable_bytes: Some(unreadable as i64),
        data: Some(BASE64_STANDARD.encode(bytes)),
    })
}
