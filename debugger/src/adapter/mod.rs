//! The front end that speaks the Debug Adapter Protocol to an editor.
//!
//! The command line has already chosen what to debug, so `launch` and `attach` only give options, and mean the same.
//! The run begins once one of them and `configurationDone` have both come. Requests are answered at stops, and those
//! that come during a run wait for the next stop.
// Each of these modules imports only from those before it: `wire`, `sources`, `threads`, `memory`, `variables`,
// `breakpoints` and `events`.

mod breakpoints;
mod events;
mod memory;
mod sources;
mod threads;
mod variables;
mod wire;

use std::io::{self, BufRead, BufReader, Write};

use clrig_replay::{Error, Replay};
use emmy_dap_types::events::{BreakpointEventBody, ContinuedEventBody, Event, ExitedEventBody};
use emmy_dap_types::requests::{Command, EvaluateArguments, InitializeArguments, PathFormat};
use emmy_dap_types::responses::{
    ContinueResponse, EvaluateResponse, LoadedSourcesResponse, ResponseBody, ScopesResponse, SetBreakpointsResponse,
    SetDataBreakpointsResponse, SetExceptionBreakpointsResponse, SetFunctionBreakpointsResponse,
};
use emmy_dap_types::types::{
    Breakpoint, BreakpointEventReason, Capabilities, EvaluateArgumentsContext, OutputEventCategory, StoppedEventReason,
};
use serde_json::Value;

use crate::commands::{Commands, Reply, begins_with_command, describe};
use crate::engine::{self, Breakpoints, Frontend, Reason, Resume, Stop};
use breakpoints::Sets;
use sources::Sources;
use threads::Call;
use variables::Variables;
use wire::{Inbox, Outbox, Request};

const NOT_RUNNING: &str = "No kernel is running.";

/// Debugs a recording for the editor that is at the other end of stdin and stdout, until it disconnects. Returns
/// whether the recording has a defect.
pub fn serve(replay: Replay) -> Result<bool, Error> {
    serve_with(replay, BufReader::new(io::stdin()), io::stdout())
}

/// Does as [`serve`] does, with any input and output. A thread reads the input, and lasts until that ends.
pub fn serve_with(
    replay: Replay,
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
) -> Result<bool, Error> {
    let ((inbox, failure), outbox) = (Inbox::new(input), Outbox::new(output));
    let outcome = engine::debug(&replay, Adapter::new(inbox, outbox.clone())).and_then(|has_defect| {
        let unreadable = |error| Err(Error::Unusable(format!("the editor's messages cannot be read: {error}")));
        failure.try_recv().map_or(Ok(has_defect), unreadable)
    });
    if let Err(error) = &outcome {
        outbox.say(OutputEventCategory::Stderr, &format!("error: {error}"));
        outbox.event(Event::Terminated(None));
    }
    outcome
}

/// What `launch` or `attach` has asked for.
#[derive(Clone, Copy)]
enum Start {
    /// The run goes to the first breakpoint or finding.
    Free,
    /// It goes to the first line of the first kernel.
    AtEntry,
    /// It goes to the end.
    WithoutStops,
}

struct Adapter {
    inbox: Inbox,
    outbox: Outbox,
    sources: Sources,
    sets: Sets,
    variables: Variables,
    commands: Commands,
    start: Option<Start>,
    is_configured: bool,
    /// The number of stops so far. The first is before the run.
    stops: u64,
    /// The events that follow the response to the current request, and how the run goes on after them.
    events: Vec<Event>,
    resume: Option<Resume>,
}

