//! The arguments that a recording keeps, and the form in which the driver takes one as an override.

use std::ptr::{null, null_mut};

use crate::raw::sys::*;
use crate::safe::argument::{Arg, ArgKind, ErasedArg, RustType};
use crate::safe::base::{Handle, MemType, Result};
use crate::safe::command::MemoryAccess;
use crate::safe::image::Sampler;
use crate::safe::memory::Storage;
use crate::safe::program::Kernel;

/// An argument that has been checked, and that keeps what it refers to alive.
pub(super) struct CapturedArg {
    value: CapturedValue,
    /// The handle or the address that the kernel is given, or null.
    handle: Handle,
    /// Whether the kernel may write the memory that the argument refers to.
    writes: bool,
}

/// An [`ArgKind`] that owns its parts.
enum CapturedValue {
    Plain(Vec<u8>, RustType),
    Global(Storage, RustType),
    Local(usize, RustType),
    Image(Storage, MemType),
    Sampler(Sampler),
    Null,
}

impl CapturedArg {
    #[track_caller]
    pub fn new(kernel: &Kernel, index: usize, arg: &dyn Arg) -> Result<Self> {
        let argument = arg.value().0;
        let writes = kernel.check(index, &argument)?.is_some_and(|access| access.range.writes);
        let (value, handle) = match argument {
            ArgKind::Plain(bytes, rust) => (CapturedValue::Plain(bytes.into(), rust), null_mut()),
            ArgKind::Global(storage, rust) => (CapturedValue::Global(storage.clone(), rust), storage.raw()),
            ArgKind::Local(size, rust) => (CapturedValue::Local(size, rust), null_mut()),
            ArgKind::Image(storage, mem_type) => (CapturedValue::Image(storage.clone(), mem_type), storage.raw()),
            ArgKind::Sampler(sampler) => (CapturedValue::Sampler(sampler.clone()), sampler.as_raw()),
            ArgKind::Null(_) => (CapturedValue::Null, null_mut()),
        };
        Ok(Self { value, handle: Handle(handle), writes })
    }

    pub fn local_size(&self) -> usize {
        if let CapturedValue::Local(size, _) = self.value { size } else { 0 }
    }

    /// Returns the access to memory that the kernel makes through the argument, if any.
    pub fn access(&self) -> Option<MemoryAccess<'_>> {
        let (CapturedValue::Global(storage, _) | CapturedValue::Image(storage, _)) = &self.value else { return None };
        Some(storage.access(self.writes))
    }

    pub fn is_svm(&self) -> bool {
        matches!(&self.value, CapturedValue::Global(storage, _) if storage.is_svm())
    }

    /// Returns the entry for a list of overrides, which points into this value.
    pub fn as_override(&self, dispatch_index: cl_uint, arg_index: cl_uint) -> cl_array_arg_qcom {
        let (arg_size, arg_value) = match &self.value {
            CapturedValue::Plain(bytes, _) => (bytes.len(), bytes.as_ptr().cast()),
            CapturedValue::Local(size, _) => (*size, null()),
            _ if self.is_svm() => (0, self.handle.0.cast_const()),
            _ => (size_of::<Handle>(), (&raw const self.handle).cast()),
        };
        cl_array_arg_qcom { dispatch_index, arg_index, arg_size, arg_value }
    }
}

#[diagnostic::do_not_recommend]
impl Arg for CapturedArg {
    fn value(&self) -> ErasedArg<'_> {
        ErasedArg(match &self.value {
            CapturedValue::Plain(bytes, rust) => ArgKind::Plain(bytes, *rust),
            CapturedValue::Global(storage, rust) => ArgKind::Global(storage, *rust),
            CapturedValue::Local(size, rust) => ArgKind::Local(*size, *rust),
            CapturedValue::Image(storage, mem_type) => ArgKind::Image(storage, *mem_type),
            CapturedValue::Sampler(sampler) => ArgKind::Sampler(sampler),
            CapturedValue::Null => ArgKind::Null(None),
        })
    }
}
