//! The preprocessor's state and its output, with the bookkeeping that all its parts share: errors, limits and macros.

use super::definition::{Macro, Problem};
use super::files::Files;
use super::lexer::{Lexeme, Lexer};
use super::limits::{MAX_EXPANSION, MAX_SOURCE_BYTES, MIN_FILE_BYTES};
use super::predefined;
use crate::diagnostic::Diagnostics;
use crate::front::common::token::{Names, Symbol, Token};
use crate::options::Options;
use crate::source::{SourceMap, Span};
use crate::target::Target;
use crate::unit::Header;
use crate::warning::{Filter, Warning};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

/// A `#pragma OPENCL EXTENSION` that names an extension of the device, or `all`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExtensionPragma {
    /// The index of the first token after the pragma.
    pub before_token: usize,
    /// The extension's name.
    pub name: Symbol,
    /// Whether the pragma says `enable` rather than `disable`.
    pub enable: bool,
}

/// A pragma that is part of the grammar, and so may stand only in some places.
#[derive(Clone, Debug)]
pub(crate) struct PlacedPragma {
    /// The index of the first token after the pragma.
    pub before_token: usize,
    pub span: Span,
    /// The words that name it, such as `OPENCL FP_CONTRACT`.
    pub name: &'static str,
    pub placement: Placement,
    /// The operands of a hint for a loop, with macros expanded and an `End` after them.
    pub operands: Vec<Token>,
}

/// Where a pragma may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    BeforeLoop,
    /// At program scope, or before the first statement of a block.
    StartOfBlock,
    /// Between declarations and statements, but not among the members of a struct.
    BetweenStatements,
    /// Between declarations, statements and members.
    BetweenMembers,
}

/// A function that returns the body of one of a shader's predefined macros, given its name and the directives so far.
pub type ShaderMacros = fn(&str, &[ShaderDirective]) -> Option<String>;

/// A `#version` or an `#extension` in a shader. The preprocessor only records it, for the GLSL front end to interpret.
#[derive(Clone, Debug)]
pub struct ShaderDirective {
    /// The index of the first token after the directive.
    pub before_token: usize,
    /// Whether the directive is the first thing in its file, with no token or other directive before it.
    pub opens_file: bool,
    /// The span of the directive's name.
    pub span: Span,
    /// The directive's name, followed by its operands.
    pub words: Vec<String>,
}

/// The preprocessor's output, which a parser reads.
#[derive(Clone, Debug, Default)]
pub struct Preprocessed {
    /// The tokens, of which the last is `End`.
    pub tokens: Vec<Token>,
    /// The extension pragmas, in order.
    pub extensions: Vec<ExtensionPragma>,
    /// A shader's `#version` and `#extension` directives, in order.
    pub directives: Vec<ShaderDirective>,
    /// For each `#pragma pack` in order, the index of the first token after it and the alignment that it sets.
    pub(super) packings: Vec<(usize, Option<u32>)>,
    /// The pragmas whose places the parser checks, in order.
    pub(crate) pragmas: Vec<PlacedPragma>,
    /// For each pragma about fusing a product with a sum, the token that follows it and whether it allows that.
    pub(crate) contractions: Vec<(usize, bool)>,
    /// For each `#pragma clang diagnostic` in order, the index of the first token after it and the filter that it sets.
    pub(super) filters: Vec<(usize, Filter)>,
    /// If the options ask for it, the expansion of each macro without parameters, with an `End` after it.
    pub(crate) macros: BTreeMap<Symbol, Vec<Token>>,
}

impl Preprocessed {
    /// Returns the greatest alignment that `#pragma pack` allows the members of a struct at this token, if it sets one.
    pub fn packing_at(&self, token: usize) -> Option<u32> {
        self.packings[..self.packings.partition_point(|packing| packing.0 <= token)].last()?.1
    }

    /// Returns what the pragmas before this token have made of each kind of warning.
    pub(crate) fn filter_at(&self, token: usize) -> Filter {
        let before = &self.filters[..self.filters.partition_point(|filter| filter.0 <= token)];
        before.last().map(|filter| filter.1).unwrap_or_default()
    }
}

