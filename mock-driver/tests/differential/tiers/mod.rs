//! Tests that compiling a kernel and sharing it among threads change nothing that a user can see.

mod accesses;
mod findings;
mod limits;
mod operations;
mod padding;

use clrig_mock::Simulator;

use crate::generator;
use crate::kernels::{run, seeds};
use crate::tally::{Tally, Tier};

const EVERY_TIER: &[Tier] = &[(false, 2), (false, 7), (true, 1), (true, 2), (true, 7)];

fn compare_generated(kind: &str, generate: fn(u64) -> generator::Program, count: u64) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds(count) {
        let (program, name) = (generate(seed), format!("{kind} with seed {seed}"));
        tally.compare(&Simulator::builder(), &[(true, 2)], &name, |context| run(context, &program).unwrap());
    }
    tally
}

#[test]
fn generated_expressions_are_the_same_when_compiled() {
    compare_generated("expressions", generator::expressions, 4).assert_compiled(50);
}

#[test]
fn generated_indices_are_the_same_when_compiled() {
    compare_generated("indices", generator::indices, 12).assert_compiled(25);
}

#[test]
fn generated_statements_are_the_same_when_compiled() {
    compare_generated("statements", generator::statements, 8).assert_compiled(25);
}
