//! The main loop, which runs a launch batch after batch, block after block, and step after step.
//!
//! It joins the parts of the state, which know nothing of it: the [`Worker`], the [`DeviceMemory`], the [`Progress`]
//! check and the [`Scratch`] registers. Each step goes to a function in [`ops`], with the parts that it needs.

mod schedule;
mod shares;
mod strands;

use clrig_compiler::ir::{Comparison, Op};

use crate::access::{Accesses, DeviceMemory, ObjectCache};
use crate::check::uninit::UninitMask;
use crate::inspect::{Inspector, Moment};
use crate::lanes::MaskPool;
use crate::launch::{Abort, Backoff, Launch, LaunchContext, Observer, Outcome, Running};
use crate::object::Mode;
use crate::ops::{self, Scratch, compute, load, store};
use crate::plan::{Action, Block, Exit, Routine, Step};
use crate::progress::{Progress, Test};
use crate::tier::Tier;
use crate::worker::{Control, Frame, Register, Registers, Worker};
use strands::{State, Strands};

/// The most lanes, over all registers, that are kept between launches. They take a quarter of a MiB.
const MOST_KEPT_LANES: usize = 1 << 15;

/// One worker's storage. A kernel's launches take it over from each other, so that a small launch allocates next to
/// nothing, but nothing in it keeps a meaning from one launch to the next.
struct Workspace {
    lanes: usize,
    registers: Vec<Register>,
    masks: MaskPool,
    scratch: Scratch,
    accesses: Vec<Accesses>,
}

impl Workspace {
    #[cold]
    fn new(slots: usize, lanes: usize) -> Box<Self> {
        let (registers, masks) = (vec![Register::new(lanes); slots], MaskPool::new(lanes));
        Box::new(Self { lanes, registers, masks, scratch: Scratch::new(lanes), accesses: Vec::new() })
    }
}

/// What the launches of one kernel take over from each other.
#[derive(Default)]
pub(crate) struct Kept {
    workspace: Option<Box<Workspace>>,
    /// The steps of all the launches that were interpreted.
    steps: u64,
    sharing: Backoff,
    pub tier: Option<Box<dyn Tier>>,
}

/// Runs a launch: by the kernel's tier if that can, and otherwise here.
pub(crate) fn run(
    context: &LaunchContext,
    launch: Launch,
    cache: &mut ObjectCache,
    kept: &mut Kept,
    counts: &mut [u64],
    observer: Observer,
    inspector: Option<Inspector>,
) -> Outcome {
    let (lanes, _running) = (context.grid.lanes(), Running::begin());
    // The old workspace serves if it has room for this many lanes, and not for many more.
    let workspace = kept.workspace.take().filter(|workspace| (lanes..=2 * lanes.max(32)).contains(&workspace.lanes));
    let mut workspace = workspace.unwrap_or_else(|| Workspace::new(context.plan.slots, lanes));
    let mut interpreter = Interpreter::new(context, &mut workspace, cache, counts, observer);
    interpreter.inspector = inspector.map(|inspector| -> Inspector { inspector });
    let memories = launch.memories.len();
    let ended = interpreter.run_launch(launch, kept);
    kept.steps = kept.steps.saturating_add(interpreter.progress.reporter.steps_of_batches());
    interpreter.memory.objects.note_writers(context);
    let own_footprints = interpreter.memory.objects.finish(memories);
    interpreter.worker.control.replace_mask(Default::default());
    let Interpreter { worker: Worker { defects, printed, .. }, threads, was_compiled, .. } = interpreter;
    kept.workspace = (workspace.registers.len() * workspace.lanes <= MOST_KEPT_LANES).then_some(workspace);
    let (abort, footprints) = (ended.as_ref().err().copied(), ended.ok().flatten().unwrap_or(own_footprints));
    Outcome { defects: defects.into_defects(), printed, footprints, abort, was_compiled, threads }
}

/// A worker, with the memory that it works on and the check that watches its loops.
struct Interpreter<'a> {
    worker: Worker<'a>,
    memory: DeviceMemory<'a>,
    progress: Progress<'a>,
    scratch: &'a mut Scratch,
    strands: Strands<'a>,
    /// Whether the kernel's tier has run any of the batches.
    was_compiled: bool,
    threads: usize,
    inspector: Option<Inspector<'a>>,
}

