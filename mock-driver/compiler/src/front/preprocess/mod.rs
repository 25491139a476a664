//! The C99 preprocessor, with the extensions of clang that kernels use. It serves both OpenCL C and GLSL.
//!
//! Tokens are pulled one at a time. Expanding a macro pushes its result, called a replacement, onto a stack, and tokens
//! come from the top of that stack until it is empty. Only then is more read from the current file, which is itself the
//! top of a stack of included files. So the preprocessor recurses only to expand a macro's argument.

mod condition;
mod definition;
mod directive;
mod embed;
mod expand;
mod files;
mod include;
mod lexer;
mod limits;
mod outline;
mod pragma;
mod predefined;
mod shader;
mod state;

pub use embed::{Embedded, embed};
pub use predefined::definition as predefined_macro;
pub(crate) use predefined::names as predefined_names;
pub use state::{ExtensionPragma, Preprocessed, ShaderDirective, ShaderMacros};
pub(crate) use state::{PlacedPragma, Placement};

use crate::diagnostic::Diagnostics;
use crate::front::common::token::{Names, Token, TokenKind};
use crate::options::Options;
use crate::source::{SourceMap, Span};
use crate::target::Target;
use crate::unit::{Header, Unit};
use files::Files;
use limits::MAX_TOKENS;
use state::{OpenFile, Preprocessor, Progress};

/// The most tokens for which room is made before they are read.
const USUAL_TOKENS: usize = 1024;

/// Preprocesses `unit`. Every file that it includes is stored in the unit, so that a later build needs no file system.
/// The tokens are incomplete if `diagnostics` has gained an error.
pub fn preprocess(
    unit: &mut Unit,
    options: &Options,
    target: &Target,
    sources: &mut SourceMap,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    run(unit, options, target, None, sources, names, diagnostics)
}

/// Preprocesses a shader, in the manner of GLSL ES.
pub fn preprocess_shader(
    unit: &mut Unit,
    macros: ShaderMacros,
    sources: &mut SourceMap,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    run(unit, &Options::default(), &Target::default(), Some(macros), sources, names, diagnostics)
}

fn run(
    unit: &mut Unit,
    options: &Options,
    target: &Target,
    shader: Option<ShaderMacros>,
    sources: &mut SourceMap,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    diagnostics.set_warnings(options.warnings);
    let source = Header { name: unit.name.clone(), text: unit.source.clone() };
    let mut preprocessor = Preprocessor {
        options,
        target,
        shader,
        sources,
        names,
        diagnostics,
        files: Files::new(unit, &options.include_directories),
        progress: Progress::default(),
        file: OpenFile::new(Header { name: source.name.clone(), text: "".into() }, 0),
        output: Preprocessed::default(),
    };
    preprocessor.check_options();
    for option in &options.macros {
        preprocessor.read(Header { name: "<command line>".into(), text: option.directive().into() });
    }
    preprocessor.read(source);
    preprocessor.check_open_packings();
    if options.lists_macros {
        preprocessor.list_macros();
    }
    let mut output = preprocessor.output;
    let end = output.tokens.last().map_or(preprocessor.file.lexer.here(), |last| last.span.after());
    output.tokens.push(Token { kind: TokenKind::End, span: end });
    unit.self_contained = true;
    output
}

impl Preprocessor<'_> {
    fn check_options(&mut self) {
        let language = self.options.language(self.target);
        if !self.target.language_versions.contains(&language) {
            self.fatal(Span::default(), format!("the device does not support OpenCL C {language}"));
        }
        if self.options.correctly_rounded_divide_sqrt && !self.target.correctly_rounded_divide_sqrt {
            self.fatal(Span::default(), "the device does not support -cl-fp32-correctly-rounded-divide-sqrt".into());
        }
    }

    fn read(&mut self, source: Header) {
        self.output.tokens.reserve((source.text.len() / 2).min(USUAL_TOKENS));
        let Some(file) = self.open(source, Span::default()) else { return };
        self.file = file;
        let pragma = TokenKind::Identifier(self.names.intern("_Pragma"));
        while let Some(token) = self.next_expanded() {
            match token.kind {
                TokenKind::Stray(text) => self.error(token.span, describe_stray(self.names.text(text))),
                kind if kind == pragma => self.pragma_operator(token),
                _ if self.output.tokens.len() == MAX_TOKENS => {
                    self.fatal(token.span, format!("the preprocessed source exceeds the limit of {MAX_TOKENS} tokens"));
                }
                kind if self.progress.replacements.is_empty() => {
                    self.output.tokens.push(Token { kind, span: token.span })
                }
                kind => self.output.tokens.push(Token { kind, span: token.span.through_macro() }),
            }
        }
    }
}

fn describe_stray(text: &str) -> String {
    match text.trim_start_matches('L').chars().next().unwrap_or_default() {
        quote @ ('"' | '\'') => format!("missing terminating {quote} character"),
        stray if crate::text::byte_of(stray).is_some() => "source file is not valid UTF-8".into(),
        printable if printable.is_ascii_graphic() => format!("unexpected character '{printable}'"),
        other => format!("unexpected character <U+{:04X}>", u32::from(other)),
    }
}
