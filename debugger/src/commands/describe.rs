//! Puts stops, stacks and lists into words.

use super::words::complete;
use crate::engine::{Breakpoint, Line, Paused, Reason, Stop, Survey, Trigger, work_item_name};

pub const NOT_RUNNING: &str = "No kernel is running. Use `run`, `step` or `reverse-step` to enter one.";
const TOPICS: [&str; 7] = ["args", "breakpoints", "findings", "launches", "locals", "sources", "workitems"];

/// Joins some lines, or gives `otherwise` if there are none.
fn listed(lines: impl Iterator<Item = String>, otherwise: &str) -> String {
    let text = Vec::from_iter(lines).join("\n");
    if text.is_empty() { otherwise.into() } else { text }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Says what the recording holds, and goes on with some advice.
pub fn greeting(survey: &Survey, advice: &str) -> String {
    let launches = counted(survey.launches.len(), "launch", "launches");
    let findings = counted(survey.findings.len(), "finding", "findings");
    let gaps = String::from_iter(survey.gaps.iter().map(|gap| format!("\nThe replay ends early: {gap}")));
    format!("The recording has {launches} and {findings}. {advice}{gaps}")
}

pub fn source_line(survey: &Survey, Line { file, number }: Line) -> String {
    format!("{number:<4} {}", survey.files[file].line(number)).trim_end().into()
}

/// Says which launch and which work-item are in focus.
pub fn focus(paused: &Paused<'_>) -> String {
    format!("[launch {}, {}]", paused.launched().number(), work_item_name(paused.work_item(paused.lane)))
}

/// Describes a call with its arguments, as in "scale (x=1, by=2) at blur.cl:3", and gives its line.
pub fn call(survey: &Survey, paused: &Paused<'_>, frame: usize) -> Option<(String, Option<Line>)> {
    let (found, scope) = (*paused.stack(paused.lane).get(frame)?, paused.scope(paused.lane, frame));
    let parameters = scope.variables().into_iter().filter(|variable| variable.is_parameter);
    let arguments = parameters.map(|variable| match scope.show(&variable.value) {
        shown if shown.starts_with('{') => format!("{}=...", variable.name),
        shown => format!("{}={shown}", variable.name),
    });
    let place = found.line.map(|line| format!(" at {}", survey.place(line))).unwrap_or_default();
    Some((format!("{} ({}){place}", found.function, Vec::from_iter(arguments).join(", ")), found.line))
}

pub fn backtrace(survey: &Survey, paused: &Paused<'_>) -> String {
    let calls = (0..).map_while(|frame| Some(format!("#{frame}  {}", call(survey, paused, frame)?.0)));
    listed(calls, "The work-item has left the kernel.")
}

/// Says why the run has stopped. A plain step needs no words.
pub fn reason(stop: &Stop<'_>) -> String {
    let watchpoint = |number| match stop.breakpoints.all().iter().find(|it| it.number == number) {
        Some(Breakpoint { trigger: Trigger::Write(watched), .. }) => {
            format!("Watchpoint {number}, {}", watched.expression)
        }
        _ => format!("Watchpoint {number}"),
    };
    match &stop.reason {
        Reason::Start => "This is the start of the recording.".into(),
        Reason::End => {
            format!("The recording has ended, with {}.", counted(stop.survey.findings.len(), "finding", "findings"))
        }
        Reason::Step => String::new(),
        Reason::Interrupted => "The run was interrupted.".into(),
        Reason::Returning => "The work-item is at the end of the kernel.".into(),
        Reason::Breakpoint { number, others: 0 } => format!("Breakpoint {number}"),
        Reason::Breakpoint { number, others } => format!("Breakpoint {number}, hit by {} work-items", others + 1),
        Reason::Watchpoint { number, old, new: Some(new) } => {
            format!("{}\nOld value = {old}\nNew value = {new}", watchpoint(*number))
        }
        Reason::Watchpoint { number, old, new: None } => {
            format!("{}, is about to be written\nValue = {old}", watchpoint(*number))
        }
        Reason::Finding(position) => stop.survey.findings[*position].finding.to_string(),
        Reason::Remark(text) => text.clone(),
    }
}

/// Describes a breakpoint, as in "Breakpoint 1 at blur.cl:3 if i > 2".
pub fn breakpoint(survey: &Survey, Breakpoint { number, trigger, condition, work_item }: &Breakpoint) -> String {
    let head = match trigger {
        Trigger::Lines(lines) => {
            format!("Breakpoint {number} at {}", Vec::from_iter(lines.iter().map(|&it| survey.place(it))).join(", "))
        }
        Trigger::Function(name, line) => format!("Breakpoint {number} in {name} at {}", survey.place(*line)),
        Trigger::Write(watched) => format!("Watchpoint {number} on {}", watched.expression),
    };
    let work_item = work_item.map(|id| format!(" for {}", work_item_name(id))).unwrap_or_default();
    format!("{head}{work_item}{}", condition.as_ref().map(|it| format!(" if {}", it.text)).unwrap_or_default())
}

/// Answers `info`.
pub fn info(stop: &Stop<'_>, frame: usize, topic: &str) -> Result<String, String> {
    let (survey, paused) = (stop.survey, || stop.paused.ok_or(NOT_RUNNING));
    Ok(match complete(topic, TOPICS.into_iter(), "topic")? {
        "breakpoints" => listed(stop.breakpoints.all().iter().map(|it| breakpoint(survey, it)), "No breakpoints."),
        "findings" => findings(survey),
        "launches" => launches(survey, stop.paused.map(|paused| paused.launched().number())),
        "sources" => listed(survey.files.iter().map(|file| file.name.clone()), "No sources."),
        "workitems" => work_items(survey, &paused()?),
        topic => {
            let (paused, wants_parameters) = (paused()?, topic == "args");
            let scope = paused.scope(paused.lane, frame);
            let wanted =
                scope.variables().into_iter().filter(|it| !it.is_global && it.is_parameter == wants_parameters);
            listed(wanted.map(|it| format!("{} = {}", it.name, scope.show(&it.value))), &format!("No {topic}."))
        }
    })
}

/// Lists the findings, each on one line.
pub fn findings(survey: &Survey) -> String {
    let lines = survey.findings.iter().zip(1..).map(|(found, number)| {
        let launch = survey.launches.get(found.launch).filter(|_| found.is_in_kernel);
        let whose = launch.map_or("host".into(), |launch| format!("launch {}", launch.number()));
        let place = found.finding.locations().first().map(|it| format!(", {}:{}", it.file(), it.line()));
        let (kind, message) = (found.finding.kind(), found.finding.message());
        format!("{number}  {kind} ({whose}{}): {message}", place.unwrap_or_default())
    });
    listed(lines, "No findings.")
}

fn launches(survey: &Survey, current: Option<u64>) -> String {
    let lines = survey.launches.iter().map(|launch| {
        let [global, local] =
            [&launch.range.global, &launch.range.local].map(|it| &it[..launch.range.dimensions as usize]);
        let (mark, number) = (if current == Some(launch.number()) { '*' } else { ' ' }, launch.number());
        format!(
            "{mark} {number}  {}, global size {global:?}, local size {local:?}, by {}",
            launch.kernel, launch.command
        )
    });
    listed(lines, "No launches.")
}

/// Lists the work-items of the batch, with one line for neighbours that are at the same place.
fn work_items(survey: &Survey, paused: &Paused<'_>) -> String {
    let state = |lane| match paused.stack(lane).first().map(|frame| frame.line.map(|line| survey.place(line))) {
        None => "not running".into(),
        Some(place) => {
            let doing = if paused.moment().is_running(lane) { "running" } else { "waiting" };
            format!("{doing}{}", place.map(|place| format!(" at {place}")).unwrap_or_default())
        }
    };
    let states: Vec<(usize, String)> = (0..paused.lanes()).map(|lane| (lane, state(lane))).collect();
    let lines = states.chunk_by(|one, other| one.1 == other.1).map(|run| {
        let (first, last) = (run[0].0, run[run.len() - 1].0);
        let id = |lane| format!("({})", paused.work_item(lane).map(|it| it.to_string()).join(", "));
        let ids = if first == last { id(first) } else { format!("{} to {}", id(first), id(last)) };
        format!("{} {ids}: {}", if (first..=last).contains(&paused.lane) { '*' } else { ' ' }, run[0].1)
    });
    listed(lines, "No work-items.")
}
