//! A finding as data, with the methods by which checks build one and users read it.

use std::ops::Range;

use clrig::raw::{CallSite, Entry, ErrorCode};

use super::call::{HostCall, PlacedCall};
use super::grade::Grade;
use super::kind::Kind;

/// A place in kernel source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
pub struct Location {
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
    #[cfg_attr(feature = "internal-serde", serde(skip))]
    pub(crate) excerpt: String,
    /// The characters of the excerpt to underline.
    #[cfg_attr(feature = "internal-serde", serde(skip))]
    pub(crate) marked: Range<usize>,
    pub(crate) label: String,
}

impl Location {
    /// The file's name, as `#line` or `#include` gave it. A source with no name gets one that is derived from
    /// its text, such as `source-8f3a60c1d2e4b597.cl`.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counting from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column, counting bytes from 1.
    pub fn column(&self) -> u32 {
        self.column
    }

    /// The text of the line, shortened if it is long.
    pub fn excerpt(&self) -> &str {
        &self.excerpt
    }

    /// What happened here.
    pub fn label(&self) -> &str {
        &self.label
    }
}

/// How many objects of one kind, all created by one function, were never released. See [`Finding::leaked`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Leaked {
    /// The kind of object, such as `buffer`.
    pub object: &'static str,
    /// The function that created the objects, such as `clCreateBuffer`.
    pub call: String,
    /// The number of objects.
    pub count: u64,
    /// The number of references that the program still has to them, in all.
    pub references: u64,
}

/// A defect or a hazard in the program, or the explanation of a rejected call. It displays as the whole report.
///
/// ```
/// use clrig_mock::{Kind, Simulator};
///
/// # fn main() -> clrig::Result<()> {
/// let simulator = Simulator::new();
/// std::mem::forget(simulator.cl().context()?);
/// let findings = simulator.finish();
/// assert_eq!(findings[0].kind(), Kind::Leak);
/// assert!(findings[0].to_string().starts_with("error[leak]: "));
/// # Ok(())
/// # }
/// ```
// Every field that is not skipped here becomes a member of the command's JSON report, whose format is kept stable. A
// new field must be left out while it is empty, as `offset` is, because the command makes some findings itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
pub struct Finding {
    pub(crate) kind: Kind,
    pub(crate) grade: Grade,
    /// Whether the finding fails the test although its grade is not that of a defect.
    #[cfg_attr(feature = "internal-serde", serde(skip))]
    pub(crate) is_denied: bool,
    pub(crate) message: String,
    #[cfg_attr(feature = "internal-serde", serde(skip_serializing_if = "Option::is_none"))]
    pub(crate) kernel: Option<String>,
    #[cfg_attr(feature = "internal-serde", serde(skip_serializing_if = "Option::is_none"))]
    pub(crate) variable: Option<String>,
    pub(crate) locations: Vec<Location>,
    pub(crate) work_item: Option<[usize; 3]>,
    #[cfg_attr(feature = "internal-serde", serde(skip_serializing_if = "Option::is_none"))]
    pub(crate) other_work_item: Option<[usize; 3]>,
    #[cfg_attr(feature = "internal-serde", serde(skip_serializing_if = "Option::is_none"))]
    pub(crate) offset: Option<i64>,
    #[cfg_attr(feature = "internal-serde", serde(skip_serializing_if = "Option::is_none"))]
    pub(crate) size: Option<u64>,
    pub(crate) objects: Vec<String>,
    #[cfg_attr(feature = "internal-serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub(crate) leaked: Vec<Leaked>,
    #[cfg_attr(feature = "internal-serde", serde(serialize_with = "as_text"))]
    pub(crate) call: Option<Entry>,
    #[cfg_attr(feature = "internal-serde", serde(serialize_with = "as_text"))]
    pub(crate) code: Option<ErrorCode>,
    #[cfg_attr(feature = "internal-serde", serde(skip))]
    pub(crate) call_sites: Vec<CallSite>,
    /// What `call_sites` is for a program that states no sites, whose stack is searched instead.
    #[cfg_attr(feature = "internal-serde", serde(rename = "call_sites", skip_serializing_if = "Vec::is_empty"))]
    pub(crate) placed_calls: Vec<PlacedCall>,
    /// The test that made the call at fault, if the stack shows one.
    #[cfg_attr(feature = "internal-serde", serde(skip_serializing_if = "Option::is_none"))]
    pub(crate) test: Option<&'static str>,
    pub(crate) notes: Vec<String>,
    pub(crate) seed: Option<u64>,
    pub(crate) count: u64,
    pub(crate) cause: String,
    /// Whether the calls that the finding names go into its variable and its cause, as `on_host` describes.
    #[cfg_attr(feature = "internal-serde", serde(skip))]
    pub(crate) is_on_host: bool,
}

