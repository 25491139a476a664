//! What `sweep` and `vary` share: running a program many times, some at once, with its output kept and its time
//! limited.

mod input;
mod interrupt;
mod outcome;

use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{iter, thread};

use anyhow::Result;
use clrig_capi::session::Settings;
use indicatif::{ProgressBar, ProgressStyle};

use self::input::Feed;
pub use self::input::Input;
pub use self::interrupt::Interrupted;
pub use self::outcome::{Outcome, leaked};
use crate::baseline::{self, Baseline};
use crate::carried::Carried;
use crate::output::Output;
use crate::{child, ci, session};

const POLL: Duration = Duration::from_millis(1);

/// Checks the options and opens the files before the first run, and catches interrupts from then on.
pub fn prepare(
    session: &session::Options,
    baseline: &baseline::Options,
    ci: &ci::Options,
) -> Result<(Carried, Baseline, ci::Files)> {
    let library = Carried::unpack()?;
    session.simulator.check(&library, &session.simulator.settings())?;
    let baseline = Baseline::open(baseline, &library, ci.paths())?;
    let files = ci::Files::create(ci)?;
    Output::require_distinct(files.outputs())?;
    interrupt::catch_interrupts();
    Ok((library, baseline, files))
}

/// The program, and all that is the same in each of its runs.
pub struct Runner<'a> {
    pub session: &'a session::Options,
    pub library: &'a Carried,
    /// Whether stdout is kept apart from stderr, to be compared.
    pub compares: bool,
    /// What the program reads on stdin, or `None` for nothing.
    pub input: Option<Input>,
}

impl Runner<'_> {
    /// Runs the program once, in a process group of its own, so that a time-out can kill its children too.
    pub fn run(&self, settings: Settings, timeout: Option<Duration>) -> Result<Outcome> {
        let (mut command, journal) = self.session.prepare(self.library, settings)?;
        let (mut output, mut result) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        let stdout = if self.compares { &result } else { &output };
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(output.try_clone()?).process_group(0);
        let (mut program, mut outcome) = (child::spawn(&mut command)?, Outcome::default());
        let feed = self.input.as_ref().zip(program.stdin.take()).map(|(input, pipe)| input.feed(pipe));
        outcome.status = journal.listen(|message| outcome.take(message), || wait(&mut program, feed, timeout))?;
        Interrupted::check()?;
        for (file, bytes) in [(&mut output, &mut outcome.output), (&mut result, &mut outcome.result)] {
            file.rewind()?;
            file.read_to_end(bytes)?;
        }
        Ok(outcome)
    }
}

/// Waits for the program, and returns its status. It returns `None` if the program was killed, because it ran out of
/// time or the command was interrupted.
fn wait(program: &mut Child, mut feed: Option<Feed<'_>>, timeout: Option<Duration>) -> io::Result<Option<ExitStatus>> {
    let began = Instant::now();
    while timeout.is_none_or(|timeout| began.elapsed() <= timeout) && Interrupted::check().is_ok() {
        feed = feed.and_then(Feed::advance);
        thread::sleep(POLL);
        if let Some(status) = program.try_wait()? {
            return Ok(Some(status));
        }
    }
    child::kill_group(program);
    program.wait().map(|_| None)
}

/// Does `work` on each item, on `jobs` at once, and shows the progress on a terminal. The results are in the order of
/// the items.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T, &ProgressBar) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left  {wide_msg}")?;
    let progress = ProgressBar::new(items.len() as u64).with_style(style);
    let mut results = Vec::from_iter(items.iter().map(|_| None));
    let left = Mutex::new(items.iter().zip(&mut results));
    let work = || -> Result<()> {
        for (item, result) in iter::from_fn(|| left.lock().ok()?.next()) {
            *result = Some(work(item, &progress)?);
            progress.inc(1);
        }
        Ok(())
    };
    let worked = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.min(items.len())).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    });
    progress.finish_and_clear();
    worked.map(|()| results.into_iter().flatten().collect())
}
