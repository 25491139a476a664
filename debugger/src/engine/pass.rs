//! One run of a launch, with a look at each instruction.

use std::ops::ControlFlow;

use clrig_interp::inspect::Moment;
use clrig_interp::{Defect, Outcome};
use clrig_mock::Finding;

use super::breakpoints::{Breakpoints, Trigger, Watched};
use super::stop::{Frontend, Paused, Reason, Stop};
use super::survey::Survey;
use super::target::{Scene, Touch, is_declaration};
use super::task::{Hit, Motion, Phase, Query, Search, Task, Time, is_returning};
use super::tracker::Tracker;
use super::{WorkItem, work_item_name};

/// How many instructions run between two looks for an interruption.
const POLLING_INTERVAL: usize = 4096;

/// What lasts from one pass to the next.
pub struct State {
    pub survey: Survey,
    pub breakpoints: Breakpoints,
    pub frontend: Box<dyn Frontend>,
    pub task: Task,
    /// The number of instructions since the latest look for an interruption.
    pub unpolled: usize,
}

/// A write that a watchpoint has seen coming.
struct Write {
    number: usize,
    touch: Touch,
    old: String,
}

pub struct Pass<'a> {
    state: &'a mut State,
    launch: usize,
    tracker: Tracker,
    /// The number of instructions so far, and the time of the latest.
    count: u64,
    previous: Option<Time>,
    /// The number of defects so far.
    defects: usize,
    /// The watched writes of the previous instruction.
    writes: Vec<Write>,
    /// Whether the pass has ended the launch early.
    has_left: bool,
}

impl<'a> Pass<'a> {
    pub fn new(state: &'a mut State, launch: usize) -> Self {
        let (tracker, count, previous, defects, writes, has_left) = Default::default();
        Self { state, launch, tracker, count, previous, defects, writes, has_left }
    }

    /// Takes in the moment before an instruction, and breaks if the rest of the launch is not needed.
    pub fn inspect(&mut self, moment: &Moment<'_>) -> ControlFlow<()> {
        let flow = self.look(moment);
        self.has_left = flow.is_break();
        flow
    }

    /// Ends the pass, and says whether the task has seen the whole launch and is still the same.
    pub fn finish(mut self, outcome: &Outcome) -> bool {
        !self.has_left && self.take_defects(outcome.defects.get(self.defects..).unwrap_or_default()).is_continue()
    }

    fn look(&mut self, moment: &Moment<'_>) -> ControlFlow<()> {
        if moment.defect_count() > self.defects {
            self.take_defects(&moment.defects_from(self.defects))?;
        }
        let (launch, batch) = (self.launch, moment.batch());
        let time = Time { launch, phase: Phase::Running { batch, count: self.count, rank: 0 } };
        (self.count, self.previous) = (self.count + 1, Some(time));
        if self.first_batch().is_some_and(|first| batch < first) {
            return ControlFlow::Continue(());
        }
        let State { survey, breakpoints, frontend, task, unpolled } = &mut *self.state;
        self.tracker.advance(moment, survey.code(launch));
        let scene = Scene { moment, launch, launched: &survey.launches[launch] };
        let paused = Paused { lane: 0, scene, survey, tracker: &self.tracker };
        *unpolled += 1;
        let polls = *unpolled >= POLLING_INTERVAL && self.tracker.line.is_some() && !matches!(task, Task::GoTo(_));
        if polls {
            *unpolled = 0;
        }
        let mut hit = match task {
            _ if polls && frontend.is_interrupted() => Some(Hit::new(time, None, Reason::Interrupted)),
            Task::Forward { after, motion, focus } if time > *after => {
                let written = self.writes.iter().find_map(|write| written(write, &paused, breakpoints, time));
                written.or_else(|| stop_at(&paused, breakpoints, *motion, *focus, time, true))
            }
            Task::GoTo(hit) if hit.time.ranked(0) == time => Some(hit.clone()),
            Task::Search(search) => return search_at(search, &paused, breakpoints, time),
            _ => None,
        };
        while let Some(here) = hit.take() {
            let lane = here.focus.and_then(|id| paused.lane_of(id)).or(moment.running().next()).unwrap_or(0);
            let paused = Some(Paused { lane, ..paused });
            let mut stop = Stop { reason: here.reason.clone(), survey, breakpoints, paused };
            let resume = frontend.stopped(&mut stop);
            *task = Task::of(resume, here, stop.paused.as_ref(), survey);
            match task {
                Task::GoTo(next) if next.time.ranked(0) == time => hit = Some(next.clone()),
                Task::Forward { after, .. } if *after >= time => {}
                _ => return ControlFlow::Break(()),
            }
        }
        self.writes.clear();
        if matches!(task, Task::Forward { after, .. } if time >= after.ranked(0)) {
            self.writes.extend(coming_writes(&paused, breakpoints));
        }
        ControlFlow::Continue(())
    }