impl Frontend for Adapter {
    fn stopped(&mut self, stop: &mut Stop<'_>) -> Resume {
        if let Some(resume) = self.commands.repeated(&stop.reason) {
            return resume;
        }
        self.stops += 1;
        self.variables = Variables::default();
        self.commands.arrive(stop);
        if self.stops > 1 {
            self.announce(stop);
        }
        while let Some(Request { heading, command }) = self.inbox.next() {
            let answer = command.and_then(|command| self.answer(stop, command, &heading.name));
            self.outbox.respond(&heading, answer);
            self.events.drain(..).for_each(|event| self.outbox.event(event));
            if let Some(resume) = self.resume.take().or_else(|| self.begin(stop)) {
                return resume;
            }
        }
        Resume::Quit
    }

    fn printed(&mut self, text: &str) {
        self.outbox.say(OutputEventCategory::Stdout, text);
    }

    fn is_interrupted(&mut self) -> bool {
        if self.inbox.wants_stop() {
            return true;
        }
        // An editor needs a thread before it can ask for a pause.
        while let Some(heading) = self.inbox.take_threads_request() {
            self.outbox.respond(&heading, Ok(ResponseBody::Threads(threads::list(None))));
        }
        false
    }
}

impl Adapter {
    fn new(inbox: Inbox, outbox: Outbox) -> Self {
        let (sources, sets, variables, commands, start, is_configured, stops, events, resume) = Default::default();
        Self { inbox, outbox, sources, sets, variables, commands, start, is_configured, stops, events, resume }
    }

    /// Returns the first motion, if the editor has just become ready for it.
    fn begin(&self, stop: &mut Stop<'_>) -> Option<Resume> {
        let start = self.start.filter(|_| self.is_configured && self.stops == 1)?;
        let greeting = describe::greeting(stop.survey, "This console takes expressions, and commands such as `help`.");
        self.outbox.say(OutputEventCategory::Console, &greeting);
        if matches!(start, Start::WithoutStops) {
            *stop.breakpoints = Breakpoints::default();
            (stop.breakpoints.passes_defects, stop.breakpoints.passes_other_findings) = (true, true);
        }
        Some(if matches!(start, Start::AtEntry) { Resume::Step } else { Resume::Continue })
    }

    fn announce(&self, stop: &Stop<'_>) {
        if !matches!(stop.reason, Reason::Breakpoint { .. } | Reason::Interrupted) {
            self.outbox.say(OutputEventCategory::Console, &describe::reason(stop));
        }
        match stop.reason {
            Reason::End => {
                if !stop.survey.findings.is_empty() {
                    self.outbox.say(OutputEventCategory::Console, &describe::findings(stop.survey));
                }
                self.outbox.event(Event::Exited(ExitedEventBody { exit_code: stop.survey.has_defect().into() }));
                self.outbox.event(Event::Terminated(None));
            }
            Reason::Step if self.stops == 2 => self.outbox.event(events::stopped(stop, StoppedEventReason::Entry)),
            _ => self.outbox.event(events::stopped(stop, events::reason(stop))),
        }
    }

