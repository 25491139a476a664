//! Parses an expression of C that has no side effects.

use clrig_compiler::ir::{Scalar, float_bits};

use super::types::Type;

/// The limits keep the recursion of the parser and of the evaluator shallow.
const MOST_TOKENS: usize = 256;
const MOST_NESTING: usize = 48;

/// A sign comes before those that it begins with.
const SIGNS: [&str; 32] = [
    "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">",
    "(", ")", "[", "]", ".", "?", ":", "@", "=", ",", ";",
];

/// The binary operators, from those that bind least. As in gdb, `@` comes between the shifts and addition.
const LEVELS: [&[&str]; 11] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["@"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Debug)]
pub enum Expression {
    Literal(Scalar, u64),
    Name(String),
    Call(String, Option<Box<Self>>),
    Unary(String, Box<Self>),
    Binary(String, Box<Self>, Box<Self>),
    Choice(Box<Self>, Box<Self>, Box<Self>),
    Index(Box<Self>, Box<Self>),
    Member(Box<Self>, String),
    Cast(Type, Box<Self>),
    SizeOf(Type),
}

type Parsed = Result<Box<Expression>, String>;

pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser { tokens: tokens(text)?, next: 0, nesting: 0 };
    let expression = parser.choice()?;
    match parser.peek() {
        "" => Ok(expression),
        "=" => Err("a replay cannot be changed, so nothing can be assigned; to compare, write `==`".into()),
        _ => Err(parser.expected("an operator")),
    }
}

/// An expression that is parsed once, to be tested in many work-items.
#[derive(Debug)]
pub struct Condition {
    /// The expression, as it was given.
    pub text: String,
    pub(super) tree: Box<Expression>,
}

