//! Loads the replaying driver's binaries in place of the recorded driver's.

use std::ptr;
use std::sync::{Mutex, PoisonError};

use clrig::raw::ObjectKind;
use clrig::raw::sys::*;
use rustc_hash::FxHashMap;

use super::Player;
use crate::calls::binary_sizes;
use crate::error::{Error, Result};
use crate::format::{self, Data, Id, Value, digest};

/// Our binaries. They outlast a process, since a later one may load them from the program's cache.
#[derive(Default)]
pub struct Binaries(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// Each binary, by whether it is the simulator's and by the digest of the recorded one.
    known: FxHashMap<(bool, u128), Vec<u8>>,
    bytes: u64,
}

impl Player<'_> {
    /// Keeps a program's binary for its first device.
    pub(super) fn keep_binary(&self, program: Id, digest: u128) -> Result {
        let (program, driver) = (self.object(program, ObjectKind::Program)?, &self.driver);
        // SAFETY: the program is one that the driver gave, and each place has the size that the driver has told.
        let binary = unsafe {
            let sizes = binary_sizes(&**driver, program);
            let mut all = Vec::from_iter(sizes.into_iter().map(|size| vec![0u8; size]));
            let mut places = Vec::from_iter(all.iter_mut().map(Vec::as_mut_ptr));
            let (room, out) = (size_of_val(&places[..]), places.as_mut_ptr().cast());
            let status = driver.get_program_info(program, CL_PROGRAM_BINARIES, room, out, ptr::null_mut());
            all.into_iter().next().filter(|_| status == CL_SUCCESS).unwrap_or_default()
        };
        let Kept { known, bytes } = &mut *self.binaries.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((self.tracer().is_some(), digest)).or_insert_with(|| {
            *bytes += (binary.len() + size_of::<(u128, Vec<u8>)>()) as u64;
            binary
        });
        if *bytes > self.memory.most { Err(Error::TooLarge(self.memory.most)) } else { Ok(()) }
    }

    /// Puts our binary into a call of `clCreateProgramWithBinary`, if its first is one that has been kept.
    pub(super) fn exchange_binaries(&self, call: &mut format::Call) -> Result {
        let [_, _, _, Value::Numbers(sizes), Value::Arrays(binaries), ..] = &mut call.arguments[..] else {
            return Ok(());
        };
        let Some(first) = binaries.first() else { return Ok(()) };
        let key = (self.tracer().is_some(), digest(&self.data(first)?));
        let Kept { known, .. } = &*self.binaries.0.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |ours: &&Vec<u8>| (1..=self.memory.most).contains(&(ours.len() as u64 * binaries.len() as u64));
        if let Some(ours) = known.get(&key).filter(fits) {
            sizes.fill(ours.len() as u64);
            binaries.fill(Data::Short(ours.clone()));
        }
        Ok(())
    }
}
