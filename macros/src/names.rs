//! Turns C's identifiers into Rust's.

use std::collections::HashSet;

use proc_macro2::{Ident, Span};

/// One of Rust's name spaces, which hands out each name once.
pub struct Namespace(HashSet<String>);

impl Namespace {
    /// `reserved` lists the names that are taken from the start, with spaces between them.
    pub fn new(reserved: &str) -> Self {
        Self(reserved.split(' ').chain(["_", "crate", "self", "Self", "super"]).map(String::from).collect())
    }

    /// Gives the name itself if Rust allows it, and as a raw identifier if it is a keyword. A name that is taken gains
    /// underscores at its end.
    pub fn claim(&mut self, name: &str) -> Ident {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || syn::parse_str::<Ident>(&format!("_{c}")).is_ok();
        let mut name: String = name.chars().map(|c| if is_allowed(c) { c } else { '_' }).collect();
        while name.is_empty() || !self.0.insert(name.clone()) {
            name.push('_');
        }
        // syn does not know that `gen` is a keyword in the 2024 edition.
        let plain = syn::parse_str::<Ident>(&name).ok().filter(|_| name != "gen");
        plain.unwrap_or_else(|| Ident::new_raw(&name, Span::call_site()))
    }
}

/// The names that a parameter cannot have in any module, because the prelude makes patterns of them.
pub const PATTERNS: &str = "Some None Ok Err";

/// Turns `add_offsets` into `AddOffsets`.
pub fn camel_case(name: &str) -> String {
    let words = name.split('_').filter_map(|word| word.split_at_checked(word.chars().next()?.len_utf8()));
    let joined: String = words.map(|(first, rest)| first.to_uppercase() + rest).collect();
    if joined.starts_with(char::is_alphabetic) { joined } else { name.into() }
}
