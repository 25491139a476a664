//! The sources in `accepted.txt` and `rejected.txt`, as they are and damaged.

use clrig_compiler::Build;
use clrig_compiler::target::Target;

use crate::{build_for, fails_with, kernel};

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with("# "))
}

fn build_entry(entry: &str) -> Build {
    let (options, source) = entry.strip_prefix('[').and_then(|rest| rest.split_once("] ")).unwrap_or(("", entry));
    let source = source.replace("\\n", "\n");
    build_for(&Target::default(), &if source.starts_with('{') { kernel(&source) } else { source }, options)
}

fn assert_each(list: &str, is_right: impl Fn(&Build, &str) -> bool) {
    let mut report = String::new();
    for entry in entries(list) {
        let (source, message) = entry.split_once(" => ").unwrap_or((entry, ""));
        let build = build_entry(source);
        if !is_right(&build, message) {
            report += &format!("{entry}\n{}\n", build.log);
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn accepted_sources_build_in_silence() {
    assert_each(include_str!("accepted.txt"), |build, _| build.module.is_some() && build.log.is_empty());
}

#[test]
fn rejected_sources_name_the_cause() {
    assert_each(include_str!("rejected.txt"), |build, message| !message.is_empty() && fails_with(build, message));
}

#[test]
fn a_source_with_words_swapped_builds_or_says_why_not() {
    let sources: Vec<Vec<_>> = (entries(include_str!("accepted.txt")).chain(entries(include_str!("rejected.txt"))))
        .filter_map(|entry| entry.split(" => ").next())
        .map(|source| source.split_inclusive([' ', '(', ')', '[', ']', ',', ';', '.']).collect())
        .collect();
    let (words, mut random, mut built) = (sources.concat(), fastrand::Rng::with_seed(1), 0);
    let rounds = std::env::var("CLRIG_MUTATIONS").map_or(5000, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        let mut source = random.choice(&sources).unwrap().clone();
        for _ in 0..random.u8(1..=2) {
            let pool = if random.bool() { &words } else { &source };
            let (word, at) = (*random.choice(pool).unwrap(), random.usize(..source.len()));
            source[at] = word;
        }
        let source = source.concat();
        let build = std::panic::catch_unwind(|| build_entry(&source)).unwrap_or_else(|_| panic!("{source}"));
        assert_eq!(build.succeeded, !build.log.contains("error: "), "{source}\n{}", build.log);
        built += usize::from(build.succeeded);
    }
    assert!(built > rounds / 50, "only {built} reach the last stage");
}
