//! Reads the answer on one line of a profile as a [`Value`].

use std::collections::BTreeSet;

use clrig::raw::sys::*;
use clrig_compiler::target::Version;

use super::model::{MAX_SUB_GROUP_SIZE, Value};
use super::queries::{self, AdoptionRule};
use super::{extension_queries, spelling};

#[derive(Clone, Copy)]
pub(super) struct AnswerText<'a> {
    pub text: &'a str,
    /// Whether the line lacks the prefix that `clinfo` prints. Such a line is read more strictly: an unknown word from
    /// a driver is probably real, but one from a person is probably a typing mistake.
    pub is_by_hand: bool,
}

impl<'a> AnswerText<'a> {
    /// Reads the answer as the same type as `ours`, which is the default device's answer. On failure it gives the part
    /// of the text that cannot be read.
    pub fn value(self, query: cl_device_info, ours: &Value, rule: AdoptionRule) -> Result<Value, &'a str> {
        match ours {
            Value::Text(ours) if query == CL_DEVICE_EXTENSIONS => self.extensions(ours).map(Value::Text),
            _ => self.whole(query, ours, rule).ok_or(self.text),
        }
    }

    fn whole(self, query: cl_device_info, ours: &Value, rule: AdoptionRule) -> Option<Value> {
        let within = |text: &str, ours: u64| match (rule, self.number(text)?) {
            (AdoptionRule::Positive, 0) => None,
            (AdoptionRule::Subset, theirs) => Some(theirs & ours),
            (_, theirs) => Some(theirs),
        };
        let size = |text: &str, ours: usize| within(text, ours as u64)?.try_into().ok();
        let text = self.text;
        Some(match ours {
            // An empty list of flags means 0, even on a line that was written by hand.
            &Value::Ulong(ours) if rule == AdoptionRule::Subset => Value::Ulong(within(text, ours)?),
            Value::Uint(_) | Value::Ulong(_) | Value::Size(_) if text.is_empty() && self.is_by_hand => return None,
            &Value::Uint(ours) => Value::Uint(within(text, ours.into())?.try_into().ok()?),
            &Value::Ulong(ours) => Value::Ulong(within(text, ours)?),
            &Value::Size(ours) => Value::Size(size(text, ours)?),
            Value::Sizes(_) if query == CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
                let sizes = text.split([' ', ',']).filter(|word| !word.is_empty()).map(|word| size(word, 0));
                let is_simulated = |size: &usize| size.is_power_of_two() && *size <= MAX_SUB_GROUP_SIZE;
                let sizes: BTreeSet<_> = sizes.map(|size| size.filter(is_simulated)).collect::<Option<_>>()?;
                (!sizes.is_empty()).then(|| Value::Sizes(sizes.into_iter().collect()))?
            }
            Value::Sizes(ours) => {
                let mut theirs = text.split_whitespace();
                Value::Sizes(ours.iter().map(|&ours| size(theirs.next()?, ours)).collect::<Option<_>>()?)
            }
            Value::Text(_) => {
                let is_valid = match query {
                    CL_DEVICE_VERSION | CL_DEVICE_OPENCL_C_VERSION => version(text).is_some(),
                    CL_DEVICE_PROFILE => !self.is_by_hand || matches!(text, "FULL_PROFILE" | "EMBEDDED_PROFILE"),
                    _ => true,
                };
                (is_valid && !text.contains('\0')).then(|| Value::Text(text.into()))?
            }
            Value::Names(_) => Value::Names(self.names()?),
            Value::Texts(_) => return None,
            Value::Bytes(_) => Value::Bytes(extension_queries::read_bytes(query, text)?),
        })
    }

    /// Reads a number such as `64`, `0x10de` or `CL_A | CL_B`.
    pub fn number(self, text: &str) -> Option<u64> {
        let unknown = |name| spelling::may_be_a_constant(name, self.is_by_hand).then_some(0);
        let term = |term| match str::strip_prefix(term, "0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => term.parse().ok().or_else(|| queries::constant(term)).or_else(|| unknown(term)),
        };
        text.split('|').map(str::trim).filter(|part| !part.is_empty()).try_fold(0, |all, part| Some(all | term(part)?))
    }

    /// Reads a list of names with versions, such as `OpenCL C:0x400000 OpenCL C:0x401000`.
    fn names(self) -> Option<Vec<(String, cl_version)>> {
        let mut names = Vec::new();
        let mut text = self.text;
        while !text.is_empty() {
            let (name, rest) = text.split_once(':')?;
            let version;
            (version, text) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            let name = Some(name.trim()).filter(|name| !name.starts_with("__") || spelling::is_identifier(name))?;
            names.push((name.to_owned(), self.number(version)?.try_into().ok()?));
        }
        Some(names)
    }

    /// Reads names that have spaces, commas or semicolons between them, and fails on a likely misspelling of one of the
    /// `simulated` extensions.
    fn extensions(self, simulated: &str) -> Result<String, &'a str> {
        let names = self.text.split(|next: char| next.is_whitespace() || matches!(next, ',' | ';'));
        let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        let is_slip = |name: &str| {
            (self.is_by_hand && !spelling::is_identifier(name)) || spelling::is_misspelt_extension(name, simulated)
        };
        names.iter().find(|name| is_slip(name)).map_or_else(|| Ok(names.join(" ")), |slip| Err(*slip))
    }
}

/// Reads the version in a text such as `OpenCL 3.0 CUDA` or `OpenCL C 1.2`.
pub(super) fn version(answer: &str) -> Option<Version> {
    match answer.strip_prefix("OpenCL")?.trim_start_matches([' ', 'C']).as_bytes() {
        [major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9', ..] => {
            Some(Version(u32::from(major - b'0') * 100 + u32::from(minor - b'0') * 10))
        }
        _ => None,
    }
}
