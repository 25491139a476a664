//! Compares the simulator's results with those of the system's driver, which in CI is PoCL. The simulator must also
//! report no defect. `tiers` compares the simulator's own ways of running a kernel.
//!
//! `CLRIG_DIFFERENTIAL_SEEDS=100..600` makes a long run. The source of a kernel that disagrees is left in Cargo's
//! temporary directory.

mod generator;
mod images;
mod kernels;
mod maths;
#[path = "../support/tiers.rs"]
mod tally;
mod tiers;

use clrig::{Cl, Context, Program, Result};
use clrig_mock::Simulator;

/// Returns what `work` gives on the simulator, and then what it gives on the system's driver.
fn on_both<T>(work: impl Fn(&Context) -> Result<T>) -> [T; 2] {
    let simulator = Simulator::new();
    [simulator.cl(), Cl::system().unwrap()]
        .map(|cl| work(&cl.context().unwrap()).unwrap_or_else(|error| panic!("{error}")))
}

fn build(context: &Context, source: &str) -> Result<Program> {
    build_with(context, source, "")
}

fn build_with(context: &Context, source: &str, options: &str) -> Result<Program> {
    // SAFETY: the kernels of these tests stay within their arguments, which the simulator checks before a real driver
    // runs them.
    unsafe { context.build_with(source, &format!("-w {options}")) }
}
