//! Tests that generated kernels give the same bits on the simulator and on the system's driver.

use crate::generator::{self, COUNTERS, Program, ROW};
use crate::{build, on_both};
use clrig::{Context, NdRange, Result};
use clrig_mock::Simulator;
use std::collections::BTreeMap;
use std::ops::Range;

pub fn seeds(usual: u64) -> Range<u64> {
    let Ok(range) = std::env::var("CLRIG_DIFFERENTIAL_SEEDS") else { return 0..usual };
    let (first, end) = range.split_once("..").expect("CLRIG_DIFFERENTIAL_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[derive(PartialEq)]
pub struct Output {
    slots: Vec<u64>,
    memory: [Vec<u32>; 2],
}

pub fn run(context: &Context, program: &Program) -> Result<Output> {
    let (queue, kernel) = (context.queue()?, build(context, &program.source)?.kernel("generated")?);
    let (input, work_items) = (context.buffer_from(&program.input)?, program.global_size.iter().product::<usize>());
    let slots = context.buffer_from(&vec![0u64; work_items * program.slots])?;
    let rows = context.buffer_from(&(0..(work_items * ROW) as u32).collect::<Vec<_>>())?;
    let counters = context.buffer_from(&[1000u32; COUNTERS])?;
    let range = NdRange::new(program.global_size).local(program.local_size);
    queue.launch(&kernel, range, (&input, &slots, &rows, &counters))?;
    Ok(Output { slots: queue.read(&slots)?, memory: [queue.read(&rows)?, queue.read(&counters)?] })
}

/// Describes the first few checks that differ, each with one work-item in which it does.
fn describe(program: &Program, [simulated, real]: &[Output; 2]) -> String {
    let differing = (0..simulated.slots.len()).filter(|&at| simulated.slots[at] != real.slots[at]);
    let by_slot: BTreeMap<_, _> = differing.map(|at| (at % program.slots, at)).collect();
    let lines = by_slot.iter().take(3).map(|(slot, &at)| {
        let line = program.source.lines().find(|line| line.starts_with(&format!("CHECK({slot},"))).unwrap();
        let (id, simulated, real) = (at / program.slots, simulated.slots[at], real.slots[at]);
        format!("  work-item {id}: simulator {simulated:#x}, driver {real:#x} in {line:.600}\n")
    });
    lines.collect()
}

fn compare(name: &str, generate: fn(u64) -> Program) {
    let mut disagreeing = Vec::new();
    for seed in seeds(2) {
        let (program, path) = (generate(seed), format!("{}/{name}-{seed}.cl", env!("CARGO_TARGET_TMPDIR")));
        std::fs::write(&path, &program.source).unwrap();
        let outputs = on_both(|context| run(context, &program));
        if outputs[0] == outputs[1] {
            std::fs::remove_file(path).unwrap();
        } else {
            eprintln!("{path} disagrees\n{}", describe(&program, &outputs));
            disagreeing.push(seed);
        }
    }
    assert_eq!(disagreeing, [0u64; 0], "seeds that disagree");
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn expressions_agree() {
    compare("expressions", generator::expressions);
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn statements_agree() {
    compare("statements", generator::statements);
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn indices_agree() {
    compare("indices", generator::indices);
}

#[test]
fn generated_kernels_draw_no_finding() {
    for seed in seeds(8) {
        for program in [generator::expressions(seed), generator::statements(seed), generator::indices(seed)] {
            let simulator = Simulator::new();
            let output = run(&simulator.cl().context().unwrap(), &program);
            let output = output.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            assert!(output.slots.iter().any(|&slot| slot != 0), "seed {seed}");
        }
    }
}
