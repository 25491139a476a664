//! Implements `cl_khr_semaphore`, and `cl_khr_external_semaphore`, which shares a semaphore through a file descriptor.
//!
//! The state of a semaphore is called its payload. Every semaphore here is binary, so the lists of payload values that
//! a wait and a signal take are ignored.

use clrig::raw::sys::*;

use crate::api::decode::{Answer, Events, In, Nested, NestedProperties, Properties};
use crate::api::platform::SEMAPHORE_HANDLES;
use crate::api::queue::Submission;
use crate::core::base::{ClResult, Handle, Id, ObjectTable, Rejection, rejection, require};
use crate::core::interop::{ExportedSemaphore, PayloadId, Semaphore};
use crate::core::object::{Context, Device};
use crate::core::run::{Job, Session};
use crate::host::descriptor;
use crate::profile::Profile;

const TYPE: u64 = CL_SEMAPHORE_TYPE_KHR as u64;
const DEVICES: u64 = CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as u64;
const EXPORT_TYPES: u64 = CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR;
/// The value that stands in for a sync descriptor whose signal has already happened.
const SIGNALLED: i32 = -1;

impl ObjectTable {
    /// Gives the payloads of the semaphores that a wait or a signal names. An empty list gives `CL_INVALID_VALUE`, and
    /// a semaphore of another context `CL_INVALID_CONTEXT`.
    fn payloads(&self, submission: &Submission, list: In<Handle>) -> ClResult<Vec<PayloadId>> {
        let payload = |handle| {
            let id: Id<Semaphore> = self.find(handle, "sema_objects")?;
            let Semaphore { context, device, payload, .. } = self[id];
            self.require_context(id, context, submission.context, "sema_objects")?;
            // A semaphore belongs to one device, and a queue of any other gives `CL_INVALID_COMMAND_QUEUE`.
            let is_same_device = device == self[submission.queue].device;
            require!(is_same_device, CL_INVALID_COMMAND_QUEUE, "{} is for another device", self.label(id));
            Ok(payload)
        };
        let payloads = list.required_list()?.into_iter().map(payload).collect::<ClResult<_>>()?;
        // Unlike other commands that do not block, these two are refused if an event in the wait list has failed. That
        // is no finding, because the failure has had its own.
        if submission.wait_list.iter().any(|event| event.has_failed()) {
            return Err(Rejection::quiet(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
        }
        Ok(payloads)
    }
}

impl Profile {
    /// Gives the type of handle that `name` stands for. One that the device lacks gives `CL_INVALID_PROPERTY`.
    fn semaphore_handle_type(&self, name: u64) -> ClResult<cl_external_semaphore_handle_type_khr> {
        self.handle_type(SEMAPHORE_HANDLES, name).ok_or_else(|| {
            rejection!(
                CL_INVALID_PROPERTY,
                "`sema_props` has {name:#x}, which is no property or handle type of the device"
            )
        })
    }
}

impl Session<'_> {
    pub fn create_semaphore_with_properties(
        &mut self,
        context: Handle,
        properties: NestedProperties,
    ) -> ClResult<Handle> {
        let context = self.objects.find::<Context>(context, "context")?;
        let Nested { given, entries } = properties.read()?;
        let (mut has_type, mut device, mut exported, mut import) = (false, None, None, None);
        for (name, values) in entries {
            match (name, &values[..]) {
                // Binary is the only type, and a bad value of a property gives `CL_INVALID_PROPERTY`.
                (TYPE, &[value]) => {
                    has_type = value == u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR);
                    require!(has_type, CL_INVALID_PROPERTY, "CL_SEMAPHORE_TYPE_KHR is {value}, and must be binary");
                }
                // The list must hold exactly one of the context's devices, or else `CL_INVALID_DEVICE`.
                (DEVICES, &[handle]) => {
                    device = Some(self.objects.device_of(context, Handle(handle as usize), "sema_props")?)
                }
                (DEVICES, _) => {
                    let count = values.len();
                    return Err(rejection!(CL_INVALID_DEVICE, "the device list has {count}, and must have one"));
                }
                // More than one type to export as gives `CL_INVALID_VALUE`.
                (EXPORT_TYPES, &[]) => {}
                (EXPORT_TYPES, &[wanted]) => exported = Some(self.profile().semaphore_handle_type(wanted)?),
                (EXPORT_TYPES, _) => {
                    return Err(rejection!(CL_INVALID_VALUE, "a semaphore can have only one export type"));
                }
                // Any other name must be a type of handle to import, and a second handle gives `CL_INVALID_PROPERTY`.
                _ => {
                    let earlier = import.replace((self.profile().semaphore_handle_type(name)?, values[0] as i32));
                    require!(earlier.is_none(), CL_INVALID_PROPERTY, "`sema_props` has more than one external handle");
                }
            }
        }
        // The type has no default, so leaving it out, or giving no properties at all, is `CL_INVALID_VALUE`.
        require!(has_type, CL_INVALID_VALUE, "`sema_props` must have CL_SEMAPHORE_TYPE_KHR");
        // A semaphore may be imported or exportable, but not both: `CL_INVALID_OPERATION`.
        require!(import.zip(exported).is_none(), CL_INVALID_OPERATION, "an imported semaphore cannot be exported");
        // The list of devices may be left out only if the context has a single device, or else `CL_INVALID_PROPERTY`.
        let device = match (device, &self.objects[context].devices[..]) {
            (Some(device), _) | (None, &[device]) => device,
            _ => {
                return Err(rejection!(
                    CL_INVALID_PROPERTY,
                    "with several devices, `sema_props` must have a device list"
                ));
            }
        };
        let payload = match import {
            Some((handle_type, fd)) => self.import_payload(handle_type, fd, CL_INVALID_PROPERTY)?,
            None => self.semaphores.add(None, exported == Some(CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR)),
        };
        let imported = import.map(|(handle_type, _)| handle_type);
        Ok(self.create(Semaphore { context, device, payload, imported, exported, properties: given }, &[context.0]))
    }