impl Condition {
    pub fn parse(text: String) -> Result<Self, String> {
        Ok(Self { tree: parse(&text)?, text })
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

fn is_number(token: &str) -> bool {
    token.strip_prefix('.').unwrap_or(token).starts_with(|first: char| first.is_ascii_digit())
}

fn tokens(text: &str) -> Result<Vec<&str>, String> {
    let (mut rest, mut tokens) = (text.trim_start(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let length = if is_number(rest) {
            let is_exponent = |at: usize| rest[..at].ends_with(['e', 'E']) && !rest.starts_with("0x");
            let is_part = |at, it| is_word(it) || it == '.' || (matches!(it, '+' | '-') && is_exponent(at));
            rest.char_indices().find(|&(at, it)| !is_part(at, it)).map_or(rest.len(), |(at, _)| at)
        } else if is_name(rest) {
            rest.find(|it| !is_word(it)).unwrap_or(rest.len())
        } else if first == '\'' {
            rest[1..].find('\'').ok_or("a character lacks its closing quote")? + 2
        } else {
            let sign = SIGNS.iter().find(|sign| rest.starts_with(**sign));
            sign.ok_or_else(|| format!("`{}` cannot be part of an expression", first.escape_debug()))?.len()
        };
        if tokens.len() == MOST_TOKENS {
            return Err(format!("the expression has more than {MOST_TOKENS} tokens"));
        }
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn character(token: &str) -> Option<(Scalar, u64)> {
    let code = match token.trim_matches('\'').as_bytes() {
        br"\n" => b'\n',
        br"\t" => b'\t',
        br"\0" => 0,
        br"\\" => b'\\',
        &[code] => code,
        _ => return None,
    };
    Some((Scalar::I32, code.into()))
}

fn number(token: &str) -> Option<(Scalar, u64)> {
    let token = token.to_ascii_lowercase();
    if !token.starts_with("0x") && token.contains(['.', 'e']) {
        let (digits, scalar) = match (token.strip_suffix('f'), token.strip_suffix('h')) {
            (Some(digits), _) => (digits, Scalar::F32),
            (_, Some(digits)) => (digits, Scalar::F16),
            _ => (&*token, Scalar::F64),
        };
        return Some((scalar, float_bits(digits.parse().ok()?, scalar)));
    }
    let digits = token.trim_end_matches(['u', 'l']);
    let (is_unsigned, is_long) = (token.contains('u'), token.contains('l'));
    let (digits, radix) = match (digits.strip_prefix("0x"), digits.strip_prefix("0b")) {
        (Some(digits), _) => (digits, 16),
        (_, Some(digits)) => (digits, 2),
        _ => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let suits = |scalar: &Scalar| {
        let has_sign = if scalar.is_signed() { !is_unsigned } else { is_unsigned || radix != 10 };
        has_sign && (!is_long || scalar.size() == 8) && scalar.wrapped(value.into()) == value.into()
    };
    Some(([Scalar::I32, Scalar::U32, Scalar::I64].into_iter().find(suits).unwrap_or(Scalar::U64), value))
}

struct Parser<'t> {
    tokens: Vec<&'t str>,
    next: usize,
    nesting: usize,
}

impl<'t> Parser<'t> {
    /// Returns the next token, which is empty at the end.
    fn peek(&self) -> &'t str {
        self.tokens.get(self.next).copied().unwrap_or_default()
    }

    fn take_if(&mut self, suits: impl Fn(&str) -> bool) -> Option<&'t str> {
        Some(self.peek()).filter(|token| suits(token)).inspect(|_| self.next += 1)
    }

    fn take(&mut self, sign: &str) -> bool {
        self.take_if(|token| token == sign).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.peek() {
            "" => format!("expected {what} at the end of the expression"),
            token => format!("expected {what}, but found `{token}`"),
        }
    }

    fn expect(&mut self, sign: &str) -> Result<(), String> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn choice(&mut self) -> Parsed {
        let condition = self.binary(0)?;
        if !self.take("?") {
            return Ok(condition);
        }
        let then = self.choice()?;
        self.expect(":")?;
        Ok(Expression::Choice(condition, then, self.choice()?).into())
    }

    fn binary(&mut self, lowest: usize) -> Parsed {
        let mut left = self.unary()?;
        while let Some(level) = (lowest..LEVELS.len()).find(|&level| LEVELS[level].contains(&self.peek())) {
            let operator = self.peek();
            self.next += 1;
            left = Expression::Binary(operator.into(), left, self.binary(level + 1)?).into();
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        self.nesting += 1;
        if self.nesting > MOST_NESTING {
            return Err(format!("the expression is nested more than {MOST_NESTING} deep"));
        }
        let operator = self.take_if(|token| matches!(token, "-" | "+" | "!" | "~" | "*" | "&" | "sizeof"));
        let expression = match operator {
            Some("sizeof") => match self.bracketed_type() {
                Some(ty) => Expression::SizeOf(ty).into(),
                None => Expression::Unary("sizeof".into(), self.unary()?).into(),
            },
            Some(operator) => Expression::Unary(operator.into(), self.unary()?).into(),
            None => match self.bracketed_type() {
                Some(ty) => Expression::Cast(ty, self.unary()?).into(),
                None => self.postfix()?,
            },
        };
        self.nesting -= 1;
        Ok(expression)
    }

    /// Takes a type in brackets, such as `(global unsigned int *)`, if one comes next.
    fn bracketed_type(&mut self) -> Option<Type> {
        let rest = self.tokens[self.next..].strip_prefix(&["("])?;
        let within = &rest[..rest.iter().position(|&token| token == ")")?];
        let qualifiers = ["const", "volatile", "global", "local", "constant", "private", "generic"];
        let is_qualifier = |word: &&str| qualifiers.contains(&word.strip_prefix("__").unwrap_or(word));
        let words = Vec::from_iter(within.iter().copied().filter(|word| !is_qualifier(word)));
        let stars = words.iter().rev().take_while(|&&word| word == "*").count();
        let base = match words[..words.len() - stars] {
            ["unsigned"] => Type::called("uint"),
            ["unsigned", name] => Type::called(&format!("u{name}")),
            ["signed", name] | [name] => Type::called(name),
            _ => None,
        }?;
        self.next += within.len() + 2;
        Some((0..stars).fold(base, |ty, _| ty.pointer()))
    }

    fn postfix(&mut self) -> Parsed {
        let mut base = self.primary()?;
        while let Some(sign) = self.take_if(|token| matches!(token, "[" | "." | "->")) {
            if sign == "[" {
                base = Expression::Index(base, self.choice()?).into();
                self.expect("]")?;
                continue;
            }
            let record = if sign == "->" { Expression::Unary("*".into(), base).into() } else { base };
            let name = self.take_if(is_name).ok_or_else(|| self.expected("the name of a member"))?;
            base = Expression::Member(record, name.into()).into();
        }
        Ok(base)
    }

    fn primary(&mut self) -> Parsed {
        if self.take("(") {
            let within = self.choice()?;
            return self.expect(")").map(|()| within);
        }
        if let Some(token) = self.take_if(|token| is_number(token) || token.starts_with('\'')) {
            let literal = if is_number(token) { number(token) } else { character(token) };
            let (scalar, bits) = literal.ok_or_else(|| format!("`{token}` is not a valid constant"))?;
            return Ok(Expression::Literal(scalar, bits).into());
        }
        let name = self.take_if(is_name).ok_or_else(|| self.expected("a value"))?;
        if !self.take("(") {
            return Ok(Expression::Name(name.into()).into());
        }
        let argument = if self.peek() == ")" { None } else { Some(self.choice()?) };
        self.expect(")")?;
        Ok(Expression::Call(name.into(), argument).into())
    }
}
