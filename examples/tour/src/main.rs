//! Runs a kernel on the simulator, shows the simulator catching a bug, and survives an injected fault.
//!
//! `cargo run -p tour` needs no OpenCL. With `-- --real` the same code runs on the system's driver.

use clrig::layer::{Fault, Faults};
use clrig::{Cl, NdRange, Result};
use clrig_mock::{Kind, Simulator};

clrig::kernels!(mod twice = "../../kernels/twice.cl");

/// This is ordinary OpenCL code, which does not know which driver it runs on. If the device is short of memory, it
/// splits the work in halves. `mistake` is added to the length that the kernel is told.
fn double(cl: &Cl, data: &[f32], mistake: u32) -> Result<Vec<f32>> {
    let context = cl.context()?;
    let buffer = match context.buffer_from(data) {
        Err(error) if error.is_out_of_memory() && data.len() > 1 => {
            let (front, back) = data.split_at(data.len() / 2);
            return Ok([double(cl, front, mistake)?, double(cl, back, mistake)?].concat());
        }
        buffer => buffer?,
    };
    // SAFETY: the kernel keeps within the length, and mistakes are made on the simulator alone.
    let (kernels, queue) = (unsafe { twice::build(&context) }?, context.queue()?);
    kernels.twice(&queue, NdRange::covering(data.len(), 64), &buffer, data.len() as u32 + mistake)?;
    queue.read(&buffer)
}

fn tour(cl: &Cl) -> Result<()> {
    let data: Vec<f32> = (0..1000u16).map(f32::from).collect();
    let expected: Vec<f32> = data.iter().map(|x| x + x).collect();

    println!("1. A kernel runs on {}\n", cl.device()?.name()?);
    let doubled = double(cl, &data, 0)?;
    assert_eq!(doubled, expected);
    println!("{:?} ... {}\n", &doubled[..5], doubled[999]);

    println!("2. The simulator catches an off-by-one that a GPU would hide\n");
    let simulator = Simulator::new();
    double(&simulator.cl(), &data, 1)?;
    println!("{}\n", simulator.expect(Kind::OutOfBounds));

    println!("3. The device is given 3,000 bytes for 4,000 bytes of data\n");
    let faults = Faults::new().with(Fault::any().memory_budget(3000));
    assert_eq!(double(&Cl::new(faults.over(cl.driver().clone())), &data, 0)?, expected);
    for injection in faults.injections() {
        println!("{injection}");
    }
    println!("The program worked in halves, and its result is the same.");
    Ok(())
}

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        None => tour(&Simulator::new().cl()),
        Some("--real") => tour(&Cl::system()?),
        Some(other) => {
            eprintln!("unknown argument `{other}`; usage: tour [--real]");
            std::process::exit(2)
        }
    }
}

#[clrig_mock::test(real)]
fn the_tour_runs(cl: &Cl) -> Result<()> {
    tour(cl)
}

#[clrig_mock::test(sweep)]
fn doubling_survives_every_failure(cl: &Cl) -> Result<()> {
    double(cl, &[1.0, 2.0, 3.0], 0).map(|doubled| assert_eq!(doubled, [2.0, 4.0, 6.0]))
}