    /// Returns the batch before which the task needs to see nothing.
    fn first_batch(&self) -> Option<usize> {
        let time = match &self.state.task {
            Task::Forward { after, .. } => *after,
            Task::GoTo(hit) => hit.time,
            Task::Search(search) => match search.query {
                Query::Stop(motion) => return motion.owner().map(|owner| owner.batch),
                _ => return None,
            },
            Task::Quit => return None,
        };
        match time.phase {
            Phase::Running { batch, .. } if time.launch == self.launch => Some(batch),
            _ => None,
        }
    }

    /// Takes in the defects of the previous instruction. A forward run has to go back to stop before it.
    fn take_defects(&mut self, defects: &[Defect]) -> ControlFlow<()> {
        let State { survey, breakpoints, task, .. } = &mut *self.state;
        for defect in defects {
            self.defects += 1;
            let position = survey.position_of(&Finding::of_inspected(defect));
            let is_first = |&position: &usize| breakpoints.stops_in(self.launch, &survey.findings[position]);
            let (Some(position), Some(time)) = (position.filter(is_first), self.previous) else { continue };
            let (time, reason) = (time.ranked(self.defects), Reason::Finding(position));
            let hit = Hit { time, focus: defect.work_item, reason, defect: Some(Box::new(defect.clone())) };
            match task {
                Task::Forward { after, .. } if time > *after => {
                    *task = Task::GoTo(hit);
                    return ControlFlow::Break(());
                }
                Task::Search(search) if matches!(search.query, Query::Stop(Motion::Free)) && time < search.before => {
                    search.best = Some(hit);
                }
                _ => {}
            }
        }
        ControlFlow::Continue(())
    }
}

/// Returns the stop that a breakpoint or a motion asks for before this instruction.
fn stop_at(
    paused: &Paused<'_>,
    breakpoints: &Breakpoints,
    motion: Motion,
    focus: Option<WorkItem>,
    time: Time,
    is_forward: bool,
) -> Option<Hit> {
    let (moment, tracker) = (paused.moment(), paused.tracker);
    let hit = |lane, reason| Some(Hit::new(time, Some(paused.work_item(lane)), reason));
    let followed = motion.owner().filter(|owner| *owner == paused.scene.owner(owner.lane)).and_then(|it| it.lane);
    let function = &paused.survey.code(time.launch).function(moment.position().routine).name;
    for breakpoint in breakpoints.all() {
        let (number, mut lanes) = (breakpoint.number, Vec::new());
        // A step stays with its work-item, whatever breakpoints the others pass.
        for lane in
            breakpoint.arrivals(tracker, function).filter(|&it| motion.owner().is_none() || followed == Some(it))
        {
            match breakpoint.admits(moment, lane) {
                Ok(admits) => lanes.extend(admits.then_some(lane)),
                Err(error) => return hit(lane, failed_condition(number, &error)),
            }
        }
        if let Some(&lane) = lanes.iter().find(|&&lane| Some(paused.work_item(lane)) == focus).or(lanes.first()) {
            return hit(lane, Reason::Breakpoint { number, others: lanes.len() - 1 });
        }
    }
    match (motion, followed.filter(|&lane| moment.is_running(lane))) {
        (Motion::AnyLine, _) => hit(tracker.arrivals.first()?.0, Reason::Step),
        (Motion::Line(_, depth), Some(lane)) if moment.depth() <= depth && tracker.arrives(lane) => {
            hit(lane, Reason::Step)
        }
        (Motion::Out(_, depth), Some(lane)) if moment.depth() < depth => hit(lane, Reason::Step),
        (_, Some(lane)) if is_forward && is_returning(&Paused { lane, ..*paused }) => hit(lane, Reason::Returning),
        _ => None,
    }
}

fn failed_condition(number: usize, error: &str) -> Reason {
    Reason::Remark(format!("The condition of breakpoint {number} has no value: {error}"))
}

fn watchpoints(breakpoints: &Breakpoints) -> impl Iterator<Item = (&super::Breakpoint, &Watched)> {
    breakpoints
        .all()
        .iter()
        .filter_map(|it| if let Trigger::Write(watched) = &it.trigger { Some((it, watched)) } else { None })
}

