//! Programs that have one defect if `rig.bad` is set and none otherwise, and the text of their reports.
//!
//! `UPDATE_SNAPSHOTS=1` rewrites the files in `reports/`.

use std::time::Duration;

use clrig_mock::Finding;

use crate::rig::*;

pub type Program = fn(&Rig);

/// A test for each program, and one that holds all their reports against `reports/NAME.txt`.
macro_rules! twins {
    ($file:literal $($kind:ident $name:ident $program:expr;)*) => {
        $(#[test]
        fn $name() {
            crate::twins::assert_twins(Kind::$kind, $program);
        })*

        #[test]
        fn reports_read_as_recorded() {
            crate::twins::assert_reports($file, &[$((stringify!($name), $program)),*]);
        }
    };
}

/// A test for each legal program.
macro_rules! legal {
    ($($name:ident $program:expr;)*) => {$(
        #[test]
        fn $name() {
            crate::twins::assert_legal($program);
        }
    )*};
}

const SEEDS: std::ops::Range<u64> = 0..4;

fn run_defective(seed: u64, program: Program) -> Vec<Finding> {
    let mut rig = Rig::new(Simulator::builder().seed(seed).deadlock_timeout(Duration::from_millis(10)));
    rig.bad = true;
    program(&rig);
    rig.finish()
}

pub fn assert_legal(program: Program) {
    SEEDS.for_each(|seed| Rig::run(Simulator::builder().seed(seed), program));
}

pub fn assert_twins(kind: Kind, program: Program) {
    assert_legal(program);
    for seed in SEEDS {
        let findings = run_defective(seed, program);
        assert!(!findings.is_empty(), "missed with seed {seed}");
        assert!(findings.iter().all(|finding| finding.kind() == kind), "with seed {seed}:\n{}", rendered(&findings));
    }
}

/// Line numbers move whenever a test is edited.
fn without_lines(text: &str) -> String {
    let starts = text.split_inclusive(".rs:").enumerate();
    starts
        .map(|(index, part)| part.trim_start_matches(|c: char| index > 0 && (c.is_ascii_digit() || c == ':')))
        .collect()
}

pub fn assert_reports(file: &str, programs: &[(&str, Program)]) {
    let report = |&(name, program): &(&str, Program)| format!("# {name}\n{}", rendered(&run_defective(0, program)));
    let text = without_lines(&programs.iter().map(report).collect::<Vec<_>>().join("\n"));
    let path = format!("{}/tests/host_checks/reports/{file}.txt", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert!(text == std::fs::read_to_string(path).unwrap().replace('\r', ""), "the reports are now:\n{text}");
}
