//! Helpers for the wording of the command's messages.

use std::ffi::OsStr;

/// Puts a number before a noun, as in `1 build` and `2 builds`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// Spells out, as in `\u{1b}`, each character that would steer a terminal or that XML cannot hold. Line feeds are kept.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' => shown.push(character),
            '\t' => shown.push(' '),
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => shown.extend(character.escape_unicode()),
            _ => shown.push(character),
        }
    }
    shown
}

/// Quotes a word for a POSIX shell. A byte that is not UTF-8 is left to `printf`, so that the line is text.
pub fn quoted(word: &OsStr) -> String {
    let mut text = String::new();
    for chunk in word.as_encoded_bytes().utf8_chunks() {
        // Only a NUL cannot be quoted, and no argument holds one.
        text += &shlex::try_quote(chunk.valid()).unwrap_or_default();
        text.extend(chunk.invalid().iter().map(|byte| format!("\"$(printf '\\{byte:o}')\"")));
    }
    if text.is_empty() { "''".into() } else { text }
}

/// Returns the first line of a text, made printable, and cut short with `…` after `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    let mut line = printable(text.lines().next().unwrap_or_default());
    if let Some((end, _)) = line.char_indices().nth(most) {
        line.replace_range(end.., "…");
    }
    line
}
