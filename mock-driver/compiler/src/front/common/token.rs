//! Tokens, and the interned text that they refer to.

use crate::source::Span;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::Arc;

/// A piece of text held by [`Names`]. Equal text gives equal symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

impl Symbol {
    /// Symbols are numbered densely in order of first appearance, so a `Vec` serves as a map.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The spellings of identifiers and literals.
#[derive(Clone, Debug)]
pub struct Names {
    symbols: FxHashMap<Arc<str>, Symbol>,
    texts: Vec<Arc<str>>,
}

impl Default for Names {
    /// Makes room for the names of a small kernel.
    fn default() -> Self {
        Self { symbols: FxHashMap::with_capacity_and_hasher(28, FxBuildHasher), texts: Vec::with_capacity(28) }
    }
}

impl Names {
    /// The symbol for `text`.
    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(&symbol) = self.symbols.get(text) {
            return symbol;
        }
        let symbol = Symbol(self.texts.len() as u32);
        let text = Arc::<str>::from(text);
        self.texts.push(text.clone());
        self.symbols.insert(text, symbol);
        symbol
    }

    /// The text of `symbol`.
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.index()]
    }

    /// How many symbols there are.
    pub fn count(&self) -> usize {
        self.texts.len()
    }
}

macro_rules! punctuators {
    ($($name:ident $text:literal)*) => {
        /// A punctuator. A digraph is the punctuator that it stands for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Punct {
            $(#[doc = concat!("`", $text, "`")] $name,)*
        }

        impl Punct {
            /// How it is written.
            pub fn text(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

punctuators! {
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Semicolon ";" Colon ":" Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" PlusPlus "++" MinusMinus "--"
    Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!" AmpAmp "&&" PipePipe "||" ShiftLeft "<<" ShiftRight ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
    Equal "=" PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%="
    AmpEqual "&=" PipeEqual "|=" CaretEqual "^=" ShiftLeftEqual "<<=" ShiftRightEqual ">>="
    Hash "#" HashHash "##"
}

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Identifier(Symbol),
    /// A preprocessing number as it is spelt. `literal::number` gives its value.
    Number(Symbol),
    /// A character constant as it is spelt. `literal::character` gives its value.
    Character(Symbol),
    /// A string literal as it is spelt. `literal::string` gives its bytes. Adjacent literals are separate tokens.
    String(Symbol),
    /// A punctuator.
    Punct(Punct),
    /// Text that is not a token of C. The preprocessor reports it as an error, so a parser never sees one.
    Stray(Symbol),
    /// The end of the input.
    End,
}

/// A token, with its place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// What kind of token it is, with its spelling.
    pub kind: TokenKind,
    /// Where it stands in the source.
    pub span: Span,
}

impl TokenKind {
    /// How the token is written.
    pub fn text(self, names: &Names) -> &str {
        match self {
            Self::Identifier(text)
            | Self::Number(text)
            | Self::Character(text)
            | Self::String(text)
            | Self::Stray(text) => names.text(text),
            Self::Punct(punct) => punct.text(),
            Self::End => "",
        }
    }
}
