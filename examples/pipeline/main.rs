//! An edge detector as an application would have it: several kernels, a cache of program binaries, and a fallback for
//! when memory runs out. `tests.rs` tests it by properties, sweeps and profiles.
//!
//! `cargo run --example pipeline` needs no OpenCL. With `-- --real` it runs on the system's driver.

mod cache;
mod edges;
#[cfg(test)]
mod tests;

use std::error::Error;

use clrig::Cl;
use clrig::layer::{Fault, Faults, Trace};
use clrig::raw::Entry;
use clrig_mock::Simulator;

use edges::{EdgeFinder, Picture};

fn main() -> Result<(), Box<dyn Error>> {
    match std::env::args().nth(1).as_deref() {
        None => show(&Simulator::new().cl()),
        Some("--real") => show(&Cl::system()?),
        Some(other) => Err(format!("unknown argument `{other}`; usage: pipeline [--real]").into()),
    }
}

fn show(cl: &Cl) -> Result<(), Box<dyn Error>> {
    let (picture, cache) = (ellipse(64, 20), std::env::current_exe()?.with_extension("cache"));
    let edges = EdgeFinder::new(cl, &cache)?.find(&picture)?;
    for row in edges.chunks(picture.width) {
        println!("{}", row.iter().map(|&edge| [' ', '.', '+', '#'][usize::from(edge / 64)]).collect::<String>());
    }

    let (faults, trace) = (Faults::new().with(Fault::any().memory_budget(4000)), Trace::new());
    let tight = Cl::new(faults.over(trace.over(cl.driver().clone())));
    assert_eq!(EdgeFinder::new(&tight, &cache)?.find(&picture)?, edges);
    let (builds, bands) = (trace.count(Entry::CreateProgramWithSource), trace.count(Entry::EnqueueReadBuffer));
    println!(
        "On {} with 4,000 bytes: the same edges, in {bands} bands, with {builds} builds from source",
        cl.device()?.name()?
    );
    Ok(())
}

fn ellipse(width: usize, height: usize) -> Picture {
    let from_centre = |position: usize, size: usize| (2 * position + 1) as f32 / size as f32 - 1.0;
    let is_inside = |index| from_centre(index % width, width).hypot(from_centre(index / width, height)) < 0.75;
    let pixels = (0..width * height).map(|index| if is_inside(index) { [200, 90, 20, 255] } else { [0, 20, 60, 255] });
    Picture { width, pixels: pixels.collect() }
}
