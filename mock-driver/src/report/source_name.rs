//! Names for sources, derived from their text so that they are the same in every process and every run.

use std::fmt::Write;
use std::hash::Hasher;

/// What the compiler calls a source that has no name.
pub const UNNAMED: &str = "<source>";

/// How many characters of a source's own name go into its unique name, which file systems limit to 255 bytes.
const MAX_STEM: usize = 40;

/// Names a source that the program gave as a string, such as `source-8f3a60c1d2e4b597.cl`. Line endings, a byte order
/// mark and white space at the ends of lines make no difference.
pub fn of_text(text: &str) -> String {
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
    let lines = lines.filter(|(_, line)| !line.trim_end().is_empty()).map(|(number, line)| (number, trimmed(line)));
    format!("source-{:016x}.cl", hash(UNNAMED, lines))
}

/// Names the listing of a SPIR-V module, such as `module-8f3a60c1d2e4b597.spvasm`.
pub fn of_listing(listing: &str) -> String {
    unique("module.spvasm", (1..).zip(listing.lines()))
}

/// Tells whether [`of_text`] could have given this name.
pub fn is_derived(name: &str) -> bool {
    let hash = name.strip_prefix("source-").and_then(|rest| rest.strip_suffix(".cl"));
    hash.is_some_and(|hash| hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// Replaces each name that [`of_text`] could have given with [`UNNAMED`], for a key that must outlast an edit.
pub fn without_derived(text: &str) -> String {
    const LENGTH: usize = "source-0123456789abcdef.cl".len();
    let names = text.match_indices("source-").filter_map(|(at, _)| text.get(at..at + LENGTH));
    names.filter(|name| is_derived(name)).fold(text.into(), |text, name| text.replace(name, UNNAMED))
}

/// Gives a file name that depends only on a source's own name and on its numbered lines that are not blank.
pub fn unique<'a>(name: &str, lines: impl Iterator<Item = (u32, &'a str)>) -> String {
    let file = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let (stem, extension) = file.rsplit_once('.').unwrap_or((file, "cl"));
    let is_portable = |character: &char| !character.is_control() && !r#"<>:"|?*"#.contains(*character);
    let portable = |part: &str, most| part.chars().filter(is_portable).take(most).collect::<String>();
    format!("{}-{:016x}.{}", portable(stem, MAX_STEM), hash(name, lines), portable(extension, MAX_STEM / 4))
}

fn hash<'a>(name: &str, lines: impl Iterator<Item = (u32, &'a str)>) -> u64 {
    let mut hash = fnv::FnvHasher::default();
    hash.write(name.as_bytes());
    let mut prefix = String::new();
    for (number, line) in lines {
        prefix.clear();
        _ = write!(prefix, "\n{number} ");
        hash.write(prefix.as_bytes());
        hash.write(line.as_bytes());
    }
    hash.finish()
}

/// Strips what editors differ on from a line: a byte order mark, and white space at the end.
pub fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim_end()
}
