//! Records a network's kernels once and replays them for each input, as MNN does on Adreno GPUs.
//!
//! It runs on the simulator with the Adreno profile, or with `--real` on the system's driver. A device that cannot record
//! launches the same kernels one by one.

use clrig::{Capability, Cl, Overrides, Result};
use clrig_mock::{DeviceProfile, Simulator};

clrig::kernels!(mod network = "examples/kernels/network.cl");

const LONGEST: usize = 4;

/// The inputs, each of at most `LONGEST` values, and the gain for each.
const INPUTS: [(&[f32], f32); 3] =
    [(&[1.0, -2.0, 3.0, -4.0], 2.0), (&[5.0, -6.0, 7.0, -8.0], -1.0), (&[9.0, -9.0], 0.5)];

fn infer(cl: &Cl) -> Result<Vec<Vec<f32>>> {
    let context = cl.context()?;
    let (queue, output) = (context.queue()?, context.buffer::<f32>(LONGEST)?);
    // SAFETY: the kernels run over no more work-items than their buffers have elements.
    let kernels = unsafe { network::build(&context) }?;

    let mut recorded = None;
    if context.device().supports(Capability::Recording)? {
        let mut recorder = context.recorder(context.device())?;
        let first = recorder.launch(&kernels.scale, LONGEST, (&output, &output, 1.0f32))?;
        let second = recorder.launch(&kernels.rectify, LONGEST, (&output,))?;
        recorded = Some((recorder.finish()?, first, second));
    }

    let mut results = Vec::new();
    for (values, gain) in INPUTS {
        let (input, len) = (context.buffer_from(values)?, values.len());
        if let Some((recording, first, second)) = &recorded {
            let overrides = Overrides::new().arg(*first, 0, &input).arg(*first, 2, gain);
            queue.replay_with(recording, &overrides.range(*first, len).range(*second, len))?;
        } else {
            kernels.scale(&queue, len, &input, &output, gain)?;
            kernels.rectify(&queue, len, &output)?;
        }
        results.push(queue.read(output.slice(..len))?);
    }
    Ok(results)
}

fn main() -> Result<()> {
    let simulator = Simulator::builder().profile(DeviceProfile::load("adreno").expect("it is built in")).build();
    let cl = if std::env::args().any(|argument| argument == "--real") { Cl::system()? } else { simulator.cl() };
    let device = cl.device()?;
    println!(
        "{}: {}",
        device.name()?,
        if device.supports(Capability::Recording)? { "replaying" } else { "cannot record" }
    );
    for ((values, gain), result) in INPUTS.iter().zip(infer(&cl)?) {
        println!("max({gain} * {values:?}, 0) = {result:?}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use clrig::layer::Trace;
    use clrig::raw::Entry;

    use super::*;

    const EXPECTED: [&[f32]; 3] = [&[2.0, 0.0, 6.0, 0.0], &[0.0, 6.0, 0.0, 8.0], &[4.5, 0.0]];

    #[clrig_mock::test(profile = "adreno")]
    fn two_launches_are_recorded_and_replayed_for_each_input(cl: &Cl) -> Result<()> {
        let trace = Trace::new();
        assert_eq!(infer(&Cl::new(trace.over(cl.driver().clone())))?, EXPECTED);
        assert_eq!([Entry::EnqueueNdRangeKernel, Entry::EnqueueRecording].map(|entry| trace.count(entry)), [2, 3]);
        Ok(())
    }

    #[clrig_mock::test(profiles, sweep)]
    fn every_profile_gives_the_same_results_and_survives_every_failure(cl: &Cl) -> Result<()> {
        infer(cl).map(|results| assert_eq!(results, EXPECTED))
    }
}
