//! Cuts text into preprocessing tokens. This is C's translation phases 1 to 3, so it also deals with trigraphs,
//! comments and line splices (a backslash at the end of a line).

use crate::front::common::token::{Names, Punct, TokenKind};
use crate::source::Span;
use crate::warning::Warning;
use std::borrow::Cow;
use std::sync::Arc;

/// A token, with the further facts that only the preprocessor needs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lexeme {
    pub kind: TokenKind,
    pub span: Span,
    pub after_space: bool,
    /// Whether the name was met inside the expansion of its own macro, in which case C never expands it.
    pub painted: bool,
}

impl Lexeme {
    pub fn is(&self, punct: Punct) -> bool {
        matches!(self.kind, TokenKind::Punct(own) if own == punct)
    }
}

/// A token's kind before its text is interned. Lines that a conditional skips are only scanned this far.
#[derive(Clone, Copy)]
enum Class {
    Identifier,
    Number,
    Quoted(u8),
    Punct(Punct),
    Stray,
}

/// The byte that `peek` gives at the end of the text. It never occurs in UTF-8.
const END: u8 = 0xff;

pub(super) struct Lexer {
    text: Arc<str>,
    /// The position of the first byte in the source map, or 0 for text that is not in it.
    base: u32,
    at: usize,
    at_line_start: bool,
    after_space: bool,
    /// Whether a splice or a trigraph may lie in the current token.
    dirty: bool,
    /// The start of a block comment that was still open when the text ended.
    pub open_comment: Option<Span>,
    /// The first warning about the text that has not been reported yet.
    pub remark: Option<(Warning, Span, &'static str)>,
}

impl Lexer {
    pub fn new(text: Arc<str>, base: u32) -> Self {
        Self {
            text,
            base,
            at: 0,
            at_line_start: true,
            after_space: false,
            dirty: false,
            open_comment: None,
            remark: None,
        }
    }

    /// Returns the tokens of one line of text that belongs to no file, such as the body of a predefined macro.
    pub fn tokenize(text: &str, names: &mut Names) -> Vec<Lexeme> {
        Self::new(text.into(), 0).rest_of_line(names)
    }

    fn span_from(&self, start: usize) -> Span {
        if self.base == 0 { Span::default() } else { Span::new(self.base + start as u32, self.base + self.at as u32) }
    }

    /// Returns an empty span at the current position.
    pub fn here(&self) -> Span {
        self.span_from(self.at)
    }

    /// Returns the current position as an offset into the text.
    pub fn offset(&self) -> usize {
        self.at
    }

    /// Returns the byte at `at`, with trigraphs replaced and line splices skipped, and the offset just past it.
    #[inline]
    fn peek_at(&self, at: usize) -> (u8, usize) {
        match self.text.as_bytes().get(at) {
            Some(b'\\' | b'?') => self.peek_past_splices(at),
            Some(&byte) => (byte, at + 1),
            None => (END, at),
        }
    }

    #[cold]
    fn peek_past_splices(&self, mut at: usize) -> (u8, usize) {
        let bytes = self.text.as_bytes();
        while at < bytes.len() {
            let (byte, next) = match bytes[at] {
                b'?' => trigraph(&bytes[at..]).map_or((b'?', at + 1), |byte| (byte, at + 3)),
                byte => (byte, at + 1),
            };
            if byte != b'\\' {
                return (byte, next);
            }
            let line_end = next + bytes[next..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            at = match bytes[line_end..] {
                [b'\r', b'\n', ..] => line_end + 2,
                [b'\r' | b'\n', ..] => line_end + 1,
                _ => return (byte, next),
            };
        }
        (END, at)
    }

    fn peek(&self) -> u8 {
        self.peek_at(self.at).0
    }

    fn take_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let (byte, next) = self.peek_at(self.at);
        if byte == END || !wanted(byte) {
            return None;
        }
        self.dirty |= next != self.at + 1;
        self.at = next;
        Some(byte)
    }

    /// Notes a warning if the text that is about to be skipped, up to `next`, begins with a line splice that has white
    /// space after its backslash.
    fn check_splice(&mut self, next: usize) {
        if next > self.at + 2 && matches!(self.text.as_bytes()[self.at..], [b'\\', b' ' | b'\t', ..]) {
            let message = "backslash and newline separated by space";
            self.remark.get_or_insert((Warning::BackslashNewlineEscape, self.here(), message));
        }
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) {
        loop {
            // Most of any source passes through this inner loop, which stays quick in a debug build.
            let bytes = self.text.as_bytes();
            while self.at < bytes.len() && !matches!(bytes[self.at], b'\\' | b'?') && wanted(bytes[self.at]) {
                self.at += 1;
            }
            if self.take_if(&wanted).is_none() {
                return;
            }
        }
    }

    /// Takes `wanted` if all of it comes next, and otherwise takes nothing.
    fn take(&mut self, wanted: &str) -> bool {
        let start = self.at;
        let found = wanted.bytes().all(|wanted| self.take_if(|byte| byte == wanted).is_some());
        if !found {
            self.at = start;
        }
        found
    }