/// A built-in macro whose value depends on where it is used, such as `__LINE__`, or on an operand, such as
/// `__has_include(…)`.
#[derive(Clone, Copy)]
pub(super) enum Dynamic {
    File,
    Line,
    Counter,
    IncludeLevel,
    HasInclude,
    HasAttribute,
    /// A test for one of clang's own extensions, such as `__has_builtin`. It is always 0.
    HasOther,
}

/// What an identifier means to the preprocessor.
#[derive(Clone)]
pub(super) enum Meaning {
    Undefined,
    Macro(Rc<Macro>),
    Dynamic(Dynamic),
}

/// An `#if` whose `#endif` is still to come.
pub(super) struct Conditional {
    pub span: Span,
    /// Whether one of its branches has been kept already.
    pub taken: bool,
    pub has_else: bool,
    /// The macro that may be an include guard: that of an `#ifndef` which opens its file and has no other branch.
    pub guard: Option<Symbol>,
}

pub(super) struct OpenFile {
    pub name: Arc<str>,
    pub lexer: Lexer,
    pub conditionals: Vec<Conditional>,
    /// Whether no token or directive has been read yet.
    pub untouched: bool,
}

/// The condition under which including a file again would add nothing: `#pragma once`, or an include guard.
#[derive(Clone, Copy)]
pub(super) enum Redundant {
    Always,
    WhileDefined(Symbol),
}

/// Tokens that are read before any more of the file, such as the result of expanding a macro.
pub(super) struct Replacement {
    pub tokens: Vec<Lexeme>,
    pub next: usize,
    /// The macro that made the tokens. Without one, they are a macro's argument or the rest of a directive, and reading
    /// stops at their end.
    pub origin: Option<Rc<Macro>>,
}

pub(super) struct Preprocessor<'a> {
    pub options: &'a Options,
    pub target: &'a Target,
    /// The source of the predefined macros if this is a shader, and `None` for OpenCL C.
    pub shader: Option<ShaderMacros>,
    pub sources: &'a mut SourceMap,
    pub names: &'a mut Names,
    pub diagnostics: &'a mut Diagnostics,
    pub files: Files<'a>,
    pub progress: Progress,
    pub file: OpenFile,
    pub output: Preprocessed,
}

/// The part of the preprocessor's state that starts empty, and fills as the source is read.
#[derive(Default)]
pub(super) struct Progress {
    /// The meaning of each symbol, by its index. An entry is `None` until the symbol is first looked up or defined.
    meanings: Vec<Option<Meaning>>,
    /// The name of each `#define`, if the options ask for a list of macros.
    pub defined: Vec<Symbol>,
    pub pushed_macros: FxHashMap<Symbol, Vec<Meaning>>,
    /// The packings that `#pragma pack(push)` has saved, each with the place of that pragma.
    pub pushed_packings: Vec<(Option<u32>, Span)>,
    pub pushed_filters: Vec<Filter>,
    pub redundant: FxHashMap<Arc<str>, Redundant>,
    /// The files that are waiting for an `#include` to end, the outermost first.
    pub includers: Vec<OpenFile>,
    pub replacements: Vec<Replacement>,
    pub nesting: usize,
    /// Whether a macro's arguments are being collected. They may not run past the end of a file, or hold an `#include`.
    pub in_arguments: bool,
    pub counter: u32,
    source_bytes: usize,
    expansion: usize,
    /// Whether an error has ended preprocessing.
    pub stopped: bool,
}

impl OpenFile {
    pub fn new(header: Header, base: u32) -> Self {
        Self { name: header.name, lexer: Lexer::new(header.text, base), conditionals: Vec::new(), untouched: true }
    }
}

