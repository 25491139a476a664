//! The entry points of the optional features that the simulated device lacks.
//!
//! Each checks its first handles, and then gives the code that OpenCL 3.0 prescribes for a device without the feature.
//! That is `CL_INVALID_OPERATION` unless a comment says otherwise.

use clrig::raw::sys::*;

use crate::api::decode::{Answer, Bytes, Events, In, Out, Pointer, Properties, Text};
use crate::core::base::{ClResult, Handle, Rejection, rejection};
use crate::core::object::{Context, Device, Mem, Program, Queue};
use crate::core::run::Session;

impl Session<'_> {
    pub fn create_sub_devices(
        &mut self,
        device: Handle,
        _properties: Properties<cl_device_partition_property>,
        _devices: Out<Handle>,
        _count: Out<cl_uint>,
    ) -> ClResult {
        self.objects.find::<Device>(device, "in_device")?;
        // The device supports no way of partitioning, and asking for an unsupported one gives `CL_INVALID_VALUE`.
        Err(Rejection::unsupported(CL_INVALID_VALUE, "sub-devices"))
    }

    pub fn set_default_device_command_queue(&mut self, context: Handle, device: Handle, _: Handle) -> ClResult {
        self.objects.device_of(self.objects.find(context, "context")?, device, "device")?;
        Err(Rejection::unsupported(CL_INVALID_OPERATION, "on-device queues"))
    }

    pub fn set_command_queue_property(
        &mut self,
        queue: Handle,
        _properties: cl_command_queue_properties,
        _enable: bool,
        _old: Out<cl_command_queue_properties>,
    ) -> ClResult {
        self.objects.find::<Queue>(queue, "command_queue")?;
        Err(Rejection::unsupported(CL_INVALID_OPERATION, "changing a queue's properties, which OpenCL 1.1 withdrew"))
    }

    pub fn create_pipe(
        &mut self,
        context: Handle,
        _flags: cl_mem_flags,
        _packet_size: cl_uint,
        _packets: cl_uint,
        _properties: Properties<cl_pipe_properties>,
    ) -> ClResult<Handle> {
        self.objects.find::<Context>(context, "context")?;
        Err(Rejection::unsupported(CL_INVALID_OPERATION, "pipes"))
    }

    pub fn get_pipe_info(&mut self, pipe: Handle, _name: cl_pipe_info, _: Answer) -> ClResult {
        let label = self.objects.label(self.objects.find::<Mem>(pipe, "pipe")?);
        // No pipe can have been created, so whatever this object is, it gives `CL_INVALID_MEM_OBJECT`.
        Err(rejection!(CL_INVALID_MEM_OBJECT, "`pipe` is {label}, and must be a pipe"))
    }

    pub fn set_program_release_callback(&mut self, program: Handle, _: ProgramNotify, _: Pointer) -> ClResult {
        self.objects.find::<Program>(program, "program")?;
        Err(Rejection::unsupported(CL_INVALID_OPERATION, "destructors of program-scope variables"))
    }

    pub fn create_program_with_built_in_kernels(
        &mut self,
        context: Handle,
        devices: In<Handle>,
        _names: Text,
    ) -> ClResult<Handle> {
        let context = self.objects.find(context, "context")?;
        self.objects.devices_of(context, devices.required_list()?, "device_list")?;
        // A name that is no built-in kernel of the device gives `CL_INVALID_VALUE`, and here that is every name.
        Err(rejection!(CL_INVALID_VALUE, "`kernel_names` must name built-in kernels, and the device has none"))
    }

    pub fn enqueue_native_kernel(
        &mut self,
        queue: Handle,
        _function: NativeKernel,
        _arguments: Bytes,
        _objects: In<Handle>,
        _locations: In<Pointer>,
        events: Events,
    ) -> ClResult {
        self.submission(queue, events)?;
        Err(Rejection::unsupported(CL_INVALID_OPERATION, "native kernels"))
    }
}
