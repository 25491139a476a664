//! Names the host program's call that a finding is about.
//!
//! Rust code in the same library as the simulator states its line, as a [`CallSite`]. Any other program does not, so
//! the library that `clrig run` loads into it installs a search of the stack, which gives a [`Caller`].

use std::cell::Cell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ptr;
use std::sync::{LazyLock, OnceLock};

use clrig::raw::{CallSite, Class, Entry};

/// A function that identifies the code which made the OpenCL call that is in progress on this thread.
pub type CallerSearch = fn(Entry) -> Option<&'static Caller>;

static SEARCH: OnceLock<CallerSearch> = OnceLock::new();

/// Has every simulator in this library identify its callers with `search`. Only the first call has an effect.
pub fn set_caller_search(search: CallerSearch) {
    _ = SEARCH.set(search);
}

thread_local!(static STATED: Cell<Option<&'static Caller>> = const { Cell::new(None) });

/// Has the calls that `work` makes on this thread count as made by `caller`, as those of a replay do.
pub fn as_called_by<R>(caller: &'static Caller, work: impl FnOnce() -> R) -> R {
    let outer = STATED.replace(Some(caller));
    let result = work();
    STATED.set(outer);
    result
}

/// The code that made some calls. Finding its [`Place`] is slow, and is put off until a finding needs it.
pub struct Caller(LazyLock<Option<Place>, Box<dyn FnOnce() -> Option<Place> + Send>>);

impl Caller {
    /// Makes a caller whose place `resolve` gives.
    pub fn new(resolve: impl FnOnce() -> Option<Place> + Send + 'static) -> Self {
        Self(LazyLock::new(Box::new(resolve)))
    }

    /// Gives the place, if the program has any code of its own on the stack.
    pub fn place(&self) -> Option<&Place> {
        self.0.as_ref()
    }

    fn key(&self) -> Option<&str> {
        self.place().map(|place| place.key.as_str())
    }
}

/// Callers are equal if their places are, by whichever way the program came there.
impl PartialEq for Caller {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other) || self.key() == other.key()
    }
}

impl Eq for Caller {}

impl Hash for Caller {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place().fmt(formatter)
    }
}

/// A place in the host program, as far as its symbols tell. It displays with its preposition, as in "at main.c:12".
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
pub struct Place {
    /// The function's name, without its parameters.
    pub function: Option<String>,
    /// The source file.
    pub file: Option<String>,
    /// The line, counting from 1.
    pub line: Option<u32>,
    /// The column, counting from 1.
    pub column: Option<u32>,
    /// For code that has no line, its library and its offset in that library, as in `libfoo.so+0x1a2b`.
    pub address: Option<String>,
    /// The code in another library that made the call on behalf of this place.
    pub through: Option<String>,
    /// The test that was running.
    #[cfg_attr(feature = "internal-serde", serde(skip))]
    pub test: Option<String>,
    /// What stands for the place in a finding's cause. It is the same in every process.
    #[cfg_attr(feature = "internal-serde", serde(skip))]
    pub key: String,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = self.address.as_deref().unwrap_or_default();
        match (self.file.as_ref().zip(self.line), &self.function) {
            (Some((file, line)), Some(function)) => write!(formatter, "at {file}:{line} in `{function}`"),
            (Some((file, line)), None) => write!(formatter, "at {file}:{line}"),
            (None, Some(function)) => write!(formatter, "in `{function}` ({address})"),
            (None, None) => write!(formatter, "at {address}"),
        }?;
        self.through.iter().try_for_each(|through| write!(formatter, " (through {through})"))
    }
}

/// The place of a call that took part in a finding, as the JSON report gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
pub(crate) struct PlacedCall {
    pub call: &'static str,
    /// The object that the call created, if that is why the finding names the call.
    pub object: Option<String>,
    #[cfg_attr(feature = "internal-serde", serde(flatten))]
    pub place: &'static Place,
}

/// One call that the host program made: its function, and where it came from if that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HostCall {
    pub entry: Entry,
    pub site: Option<CallSite>,
    caller: Option<&'static Caller>,
}

/// Tells calls from different places apart, without looking those places up.
pub(crate) type CallIdentity = (Entry, Option<CallSite>, Option<usize>);

impl HostCall {
    pub fn new(entry: Entry, site: Option<CallSite>) -> Self {
        Self { entry, site, caller: None }
    }

    /// Describes the call that is in progress on this thread. Its caller is searched for only if a finding may name
    /// the call after it has returned.
    pub fn current(entry: Entry) -> Self {
        let call = Self::new(entry, CallSite::current());
        if call.is_soon_forgotten() { call } else { call.searched() }
    }

    /// Adds the caller that [`current`](Self::current) left out. If it did, the call must still be in progress.
    pub fn with_caller(self) -> Self {
        if self.is_soon_forgotten() { self.searched() } else { self }
    }

    fn is_soon_forgotten(self) -> bool {
        matches!(self.entry.class(), Class::Query | Class::Set | Class::Retain | Class::Other)
    }

    fn searched(self) -> Self {
        Self { caller: STATED.get().or_else(|| SEARCH.get()?(self.entry)), ..self }
    }

    pub fn identity(self) -> CallIdentity {
        (self.entry, self.site, self.caller.map(|caller| ptr::from_ref(caller).addr()))
    }

    /// Tells whether the call came through the safe API in this library, which alone states a site for each call.
    pub fn is_from_safe_api(self) -> bool {
        self.site.is_some()
    }

    /// Says where the call was made, as in "at main.c:12".
    pub fn whereabouts(self) -> Option<String> {
        self.site.map(|site| format!("at {site}")).or_else(|| Some(self.caller?.place()?.to_string()))
    }

    /// Gives the call with the place that the search of the stack found, if it found one.
    pub fn placed(self) -> Option<PlacedCall> {
        Some(PlacedCall { call: self.entry.name(), object: None, place: self.caller?.place()? })
    }

    /// Gives the text that stands for the call in a finding's cause.
    pub fn key(self) -> String {
        match self.caller.and_then(Caller::key) {
            Some(key) => format!("{} at {key}", self.entry),
            None => self.to_string(),
        }
    }
}

impl fmt::Display for HostCall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.entry)?;
        self.whereabouts().iter().try_for_each(|whereabouts| write!(formatter, " {whereabouts}"))
    }
}
