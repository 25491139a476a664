//! Lists the directives of a file, in all the branches of its conditionals, without carrying any of them out.

use super::lexer::Lexer;
use crate::front::common::token::Names;
use std::ops::Range;
use std::sync::Arc;

pub(super) struct Directive {
    /// The text after the `#`, up to the end of the line.
    pub range: Range<usize>,
    /// The number of the line that follows.
    pub next_line: usize,
    /// The tokens. A header's name, with its quotes or brackets, is one.
    pub words: Vec<String>,
}

pub(super) struct Outline {
    pub directives: Vec<Directive>,
    /// The macro of an include guard around the whole file, whose ends are then the first and the last directive.
    pub guard: Option<String>,
    pub has_pragma_once: bool,
}

impl Directive {
    pub fn name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn opens_conditional(&self) -> bool {
        matches!(self.name(), "if" | "ifdef" | "ifndef")
    }

    pub fn ends_branch(&self) -> bool {
        matches!(self.name(), "elif" | "elifdef" | "elifndef" | "else" | "endif")
    }

    pub fn is_pragma_once(&self) -> bool {
        self.words == ["pragma", "once"]
    }
}

impl Outline {
    pub fn of(text: &Arc<str>) -> Self {
        let (mut lexer, mut names) = (Lexer::new(text.clone(), 0), Names::default());
        let (mut directives, mut counted, mut next_line, mut has_loose_ends) = (Vec::new(), 0, 2, false);
        while lexer.seek_token() {
            if !lexer.take_directive_start() {
                has_loose_ends |= directives.is_empty();
                if !lexer.seek_directive() {
                    has_loose_ends = true;
                    break;
                }
            }
            let (start, mut words) = (lexer.offset(), Vec::<String>::new());
            while let Some(token) = lexer.next_in_line(&mut names) {
                words.push(token.kind.text(&names).into());
                if words == ["include"] || words.iter().nth_back(1).is_some_and(|word| word == "__has_include") {
                    words.extend(lexer.take_angled_name().map(|name| format!("<{name}>")));
                }
            }
            let passed = &text[counted..lexer.offset()];
            next_line += passed.matches(['\n', '\r']).count() - passed.matches("\r\n").count();
            counted = lexer.offset();
            directives.push(Directive { range: start..counted, next_line, words });
        }
        let guard = guard(&directives).filter(|_| !has_loose_ends).cloned();
        Self { guard, has_pragma_once: directives.iter().any(Directive::is_pragma_once), directives }
    }
}

fn guard(directives: &[Directive]) -> Option<&String> {
    let [test, definition, inner @ .., _] = directives else { return None };
    let words: Vec<_> = test.words.iter().map(String::as_str).filter(|word| !["(", ")"].contains(word)).collect();
    let (["ifndef", tested] | ["if", "!", "defined", tested]) = words[..] else { return None };
    let mut depth = 0;
    let stays_open = inner.iter().all(|directive| {
        let is_inner = depth > 0 || !directive.ends_branch();
        depth += i32::from(directive.opens_conditional()) - i32::from(directive.name() == "endif");
        is_inner
    });
    definition.words.get(1).filter(|name| stays_open && definition.name() == "define" && *name == tested)
}
