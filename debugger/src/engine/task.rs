//! Points in time, and the journeys between them that a front end's requests become.

use std::ops::Range;

use clrig_compiler::source::Span;
use clrig_interp::{Defect, DefectKind};

use super::sources::Line;
use super::stop::{Paused, Reason, Resume};
use super::survey::Survey;
use super::target::{Area, Owner, Storage, Target};
use super::{WorkItem, work_item_name};

/// A point in the run of a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    /// The position of the launch that is running, or else of the next.
    pub launch: usize,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// The previous launch has just ended.
    Before,
    /// The host causes the finding that has this position.
    Host(usize),
    /// A batch is about to run an instruction, and the launch has run `count` before it. Each defect of that
    /// instruction has a time of its own, with a `rank` from 1.
    Running {
        batch: usize,
        count: u64,
        rank: usize,
    },
    After,
}

impl Time {
    pub const START: Self = Self { launch: 0, phase: Phase::Before };

    pub fn end(survey: &Survey) -> Self {
        Self { launch: survey.launches.len(), phase: Phase::After }
    }

    pub fn ranked(self, rank: usize) -> Self {
        match self.phase {
            Phase::Running { batch, count, .. } => Self { phase: Phase::Running { batch, count, rank }, ..self },
            _ => self,
        }
    }

    pub fn is_running(self) -> bool {
        matches!(self.phase, Phase::Running { .. })
    }
}

/// A stop to make.
#[derive(Clone)]
pub struct Hit {
    pub time: Time,
    pub focus: Option<WorkItem>,
    pub reason: Reason,
    /// The defect that the instruction causes, if the run has stopped for it.
    pub defect: Option<Box<Defect>>,
}

impl Hit {
    pub fn new(time: Time, focus: Option<WorkItem>, reason: Reason) -> Self {
        Self { time, focus, reason, defect: None }
    }

    /// Makes the same stop again, to say something.
    pub fn remark(&self, text: impl Into<String>) -> Self {
        Self { reason: Reason::Remark(text.into()), ..self.clone() }
    }
}

/// What ends a run in either direction, besides a breakpoint, a watchpoint or a finding.
#[derive(Clone, Copy)]
pub enum Motion {
    Free,
    /// Any work-item begins a line.
    AnyLine,
    /// A lane begins a line within at most this many calls.
    Line(Owner, usize),
    /// A lane runs within fewer than this many calls.
    Out(Owner, usize),
}

impl Motion {
    /// Returns the lane that it follows.
    pub fn owner(self) -> Option<Owner> {
        if let Self::Line(owner, _) | Self::Out(owner, _) = self { Some(owner) } else { None }
    }
}

/// What a search looks for.
#[derive(Clone)]
pub enum Query {
    /// The last stop that a run with this motion would make.
    Stop(Motion),
    /// The last write of a target.
    Write(Target),
    /// The last write of the byte at an offset in an argument.
    WriteThrough(usize, usize),
    /// The other side of a race: an access to one of these targets, by this work-item and at this code if they are
    /// known. Each target comes with whether this side writes it.
    Rival { targets: Vec<(Target, bool)>, own: WorkItem, other: Option<WorkItem>, span: Option<Span> },
    /// The last time that a work-item ran the code at a span.
    Code(WorkItem, Span),
    /// The first time that a work-item begins this line, or else its first line.
    WorkItem(WorkItem, Option<Line>),
}

/// A look at all that happens before some time.
pub struct Search {
    pub query: Query,
    pub before: Time,
    /// The launches that are still to be looked at, in their order.
    pub launches: Range<usize>,
    /// The launches to look at afterwards, if those have nothing.
    pub earlier: Range<usize>,
    pub best: Option<Hit>,
    /// The stop to make if nothing is found.
    pub otherwise: Hit,
}

/// What the engine is doing.
pub enum Task {
    /// It runs on from a time. Where several work-items hit a breakpoint together, it prefers the one in focus.
    Forward {
        after: Time,
        motion: Motion,
        focus: Option<WorkItem>,
    },
    Search(Box<Search>),
    GoTo(Hit),
    Quit,
}

impl Task {
    /// Makes a search of the launch that `before` is in, and then of the `earlier` ones.
    pub fn search(query: Query, before: Time, earlier: Range<usize>, otherwise: Hit) -> Self {
        let is_within = before.phase > Phase::Host(usize::MAX);
        let launches = before.launch..before.launch + usize::from(is_within);
        Self::Search(Box::new(Search { query, before, launches, earlier, best: None, otherwise }))
    }