/// Lists the watched writes that the instruction is about to make.
fn coming_writes(paused: &Paused<'_>, breakpoints: &Breakpoints) -> impl Iterator<Item = Write> {
    watchpoints(breakpoints).filter_map(|(watchpoint, watched)| {
        paused.scene.instruction().filter(|instruction| !is_declaration(instruction))?;
        let is_meant = |touch: &Touch| watchpoint.work_item.is_none_or(|id| id == paused.work_item(touch.lane));
        let touch = paused.scene.touches(&watched.target).into_iter().rfind(|touch| touch.writes && is_meant(touch))?;
        Some(Write { number: watchpoint.number, touch, old: paused.show_watched(watched, touch) })
    })
}

/// Returns the stop for a watched write that has just been made, unless the watchpoint's condition is false.
fn written(write: &Write, paused: &Paused<'_>, breakpoints: &Breakpoints, time: Time) -> Option<Hit> {
    let &Write { number, touch, ref old } = write;
    let (watchpoint, watched) = watchpoints(breakpoints).find(|(watchpoint, _)| watchpoint.number == number)?;
    let reason = match watchpoint.admits(paused.moment(), touch.lane) {
        Ok(false) => return None,
        Ok(true) => Reason::Watchpoint { number, old: old.clone(), new: Some(paused.show_watched(watched, touch)) },
        Err(error) => failed_condition(number, &error),
    };
    Some(Hit::new(time, Some(paused.work_item(touch.lane)), reason))
}

/// Notes the instruction in a search if it fits, and breaks if the search needs no more of the launch.
fn search_at(search: &mut Search, paused: &Paused<'_>, breakpoints: &Breakpoints, time: Time) -> ControlFlow<()> {
    if time >= search.before {
        search.launches.start += 1;
        return ControlFlow::Break(());
    }
    let (scene, moment) = (paused.scene, paused.moment());
    let hit = |lane, reason| Hit::new(time, Some(paused.work_item(lane)), reason);
    let told =
        |lane, what: &str| hit(lane, Reason::Remark(format!("{what} {}.", work_item_name(paused.work_item(lane)))));
    let span = || moment.position().span(moment.module());
    let declares = || scene.instruction().is_some_and(is_declaration);
    let declared = |lane| hit(lane, Reason::Remark("It is declared here without a value.".into()));
    let found = match &search.query {
        &Query::Stop(motion) => {
            let admits = |write: &Write| {
                let is_admitted = |it: &super::Breakpoint| it.admits(moment, write.touch.lane) != Ok(false);
                breakpoints.all().iter().any(|it| it.number == write.number && is_admitted(it))
            };
            let write =
                matches!(motion, Motion::Free).then(|| coming_writes(paused, breakpoints).find(admits)).flatten();
            write
                .map(|Write { number, touch, old }| hit(touch.lane, Reason::Watchpoint { number, old, new: None }))
                .or_else(|| stop_at(paused, breakpoints, motion, None, time, false))
        }
        Query::Write(target) => scene
            .write(target)
            .map(|Touch { lane, .. }| if declares() { declared(lane) } else { told(lane, "It is written here, by") }),
        Query::WriteThrough(..) => None,
        Query::Rival { targets, own, other, span: known } if known.is_none_or(|known| known == span()) => {
            let is_other = |id| id != *own && other.is_none_or(|other| other == id);
            let rival = targets.iter().find_map(|(target, writes)| {
                let races = |touch: &Touch| (*writes || touch.writes) && is_other(paused.work_item(touch.lane));
                scene.touches(target).into_iter().find(races)
            });
            rival.map(|Touch { lane, writes, .. }| {
                told(lane, &format!("The other side of the race is this {}, by", if writes { "write" } else { "read" }))
            })
        }
        Query::Rival { .. } => None,
        &Query::Code(id, wanted) => (span() == wanted)
            .then(|| moment.running().find(|&lane| paused.work_item(lane) == id))
            .flatten()
            .map(|lane| if declares() { declared(lane) } else { told(lane, "The value is computed here, by") }),
        &Query::WorkItem(id, line) => {
            let arrival = paused.tracker.arrivals.iter().find(|&&(lane, _)| paused.work_item(lane) == id);
            let is_done = arrival.is_some() && paused.tracker.line == line;
            if let Some(&(lane, _)) = arrival.filter(|_| is_done || search.best.is_none()) {
                search.best = Some(hit(lane, Reason::Step));
            }
            if is_done {
                search.launches.start += 1;
                return ControlFlow::Break(());
            }
            None
        }
    };
    if found.is_some() {
        search.best = found;
    }
    ControlFlow::Continue(())
}
