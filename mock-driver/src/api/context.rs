//! Contexts.

use clrig::raw::sys::*;

use super::arguments::{Answer, In, Pointer, pairs};
use super::callbacks::{self, ObjectNotify};
use crate::core::error::{ClResult, rejection, require};
use crate::core::handle::Handle;
use crate::core::objects::{Context, Device, ShareGroup};
use crate::core::session::Session;
use crate::core::table::Id;

impl Session<'_> {
    /// A device that must be one of the context's.
    pub(super) fn device_of(&self, context: Id<Context>, device: Handle, argument: &str) -> ClResult<Id<Device>> {
        let device = self.objects.find(device, argument)?;
        require!(
            self.objects[context].devices.contains(&device),
            CL_INVALID_DEVICE,
            "`{argument}` names {}, which is not in {}",
            self.objects.label(device),
            self.objects.label(context)
        );
        Ok(device)
    }

    /// Refuses an object of the context `its` where one of `wanted` is needed.
    pub(super) fn require_context<T>(
        &self,
        object: Id<T>,
        its: Id<Context>,
        wanted: Id<Context>,
        argument: &str,
    ) -> ClResult {
        require!(
            its == wanted,
            CL_INVALID_CONTEXT,
            "`{argument}` names {} of {}, but this call is in {}, and contexts share nothing",
            self.objects.label(object),
            self.objects.label(its),
            self.objects.label(wanted)
        );
        Ok(())
    }

    /// The properties as given, and the share group of the GL context that they name.
    pub(super) fn context_properties(
        &self,
        properties: In<cl_context_properties>,
    ) -> ClResult<(Vec<cl_context_properties>, Option<ShareGroup>)> {
        let properties = properties.properties(CL_INVALID_PROPERTY)?;
        for (name, value) in pairs(&properties) {
            match name {
                CL_CONTEXT_PLATFORM => {
                    require!(value != 0, CL_INVALID_PLATFORM, "the value of CL_CONTEXT_PLATFORM is null");
                    self.require_platform(Handle(value as usize))?;
                }
                CL_CONTEXT_INTEROP_USER_SYNC => require!(
                    matches!(value, 0 | 1),
                    CL_INVALID_PROPERTY,
                    "the value of CL_CONTEXT_INTEROP_USER_SYNC is {value}, and must be CL_TRUE or CL_FALSE"
                ),
                CL_GL_CONTEXT_KHR..=CL_CGL_SHAREGROUP_KHR => require!(
                    self.profile().has_extension("cl_khr_gl_sharing"),
                    CL_INVALID_PROPERTY,
                    "`properties` has {name:#x}, which needs cl_khr_gl_sharing"
                ),
                _ => return Err(rejection!(CL_INVALID_PROPERTY, "`properties` has {name:#x}, which no context takes")),
            }
        }
        let share_group = self.share_group(&properties)?;
        Ok((properties, share_group))
    }

    fn new_context(&mut self, context: Context) -> ClResult<Handle> {
        require!(self.profile().has(CL_DEVICE_AVAILABLE), CL_DEVICE_NOT_AVAILABLE, "CL_DEVICE_AVAILABLE is false");
        require!(
            context.share_group.is_none() || context.devices == self.gl_devices(),
            CL_INVALID_OPERATION,
            "`devices` has one that cannot share with the GL context; clGetGLContextInfoKHR lists those that can"
        );
        Ok(self.create(context, &[]))
    }

    /// The simulator has no errors to tell `notify` of that it does not report itself.
    pub(super) fn create_context(
        &mut self,
        properties: In<cl_context_properties>,
        count: cl_uint,
        handles: In<Handle>,
        notify: ContextNotify,
        user_data: Pointer,
    ) -> ClResult<Handle> {
        let (properties, share_group) = self.context_properties(properties)?;
        callbacks::require_function_for_data(&notify, user_data)?;
        let mut devices = Vec::new();
        for handle in handles.required_list(count, ["num_devices", "devices"])? {
            let device = self.objects.find(handle, "devices")?;
            if !devices.contains(&device) {
                devices.push(device);
            }
        }
        self.new_context(Context { devices, properties, share_group, destructors: Vec::new() })
    }

    pub(super) fn create_context_from_type(
        &mut self,
        properties: In<cl_context_properties>,
        device_type: cl_device_type,
        notify: ContextNotify,
        user_data: Pointer,
    ) -> ClResult<Handle> {
        let (properties, share_group) = self.context_properties(properties)?;
        callbacks::require_function_for_data(&notify, user_data)?;
        let mut devices = self.devices_of_type(device_type)?;
        devices.retain(|device| share_group.is_none() || self.gl_devices().contains(device));
        self.new_context(Context { devices, properties, share_group, destructors: Vec::new() })
    }

    pub(super) fn retain_context(&mut self, context: Handle) -> ClResult {
        self.retain::<Context>(context, "context")
    }

    pub(super) fn release_context(&mut self, context: Handle) -> ClResult {
        self.release::<Context>(context, "context")
    }

    pub(super) fn get_context_info(&mut self, context: Handle, name: cl_context_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Context>(context, "context")?;
        let devices = self.objects[id].devices.clone();
        match self.known(name) {
            CL_CONTEXT_REFERENCE_COUNT => answer.value(self.objects.reference_count(id)),
            CL_CONTEXT_NUM_DEVICES => answer.count(devices.len()),
            CL_CONTEXT_DEVICES => answer.list(&self.device_handles(&devices)),
            CL_CONTEXT_PROPERTIES => answer.list(&self.objects[id].properties),
            _ => answer.unknown(),
        }
    }

    pub(super) fn set_context_destructor_callback(
        &mut self,
        context: Handle,
        notify: ObjectNotify,
        user_data: Pointer,
    ) -> ClResult {
        let id = self.objects.find::<Context>(context, "context")?;
        self.objects[id].destructors.push(callbacks::about_object(notify, context, user_data)?);
        Ok(())
    }
}