    /// Makes the task that a front end has asked for at a stop.
    pub fn of(resume: Resume, here: Hit, paused: Option<&Paused<'_>>, survey: &Survey) -> Self {
        let here = Hit { focus: paused.map(|paused| paused.work_item(paused.lane)), ..here };
        let (now, focus) = (here.time, here.focus);
        let lane = paused.map(|it| (it.scene.owner(Some(it.lane)), it.moment().stack(it.lane).len().checked_sub(1)));
        let to_line = |enters_calls| match lane {
            Some((owner, depth)) => Motion::Line(owner, if enters_calls { usize::MAX } else { depth.unwrap_or(0) }),
            None => Motion::AnyLine,
        };
        let forward = |motion| Self::Forward { after: now, motion, focus };
        let backward = |motion: Motion| {
            let (earlier, otherwise) = match motion {
                Motion::Free | Motion::AnyLine => (0..now.launch, Hit::new(Time::START, None, Reason::Start)),
                _ => (0..0, here.remark("The work-item is at its first line, so there is no step to take back.")),
            };
            let before = if matches!(motion, Motion::Free) { now } else { now.ranked(0) };
            Self::search(Query::Stop(motion), before, earlier, otherwise)
        };
        let has_ended = matches!(lane, Some((_, None))) || paused.is_some_and(is_returning);
        match resume {
            Resume::Restart => Self::Forward { after: Time::START, motion: Motion::Free, focus: None },
            Resume::Continue => forward(Motion::Free),
            Resume::Step | Resume::Next | Resume::Finish(_) if has_ended => forward(Motion::AnyLine),
            Resume::Step => forward(to_line(true)),
            Resume::Next => forward(to_line(false)),
            Resume::Finish(frame) => match lane {
                Some((owner, Some(depth))) => forward(Motion::Out(owner, depth.saturating_sub(frame))),
                _ => Self::GoTo(here.remark("No kernel is running.")),
            },
            Resume::ReverseContinue => backward(Motion::Free),
            Resume::ReverseStep => backward(to_line(true)),
            Resume::ReverseNext => backward(to_line(false)),
            Resume::Switch(id) => match paused.filter(|paused| paused.launched().has(id)) {
                Some(paused) => {
                    let line = paused.stack(paused.lane).first().and_then(|frame| frame.line);
                    let otherwise = here.remark(format!("The launch runs no line of {}.", work_item_name(id)));
                    Self::search(Query::WorkItem(id, line), Time { phase: Phase::After, ..now }, 0..0, otherwise)
                }
                None => Self::GoTo(here.remark(format!("No launch is running that has a {}.", work_item_name(id)))),
            },
            Resume::Origin(Some(target)) => {
                let earlier = if matches!(target.0, Storage::Bytes(Area::Program(..), _)) { now.launch } else { 0 };
                let otherwise = here.remark("No instruction has written it, so it has the value that it began with.");
                Self::search(Query::Write(target), now.ranked(0), 0..earlier, otherwise)
            }
            Resume::Origin(None) => Self::to_cause(&here, paused, survey).unwrap_or_else(|| {
                let fact = match (here.time.phase, &here.defect) {
                    (Phase::Host(_), _) => return Self::GoTo(here.remark("No instruction causes this finding.")),
                    (_, Some(_)) => "This instruction is itself the cause of the finding.",
                    _ => "The run has not stopped at a finding.",
                };
                Self::GoTo(here.remark(format!("{fact} To follow a value, use `origin EXPR`.")))
            }),
            Resume::Quit => Self::Quit,
        }
    }

    /// Makes the journey to the cause of the finding at a stop, if that is elsewhere.
    fn to_cause(here: &Hit, paused: Option<&Paused<'_>>, survey: &Survey) -> Option<Self> {
        let mut otherwise =
            here.remark("The cause of this finding was not found. To follow a value, use `origin EXPR`.");
        if let Phase::Host(finding) = here.time.phase {
            let (space, bytes) = survey.findings[finding].undefined.clone()?;
            let query = Query::Write(Target(Storage::Bytes(Area::Allocated(space), bytes)));
            return Some(Self::search(query, here.time, 0..here.time.launch, otherwise));
        }
        let (defect, paused) = (here.defect.as_ref()?, paused?);
        let (own, description) = (defect.work_item?, defect.describe());
        let (note, noted) = description.notes.into_iter().next().unwrap_or_default();
        let span = description.source.or(noted).map(|source| source.span);
        let (scene, lane, mut targets) = (paused.scene, paused.lane_of(own)?, Vec::new());
        if let Some(instruction) = scene.instruction() {
            scene.accesses(instruction, lane, |pointer, size, writes| {
                targets.extend(scene.bytes_at(pointer, size, lane).map(|target| (target, writes)));
            });
        }
        // The finding's own instruction is searched too, since two lanes of one store may race.
        let mut before = here.time;
        let query = match defect.kind {
            DefectKind::DataRace => Query::Rival { targets, own, other: defect.other_work_item, span },
            DefectKind::TypePunning | DefectKind::AsyncCopy => {
                before = before.ranked(0);
                Query::Write(targets.into_iter().next()?.0)
            }
            DefectKind::Divergence => {
                let other = defect.other_work_item?;
                let told = here.remark(format!("One that does not reach it is {}.", work_item_name(other)));
                return Some(Self::GoTo(Hit { focus: Some(other), ..told }));
            }
            DefectKind::Uninitialised => {
                // Local and global memory are declared by no instruction.
                otherwise = here.remark(format!("There is no earlier line of this launch to go to: {note}."));
                let Some(span) = span else { return Some(Self::GoTo(otherwise)) };
                Query::Code(own, span)
            }
            DefectKind::DivisionByZero | DefectKind::SignedOverflow | DefectKind::OutOfDomain => {
                Query::Code(own, span?)
            }
            _ => return None,
        };
        Some(Self::search(query, before, 0..0, otherwise))
    }
}

/// Whether the lane in focus is about to leave the kernel.
pub fn is_returning(paused: &Paused<'_>) -> bool {
    let (moment, position) = (paused.moment(), paused.moment().position());
    let exit = &moment.module().routines[position.routine.index()].blocks[position.point.0].exit;
    moment.depth() == 0
        && moment.is_running(paused.lane)
        && paused.scene.instruction().is_none()
        && exit.successors().is_empty()
}
