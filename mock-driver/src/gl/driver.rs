//! The simulator as a [`GlDriver`], generated from the table of entry points.

use std::any::Any;
use std::mem;
use std::sync::Arc;

use clrig::gl::raw::GlDriver;
use clrig::gl::raw::sys::*;
use clrig::raw::{Entry, Origin, Word};

use super::gles::Gles;
use super::world::{Turn, World};
use crate::api::arguments::{Decode, In, Pointer};
use crate::api::serve;
use crate::core::error::{ClResult, Rejection};
use crate::core::session::{Session, Shared};
use crate::report::{Finding, Kind};

pub struct SimulatedGl(pub Arc<Shared>);

macro_rules! gl_decodings {
    ($($Raw:ty => $Decoded:ty, |$raw:ident| $decoded:expr;)*) => {$(
        impl Decode<$Raw> for $Decoded {
            unsafe fn decode($raw: $Raw) -> Self { $decoded }
        }
    )*};
}

gl_decodings! {
    GLboolean => bool, |raw| raw != 0;
    isize => isize, |raw| raw;
    *mut c_void => usize, |raw| raw.addr();
}

impl Decode<*const *const c_char> for In<Pointer> {
    unsafe fn decode(raw: *const *const c_char) -> Self {
        // SAFETY: the contract is the same.
        unsafe { Self::decode(raw.cast_mut()) }
    }
}

/// The world, out of its session so that both can be borrowed. It goes back even after a panic.
struct Taken<'a, 'b> {
    session: &'a mut Session<'b>,
    world: World,
}

impl Drop for Taken<'_, '_> {
    fn drop(&mut self) {
        *world_of(self.session) = mem::take(&mut self.world);
    }
}

fn world_of<'a>(session: &'a mut Session<'_>) -> &'a mut World {
    let graphics: &mut dyn Any = &mut **session.graphics.get_or_insert_with(|| Box::new(World::default()));
    graphics.downcast_mut().expect("only this module sets it")
}

/// A wait lets other threads in, who need the world. So a call that must wait gives up its turn, and starts again.
fn take_turns(session: &mut Session<'_>, body: &mut dyn FnMut(&mut Turn<'_>) -> ClResult<u64>) -> ClResult<u64> {
    loop {
        let (world, call, mut awaited) = (mem::take(world_of(session)), session.call, Vec::new());
        let mut taken = Taken { session, world };
        let outcome = body(&mut Turn { state: taken.session, world: &mut taken.world, call, awaited: &mut awaited });
        if call.entry.origin() == Origin::Egl {
            taken.world.thread().egl_error = outcome.as_ref().err().map(|rejection| rejection.code);
        }
        drop(taken);
        if awaited.is_empty() {
            return outcome;
        }
        session.wait(&awaited)?;
    }
}

impl SimulatedGl {
    fn window_system(&self, entry: Entry, body: &mut dyn FnMut(&mut Turn<'_>) -> ClResult<u64>) -> u64 {
        let mut result = match entry {
            Entry::GlGetUniformLocation | Entry::GlGetUniformBlockIndex => u64::MAX,
            Entry::GlClientWaitSync => GL_WAIT_FAILED.into(),
            _ => 0,
        };
        // Objects that outlive the simulator were reported as leaks, and may still be dropped.
        if !entry.is_fault_point() && self.0.visit().is_some_and(|mut session| session.is_closed()) {
            return result;
        }
        _ = serve(&self.0, entry, &mut |session| {
            result = take_turns(session, body)?;
            Ok(())
        });
        result
    }

    fn gles(&self, entry: Entry, body: &mut dyn FnMut(&mut Gles<'_>) -> ClResult<u64>) -> u64 {
        self.window_system(entry, &mut |Turn { state, world, call, awaited }| {
            let Some((context, group)) = world.current_mut() else {
                let message = format!("{entry} was called on a thread that has no current context");
                state.log.add(Finding::new(Kind::NoContext, "no context", message).called_by(*call));
                return Err(Rejection::quiet(0));
            };
            let gles = &mut Gles { state, context: &mut context.gles, group, call: *call, awaited };
            body(gles).inspect_err(|rejection| {
                if gles.awaited.is_empty() {
                    gles.context.error.get_or_insert(rejection.code);
                }
            })
        })
    }
}

macro_rules! floor {
    ((graphics(Origin::Gles, $failures:expr))) => {
        Self::gles
    };
    ($facts:tt) => {
        Self::window_system
    };
}

macro_rules! simulate_gl {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        // SAFETY: each method does as its specification says, which is the simulator's whole purpose.
        #[allow(clippy::unused_unit, unused_unsafe, reason = "some functions have no result, or no arguments")]
        unsafe impl GlDriver for SimulatedGl {
            fn provides(&self, entry: Entry) -> bool {
                matches!(entry.origin(), Origin::Egl | Origin::Glx | Origin::Gles)
            }

            fn is_simulated(&self) -> bool {
                true
            }

            $(unsafe fn $method(&self, $($arg: $ty),*) -> $ret {
                Word::from_word(floor!($facts)(self, Entry::$Entry, &mut |floor| {
                    // SAFETY: the caller vouches for the arguments.
                    unsafe { floor.$method($(Decode::decode($arg)),*) }.map(Word::to_word)
                }))
            })*
        }
    };
}
clrig::for_each_gl_entry_point!(simulate_gl);
