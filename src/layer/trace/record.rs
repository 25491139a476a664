//! One recorded call.

use std::fmt;
use std::time::{Duration, SystemTime};

use crate::raw::{CallSite, Entry, ErrorCode};

/// A call that a [`Trace`](super::Trace) saw. It displays like the C call, with its outcome.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// The function called.
    pub entry: Entry,
    /// The arguments, under the specification's names, but for the places where results are to be put.
    pub arguments: Vec<(&'static str, Value)>,
    /// The error, if the call failed with one.
    pub error: Option<ErrorCode>,
    /// The handle or pointer that the call returned, if it returns one.
    pub returned: Option<usize>,
    /// Where the call came from, if its caller said.
    pub site: Option<CallSite>,
    /// The calling thread. Threads are numbered from 1, in the order of their first traced call.
    pub thread: u32,
    /// When the call began.
    pub start: SystemTime,
    /// How long the call took.
    pub duration: Duration,
}

impl Record {
    /// The argument of this name.
    pub fn argument(&self, name: &str) -> Option<&Value> {
        self.arguments.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// Whether the call reads, writes or maps device memory for the host.
    pub fn is_transfer(&self) -> bool {
        let prefixes = ["clEnqueueRead", "clEnqueueWrite", "clEnqueueMap", "clEnqueueSVMMap", "clEnqueueSVMMemcpy"];
        prefixes.iter().any(|prefix| self.entry.name().starts_with(prefix))
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments: Vec<_> = self.arguments.iter().map(|(name, value)| format!("{name}: {value}")).collect();
        write!(f, "{}({})", self.entry, arguments.join(", "))?;
        match (self.error, self.returned) {
            (Some(error), _) => write!(f, " = {error}"),
            (None, Some(returned)) => write!(f, " = {}", Value::Address(returned)),
            (None, None) => Ok(()),
        }
    }
}

/// A decoded argument.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// A size, count, index or status.
    Integer(i128),
    /// A `cl_bool`, or whether a callback was given.
    Bool(bool),
    /// Flags or an enumerant, by symbolic name where it is known, else in hexadecimal.
    Symbolic(String),
    /// A handle or another pointer; 0 for null.
    Address(usize),
    /// A string: a kernel's name, or build options.
    Text(String),
    /// A kernel argument or a fill pattern.
    Bytes(Vec<u8>),
    /// An array of sizes or handles.
    List(Vec<Value>),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Bool(truth) => truth.fmt(f),
            Self::Symbolic(names) => f.write_str(names),
            Self::Address(0) => f.write_str("NULL"),
            Self::Address(address) => write!(f, "{address:#x}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "{bytes:02x?}"),
            Self::List(values) => write!(f, "[{}]", values.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}

/// A command's time on its queue.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Execution {
    /// The function that enqueued it.
    pub entry: Entry,
    /// The kernel's name, if it ran one.
    pub kernel: Option<String>,
    /// Its queue. Queues are numbered from 1, in the order of their creation.
    pub queue: u32,
    /// When it started, by the device's clock aligned with the host's.
    pub start: SystemTime,
    /// How long it ran.
    pub duration: Duration,
}
