//! The sources in `accepted.txt`, `rejected.txt` and `verdicts.txt`, as they are and damaged.

use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;
use clrig_compiler::{Build, Goal};

use crate::listed::{ACCEPTED, Entry, REJECTED, VERDICTS, entries};
use crate::{build_for, fails_with};

fn assert_each(list: &'static str, goal: Goal, more: &str, is_right: impl Fn(&Build, &str) -> bool) {
    let mut report = String::new();
    for Entry { source, options, expected } in entries(list) {
        let unit = Unit::new(source.as_bytes(), &format!("{options} {more}"));
        let build = clrig_compiler::build(&mut [unit], goal, &Target::default());
        if !is_right(&build, expected) {
            report += &format!("[{options} {more}] {source} => {expected}\n{}\n", build.log);
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn accepted_sources_build_in_silence() {
    assert_each(ACCEPTED, Goal::Executable, "", |build, _| build.module.is_some() && build.log.is_empty());
}

#[test]
fn rejected_sources_name_the_cause() {
    assert_each(REJECTED, Goal::Executable, "", |build, message| !message.is_empty() && fails_with(build, message));
}

#[test]
fn each_source_gets_the_verdict_that_clang_gives_it() {
    assert_each(VERDICTS, Goal::Object, "", |build, verdict| match verdict {
        "" => build.succeeded && build.log.is_empty(),
        "error" => !build.succeeded,
        "warning" => build.succeeded && build.log.contains("warning: "),
        flag => build.succeeded && build.log.contains(&format!("[{flag}]")),
    });
}

#[test]
fn a_warning_fails_the_build_under_werror_and_is_gone_under_w() {
    let is_harmless = |verdict: &str| matches!(verdict, "" | "-W#pragma-messages");
    assert_each(VERDICTS, Goal::Object, "-Werror", |build, verdict| build.succeeded == is_harmless(verdict));
    assert_each(VERDICTS, Goal::Object, "-w", |build, verdict| verdict == "error" || build.log.is_empty());
}

#[test]
fn a_source_with_words_swapped_builds_or_says_why_not() {
    let listed: Vec<_> = [ACCEPTED, REJECTED, VERDICTS].into_iter().flat_map(entries).collect();
    let sources: Vec<Vec<_>> = listed
        .iter()
        .map(|entry| entry.source.split_inclusive([' ', '(', ')', '[', ']', ',', ';', '.']).collect())
        .collect();
    let (words, mut random, mut built) = (sources.concat(), fastrand::Rng::with_seed(1), 0);
    let rounds = std::env::var("CLRIG_MUTATIONS").map_or(5000, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        let chosen = random.usize(..sources.len());
        let (mut source, options) = (sources[chosen].clone(), &listed[chosen].options);
        for _ in 0..random.u8(1..=2) {
            let pool = if random.bool() { &words } else { &source };
            let (word, at) = (*random.choice(pool).unwrap(), random.usize(..source.len()));
            source[at] = word;
        }
        let source = source.concat();
        let build = std::panic::catch_unwind(|| build_for(&Target::default(), &source, options))
            .unwrap_or_else(|_| panic!("{source}"));
        assert_eq!(build.succeeded, !build.log.contains("error: "), "{source}\n{}", build.log);
        built += usize::from(build.succeeded);
    }
    assert!(built > rounds / 50, "only {built} reach the last stage");
}
