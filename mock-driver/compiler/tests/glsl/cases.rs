//! The lists of sources, which the tests on Mesa read too.
//!
//! A line is `declarations @ the body of main`, or a whole shader if it has no `@`. `\n` and `\r` end a line within
//! it. After `=>` stands a part of the log of a shader that must be rejected.

pub const ACCEPTED: &str = include_str!("accepted.txt");
pub const REJECTED: &str = include_str!("rejected.txt");

pub fn shader(line: &str) -> String {
    let text = line.replace("\\n", "\n").replace("\\r", "\r");
    match text.split_once('@') {
        Some((declarations, body)) => {
            format!("#version 310 es\n{declarations}\nlayout(local_size_x = 1) in;\nvoid main() {{\n{body}\n}}\n")
        }
        None => text,
    }
}

/// Each shader of a list, and what its log must say if it is to be rejected.
pub fn cases(list: &str) -> impl Iterator<Item = (String, Option<&str>)> {
    let lines = list.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    lines.map(|line| {
        line.split_once(" => ").map_or_else(|| (shader(line), None), |(text, log)| (shader(text), Some(log)))
    })
}
