//! What a front end is shown at a stop, and how it answers.

use clrig_compiler::ir::Home;
use clrig_interp::inspect::Moment;

use super::WorkItem;
use super::breakpoints::{Breakpoints, Watched};
use super::sources::Line;
use super::survey::{Launched, Survey};
use super::target::{Scene, Storage, Target, Touch};
use super::tracker::Tracker;
use crate::values::Scope;

/// The user's side of the debugger. It is called from within the replay, which is why it must own its data.
pub trait Frontend: Send + 'static {
    /// Is called at each stop, and returns when the user has chosen how to go on.
    fn stopped(&mut self, stop: &mut Stop<'_>) -> Resume;
    /// Is given the output of a launch's `printf`, when a forward run passes the end of that launch.
    fn printed(&mut self, text: &str);
    /// Is asked now and then during a run, and says whether the user wants it to stop.
    fn is_interrupted(&mut self) -> bool;
}

/// How to go on from a stop. The motions follow the lane that is in focus.
///
/// Outside a launch, a step goes to the first line of the next launch or to the last line of the previous one.
#[derive(Clone, Debug)]
pub enum Resume {
    /// Goes back to the start, and continues from there.
    Restart,
    /// Runs to the next breakpoint, watchpoint or finding.
    Continue,
    /// Runs until the work-item begins another line.
    Step,
    /// Does the same, but passes over calls.
    Next,
    /// Runs until the work-item has left the frame that has this position in its [stack](Paused::stack).
    Finish(usize),
    /// Goes back to the previous breakpoint, watchpoint or finding.
    ReverseContinue,
    /// Goes back to where the work-item last began a line.
    ReverseStep,
    /// Does the same, but passes over calls.
    ReverseNext,
    /// Goes to a work-item of another batch of this launch: to its first time at the current line, or else to its
    /// first line. Within the batch, set [`Paused::lane`] instead.
    Switch(WorkItem),
    /// Goes back to just before the last write of a [target](Paused::target). Without a target, it goes from the
    /// finding that stopped the run to its cause, such as the other side of a race.
    Origin(Option<Target>),
    /// Ends the session.
    Quit,
}

/// Why the run has stopped.
#[derive(Clone, Debug)]
pub enum Reason {
    /// Nothing has run yet, or a backward run has come to the start.
    Start,
    /// The recording has run to its end. It can still be run backwards.
    End,
    /// A step, a `Finish` or a `Switch` is done.
    Step,
    /// The front end has [asked](Frontend::is_interrupted) for a stop.
    Interrupted,
    /// A step has brought the work-item to the end of the kernel.
    Returning,
    /// The breakpoint with this number was hit by the work-item in focus, and by this many others.
    Breakpoint { number: usize, others: usize },
    /// The watchpoint with this number was hit. Forwards, the write is done, and `new` is its value. Backwards, it is
    /// the next thing to happen.
    Watchpoint { number: usize, old: String, new: Option<String> },
    /// The next instruction, or a command of the host's, causes the one that has this position in
    /// [`Survey::findings`].
    Finding(usize),
    /// The engine has something to say, in whole sentences: what `Origin` has found, or why a request or a condition
    /// has failed. The run may be where it was.
    Remark(String),
}

/// A stop of the run.
pub struct Stop<'a> {
    /// Why it has stopped.
    pub reason: Reason,
    /// The launches, the findings and the sources.
    pub survey: &'a Survey,
    /// The breakpoints, which the front end may change.
    pub breakpoints: &'a mut Breakpoints,
    /// The running batch, unless the stop is outside any launch.
    pub paused: Option<Paused<'a>>,
}

/// One call in a work-item's stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The function's name.
    pub function: &'a str,
    /// The line that runs next, or that has made the call. Code without a source has none.
    pub line: Option<Line>,
}

/// A batch of work-items, just before some of them run an instruction.
#[derive(Clone, Copy)]
pub struct Paused<'a> {
    /// The lane that is in focus, which is less than [`Self::lanes`]. The front end may change it.
    pub lane: usize,
    pub(super) scene: Scene<'a>,
    pub(super) survey: &'a Survey,
    pub(super) tracker: &'a Tracker,
}

