//! Puts defects into words. Every sentence of a finding about a kernel is written in this folder, and nowhere else.

mod aliasing;
mod identity;
mod names;
mod operation;
mod pointer_use;
mod race;
mod undefined;

use std::sync::Arc;

use clrig_compiler::ir::{AddressSpace, Module};
use clrig_compiler::source::Span;

use crate::defect::{Cause, Defect, Fault};
use crate::object::{Mode, Object, ParameterId, Request, Subject};
use crate::origin::SourceSpan;

/// How many of the calls that led to a defect are shown.
const MAX_CALL_NOTES: usize = 4;

const SPIN_HINT: &str = "a loop that waits for another work-item or work-group need not end, since nothing promises \
                         that they run at the same time";
const BUDGET_HINT: &str = "if the kernel is only long, set a higher step budget";

/// The words of a defect.
#[derive(Debug, Default)]
pub struct Description {
    /// What happened, in one sentence.
    pub message: String,
    /// The label of the code at fault, which says which work-items ran it.
    pub label: String,
    /// The code that the label belongs to, if that is not [`Defect::source`]. An unspecified result is shown at the
    /// operation that gave it, and not at its use.
    pub source: Option<SourceSpan>,
    /// Further facts, in the order in which to show them, such as the other side of a race. Each phrase labels its
    /// span of the source, or stands alone if it has none.
    pub notes: Vec<(String, Option<SourceSpan>)>,
}

impl Defect {
    /// Puts the defect into words.
    pub fn describe(&self) -> Description {
        let label = match (self.work_item.map(names::work_item), self.work_items) {
            (Some(first), count @ 2..) if self.is_unfinished => format!("{first}, and {} more so far", count - 1),
            (Some(first), count @ 2..) => format!("{first}, and {} more", count - 1),
            (first, _) => first.unwrap_or_default(),
        };
        if let Cause::Undefined { used, origin } = &self.cause {
            return undefined::describe(self, used, origin, label);
        }
        let mut writer = Writer {
            module: &self.source.module,
            span: self.source.span,
            is_hazard: self.is_hazard,
            notes: Vec::new(),
        };
        let message = writer.message(&self.cause);
        for &call in self.callers.iter().take(MAX_CALL_NOTES) {
            writer.note("called from here", Some(call));
        }
        Description { message, label, source: None, notes: writer.notes }
    }
}

/// Writes the message of one defect, and collects its notes on the way.
struct Writer<'a> {
    module: &'a Arc<Module>,
    /// The code at fault.
    span: Span,
    is_hazard: bool,
    notes: Vec<(String, Option<SourceSpan>)>,
}

