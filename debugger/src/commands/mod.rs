//! Carries out commands in gdb's words, for the prompt and for an editor's console.
// Each of these modules imports only from those before it: `words` and `describe`.

pub mod describe;
mod words;

use crate::engine::{self, Line, Reason, Resume, Spot, Stop, Trigger, WorkItem};
use describe::NOT_RUNNING;
pub use words::begins_with_command;
use words::{Qualified, Verb};

/// How many lines `list` shows.
const LISTED: u32 = 10;

/// What one command leaves behind for the next.
#[derive(Default)]
pub struct Commands {
    /// The selected call of the work-item in focus.
    pub frame: usize,
    /// The launch, the work-item, the number of calls and the function that were last shown.
    shown: Option<(u64, WorkItem, usize, String)>,
    /// The line at which a bare `list` goes on.
    unlisted: Option<Line>,
    /// A motion that was given a count, and how many more times it is to be made.
    repeat: Option<(Resume, usize)>,
}

/// What a command leads to.
pub enum Reply {
    Text(String),
    Go(Resume),
}

impl Commands {
    /// Returns the motion to make again, if the latest command had a count and this stop does not cut it short.
    pub fn repeated(&mut self, reason: &Reason) -> Option<Resume> {
        let (resume, left) = self.repeat.take()?;
        let is_free = matches!(resume, Resume::Continue | Resume::ReverseContinue);
        let is_at_point = matches!(reason, Reason::Breakpoint { .. } | Reason::Watchpoint { .. });
        let left = left.checked_sub(1).filter(|_| matches!(reason, Reason::Step) || is_free && is_at_point)?;
        self.repeat = Some((resume.clone(), left));
        Some(resume)
    }

    /// Selects the innermost call, and says where it is. A step within one call shows only the line.
    pub fn arrive(&mut self, stop: &Stop<'_>) -> String {
        let before = self.shown.take();
        (self.frame, self.unlisted) = (0, None);
        let Some(paused) = &stop.paused else { return String::new() };
        let Some((call, line)) = describe::call(stop.survey, paused, 0) else {
            return format!("{} has left the kernel, or waits for its sub-group's turn.", describe::focus(paused));
        };
        let (stack, id) = (paused.stack(paused.lane), paused.work_item(paused.lane));
        self.shown = Some((paused.launched().number(), id, stack.len(), stack[0].function.into()));
        let is_plain =
            self.shown == before && matches!(stop.reason, Reason::Step | Reason::Returning) && line.is_some();
        let heading = if is_plain { String::new() } else { format!("{} {call}\n", describe::focus(paused)) };
        heading + &line.map(|line| describe::source_line(stop.survey, line)).unwrap_or_default()
    }

    /// Carries out the command on a line, or says what is wrong with it.
    pub fn obey(&mut self, stop: &mut Stop<'_>, line: &str) -> Result<Reply, String> {
        use Verb::{Backtrace, Examine, Finish, Info, Print, Quit, Run, Watch, WhatIs};
        let (verb, rest) = words::parse(line)?;
        match verb {
            Run | Finish | Backtrace | Quit if !rest.is_empty() => return Err(verb.usage()),
            Watch | Print | Examine | WhatIs | Info if rest.is_empty() => return Err(verb.usage()),
            _ => {}
        }
        let (survey, frame, paused) = (stop.survey, self.frame, stop.paused.ok_or(NOT_RUNNING));
        let scope = paused.map(|paused| paused.scope(paused.lane, frame));
        let failed = |error: String| format!("Error: {error}.");
        Ok(Reply::Text(match verb {
            Verb::Run => return Ok(Reply::Go(Resume::Restart)),
            Verb::Quit => return Ok(Reply::Go(Resume::Quit)),
            Verb::Continue => return self.go(Resume::Continue, rest),
            Verb::Step => return self.go(Resume::Step, rest),
            Verb::Next => return self.go(Resume::Next, rest),
            Verb::ReverseContinue => return self.go(Resume::ReverseContinue, rest),
            Verb::ReverseStep => return self.go(Resume::ReverseStep, rest),
            Verb::ReverseNext => return self.go(Resume::ReverseNext, rest),
            Verb::Finish => return Ok(Reply::Go(paused.map(|_| Resume::Finish(frame))?)),
            Verb::Origin if rest.is_empty() => return Ok(Reply::Go(Resume::Origin(None))),
            Verb::Origin => return Ok(Reply::Go(Resume::Origin(Some(paused?.target(frame, rest).map_err(failed)?)))),
            Verb::WorkItem if rest.is_empty() => describe::focus(&paused?),
            Verb::WorkItem => return self.switch(stop, words::work_item(rest)?),
            Verb::Break | Verb::Watch => {
                let Qualified { subject, work_item, condition } = Qualified::parse(rest)?;
                let trigger = match verb {
                    Verb::Watch => Trigger::Write(paused?.watched(frame, subject).map_err(failed)?),
                    _ => Trigger::at(survey, self.spot(stop, subject)?)?,
                };
                describe::breakpoint(survey, stop.breakpoints.add(trigger, condition, work_item).map_err(failed)?)
            }
            Verb::Delete => delete(stop, rest)?,
            Verb::Backtrace => describe::backtrace(survey, &paused?),
            Verb::Frame => self.select(stop, Some(words::number(rest, frame)?))?,
            Verb::Up => self.select(stop, frame.checked_add(words::number(rest, 1)?))?,
            Verb::Down => self.select(stop, frame.checked_sub(words::number(rest, 1)?))?,
            Verb::List => self.list(stop, rest)?,
            Verb::Print => {
                let (scope, expression) = match rest.strip_prefix("/x ") {
                    Some(expression) => (scope?.in_hexadecimal(true), expression.trim()),
                    None if rest.starts_with('/') => return Err(verb.usage()),
                    None => (scope?, rest),
                };
                format!("{expression} = {}", scope.show(&scope.evaluate(expression).map_err(failed)?))
            }
            Verb::WhatIs => format!("type = {}", scope?.type_name(&scope?.evaluate(rest).map_err(failed)?)),
            Verb::Examine => {
                let parts = if rest.starts_with('/') { rest.split_once(' ') } else { Some(("", rest)) };
                let (format, expression) = parts.ok_or_else(|| verb.usage())?;
                scope?.examine(format, expression).map_err(failed)?
            }
            Verb::Info => describe::info(stop, frame, rest)?,
            Verb::Help => words::help((!rest.is_empty()).then(|| Verb::named(rest)).transpose()?),
        }))
    }

