//! One run of a test's code: what the code is given, and what came of it.

#[cfg(feature = "gl")]
use std::cell::OnceCell;
use std::fmt::{self, Debug, Display};

use clrig::Cl;
#[cfg(feature = "gl")]
use clrig::gl::Gl;

use crate::harness::output::{self, Panic};
use crate::harness::replay::Replay;
use crate::report::Finding;
use crate::simulator::Simulator;

/// The most warnings that are shown for one failure.
const SHOWN: usize = 5;

/// The APIs that the code under test is given.
#[derive(Debug)]
pub struct Rig<'a> {
    pub(crate) cl: Cl,
    /// The simulator, unless the driver is real.
    pub(crate) simulator: Option<&'a Simulator>,
    /// The real GL is loaded only for a test that asks for it.
    #[cfg(feature = "gl")]
    pub(crate) gl: OnceCell<Gl>,
}

/// Makes the [`Rig`] of a simulator, wrapped in a layer that is either a trace or a plan of faults.
macro_rules! under {
    ($layer:ident, $simulator:ident) => {
        $crate::run::Rig {
            cl: clrig::Cl::new($layer.over($simulator.driver())),
            simulator: Some(&$simulator),
            #[cfg(feature = "gl")]
            gl: clrig::gl::Gl::new($layer.over_gl($simulator.gl_driver())).into(),
        }
    };
}
pub(crate) use under;

impl<'a> Rig<'a> {
    pub(crate) fn new(cl: Cl, simulator: Option<&'a Simulator>) -> Self {
        Self {
            cl,
            simulator,
            #[cfg(feature = "gl")]
            gl: OnceCell::new(),
        }
    }

    #[cfg(feature = "gl")]
    pub(crate) fn gl(&self) -> &Gl {
        let real = || Gl::system().unwrap_or_else(|error| panic!("the test needs a real GL driver: {error}"));
        self.gl.get_or_init(|| self.simulator.map_or_else(real, Simulator::gl))
    }
}

/// The way in which a test's own code failed.
pub enum Failure {
    /// It returned the error that has this text.
    Returned(String),
    /// It did what these words say, which follow "the test".
    Other(String),
    Panicked(Box<Panic>),
}

impl Failure {
    pub(crate) fn returned(error: impl Debug) -> Self {
        Self::Returned(format!("{error:?}"))
    }

    /// Fails a test whose code may fail under a fault, but has failed without one.
    #[track_caller]
    pub(crate) fn raise_without_fault(self, simulator: Simulator) -> ! {
        let outcome = Outcome { failure: Some(self), findings: simulator.finish() };
        panic!("with no fault injected, the code fails: {outcome}\n\n{}\n", Replay::of_this_test().line(&[]))
    }

    /// Gives a text that is the same for one failure in several runs. That of an assertion is its place, since the
    /// values in its message may differ.
    fn key(&self) -> &str {
        match self {
            Self::Returned(text) | Self::Other(text) => text,
            Self::Panicked(panic) => panic.place.as_ref().unwrap_or(&panic.message),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned(error) => write!(formatter, "the test returned {error}"),
            Self::Other(words) => write!(formatter, "the test {words}"),
            Self::Panicked(panic) => write!(formatter, "the test {panic}"),
        }
    }
}

impl Debug for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

/// What came of one run. It displays as the failure and the findings that may explain it, the defects first.
#[derive(Default)]
pub(crate) struct Outcome {
    pub failure: Option<Failure>,
    pub findings: Vec<Finding>,
}

impl Outcome {
    /// Runs `code` on the simulator and ends that, without printing anything.
    pub fn of(simulator: Simulator, code: &mut dyn FnMut(&Rig<'_>) -> Result<(), Failure>) -> Self {
        let ran = output::catch(|| code(&Rig::new(simulator.cl(), Some(&simulator))));
        let failure = ran.unwrap_or_else(|panic| Err(Failure::Panicked(panic.into()))).err();
        Self { failure, findings: simulator.finish() }
    }

    pub fn has_defect(&self) -> bool {
        self.findings.iter().any(Finding::is_defect)
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some() || self.has_defect()
    }

    /// Gives a value that is equal for two runs that failed in the same way.
    pub fn key(&self) -> (Option<&str>, Vec<&str>) {
        let defects = self.findings.iter().filter(|finding| finding.is_defect());
        let mut causes = Vec::from_iter(defects.map(Finding::cause));
        causes.sort_unstable();
        (self.failure.as_ref().map(Failure::key), causes)
    }

    /// Describes the run with its defects, and with those of its other findings that are `telling`.
    pub fn report(&self, is_telling: impl Fn(&Finding) -> bool) -> String {
        let mut findings = Vec::from_iter(self.findings.iter().filter(|it| it.is_defect() || is_telling(it)));
        // The latest explanation is the likeliest to be that of the error.
        let explanations = findings.iter().filter(|finding| !finding.is_defect()).count();
        findings.sort_by_key(|finding| !finding.is_defect());
        let defects = findings.len() - explanations;
        let left_out = findings.drain(defects..defects + explanations.saturating_sub(SHOWN)).count();
        let failure = self.failure.iter().map(ToString::to_string);
        let more = (left_out > 0).then(|| format!("{left_out} earlier warnings are not shown"));
        Vec::from_iter(failure.chain(findings.iter().map(ToString::to_string)).chain(more)).join("\n\n")
    }
}

impl Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.report(|_| true))
    }
}