    fn answer(&mut self, stop: &mut Stop<'_>, command: Command, name: &str) -> Result<ResponseBody, String> {
        use ResponseBody as Body;
        let (survey, paused) = (stop.survey, stop.paused.ok_or(NOT_RUNNING));
        Ok(match command {
            Command::Initialize(asked) => Body::Initialize(self.initialize(&asked)?),
            Command::Launch(asked) => {
                self.launch(stop, asked.additional_data, asked.no_debug == Some(true)).map(|()| Body::Launch)?
            }
            Command::Attach(asked) => self.launch(stop, asked.additional_data, false).map(|()| Body::Attach)?,
            Command::ConfigurationDone => {
                self.is_configured = true;
                Body::ConfigurationDone
            }
            Command::Disconnect(_) => {
                self.resume = Some(Resume::Quit);
                Body::Disconnect
            }

            Command::SetBreakpoints(asked) => {
                let breakpoints = self.sets.set_lines(stop, &mut self.sources, asked);
                Body::SetBreakpoints(SetBreakpointsResponse { breakpoints })
            }
            Command::SetFunctionBreakpoints(asked) => {
                let breakpoints = self.sets.set_functions(stop, &self.sources, asked.breakpoints);
                Body::SetFunctionBreakpoints(SetFunctionBreakpointsResponse { breakpoints })
            }
            Command::DataBreakpointInfo(asked) => {
                let (call, expression) = match asked.variables_reference.filter(|&it| it != 0) {
                    Some(reference) => self.variables.expression_of(reference, &asked.name)?,
                    None => (Call::find(&paused?, asked.frame_id)?, asked.name),
                };
                Body::DataBreakpointInfo(self.sets.offer(paused?, call, &expression))
            }
            Command::SetDataBreakpoints(asked) => {
                let breakpoints = self.sets.set_data(stop, &self.sources, asked.breakpoints);
                Body::SetDataBreakpoints(SetDataBreakpointsResponse { breakpoints })
            }
            Command::SetExceptionBreakpoints(asked) => {
                breakpoints::set_filters(stop, &asked.filters)?;
                Body::SetExceptionBreakpoints(SetExceptionBreakpointsResponse { breakpoints: None })
            }

            Command::Continue(asked) => {
                self.go(stop, asked.thread_id, Resume::Continue)?;
                Body::Continue(ContinueResponse { all_threads_continued: Some(true) })
            }
            Command::Next(asked) => self.go(stop, asked.thread_id, Resume::Next).map(|()| Body::Next)?,
            Command::StepIn(asked) => self.go(stop, asked.thread_id, Resume::Step).map(|()| Body::StepIn)?,
            Command::StepOut(asked) => self.go(stop, asked.thread_id, Resume::Finish(0)).map(|()| Body::StepOut)?,
            Command::StepBack(asked) => self.go(stop, asked.thread_id, Resume::ReverseNext).map(|()| Body::StepBack)?,
            Command::ReverseContinue(asked) => {
                self.go(stop, asked.thread_id, Resume::ReverseContinue).map(|()| Body::ReverseContinue)?
            }
            // The request has stopped the run already, by waiting in the inbox.
            Command::Pause(_) => Body::Pause,

            Command::Threads => Body::Threads(threads::list(stop.paused.as_ref())),
            Command::StackTrace(asked) => Body::StackTrace(threads::stack_trace(stop, &self.sources, &asked)?),
            Command::Scopes(asked) => Body::Scopes(match &stop.paused {
                Some(paused) => self.variables.scopes(paused, Call::find(paused, Some(asked.frame_id))?),
                None => ScopesResponse::default(),
            }),
            Command::Variables(asked) => Body::Variables(self.variables.children(&paused?, &asked)?),
            Command::Evaluate(asked) => Body::Evaluate(self.evaluate(stop, &asked)?),
            Command::ReadMemory(asked) => Body::ReadMemory(memory::read(&paused?, &asked)?),
            Command::ExceptionInfo(_) => Body::ExceptionInfo(events::exception(stop)?),
            Command::Source(asked) => {
                let reference = asked.source.and_then(|it| it.source_reference).map(i64::from);
                Body::Source(sources::content(survey, reference.unwrap_or(asked.source_reference))?)
            }
            Command::LoadedSources => {
                let sources = (0..survey.files.len()).map(|file| self.sources.describe(survey, file)).collect();
                Body::LoadedSources(LoadedSourcesResponse { sources })
            }
            _ => return Err(wire::unsupported(name)),
        })
    }

