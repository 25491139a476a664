//! The words for undefined values, and the names by which their origins are known.
//!
//! A finding about uninitialised data points at its first use, and notes where the data came from. A finding about an
//! unspecified result points at the operation that gave it, and notes its first use.

use std::fmt::{Display, Formatter, Result};

use clrig_compiler::source::Span;

use super::identity::{LONGEST_NAME, place};
use super::{Description, MAX_CALL_NOTES, names};
use crate::defect::{Defect, UndefinedUse};
use crate::origin::{Declaration, KernelArgument, Operation, Root, SourceSpan, Stage, UninitOrigin};

type Notes = Vec<(String, Option<SourceSpan>)>;

impl Display for Declaration {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Padding => f.write_str("the fourth component of a vector of three"),
            Self::Variable { module, id, .. } => f.write_str(&names::variable(module, *id)),
            Self::LocalArgument(index, name) => write!(f, "the local memory of argument {index}, `{name}`"),
            Self::Register(name) if name.is_empty() => f.write_str("a function's result"),
            Self::Register(phrase) if phrase.contains(' ') => f.write_str(phrase),
            Self::Register(name) => write!(f, "`{name}`"),
        }
    }
}

impl KernelArgument {
    fn kernel_name(&self) -> &str {
        &self.module.kernels[self.kernel].name
    }

    fn name(&self) -> Option<&str> {
        Some(&self.module.kernels[self.kernel].parameters[self.index?].name)
    }

    /// Makes a clause such as "kernel `blur` wrote it through argument 1, `out`".
    fn did(&self, deed: &str) -> String {
        match (self.index, self.name()) {
            (_, Some(name)) if self.module.is_shader => format!("a shader {deed} through `{name}`"),
            (Some(index), Some(name)) => {
                format!("kernel `{}` {deed} through argument {index}, `{name}`", self.kernel_name())
            }
            _ => format!("kernel `{}` {deed} through a pointer that is no argument", self.kernel_name()),
        }
    }

    fn key(&self) -> String {
        // Every shader has the same name, so the first line of its entry point and its parameters stand in for one.
        let kernel = &self.module.kernels[self.kernel];
        let mut key = format!("{}({})", kernel.name, self.name().unwrap_or_default());
        if self.module.is_shader {
            key += &place(&SourceSpan::new(&self.module, self.module.routines[kernel.routine.index()].span));
            key.extend(kernel.parameters.iter().flat_map(|parameter| [" ", &parameter.name]));
        }
        key
    }
}

impl Root {
    /// Returns the name of the kernel in which the value first appeared.
    pub(super) fn kernel(&self) -> Option<&str> {
        match self {
            Self::Allocation { reader, .. } => reader.get().map(KernelArgument::kernel_name),
            Self::Declared { kernel, .. } => Some(kernel),
            Self::Operation(Operation { at, kernel, .. }) => Some(&at.module.kernels[*kernel].name),
        }
    }

    /// Returns the name under which that kernel first had the value. An operation is named by its text.
    pub(super) fn variable(&self) -> String {
        match self {
            Self::Allocation { reader, .. } => reader.get().and_then(KernelArgument::name).unwrap_or("memory").into(),
            Self::Declared { what, at, .. } => match what {
                Declaration::Padding => None,
                Declaration::Variable { module, id, .. } => Some(&module.variables[id.index()].name),
                Declaration::LocalArgument(_, name) | Declaration::Register(name) => Some(name),
            }
            .filter(|name| !name.is_empty())
            .map_or_else(|| text(at), String::clone),
            Self::Operation(operation) => text(&operation.at),
        }
    }

    /// Returns a text that is equal for the same root in any launch, program or process.
    pub(super) fn fold_key(&self) -> String {
        match self {
            Self::Allocation { name, writer, reader } => {
                let [writer, reader] =
                    [writer, reader].map(|way| way.get().map(KernelArgument::key).unwrap_or_default());
                format!("{reader} after {writer} from {}", name.creation())
            }
            Self::Declared { at, .. } | Self::Operation(Operation { at, .. }) => {
                // All that one use of a macro expands to has the same place, but not the same place in the definition.
                let definition = at.span.macro_definition().map(|span| place(&SourceSpan::new(&at.module, span)));
                format!("{} {} {} {}", enclosing(at), self.variable(), place(at), definition.unwrap_or_default())
            }
        }
    }

