//! The commands that work on a recording, and what they share with `clrig run --record`.

pub mod debug;
pub mod extract;
pub mod replay;

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clrig_capi::session::{Playback, Reply, Request, Settings, Task};

use crate::carried::Carried;
use crate::output::remark;
use crate::session::{CAUSES_OF_SILENCE, SimulatorOptions};

/// How a recording is replayed.
#[derive(clap::Args)]
struct PlaybackOptions {
    /// The most memory that the simulated device may have in use, and likewise the host [default: 16384]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    memory_limit: Option<u64>,
    #[command(flatten)]
    simulator: SimulatorOptions,
}

impl PlaybackOptions {
    fn ask(&self, library: &Carried, file: &Path, task: Task) -> Result<Reply> {
        let (settings, memory_limit) = (self.simulator.settings(), self.memory_limit.map(|limit| limit << 20));
        // The choices are checked against the recorded device.
        self.simulator.check(library, &Settings { choices: Vec::new(), ..settings.clone() })?;
        library.ask(&Request::Replay(Playback { file: file.into(), settings, memory_limit }, task))
    }
}

/// A recording to which the processes of a run add.
pub struct Recorded {
    /// Its absolute path.
    pub path: PathBuf,
    /// The path as the user gave it.
    name: PathBuf,
    empty_size: u64,
}

impl Recorded {
    pub fn start(file: &Path, library: &Carried) -> Result<Self> {
        let is_stream = file.metadata().is_ok_and(|file| !file.is_file());
        ensure!(!is_stream, "cannot record to {}: it must be a regular file", file.display());
        library.ask(&Request::StartRecording(file.into()))?;
        let path = path::absolute(file)?.canonicalize()?;
        Ok(Self { path, name: file.into(), empty_size: file.metadata()?.len() })
    }

    /// Gives the recording's size once the program has ended. It is an error if no call was recorded.
    fn size(&self, is_real: bool) -> Result<u64> {
        let size =
            self.path.metadata().with_context(|| format!("the recording {} is gone", self.name.display()))?.len();
        let cause = if is_real { CAUSES_OF_NO_LAYER } else { CAUSES_OF_SILENCE };
        ensure!(size > self.empty_size, "nothing was recorded, since no process made an OpenCL context; {cause}");
        Ok(size)
    }

    /// Tells the user what has been recorded.
    pub fn conclude(&self, is_real: bool) -> Result<()> {
        let size = indicatif::HumanBytes(self.size(is_real)?);
        remark(&format!(
            "note: recorded {size} in {}\n   = it holds the program's kernels and all the data that went to the device \
             and back, so share it only with those who may see them",
            self.name.display()
        ));
        Ok(())
    }
}

/// Why a program that uses a real driver may not be recorded.
const CAUSES_OF_NO_LAYER: &str = "if one did, it brings a libOpenCL of its own that takes no layers, or a test runner \
    has cleared CLRIG_SETTINGS, CLRIG_LIBRARY, LD_LIBRARY_PATH or OPENCL_LAYERS";
