//! Inverts a camera frame in the host's own memory, with no copy, through Arm's import.
//!
//! It runs on the simulator with the Mali profile, or with `--real` on the system's driver.

use clrig::{Cl, MemFlags, Pages, Result};
use clrig_mock::{DeviceProfile, Simulator};

clrig::kernels!(mod invert = "examples/kernels/invert.cl");

const PIXELS: usize = 64 * 48;

/// Gives the first pixels of the inverted frame, and whether they were seen at the address of the original.
fn invert_frame(cl: &Cl) -> Result<([u8; 4], bool)> {
    let context = cl.context()?;
    let queue = context.queue()?;
    // SAFETY: the kernel runs over as many work-items as the frame has pixels.
    let kernels = unsafe { invert::build(&context) }?;

    let mut frame = Pages::<u8>::zeroed(PIXELS)?;
    frame[..4].copy_from_slice(&[0, 1, 128, 255]);
    let address = frame.as_ptr();
    let buffer = context.allocator(MemFlags::READ_WRITE).import_host(frame)?;

    kernels.invert(&queue, PIXELS, &buffer)?;
    let pixels = queue.map(&buffer)?;
    Ok((std::array::from_fn(|index| pixels[index]), pixels.as_ptr() == address))
}

fn main() -> Result<()> {
    let simulator = Simulator::builder().profile(DeviceProfile::load("mali").expect("it is built in")).build();
    let cl = if std::env::args().any(|argument| argument == "--real") { Cl::system()? } else { simulator.cl() };
    println!("device: {}", cl.device()?.name()?);
    let (pixels, is_in_place) = invert_frame(&cl)?;
    println!("[0, 1, 128, 255] became {pixels:?}, {}", if is_in_place { "in place" } else { "in a copy" });
    Ok(())
}

#[clrig_mock::test(profile = "mali", sweep)]
fn the_frame_is_inverted_where_it_lies(cl: &Cl) -> Result<()> {
    let trace = clrig::layer::Trace::new();
    assert_eq!(invert_frame(&Cl::new(trace.over(cl.driver().clone())))?, ([255, 254, 127, 0], true));
    let calls = trace.calls();
    assert!(!calls.iter().any(|call| ["Read", "Write", "Copy"].iter().any(|verb| call.entry.name().contains(verb))));
    Ok(())
}
