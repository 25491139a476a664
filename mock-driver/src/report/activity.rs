//! What a simulator tells its observer: the programs that it builds, and the kernels that it runs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use clrig::raw::Entry;
use clrig_compiler::text;
use clrig_compiler::unit::Unit;

use super::source_name;
/// Something that a simulator has done, as [`Builder::on_activity`](crate::Builder::on_activity) tells it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Activity<'a> {
    /// A program was built, compiled or linked, or that failed. It is told once for each call, however many devices
    /// the call names.
    #[non_exhaustive]
    Built {
        /// The function that was called, such as `clBuildProgram`.
        call: Entry,
        /// The program's sources. There is one, unless several programs were linked or the call refused the options
        /// before it had a source.
        sources: &'a [ProgramSource],
        /// The options that the call was given.
        options: &'a str,
        /// Whether the call succeeded.
        succeeded: bool,
        /// The build log, or the reason why the options were refused.
        log: &'a str,
    },
    /// A kernel or a compute shader is about to run.
    #[non_exhaustive]
    Launched {
        /// The kernel's name.
        kernel: &'a str,
    },
    /// The kernel that was launched last is still running. This is told from time to time during a long launch.
    #[non_exhaustive]
    Progress {
        /// The kernel's name.
        kernel: &'a str,
        /// How many work-groups have ended.
        groups_done: u64,
        /// How many work-groups the launch has.
        groups: u64,
        /// How long the launch has been running.
        elapsed: Duration,
    },
    /// The kernel that was launched last has ended, or has been stopped.
    #[non_exhaustive]
    Finished {
        /// The kernel's name.
        kernel: &'a str,
        /// Whether it ran as machine code, which needs the feature `jit`.
        compiled: bool,
        /// How many threads it ran on.
        threads: usize,
    },
}

/// One source of a program that was [built](Activity::Built).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProgramSource {
    /// The name by which findings and coverage refer to the source, such as `source-8f3a60c1d2e4b597.cl`. It depends on
    /// the text alone, so it is the same in every run, and it is safe to use as the name of a file.
    pub name: String,
    /// The bytes that the program gave, or for SPIR-V the listing of its instructions.
    pub text: Vec<u8>,
    /// The options with which the source was compiled.
    pub options: String,
}

impl ProgramSource {
    fn of(unit: &Unit) -> Self {
        let (name, text) = match unit.il.as_ref().and_then(|il| clrig_spirv::Outline::new(&il.bytes).ok()) {
            Some(outline) => (source_name::of_listing(&outline.listing), outline.listing.into()),
            None => (source_name::of_text(&unit.source), text::encode(&unit.source).into()),
        };
        Self { name, text, options: text::readable(&unit.options).into() }
    }
}

/// The function that is told of a simulator's activity, if there is one.
#[derive(Clone, Default)]
pub(crate) struct Observer(Option<Arc<Listener>>);

type Listener = dyn Fn(&Activity<'_>) + Send + Sync;

impl Observer {
    pub fn new(listener: impl Fn(&Activity<'_>) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub fn is_listening(&self) -> bool {
        self.0.is_some()
    }

    /// Tells of a build. `outcome` holds its log, as an error if it failed.
    pub fn tell_of_build(&self, call: Entry, units: &[Unit], options: &str, outcome: Result<&str, &str>) {
        if self.is_listening() {
            let sources: Vec<_> = units.iter().map(ProgramSource::of).collect();
            let (Ok(log) | Err(log)) = outcome;
            let options = &text::readable(options);
            self.tell(Activity::Built { call, sources: &sources, options, succeeded: outcome.is_ok(), log });
        }
    }

    /// Calls the function. If it panics, the panic hook shows the message, and the OpenCL call under way goes on.
    pub fn tell(&self, activity: Activity<'_>) {
        if let Some(listener) = &self.0 {
            _ = catch_unwind(AssertUnwindSafe(|| listener(&activity)));
        }
    }
}