    /// Gives the payload behind a descriptor, or rejects the call with `code`. Only a descriptor that this simulator
    /// exported has one. An import that succeeds takes the descriptor over, and so closes it.
    fn import_payload(&mut self, handle_type: cl_uint, fd: i32, code: cl_int) -> ClResult<PayloadId> {
        let (is_sync, call) = (handle_type == CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, self.call);
        if is_sync && fd == SIGNALLED {
            let payload = self.semaphores.add(None, false);
            self.signal_now(payload, call);
            return Ok(payload);
        }
        let exported = descriptor::duplicate(fd).ok().and_then(|file| self.semaphores.exported_as(&file));
        let exported =
            exported.filter(|exported| matches!(exported, ExportedSemaphore::Sync(_)) == is_sync).ok_or_else(|| {
                rejection!(code, "descriptor {fd} is not open, or is not one that this simulator exported as this type")
            })?;
        descriptor::close(fd);
        Ok(self.semaphores.import(exported))
    }

    pub fn re_import_semaphore_sync_fd(
        &mut self,
        semaphore: Handle,
        properties: Properties<u64>,
        fd: cl_int,
    ) -> ClResult {
        let id = self.objects.find::<Semaphore>(semaphore, "sema_object")?;
        // Only a semaphore that was created from a sync descriptor can take another, or else
        // `CL_INVALID_SEMAPHORE_KHR`.
        require!(
            self.objects[id].imported == Some(CL_SEMAPHORE_HANDLE_SYNC_FD_KHR),
            CL_INVALID_SEMAPHORE_KHR,
            "{} was not created from a sync descriptor",
            self.objects.label(id)
        );
        // The extension defines no property and no code for giving one. It gets `CL_INVALID_VALUE`, as a bad descriptor
        // does.
        let name = properties.iter().next().map_or(0, |(name, _)| name);
        require!(name == 0, CL_INVALID_VALUE, "`reimport_props` has {name:#x}, and no property is defined");
        let payload = self.import_payload(CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, fd, CL_INVALID_VALUE)?;
        let old = std::mem::replace(&mut self.objects[id].payload, payload);
        self.semaphores.leave(old);
        Ok(())
    }

