//! Says which kernel and variable a defect concerns, and which defects have one cause.
//!
//! These names go into baselines, so they must stay the same when lines move and sizes change.

use clrig_compiler::ir::Routine;

use crate::defect::{Cause, Defect, DefectKind, Fault};
use crate::object::{ParameterId, Subject};
use crate::origin::SourceSpan;

/// The most characters of source text that serve as a name.
pub(super) const LONGEST_NAME: usize = 60;

impl Defect {
    /// Returns the name of the kernel that was running, if the defect arose during a launch. For an undefined value it
    /// is the kernel in which the value first appeared, wherever it was used.
    pub fn kernel(&self) -> Option<&str> {
        if let Some(origin) = self.cause.origin() {
            return origin.root.kernel();
        }
        Some(&self.source.module.kernels[self.kernel?].name)
    }

    /// Returns a name for what the defect concerns, with no sizes or lines in it.
    ///
    /// It is the parameter or the variable that was accessed. Where the memory has no name, it is the expression
    /// without its subscripts. A defect that concerns no memory, such as a divergent barrier, gives the function that
    /// it is in, as in `reduce()`. An undefined value gives its origin.
    pub fn variable(&self) -> String {
        let module = &self.source.module;
        let parameter = |ParameterId { kernel, index }| module.kernels[kernel].parameters[index].name.clone();
        let name = match (self.cause.subject(), &self.cause) {
            (Some(Subject::Argument(id)), _) => parameter(id),
            (Some(Subject::Variable(id)), _) => module.variables[id.index()].name.clone(),
            (_, Cause::NullPointer { nulls, .. }) if nulls.len() == 1 => parameter(nulls[0]),
            (_, Cause::Access { .. } | Cause::NullPointer { .. } | Cause::WildPointer { .. }) => String::new(),
            (_, Cause::Subscript { .. }) => String::new(),
            (_, cause) => {
                return cause.origin().map_or_else(|| function(&self.source), |origin| origin.root.variable());
            }
        };
        if name.is_empty() { expression(&self.source) } else { name }
    }

    /// Returns a text that is equal for the repeats of one cause, even in other programs and processes. It is meant to
    /// be compared only between defects of the same kind and grade.
    ///
    /// Races, puns and missing alignments have one cause for each kernel and variable, and undefined values one for
    /// each origin. Any other defect has one for each kernel, variable and place in the source. So has a race in a
    /// shader, since all shaders have the same name.
    pub fn fold_key(&self) -> String {
        let (kernel, variable) = (self.kernel().unwrap_or_default(), self.variable());
        match self.cause.origin() {
            Some(origin) => origin.root.fold_key(),
            None if self.concerns_whole_variable() => {
                format!("{kernel} {variable}")
            }
            None => format!("{kernel} {variable} {}", place(&self.source)),
        }
    }

    /// Whether the cure is in the variable's declaration or in all of its uses, and not at one place.
    fn concerns_whole_variable(&self) -> bool {
        self.kind == DefectKind::DataRace && !self.source.module.is_shader
            || matches!(self.cause, Cause::Access { fault: Fault::Underaligned(_) | Fault::Punned { .. }, .. })
    }
}

pub(super) fn place(source: &SourceSpan) -> String {
    let found = source.module.sources.locate(source.span);
    found.map(|at| format!("{}:{}:{} {}", at.file, at.line, at.column, at.excerpt().0)).unwrap_or_default()
}

/// Names the function that holds a span.
fn function(SourceSpan { module, span }: &SourceSpan) -> String {
    let holds = |routine: &&Routine| {
        let mut blocks = routine.blocks.iter();
        routine.span == *span
            || blocks.any(|block| block.span == *span || block.instructions.iter().any(|step| step.span == *span))
    };
    format!("{}()", module.routines.iter().find(holds).map_or("", |routine| &routine.name))
}

/// Returns the text of an access without its subscripts and spaces, so that `p->rows[i + 1]` becomes `p->rows`.
fn expression(source: &SourceSpan) -> String {
    let Some((line, marked)) = source.module.sources.locate(source.span).map(|at| at.excerpt()) else {
        return function(source);
    };
    let mut depth = 0;
    let is_kept = |&character: &char| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        depth == 0 && character != ']' && !character.is_whitespace()
    };
    let text = line.chars().take(marked.end).skip(marked.start).filter(is_kept);
    text.skip_while(|&character| character == '*').take(LONGEST_NAME).collect()
}
