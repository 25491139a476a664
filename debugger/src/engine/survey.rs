//! The first replay of a recording, which lists what there is to debug.

use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, PoisonError};

use clrig_compiler::ir::Module;
use clrig_interp::NdRange;
use clrig_mock::Finding;
use clrig_mock::probe::{Launching, MemorySpace, Ran, Work};
use clrig_replay::internal::{Command, Provenance, Watcher};
use clrig_replay::{Error, Replay};

use super::WorkItem;
use super::sources::{Code, Line, SourceFile, printable};

/// What a recording holds.
#[derive(Debug, Default)]
pub struct Survey {
    /// The launches, in the order in which they run.
    pub launches: Vec<Launched>,
    /// The findings, in the order in which they first arise.
    pub findings: Vec<Found>,
    /// The source files of the programs that are launched.
    pub files: Vec<SourceFile>,
    /// The reasons why any process cannot be replayed to its end.
    pub gaps: Vec<String>,
    pub(super) programs: Vec<Code>,
}

/// One launch of a kernel.
#[derive(Debug)]
pub struct Launched {
    /// The call that enqueued it.
    pub command: Command,
    /// The kernel's name.
    pub kernel: String,
    /// The index space.
    pub range: NdRange,
    /// The line that has the kernel's name.
    pub heading: Option<Line>,
    pub(super) program: usize,
    /// Where each of the launch's memories starts. Host addresses change from replay to replay, so only these are used.
    pub(super) places: Vec<(MemorySpace, usize)>,
    pub(super) printed: String,
}

impl Launched {
    /// The number by which `clrig replay` and `clrig extract` know the launch.
    pub fn number(&self) -> u64 {
        self.command.launch.unwrap_or_default()
    }

    /// Whether the launch has a work-item with this id.
    pub fn has(&self, id: WorkItem) -> bool {
        (0..3).all(|axis| id[axis].wrapping_sub(self.range.offset[axis]) < self.range.global[axis])
    }
}

/// A finding, and when it first arises.
#[derive(Debug)]
pub struct Found {
    /// The finding, as `clrig replay` reports it.
    pub finding: Finding,
    /// The position in [`Survey::launches`] of the launch that it arises in, or else of the next launch.
    pub launch: usize,
    /// Whether a kernel's instruction causes it, and not a command of the host's.
    pub is_in_kernel: bool,
    /// The first undefined bytes that the host was shown by the command that caused it.
    pub(super) undefined: Option<(MemorySpace, Range<usize>)>,
}

#[derive(Default)]
struct Surveyor {
    survey: Survey,
    /// The module of each of the survey's programs.
    modules: Vec<Arc<Module>>,
}

impl Survey {
    pub(super) fn of(replay: &Replay) -> Result<Self, Error> {
        let surveyor = Arc::new(Mutex::new(Surveyor::default()));
        let (findings, gaps) = replay.watch(surveyor.clone())?;
        let mut survey = std::mem::take(&mut surveyor.lock().unwrap_or_else(PoisonError::into_inner).survey);
        // Some findings belong to no command, such as a leak or a call with a bad argument.
        for finding in &findings {
            survey.add(finding, survey.launches.len(), false, None);
        }
        Ok(Self { gaps, ..survey })
    }

    /// Whether any finding is a defect, and not only a hazard.
    pub fn has_defect(&self) -> bool {
        self.findings.iter().any(|found| found.finding.is_defect())
    }

    /// Names a line, as in "blur.cl:12".
    pub fn place(&self, line: Line) -> String {
        format!("{}:{}", self.files[line.file].name, line.number)
    }

    pub(super) fn code(&self, launch: usize) -> &Code {
        &self.programs[self.launches[launch].program]
    }

    pub(super) fn position_of(&self, finding: &Finding) -> Option<usize> {
        self.findings.iter().position(|known| known.finding.cause() == finding.cause())
    }

    fn add(
        &mut self,
        new: &Finding,
        launch: usize,
        is_in_kernel: bool,
        undefined: Option<(MemorySpace, Range<usize>)>,
    ) {
        if self.position_of(new).is_none() {
            self.findings.push(Found { finding: new.clone(), launch, is_in_kernel, undefined });
        }
    }
}

impl Watcher for Surveyor {
    fn launching(&mut self, command: Command, launching: Launching<'_, '_>, _: &Provenance) -> ControlFlow<()> {
        let (Self { survey, modules }, module) = (self, launching.executable.module());
        let program = modules.iter().rposition(|known| Arc::ptr_eq(known, module)).unwrap_or_else(|| {
            modules.push(module.clone());
            survey.programs.push(Code::new(module, &mut survey.files));
            modules.len() - 1
        });
        let kernel = &module.kernels[launching.launch.kernel];
        survey.launches.push(Launched {
            command,
            kernel: kernel.name.clone(),
            range: launching.launch.range,
            heading: survey.programs[program].function(kernel.routine).heading,
            program,
            places: launching.places.into(),
            printed: String::new(),
        });
        ControlFlow::Continue(())
    }

    fn ran(&mut self, command: Command, ran: &Ran<'_>) {
        let survey = &mut self.survey;
        let launched = survey.launches.last_mut().filter(|launched| launched.command.call == command.call);
        let is_launch = launched.map(|it| it.printed += &printable(&String::from_utf8_lossy(&ran.printed))).is_some();
        let undefined = match &ran.work {
            Work::Show { from, undefined } => {
                undefined.iter().find(|(_, is_result)| *is_result).map(|(run, _)| (from.0, run.start..run.start + 1))
            }
            _ => None,
        };
        for finding in &ran.findings {
            let is_in_kernel = is_launch && finding.work_item().is_some();
            survey.add(finding, survey.launches.len() - usize::from(is_in_kernel), is_in_kernel, undefined.clone());
        }
    }
}