    pub fn get_semaphore_handle_for_type(
        &mut self,
        semaphore: Handle,
        device: Handle,
        handle_type: cl_external_semaphore_handle_type_khr,
        answer: Answer,
    ) -> ClResult {
        let id = self.objects.find::<Semaphore>(semaphore, "sema_object")?;
        let (Semaphore { device: own, payload, exported, .. }, label) = (&self.objects[id], self.objects.label(id));
        let (payload, call) = (*payload, self.call);
        // A device other than the semaphore's own gives `CL_INVALID_DEVICE`.
        let is_same_device = self.objects.find::<Device>(device, "device")? == *own;
        require!(is_same_device, CL_INVALID_DEVICE, "{label} is for another device");
        // The type of handle must have been asked for when the semaphore was created, or else `CL_INVALID_VALUE`.
        require!(
            *exported == Some(handle_type),
            CL_INVALID_VALUE,
            "`handle_type` is {handle_type:#x}, which was not in CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR for {label}"
        );
        // Exporting opens a descriptor and may consume a signal. So a placeholder is answered first, which rejects too
        // little room and serves a host that asks only for the size.
        answer.value(SIGNALLED)?;
        if answer.value.is_null() {
            return Ok(());
        }
        let file = match handle_type {
            CL_SEMAPHORE_HANDLE_SYNC_FD_KHR => self.export_sync(payload, call),
            _ => self.semaphores.export_opaque(payload),
        };
        let file = file.map_err(|error| rejection!(CL_OUT_OF_HOST_MEMORY, "no descriptor can be made: {error}"))?;
        answer.value(descriptor::give_away(file))
    }

    pub fn enqueue_wait_semaphores(
        &mut self,
        queue: Handle,
        semaphores: In<Handle>,
        _values: In<cl_semaphore_payload_khr>,
        events: Events,
    ) -> ClResult {
        let (mut submission, call) = (self.submission(queue, events)?, self.call);
        for payload in self.objects.payloads(&submission, semaphores)? {
            submission.wait_list.push(self.claim_signal(payload, call));
        }
        self.submit(submission, Job::Nothing, false)
    }

    pub fn enqueue_signal_semaphores(
        &mut self,
        queue: Handle,
        semaphores: In<Handle>,
        _values: In<cl_semaphore_payload_khr>,
        events: Events,
    ) -> ClResult {
        let submission = self.submission(queue, events)?;
        let payloads = self.objects.payloads(&submission, semaphores)?;
        let signal = self.submit_command(submission, Job::Nothing, false)?;
        for payload in payloads {
            self.post_signal(payload, &signal);
        }
        // If something already waits for this signal, the queue is flushed so that the wait can end.
        if self.semaphores.is_awaited(&signal) {
            self.submit_with_dependencies(std::slice::from_ref(&signal));
            self.run_ready(0);
        }
        Ok(())
    }

    /// Tells whether the semaphore has a signal that no wait has taken. Asking gives the signal's command a chance to
    /// run, and counts as the host's having seen it complete.
    fn is_signalled(&mut self, payload: PayloadId) -> bool {
        self.semaphores.unclaimed_signal(payload).is_some_and(|signal| {
            self.submit_with_dependencies(std::slice::from_ref(&signal));
            self.poll(&signal) == CL_COMPLETE
        })
    }

    pub fn get_semaphore_info(&mut self, semaphore: Handle, name: cl_semaphore_info_khr, answer: Answer) -> ClResult {
        let id = self.objects.find::<Semaphore>(semaphore, "sema_object")?;
        let Semaphore { context, device, payload, exported, .. } = self.objects[id];
        match name {
            CL_SEMAPHORE_CONTEXT_KHR => answer.handle(self.objects.lend(context)),
            CL_SEMAPHORE_REFERENCE_COUNT_KHR => answer.value(self.objects.reference_count(id)),
            CL_SEMAPHORE_PROPERTIES_KHR => answer.list(&self.objects[id].properties),
            CL_SEMAPHORE_TYPE_KHR => answer.value(CL_SEMAPHORE_TYPE_BINARY_KHR),
            CL_SEMAPHORE_PAYLOAD_KHR => answer.value(cl_semaphore_payload_khr::from(self.is_signalled(payload))),
            CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => answer.handle(self.objects.handle(device)),
            CL_SEMAPHORE_EXPORTABLE_KHR => answer.boolean(exported.is_some()),
            _ if u64::from(name) == EXPORT_TYPES => answer.list(exported.as_slice()),
            _ => answer.unknown(),
        }
    }
}