    fn notes(&self) -> Notes {
        let comes_from = |name: &dyn Display| format!("the value comes from {name}, which was never written");
        match self {
            Self::Allocation { name, writer, reader } => {
                let writer = writer.get().map(|writer| writer.did("could have written it"));
                let reader = reader.get().map(|reader| reader.did("first read it"));
                [Some(comes_from(name)), writer, reader].into_iter().flatten().map(|note| (note, None)).collect()
            }
            Self::Declared { what, at, .. } => vec![(comes_from(what), Some(at.clone()))],
            Self::Operation(operation) => calls(&operation.at, &operation.callers),
        }
    }
}

/// Puts into words a defect that is this use of a value with this origin. `label` names the work-items that used it.
pub(super) fn describe(defect: &Defect, used: &UndefinedUse, origin: &UninitOrigin, label: String) -> Description {
    let root = &*origin.root;
    let value = origin.operation().map_or("an uninitialised value".into(), Operation::result);
    let result = match origin.stage {
        _ if origin.operation().is_some() => &value,
        Stage::Stored => "a variable that was never set",
        Stage::StoredInPart => "a vector or a struct with a part that was never set",
        _ => "a result computed from uninitialised data",
    };
    let message = match (used, root) {
        (UndefinedUse::Decision(used_for), _) => format!("{used_for} depends on {value}"),
        (UndefinedUse::Stored, _) => format!("{value} is stored in global memory"),
        (UndefinedUse::Event, Root::Operation(_)) => format!("a wait is given {value} as an event"),
        (UndefinedUse::Event, _) => "a wait is given an uninitialised event".into(),
        (&UndefinedUse::Result { offset, size, ref writer }, _) => {
            let writer = writer.as_ref().map(|writer| format!(": {}", writer.did("wrote it"))).unwrap_or_default();
            format!("{result} reaches the host{writer} ({}, the first at offset {offset})", names::bytes(size))
        }
    };
    let (mut notes, calls_to_use) = (root.notes(), calls(&defect.source, &defect.callers));
    let Root::Operation(operation) = root else {
        notes.extend(calls_to_use);
        if defect.is_hazard {
            notes.push(("this changes no result if the host does not look at that part".into(), None));
        }
        return Description { message, label, notes, source: None };
    };
    if !matches!(used, UndefinedUse::Result { .. } | UndefinedUse::Stored) {
        if notes == calls_to_use {
            notes.clear();
        }
        notes.push((format!("the result is used here, by {label}"), Some(defect.source.clone())));
        notes.extend(calls_to_use);
    }
    notes.extend(operation.cure().map(|cure| (cure.into(), None)));
    let label = format!("{}, first in {}", operation.fault(), names::work_item(operation.work_item));
    Description { message, label, notes, source: Some(operation.at.clone()) }
}

/// Notes the calls that led to some code.
fn calls(code: &SourceSpan, callers: &[Span]) -> Notes {
    let note = |&call| ("called from here".into(), Some(SourceSpan::new(&code.module, call)));
    callers.iter().take(MAX_CALL_NOTES).map(note).collect()
}

/// Names the last function that starts before a span. That holds a declaration too, which has no instruction.
fn enclosing(at: &SourceSpan) -> &str {
    let before = at.module.routines.iter().filter(|routine| routine.span <= at.span);
    before.max_by_key(|routine| routine.span).map_or("", |routine| &routine.name)
}

/// Returns the text of a span without its spaces, so that formatting the source does not change it.
fn text(at: &SourceSpan) -> String {
    let (line, marked) = at.module.sources.locate(at.span).map(|found| found.excerpt()).unwrap_or_default();
    let characters = line.chars().take(marked.end).skip(marked.start);
    characters.filter(|character| !character.is_whitespace()).take(LONGEST_NAME).collect()
}
