//! Records programs so that they build anywhere: a source gets its headers, and a binary that this process has made is
//! replaced by its source, or else tied to the program that it came from.

use std::ffi::CStr;
use std::ptr;

use clrig::layer::elements;
use clrig::raw::sys::*;
use clrig::raw::{Call, Driver, Entry, ObjectKind};
use clrig_mock::DeviceProfile;

use super::blocks::Gap;
use super::encode::binaries;
use super::log::{Log, Source};
use crate::calls::{answer, binary_sizes};
use crate::format::{Id, Item, Value, digest};

/// How many bytes of the log of a failed build are kept.
const MOST_LOG_BYTES: usize = 16 << 10;

const UNKNOWN_BINARY: &str = "a process loads a binary that it has not built. Unless an earlier process of this run \
    built it, the recording will replay only on the same driver: clear the program's cache of kernels, and \
    record again";

impl Log {
    /// Gives the function and the arguments under which a call is recorded, if it makes or builds a program from
    /// source.
    ///
    /// # Safety
    /// The call has come as far as the compiler. If it makes a program, that has the number `id`.
    pub unsafe fn encode_program(
        &mut self,
        mut call: Call,
        id: Id,
        driver: &dyn Driver,
    ) -> Result<Option<(Entry, Vec<Value>)>, Gap> {
        // SAFETY: the caller vouches for the call.
        unsafe {
            let (context, source) = match call {
                Call::CreateProgramWithSource { context, count, strings, lengths, .. } => {
                    let text = joined(elements(strings, count as usize), elements(lengths, count as usize));
                    let text = self.programs.texts.entry(digest(&text)).or_insert_with(|| text.into()).clone();
                    (context, Source { text, options: Vec::new(), embedded: None, is_binary: false, is_object: false })
                }
                Call::CreateProgramWithBinary { context, .. } => {
                    let binary = binaries(call).first().copied().unwrap_or_default();
                    let known = self.programs.binaries.get(&digest(binary));
                    let Some(Some(source)) = known else {
                        if known.is_none() && !self.is_simulated {
                            self.warn_once(UNKNOWN_BINARY);
                        }
                        return Ok(None);
                    };
                    (context, Source { is_binary: true, ..source.clone() })
                }
                Call::BuildProgram { program, ref mut options, .. }
                | Call::CompileProgram { program, ref mut options, .. } => {
                    let Some(id) = self.known(program, ObjectKind::Program) else { return Ok(None) };
                    let Some(mut source) = self.programs.sources.get(&id).cloned() else { return Ok(None) };
                    if !source.is_binary {
                        source.options =
                            if options.is_null() { Vec::new() } else { CStr::from_ptr(*options).to_bytes().into() };
                    }
                    let text = [&source.options[..], &[0]].concat();
                    *options = text.as_ptr().cast();
                    source.is_object = call.entry() == Entry::CompileProgram;
                    self.embed_headers(call, id, source)?;
                    return self.encode(call, driver).map(|(entry, values, _)| Some((entry, values)));
                }
                _ => return Ok(None),
            };
            let context = Value::Object(self.known(context, ObjectKind::Context).ok_or("is given an unknown context")?);
            let text = Value::Arrays(vec![self.out.data(source.embedded.as_ref().unwrap_or(&source.text))]);
            self.programs.sources.insert(id, source);
            Ok(Some((Entry::CreateProgramWithSource, vec![context, Value::Number(1), text, Value::Null, Value::Null])))
        }
    }