    /// Takes the next character if it is outside ASCII and is `wanted`.
    fn take_wide_if(&mut self, wanted: impl Fn(char) -> bool) -> bool {
        let (byte, next) = self.peek_at(self.at);
        if byte.is_ascii() || byte == END {
            return false;
        }
        let Some(character) = self.text[next - 1..].chars().next().filter(|&wide| wanted(wide)) else { return false };
        self.dirty |= next != self.at + 1;
        self.at = next - 1 + character.len_utf8();
        true
    }

    /// Skips white space and comments, and says whether the line has another token.
    #[inline]
    fn skip_space(&mut self) -> bool {
        if self.text.as_bytes().get(self.at) == Some(&b' ') {
            (self.at, self.after_space) = (self.at + 1, true);
        }
        matches!(self.text.as_bytes().get(self.at), Some(b'!'..=b'.' | b'0'..=b'>' | b'@'..=b'[' | b']'..=b'~'))
            || self.skip_any_space()
    }

    fn skip_any_space(&mut self) -> bool {
        loop {
            let (byte, next) = self.peek_at(self.at);
            self.check_splice(next);
            match byte {
                b'\n' | b'\r' | END => return false,
                b' ' | b'\t' | 0 | 0xb | 0xc => self.at = next,
                b'/' if self.take("//") => self.take_while(|byte| !matches!(byte, b'\n' | b'\r')),
                b'/' if self.take("/*") => self.skip_block_comment(next - 1),
                0x80.. if self.take_wide_if(|wide| wide.is_whitespace() || wide == '\u{feff}') => {}
                _ => return true,
            }
            self.after_space = true;
        }
    }

    fn skip_block_comment(&mut self, start: usize) {
        let opening = self.span_from(start);
        while let Some(offset) = self.text[self.at..].find('*') {
            self.at += offset + 1;
            let is_opening = offset > 0 && self.text.as_bytes()[self.at - 2] == b'/';
            if self.take("/") {
                return;
            }
            if is_opening {
                self.remark.get_or_insert((Warning::Comment, self.span_from(self.at - 2), "'/*' within block comment"));
            }
        }
        self.at = self.text.len();
        self.open_comment = Some(opening);
    }

    /// Moves to the next token on any line, and says whether there is one.
    pub fn seek_token(&mut self) -> bool {
        while !self.skip_space() {
            if self.take_if(|_| true).is_none() {
                return false;
            }
            (self.at_line_start, self.after_space) = (true, true);
        }
        true
    }

    /// Whether the next token, on any line, is `(`.
    pub fn sees_parenthesis(&mut self) -> bool {
        self.seek_token() && self.peek() == b'('
    }

    /// Takes the `#` that starts a directive, if one comes next. It must be called just after `seek_token`.
    pub fn take_directive_start(&mut self) -> bool {
        std::mem::take(&mut self.at_line_start) && (self.take("#") || self.take("%:"))
    }

    /// Moves past the `#` of the next directive, and says whether there is one.
    pub fn seek_directive(&mut self) -> bool {
        loop {
            while self.skip_space() {
                self.scan();
            }
            if !self.seek_token() {
                return false;
            }
            if self.take_directive_start() {
                return true;
            }
        }
    }

    /// Returns the next token of the current line, or `None` at the line's end.
    pub fn next_in_line(&mut self, names: &mut Names) -> Option<Lexeme> {
        if !self.skip_space() {
            return None;
        }
        let start = self.at;
        self.dirty = false;
        let kind = match self.scan() {
            Class::Punct(punct) => TokenKind::Punct(punct),
            Class::Identifier => TokenKind::Identifier(names.intern(&self.spelling(start))),
            Class::Number => TokenKind::Number(names.intern(&self.spelling(start))),
            Class::Quoted(b'"') => TokenKind::String(names.intern(&self.spelling(start))),
            Class::Quoted(_) => TokenKind::Character(names.intern(&self.spelling(start))),
            Class::Stray => TokenKind::Stray(names.intern(&self.spelling(start))),
        };
        let after_space = std::mem::take(&mut self.after_space);
        Some(Lexeme { kind, span: self.span_from(start), after_space, painted: false })
    }

    pub fn rest_of_line(&mut self, names: &mut Names) -> Vec<Lexeme> {
        std::iter::from_fn(|| self.next_in_line(names)).collect()
    }

    /// Takes a header name of the form `<name>`, and returns the name. Nothing inside it starts a comment or a string.
    pub fn take_angled_name(&mut self) -> Option<String> {
        if !self.skip_space() || self.peek() != b'<' {
            return None;
        }
        let start = self.at;
        self.take_while(|byte| !matches!(byte, b'>' | b'\n' | b'\r'));
        let name = self.spelling(start)[1..].to_owned();
        if self.take(">") {
            return Some(name);
        }
        self.at = start;
        None
    }

