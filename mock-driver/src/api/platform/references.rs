//! Creates, retains and releases objects. The counting of references is the same for every type.

use crate::core::base::{AnyId, ClResult, Handle, Object};
use crate::core::interop::Semaphore;
use crate::core::object::{CommandBuffer, Context, Event, Kernel, Program, Recording, Sampler};
use crate::core::run::Session;

impl Session<'_> {
    /// Gives the host a new object with one reference. The object keeps those in `holds` alive for as long as it lives.
    pub fn create<T: Object>(&mut self, object: T, holds: &[AnyId]) -> Handle {
        let call = self.call;
        let id = self.objects.insert(object, holds, call);
        self.objects.handle(id)
    }

    pub fn retain<T: Object>(&mut self, handle: Handle, argument: &str) -> ClResult {
        let id = self.objects.find::<T>(handle, argument)?;
        self.objects.retain(id);
        Ok(())
    }

    /// Takes away one of the host's references, and destroys whatever is then unused. Releasing a reference that the
    /// host does not own is undefined in the specification. Here it gives the type's own error code and a finding.
    pub fn release<T: Object>(&mut self, handle: Handle, argument: &str) -> ClResult {
        let (id, call) = (self.objects.find::<T>(handle, argument)?, self.call);
        self.objects.release(id, argument, call)?;
        self.await_destructors();
        Ok(())
    }
}

/// Defines the entry points that only count references. A row has the type, the name of the C argument and the methods.
macro_rules! retain_and_release {
    ($($Object:ident $argument:literal $retain:ident $release:ident;)*) => {
        impl Session<'_> {$(
            pub fn $retain(&mut self, handle: Handle) -> ClResult {
                self.retain::<$Object>(handle, $argument)
            }

            pub fn $release(&mut self, handle: Handle) -> ClResult {
                self.release::<$Object>(handle, $argument)
            }
        )*}
    };
}

retain_and_release! {
    Context "context" retain_context release_context;
    Event "event" retain_event release_event;
    Sampler "sampler" retain_sampler release_sampler;
    Program "program" retain_program release_program;
    Kernel "kernel" retain_kernel release_kernel;
    Recording "recording" retain_recording release_recording;
    CommandBuffer "command_buffer" retain_command_buffer release_command_buffer;
    Semaphore "sema_object" retain_semaphore release_semaphore;
}
