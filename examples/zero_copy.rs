//! Inverts a camera frame in the host's own memory, with no copy, through Arm's import.
//!
//! It runs on the simulator with the Mali profile, or with `--real` on the system's driver.

use clrig::{Cl, MemFlags, Pages, Result};
use clrig_mock::{DeviceProfile, Simulator};

const SOURCE: &str = "kernel void invert(global uchar *pixels) { pixels[get_global_id(0)] ^= 255; }";
const PIXELS: usize = 64 * 48;

/// Gives the first pixels of the inverted frame, and whether they were seen at the address of the original.
fn invert_frame(cl: &Cl) -> Result<([u8; 4], bool)> {
    let context = cl.context()?;
    let queue = context.queue()?;
    // SAFETY: the kernel runs over as many work-items as the frame has pixels.
    let invert = unsafe { context.build(SOURCE) }?.kernel("invert")?;

    let mut frame = Pages::<u8>::zeroed(PIXELS)?;
    frame[..4].copy_from_slice(&[0, 1, 128, 255]);
    let address = frame.as_ptr();
    let buffer = context.allocator(MemFlags::READ_WRITE).import_host(frame)?;

    queue.launch(&invert, PIXELS, (&buffer,))?;
    let pixels = queue.map(&buffer)?;
    Ok((std::array::from_fn(|index| pixels[index]), pixels.as_ptr() == address))
}

fn mali() -> Simulator {
    Simulator::builder().profile(DeviceProfile::load("mali").expect("it is built in")).build()
}

fn main() -> Result<()> {
    let simulator = mali();
    let cl = if std::env::args().any(|argument| argument == "--real") { Cl::system()? } else { simulator.cl() };
    println!("device: {}", cl.device()?.name()?);
    let (pixels, is_in_place) = invert_frame(&cl)?;
    println!("[0, 1, 128, 255] became {pixels:?}, {}", if is_in_place { "in place" } else { "in a copy" });
    Ok(())
}

#[cfg(test)]
mod tests {
    use clrig::layer::Trace;

    use super::*;

    #[test]
    fn the_frame_is_inverted_where_it_lies() -> Result<()> {
        let (simulator, trace) = (mali(), Trace::new());
        assert_eq!(invert_frame(&Cl::new(trace.over(simulator.driver())))?, ([255, 254, 127, 0], true));
        let calls = trace.calls();
        assert!(
            !calls.iter().any(|call| ["Read", "Write", "Copy"].iter().any(|verb| call.entry.name().contains(verb)))
        );
        Ok(())
    }

    #[test]
    fn every_failure_is_survived() {
        clrig_mock::Sweep::new().simulator(mali).run(invert_frame);
    }
}
