//! The entry points that create and query contexts, and the checks that objects belong to a context.

use clrig::raw::sys::*;

use crate::api::decode::{Answer, In, ObjectNotify, Pointer, Properties, callbacks, pairs};
use crate::core::base::{ClResult, Handle, Id, ObjectTable, Rejection, rejection, require};
use crate::core::interop::{GlDisplay, Graphics};
use crate::core::object::{Context, Device, ShareGroup};
use crate::core::run::Session;

/// Makes the rejection for a GL handle that does not come from this simulator's GL.
pub fn no_graphics(code: cl_int) -> Rejection {
    rejection!(code, "the handle is not of the simulator's own GL, which is the only one that it can share with")
}

impl ObjectTable {
    /// Finds a device, which must be one of the context's. Any other device gives `CL_INVALID_DEVICE`.
    pub fn device_of(&self, context: Id<Context>, device: Handle, argument: &str) -> ClResult<Id<Device>> {
        let device = self.find(device, argument)?;
        require!(
            self[context].devices.contains(&device),
            CL_INVALID_DEVICE,
            "`{argument}` names {}, which is not in {}",
            self.label(device),
            self.label(context)
        );
        Ok(device)
    }

    /// Finds each device of a list. All of them must be among the context's devices.
    pub fn devices_of(&self, context: Id<Context>, devices: Vec<Handle>, argument: &str) -> ClResult<Vec<Id<Device>>> {
        devices.into_iter().map(|device| self.device_of(context, device, argument)).collect()
    }

    /// Rejects an object that belongs to the context `its`, unless that is the context `wanted`.
    pub fn require_context<T>(&self, object: Id<T>, its: Id<Context>, wanted: Id<Context>, argument: &str) -> ClResult {
        require!(
            its == wanted,
            CL_INVALID_CONTEXT,
            "`{argument}` names {} of {}, but this call is in {}, and contexts share nothing",
            self.label(object),
            self.label(its),
            self.label(wanted)
        );
        Ok(())
    }
}