    fn initialize(&mut self, asked: &InitializeArguments) -> Result<Capabilities, String> {
        if !matches!(asked.path_format, None | Some(PathFormat::Path)) {
            return Err("Sources must be named by paths, not by URIs.".into());
        }
        self.sources.has_line_zero = asked.lines_start_at1 == Some(false);
        self.sources.has_column_zero = asked.columns_start_at1 == Some(false);
        self.events.push(Event::Initialized);
        Ok(Capabilities {
            supports_configuration_done_request: Some(true),
            supports_function_breakpoints: Some(true),
            supports_conditional_breakpoints: Some(true),
            supports_data_breakpoints: Some(true),
            exception_breakpoint_filters: Some(breakpoints::filters()),
            supports_exception_info_request: Some(true),
            supports_step_back: Some(true),
            supports_evaluate_for_hovers: Some(true),
            supports_value_formatting_options: Some(true),
            supports_read_memory_request: Some(true),
            supports_loaded_sources_request: Some(true),
            ..Capabilities::default()
        })
    }

    fn launch(&mut self, stop: &Stop<'_>, options: Option<Value>, has_no_stops: bool) -> Result<(), String> {
        if self.start.is_some() {
            return Err("The session has been launched already.".into());
        }
        let options = options.unwrap_or_default();
        let paths: Option<Vec<String>> =
            serde_json::from_value(options["sources"].clone()).map_err(|_| "`sources` must be a list of paths.")?;
        for path in paths.unwrap_or_default() {
            if self.sources.adopt(stop.survey, &path).is_empty() {
                let remark = format!("No source in the recording has the text of {path}.");
                self.outbox.say(OutputEventCategory::Console, &remark);
            }
        }
        self.start = Some(match options["stopOnEntry"].as_bool() {
            _ if has_no_stops => Start::WithoutStops,
            Some(true) => Start::AtEntry,
            _ => Start::Free,
        });
        Ok(())
    }

    /// Makes the run go on after the response, with a thread in focus.
    fn go(&mut self, stop: &mut Stop<'_>, thread: i64, resume: Resume) -> Result<(), String> {
        if self.stops == 1 {
            return Err("The run begins with `launch` and `configurationDone`.".into());
        }
        threads::select(stop, thread)?;
        self.resume = Some(resume);
        Ok(())
    }

    /// Evaluates an expression. In the console, a line that has no value may be a command instead.
    fn evaluate(&mut self, stop: &mut Stop<'_>, asked: &EvaluateArguments) -> Result<EvaluateResponse, String> {
        let (line, call) =
            (asked.expression.trim(), stop.paused.map(|it| Call::find(&it, asked.frame_id)).transpose()?);
        let value = match stop.paused.zip(call) {
            Some((paused, call)) => self.variables.evaluate(&paused, call, line, asked.format.as_ref()),
            None => Err(NOT_RUNNING.into()),
        };
        if value.is_ok() || !matches!(asked.context, Some(EvaluateArgumentsContext::Repl)) || !begins_with_command(line)
        {
            return value;
        }
        if let Some((paused, call)) = stop.paused.as_mut().zip(call) {
            (paused.lane, self.commands.frame) = (call.lane, call.frame);
        }
        self.obey(stop, line).map(|result| EvaluateResponse { result, ..EvaluateResponse::default() })
    }

    /// Carries out a command, and tells the editor what that has changed.
    fn obey(&mut self, stop: &mut Stop<'_>, line: &str) -> Result<String, String> {
        let thread_id = threads::focus(stop);
        let text = match self.commands.obey(stop, line)? {
            Reply::Text(text) => text,
            Reply::Go(resume) => {
                let event = match resume {
                    Resume::Quit => Event::Terminated(None),
                    _ => Event::Continued(ContinuedEventBody { thread_id, all_threads_continued: Some(true) }),
                };
                self.go(stop, thread_id, resume)?;
                self.events.push(event);
                String::new()
            }
        };
        if threads::focus(stop) != thread_id {
            self.events.push(events::stopped(stop, StoppedEventReason::Goto));
        }
        self.events.extend(self.sets.take_deleted(stop).into_iter().map(|number| {
            let breakpoint = Breakpoint { id: Some(number as i64), ..Breakpoint::default() };
            Event::Breakpoint(BreakpointEventBody { reason: BreakpointEventReason::Removed, breakpoint })
        }));
        Ok(text)
    }
}