impl Writer<'_> {
    fn message(&mut self, cause: &Cause) -> String {
        match *cause {
            Cause::Access { request, ref object, offset, fault } => self.access(request, object, offset, fault),
            Cause::NullPointer { request, offset, ref nulls } => {
                for &null in nulls {
                    self.null_argument(null);
                }
                format!("{request} at offset {offset} from a null pointer")
            }
            Cause::WildPointer { request, pointer } => {
                format!("{request} at {pointer:#x}, which is in no object that the kernel was given")
            }
            Cause::Subscript { index, length } => format!("index {index} is outside an array of {length} elements"),
            Cause::Broadcast { ref ids } => format!("a broadcast names work-item {ids:?}, which is outside the group"),
            Cause::TexelType { ref object, used, held } => {
                let name = self.object(object);
                format!("{name} is accessed as `{}4`, but its format holds `{}4`", used.name(), held.name())
            }
            Cause::Coordinates { request, ref object, ref point, floating, error } => {
                let verb = names::verb(false, request.mode != Mode::Read);
                format!("{verb} at ({}) of {}: {error}", names::point(point, floating), self.object(object))
            }
            Cause::Undefined { .. } => unreachable!("an undefined value has a description of its own"),
            Cause::Absence { operation, scope, present, expected, missing } => {
                self.note(format!("{} is one that does not", names::work_item(missing)), None);
                format!("only {present} of the {expected} work-items of a {} reach {operation}", names::group(scope))
            }
            Cause::Disagreement { operation, scope } => {
                format!("the work-items of a {} give different arguments to {operation}", names::group(scope))
            }
            Cause::PartialSubGroup { present, expected } => {
                self.note("make the size of the work-group a multiple of that of a sub-group", None);
                format!("a sub-group of {present} work-items accesses a block, which needs a full one of {expected}")
            }
            Cause::MisalignedBlock { ref object, offset, align } => {
                format!("a block at offset {offset} of {} needs an alignment of {align}", self.object(object))
            }
            Cause::Aliasing(ref aliasing) => self.aliasing(aliasing),
            Cause::UnawaitedCopy => "the kernel ends without waiting for an asynchronous copy".into(),
            Cause::RepeatingLoop => {
                self.note(SPIN_HINT, None);
                "a loop never ends: all that decides its end has come back to what it was before".into()
            }
            Cause::StalledLoop { steps } => {
                self.notes.extend([(SPIN_HINT.into(), None), (BUDGET_HINT.into(), None)]);
                format!("a loop has run for {steps} steps, and is not counting towards a bound that it can reach")
            }
            Cause::OverBudget { steps } => {
                self.notes.extend([(SPIN_HINT.into(), None), (BUDGET_HINT.into(), None)]);
                format!("a work-group is still running after {steps} steps")
            }
        }
    }

    fn access(&mut self, request: Request, object: &Object, offset: i64, fault: Fault) -> String {
        let at = format!("at offset {offset} of {}", self.object(object));
        match fault {
            Fault::OutOfBounds => {
                if offset >= 0 && !matches!(object.subject, Subject::Variable(_)) {
                    self.padding(object);
                }
                format!("{request} {at}")
            }
            Fault::Misaligned => {
                if let past @ 1.. = object.base % u64::from(request.align) {
                    self.note(format!("it lies in host memory that starts {past} bytes past such an address"), None);
                }
                format!("{request} {at} needs an alignment of {}", request.align)
            }
            Fault::Underaligned(declared) => self.underaligned(request, object, &at, declared),
            Fault::OutOfScope => self.out_of_scope(request, &at),
            Fault::Punned { read, written, write, pardon } => self.punned(&at, [read, written], write, pardon),
            Fault::Forbidden => {
                let rule = match object.space {
                    AddressSpace::Constant => "is constant",
                    _ if request.mode != Mode::Write && !object.readable => "was created with CL_MEM_WRITE_ONLY",
                    _ if object.is_const => "the kernel takes as a pointer to `const`",
                    _ => "was created with CL_MEM_READ_ONLY",
                };
                if self.is_hazard {
                    self.note("this device does not enforce the flag, but another may: use CL_MEM_READ_WRITE", None);
                }
                format!("{request} {at}, which {rule}")
            }
            Fault::PendingCopy { copy, is_writing } => {
                self.note("this copy has not been waited for", Some(copy));
                let doing = if is_writing { "writing" } else { "reading" };
                format!("{request} {at}, which an asynchronous copy may still be {doing}")
            }
            Fault::Race(race) => self.race(request, object, &at, race),
        }
    }

    /// Notes the size of an element if it has a vector of three, since the host may have left out the padding.
    fn padding(&mut self, object: &Object) {
        let instructions = self.module.routines.iter().flat_map(|routine| &routine.blocks);
        let here = instructions.flat_map(|block| &block.instructions).filter(|found| found.span == self.span);
        if let Some(size @ 1..) = here.map(|found| usize::from(found.access.padded_size)).max() {
            let room = format!("each element takes {size} bytes, so there is room for {}", object.size / size);
            self.note(
                format!("{room}: a vector of three, such as `float3`, is as large and aligned as one of four"),
                None,
            );
        }
    }

    /// Names an object, and notes where it was declared if it is a variable.
    fn object(&mut self, object: &Object) -> String {
        match object.subject {
            Subject::SharedVirtual => names::sized(object.size, "SVM allocation"),
            Subject::Argument(ParameterId { kernel, index }) => {
                let position = if self.module.is_shader { String::new() } else { format!("argument {index}, ") };
                let name = &self.module.kernels[kernel].parameters[index].name;
                format!("{} ({position}`{name}`)", names::argument(object))
            }
            Subject::Variable(id) => {
                let span = self.module.variables[id.index()].span;
                if !span.is_nowhere() {
                    self.note("declared here", Some(span));
                }
                format!("{} ({})", names::variable(self.module, id), names::bytes(object.size))
            }
        }
    }

    fn null_argument(&mut self, ParameterId { kernel, index }: ParameterId) {
        match &self.module.kernels[kernel].parameters[index].name {
            name if self.module.is_shader => self.note(format!("no buffer is bound for `{name}`"), None),
            name => self.note(format!("argument {index}, `{name}`, is null"), None),
        }
    }

    fn note(&mut self, phrase: impl Into<String>, span: Option<Span>) {
        self.notes.push((phrase.into(), span.map(|span| SourceSpan::new(self.module, span))));
    }
}
