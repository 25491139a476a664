//! A translation unit as the host hands it over. Its names, texts and options are [decoded](text::decode).

use std::sync::Arc;

use crate::text;

/// A file that `#include` can name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The name of an embedded header, or the path at which a file was found.
    pub name: Arc<str>,
    /// The contents of the file.
    pub text: Arc<str>,
}

/// A module in SPIR-V.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Il {
    /// The module, as the host gave it.
    pub bytes: Arc<[u8]>,
    /// The `SpecId` and the bits of each specialisation constant that the host has set.
    pub specialisations: Vec<(u32, u64)>,
}

/// All that is needed to compile one source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// What diagnostics and findings call the source. If it is a path, `#include` searches its folder.
    pub name: Arc<str>,
    /// The source.
    pub source: Arc<str>,
    /// The build or compile options, as given.
    pub options: String,
    /// The embedded headers. Preprocessing adds each file that it reads.
    pub headers: Vec<Header>,
    /// Whether `headers` holds every file that the source includes, so that the disk is left alone.
    /// Preprocessing sets it.
    pub self_contained: bool,
    /// The module, if the unit is SPIR-V. It then has no source and no headers.
    pub il: Option<Il>,
}

impl Unit {
    /// A source with no embedded headers.
    pub fn new(source: &[u8], options: &str) -> Self {
        Self {
            name: "<source>".into(),
            source: text::decode(source).into(),
            options: options.into(),
            headers: Vec::new(),
            self_contained: false,
            il: None,
        }
    }

    /// Adds an embedded header. Of two with one name, the first counts.
    pub fn add_header(&mut self, name: &str, bytes: &[u8]) {
        self.headers.push(Header { name: name.into(), text: text::decode(bytes).into() });
    }
}
