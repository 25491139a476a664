//! Times the simulator with every check on, against Oclgrind with its checks and PoCL with none.
//!
//! It prints a table, and draws it in the file that the variable `CHART` names. Each peer runs in a process of its own,
//! since they link different versions of LLVM.

mod chart;
#[path = "../workloads.rs"]
mod workloads;

use std::error::Error;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use clrig::Cl;
use clrig_mock::Simulator;
use workloads::{WORKLOADS, adder, round_trip, whole_test};

const ROUNDS: usize = 5;

/// The seconds that a workload took, and a digest of its output.
type Timing = (f64, f64);

/// A workload's name, and its seconds on the simulator, on PoCL, on Oclgrind and on the simulator's interpreter.
type Row = (&'static str, [f64; 4]);

/// Returns the seconds that one call of `work` takes, in the fastest of `tries` batches of `repeats` calls.
fn fastest(tries: usize, repeats: u32, work: impl Fn() -> clrig::Result<()>) -> clrig::Result<f64> {
    (0..tries).try_fold(f64::MAX, |best, _| {
        let start = Instant::now();
        (0..repeats).try_for_each(|_| work())?;
        Ok(best.min(start.elapsed().as_secs_f64() / f64::from(repeats)))
    })
}

fn measure(cl: &Cl, tries: usize) -> clrig::Result<Vec<Timing>> {
    let (queue, mut timings) = (cl.context()?.queue()?, Vec::new());
    for workload in WORKLOADS {
        let (launch, output) = workload.prepare(&queue)?;
        let seconds = fastest(tries, 1, launch)?;
        let weights = (1..8).map(f64::from).cycle();
        timings.push((seconds, queue.read(&output)?.into_iter().zip(weights).map(|(x, by)| f64::from(x) * by).sum()));
    }
    let kernel = adder(queue.context(), 1)?;
    timings.push((fastest(tries, 200, || round_trip(&queue, &kernel, 1))?, 0.0));
    timings.push((fastest(1, 3, || whole_test(cl))?, 0.0));
    Ok(timings)
}

/// Runs this benchmark again as a child, on the driver that `environment` selects, and reads its timings.
fn measure_peer(environment: &[(&str, &str)], tries: usize) -> Result<Vec<Timing>, Box<dyn Error>> {
    let mut command = Command::new(env::current_exe()?);
    let output = command.envs(environment.iter().copied()).env("PEER_TRIES", tries.to_string()).output()?;
    if !output.status.success() {
        return Err(format!("with {environment:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let numbers: Vec<f64> = String::from_utf8(output.stdout)?.split_whitespace().flat_map(str::parse).collect();
    Ok(numbers.as_chunks().0.iter().map(|&[seconds, digest]| (seconds, digest)).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    if let Ok(tries) = env::var("PEER_TRIES") {
        for (seconds, digest) in measure(&Cl::system()?, tries.parse()?)? {
            println!("{seconds} {digest}");
        }
        return Ok(());
    }
    let names = WORKLOADS.iter().map(|workload| workload.name).chain(["round_trip", "whole_test"]);
    let mut rows: Vec<Row> = names.map(|name| (name, [f64::MAX; 4])).collect();
    let oclgrind = [("CLRIG_LIBRARY", "/usr/lib/oclgrind/liboclgrind-rt.so"), ("OCLGRIND_DATA_RACES", "1")];
    for round in 0..ROUNDS {
        let ours = measure(&Simulator::new().cl(), 3)?;
        let interpreted = measure(&Simulator::builder().jit(false).build().cl(), 3)?;
        let pocl = measure_peer(&[("OCL_ICD_VENDORS", "pocl.icd")], 3)?;
        // Oclgrind runs only in the first round, since a round takes it most of a minute.
        let slow = if round == 0 { measure_peer(&oclgrind, 1)? } else { Vec::new() };
        for (index, (name, best)) in rows.iter_mut().enumerate() {
            assert!((ours[index].1 - pocl[index].1).abs() <= 1e-4 * pocl[index].1.abs(), "PoCL disagrees on {name}");
            assert!(ours[index].1 == interpreted[index].1, "the interpreter disagrees on {name}");
            for (best, timings) in best.iter_mut().zip([&ours, &pocl, &slow, &interpreted]) {
                *best = timings.get(index).map_or(*best, |timing| best.min(timing.0));
            }
        }
    }
    print_table(&rows);
    Ok(env::var_os("CHART").map_or(Ok(()), |path| fs::write(path, chart::draw(&rows)))?)
}

fn print_table(rows: &[Row]) {
    // PoCL's functions of `float` are so slow that their row would flatter the mean.
    let kernels = Vec::from_iter(rows[..WORKLOADS.len()].iter().filter(|row| row.0 != "maths"));
    let mean = |device: usize| (kernels.iter().map(|row| row.1[device].ln()).sum::<f64>() / kernels.len() as f64).exp();
    println!(
        "| workload | clrig, ms | PoCL, ms | Oclgrind, ms | clrig / PoCL | Oclgrind / clrig | interpreter / PoCL |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (name, seconds) in rows.iter().copied().chain([("geometric mean, without `maths`", [0, 1, 2, 3].map(mean))]) {
        let [ours, pocl, oclgrind, interpreted] = seconds.map(|seconds| seconds * 1e3);
        let ratios = format!("{:.2} | {:.0} | {:.2}", ours / pocl, oclgrind / ours, interpreted / pocl);
        println!("| {name} | {ours:.3} | {pocl:.3} | {oclgrind:.2} | {ratios} |");
    }
}
