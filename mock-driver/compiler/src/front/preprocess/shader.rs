//! Handles the points in which the preprocessor of GLSL ES differs from that of C.

use super::lexer::Lexeme;
use super::state::{Preprocessor, ShaderDirective};
use crate::front::common::token::{Punct, Symbol, TokenKind};
use crate::source::Span;
use crate::warning::Warning;

impl Preprocessor<'_> {
    /// Handles a directive that means something else in a shader. It returns false if the directive is the same as in
    /// C.
    pub(super) fn shader_directive(&mut self, name: Lexeme, opens_file: bool) -> bool {
        let Lexeme { kind, span, .. } = name;
        match kind.text(self.names) {
            "define" | "undef" | "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif" | "error" => return false,
            "pragma" => _ = self.rest_of_line(),
            "version" | "extension" => {
                let line = [vec![name], self.rest_of_line()].concat();
                let words = line.iter().map(|word| word.kind.text(self.names).into()).collect();
                let before_token = self.output.tokens.len();
                self.output.directives.push(ShaderDirective { before_token, opens_file, span, words });
            }
            "line" => self.renumber_shader(span),
            _ => {
                self.rest_of_line();
                self.error(span, "invalid preprocessing directive");
            }
        }
        true
    }

    /// Handles a shader's `#line`, whose second operand is the number of a source string instead of a file name. The
    /// log shows string 0 under the shader's own name, and any other as `source N`.
    fn renumber_shader(&mut self, directive: Span) {
        let line = self.rest_of_line();
        let line = self.read_alone(line, Self::next_expanded);
        let numbers: Vec<_> = line.iter().map(|number| number.kind.text(self.names).parse().ok()).collect();
        let here = self.file.lexer.here();
        match numbers[..] {
            [Some(line)] => self.sources.renumber(here, line, None),
            [Some(line), Some(0)] => self.sources.renumber(here, line, self.sources.own_name(here)),
            [Some(line), Some(string)] => self.sources.renumber(here, line, Some(format!("source {string}").into())),
            _ => self.error(directive, "#line takes one or two integers"),
        }
    }

    /// In a shader, refuses a change to a reserved macro, and refuses `#`, `##` and `...`, which only C has.
    pub(super) fn check_shader_macro(&mut self, name: Symbol, span: Span, written: &[Lexeme]) {
        if self.shader.is_none() {
            return;
        }
        let text = self.names.text(name);
        if text.starts_with("GL_") || matches!(text, "__LINE__" | "__FILE__" | "__VERSION__") {
            self.error(span, format!("the macro name '{text}' is reserved"));
        }
        for token in written {
            if let TokenKind::Punct(punct @ (Punct::Hash | Punct::HashHash | Punct::Ellipsis)) = token.kind {
                self.error(token.span, format!("GLSL ES has no '{}' in macros", punct.text()));
            }
        }
    }

    /// Reports something that is only a warning in C, but an error in a shader.
    pub(super) fn frown(&mut self, kind: Warning, span: Span, message: String) {
        if self.shader.is_some() { self.error(span, message) } else { self.warn(kind, span, message) }
    }
}
