//! The simulator as a [`GlDriver`], generated from the table of entry points.

use std::any::Any;
use std::mem;
use std::sync::Arc;

use clrig::gl::raw::GlDriver;
use clrig::gl::raw::sys::*;
use clrig::raw::{Entry, Origin, Word, c_type};

use crate::api::decode::{Decode, decode};
use crate::api::serve;
use crate::core::base::{ClResult, Rejection};
use crate::core::run::{Session, SharedState, Waiter};
use crate::gl::gles::GlesCall;
use crate::gl::state::{GlState, WindowCall};
use crate::report::{Finding, Kind};

pub struct SimulatedGl(pub Arc<SharedState>);

/// GL's state, moved out of the session so that an entry point can borrow both. It is put back on drop, even after a
/// panic.
struct BorrowedGlState<'a, 'b> {
    session: &'a mut Session<'b>,
    gl: GlState,
}

impl Drop for BorrowedGlState<'_, '_> {
    fn drop(&mut self) {
        *gl_state_of(self.session) = mem::take(&mut self.gl);
    }
}

/// Gives GL's state, which is made at the first call.
fn gl_state_of<'a>(session: &'a mut Session<'_>) -> &'a mut GlState {
    let graphics: &mut dyn Any = &mut **session.graphics.get_or_insert_with(|| Box::new(GlState::default()));
    graphics.downcast_mut().expect("only this module sets it")
}

/// Runs the body of a call, again and again while it asks to wait for OpenCL commands.
///
/// A wait lets other threads in, and they need GL's state too. So a body never waits itself: it names the commands and
/// returns, the state is put back, and after the wait the body starts from the beginning.
fn take_turns(session: &mut Session<'_>, body: &mut dyn FnMut(&mut WindowCall<'_>) -> ClResult<u64>) -> ClResult<u64> {
    loop {
        let gl = mem::take(gl_state_of(session));
        let call = session.call;
        let mut awaited = Vec::new();
        let mut taken = BorrowedGlState { session, gl };
        let outcome = body(&mut WindowCall { state: taken.session, gl: &mut taken.gl, call, awaited: &mut awaited });
        if call.entry.origin() == Origin::Egl {
            taken.gl.thread().egl_error = outcome.as_ref().err().map(|rejection| rejection.code);
        }
        drop(taken);
        if awaited.is_empty() {
            return outcome;
        }
        session.wait_as(Waiter::Call(call), &awaited)?;
    }
}

impl SimulatedGl {
    /// Serves a call of EGL or GLX, and gives its result as a word. A call that fails gives the value that its
    /// specification has for failure.
    fn window_system(&self, entry: Entry, body: &mut dyn FnMut(&mut WindowCall<'_>) -> ClResult<u64>) -> u64 {
        let mut result = match entry {
            Entry::GlGetUniformLocation | Entry::GlGetUniformBlockIndex => u64::MAX,
            Entry::GlClientWaitSync => GL_WAIT_FAILED.into(),
            _ => 0,
        };
        // Objects that outlive the simulator have been reported as leaks, and the host may still delete them.
        if !entry.is_fault_point() && self.0.visit().is_some_and(|mut session| session.is_closed()) {
            return result;
        }
        _ = serve(&self.0, entry, &mut |session| {
            result = take_turns(session, body)?;
            Ok(())
        });
        result
    }

    /// Serves a call of OpenGL ES on this thread's current context, and keeps its error for `glGetError`.
    fn gles(&self, entry: Entry, body: &mut dyn FnMut(&mut GlesCall<'_>) -> ClResult<u64>) -> u64 {
        self.window_system(entry, &mut |WindowCall { state, gl, call, awaited }| {
            let Some((context, group)) = gl.current_mut() else {
                let message = format!("{entry} was called on a thread that has no current context");
                state.log.add(Finding::on_host(Kind::NoContext, "no context", message).called_by(*call));
                return Err(Rejection::quiet(0));
            };
            let gles = &mut GlesCall { state, context: &mut context.gles, group, call: *call, awaited };
            body(gles).inspect_err(|rejection| {
                if gles.awaited.is_empty() {
                    gles.context.error.get_or_insert(rejection.code);
                }
            })
        })
    }
}

/// Picks the method that serves an entry point, from the API that its row of the table names.
macro_rules! floor {
    ((graphics(Origin::Gles, $failures:expr))) => {
        Self::gles
    };
    ($facts:tt) => {
        Self::window_system
    };
}

macro_rules! simulate_gl {
    ($($Entry:ident $symbol:ident $Class:ident $facts:tt fn $method:ident(
        $($arg:ident: $Role:ident $(($Kind:ident))? $(<$C:ty>)? $([$($count:tt)*])?),*
    ) -> $Result:ident $(<$ResultC:ty>)?;)*) => {
        // SAFETY: each method does as its specification says, which is the simulator's whole purpose.
        #[allow(clippy::unused_unit, unused_unsafe, reason = "some functions have no result, or no arguments")]
        unsafe impl GlDriver for SimulatedGl {
            fn provides(&self, entry: Entry) -> bool {
                matches!(entry.origin(), Origin::Egl | Origin::Glx | Origin::Gles)
            }

            fn is_simulated(&self) -> bool {
                true
            }

            $(unsafe fn $method(&self, $($arg: c_type!($Role $($Kind)? $(<$C>)?)),*) -> c_type!($Result $(<$ResultC>)?) {
                Word::from_word(floor!($facts)(self, Entry::$Entry, &mut |floor| {
                    // SAFETY: the caller vouches for the arguments.
                    unsafe { floor.$method($(decode!($Role $arg $([$($count)*])?)),*) }.map(Word::to_word)
                }))
            })*
        }
    };
}
clrig::for_each_gl_row!(simulate_gl,);