impl<'a> Paused<'a> {
    /// Returns the launch.
    pub fn launched(&self) -> &'a Launched {
        self.scene.launched
    }

    /// Returns the interpreter's state.
    pub fn moment(&self) -> &'a Moment<'a> {
        self.scene.moment
    }

    /// Returns the number of lanes in the batch.
    pub fn lanes(&self) -> usize {
        self.moment().lanes()
    }

    /// Returns a lane's global id.
    pub fn work_item(&self, lane: usize) -> WorkItem {
        self.moment().global_id(lane)
    }

    /// Returns the lane of a work-item, if it is in this batch.
    pub fn lane_of(&self, id: WorkItem) -> Option<usize> {
        (0..self.lanes()).find(|&lane| self.work_item(lane) == id)
    }

    /// Returns a lane's calls, the innermost first. There are none if it has left the kernel.
    pub fn stack(&self, lane: usize) -> Vec<Frame<'a>> {
        let (code, positions) = (self.survey.code(self.scene.launch), self.moment().stack(lane));
        let frames = positions.iter().zip((0..positions.len()).rev()).map(|(&position, depth)| {
            let function = code.function(position.routine);
            let line = code.next_line(self.moment().module(), position).or(self.tracker.last_line(depth, lane));
            Frame { function: &function.name, line: line.or(function.heading) }
        });
        frames.collect()
    }

    /// Returns the variables that a frame of a lane's stack sees.
    pub fn scope(&self, lane: usize, frame: usize) -> Scope<'a> {
        Scope::new(self.moment(), lane, frame)
    }

    /// Finds what an expression stands for, in a frame of the lane that is in focus.
    pub fn target(&self, frame: usize, expression: &str) -> Result<Target, String> {
        self.watched(frame, expression).map(|watched| watched.target)
    }

    /// Does as [`Self::target`] does, for a watchpoint.
    pub fn watched(&self, frame: usize, expression: &str) -> Result<Watched, String> {
        let scope = self.scope(self.lane, frame);
        let value = scope.evaluate(expression)?;
        let place = scope.place(&value);
        let target = place.map(|it| self.scene.bytes(&it.object, it.offset, it.size, self.lane));
        let target = target.or_else(|| self.registers(frame, expression.trim()));
        let target =
            target.ok_or_else(|| format!("`{expression}` is neither a variable nor memory within an object"))?;
        let (type_name, seen_at) = (scope.type_name(&value), place.map(|it| (self.launched().program, it.pointer())));
        Ok(Watched { expression: expression.into(), target, value, type_name, seen_at })
    }

    /// Finds a variable that is not in memory, or one component of it, such as `v.x`.
    fn registers(&self, frame: usize, expression: &str) -> Option<Target> {
        let at = *self.moment().stack(self.lane).get(frame)?;
        let (name, component) = expression.split_once('.').unzip();
        let variable = self.moment().module().names.variables.iter().rfind(|variable| {
            let is_here = variable.scope.as_ref().is_some_and(|it| it.0 == at.routine && it.1.contains(&at.point));
            is_here && variable.name == name.unwrap_or(expression)
        })?;
        let Home::Registers(registers) = &variable.home else { return None };
        let registers = match component {
            Some(component) => {
                let numbered =
                    || usize::from_str_radix(component.strip_prefix('s').filter(|it| it.len() == 1)?, 16).ok();
                vec![*registers.get(["x", "y", "z", "w"].iter().position(|it| *it == component).or_else(numbered)?)?]
            }
            None => registers.clone(),
        };
        Some(Target(Storage::Registers(self.scene.owner(Some(self.lane)), at.routine, registers)))
    }

    /// Prints what a watchpoint's target holds, for the lane that writes it.
    pub(super) fn show_watched(&self, watched: &Watched, Touch { lane, pointer, .. }: Touch) -> String {
        let scope = self.scope(lane, 0);
        let value = match pointer {
            None => scope.evaluate(&watched.expression),
            Some(pointer) if watched.seen_at == Some((self.launched().program, pointer)) => Ok(watched.value.clone()),
            // Another kernel reaches the same bytes by another pointer.
            Some(pointer) => scope.evaluate(&format!("*({} *){pointer:#x}", watched.type_name)),
        };
        value.map_or_else(|_| "<not in scope>".into(), |value| scope.show(&value))
    }
}
