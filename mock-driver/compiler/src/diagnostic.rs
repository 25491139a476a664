//! Errors, warnings and notes, and the build log that shows them as clang would.

use crate::source::{SourceMap, Span};
use crate::text;
use crate::warning::{Filter, Level, Warning};
use std::fmt::Write;

/// Errors past this many are dropped, and the compiler may stop.
pub(crate) const MAX_ERRORS: usize = 20;
const MAX_WARNINGS: usize = 100;
/// A longer message is cut short. Messages quote source text, which may be of any length.
const MAX_MESSAGE_BYTES: usize = 1000;
const MAX_INCLUDES_SHOWN: usize = 8;

/// What a build does with warnings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    /// Warnings go in the log.
    #[default]
    Shown,
    /// Warnings are dropped, as `-w` asks.
    Hidden,
    /// Warnings are errors, as `-Werror` asks.
    Errors,
}

#[derive(Clone, Debug)]
struct Diagnostic {
    severity: &'static str,
    span: Span,
    message: String,
}

/// The errors, warnings and notes of a build so far.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    entries: Vec<Diagnostic>,
    policy: Warnings,
    /// What the pragmas before the current point of the source have made of each kind of warning.
    pub(crate) filter: Filter,
    errors: usize,
    warnings: usize,
    /// Whether the last error or warning was kept. If it was dropped, its notes are dropped too.
    kept_last: bool,
}

impl Diagnostics {
    /// Sets what is done with the warnings that follow.
    pub fn set_warnings(&mut self, policy: Warnings) {
        (self.policy, self.filter) = (policy, Filter::default());
    }

    /// Reports an error.
    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.kept_last = !self.is_full();
        self.errors += 1;
        self.push("error", span, message.into());
    }

    /// Reports a warning for which clang has no name.
    pub fn warning(&mut self, span: Span, message: impl Into<String>) {
        self.warn(Warning::Other, span, message);
    }

    /// Reports a warning, and ends its message with the name by which a pragma can silence it.
    pub(crate) fn warn(&mut self, kind: Warning, span: Span, message: impl Into<String>) {
        let mut message = message.into();
        let level = match (self.policy, self.filter.level(kind)) {
            (Warnings::Hidden, _) => Level::Ignored,
            (_, Some(level)) => level,
            (Warnings::Errors, None) => Level::Error,
            (Warnings::Shown, None) => Level::Warning,
        };
        if let Some(flag) = kind.flag() {
            _ = write!(message, " [{}-W{flag}]", if level == Level::Error { "-Werror," } else { "" });
        }
        match level {
            Level::Error => self.error(span, message),
            Level::Ignored => self.kept_last = false,
            Level::Warning => {
                self.kept_last = self.warnings < MAX_WARNINGS && !self.is_full();
                self.warnings += 1;
                self.push("warning", span, message);
            }
        }
    }

    /// Adds a note to the last error or warning.
    pub fn note(&mut self, span: Span, message: impl Into<String>) {
        self.push("note", span, message.into());
    }

    fn push(&mut self, severity: &'static str, span: Span, mut message: String) {
        if !self.kept_last {
            return;
        }
        if message.len() > MAX_MESSAGE_BYTES {
            message.replace_range(message.floor_char_boundary(MAX_MESSAGE_BYTES).., "...");
        }
        self.entries.push(Diagnostic { severity, span, message });
    }

    /// Whether the build has failed.
    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would be dropped.
    pub fn is_full(&self) -> bool {
        self.errors >= MAX_ERRORS
    }

    /// The build log, which is empty if there is nothing to say.
    pub fn render(&self, sources: &SourceMap) -> String {
        let mut log = String::new();
        for Diagnostic { severity, span, message } in &self.entries {
            let includes = std::iter::successors(sources.included_at(*span), |&at| sources.included_at(at));
            let includes: Vec<_> = includes.take(MAX_INCLUDES_SHOWN).filter_map(|at| sources.line(at)).collect();
            for (file, line) in includes.iter().rev() {
                _ = writeln!(log, "In file included from {file}:{line}:");
            }
            render_entry(&mut log, sources, severity, *span, message);
            if let Some(definition) = span.macro_definition() {
                render_entry(&mut log, sources, "note", definition, "expanded from this macro");
            }
        }
        if self.is_full() {
            log.push_str("fatal error: too many errors emitted, stopping now\n");
        }
        let totals: Vec<_> = [(self.warnings, "warning"), (self.errors.min(MAX_ERRORS), "error")]
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
            .collect();
        if !totals.is_empty() {
            _ = writeln!(log, "{} generated.", totals.join(" and "));
        }
        text::readable(&log).into_owned()
    }
}

fn render_entry(log: &mut String, sources: &SourceMap, severity: &str, span: Span, message: &str) {
    let message = message.replace('\0', "\\0");
    let Some(at) = sources.locate(span) else {
        _ = writeln!(log, "{severity}: {message}");
        return;
    };
    let (excerpt, marked) = at.excerpt();
    _ = writeln!(log, "{}:{}:{}: {severity}: {message}\n{excerpt}", at.file, at.line, at.column);
    _ = writeln!(log, "{}^{}", " ".repeat(marked.start), "~".repeat(marked.len() - 1));
}
