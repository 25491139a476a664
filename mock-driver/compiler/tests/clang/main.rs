//! Compares the compiler's verdicts with those of clang 15, on the sources that the other tests list, on mutants of
//! them and on generated kernels.
//!
//! `CLRIG_SEEDS=1000..9000` chooses other seeds, and `CLRIG_CLANG` names the program if it is not `clang-15`.

mod generate;
mod known;
#[path = "../build/listed.rs"]
mod listed;
mod mutate;
mod oracle;

use std::collections::BTreeMap;
use std::ops::Range;

use clrig_compiler::Goal;
use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;
use listed::Entry;
use oracle::Clang;

const SEEDS: Range<u64> = 0..2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Silent,
    Warned,
    Refused,
}

/// A log's verdict, and the lines that decide it.
fn read(log: &str) -> (Verdict, Vec<&str>) {
    let marked = |mark| {
        log.lines()
            .filter(|line| (line.starts_with("<source>:") || line.contains(".cl:")) && line.contains(mark))
            .collect::<Vec<_>>()
    };
    match (marked(" error: "), marked(" warning: ")) {
        (errors, _) if !errors.is_empty() => (Verdict::Refused, errors),
        (_, warnings) if !warnings.is_empty() => (Verdict::Warned, warnings),
        _ => (Verdict::Silent, Vec::new()),
    }
}

/// Whether two logs give the same verdict, or differ only for a known reason.
fn agree(our_log: &str, their_log: &str) -> bool {
    let (ours, theirs) = (read(our_log), read(their_log));
    let (list, (verdict, lines)) = if ours.0 > theirs.0 { (known::OURS, &ours) } else { (known::CLANGS, &theirs) };
    let is_known = |line: &&str| list.iter().any(|(words, _reason)| words.iter().any(|words| line.contains(words)));
    // Errors after the first may only follow from it.
    let deciding = if *verdict == Verdict::Refused { &lines[..1] } else { lines };
    ours.0 == theirs.0 || deciding.iter().all(is_known)
}

/// Compares the entries. At least a twentieth of them must get each verdict, or the comparison would show little.
fn assert_agreement(entries: Vec<Entry>) {
    let (clang, mut batches, mut reports) = (Clang::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (index, Entry { source, options, .. }) in entries.iter().enumerate() {
        let log =
            clrig_compiler::build(&mut [Unit::new(source.as_bytes(), options)], Goal::Object, &Target::default()).log;
        // After an error or a pragma about warnings, clang leaves warnings out even in the files that follow.
        let alone = source.contains("diagnostic").then_some(index);
        batches.entry((read(&log).0, options, alone)).or_default().push((source.as_str(), log));
    }
    for ((_, options, _), batch) in &batches {
        for chunk in batch.chunks(200) {
            let logs = clang.logs(chunk.iter().map(|entry| entry.0), options);
            for ((source, our_log), _) in chunk.iter().zip(logs).filter(|(entry, log)| !agree(&entry.1, log)) {
                let their_log = clang.logs([*source], options).remove(0);
                if !agree(our_log, &their_log) {
                    reports.push(format!(
                        "[{options}] {source}\n  ours:  {:?}\n  clang: {:?}\n",
                        read(our_log),
                        read(&their_log)
                    ));
                }
            }
        }
    }
    assert!(reports.is_empty(), "{} of {} verdicts differ:\n{}", reports.len(), entries.len(), reports.join("\n"));
    for verdict in [Verdict::Silent, Verdict::Warned, Verdict::Refused] {
        let count: usize = batches.iter().filter(|batch| batch.0.0 == verdict).map(|batch| batch.1.len()).sum();
        assert!(count >= entries.len() / 20, "only {count} of {} are {verdict:?}", entries.len());
    }
}

fn seeds() -> Range<u64> {
    std::env::var("CLRIG_SEEDS").map_or(SEEDS, |text| {
        let (first, end) = text.split_once("..").expect("CLRIG_SEEDS is a range such as 1000..9000");
        first.parse().unwrap()..end.parse().unwrap()
    })
}

/// Makes a source from a seed, in some version of the language, with or without `-Werror`.
fn seeded(seed: u64, make: impl Fn(&mut fastrand::Rng) -> String) -> Entry {
    let mut random = fastrand::Rng::with_seed(seed);
    let version = random.choice(["1.1", "1.2", "1.2", "1.2", "2.0", "2.0", "3.0", "3.0"]).unwrap();
    let options = format!("-cl-std=CL{version}{}", if random.u8(..3) == 0 { " -Werror" } else { "" });
    Entry { source: make(&mut random), options, expected: "" }
}

#[test]
#[ignore = "needs clang 15"]
fn the_listed_verdicts_are_clangs() {
    assert_agreement(listed::entries(listed::VERDICTS).collect());
}

#[test]
#[ignore = "needs clang 15"]
fn generated_kernels_get_clangs_verdicts() {
    assert_agreement(seeds().map(|seed| seeded(seed, generate::program)).collect());
}

#[test]
#[ignore = "needs clang 15"]
fn mutants_get_clangs_verdicts() {
    let of_generated = |seed: u64| seeded(!seed, |random| mutate::mutant(&generate::program(random), random));
    let mut mutants: Vec<_> = seeds().step_by(4).map(of_generated).collect();
    for Entry { source, .. } in
        [listed::ACCEPTED, listed::REJECTED, listed::VERDICTS].into_iter().flat_map(listed::entries)
    {
        // The seed comes from the source's own text, so that a new line in a list changes no other line's mutants.
        let own = u64::from(crc32fast::hash(source.as_bytes())) << 32;
        mutants.extend(seeds().step_by(2000).map(|seed| seeded(own | seed, |random| mutate::mutant(&source, random))));
    }
    assert_agreement(mutants);
}
