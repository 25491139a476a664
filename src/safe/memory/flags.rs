//! Says which flags each kind of memory can be made with. Drivers differ in what they check, so no other flag reaches
//! them.

use crate::raw::sys::*;
use crate::safe::base::{Error, MemFlags, Result, require_among};

impl MemFlags {
    pub(crate) const KERNEL_ACCESS: Self = Self::READ_WRITE.union(Self::WRITE_ONLY).union(Self::READ_ONLY);
    const HOST_ACCESS: Self = Self::HOST_WRITE_ONLY.union(Self::HOST_READ_ONLY).union(Self::HOST_NO_ACCESS);
    /// The flags that say where an object's contents come from. This crate sets them itself, so they have no public
    /// names.
    pub(crate) const FROM_HOST: Self = Self::from_bits_retain(CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR);
    pub(crate) const ACCESS: Self = Self::KERNEL_ACCESS.union(Self::HOST_ACCESS);
    pub(crate) const FOR_OBJECTS: Self = Self::ACCESS.union(Self::ALLOC_HOST_PTR);
    pub(crate) const FOR_SVM: Self = Self::KERNEL_ACCESS.union(Self::SVM_FINE_GRAIN_BUFFER).union(Self::SVM_ATOMICS);

    /// Returns the bits for the driver, after checking that all are `allowed` and that none excludes another. `of`
    /// names what is being made.
    ///
    /// A program may pass on the flags that another object reports, so those in `FROM_HOST` are dropped instead of
    /// refused.
    #[track_caller]
    pub(crate) fn checked(self, allowed: Self, of: &str) -> Result<cl_mem_flags> {
        let flags = self - Self::FROM_HOST;
        require_among(flags, allowed, of)?;
        match [flags & Self::KERNEL_ACCESS, flags & Self::HOST_ACCESS].iter().find(|set| set.bits().count_ones() > 1) {
            Some(set) => Err(Error::invalid(CL_INVALID_VALUE, format!("the flags {set:?} exclude each other"))),
            None => Ok(flags.bits()),
        }
    }
}
