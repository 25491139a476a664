//! The front end for OpenCL C. [`build`] takes a source through these stages:
//!
//! | stage | gives |
//! |---|---|
//! | [`preprocess`] | tokens |
//! | `parse` | the syntax tree, `ast` |
//! | `check` | the typed `tree`, with constants folded and builtins chosen; all the units of a build share one |
//! | `link` | the definition of each external symbol; `inline` then finds a call that would lack one on a real device |
//! | `lower` | the [`ir`] |
//!
//! There is no header of builtin declarations to read at start-up. A builtin type or function is worked out from its
//! name when the source uses it, which is why a small build takes only microseconds.

mod ast;
mod builtins;
mod check;
mod dialect;
mod fold;
mod inline;
mod link;
mod lower;
mod parse;
mod tree;
mod types;
mod unknown;

use std::sync::LazyLock;

use super::builtin::Builtin;
use super::common::{stack, token::Names};
use super::preprocess;
use crate::diagnostic::Diagnostics;
use crate::interface::Interface;
use crate::ir::{self, calls::find_forbidden_call};
use crate::options::Options;
use crate::part::Part;
use crate::source::{SourceMap, Span};
use crate::target::Target;
use crate::unit::Unit;
use dialect::Dialect;
pub use inline::InlineCall;

/// A source with more tokens than this is compiled on a large stack of its own from the start. Otherwise each deeply
/// nested part of it would start a thread, as [`stack::deeper`] does.
const TOKENS_ON_CALLERS_STACK: usize = 4000;

/// How far a build goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Each unit is checked on its own.
    Object,
    /// The units are linked into a library. No two may define the same symbol, but a symbol may lack a definition.
    Library,
    /// The units make a whole program.
    Executable,
}

/// The outcome of a build.
#[derive(Debug)]
pub struct Build {
    /// The errors and warnings, or an empty string if there are none.
    pub log: String,
    /// Whether there was no error.
    pub succeeded: bool,
    /// The program, if the goal was an executable and the build succeeded.
    pub module: Option<ir::Module>,
    /// The program's worst call of an `inline` function that has no external definition.
    pub inline_call: Option<InlineCall>,
}

/// Compiles and links. Afterwards each unit holds the files that it includes, so it can be built again without the
/// disk.
pub fn build(units: &mut [Unit], goal: Goal, target: &Target) -> Build {
    let mut session = Session::default();
    let module = session.build(units.iter_mut(), goal, target).map(|part| part.module);
    let (log, succeeded) = (session.diagnostics.render(&session.sources), !session.diagnostics.has_errors());
    let module = module.filter(|_| succeeded).map(|module| ir::Module { sources: session.sources, ..module });
    Build { log, succeeded, module: module.inspect(ir::debug_validate), inline_call: session.inline_call }
}

/// Compiles units and links them with each other, leaving open what they do not define.
pub fn build_part<'a>(units: impl Iterator<Item = &'a mut Unit>, target: &Target) -> (Part, Diagnostics) {
    let mut session = Session { is_open: true, ..Session::default() };
    let mut part = session.build(units, Goal::Executable, target).unwrap_or_default();
    part.module.sources = session.sources;
    (part, session.diagnostics)
}

/// Finds a builtin function by its name, among all that the simulator implements for any device.
pub fn builtin_named(name: &str) -> Option<Builtin> {
    static FULLEST: LazyLock<(Options, Target)> = LazyLock::new(|| {
        let target = unknown::with_vendors(Target::default());
        (Options { standard: Some(target.device_version), ..Options::default() }, target)
    });
    Some(builtins::find(name, None, &Dialect::new(&FULLEST.0, &FULLEST.1))?.builtin)
}

/// Checks a unit, and lists what it offers to the host. It gives nothing if the options or the preprocessor fail.
pub fn describe(unit: &mut Unit, target: &Target) -> Option<Interface> {
    Session::default().compile(unit, target, true)
}

/// The state that the units of one build share.
#[derive(Default)]
struct Session {
    sources: SourceMap,
    names: Names,
    diagnostics: Diagnostics,
    program: tree::Program,
    tokens: usize,
    inline_call: Option<InlineCall>,
    /// Whether units in another language will be linked with these.
    is_open: bool,
}

impl Session {
    fn build<'a>(&mut self, units: impl Iterator<Item = &'a mut Unit>, goal: Goal, target: &Target) -> Option<Part> {
        for unit in units {
            self.compile(unit, target, false);
        }
        if self.diagnostics.has_errors() { None } else { self.with_stack(|session| session.link(goal, target)) }
    }

    fn compile(&mut self, unit: &mut Unit, target: &Target, describes: bool) -> Option<Interface> {
        let parsed = Options::parse(&unit.options);
        let mut options = parsed.map_err(|error| self.diagnostics.error(Span::default(), error.to_string())).ok()?;
        options.lists_macros = describes;
        unit.self_contained |= !target.reads_files;
        let text =
            preprocess::preprocess(unit, &options, target, &mut self.sources, &mut self.names, &mut self.diagnostics);
        if self.diagnostics.has_errors() {
            return None;
        }
        self.tokens += text.tokens.len();
        let dialect = Dialect::new(&options, target).with_pragmas(&text, &self.names);
        self.with_stack(|Self { sources, names, program, diagnostics, .. }| {
            check::check(&parse::parse(&text, names, dialect), &text, sources, names, dialect, program, diagnostics)
        })
    }

    fn link(&mut self, goal: Goal, target: &Target) -> Option<Part> {
        let symbols = (goal != Goal::Object)
            .then(|| link::Symbols::collect(&self.program, &self.names, &mut self.diagnostics))?;
        let symbols = if self.is_open { symbols.open() } else { symbols };
        let part = (goal == Goal::Executable).then(|| {
            lower::lower(&self.program, &self.names, &symbols, target.names_variables, &mut self.diagnostics)
        })?;
        if let Some((call, message)) = find_forbidden_call(&part.module.routines) {
            self.diagnostics.error(call.span, message);
        }
        self.inline_call = inline::find(&self.program, &self.names, &symbols);
        Some(part)
    }

    fn with_stack<R: Send>(&mut self, work: impl FnOnce(&mut Self) -> R + Send) -> R {
        if self.tokens > TOKENS_ON_CALLERS_STACK { stack::on_fresh_stack(|| work(self)) } else { work(self) }
    }
}