/// Why the running lanes cannot go straight on to the next step.
enum Break<'a> {
    Call(&'a Routine),
    /// The step needs the whole work-group, which has been split into strands.
    Meeting,
    Inspection,
}

impl<'a> Interpreter<'a> {
    #[inline(always)]
    fn new(
        launch: &'a LaunchContext<'a>,
        Workspace { registers, masks, scratch, accesses, .. }: &'a mut Workspace,
        cache: &'a mut ObjectCache,
        counts: &'a mut [u64],
        observer: Observer<'a>,
    ) -> Self {
        let (control, registers) = (Control::new(masks, counts), Registers::new(registers, launch.plan));
        let (origins, defects, printed, strands) = Default::default();
        let worker = Worker { launch, control, registers, origins, defects, printed };
        let (mut memory, mut progress) =
            (DeviceMemory::new(launch, cache, accesses), Progress::new(launch.budget, observer));
        if launch.analysis().uses_an_atomic_result() {
            memory.order.follow_atomics();
            // Only an atomic can tell a sub-group that another has acted. A kernel that knows nothing of sub-groups
            // cannot count on two work-items being in different ones.
            progress.defers = launch.independent_sub_groups && launch.plan.uses_sub_groups;
        }
        Self { worker, memory, progress, scratch, strands, was_compiled: false, threads: 1, inspector: None }
    }

    fn run_batch(&mut self, turn: usize, parameters: &[u64]) -> Result<(), Abort> {
        let LaunchContext { plan, grid, .. } = self.worker.launch;
        self.progress.begin_batch(self.worker.launch)?;
        self.worker.control.begin_batch(turn, grid.batch(turn));
        self.memory.begin_batch(self.worker.control.batch.group_size());
        for (parameter, &bits) in plan.routines[0].parameters.iter().zip(parameters) {
            self.worker.registers[parameter.slot].set_uniform(bits, UninitMask::CLEAN);
        }
        self.run_kernel(&plan.routines[0])?;
        self.memory.copies.end_batch(&mut self.worker);
        self.progress.reporter.end_batch(&self.worker);
        Ok(())
    }