    fn go(&mut self, resume: Resume, count: &str) -> Result<Reply, String> {
        let left = words::number(count, 1)?.checked_sub(1).ok_or("The count must be at least 1.")?;
        self.repeat = Some((resume.clone(), left));
        Ok(Reply::Go(resume))
    }

    fn switch(&mut self, stop: &mut Stop<'_>, id: WorkItem) -> Result<Reply, String> {
        let paused = stop.paused.as_mut().ok_or(NOT_RUNNING)?;
        if !paused.launched().has(id) {
            return Err(format!("Launch {} has no {}.", paused.launched().number(), engine::work_item_name(id)));
        }
        let Some(lane) = paused.lane_of(id) else { return Ok(Reply::Go(Resume::Switch(id))) };
        (paused.lane, self.shown) = (lane, None);
        Ok(Reply::Text(self.arrive(stop)))
    }

    fn select(&mut self, stop: &Stop<'_>, frame: Option<usize>) -> Result<String, String> {
        let (paused, frame) = (stop.paused.ok_or(NOT_RUNNING)?, frame.ok_or("There is no such frame.")?);
        let (call, line) = describe::call(stop.survey, &paused, frame).ok_or("There is no such frame.")?;
        (self.frame, self.unlisted) = (frame, None);
        Ok(format!("#{frame}  {call}\n{}", line.map(|it| describe::source_line(stop.survey, it)).unwrap_or_default()))
    }

    /// Returns the line of the selected call, or outside a launch that of the first kernel.
    fn current_line(&self, stop: &Stop<'_>) -> Result<Line, String> {
        let selected = stop.paused.and_then(|paused| paused.stack(paused.lane).get(self.frame)?.line);
        let launched = stop.paused.map(|paused| paused.launched()).or(stop.survey.launches.first());
        selected
            .or_else(|| launched?.heading)
            .ok_or_else(|| "The recording launches no kernel that has a source.".into())
    }

    /// Reads a place: nothing for the current line, LINE, FILE:LINE, or a function's name.
    fn spot<'a>(&self, stop: &Stop<'_>, text: &'a str) -> Result<Spot<'a>, String> {
        let number = |text: &str| text.parse().map_err(|_| format!("`{text}` is not the number of a line."));
        Ok(match text.rsplit_once(':') {
            Some((file, line)) => Spot::Named(file, number(line)?),
            None if text.is_empty() => Spot::Line(self.current_line(stop)?),
            None if text.starts_with(|it: char| it.is_alphabetic() || it == '_') => Spot::Function(text),
            None => Spot::Line(Line { number: number(text)?, ..self.current_line(stop)? }),
        })
    }

    fn list(&mut self, stop: &Stop<'_>, place: &str) -> Result<String, String> {
        let survey = stop.survey;
        let centre = match self.spot(stop, place)? {
            Spot::Line(line) => line,
            Spot::Named(name, number) => {
                let file = survey.files.iter().position(|file| file.is_called(name));
                Line { file: file.ok_or_else(|| format!("No source file is named `{name}`."))?, number }
            }
            function => Trigger::at(survey, function)?.line().ok_or("The function has no source.")?,
        };
        let around = Line { number: centre.number.saturating_sub(LISTED / 2).max(1), ..centre };
        let Line { file, number: first } = self.unlisted.filter(|_| place.is_empty()).unwrap_or(around);
        let last = survey.files[file].last_line();
        if first > last {
            return Err(format!("{} ends at line {last}.", survey.files[file].name));
        }
        let last = last.min(first.saturating_add(LISTED - 1));
        self.unlisted = Some(Line { file, number: last.saturating_add(1) });
        Ok(Vec::from_iter((first..=last).map(|number| describe::source_line(survey, Line { file, number }))).join("\n"))
    }
}

/// Deletes the breakpoints that have these numbers, or all. If any number is wrong, it deletes none.
fn delete(stop: &mut Stop<'_>, numbers: &str) -> Result<String, String> {
    let all = Vec::from_iter(stop.breakpoints.all().iter().map(|breakpoint| breakpoint.number));
    let named = numbers.split_whitespace().map(|text| words::number(text, 0)).collect::<Result<Vec<_>, _>>()?;
    if let Some(number) = named.iter().find(|number| !all.contains(number)) {
        return Err(format!("There is no breakpoint {number}."));
    }
    for number in if named.is_empty() { all } else { named } {
        stop.breakpoints.remove(number);
    }
    Ok(String::new())
}
