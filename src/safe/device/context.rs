//! Contexts, and the checks that an object or a device belongs to one.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::object::Device;
use super::platform::Platform;
use crate::raw::sys::*;
use crate::safe::base::{Api, Error, Info, Owned, Result, array, callback, identified_by_handle, queries};

/// A group of devices that share memory, programs and events. Queues, buffers, images and programs are all made from a
/// context.
///
/// A clone is the same context, as with every object in this crate.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let cl = simulator.cl();
/// let context = cl.context()?;
/// let queue = context.queue()?;
/// let buffer = context.buffer_from(&[1, 2, 3])?;
/// assert_eq!(queue.read(&buffer)?, [1, 2, 3]);
/// # Ok::<(), clrig::Error>(())
/// ```
#[doc(alias = "cl_context")]
#[derive(Clone)]
pub struct Context(Arc<ContextInner>);

struct ContextInner {
    object: Owned,
    devices: Vec<Device>,
    /// Whether the program has ever failed a user event of this context. Some drivers mishandle such an event, so from
    /// then on waits and wait lists are checked with more care.
    has_failed_user_event: AtomicBool,
}

identified_by_handle!(Context);

impl Device {
    /// Creates a context that has this device alone.
    ///
    /// # Errors
    /// Fails with [`Error::Call`] if the driver refuses, as it does for a device that is not available.
    #[doc(alias = "clCreateContext")]
    #[track_caller]
    pub fn context(&self) -> Result<Context> {
        Context::new(std::slice::from_ref(self))
    }
}

impl Context {
    /// Creates a context over devices of one platform. A device that is given twice counts once.
    ///
    /// # Errors
    /// Fails with [`Error::NoDevice`] if `devices` is empty, with [`Error::Invalid`] if they are of different
    /// platforms, and with [`Error::Call`] if the driver refuses one of them.
    #[doc(alias = "clCreateContext")]
    #[track_caller]
    pub fn new(devices: &[Device]) -> Result<Self> {
        // SAFETY: there are no properties.
        unsafe { Self::with_properties(devices, &[]) }
    }

    /// # Safety
    /// `extra` holds pairs of names and values that are valid for `clCreateContext`, with no platform and no final 0.
    #[track_caller]
    pub(crate) unsafe fn with_properties(devices: &[Device], extra: &[cl_context_properties]) -> Result<Self> {
        let platform = devices.first().ok_or(Error::NoDevice)?.platform();
        let mut distinct = Vec::new();
        for device in devices {
            if device.platform() != platform {
                return Err(Error::invalid(CL_INVALID_DEVICE, "the devices of a context must be of one platform"));
            }
            if !distinct.contains(device) {
                distinct.push(device.clone());
            }
        }
        let ids: Vec<_> = distinct.iter().map(Device::as_raw).collect();
        let (count, ids) = array(&ids);
        let properties = [&[CL_CONTEXT_PLATFORM, platform.as_raw() as cl_context_properties], extra, &[0]].concat();
        // SAFETY: the devices are the platform's, and the properties end with 0.
        let object = unsafe {
            Owned::create(&platform.api, Api::release_context, |api, status| {
                api.create_context(properties.as_ptr(), count, ids, None, null_mut(), status)
            })
        }?;
        Ok(Self(Arc::new(ContextInner { object, devices: distinct, has_failed_user_event: AtomicBool::new(false) })))
    }

    /// Wraps a C handle from other code. The handle is retained, so the caller keeps its own reference.
    ///
    /// # Errors
    /// Fails if the driver refuses to retain the context or to list its devices.
    ///
    /// # Safety
    /// `raw` is a live context of `platform`.
    #[doc(alias = "clRetainContext")]
    #[track_caller]
    pub unsafe fn from_raw(platform: &Platform, raw: cl_context) -> Result<Self> {
        // SAFETY: the caller vouches for the context, which keeps its devices alive.
        unsafe {
            let object = Owned::retain(&platform.api, raw, Api::retain_context, Api::release_context)?;
            let ids: Vec<usize> = platform.api.query(Api::get_context_info, raw, CL_CONTEXT_DEVICES)?;
            let devices = ids.into_iter().map(|id| Device::from_raw(platform, id as cl_device_id)).collect();
            Ok(Self(Arc::new(ContextInner { object, devices, has_failed_user_event: AtomicBool::new(false) })))
        }
    }

    pub(crate) fn has_failed_user_event(&self) -> &AtomicBool {
        &self.0.has_failed_user_event
    }

    /// Returns the C handle, which stays valid for as long as this value lives.
    pub fn as_raw(&self) -> cl_context {
        self.0.object.raw()
    }

    /// Returns the context's devices.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// Returns the context's first device.
    pub fn device(&self) -> &Device {
        &self.0.devices[0]
    }

    /// Has `callback` called when the driver destroys the context.
    ///
    /// # Errors
    /// Fails with [`Error::Missing`] on a platform older than OpenCL 3.0.
    #[doc(alias = "clSetContextDestructorCallback")]
    #[track_caller]
    pub fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        let raw = self.as_raw();
        // SAFETY: the context is live, and is destroyed once.
        unsafe {
            let set = |api: &Api, data| api.set_context_destructor_callback(raw, Some(callback::on_destroy), data);
            callback::register(self.api(), |_, _| callback(), set)
        }
    }

    pub(crate) fn api(&self) -> &Arc<Api> {
        &self.0.object.api
    }

    /// Returns a weak reference that stays alive for as long as this context, or anything made from it, does.
    #[cfg(feature = "gl")]
    pub(crate) fn downgrade(&self) -> std::sync::Weak<dyn Send + Sync> {
        Arc::<ContextInner>::downgrade(&self.0)
    }

    /// Checks that `other`, the context of the object that `what` names, is this one. An object of another context may
    /// be of another driver, whose handle this driver would dereference, so it must never reach the driver.
    #[inline]
    #[track_caller]
    pub(crate) fn require_same(&self, other: &Self, what: &str) -> Result<()> {
        #[cold]
        #[track_caller]
        fn foreign(what: &str) -> Error {
            Error::invalid(CL_INVALID_CONTEXT, format!("{what} belongs to another context"))
        }
        if Arc::ptr_eq(&self.0, &other.0) || self == other { Ok(()) } else { Err(foreign(what)) }
    }

    /// Checks that every device of the context has the extension.
    #[track_caller]
    pub(crate) fn require_extension(&self, name: &'static str) -> Result<()> {
        for device in self.devices() {
            device.require_extension(name)?;
        }
        Ok(())
    }

    /// Returns the handle of `device`, after checking that it is one of the context's devices.
    #[track_caller]
    pub(crate) fn device_id(&self, device: &Device) -> Result<cl_device_id> {
        match self.devices().contains(device) {
            true => Ok(device.as_raw()),
            false => Err(Error::invalid(CL_INVALID_DEVICE, "the device is not one of the context's")),
        }
    }

    #[track_caller]
    fn info<T: Info>(&self, query: cl_context_info) -> Result<T> {
        // SAFETY: the context is live.
        unsafe { self.api().query(Api::get_context_info, self.as_raw(), query) }
    }

    queries!(info(), "clGetContextInfo", "Fails if the driver does not know this query." {
        reference_count: u32 = CL_CONTEXT_REFERENCE_COUNT;
        properties: Vec<isize> = CL_CONTEXT_PROPERTIES;
    });
}