    fn spelling(&self, start: usize) -> Cow<'_, str> {
        if !self.dirty {
            return self.text[start..self.at].into();
        }
        let steps =
            std::iter::successors(Some(self.peek_at(start)), |&(_, at)| (at < self.at).then(|| self.peek_at(at)));
        String::from_utf8_lossy(&steps.map(|(byte, _)| byte).collect::<Vec<_>>()).into_owned().into()
    }

    fn scan(&mut self) -> Class {
        match self.take_if(|byte| byte.is_ascii()).unwrap_or(END) {
            END if self.take_wide_if(|wide| !wide.is_alphabetic()) => Class::Stray,
            END if self.take_wide_if(|_| true) => self.identifier(),
            b'L' if matches!(self.peek(), b'"' | b'\'') => self.scan(),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => self.identifier(),
            b'0'..=b'9' => self.number(),
            b'.' if self.peek().is_ascii_digit() => self.number(),
            quote @ (b'"' | b'\'') => self.quoted(quote),
            first => {
                let found = punctuators(first).iter().find(|(rest, _)| rest.is_empty() || self.take(rest));
                found.map_or(Class::Stray, |&(_, punct)| Class::Punct(punct))
            }
        }
    }

    fn identifier(&mut self) -> Class {
        loop {
            self.take_while(continues_identifier);
            if !self.take_wide_if(char::is_alphanumeric) {
                return Class::Identifier;
            }
        }
    }

    fn number(&mut self) -> Class {
        while let Some(byte) = self.take_if(|byte| continues_identifier(byte) || byte == b'.') {
            if matches!(byte, b'e' | b'E' | b'p' | b'P') {
                self.take_if(|sign| matches!(sign, b'+' | b'-'));
            }
        }
        Class::Number
    }

    fn quoted(&mut self, quote: u8) -> Class {
        let in_line = |byte| !matches!(byte, b'\n' | b'\r');
        while let Some(byte) = self.take_if(in_line) {
            if byte == quote {
                return Class::Quoted(quote);
            }
            if byte == b'\\' {
                self.take_if(in_line);
            }
        }
        Class::Stray
    }
}

fn continues_identifier(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$')
}

fn trigraph(bytes: &[u8]) -> Option<u8> {
    let [b'?', b'?', last, ..] = bytes else { return None };
    b"=(/)'<!>-".iter().position(|known| known == last).map(|index| b"#[\\]^{|}~"[index])
}

/// Lists the punctuators that begin with `first`, the longest first. Each comes with the rest of its spelling.
fn punctuators(first: u8) -> &'static [(&'static str, Punct)] {
    use Punct::*;
    match first {
        b'(' => &[("", LeftParen)],
        b')' => &[("", RightParen)],
        b'[' => &[("", LeftBracket)],
        b']' => &[("", RightBracket)],
        b'{' => &[("", LeftBrace)],
        b'}' => &[("", RightBrace)],
        b',' => &[("", Comma)],
        b';' => &[("", Semicolon)],
        b'?' => &[("", Question)],
        b'~' => &[("", Tilde)],
        b'.' => &[("..", Ellipsis), ("", Dot)],
        b':' => &[(">", RightBracket), ("", Colon)],
        b'#' => &[("#", HashHash), ("", Hash)],
        b'=' => &[("=", EqualEqual), ("", Equal)],
        b'!' => &[("=", BangEqual), ("", Bang)],
        b'*' => &[("=", StarEqual), ("", Star)],
        b'/' => &[("=", SlashEqual), ("", Slash)],
        b'^' => &[("=", CaretEqual), ("", Caret)],
        b'+' => &[("+", PlusPlus), ("=", PlusEqual), ("", Plus)],
        b'-' => &[("-", MinusMinus), ("=", MinusEqual), (">", Arrow), ("", Minus)],
        b'&' => &[("&", AmpAmp), ("=", AmpEqual), ("", Amp)],
        b'|' => &[("|", PipePipe), ("=", PipeEqual), ("", Pipe)],
        b'%' => &[(":%:", HashHash), (":", Hash), (">", RightBrace), ("=", PercentEqual), ("", Percent)],
        b'>' => &[(">=", ShiftRightEqual), (">", ShiftRight), ("=", GreaterEqual), ("", Greater)],
        b'<' => &[
            ("<=", ShiftLeftEqual),
            ("<", ShiftLeft),
            ("=", LessEqual),
            (":", LeftBracket),
            ("%", LeftBrace),
            ("", Less),
        ],
        _ => &[],
    }
}

/// Returns the tokens as they were written, with one space wherever there was white space between them.
pub(super) fn spell(tokens: &[Lexeme], names: &Names) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.after_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.kind.text(names));
    }
    text
}

/// Returns the text between the quotes of a string literal.
pub(super) fn unquote(literal: &str) -> &str {
    &literal.trim_start_matches('L')[1..literal.trim_start_matches('L').len() - 1]
}
