//! Something of a context's that must be deleted.

use std::fmt;

use super::api::Gl;
use super::context::GlContext;
use super::error::Result;
use super::raw::sys::*;
use crate::raw::CallSite;
use crate::safe::api::user_site;

/// Deletes its object when dropped, and keeps the context alive until then.
pub(super) struct Object<T: Copy = GLuint> {
    pub context: GlContext,
    pub raw: T,
    delete: unsafe fn(&Gl, T) -> Result<()>,
    /// `Drop` has no caller to track, so its calls are put down to the place of creation.
    site: CallSite,
}

impl<T: Copy> Object<T> {
    /// # Safety
    /// `create` makes an object that `delete` deletes. Each is called with the context current.
    #[track_caller]
    pub unsafe fn new(
        context: &GlContext,
        create: impl FnOnce(&Gl) -> Result<T>,
        delete: unsafe fn(&Gl, T) -> Result<()>,
    ) -> Result<Self> {
        Ok(Self { raw: create(&*context.enter()?)?, context: context.clone(), delete, site: user_site() })
    }
}

/// An [`Object`] from a pair of `glGen*` and `glDelete*` functions.
macro_rules! generated {
    ($context:expr, $generate:ident, $delete:ident) => {{
        let (context, mut name) = ($context, 0);
        // SAFETY: the functions are a pair, and each is given room for one name.
        unsafe {
            let generate = |gl: &$crate::gl::api::Gl| gl.$generate(1, &mut name).map(|()| name);
            $crate::gl::object::Object::new(context, generate, |gl, name| gl.$delete(1, &name))
        }
    }};
}
pub(super) use generated;

impl<T: Copy> Drop for Object<T> {
    fn drop(&mut self) {
        // SAFETY: the object is live until now, and its context is current.
        let deleted = self.context.enter_from(self.site).and_then(|gl| unsafe { (self.delete)(&gl, self.raw) });
        self.context.gl().defer(deleted);
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Object<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}