    /// Notes a build's options, and writes the source again with its headers if it has any.
    unsafe fn embed_headers(&mut self, call: Call, program: Id, mut source: Source) -> Result<(), Gap> {
        let mut headers = Vec::new();
        if let Call::CompileProgram { num_input_headers: count, input_headers, header_include_names, .. } = call {
            // SAFETY: the caller vouches for the lists.
            let given = unsafe {
                elements(header_include_names, count as usize).iter().zip(elements(input_headers, count as usize))
            };
            for (&name, &header) in given {
                let header = self.known(header, ObjectKind::Program).and_then(|id| self.programs.sources.get(&id));
                // SAFETY: each name is a C string.
                headers.extend(header.map(|header| (unsafe { CStr::from_ptr(name) }.to_bytes(), &header.text[..])));
            }
        }
        if !source.is_binary && source.text.windows(7).any(|word| word == b"include") {
            let profile =
                self.profile.as_deref().and_then(|text| DeviceProfile::described(text).ok()).unwrap_or_default();
            // If the headers cannot be found here, the replay's build fails and names the one that is missing.
            let embedded = profile.embed_headers(&source.text, &source.options, &headers).unwrap_or_else(|reason| {
                (self.tell)(&format!("the recording lacks the headers of a program: {reason}"));
                None
            });
            match (embedded, &source.embedded) {
                (Some(text), None) => {
                    let item = Item::Source { program, text: self.out.data(&text) };
                    self.out.item(&item);
                    source.embedded = Some(text.into());
                }
                (Some(text), Some(first)) if text != **first => {
                    return Err("builds a program again with other headers");
                }
                _ => {}
            }
        }
        self.programs.sources.insert(program, source);
        Ok(())
    }

    /// Notes the binaries that a query has given.
    ///
    /// # Safety
    /// The query has succeeded, and `places` is what it was given.
    pub unsafe fn note_binaries(&mut self, program: cl_program, places: *const *const u8, driver: &dyn Driver) {
        let Some(id) = self.known(program, ObjectKind::Program) else { return };
        let source = self.programs.sources.get(&id).filter(|source| !source.is_object).cloned();
        // SAFETY: the caller vouches for the program, and each place that is not null has been filled.
        unsafe {
            let sizes = binary_sizes(driver, program);
            for (&place, &size) in elements(places, sizes.len()).iter().zip(&sizes) {
                let digest = digest(elements(place, size));
                self.programs.binaries.insert(digest, source.clone());
                self.out.item(&Item::Binary { program: id, digest });
            }
        }
    }

    /// Gives the first device's log of a build that has failed.
    ///
    /// # Safety
    /// The call has come as far as the compiler, and has given this result.
    pub unsafe fn build_log(&self, call: Call, result: u64, driver: &dyn Driver) -> String {
        let program = match call {
            Call::BuildProgram { program, .. } | Call::CompileProgram { program, .. } => program,
            _ if result == 0 => return String::new(),
            _ => ptr::with_exposed_provenance_mut(result as usize),
        };
        // SAFETY: the caller vouches for the program, and the driver for its device.
        let log = unsafe {
            let devices =
                answer(|room, out, size| driver.get_program_info(program, CL_PROGRAM_DEVICES, room, out, size));
            let device = devices.and_then(|all| all.first_chunk().copied().map(usize::from_ne_bytes));
            device.map(ptr::with_exposed_provenance_mut).and_then(|device| {
                answer(|room, out, size| {
                    driver.get_program_build_info(program, device, CL_PROGRAM_BUILD_LOG, room, out, size)
                })
            })
        };
        let log = log.unwrap_or_default();
        String::from_utf8_lossy(&log[..log.len().min(MOST_LOG_BYTES)]).trim_end_matches('\0').into()
    }
}

/// Joins the strings of a source. A length that counts the string's NUL is a common slip, which drivers forgive.
unsafe fn joined(strings: &[*const c_char], lengths: &[usize]) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, &string) in strings.iter().enumerate() {
        // SAFETY: the caller vouches for each string and its length.
        text.extend(unsafe {
            match lengths.get(index) {
                Some(&length @ 1..) => elements(string.cast::<u8>(), length),
                _ => CStr::from_ptr(string).to_bytes(),
            }
        });
        while text.pop_if(|last| *last == 0).is_some() {}
    }
    text
}
