//! The formats of `printf`, as both the compiler's warnings and the interpreter read them.

/// The greatest width or precision. C asks for 4095.
const MAX_FIELD: usize = 16_384;

/// A conversion specification: what follows a `%`.
pub struct Specification<'a> {
    flags: &'a [u8],
    /// The least number of bytes.
    pub width: usize,
    /// What follows the `.`.
    pub precision: Option<usize>,
    /// 1 without a vector specifier.
    pub components: usize,
    /// What the length modifier says of an integer.
    pub integer_bits: u32,
    /// The last letter.
    pub conversion: u8,
}

fn take_while<'a>(text: &mut &'a [u8], wanted: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| wanted.contains(byte)).count());
    taken
}

fn take(text: &mut &[u8], wanted: u8) -> bool {
    text.first() == Some(&wanted) && text.split_off_first().is_some()
}

/// No digits are 0.
fn number(text: &mut &[u8]) -> Option<usize> {
    let append =
        |value: usize, digit: &u8| Some(value * 10 + usize::from(digit - b'0')).filter(|&sum| sum <= MAX_FIELD);
    take_while(text, b"0123456789").iter().try_fold(0, append)
}

impl<'a> Specification<'a> {
    /// Takes a specification from the start of `text`.
    pub fn parse(text: &mut &'a [u8]) -> Option<Self> {
        Some(Self {
            flags: take_while(text, b"-+ #0"),
            width: number(text)?,
            precision: if take(text, b'.') { Some(number(text)?) } else { None },
            components: if take(text, b'v') { number(text)? } else { 1 },
            integer_bits: match take_while(text, b"hlzt") {
                b"hh" => 8,
                b"h" => 16,
                b"" | b"hl" => 32,
                b"l" | b"ll" | b"z" | b"t" => 64,
                _ => return None,
            },
            conversion: *text.split_off_first().filter(|conversion| b"diouxXfFeEgGaAcsp%".contains(conversion))?,
        })
    }

    /// Whether it has this flag.
    pub fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    /// What goes before a number.
    pub fn sign(&self, negative: bool) -> &'static str {
        match negative {
            true => "-",
            false if self.has(b'+') => "+",
            false if self.has(b' ') => " ",
            false => "",
        }
    }
}
