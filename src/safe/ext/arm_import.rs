//! Buffers that use the caller's memory and never copy it, through `cl_arm_import_memory`.

use std::ops::DerefMut;
#[cfg(unix)]
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use crate::raw::CallSite;
use crate::raw::sys::*;
use crate::safe::base::{MemFlags, Result, lock};
use crate::safe::device::{ARM_HARDWARE_BUFFERS, Platform};
use crate::safe::memory::{Allocator, Buffer, Contents, MemObject};

const ARM_HOST_MEMORY: &str = "cl_arm_import_memory_host";

impl Allocator<'_> {
    /// Creates a buffer over host memory, such as [`Pages`](crate::Pages) or a mapped file. `memory` is dropped when
    /// the driver is done with it.
    ///
    /// The host reaches the elements by [mapping](crate::Queue::map) the buffer. They are never moved, so a launch is
    /// refused if they are not [aligned](crate::Arg#alignment) for its parameter. `Pages` are always aligned.
    ///
    /// # Errors
    /// Fails with [`Error::MissingExtension`](crate::Error::MissingExtension) if a device lacks
    /// `cl_arm_import_memory_host`, and with [`Error::Invalid`](crate::Error::Invalid) if the allocator's flags do not
    /// suit an import. The driver may refuse memory that shares a page with another import.
    ///
    /// # Examples
    /// ```
    /// use clrig::{MemFlags, Pages};
    ///
    /// # let simulator = clrig_mock::Simulator::new();
    /// # let context = simulator.cl().context()?;
    /// # let queue = context.queue()?;
    /// let mut frame = Pages::<u8>::zeroed(4096)?;
    /// frame[0] = 255;
    /// let buffer = context.allocator(MemFlags::READ_WRITE).import_host(frame)?;
    /// assert_eq!(queue.map(&buffer)?[..2], [255, 0]);
    /// # Ok::<(), clrig::Error>(())
    /// ```
    #[doc(alias = "clImportMemoryARM")]
    #[track_caller]
    pub fn import_host<T: Pod>(self, memory: impl DerefMut<Target = [T]> + Send + 'static) -> Result<Buffer<T>> {
        // The backing is declared before the object, so that on an error it is freed after the object.
        let backing = Arc::new(Mutex::new(memory));
        let elements: *mut [T] = &raw mut **lock(&backing);
        let size = elements.len() * size_of::<T>();
        if size == 0 {
            self.context.require_extension(ARM_HOST_MEMORY)?;
            self.flags.checked(MemFlags::ACCESS, "an import")?;
            return self.create_buffer(0, Contents::Undefined);
        }
        // SAFETY: nothing moves or borrows the memory again until the object is destroyed.
        let mut object = unsafe { self.import_arm(ARM_HOST_MEMORY, CL_IMPORT_TYPE_HOST_ARM, elements.cast(), size) }?;
        object.0.base = elements.addr();
        let kept = backing.clone();
        object.on_destroy(move || drop(kept))?;
        Buffer::from_object(object)
    }

    /// Creates a buffer over the first `len` elements of a Linux dma_buf. The caller still owns the descriptor.
    ///
    /// # Errors
    /// Fails with [`Error::MissingExtension`](crate::Error::MissingExtension) if a device lacks
    /// `cl_arm_import_memory_dma_buf`, and with [`Error::Invalid`](crate::Error::Invalid) if the allocator's flags do
    /// not suit an import. The driver refuses a descriptor that is not a dma_buf with room for the elements.
    ///
    /// # Safety
    /// The memory's other users leave it alone while a command uses the buffer or it is mapped.
    #[doc(alias = "clImportMemoryARM")]
    #[cfg(unix)]
    #[track_caller]
    pub unsafe fn import_dma_buf<T: Pod>(self, descriptor: BorrowedFd<'_>, len: usize) -> Result<Buffer<T>> {
        let mut number = descriptor.as_raw_fd();
        let size = crate::safe::memory::byte_size::<T>(len)?;
        let memory = (&raw mut number).cast();
        // SAFETY: this type of import takes a pointer to the descriptor, and the caller vouches for the memory.
        Buffer::from_object(unsafe {
            self.import_arm("cl_arm_import_memory_dma_buf", CL_IMPORT_TYPE_DMA_BUF_ARM, memory, size)
        }?)
    }

    /// Creates a buffer over the whole of an Android hardware buffer, and holds a reference to that.
    ///
    /// It uses Arm's extension or, on a device that lacks it, `cl_qcom_android_ahardwarebuffer_host_ptr`.
    ///
    /// # Errors
    /// Fails with [`Error::MissingExtension`](crate::Error::MissingExtension) if the device has neither extension.
    /// Fails with [`Error::Invalid`](crate::Error::Invalid) if the allocator's flags do not suit an import, or if the
    /// memory is not a whole number of elements.
    ///
    /// # Safety
    /// `hardware_buffer` is a live `AHardwareBuffer*`, and its other users leave it alone while a command uses the
    /// buffer or it is mapped.
    #[doc(alias = "clImportMemoryARM")]
    #[track_caller]
    pub unsafe fn import_hardware_buffer<T: Pod>(self, hardware_buffer: *mut c_void) -> Result<Buffer<T>> {
        let kind = CL_IMPORT_TYPE_ANDROID_HARDWARE_BUFFER_ARM;
        // SAFETY: the caller vouches for the buffer, and the largest size stands for all of it.
        Buffer::from_object(unsafe {
            if self.context.device().imports_as_adreno()? {
                self.import_on_adreno(hardware_buffer)
            } else {
                self.import_arm(ARM_HARDWARE_BUFFERS, kind, hardware_buffer, usize::MAX)
            }
        }?)
    }

    /// # Safety
    /// `hardware_buffer` is a live `AHardwareBuffer*`.
    #[track_caller]
    unsafe fn import_on_adreno(self, hardware_buffer: *mut c_void) -> Result<MemObject> {
        let mut host = cl_mem_ahardwarebuffer_host_ptr {
            allocation_type: CL_MEM_ANDROID_AHARDWAREBUFFER_HOST_PTR_QCOM,
            host_cache_policy: CL_MEM_HOST_WRITEBACK_QCOM,
            hardware_buffer,
        };
        let flags = self.flags.checked(MemFlags::ACCESS, "an import")?
            | CL_MEM_USE_HOST_PTR
            | cl_mem_flags::from(CL_MEM_EXT_HOST_PTR_QCOM);
        // SAFETY: the caller vouches for the buffer, and with these flags the host pointer is such a struct.
        unsafe {
            MemObject::create(self.context, |api, status| {
                api.create_buffer(self.context.as_raw(), flags, 0, (&raw mut host).cast(), status)
            })
        }
    }

    /// # Safety
    /// `memory` and `size` are as `clImportMemoryARM` takes them for `kind`.
    #[track_caller]
    unsafe fn import_arm(
        self,
        extension: &'static str,
        kind: cl_import_properties_arm,
        memory: *mut c_void,
        size: usize,
    ) -> Result<MemObject> {
        self.context.require_extension(extension)?;
        let flags = self.flags.checked(MemFlags::ACCESS, "an import")?;
        let (context, properties) = (self.context.as_raw(), [CL_IMPORT_TYPE_ARM, kind, 0]);
        // SAFETY: the caller vouches for the memory, and the properties end with 0.
        unsafe {
            MemObject::create(self.context, |api, status| {
                api.import_memory(context, flags, properties.as_ptr(), memory, size, status)
            })
        }
    }
}

impl Platform {
    /// Returns the size, format and stride of an Android hardware buffer.
    ///
    /// # Errors
    /// Fails with [`Error::Missing`](crate::Error::Missing) if the driver does not provide `AHardwareBuffer_describe`,
    /// as on a system other than Android.
    ///
    /// # Safety
    /// `hardware_buffer` is a live `AHardwareBuffer*`.
    #[doc(alias = "AHardwareBuffer_describe")]
    #[track_caller]
    pub unsafe fn describe_hardware_buffer(&self, hardware_buffer: *mut c_void) -> Result<AHardwareBuffer_Desc> {
        let _site = CallSite::caller().enter();
        let mut description = AHardwareBuffer_Desc::default();
        // SAFETY: the caller vouches for the buffer.
        unsafe { self.api.describe_hardware_buffer(hardware_buffer, &mut description) }.provided()?;
        Ok(description)
    }
}
