//! The names of the entry points, and what the specification says of each.

use std::fmt;
use std::mem::offset_of;

use super::code::ErrorCode;
#[cfg(feature = "gl")]
use super::gl_table::{EGL_ABSENT, EGL_MEMORY, GL_MEMORY, X_MEMORY};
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
    /// In EGL.
    #[cfg(feature = "gl")]
    Egl,
    /// In GLX, or in the X library under it.
    #[cfg(feature = "gl")]
    Glx,
    /// In OpenGL ES 3.1.
    #[cfg(feature = "gl")]
    Gles,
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

#[cfg(feature = "gl")]
const fn graphics(origin: Origin, failures: &'static [ErrorCode]) -> Facts {
    Facts { origin, slot: None, failures }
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

/// Calls the macro `$generate` with the rows of OpenCL, and then with those of GL if that feature is on.
macro_rules! with_gl_rows {
    ($generate:ident) => {
        $crate::raw::entry::with_gl_rows!($generate $);
    };
    ($generate:ident $d:tt) => {
        macro_rules! append {
            ($d($d rows:tt)*) => {
                #[cfg(feature = "gl")]
                $crate::for_each_gl_entry_point!($generate $d($d rows)*);
                #[cfg(not(feature = "gl"))]
                $generate!($d($d rows)*);
            };
        }
        $crate::for_each_entry_point!(append);
    };
}
pub(super) use with_gl_rows;

macro_rules! entries {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident $args:tt -> $ret:ty;)*) => {
        /// An OpenCL function or, with the `gl` feature, one of EGL, GLX or OpenGL ES. It displays as its C name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Entry {
            $(#[doc = concat!("`", stringify!($symbol), "`")] $Entry,)*
        }

        const ENTRIES: &[Entry] = &[$(Entry::$Entry),*];
        const NAMES: &[&str] = &[$(stringify!($symbol)),*];
        const RESULT_TYPES: &[&str] = &[$(stringify!($ret)),*];
        const FACTS: &[Facts] = &[$($facts),*];
    };
}
with_gl_rows!(entries);

macro_rules! count {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident $args:tt -> $ret:ty;)*) => { [$(Entry::$Entry),*].len() };
}
const OPENCL_ENTRIES: usize = crate::for_each_entry_point!(count);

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
    /// Every entry point of OpenCL.
    pub const ALL: &[Self] = ENTRIES.split_at(OPENCL_ENTRIES).0;

    /// Every entry point of EGL, GLX and OpenGL ES.
    #[cfg(feature = "gl")]
    pub const GL: &[Self] = ENTRIES.split_at(OPENCL_ENTRIES).1;

    /// The C name, such as `clCreateBuffer`.
    pub const fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// The entry point with this C name.
    pub fn from_name(name: &str) -> Option<Self> {
        ENTRIES.iter().copied().find(|entry| entry.name() == name)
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
