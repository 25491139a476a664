//! Takes each task to the launches that it needs, and replays the recording to reach them.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clrig_interp::{Argument, Launch};
use clrig_mock::probe::Launching;
use clrig_replay::internal::{Command, Provenance, Watcher};
use clrig_replay::{Error, Replay};

use super::breakpoints::Breakpoints;
use super::pass::{Pass, State};
use super::stop::{Frontend, Reason, Stop};
use super::survey::Survey;
use super::target::{Area, Storage, Target};
use super::task::{Hit, Motion, Phase, Query, Search, Task, Time};

/// Debugs a recording until the front end quits. Returns whether the recording has a defect.
pub fn debug(replay: &Replay, frontend: impl Frontend) -> Result<bool, Error> {
    let (survey, task) = (Survey::of(replay)?, Task::GoTo(Hit::new(Time::START, None, Reason::Start)));
    let has_defect = survey.has_defect();
    let state = State { survey, breakpoints: Breakpoints::default(), frontend: Box::new(frontend), task, unpolled: 0 };
    let session = Arc::new(Mutex::new(Session { state, passed: 0, has_left: false, error: None }));
    while lock(&session).needed_launch().is_some() {
        replay.watch(session.clone())?;
        let session = &mut *lock(&session);
        session.passed = 0;
        if !std::mem::take(&mut session.has_left) {
            return Err(diverged());
        }
        session.error.take().map_or(Ok(()), Err)?;
    }
    Ok(has_defect)
}

fn lock(session: &Mutex<Session>) -> MutexGuard<'_, Session> {
    session.lock().unwrap_or_else(PoisonError::into_inner)
}

fn diverged() -> Error {
    Error::Unusable("the recording did not run the same way twice, so it cannot be debugged".into())
}

struct Session {
    state: State,
    /// The number of launches that the current replay has come to.
    passed: usize,
    /// Whether the session has ended the current replay.
    has_left: bool,
    error: Option<Error>,
}

/// Lists the stops at the findings that the host causes.
fn host_stops(survey: &Survey, breakpoints: &Breakpoints) -> impl Iterator<Item = Hit> {
    let of_host = survey.findings.iter().enumerate().filter(|(_, it)| !it.is_in_kernel && breakpoints.stops_at(it));
    of_host
        .map(|(at, found)| Hit::new(Time { launch: found.launch, phase: Phase::Host(at) }, None, Reason::Finding(at)))
}

/// Whether a run with this motion could stop in a launch.
fn may_stop(survey: &Survey, breakpoints: &Breakpoints, motion: Motion, launch: usize) -> bool {
    !matches!(motion, Motion::Free)
        || survey.findings.iter().any(|found| breakpoints.stops_in(launch, found))
        || breakpoints.all().iter().any(|breakpoint| breakpoint.concerns(survey, launch))
}

impl Session {
    /// Does all that can be done without running a launch, and returns the one that is needed next. It returns nothing
    /// once the front end has quit.
    fn needed_launch(&mut self) -> Option<usize> {
        loop {
            let State { survey, breakpoints, frontend, task, .. } = &mut self.state;
            match task {
                Task::Quit => return None,
                Task::GoTo(hit) if hit.time.is_running() => return Some(hit.time.launch),
                Task::GoTo(hit) => {
                    let resume =
                        frontend.stopped(&mut Stop { reason: hit.reason.clone(), survey, breakpoints, paused: None });
                    *task = Task::of(resume, hit.clone(), None, survey);
                }
                &mut Task::Forward { after, motion, .. } => {
                    if let Some(hit) =
                        host_stops(survey, breakpoints).find(|hit| hit.time > after && hit.time.launch == after.launch)
                    {
                        *task = Task::GoTo(hit);
                    } else if after.launch >= survey.launches.len() {
                        *task = Task::GoTo(Hit::new(Time::end(survey), None, Reason::End));
                    } else if may_stop(survey, breakpoints, motion, after.launch) {
                        return Some(after.launch);
                    } else {
                        self.pass_over(after.launch);
                    }
                }
                Task::Search(search) => {
                    let is_needed = |&launch: &usize| match (&search.query, survey.launches.get(launch)) {
                        (_, None) => false,
                        (&Query::Stop(motion), _) => may_stop(survey, breakpoints, motion, launch),
                        (Query::Write(target), Some(launched)) => target.is_reached_by(launch, launched),
                        _ => true,
                    };
                    if let Some(launch) = search.launches.clone().find(is_needed) {
                        search.launches.start = launch;
                        return Some(launch);
                    }
                    if search.best.is_none() && !search.earlier.is_empty() {
                        // The launch just before is the likeliest, and a step back needs no other.
                        let last = search.earlier.end - 1;
                        let start = if last + 1 == search.before.launch { last } else { search.earlier.start };
                        (search.launches, search.earlier.end) = (start..last + 1, start);
                        continue;
                    }
                    let stops_at_host = matches!(search.query, Query::Stop(Motion::Free));
                    let of_host =
                        host_stops(survey, breakpoints).filter(|hit| stops_at_host && hit.time < search.before);
                    let best = of_host.chain(search.best.take()).max_by_key(|hit| hit.time);
                    *task = Task::GoTo(best.unwrap_or_else(|| search.otherwise.clone()));
                }
            }
        }
    }

