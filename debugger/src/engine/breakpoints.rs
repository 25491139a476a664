//! The breakpoints and the watchpoints.

use clrig_interp::inspect::Moment;

use super::WorkItem;
use super::sources::Line;
use super::survey::{Found, Survey};
use super::target::Target;
use super::tracker::Tracker;
use crate::values::{Condition, Scope, Value};

/// Where a breakpoint is asked for.
#[derive(Clone, Copy, Debug)]
pub enum Spot<'a> {
    /// A line, or if that has no code the next line that has.
    Line(Line),
    /// Such a line of each file that has this name.
    Named(&'a str, u32),
    /// The start of each kernel or function that has this name.
    Function(&'a str),
}

/// What makes a breakpoint stop the run.
#[derive(Clone, Debug)]
pub enum Trigger {
    /// A work-item begins one of these lines, of which there is at least one.
    Lines(Vec<Line>),
    /// A work-item begins a function of this name, which starts at this line.
    Function(String, Line),
    /// A work-item writes the target.
    Write(Watched),
}

/// What a watchpoint watches. [`Paused::watched`](super::Paused::watched) makes one.
#[derive(Clone, Debug)]
pub struct Watched {
    /// The expression, as it was given.
    pub expression: String,
    pub(super) target: Target,
    /// The value that the expression had, and the name of its type.
    pub(super) value: Value,
    pub(super) type_name: String,
    /// If the value is in memory, the program that it was seen in and that program's pointer to it.
    pub(super) seen_at: Option<(usize, u64)>,
}

/// A breakpoint or a watchpoint.
#[derive(Debug)]
pub struct Breakpoint {
    /// Its number, from 1. No number is used twice.
    pub number: usize,
    /// What it waits for.
    pub trigger: Trigger,
    /// An expression that must be true for the work-item. One that cannot be evaluated stops the run too.
    pub condition: Option<Condition>,
    /// The only work-item that it applies to.
    pub work_item: Option<WorkItem>,
}

impl Breakpoint {
    /// Whether it applies to a lane, or else why its condition has no value.
    pub(super) fn admits(&self, moment: &Moment<'_>, lane: usize) -> Result<bool, String> {
        if self.work_item.is_some_and(|id| id != moment.global_id(lane)) {
            return Ok(false);
        }
        self.condition.as_ref().map_or(Ok(true), |condition| Scope::new(moment, lane, 0).holds(condition))
    }

    /// Lists the lanes that have just come to its place, in a function of this name.
    pub(super) fn arrivals(&self, tracker: &Tracker, function: &str) -> impl Iterator<Item = usize> {
        let (is_here, needs_entry) = match &self.trigger {
            Trigger::Lines(lines) => (tracker.line.is_some_and(|line| lines.contains(&line)), false),
            Trigger::Function(name, _) => (name == function, true),
            Trigger::Write(_) => (false, false),
        };
        let arrivals = if is_here { &tracker.arrivals[..] } else { &[] };
        arrivals.iter().filter(move |(_, is_entry)| *is_entry || !needs_entry).map(|&(lane, _)| lane)
    }

    /// Whether it could stop a launch.
    pub(super) fn concerns(&self, survey: &Survey, launch: usize) -> bool {
        let mut functions = survey.code(launch).functions.iter();
        match &self.trigger {
            Trigger::Lines(lines) => functions.any(|function| function.lines().any(|line| lines.contains(&line))),
            Trigger::Function(name, _) => functions.any(|function| function.name == *name),
            Trigger::Write(watched) => watched.target.is_reached_by(launch, &survey.launches[launch]),
        }
    }
}

impl Trigger {
    /// Returns the first line at which it stops, unless it is a watchpoint.
    pub fn line(&self) -> Option<Line> {
        match self {
            Self::Lines(lines) => lines.first().copied(),
            Self::Function(_, line) => Some(*line),
            Self::Write(_) => None,
        }
    }

    /// Finds the code at a spot, or says why there is none.
    pub fn at(survey: &Survey, spot: Spot<'_>) -> Result<Self, String> {
        match spot {
            Spot::Function(name) => {
                let mut named = survey.programs.iter().flat_map(|code| &code.functions).filter(|it| it.name == name);
                let first = named.find_map(|function| function.lines().next());
                let missing = || format!("No program that is launched has a function `{name}` with code in it.");
                first.map(|line| Self::Function(name.into(), line)).ok_or_else(missing)
            }
            Spot::Line(Line { file, number }) => Self::at_line(survey, &[file], number),
            Spot::Named(name, number) => {
                match &Vec::from_iter((0..survey.files.len()).filter(|&file| survey.files[file].is_called(name)))[..] {
                    [] => Err(format!("No source file is named `{name}`.")),
                    files => Self::at_line(survey, files, number),
                }
            }
        }
    }

    /// Finds the code at a line of each of these files, or else at the next line that has some.
    pub fn at_line(survey: &Survey, files: &[usize], number: u32) -> Result<Self, String> {
        let next = |&file: &usize| Some(Line { file, number: *survey.files[file].with_code.range(number..).next()? });
        let lines = Some(Vec::from_iter(files.iter().filter_map(next))).filter(|lines| !lines.is_empty());
        lines.map(Self::Lines).ok_or_else(|| format!("There is no code at line {number} or after it."))
    }
}

/// All the breakpoints and watchpoints.
#[derive(Debug, Default)]
pub struct Breakpoints {
    list: Vec<Breakpoint>,
    added: usize,
    /// Whether a run passes over the findings that are defects, and over the others.
    pub passes_defects: bool,
    pub passes_other_findings: bool,
}

impl Breakpoints {
    /// Adds one and returns it, unless its condition is no expression.
    pub fn add(
        &mut self,
        trigger: Trigger,
        condition: Option<String>,
        work_item: Option<WorkItem>,
    ) -> Result<&Breakpoint, String> {
        let condition = condition.map(Condition::parse).transpose()?;
        self.added += 1;
        self.list.push(Breakpoint { number: self.added, trigger, condition, work_item });
        Ok(&self.list[self.list.len() - 1])
    }

    /// Removes the one that has this number, and says whether there was one.
    pub fn remove(&mut self, number: usize) -> bool {
        self.list.iter().position(|it| it.number == number).map(|position| self.list.remove(position)).is_some()
    }

    /// Lists them, in the order of their numbers.
    pub fn all(&self) -> &[Breakpoint] {
        &self.list
    }

    pub(super) fn stops_at(&self, found: &Found) -> bool {
        !if found.finding.is_defect() { self.passes_defects } else { self.passes_other_findings }
    }

    /// Whether a finding stops the run at an instruction of this launch.
    pub(super) fn stops_in(&self, launch: usize, found: &Found) -> bool {
        found.is_in_kernel && found.launch == launch && self.stops_at(found)
    }
}