    /// Runs the batch from the kernel's first block until all its lanes have returned.
    fn run_kernel(&mut self, kernel: &'a Routine) -> Result<(), Abort> {
        let mut frame = self.worker.control.enter(kernel, 0);
        'blocks: loop {
            let block = &frame.routine.blocks[frame.block];
            if frame.step == 0 {
                self.worker.control.count_block(block);
            }
            let mut steps = block.steps[frame.step..].iter();
            while let Some(step) = steps.next() {
                let Some(reason) = self.execute(step)? else { continue };
                frame.step = block.steps.len() - steps.len();
                match reason {
                    Break::Call(callee) => {
                        self.progress.check_budget(&mut self.worker, step.site)?;
                        let inner = self.call(callee, step);
                        self.worker.control.callers.push(std::mem::replace(&mut frame, inner));
                    }
                    Break::Meeting => self.pass_turn(&mut frame, State::Meeting)?,
                    Break::Inspection => self.inspect(&frame)?,
                }
                continue 'blocks;
            }
            if block.loops_back {
                self.progress.end_iteration(&mut self.worker, &self.memory.objects, &frame)?;
            }
            frame.step = 0;
            if !self.leave(block, &mut frame) && !self.worker.control.resume(&mut frame) {
                if let Some(caller) = self.worker.control.callers.pop() {
                    let finished = std::mem::replace(&mut frame, caller);
                    self.return_to(&frame, finished);
                } else if self.strands.is_split() {
                    self.pass_turn(&mut frame, State::Ended)?;
                } else {
                    self.worker.control.masks.recycle(frame.entered);
                    return Ok(());
                }
            } else if block.loops_back && self.progress.defers {
                self.count_turn(&mut frame)?;
            }
        }
    }

    /// Runs a step, or else returns the reason why the main loop must see to it.
    #[inline(always)]
    fn execute(&mut self, step: &Step) -> Result<Option<Break<'a>>, Abort> {
        let Self { worker, memory, progress, scratch, strands, .. } = self;
        match step.action {
            Action::Compute(ref op) => compute::compute(worker, progress, &mut scratch.result, op, step),
            Action::Load { size, align } => {
                memory.watch_input(worker, step, 0, Mode::Read, size * step.outputs.len())?;
                load(worker, memory, &mut scratch.components, size, align, step)?;
            }
            Action::Store { size, align } => {
                memory.watch_input(worker, step, 0, Mode::Write, size * (step.inputs.len() - 1))?;
                store(worker, memory, size, align, step)?;
            }
            Action::Move { last_use } => {
                let preserve = worker.control.must_preserve(step.outputs[0]);
                worker.registers.copy(step.inputs[0], step.outputs[0], &worker.control.mask, preserve, last_use);
            }
            Action::Undefined(ref origin) => compute::undefined(worker, origin, step),
            Action::Renew(variable) => compute::renew(worker, variable, step),
            Action::Call(routine) => return Ok(Some(Break::Call(&worker.launch.plan.routines[routine]))),
            Action::Inspect(_) => return Ok(Some(Break::Inspection)),
            Action::Other(ref op @ (Op::Copy { size, .. } | Op::Zero { size, .. })) => {
                for (input, mode) in [Mode::Write, Mode::Read].into_iter().enumerate().take(step.inputs.len()).rev() {
                    memory.watch_input(worker, step, input, mode, size as usize)?;
                }
                ops::run_rare(worker, memory, scratch, op, step)?;
            }
            Action::Other(ref op) if strands.must_meet(op) => return Ok(Some(Break::Meeting)),
            Action::Other(ref op) => ops::run_rare(worker, memory, scratch, op, step)?,
        }
        Ok(None)
    }

    #[cold]
    fn inspect(&mut self, frame: &Frame<'a>) -> Result<(), Abort> {
        let moment = Moment { worker: &self.worker, objects: &self.memory.objects, frame };
        let is_ended = self.inspector.as_mut().is_some_and(|inspector| inspector(&moment).is_break());
        if is_ended { Err(Abort::Interrupted) } else { Ok(()) }
    }

    /// Passes a call's arguments to their parameters, and makes the callee's frame.
    #[inline(never)]
    fn call(&mut self, callee: &'a Routine, step: &Step) -> Frame<'a> {
        let Worker { control, registers, .. } = &mut self.worker;
        // The copies are made before any register is lent, since one register may be given for two parameters.
        let mut lent = 0u64;
        for (index, (&argument, &parameter)) in step.inputs.iter().zip(&callee.parameters).enumerate() {
            let lends = index < 64 && callee.borrows[index] && registers[argument].value.is_listed();
            if lends && !step.inputs[..index].contains(&argument) {
                lent |= 1 << index;
            } else {
                registers.copy(argument, parameter, &control.mask, false, false);
            }
        }
        registers.exchange(lent, &step.inputs, &callee.parameters);
        control.enter(callee, lent)
    }

    /// Gives the caller its lanes, the registers that it lent, and the results.
    #[inline(never)]
    fn return_to(&mut self, caller: &Frame, finished: Frame) {
        let Worker { control, registers, .. } = &mut self.worker;
        control.replace_mask(finished.entered);
        control.horizon = caller.horizon();
        self.progress.return_to(control.callers.len());
        registers.exchange(finished.lent, &caller.call().inputs, &finished.routine.parameters);
        for (result, &target) in finished.routine.results.iter().zip(&caller.call().outputs) {
            registers.copy(result.slot, target, &control.mask, control.must_preserve(target), true);
        }
    }

    /// Takes a block's exit. Returns true if some lanes go straight on, and false if they all wait or have returned.
    #[inline(always)]
    fn leave(&mut self, block: &Block, frame: &mut Frame) -> bool {
        let worker = &mut self.worker;
        let next = match &block.exit {
            Exit::Jump(next) => *next,
            Exit::Choose(choice) => {
                worker.require_decided(choice, block.site);
                if self.progress.is_probing {
                    let id = (block.site, choice.value);
                    self.progress.observe(worker, Test { id, comparison: Comparison::NotEqual, other: None });
                }
                worker.control.choose(&mut worker.registers[choice.value].value, choice, block, frame)
            }
            Exit::Return(values) => {
                let partial = worker.control.mask.count() != frame.entered.count();
                for (&(value, last_use), &result) in values.iter().zip(&frame.routine.results) {
                    worker.registers.copy(value, result, &worker.control.mask, partial, last_use);
                }
                return false;
            }
        };
        worker.control.go_to(next, frame)
    }
}
