//! The names of the entry points, and the facts that the table states about each of them.

use std::fmt;
use std::mem::offset_of;

use super::code::ErrorCode;
use super::gl_sys;
use super::sys::{self, cl_icd::cl_icd_dispatch};
use super::table::role::{Class, ObjectKind, Returns, returns_of_role};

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

/// What a row states about its function, apart from its class and its signature. A row makes it with one of the four
/// functions below.
struct Facts {
    origin: Origin,
    /// The function's index in the ICD dispatch table, through which a loader calls a driver.
    slot: Option<usize>,
    /// The codes with which a correct call may fail. The first is the one that a fault injects unless it names another.
    failures: &'static [ErrorCode],
}

const fn core(major: u32, minor: u32, slot: usize, failures: &'static [ErrorCode]) -> Facts {
    Facts { origin: Origin::Core { major, minor }, slot: Some(slot), failures }
}

const fn extension(name: &'static str, slot: Option<usize>, failures: &'static [ErrorCode]) -> Facts {
    Facts { origin: Origin::Extension(name), slot, failures }
}

const fn android() -> Facts {
    graphics(Origin::Android, &[])
}

const fn graphics(origin: Origin, failures: &'static [ErrorCode]) -> Facts {
    Facts { origin, slot: None, failures }
}

/// The short names by which the table lists failures.
#[cfg_attr(not(feature = "gl"), expect(dead_code, reason = "the rows of GL are left out"))]
mod failures {
    use super::{ErrorCode, gl_sys, sys};

    pub const ALLOCATION: ErrorCode = ErrorCode(sys::CL_MEM_OBJECT_ALLOCATION_FAILURE);
    pub const BUILD: ErrorCode = ErrorCode(sys::CL_BUILD_PROGRAM_FAILURE);
    pub const COMPILE: ErrorCode = ErrorCode(sys::CL_COMPILE_PROGRAM_FAILURE);
    pub const COMPILER: ErrorCode = ErrorCode(sys::CL_COMPILER_NOT_AVAILABLE);
    pub const DEVICE: ErrorCode = ErrorCode(sys::CL_DEVICE_NOT_AVAILABLE);
    pub const HOST: ErrorCode = ErrorCode(sys::CL_OUT_OF_HOST_MEMORY);
    pub const LINK: ErrorCode = ErrorCode(sys::CL_LINK_PROGRAM_FAILURE);
    pub const LINKER: ErrorCode = ErrorCode(sys::CL_LINKER_NOT_AVAILABLE);
    pub const MAP: ErrorCode = ErrorCode(sys::CL_MAP_FAILURE);
    pub const RESOURCES: ErrorCode = ErrorCode(sys::CL_OUT_OF_RESOURCES);
    pub const EGL_ABSENT: ErrorCode = ErrorCode(gl_sys::EGL_NOT_INITIALIZED);
    pub const EGL_MEMORY: ErrorCode = ErrorCode(gl_sys::EGL_BAD_ALLOC);
    pub const GL_MEMORY: ErrorCode = ErrorCode(gl_sys::GL_OUT_OF_MEMORY as i32);
    pub const X_MEMORY: ErrorCode = ErrorCode(gl_sys::X_BAD_ALLOC);
}
use failures::*;

/// Calls the macro `$generate` with the rows of OpenCL, followed by those of GL if that feature is on.
macro_rules! with_gl_rows {
    ($generate:ident) => {
        #[cfg(feature = "gl")]
        $crate::for_each_row!($crate::for_each_gl_row, $generate,);
        #[cfg(not(feature = "gl"))]
        $crate::for_each_row!($generate,);
    };
}
pub(super) use with_gl_rows;

macro_rules! entries {
    ($($Entry:ident $symbol:ident $Class:ident $facts:tt fn $method:ident $args:tt -> $Result:ident $(<$C:ty>)?;)*) => {
        /// An OpenCL function or, with the `gl` feature, a function of EGL, GLX or OpenGL ES. It displays as its C
        /// name.
        ///
        /// ```
        /// use clrig::raw::{Entry, Origin};
        ///
        /// assert_eq!(Entry::from_name("clSVMAlloc"), Some(Entry::SvmAlloc));
        /// assert_eq!(Entry::SvmAlloc.origin(), Origin::Core { major: 2, minor: 0 });
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Entry {
            $(#[doc = concat!("`", stringify!($symbol), "`")] $Entry,)*
        }

        const ENTRIES: &[Entry] = &[$(Entry::$Entry),*];
        const NAMES: &[&str] = &[$(stringify!($symbol)),*];
        const CLASSES: &[Class] = &[$(Class::$Class),*];
        const RETURNS: &[Returns] = &[$(returns_of_role!($Result)),*];
        const FACTS: &[Facts] = &[$($facts),*];
    };
}
with_gl_rows!(entries);

macro_rules! count {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident $args:tt -> $ret:ty;)*) => {
        const OPENCL_ENTRIES: usize = [$(Entry::$Entry),*].len();
    };
}
crate::for_each_entry_point!(count);

/// Checks at compile time that each row's slot agrees with the layout of `cl_icd_dispatch`.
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

    /// Gives the function's C name, such as `clCreateBuffer`.
    pub const fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// Gives the entry point that has this C name.
    pub fn from_name(name: &str) -> Option<Self> {
        ENTRIES.iter().copied().find(|entry| entry.name() == name)
    }

    /// Gives the version, the extension or the other API that defines the function.
    pub const fn origin(self) -> Origin {
        FACTS[self as usize].origin
    }

    /// Gives the codes with which the specification lets a correct call fail. The most characteristic one comes first.
    pub const fn failures(self) -> &'static [ErrorCode] {
        FACTS[self as usize].failures
    }

    /// Tells what the function does.
    #[doc(hidden)]
    pub const fn class(self) -> Class {
        CLASSES[self as usize]
    }

    /// Tells what the function returns.
    #[doc(hidden)]
    pub const fn returns(self) -> Returns {
        RETURNS[self as usize]
    }

    /// Tells whether the function's signature depends on the revision of its extension, which is still provisional.
    #[doc(hidden)]
    pub fn is_provisional(self) -> bool {
        self.origin() == Origin::Extension("cl_khr_command_buffer")
    }

    /// Gives the function's index in the ICD dispatch table, if it has one.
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
