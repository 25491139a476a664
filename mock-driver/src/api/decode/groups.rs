//! Arguments that only make sense together, and so reach an entry point as one value.

use bytemuck::NoUninit;
use clrig::raw::sys::*;

use super::arrays::{In, Out};
use super::bytes::{Bytes, Pointer, Text, Unmeasured};
use super::properties::Properties;
use crate::core::base::{ClResult, Handle, Rejection, require};

/// The last three arguments of a command: the events that it waits for, and the room for its own event.
#[derive(Clone, Copy)]
pub struct Events {
    pub list: In<Handle>,
    pub event: Out<Handle>,
    /// What a command has in place of events if it is being recorded to a command buffer.
    pub recorded: Option<Recorded>,
}

/// The arguments that every `clCommand…KHR` function has, apart from its queue.
#[derive(Clone, Copy)]
pub struct Recorded {
    pub buffer: Handle,
    pub properties: Properties<cl_command_properties_khr>,
    pub list: In<cl_sync_point_khr>,
    pub sync_point: Out<cl_sync_point_khr>,
    pub mutable_handle: Out<Handle>,
}

impl Events {
    /// The events of a command that waits for none and gives none.
    pub const NONE: Self = Self { list: In::NULL, event: Out::NULL, recorded: None };
}

/// The strings of a program's source, with their lengths.
pub struct Sources(In<Pointer>, In<usize>);

impl Sources {
    /// # Safety
    /// Each string that is not null has its length in bytes. If that length is 0 or absent, it is a C string.
    pub unsafe fn new(strings: In<Pointer>, lengths: In<usize>) -> Self {
        Self(strings, lengths)
    }

    /// Copies the strings. There must be at least one, and none may be null.
    pub fn read(self) -> ClResult<Vec<Vec<u8>>> {
        let copy = |(index, string): (usize, Pointer)| {
            require!(!string.is_null(), CL_INVALID_VALUE, "`strings[{index}]` is null");
            // SAFETY: the caller of `new` vouched for the string.
            unsafe {
                match self.1.get(index) {
                    None | Some(0) => Ok(Text::new(string.raw().cast()).c_string().unwrap_or_default()),
                    Some(length) => Bytes::new(string.raw(), length).to_vec("strings"),
                }
            }
        };
        self.0.required_list()?.into_iter().enumerate().map(copy).collect()
    }
}

/// The lengths of a program's binaries, with those binaries.
pub struct Binaries(In<usize>, In<Pointer>);

impl Binaries {
    /// # Safety
    /// Each binary that is not null has its length in bytes.
    pub unsafe fn new(lengths: In<usize>, binaries: In<Pointer>) -> Self {
        Self(lengths, binaries)
    }

    /// Gives the binaries. Neither array may be null or empty.
    pub fn list(self) -> ClResult<Vec<Bytes>> {
        let binaries = self.0.required_list()?.into_iter().zip(self.1.required_list()?);
        // SAFETY: the caller of `new` vouched for each binary.
        Ok(binaries.map(|(length, binary)| unsafe { Bytes::new(binary.raw(), length) }).collect())
    }
}

/// The last three arguments of a query: the room for its answer, and the room for the answer's size.
///
/// Each method that gives an answer rejects the call if the host asked for it and has too little room.
#[derive(Clone, Copy)]
pub struct Answer {
    pub value: Out<u8>,
    pub size: Out<usize>,
}

impl Answer {
    /// Rejects a query that the device does not know. That is no finding, because it is how programs probe a device.
    pub fn unknown(self) -> ClResult {
        Err(Rejection::quiet(CL_INVALID_VALUE))
    }

    pub fn list<T: NoUninit>(self, values: &[T]) -> ClResult {
        self.reserve(size_of_val(values))?;
        self.value.set_all(bytemuck::cast_slice(values));
        Ok(())
    }

    pub fn value<T: NoUninit>(self, value: T) -> ClResult {
        self.list(&[value])
    }

    /// Answers with a number of things, as a `cl_uint`.
    pub fn count(self, count: usize) -> ClResult {
        self.value(count as cl_uint)
    }

    pub fn boolean(self, value: bool) -> ClResult {
        self.value(cl_bool::from(value))
    }

    pub fn handle(self, handle: Handle) -> ClResult {
        self.value(handle.0)
    }

    /// Answers with a C string, by adding the terminator to `text`.
    pub fn text(self, text: impl AsRef<[u8]>) -> ClResult {
        self.list(&[text.as_ref(), &[0]].concat())
    }

    /// Gives the pointers that the host has put in the room, as it does for `CL_PROGRAM_BINARIES` alone. There are none
    /// if the host wants only the answer's size.
    pub fn destinations(self, count: usize) -> ClResult<Vec<Unmeasured>> {
        self.reserve(count * size_of::<Pointer>())?;
        // SAFETY: the room holds that many pointers, as `reserve` has checked.
        let pointers = unsafe { In::new((self.value.start.cast::<Pointer>(), count, &["", ""])) };
        Ok(pointers.iter().map(Unmeasured).collect())
    }

    /// Checks that an answer of `size` bytes fits, and tells the host that size.
    fn reserve(self, size: usize) -> ClResult {
        let room = self.value.room();
        let fits = self.value.is_null() || room >= size;
        require!(fits, CL_INVALID_VALUE, "`param_value_size` is {room}, but the answer takes {size} bytes");
        self.size.set(size);
        Ok(())
    }
}
