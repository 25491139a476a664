//! Reads the lists of sources, whose format the top of `accepted.txt` describes.

pub const ACCEPTED: &str = include_str!("accepted.txt");
pub const REJECTED: &str = include_str!("rejected.txt");
pub const VERDICTS: &str = include_str!("verdicts.txt");

pub struct Entry {
    pub source: String,
    pub options: String,
    /// What follows the `=>`, or nothing.
    #[allow(dead_code, reason = "the comparison with clang asks clang instead")]
    pub expected: &'static str,
}

pub fn entries(list: &'static str) -> impl Iterator<Item = Entry> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")).map(|line| {
        let (line, expected) = line.split_once(" => ").unwrap_or((line, ""));
        let (options, source) = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")).unwrap_or(("", line));
        let head = if source.starts_with('{') { "kernel void k(global int *p) " } else { "" };
        Entry { source: head.to_owned() + &source.replace("\\n", "\n"), options: options.into(), expected }
    })
}
