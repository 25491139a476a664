//! Shows the work-items of the running batch as threads, and their calls as stack frames.
//!
//! No id needs a table. A thread's id comes from the work-item's linear id, and a frame's from its lane and its depth.

use emmy_dap_types::requests::StackTraceArguments;
use emmy_dap_types::responses::{StackTraceResponse, ThreadsResponse};
use emmy_dap_types::types::{StackFrame, StackFramePresentationhint, Thread};

use super::sources::Sources;
use crate::engine::{Paused, Reason, Stop, work_item_name};

/// The id of the only thread that there is outside a launch, and of its only frame.
const HOST: i64 = 1;

/// One call of one work-item.
#[derive(Clone, Copy)]
pub struct Call {
    pub lane: usize,
    /// Its position in the work-item's stack, where 0 is the innermost.
    pub frame: usize,
}

impl Call {
    /// Finds the call that has a frame's id, or else the innermost one of the work-item in focus.
    pub fn find(paused: &Paused<'_>, frame_id: Option<i64>) -> Result<Self, String> {
        let Some(id) = frame_id else { return Ok(Self { lane: paused.lane, frame: 0 }) };
        let position = usize::try_from(id.saturating_sub(HOST + 1)).ok();
        let call = position.map(|it| Self { lane: it % paused.lanes(), frame: it / paused.lanes() });
        call.filter(|it| it.frame < paused.stack(it.lane).len()).ok_or_else(|| format!("There is no frame {id}."))
    }

    fn id(self, paused: &Paused<'_>) -> i64 {
        HOST + 1 + (self.frame * paused.lanes() + self.lane) as i64
    }
}

fn id_of(paused: &Paused<'_>, lane: usize) -> i64 {
    let (range, id) = (paused.launched().range, paused.work_item(lane));
    let linear = (0..3).rev().fold(0, |linear, axis| linear * range.global[axis] + (id[axis] - range.offset[axis]));
    // The protocol's ids have 32 bits.
    HOST + 1 + (linear % (1 << 30)) as i64
}

/// Returns the id of the thread that is in focus.
pub fn focus(stop: &Stop<'_>) -> i64 {
    stop.paused.map_or(HOST, |paused| id_of(&paused, paused.lane))
}

fn lane_of(paused: &Paused<'_>, thread: i64) -> Result<usize, String> {
    let lane = (0..paused.lanes()).find(|&lane| id_of(paused, lane) == thread);
    lane.ok_or_else(|| format!("Thread {thread} is not among the work-items that are running."))
}

/// Puts a thread in focus. The host's id, which an editor may still have from before the launch, changes nothing.
pub fn select(stop: &mut Stop<'_>, thread: i64) -> Result<(), String> {
    if let Some(paused) = stop.paused.as_mut().filter(|_| thread != HOST) {
        paused.lane = lane_of(paused, thread)?;
    }
    Ok(())
}

pub fn list(paused: Option<&Paused<'_>>) -> ThreadsResponse {
    let Some(paused) = paused else {
        return ThreadsResponse { threads: vec![Thread { id: HOST, name: "host".into() }] };
    };
    let thread = |lane| Thread { id: id_of(paused, lane), name: work_item_name(paused.work_item(lane)) };
    ThreadsResponse { threads: (0..paused.lanes()).map(thread).collect() }
}

pub fn stack_trace(
    stop: &Stop<'_>,
    sources: &Sources,
    asked: &StackTraceArguments,
) -> Result<StackTraceResponse, String> {
    let frames = match &stop.paused {
        None => {
            let name = if matches!(stop.reason, Reason::Start) { "the start of the recording" } else { "the host" };
            let presentation_hint = Some(StackFramePresentationhint::Label);
            vec![StackFrame { id: HOST, name: name.into(), presentation_hint, ..StackFrame::default() }]
        }
        Some(paused) => {
            let lane = lane_of(paused, asked.thread_id)?;
            let frames = paused.stack(lane).into_iter().enumerate().map(|(frame, found)| StackFrame {
                id: Call { lane, frame }.id(paused),
                name: found.function.into(),
                source: found.line.map(|line| sources.describe(stop.survey, line.file)),
                line: found.line.map_or(0, |line| sources.line_to_editor(line.number)),
                column: (found.line.is_some() && !sources.has_column_zero).into(),
                ..StackFrame::default()
            });
            frames.collect()
        }
    };
    let (total_frames, count) = (Some(frames.len() as i64), |it: Option<i64>| usize::try_from(it?).ok());
    let wanted = frames.into_iter().skip(count(asked.start_frame).unwrap_or(0));
    let stack_frames = wanted.take(count(asked.levels).filter(|&it| it > 0).unwrap_or(usize::MAX)).collect();
    Ok(StackTraceResponse { stack_frames, total_frames })
}