impl Session<'_> {
    /// Gives the simulator's GL. If the program has never called that GL, no GL handle can be valid, so the call is
    /// rejected with `code`.
    pub fn gl(&self, code: cl_int) -> ClResult<&dyn Graphics> {
        self.graphics.as_deref().ok_or_else(|| no_graphics(code))
    }

    /// Gives the devices that can share with GL. That is only the first device, on which GL runs.
    pub fn gl_devices(&self) -> &[Id<Device>] {
        &self.devices[..self.devices.len().min(1)]
    }

    /// Gives the share group of the GL context that a context's properties name, if they name one. A share group is a
    /// set of GL contexts that have their objects in common.
    pub fn share_group(&self, properties: &[cl_context_properties]) -> ClResult<Option<ShareGroup>> {
        const CODE: cl_int = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
        // Each GL property has the default value 0, so one that is 0 counts as absent.
        let given = || pairs(properties).filter(|&(_, value)| value != 0).map(|(name, value)| (name, value as usize));
        let context = given().find(|&(name, _)| name == CL_GL_CONTEXT_KHR).map(|(_, context)| context);
        let systems: Vec<_> =
            given().filter(|(name, _)| (CL_EGL_DISPLAY_KHR..=CL_CGL_SHAREGROUP_KHR).contains(name)).collect();
        // The properties may name only one window system, and it must be one that the implementation supports. Both
        // mistakes give `CL_INVALID_OPERATION`.
        let display = match systems[..] {
            [] => None,
            [(CL_EGL_DISPLAY_KHR, display)] => Some(GlDisplay::Egl(display)),
            [(CL_GLX_DISPLAY_KHR, display)] => Some(GlDisplay::Glx(display)),
            [_] => return Err(Rejection::unsupported(CL_INVALID_OPERATION, "sharing with WGL or CGL")),
            _ => return Err(rejection!(CL_INVALID_OPERATION, "`properties` names more than one window system")),
        };
        let Some(context) = context else { return Ok(None) };
        // The display and the context must together identify a valid GL context. The specification has a code of its
        // own for that.
        let display = display.ok_or_else(|| rejection!(CODE, "`properties` has a GL context, but not its display"))?;
        self.gl(CODE)?.share_group(display, context).map(Some)
    }

    /// Checks a context's properties. It gives the list as the host wrote it, and the share group that the list names.
    pub fn context_properties(
        &self,
        properties: Properties<cl_context_properties>,
    ) -> ClResult<(Vec<cl_context_properties>, Option<ShareGroup>)> {
        // A name that is repeated or not supported gives `CL_INVALID_PROPERTY`, and so does a value that its name
        // cannot have.
        let properties = properties.list(CL_INVALID_PROPERTY)?;
        for (name, value) in pairs(&properties) {
            match name {
                CL_CONTEXT_PLATFORM => {
                    // A wrong platform is the exception, and gives `CL_INVALID_PLATFORM`. Null is not a platform here,
                    // because a host that has no preference leaves the property out.
                    require!(value != 0, CL_INVALID_PLATFORM, "the value of CL_CONTEXT_PLATFORM is null");
                    self.require_platform(Handle(value as usize))?;
                }
                CL_CONTEXT_INTEROP_USER_SYNC => require!(
                    matches!(value, 0 | 1),
                    CL_INVALID_PROPERTY,
                    "the value of CL_CONTEXT_INTEROP_USER_SYNC is {value}, and must be CL_TRUE or CL_FALSE"
                ),
                // The GL properties are supported only by a device that has the extension which defines them.
                CL_GL_CONTEXT_KHR..=CL_CGL_SHAREGROUP_KHR => require!(
                    self.profile().has_extension("cl_khr_gl_sharing"),
                    CL_INVALID_PROPERTY,
                    "`properties` has {name:#x}, which needs cl_khr_gl_sharing"
                ),
                _ => self.profile().check_context_property(name as u64, value as u64)?,
            }
        }
        let share_group = self.share_group(&properties)?;
        Ok((properties, share_group))
    }

    /// Makes a context, after the checks that both ways of choosing its devices share.
    fn new_context(
        &mut self,
        devices: Vec<Id<Device>>,
        properties: Vec<cl_context_properties>,
        share_group: Option<ShareGroup>,
        user_data: Pointer,
    ) -> ClResult<Handle> {
        if !self.call.is_from_safe_api() {
            let now = self.graph.tick();
            self.thread_order.note_leader(now);
        }
        // Every device must be available. All of them have the same profile, so one test covers them.
        require!(self.profile().has(CL_DEVICE_AVAILABLE), CL_DEVICE_NOT_AVAILABLE, "CL_DEVICE_AVAILABLE is false");
        // If the context shares with GL, every device in it must be able to, or the code is `CL_INVALID_OPERATION`.
        require!(
            share_group.is_none() || devices == self.gl_devices(),
            CL_INVALID_OPERATION,
            "`devices` has one that cannot share with the GL context; clGetGLContextInfoKHR lists those that can"
        );
        let given = |wanted| pairs(&properties).find(|&(name, value)| name == wanted as isize && value != 0);
        // SAFETY: the address is the value of that property.
        let printer =
            given(CL_PRINTF_CALLBACK_ARM).and_then(|(_, address)| unsafe { callbacks::printer(address, user_data) });
        let print_limit = given(CL_PRINTF_BUFFERSIZE_ARM)
            .map_or_else(|| self.profile().size(CL_DEVICE_PRINTF_BUFFER_SIZE), |(_, size)| size as usize);
        Ok(self
            .create(Context { devices, properties, share_group, destructors: Vec::new(), printer, print_limit }, &[]))
    }

    /// Creates a context for the listed devices. `notify` is never called, because the simulator reports errors as
    /// findings.
    pub fn create_context(
        &mut self,
        properties: Properties<cl_context_properties>,
        handles: In<Handle>,
        notify: ContextNotify,
        user_data: Pointer,
    ) -> ClResult<Handle> {
        let (properties, share_group) = self.context_properties(properties)?;
        callbacks::require_function_for_data(&notify, user_data)?;
        let mut devices = Vec::new();
        for handle in handles.required_list()? {
            let device = self.objects.find(handle, "devices")?;
            // A device that is listed twice counts once.
            if !devices.contains(&device) {
                devices.push(device);
            }
        }
        self.new_context(devices, properties, share_group, user_data)
    }

    /// Creates a context for all devices of a type that suit the properties. `notify` is never called.
    pub fn create_context_from_type(
        &mut self,
        properties: Properties<cl_context_properties>,
        device_type: cl_device_type,
        notify: ContextNotify,
        user_data: Pointer,
    ) -> ClResult<Handle> {
        let (properties, share_group) = self.context_properties(properties)?;
        callbacks::require_function_for_data(&notify, user_data)?;
        let mut devices = self.devices_of_type(device_type)?;
        devices.retain(|device| share_group.is_none() || self.gl_devices().contains(device));
        self.new_context(devices, properties, share_group, user_data)
    }

    pub fn get_context_info(&mut self, context: Handle, name: cl_context_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Context>(context, "context")?;
        let devices = self.objects[id].devices.clone();
        match self.profile().known_query(name) {
            CL_CONTEXT_REFERENCE_COUNT => answer.value(self.objects.reference_count(id)),
            CL_CONTEXT_NUM_DEVICES => answer.count(devices.len()),
            CL_CONTEXT_DEVICES => answer.list(&self.objects.device_handles(&devices)),
            CL_CONTEXT_PROPERTIES => answer.list(&self.objects[id].properties),
            _ => answer.unknown(),
        }
    }

    pub fn set_context_destructor_callback(
        &mut self,
        context: Handle,
        notify: ObjectNotify,
        user_data: Pointer,
    ) -> ClResult {
        let id = self.objects.find::<Context>(context, "context")?;
        // The callback must not be null, or the code is `CL_INVALID_VALUE`.
        self.objects[id].destructors.push(callbacks::about_object(notify, context, user_data)?);
        Ok(())
    }
}
