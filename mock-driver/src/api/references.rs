//! The reference counting that all objects share.

use crate::core::error::ClResult;
use crate::core::handle::Handle;
use crate::core::session::Session;
use crate::core::table::{AnyId, Object};

impl Session<'_> {
    /// Gives the host a new object, which holds others.
    pub(super) fn create<T: Object>(&mut self, object: T, holds: &[AnyId]) -> Handle {
        let call = self.call;
        let id = self.objects.insert(object, holds, call);
        self.objects.handle(id)
    }

    pub(super) fn retain<T: Object>(&mut self, handle: Handle, argument: &str) -> ClResult {
        let id = self.objects.find::<T>(handle, argument)?;
        self.objects.retain(id);
        Ok(())
    }

    pub(super) fn release<T: Object>(&mut self, handle: Handle, argument: &str) -> ClResult {
        let (id, call) = (self.objects.find::<T>(handle, argument)?, self.call);
        self.objects.release(id, argument, call)?;
        self.await_destructors();
        Ok(())
    }
}