impl Preprocessor<'_> {
    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        if !self.progress.stopped {
            self.diagnostics.error(span, message);
            self.progress.stopped = self.diagnostics.is_full();
        }
    }

    /// Reports one of clang's warnings, unless this is a shader.
    pub fn warn(&mut self, kind: Warning, span: Span, message: impl Into<String>) {
        if self.shader.is_none() {
            self.diagnostics.warn(kind, span, message);
        }
    }

    /// Reports an error after which nothing more is read.
    pub fn fatal(&mut self, span: Span, message: String) {
        self.error(span, message);
        self.progress.stopped = true;
    }

    pub fn report<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|(span, message)| self.error(span, message)).ok()
    }

    /// Counts `amount` of work towards [`MAX_EXPANSION`], and stops preprocessing if that limit is passed.
    pub fn charge(&mut self, amount: usize, span: Span) {
        self.progress.expansion += amount;
        if self.progress.expansion > MAX_EXPANSION {
            self.fatal(span, format!("macro expansion exceeds the limit of {MAX_EXPANSION} tokens"));
        }
    }

    /// Forgets the errors so far and any expansion that they cut short, and allows `work` more towards the limit.
    pub fn start_afresh(&mut self, work: usize) {
        for origin in self.progress.replacements.drain(..).filter_map(|replacement| replacement.origin) {
            origin.active.set(false);
        }
        (self.progress.expansion, self.progress.stopped) = (MAX_EXPANSION - work, false);
        *self.diagnostics = Diagnostics::default();
    }

    pub fn open(&mut self, header: Header, included_at: Span) -> Option<OpenFile> {
        self.progress.source_bytes += header.text.len().max(MIN_FILE_BYTES);
        if self.progress.source_bytes <= MAX_SOURCE_BYTES
            && let Some(base) = self.sources.add(header.name.clone(), header.text.clone(), included_at)
        {
            return Some(OpenFile::new(header, base));
        }
        self.fatal(
            included_at,
            format!("the source and its includes exceed the limit of {} MiB", MAX_SOURCE_BYTES >> 20),
        );
        None
    }

    pub fn rest_of_line(&mut self) -> Vec<Lexeme> {
        self.file.lexer.rest_of_line(self.names)
    }

    pub fn meaning(&mut self, name: Symbol) -> Meaning {
        if let Some(Some(meaning)) = self.progress.meanings.get(name.index()) {
            return meaning.clone();
        }
        let meaning = self.predefined(name);
        self.set_meaning(name, meaning.clone());
        meaning
    }

    pub fn set_meaning(&mut self, name: Symbol, meaning: Meaning) {
        self.progress.meanings.resize(self.names.count(), None);
        self.progress.meanings[name.index()] = Some(meaning);
    }

    pub fn is_defined(&mut self, name: Symbol) -> bool {
        !matches!(self.meaning(name), Meaning::Undefined)
    }

    fn predefined(&mut self, name: Symbol) -> Meaning {
        Meaning::Dynamic(match self.names.text(name) {
            "__LINE__" => Dynamic::Line,
            text if self.shader.is_some() => {
                let body = self.shader.and_then(|macros| macros(text, &self.output.directives));
                return self.defined_as(body.map(|body| format!(" {body}")));
            }
            "__FILE__" => Dynamic::File,
            "__COUNTER__" => Dynamic::Counter,
            "__INCLUDE_LEVEL__" => Dynamic::IncludeLevel,
            "__has_include" => Dynamic::HasInclude,
            "__has_attribute" => Dynamic::HasAttribute,
            "__has_builtin" | "__has_feature" | "__has_extension" | "__has_warning" | "__has_c_attribute" => {
                Dynamic::HasOther
            }
            text => return self.defined_as(predefined::definition(text, self.options, self.target)),
        })
    }

    fn defined_as(&mut self, definition: Option<String>) -> Meaning {
        let tokens = definition.map(|definition| Lexer::tokenize(&definition, self.names));
        let parsed = tokens.and_then(|tokens| Macro::parse(Span::default(), tokens, self.names).ok());
        parsed.map_or(Meaning::Undefined, |parsed| Meaning::Macro(Rc::new(parsed)))
    }
}
