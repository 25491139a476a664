//! The same record of calls over a GL driver.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Instant, SystemTime};

use super::decode::flags;
use super::{Record, Recorder, Trace, Value, thread_number};
use crate::gl::raw::GlDriver;
use crate::gl::raw::layered::{GlLayer, GlLayered};
use crate::gl::raw::sys::*;
use crate::raw::{Argument, Call, CallSite, Entry, ErrorCode};

impl Trace {
    /// A GL driver, with its calls recorded here among OpenCL's. Needs the `gl` feature.
    ///
    /// An error is in the record of the `glGetError` or `eglGetError` that reported it.
    pub fn over_gl(&self, driver: Arc<dyn GlDriver>) -> Arc<dyn GlDriver> {
        Arc::new(GlLayered { layer: self.0.clone(), next: driver })
    }
}

impl GlLayer for Recorder {
    unsafe fn intercept(&self, call: Call, send: &dyn Fn() -> u64) -> u64 {
        let (entry, start, clock) = (call.entry(), SystemTime::now(), Instant::now());
        let result = send();
        if !self.stopped.load(Ordering::Relaxed) {
            let is_error_query = matches!(entry, Entry::GlGetError | Entry::EglGetError);
            // SAFETY: the caller vouches for the arguments.
            let decoded = |argument: &Argument| (argument.name, unsafe { decode(argument) });
            self.keep(Record {
                entry,
                duration: clock.elapsed(),
                arguments: call.arguments().iter().map(decoded).collect(),
                error: Some(ErrorCode(result as i32))
                    .filter(|code| is_error_query && ![0, EGL_SUCCESS].contains(&code.0)),
                returned: (entry.result_type() != "()" && !is_error_query).then_some(result as usize),
                site: CallSite::current(),
                thread: thread_number(),
                start,
            });
        }
        result
    }
}

unsafe fn decode(&Argument { name, ty, word }: &Argument) -> Value {
    let named = |known: &[(u32, &str)]| {
        let found = known.iter().find(|(value, _)| u64::from(*value) == word);
        Value::Symbolic(found.map_or_else(|| format!("{word:#x}"), |(_, name)| (*name).into()))
    };
    let bits = |known: &[(u32, &'static str)]| {
        flags(word, &known.iter().map(|&(bit, name)| (bit.into(), name)).collect::<Vec<_>>())
    };
    match (ty, name) {
        ("GLenum", _) => named(GL_ENUMS),
        ("EGLenum", _) => named(EGL_ENUMS),
        ("GLbitfield", "barriers") if word == u64::from(GL_ALL_BARRIER_BITS) => {
            Value::Symbolic("GL_ALL_BARRIER_BITS".into())
        }
        ("GLbitfield", "barriers") => bits(GL_BARRIERS),
        ("GLbitfield", "access") => bits(GL_MAP_BITS),
        ("GLboolean", _) => Value::Bool(word != 0),
        ("GLuint" | "GLbitfield" | "u64", _) => Value::Integer(word.into()),
        ("GLint" | "GLsizei" | "GLintptr" | "GLsizeiptr" | "EGLint" | "c_int", _) => {
            Value::Integer((word as i64).into())
        }
        (_, "name") if word != 0 => {
            // SAFETY: the caller vouches for the name of a uniform or a block.
            Value::Text(unsafe { CStr::from_ptr(word as *const c_char) }.to_string_lossy().into())
        }
        _ => Value::Address(word as usize),
    }
}
