//! Reading the output of `clinfo --raw`.

use std::collections::BTreeMap;

use clrig::raw::sys::*;
use clrig_compiler::target::Version;

use super::error::ProfileError;
use super::queries::{self, Rule};
use crate::core::profile::{Profile, Value};

const MAX_DEVICES: usize = 256;

/// What one device answered, within what the simulator can do.
pub(super) struct Report {
    /// The line of its name.
    line: usize,
    pub values: BTreeMap<cl_device_info, Value>,
}

/// Each device of the text, of which there is at least one.
///
/// A device starts at its name, because the prefixes of two platforms may be the same. Other lines are passed over:
/// drivers and loaders print warnings and build logs among them.
pub(super) fn parse(text: &str) -> Result<Vec<Report>, ProfileError> {
    let (standard, mut reports, mut first_foreign) = (Profile::standard(), Vec::new(), None);
    for (line, content) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let (key, answer) = split(content);
        if !(key.is_empty() || key.starts_with("CL_") || key.starts_with('#')) {
            first_foreign.get_or_insert(line);
        }
        if key == "CL_DEVICE_NAME" {
            if reports.len() == MAX_DEVICES {
                return Err(ProfileError::malformed(line, format!("there are more than {MAX_DEVICES} devices")));
            }
            reports.push(Report { line, values: BTreeMap::new() });
        }
        let Some((report, (query, rule))) = reports.last_mut().zip(queries::query(key)) else { continue };
        // A query that failed is shown as `<where: what : error -30>`.
        let Some(ours) = standard.value(query).filter(|_| !answer.starts_with('<')) else { continue };
        let invalid = || ProfileError::malformed(line, format!("`{answer:.80}` is not a value of {key}"));
        report.values.insert(query, value(query, answer, ours, rule).ok_or_else(invalid)?);
    }
    if reports.is_empty() {
        return Err(match first_foreign {
            Some(line) => ProfileError::malformed(line, "this is not the output of `clinfo --raw`"),
            None => ProfileError::malformed(text.lines().count().max(1), "the text ends without a CL_DEVICE_NAME"),
        });
    }
    reports.iter().try_for_each(Report::require_complete)?;
    Ok(reports)
}

impl Report {
    /// The extensions come last, so this also finds a file that was cut short.
    fn require_complete(&self) -> Result<(), ProfileError> {
        for (query, name) in [(CL_DEVICE_VERSION, "CL_DEVICE_VERSION"), (CL_DEVICE_EXTENSIONS, "CL_DEVICE_EXTENSIONS")]
        {
            if !self.values.contains_key(&query) {
                return Err(ProfileError::malformed(self.line, format!("the device that starts here has no {name}")));
            }
        }
        Ok(())
    }
}

/// The key and the answer of `[NV/0]  KEY  answer`.
fn split(line: &str) -> (&str, &str) {
    let line = line.trim();
    let line = line.strip_prefix('[').and_then(|rest| rest.split_once(']')).map_or(line, |(_, rest)| rest.trim_start());
    line.split_once(char::is_whitespace).map_or((line, ""), |(key, answer)| (key, answer.trim_start()))
}

/// The version in `OpenCL 3.0 CUDA` or `OpenCL C 1.2`.
pub(super) fn version(answer: &str) -> Option<Version> {
    match answer.strip_prefix("OpenCL")?.trim_start_matches([' ', 'C']).as_bytes() {
        [major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9', ..] => {
            Some(Version(u32::from(major - b'0') * 100 + u32::from(minor - b'0') * 10))
        }
        _ => None,
    }
}

/// An answer in the type of the simulator's own.
fn value(query: cl_device_info, answer: &str, ours: &Value, rule: Rule) -> Option<Value> {
    let within = |text: &str, ours: u64| match (rule, number(text)?) {
        (Rule::Positive | Rule::Capped, 0) => None,
        (Rule::Capped, theirs) => Some(theirs.min(ours)),
        (Rule::Subset, theirs) => Some(theirs & ours),
        (_, theirs) => Some(theirs),
    };
    let size = |text: &str, ours: usize| within(text, ours as u64)?.try_into().ok();
    Some(match ours {
        &Value::Uint(ours) => Value::Uint(within(answer, ours.into())?.try_into().ok()?),
        &Value::Ulong(ours) => Value::Ulong(within(answer, ours)?),
        &Value::Size(ours) => Value::Size(size(answer, ours)?),
        Value::Sizes(ours) => {
            let mut theirs = answer.split_whitespace();
            Value::Sizes(ours.iter().map(|&ours| size(theirs.next()?, ours)).collect::<Option<_>>()?)
        }
        Value::Text(_) if answer.contains('\0') => return None,
        Value::Text(_) if matches!(query, CL_DEVICE_VERSION | CL_DEVICE_OPENCL_C_VERSION) => {
            version(answer).map(|_| Value::Text(answer.into()))?
        }
        Value::Text(_) => Value::Text(answer.into()),
        Value::Names(_) => Value::Names(names(answer)?),
    })
}

/// `64`, `0x10de`, or `CL_A | CL_B`. No flags at all are 0.
fn number(text: &str) -> Option<u64> {
    let term = |term: &str| match term.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => term.parse().ok().or_else(|| queries::constant(term)),
    };
    text.split('|').map(str::trim).filter(|part| !part.is_empty()).try_fold(0, |all, part| Some(all | term(part)?))
}

/// `OpenCL C:0x400000 OpenCL C:0x401000`
fn names(mut text: &str) -> Option<Vec<(String, cl_version)>> {
    let mut names = Vec::new();
    while !text.is_empty() {
        let (name, rest) = text.split_once(':')?;
        let version;
        (version, text) = rest.split_once(' ').unwrap_or((rest, ""));
        names.push((name.trim().to_owned(), number(version)?.try_into().ok()?));
    }
    Some(names)
}