    /// Takes the task past a launch that has no more to show it.
    fn pass_over(&mut self, launch: usize) {
        let State { survey, frontend, task, .. } = &mut self.state;
        match task {
            Task::Forward { after, motion, .. } => {
                *after = Time { launch: launch + 1, phase: Phase::Before };
                *motion = if matches!(motion, Motion::Free) { Motion::Free } else { Motion::AnyLine };
                if !survey.launches[launch].printed.is_empty() {
                    frontend.printed(&survey.launches[launch].printed);
                }
            }
            Task::Search(search) => search.launches.start = launch + 1,
            Task::GoTo(_) => self.fail(diverged()),
            Task::Quit => {}
        }
    }

    fn fail(&mut self, error: Error) {
        (self.error, self.state.task) = (Some(error), Task::Quit);
    }

    /// Runs a launch once, on a copy of its memory, for the task.
    fn rehearse(&mut self, launch: usize, launching: Launching<'_, '_>, provenance: &Provenance) {
        if let Task::Search(search) = &mut self.state.task {
            let places = &self.state.survey.launches[launch].places;
            if let Query::WriteThrough(argument, offset) = search.query
                && let Some((memory, start)) = argument_start(launching.launch, argument)
            {
                let (space, at) = (places[memory].0, (places[memory].1 + start).wrapping_add(offset));
                search.query = Query::Write(Target(Storage::Bytes(Area::Allocated(space), at..at.saturating_add(1))));
            }
        }
        let was_searching = matches!(self.state.task, Task::Search(_));
        let mut pass = Pass::new(&mut self.state, launch);
        match launching.executable.rehearse(launching.launch, Some(&mut |moment| pass.inspect(moment))) {
            Ok((outcome, _)) if pass.finish(&outcome) => self.pass_over(launch),
            Ok(_) => {}
            Err(_) => self.fail(Error::Unusable("there is no memory left for a copy of the launch's buffers".into())),
        }
        if let Task::Search(search) = &self.state.task
            && (was_searching && search.best.is_none() && search.before.is_running() && search.before.launch == launch)
            && let Some(task) = to_earlier_writer(search, &self.state.survey, launching, provenance)
        {
            self.state.task = task;
        }
    }
}

/// Returns which of a launch's memories an argument points into, and at what offset.
fn argument_start(launch: &Launch<'_>, argument: usize) -> Option<(usize, usize)> {
    match launch.arguments.get(argument)? {
        Argument::Buffer(view) => Some((view.memory, view.bytes.start)),
        Argument::Address(address) => launch.shared.iter().find_map(|(base, view)| {
            let offset = usize::try_from(address.checked_sub(*base)?).ok()?;
            (offset < view.bytes.len()).then_some((view.memory, view.bytes.start + offset))
        }),
        _ => None,
    }
}

/// Follows a search for a write, which has found none in its own launch, to the command that wrote the bytes before.
fn to_earlier_writer(
    search: &Search,
    survey: &Survey,
    now: Launching<'_, '_>,
    provenance: &Provenance,
) -> Option<Task> {
    let Query::Write(Target(Storage::Bytes(Area::Allocated(space), bytes))) = &search.query else { return None };
    let mut places = survey.launches[search.before.launch].places.iter().zip(now.places).zip(&now.launch.memories);
    let start = places.find_map(|((&(surveyed, base), &(_, current)), memory)| {
        let offset = bytes.start.checked_sub(base).filter(|&offset| surveyed == *space && offset < memory.size())?;
        Some(current + offset)
    })?;
    let here = &search.otherwise;
    let writers = (start..start + bytes.len()).filter_map(|at| provenance.writer_of(*space, at));
    let Some((writer, offset)) = writers.rev().max_by_key(|(writer, _)| writer.command.call) else {
        return Some(Task::GoTo(
            here.remark("No command has written it, so it is as it was when its memory was created."),
        ));
    };
    let Some(launch) = survey.launches.iter().position(|launched| launched.command.call == writer.command.call) else {
        return Some(Task::GoTo(here.remark(format!("The host wrote it, with {}.", writer.command))));
    };
    // A copy may have moved the bytes since, so they are found by their place in the writer's argument.
    let query = writer.argument.as_ref().map_or(search.query.clone(), |it| Query::WriteThrough(it.2, offset));
    let (number, kernel) = (survey.launches[launch].number(), &survey.launches[launch].kernel);
    let otherwise =
        here.remark(format!("Launch {number}, of `{kernel}`, is the last command that may have written it."));
    Some(Task::search(query, Time { launch, phase: Phase::After }, 0..0, otherwise))
}

impl Watcher for Session {
    fn launching(
        &mut self,
        command: Command,
        launching: Launching<'_, '_>,
        provenance: &Provenance,
    ) -> ControlFlow<()> {
        let launch = self.passed;
        self.passed += 1;
        if self.state.survey.launches.get(launch).is_none_or(|known| known.command.call != command.call) {
            self.fail(diverged());
        }
        loop {
            match self.needed_launch() {
                Some(needed) if needed == launch => self.rehearse(launch, launching, provenance),
                Some(needed) if needed > launch => return ControlFlow::Continue(()),
                _ => {
                    self.has_left = true;
                    return ControlFlow::Break(());
                }
            }
        }
    }
}
