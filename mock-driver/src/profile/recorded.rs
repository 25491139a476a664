//! Describes a real device as a profile, so that a recording can be replayed as that device.

use std::fmt::Write;

use clrig::raw::sys::*;
use clrig_compiler::diagnostic::Diagnostics;
use clrig_compiler::options::Options;
use clrig_compiler::preprocess::{embed, preprocess};
use clrig_compiler::source::SourceMap;
use clrig_compiler::text;
use clrig_compiler::token::Names;
use clrig_compiler::unit::Unit;

use super::model::{Profile, Value};
use super::vendor::StatedPlatform;
use super::{DeviceProfile, extension_queries, queries};
use crate::report::source_name;

/// A function that makes a query, and gives the bytes of the answer if there is one.
type Ask<'a> = &'a dyn Fn(cl_uint) -> Option<Vec<u8>>;

/// The bytes of a `cl_name_version`.
const NAME_VERSION_BYTES: usize = 68;

impl DeviceProfile {
    /// Writes a device's answers in the form of `clinfo --raw`.
    #[doc(hidden)]
    pub fn describe(platform: Ask<'_>, device: Ask<'_>) -> String {
        let mut lines = String::new();
        let names = [CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION, CL_PLATFORM_ICD_SUFFIX_KHR];
        for (key, query) in StatedPlatform::KEYS.into_iter().zip(names) {
            platform(query).into_iter().for_each(|answer| _ = writeln!(lines, "[0] {key} {}", line_of(&answer)));
        }
        let standard = Profile::standard();
        let core = queries::names().filter_map(|key| {
            let query = queries::query(key)?.0;
            Some((key, query, standard.value(query)?))
        });
        let extensions = line_of(&device(CL_DEVICE_EXTENSIONS).unwrap_or_default());
        let has = |extension: &str| extensions.split(' ').any(|listed| listed == extension);
        let of_extensions = extension_queries::adopted_with(has).map(|(key, query, ours)| (key, query, ours as &Value));
        for (key, query, ours) in core.chain(of_extensions) {
            let answer = device(query).and_then(|answer| spelt(&answer, ours));
            answer.into_iter().for_each(|answer| _ = writeln!(lines, "[0] {key} {answer}"));
        }
        lines
    }

    /// Makes the profile for a text from [`Self::describe`]. It draws no warning about what the simulator lacks, since
    /// a replay says so if it needs any of that.
    #[doc(hidden)]
    pub fn described(text: &str) -> Result<Self, super::ProfileError> {
        let mut device = Self::from_clinfo(text)?.remove(0);
        let profile = std::sync::Arc::make_mut(&mut device.profile);
        profile.shortfalls.clear();
        profile.accept_unlisted_language();
        Ok(device)
    }

    /// Puts into a source the `headers` and the files that it includes on this device. It gives `None` if the source
    /// includes none.
    #[doc(hidden)]
    pub fn embed_headers(
        &self,
        source: &[u8],
        options: &[u8],
        headers: &[(&[u8], &[u8])],
    ) -> Result<Option<Vec<u8>>, String> {
        let mut unit = Unit::new(source, &text::decode(options));
        unit.name = source_name::of_text(&unit.source).into();
        headers.iter().for_each(|(name, bytes)| unit.add_header(&text::decode(name), bytes));
        let parsed = Options::parse(&unit.options).map_err(|error| error.to_string())?;
        let (mut sources, mut names, mut log) = (SourceMap::default(), Names::default(), Diagnostics::default());
        preprocess(&mut unit, &parsed, self.profile.target(), &mut sources, &mut names, &mut log);
        let embedded = embed(&mut unit, &Options { macros: Vec::new(), ..parsed }, &sources, "")?;
        Ok((!unit.headers.is_empty()).then(|| text::encode(&embedded.source).into()))
    }
}

fn line_of(answer: &[u8]) -> String {
    let text = answer.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).replace(char::is_control, " ")
}

/// Spells an answer that has the same type as `ours`.
fn spelt(answer: &[u8], ours: &Value) -> Option<String> {
    let number = |bytes: &[u8]| match bytes.len() {
        4 => Some(u64::from(u32::from_ne_bytes(bytes.try_into().ok()?)).to_string()),
        _ => Some(u64::from_ne_bytes(bytes.try_into().ok()?).to_string()),
    };
    let named = |bytes: &[u8]| Some(format!("{}:{}", line_of(&bytes[4..]), number(&bytes[..4])?));
    let words: Option<Vec<_>> = match ours {
        Value::Text(_) => return Some(line_of(answer)),
        Value::Uint(_) | Value::Ulong(_) | Value::Size(_) => return number(answer),
        Value::Sizes(_) => answer.chunks_exact(size_of::<usize>()).map(number).collect(),
        Value::Names(_) => answer.chunks_exact(NAME_VERSION_BYTES).map(named).collect(),
        Value::Texts(_) | Value::Bytes(_) => None,
    };
    Some(words?.join(" "))
}
