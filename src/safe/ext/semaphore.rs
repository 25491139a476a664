//! Semaphores (`cl_khr_semaphore`), and sharing them with another API through file descriptors
//! (`cl_khr_external_semaphore`).

#[cfg(unix)]
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::sync::Arc;

use crate::raw::sys::*;
#[cfg(unix)]
use crate::safe::base::Error;
use crate::safe::base::{Api, Info, Owned, Reply, Result, SemaphoreHandle, array, identified_by_handle, queries};
use crate::safe::command::{Event, EventArgs, Queue};
use crate::safe::device::{Context, Device};

/// A binary semaphore, which orders the commands of two queues, or orders a queue's commands with another API's work.
///
/// It starts unsignalled, and a wait consumes one signal. Signals and waits must alternate.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// let producer = context.queue()?;
/// let consumer = context.queue()?;
/// let ready = context.semaphore(context.device())?;
/// let buffer = context.buffer::<i32>(2)?;
///
/// producer.fill(&buffer, 3)?;
/// producer.signal_semaphores(&[&ready])?;
/// consumer.wait_semaphores(&[&ready])?;
/// assert_eq!(consumer.read(&buffer)?, [3, 3]);
/// # Ok::<(), clrig::Error>(())
/// ```
#[doc(alias = "cl_semaphore_khr")]
#[derive(Clone)]
pub struct Semaphore {
    object: Arc<Owned>,
    context: Context,
    device: Device,
}

identified_by_handle!(Semaphore);

impl SemaphoreHandle {
    fn extension(self) -> &'static str {
        match self {
            Self::OPAQUE_FD => "cl_khr_external_semaphore_opaque_fd",
            Self::SYNC_FD => "cl_khr_external_semaphore_sync_fd",
            _ => "cl_khr_external_semaphore",
        }
    }

    #[cfg(unix)]
    #[track_caller]
    fn require_descriptor(self) -> Result<cl_uint> {
        let is_descriptor = matches!(self, Self::OPAQUE_FD | Self::SYNC_FD);
        if is_descriptor { Ok(self.0) } else { Err(Error::not_a_descriptor(self)) }
    }
}

impl Context {
    /// Creates a semaphore for the queues of one of the context's devices.
    ///
    /// # Errors
    /// Fails if the device lacks `cl_khr_semaphore`, or is not one of the context's.
    #[doc(alias = "clCreateSemaphoreWithPropertiesKHR")]
    #[track_caller]
    pub fn semaphore(&self, device: &Device) -> Result<Semaphore> {
        self.create_semaphore(device, "cl_khr_semaphore", &[])
    }

    /// Creates a semaphore that can be [exported](Semaphore::export) as this `kind` of handle.
    ///
    /// # Errors
    /// Fails if the device cannot export this kind of handle, or is not one of the context's.
    #[doc(alias = "clCreateSemaphoreWithPropertiesKHR")]
    #[track_caller]
    pub fn exportable_semaphore(&self, device: &Device, kind: SemaphoreHandle) -> Result<Semaphore> {
        let kinds =
            [CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, kind.0.into(), CL_SEMAPHORE_EXPORT_HANDLE_TYPES_LIST_END_KHR];
        self.create_semaphore(device, kind.extension(), &kinds)
    }

    /// Imports a semaphore that another API has exported. The driver takes the descriptor over. If the import fails,
    /// the descriptor is closed.
    ///
    /// # Errors
    /// Fails if `kind` is not a file descriptor, if the device lacks the extension for it or is not one of the
    /// context's, or if the driver refuses the descriptor.
    #[doc(alias = "clCreateSemaphoreWithPropertiesKHR")]
    #[cfg(unix)]
    #[track_caller]
    pub fn import_semaphore(&self, device: &Device, kind: SemaphoreHandle, descriptor: OwnedFd) -> Result<Semaphore> {
        let handle = [kind.require_descriptor()?.into(), descriptor.as_raw_fd() as cl_properties];
        let semaphore = self.create_semaphore(device, kind.extension(), &handle)?;
        let _the_drivers = descriptor.into_raw_fd();
        Ok(semaphore)
    }

    #[track_caller]
    fn create_semaphore(&self, device: &Device, extension: &'static str, more: &[cl_properties]) -> Result<Semaphore> {
        let id = self.device_id(device)?;
        device.require_extension(extension)?;
        let mut properties = vec![CL_SEMAPHORE_TYPE_KHR.into(), CL_SEMAPHORE_TYPE_BINARY_KHR.into()];
        // The list of devices is left out when it is optional, because drivers from before the extension's final
        // version give that property another number.
        if self.devices().len() > 1 {
            properties.extend([CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into(), id as cl_properties, 0]);
        }
        properties.extend(more.iter().chain(&[0]));
        // SAFETY: the context is live, any descriptor is the caller's to give, and the properties end with 0.
        let object = unsafe {
            Owned::create(self.api(), Api::release_semaphore, |api, status| {
                api.create_semaphore_with_properties(self.as_raw(), properties.as_ptr(), status)
            })
        }?;
        Ok(Semaphore { object: Arc::new(object), context: self.clone(), device: device.clone() })
    }
}

impl Semaphore {
    /// Wraps a C handle from other code. The handle is retained, so the caller keeps its own reference.
    ///
    /// # Errors
    /// Fails if the driver refuses to retain the semaphore.
    ///
    /// # Safety
    /// `raw` is a live binary semaphore of `context`, for `device`.
    #[doc(alias = "clRetainSemaphoreKHR")]
    #[track_caller]
    pub unsafe fn from_raw(context: &Context, device: &Device, raw: cl_semaphore_khr) -> Result<Self> {
        // SAFETY: the caller vouches for the semaphore.
        let object = unsafe { Owned::retain(context.api(), raw, Api::retain_semaphore, Api::release_semaphore) }?;
        Ok(Self { object: Arc::new(object), context: context.clone(), device: device.clone() })
    }

