//! Turns the defects that the interpreter found into findings.
//!
//! The interpreter supplies both the facts and the words. This file copies the facts into a finding's fields, and
//! resolves spans of the source to files and lines.

use clrig_compiler::ir::Module;
use clrig_compiler::source::Span;
use clrig_interp::{Defect, DefectKind, Description, SourceSpan};

use super::call::HostCall;
use super::finding::{Finding, Location};
use super::kind::Kind;
use super::source_name::without_derived;

impl Finding {
    /// Makes the finding for a defect. `blame` adds the host's call, which is no part of the cause: one mistake in a
    /// kernel is one finding, whichever calls bring it out.
    pub(crate) fn of_defect(defect: &Defect, blame: impl FnOnce(Self) -> Self) -> Self {
        let Description { message, label, source, notes } = defect.describe();
        let locate = |source: &SourceSpan, label| Location::of(&source.module, source.span, label);
        let primary = locate(source.as_ref().unwrap_or(&defect.source), label);
        let mut finding = Finding::new(kind(defect.kind), without_derived(&defect.fold_key()), message)
            .of_variable(defect.variable());
        finding.kernel = defect.kernel().map(Into::into);
        if defect.is_hazard {
            finding = finding.hazard();
        }
        finding.work_item = defect.work_item;
        finding.other_work_item = defect.other_work_item;
        finding.offset = defect.offset;
        finding.size = defect.size.map(|size| size as u64);
        finding.locations.extend(primary);
        for (note, source) in notes {
            match source.and_then(|source| locate(&source, note.clone())) {
                Some(location) => finding.locations.push(location),
                None => finding.notes.push(note),
            }
        }
        Self { cause: finding.cause.clone(), ..blame(finding) }
    }

    /// Makes the finding for a defect in a launch that `call` made and the note `launched` describes.
    pub(crate) fn of_launch(defect: &Defect, call: HostCall, launched: String) -> Self {
        Self::of_defect(defect, |finding| finding.about(call)).note(launched)
    }
}

impl Location {
    /// Resolves a span, unless it stands for code that has no place in the source.
    pub(crate) fn of(module: &Module, span: Span, label: String) -> Option<Self> {
        let found = module.sources.locate(span)?;
        let (excerpt, marked) = found.excerpt();
        Some(Self { file: found.file.into(), line: found.line, column: found.column, excerpt, marked, label })
    }
}

fn kind(kind: DefectKind) -> Kind {
    match kind {
        DefectKind::OutOfBounds => Kind::OutOfBounds,
        DefectKind::NullPointer => Kind::NullPointer,
        DefectKind::Misaligned => Kind::Misaligned,
        DefectKind::AccessFlags => Kind::AccessFlags,
        DefectKind::ImageBounds => Kind::ImageBounds,
        DefectKind::ImageMismatch => Kind::ImageMismatch,
        DefectKind::Uninitialised => Kind::Uninitialised,
        DefectKind::DivisionByZero => Kind::DivisionByZero,
        DefectKind::DataRace => Kind::DataRace,
        DefectKind::Divergence => Kind::Divergence,
        DefectKind::AsyncCopy => Kind::AsyncCopy,
        DefectKind::NoProgress => Kind::NoProgress,
        DefectKind::Aliasing => Kind::Aliasing,
        DefectKind::SignedOverflow => Kind::SignedOverflow,
        DefectKind::OutOfDomain => Kind::OutOfDomain,
        DefectKind::TypePunning => Kind::TypePunning,
        DefectKind::OutOfScope => Kind::OutOfScope,
    }
}
