//! The names of the entry points, and what the specification says of each.

use std::fmt;
use std::mem::offset_of;

use super::code::ErrorCode;
use super::sys::{self, cl_icd::cl_icd_dispatch};

/// Where an entry point is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// In the core specification, from this version on.
    Core {
        /// The major version.
        major: u32,
        /// The minor version.
        minor: u32,
    },
    /// In the extension of this name, such as `cl_khr_semaphore`.
    Extension(&'static str),
    /// In Android's own libraries, from API level 26 on.
    Android,
}

struct Facts {
    origin: Origin,
    slot: Option<usize>,
    failures: &'static [ErrorCode],
}

const fn core(major: u32, minor: u32, slot: usize, failures: &'static [ErrorCode]) -> Facts {
    Facts { origin: Origin::Core { major, minor }, slot: Some(slot), failures }
}

const fn extension(name: &'static str, slot: Option<usize>, failures: &'static [ErrorCode]) -> Facts {
    Facts { origin: Origin::Extension(name), slot, failures }
}

const fn android() -> Facts {
    Facts { origin: Origin::Android, slot: None, failures: &[] }
}

const ALLOCATION: ErrorCode = ErrorCode(sys::CL_MEM_OBJECT_ALLOCATION_FAILURE);
const BUILD: ErrorCode = ErrorCode(sys::CL_BUILD_PROGRAM_FAILURE);
const COMPILE: ErrorCode = ErrorCode(sys::CL_COMPILE_PROGRAM_FAILURE);
const COMPILER: ErrorCode = ErrorCode(sys::CL_COMPILER_NOT_AVAILABLE);
const DEVICE: ErrorCode = ErrorCode(sys::CL_DEVICE_NOT_AVAILABLE);
const HOST: ErrorCode = ErrorCode(sys::CL_OUT_OF_HOST_MEMORY);
const LINK: ErrorCode = ErrorCode(sys::CL_LINK_PROGRAM_FAILURE);
const LINKER: ErrorCode = ErrorCode(sys::CL_LINKER_NOT_AVAILABLE);
const MAP: ErrorCode = ErrorCode(sys::CL_MAP_FAILURE);
const RESOURCES: ErrorCode = ErrorCode(sys::CL_OUT_OF_RESOURCES);

macro_rules! entries {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident $args:tt -> $ret:ty;)*) => {
        /// An OpenCL function. It displays as its C name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Entry {
            $(#[doc = concat!("`", stringify!($symbol), "`")] $Entry,)*
        }

        impl Entry {
            /// Every entry point.
            pub const ALL: &[Self] = &[$(Self::$Entry),*];
        }

        const NAMES: &[&str] = &[$(stringify!($symbol)),*];
        const RESULT_TYPES: &[&str] = &[$(stringify!($ret)),*];
        const FACTS: &[Facts] = &[$($facts),*];
    };
}
crate::for_each_entry_point!(entries);

/// Holds each row's slot against the layout of `cl_icd_dispatch`.
macro_rules! assert_slots {
    (@row $Entry:ident $symbol:ident (android())) => {};
    (@row $Entry:ident $symbol:ident (extension($name:literal, None, $failures:expr))) => {};
    (@row $Entry:ident $symbol:ident $facts:tt) => {
        static_assertions::const_assert_eq!(
            Entry::$Entry.dispatch_slot().unwrap() * size_of::<usize>(),
            offset_of!(cl_icd_dispatch, $symbol)
        );
    };
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident $args:tt -> $ret:ty;)*) => {
        $(assert_slots!(@row $Entry $symbol $facts);)*
    };
}
crate::for_each_entry_point!(assert_slots);

impl Entry {
    /// The C name, such as `clCreateBuffer`.
    pub const fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// The entry point with this C name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|entry| entry.name() == name)
    }

    /// Where it is defined.
    pub const fn origin(self) -> Origin {
        FACTS[self as usize].origin
    }

    /// The codes with which the specification lets a correct call fail, the most characteristic first.
    pub const fn failures(self) -> &'static [ErrorCode] {
        FACTS[self as usize].failures
    }

    /// The type of its result, as the table spells it.
    pub(crate) fn result_type(self) -> &'static str {
        RESULT_TYPES[self as usize]
    }

    /// Whether its result is a status code, as opposed to a pointer or nothing.
    pub(crate) fn returns_status(self) -> bool {
        self.result_type() == "cl_int"
    }

    /// Its index in the ICD dispatch table, if it is there.
    #[doc(hidden)]
    pub const fn dispatch_slot(self) -> Option<usize> {
        FACTS[self as usize].slot
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
