//! The reasons for failing a run that the command finds by itself, without the simulator.

use clrig_capi::session::{Finding, Origin};

#[derive(Clone, Copy)]
pub enum Failure {
    UnfiredFault,
    NoLaunch,
    Program,
    Output,
    Sweep,
    Choice,
}

impl Failure {
    pub const ALL: [Self; 6] =
        [Self::UnfiredFault, Self::NoLaunch, Self::Program, Self::Output, Self::Sweep, Self::Choice];

    /// The name that stands where the kind of a finding would.
    pub const fn kind(self) -> &'static str {
        match self {
            Self::UnfiredFault => "unfired-fault",
            Self::NoLaunch => "no-launch",
            Self::Program => "program-failed",
            Self::Output => "unwritten-output",
            Self::Sweep => "unhandled-fault",
            Self::Choice => "device-dependent",
        }
    }

    pub const fn description(self) -> &'static str {
        match self {
            Self::UnfiredFault => "The program never made the call that was to fail.",
            Self::NoLaunch => "No kernel ran, so none was checked.",
            Self::Program => "The program failed, or could not be run.",
            Self::Output => "A file that the run was to write could not be written.",
            Self::Sweep => "The program did not survive the failure of an OpenCL call.",
            Self::Choice => "The program counts on a choice that the specification leaves to the device.",
        }
    }

    /// Puts the failure in the form of a finding, so that it is printed and written as they are.
    pub fn finding(self, message: String, notes: &[String]) -> Finding {
        let listed: String = notes.iter().map(|note| format!("\n   = {note}")).collect();
        let mut finding = Finding {
            kind: self.kind().into(),
            cause: format!("{}: {message}", self.kind()),
            rendered: format!("error[{}]: {message}{listed}", self.kind()),
            ..Finding::internal(message, Origin::default())
        };
        finding.rest["notes"] = notes.into();
        finding
    }
}
