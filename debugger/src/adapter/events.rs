//! Tells the editor why the run has stopped.

use emmy_dap_types::events::{Event, StoppedEventBody};
use emmy_dap_types::responses::ExceptionInfoResponse;
use emmy_dap_types::types::{ExceptionBreakMode, ExceptionDetails, StoppedEventReason};

use super::threads;
use crate::commands::describe;
use crate::engine::{Reason, Stop, Trigger};

/// Returns the protocol's name for the reason of a stop. The library misspells those that have two words.
pub fn reason(stop: &Stop<'_>) -> StoppedEventReason {
    let is_at_function = |number| {
        stop.breakpoints.all().iter().any(|it| it.number == number && matches!(it.trigger, Trigger::Function(..)))
    };
    match stop.reason {
        Reason::Start => StoppedEventReason::Entry,
        Reason::Step | Reason::Returning | Reason::End => StoppedEventReason::Step,
        Reason::Interrupted => StoppedEventReason::Pause,
        Reason::Breakpoint { number, .. } if is_at_function(number) => {
            StoppedEventReason::String("function breakpoint".into())
        }
        Reason::Breakpoint { .. } => StoppedEventReason::Breakpoint,
        Reason::Watchpoint { .. } => StoppedEventReason::String("data breakpoint".into()),
        Reason::Finding(_) => StoppedEventReason::Exception,
        Reason::Remark(_) => StoppedEventReason::Goto,
    }
}

/// Makes the event that takes the editor to the work-item in focus.
pub fn stopped(stop: &Stop<'_>, reason: StoppedEventReason) -> Event {
    let (text, hit) = match stop.reason {
        Reason::Finding(position) => (Some(stop.survey.findings[position].finding.kind().to_string()), None),
        Reason::Breakpoint { number, .. } | Reason::Watchpoint { number, .. } => (None, Some(vec![number as i64])),
        _ => (None, None),
    };
    Event::Stopped(StoppedEventBody {
        reason,
        description: describe::reason(stop).lines().next().map(Into::into),
        thread_id: Some(threads::focus(stop)),
        preserve_focus_hint: None,
        text,
        all_threads_stopped: Some(true),
        hit_breakpoint_ids: hit,
    })
}

/// Describes the finding that has stopped the run.
pub fn exception(stop: &Stop<'_>) -> Result<ExceptionInfoResponse, String> {
    let Reason::Finding(position) = stop.reason else { return Err("The run has not stopped at a finding.".into()) };
    let finding = &stop.survey.findings[position].finding;
    Ok(ExceptionInfoResponse {
        exception_id: finding.kind().to_string(),
        description: Some(finding.message().into()),
        break_mode: ExceptionBreakMode::Always,
        details: Some(ExceptionDetails { message: Some(finding.to_string()), ..Default::default() }),
    })
}