/// Serialises a call or an error code as its C name.
#[cfg(feature = "internal-serde")]
fn as_text<S: serde::Serializer>(value: &Option<impl ToString>, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&value.as_ref().map(ToString::to_string), serializer)
}

impl Finding {
    /// Makes the finding for a panic in the simulator itself, which happened while it served `call`.
    pub(crate) fn internal(panic: &Box<dyn std::any::Any + Send>, call: HostCall) -> Self {
        let reason = panic_message::panic_message(panic);
        let message = format!("the simulator failed during {}: {reason}", call.entry);
        Self::on_host(Kind::Internal, reason, message)
            .called_by(call)
            .note("this is a bug in clrig, not in the program")
    }

    /// Makes a finding. It counts as a repeat of any other that has the same kind and `identity`, and that is
    /// [`about`](Self::about) the same calls.
    pub(crate) fn new(kind: Kind, identity: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            kind,
            grade: if kind.is_defect() { Grade::Defect } else { Grade::Explanation },
            is_denied: false,
            message: message.into(),
            kernel: None,
            variable: None,
            locations: Vec::new(),
            work_item: None,
            other_work_item: None,
            offset: None,
            size: None,
            objects: Vec::new(),
            leaked: Vec::new(),
            call: None,
            code: None,
            call_sites: Vec::new(),
            placed_calls: Vec::new(),
            test: None,
            notes: Vec::new(),
            seed: None,
            count: 1,
            is_on_host: false,
            cause: format!("{kind}: {}", identity.into()),
        }
    }

    /// Grades the finding as a hazard, which never counts as a repeat of a defect. One of its notes must say why it is
    /// harmless on this device.
    pub(crate) fn hazard(mut self) -> Self {
        self.grade = Grade::Hazard;
        self.cause.insert_str(0, "hazard ");
        self
    }

    /// Records the kernel that took part.
    pub(crate) fn in_kernel(self, kernel: &str) -> Self {
        Self { kernel: Some(kernel.into()), ..self }
    }

    /// Records the [`variable`](Self::variable).
    pub(crate) fn of_variable(self, variable: impl Into<String>) -> Self {
        Self { variable: Some(variable.into()), ..self }
    }

    /// Records the call at fault, and makes that call part of the cause.
    pub(crate) fn about(mut self, call: HostCall) -> Self {
        self.call = Some(call.entry);
        self.call_sites.splice(..0, call.site);
        self.placed_calls.splice(..0, call.placed());
        self.test = call.placed().and_then(|placed| placed.place.test.as_deref());
        self.cause += &format!(" {}", call.key());
        if self.is_on_host { self.qualified(call.entry.name()) } else { self }
    }

    /// Records the call at fault where the message already names its function. A first note says where it was called.
    pub(crate) fn called_by(mut self, call: HostCall) -> Self {
        let call = call.with_caller();
        self.notes.splice(..0, call.whereabouts().map(|whereabouts| format!("called {whereabouts}")));
        self.about(call)
    }

    /// Records the call that enqueued the command at fault, and names it in a first note.
    pub(crate) fn enqueued_by(self, call: HostCall) -> Self {
        self.at_call(call, &format!("enqueued by {call}"))
    }

    /// Records the call at fault, with a first note that gives its command's `provenance`.
    pub(crate) fn at_call(mut self, call: HostCall, provenance: &str) -> Self {
        self.notes.insert(0, format!("the command was {provenance}"));
        self.about(call)
    }

    /// Adds the place of a call that a note already names.
    pub(crate) fn also_at(mut self, call: Option<HostCall>) -> Self {
        self.call_sites.extend(call.and_then(|call| call.site));
        self.placed_calls.extend(call.and_then(HostCall::placed));
        self
    }

    /// Adds a note about another call that took part.
    pub(crate) fn also(mut self, note: String, call: HostCall) -> Self {
        if self.is_on_host {
            self.cause += &format!(" {}", call.key());
        }
        self.also_at(Some(call)).note(note)
    }

    /// Records the offset and the size of the bytes at fault, as far as they are known.
    pub(crate) fn at_bytes(self, offset: Option<usize>, size: Option<usize>) -> Self {
        Self { offset: offset.map(|offset| offset as i64), size: size.map(|size| size as u64), ..self }
    }

    /// Records the seed, for a finding that may depend on the order of commands or work-groups.
    pub(crate) fn replayed_by(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn note_if_any(mut self, note: Option<String>) -> Self {
        self.notes.extend(note);
        self
    }

    /// Adds an object that took part, with a note of where it came from.
    pub(crate) fn object(mut self, name: String, created: HostCall) -> Self {
        self.objects.push(name.clone());
        let (known, mut finding) =
            (self.placed_calls.len(), self.also(format!("{name} was created by {created}"), created));
        finding.placed_calls[known..].iter_mut().for_each(|placed| placed.object = Some(name.clone()));
        finding
    }

    /// The kind of finding.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How serious it is. [Denying](crate::Builder::deny) its kind does not change the grade.
    pub fn grade(&self) -> Grade {
        self.grade
    }

    /// Whether it fails a test: its grade is [`Grade::Defect`], or its kind is [denied](crate::Builder::deny).
    pub fn is_defect(&self) -> bool {
        self.grade == Grade::Defect || self.is_denied
    }

    /// The name of the kernel that took part, if one did.
    pub fn kernel(&self) -> Option<&str> {
        self.kernel.as_deref()
    }

    /// What the finding is about, in words that stay the same when lines move or sizes change.
    ///
    /// In a kernel it is the parameter or variable that was accessed, or the one that an undefined value came from. On
    /// the host it is the function, the kind of object and what was wrong, such as
    /// `clEnqueueReadBuffer: buffer used while mapped`.
    pub fn variable(&self) -> Option<&str> {
        self.variable.as_deref()
    }

    /// A key that is equal for the repeats of one cause, also in other simulators and processes. Its text is not meant
    /// to be read, and may change between releases.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// For a leak, the objects that it stands for, counted by their kind and the function that created them.
    pub fn leaked(&self) -> &[Leaked] {
        &self.leaked
    }

    /// What happened, in one sentence.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The places in kernel source, the one at fault first. A race has both of its sides.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    /// The global id of the first work-item at fault.
    pub fn work_item(&self) -> Option<[usize; 3]> {
        self.work_item
    }

    /// The global id of a second work-item, if it is known: the other side of a race, or one that did not reach a
    /// barrier.
    pub fn other_work_item(&self) -> Option<[usize; 3]> {
        self.other_work_item
    }

    /// Where the bytes at fault begin, if the finding is about particular bytes. It is counted from the start of the
    /// object, the mapping or the host memory that the message names, and is negative for an access before that start.
    pub fn offset(&self) -> Option<i64> {
        self.offset
    }

    /// How many bytes are at fault, if that is known. For a write by the host, only the first byte that changed is
    /// known, so there is an [`offset`](Self::offset) and no size.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The objects involved, as the report names them: `buffer 2` is the second buffer that was created.
    pub fn objects(&self) -> &[String] {
        &self.objects
    }

    /// The function that was rejected, or that enqueued the command or created the object at fault.
    pub fn call(&self) -> Option<Entry> {
        self.call
    }

    /// The code with which the call was rejected.
    pub fn code(&self) -> Option<ErrorCode> {
        self.code
    }

    /// The places in a Rust host program that took part. The first is where [`call`](Self::call) was made, if that is
    /// known.
    pub fn call_sites(&self) -> &[CallSite] {
        &self.call_sites
    }

    /// Further facts about the finding, each in one sentence.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The seed that replays it, if the order of commands or work-groups could matter.
    pub fn seed(&self) -> Option<u64> {
        self.seed
    }

    /// How many times it happened. Everything else in the finding describes the first time.
    pub fn count(&self) -> u64 {
        self.count
    }
}