    /// Returns the C handle, which stays valid for as long as this value lives.
    pub fn as_raw(&self) -> cl_semaphore_khr {
        self.object.raw()
    }

    /// Returns the context that the semaphore belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Returns the device whose queues can use the semaphore.
    pub fn device(&self) -> &Device {
        &self.device
    }

    #[track_caller]
    fn info<T: Info>(&self, query: cl_semaphore_info_khr) -> Result<T> {
        // SAFETY: the semaphore is live.
        unsafe { self.object.api.query(Api::get_semaphore_info, self.as_raw(), query) }
    }

    queries!(info(), "clGetSemaphoreInfoKHR", "Fails if the driver does not know this query." {
        /// The payload is 1 while the semaphore is signalled, and 0 otherwise.
        payload: u64 = CL_SEMAPHORE_PAYLOAD_KHR;
        reference_count: u32 = CL_SEMAPHORE_REFERENCE_COUNT_KHR;
        properties: Vec<u64> = CL_SEMAPHORE_PROPERTIES_KHR;
    });
}

#[cfg(unix)]
impl Semaphore {
    /// Exports the semaphore as a descriptor for another API.
    ///
    /// Exporting a `SYNC_FD` consumes the signal as a wait does, and gives `None` if the signal has already happened.
    ///
    /// # Errors
    /// Fails if `kind` is not a file descriptor, or is not the kind that the semaphore [was made
    /// for](Context::exportable_semaphore).
    #[doc(alias = "clGetSemaphoreHandleForTypeKHR")]
    #[track_caller]
    pub fn export(&self, kind: SemaphoreHandle) -> Result<Option<OwnedFd>> {
        let kind = kind.require_descriptor()?;
        let (api, raw, device) = (&self.object.api, self.as_raw(), self.device.as_raw());
        // SAFETY: the semaphore is live, and a descriptor that it exports is the caller's to close.
        unsafe {
            let descriptor: cl_int = api
                .info(|api, size, value, ret| api.get_semaphore_handle_for_type(raw, device, kind, size, value, ret))?;
            Ok((descriptor >= 0).then(|| OwnedFd::from_raw_fd(descriptor)))
        }
    }

    /// Points a semaphore that was imported from a `SYNC_FD` at a new descriptor of that kind, which the driver takes
    /// over. `None` stands for a signal that has already happened.
    ///
    /// # Errors
    /// Fails with [`Error::Call`] if the semaphore was not imported in that way, or if the driver refuses the
    /// descriptor, which is then closed.
    #[doc(alias = "clReImportSemaphoreSyncFdKHR")]
    #[track_caller]
    pub fn reimport(&self, descriptor: Option<OwnedFd>) -> Result<()> {
        let number = descriptor.as_ref().map_or(-1, AsRawFd::as_raw_fd);
        // SAFETY: the semaphore is live, and the descriptor is ours to give.
        unsafe {
            self.object.api.status(|api| api.re_import_semaphore_sync_fd(self.as_raw(), std::ptr::null_mut(), number))
        }?;
        let _the_drivers = descriptor.map(IntoRawFd::into_raw_fd);
        Ok(())
    }
}

/// `clEnqueueSignalSemaphoresKHR` or `clEnqueueWaitSemaphoresKHR`.
type EnqueueFn = unsafe fn(
    &Api,
    cl_command_queue,
    cl_uint,
    *const cl_semaphore_khr,
    *const cl_semaphore_payload_khr,
    cl_uint,
    *const cl_event,
    *mut cl_event,
) -> Reply<cl_int>;

impl Queue {
    /// Enqueues a command that signals the semaphores once the commands before it have ended. It also flushes the
    /// queue, so that whoever waits for the signal is not left waiting.
    ///
    /// # Errors
    /// Fails if the list is empty, or if a semaphore belongs to another context or another device. It can also be
    /// [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueSignalSemaphoresKHR")]
    #[track_caller]
    pub fn signal_semaphores(&self, semaphores: &[&Semaphore]) -> Result<Event> {
        let event = self.use_semaphores(semaphores, Api::enqueue_signal_semaphores)?;
        self.flush()?;
        Ok(event)
    }

    /// Enqueues a command that waits until the semaphores are signalled, and so holds back the commands that are
    /// ordered after it. The host does not block.
    ///
    /// # Errors
    /// Fails if the list is empty, or if a semaphore belongs to another context or another device. It can also be
    /// [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueWaitSemaphoresKHR")]
    #[track_caller]
    pub fn wait_semaphores(&self, semaphores: &[&Semaphore]) -> Result<Event> {
        self.use_semaphores(semaphores, Api::enqueue_wait_semaphores)
    }

    #[track_caller]
    fn use_semaphores(&self, semaphores: &[&Semaphore], enqueue: EnqueueFn) -> Result<Event> {
        for semaphore in semaphores {
            self.context().require_same(&semaphore.context, "a semaphore")?;
        }
        let handles: Vec<_> = semaphores.iter().map(|semaphore| semaphore.as_raw()).collect();
        let (len, handles) = array(&handles);
        // SAFETY: the semaphores are live, and are binary, so they need no payloads.
        unsafe {
            self.enqueue(&[], |api, EventArgs { count, waits, event }| {
                enqueue(api, self.as_raw(), len, handles, std::ptr::null(), count, waits, event)
            })
        }
    }
}
