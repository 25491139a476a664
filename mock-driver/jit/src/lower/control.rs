//! Runs the blocks in source order, each for the lanes that have come to it.
//!
//! As in the interpreter, the lowest block at which lanes wait runs first. Here it is known beforehand at which blocks
//! lanes *may* wait while another runs, which is that block's *frontier*. A block with an empty frontier runs for the
//! whole gang and needs no mask, and a branch on a uniform value is an ordinary jump. Frontiers grow as branches turn
//! out to diverge, and the kernel is translated again until neither they nor any [home](super::homes) has changed.

use clrig_compiler::ir::AddressSpace;
use clrig_compiler::ir::{BlockId, Comparison, Exit, Op as IrOp, Operand as IrOperand, Register, Scalar, fence_flags};
use clrig_interp::tier::to_variable;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Emitter;
use super::homes::{Arrival, HOME_REGISTERS, Home};
use super::value::{Line, Value};
use crate::code::Operand::{self, Context, Field, Number};
use crate::code::{Condition, GIVE_UP, Label, Op, Overlap, ScalarOp, ZEROS, vex};
use crate::context::{Atomic, INDEX, Input, Request, TOKEN};
use crate::pointees::Pointees;

/// The most times that a kernel is translated, and the most instructions that it may come to.
const MOST_PASSES: usize = 24;
const MOST_INSTRUCTIONS: usize = 2 << 20;
/// An odd number with which the way that a gang has taken through loops is hashed.
const STIRRER: u64 = 0x2545_F491;

/// Blocks, in ascending order.
type Blocks = SmallVec<[u32; 4]>;

#[derive(Clone, Default)]
struct Arrivals {
    is_reached: bool,
    /// Whether the code may come to the block while no lane waits there.
    may_be_empty: bool,
    frontier: Blocks,
}

/// What a register holds: a value, and a second that is not 0 in the lanes where the first has undefined bits.
#[derive(Clone, Copy)]
pub struct Datum {
    pub value: Value,
    pub undefined: Value,
}

impl From<Value> for Datum {
    fn from(value: Value) -> Self {
        Self { value, undefined: 0.into() }
    }
}

pub struct Translation<'a> {
    pub out: Emitter<'a>,
    pub pointees: &'a Pointees,
    pub atomic_classes: Vec<Atomic>,

    blocks: Vec<Arrivals>,
    /// For each register that passes between blocks, the homes of its value and of where that is undefined.
    homes: FxHashMap<Register, [Home; 2]>,
    /// What the running block has written, and in which order.
    written: FxHashMap<Register, Datum>,
    order: Vec<Register>,
    /// The hash of the iterations that the gang has made of loops with barriers, if there are any such loops.
    history: Operand,
    has_changed: bool,
}

fn mask_of(block: u32) -> Operand {
    Operand::Register(block)
}

/// Returns the label at which a block runs, or at which it first looks whether any lane waits there.
fn label_of(block: u32, is_certain: bool) -> Label {
    Label(1 + 2 * block + u32::from(is_certain))
}

impl<'a> Translation<'a> {
    /// Translates a kernel, and tidies its code.
    pub fn run(mut out: Emitter<'a>, pointees: &'a Pointees) -> Option<Self> {
        let (flat, mut homes) = (out.flat, FxHashMap::default());
        out.code.is_vector = vec![true; flat.blocks.len()];
        let history =
            if flat.loops.iter().any(|found| found.has_barrier) { out.code.register(false) } else { Number(0) };
        for &register in flat.live_in.iter().flatten() {
            homes.entry(register).or_insert_with(|| {
                [(); 2].map(|()| {
                    out.code.is_vector.extend(HOME_REGISTERS);
                    Home {
                        first_register: (out.code.is_vector.len() - HOME_REGISTERS.len()) as u32,
                        value: None,
                        changes: 0,
                    }
                })
            });
        }
        let (lasting, blocks) = (out.code.is_vector.len(), vec![Arrivals::default(); flat.blocks.len()]);
        let (atomic_classes, written, order, has_changed) = Default::default();
        let mut it = Self { out, pointees, atomic_classes, blocks, homes, written, order, history, has_changed };
        it.blocks[0].is_reached = true;
        for _ in 0..MOST_PASSES {
            it.out.code.restart(lasting, label_of(flat.blocks.len() as u32, false).0);
            (it.out.requests, it.atomic_classes, it.has_changed) = Default::default();
            it.translate()?;
            if !it.has_changed {
                it.out.code.tidy(lasting);
                return Some(it);
            }
        }
        None
    }

    fn translate(&mut self) -> Option<()> {
        let flat = self.out.flat;
        self.enter();
        let (mut later_loops, mut open_loops) = (flat.loops.iter().peekable(), Vec::new());
        for (at, block) in flat.blocks.iter().enumerate() {
            if let Some(found) = later_loops.next_if(|found| *found.blocks.start() == at) {
                self.out.code.effect(Op::Loop(true), &[]);
                open_loops.push(found);
            }
            let ended = open_loops.pop_if(|found| *found.blocks.end() == at);
            if self.blocks[at].is_reached {
                self.begin_block(at as u32);
                block.counters.iter().for_each(|&counter| self.count(counter, self.out.mask));
                block.instructions.iter().try_for_each(|instruction| self.instruction(at, instruction))?;
                let decider = block.exit.operands().first().map(|&operand| self.read(operand));
                let decider = self.write_back(at, decider);
                block.barrier().into_iter().for_each(|flags| self.barrier(at, flags));
                ended.into_iter().for_each(|found| self.end_iteration(at, found));
                self.exit(at as u32, decider);
            }
            if ended.is_some() {
                self.out.code.effect(Op::Loop(false), &[]);
            }
            (self.out.code.instructions.len() < MOST_INSTRUCTIONS).then_some(())?;
        }
        // If the last block is never reached, nothing comes here.
        self.out.code.jump(GIVE_UP);
        Some(())
    }

    /// Gives the parameters their values, and makes the private variables uninitialised.
    fn enter(&mut self) {
        let Emitter { flat, variant, .. } = self.out;
        self.out.mask = self.out.whole_gang();
        self.out.code.assign(self.history, Number(0));
        for (index, (&register, fixed)) in flat.parameters.iter().zip(&variant.parameters).enumerate() {
            let base = fixed.map_or_else(|| self.out.input(Input::Parameter(index)), Number);
            self.write(register, Value::Line(Line::uniform(base, flat.registers[register.index()].mask())).into());
        }
        // A jump may pass a declaration, and must not find what an earlier gang left.
        let declarations = flat.blocks[0].instructions.iter().filter_map(|found| match found.op {
            IrOp::Declare(variable) => Some(to_variable(variable)),
            _ => None,
        });
        let declared: Vec<_> = declarations.collect();
        for (object, shape) in (0..).zip(&variant.objects) {
            if shape.space == AddressSpace::Private && !declared.contains(&shape.base) {
                self.out.declare(object);
            }
        }
    }

    pub fn read(&mut self, operand: IrOperand) -> Datum {
        let register = match operand {
            IrOperand::Constant(bits) => return Value::from(bits).into(),
            IrOperand::Address(variable) => return Value::from(to_variable(variable)).into(),
            IrOperand::Register(register) => register,
        };
        self.written.get(&register).copied().unwrap_or_else(|| {
            let homes = self.homes.get_mut(&register).expect("a register that a block reads first is live in it");
            let [value, undefined] = homes.each_mut().map(|home| *home.value.get_or_insert(0.into()));
            Datum { value, undefined }
        })
    }

    pub fn write(&mut self, register: Register, datum: Datum) {
        if self.written.insert(register, datum).is_none() {
            self.order.push(register);
        }
    }

    /// Puts what the block has written in its homes. Returns what decides the exit, in a form that has survived that.
    fn write_back(&mut self, at: usize, mut decider: Option<Datum>) -> Option<Datum> {
        let (flat, written) = (self.out.flat, std::mem::take(&mut self.written));
        let successors = flat.blocks[at].exit.successors();
        let is_needed = |register: &Register| successors.iter().any(|next| flat.is_live(*register, next.index()));
        let mut leaving: Vec<_> =
            self.order.drain(..).filter(is_needed).map(|register| (register, written[&register])).collect();

        // A value may be what another home holds now, and that home may be written first.
        let first_registers =
            leaving.iter().flat_map(|(register, _)| self.homes[register].map(|home| home.first_register));
        let mut overwritten: Vec<_> =
            first_registers.flat_map(|first| first..first + HOME_REGISTERS.len() as u32).collect();
        overwritten.sort_unstable();
        for Datum { value, undefined } in leaving.iter_mut().map(|(_, datum)| datum).chain(&mut decider) {
            for operand in value.operands_mut().chain(undefined.operands_mut()) {
                if let Some(register) = operand.register().filter(|&it| overwritten.binary_search(&(it as u32)).is_ok())
                {
                    *operand = self.out.code.fresh(Op::Move, self.out.code.is_vector[register], &[*operand]);
                }
            }
        }
        for (register, datum) in leaving {
            let must_blend = self.blocks[at].frontier.iter().any(|&waiting| flat.is_live(register, waiting as usize));
            let arrival = Arrival {
                ty: flat.registers[register.index()],
                must_blend,
                is_carried: flat.is_carried[register.index()],
            };
            let [value, undefined] = self.homes.get_mut(&register)?;
            self.has_changed |= self.out.put(value, datum.value, arrival);
            self.has_changed |=
                self.out.put(undefined, datum.undefined, Arrival { ty: Scalar::U32, is_carried: false, ..arrival });
        }
        decider
    }

    fn begin_block(&mut self, at: u32) {
        let Arrivals { may_be_empty, frontier, .. } = self.blocks[at as usize].clone();
        self.out.code.bind(label_of(at, false));
        if may_be_empty && !frontier.is_empty() {
            self.out.code.effect(Op::JumpIfLanes(Overlap::Some, label_of(at, true)), &[mask_of(at); 2]);
            self.go(&frontier, false);
        }
        self.out.code.bind(label_of(at, true));
        self.out.mask = if frontier.is_empty() { self.out.whole_gang() } else { mask_of(at) };
    }

    /// Adds some lanes to a coverage count, if those are kept.
    fn count(&mut self, counter: usize, lanes: Operand) {
        if self.out.variant.counters > 0 {
            let (number, at) = (
                self.out.code.pure(Op::CountSigns, false, &[lanes]),
                self.out.placement.counters as usize + 8 * counter,
            );
            self.out.code.effect(Op::Increase(at as i32), &[Context, Operand::None, number]);
        }
    }

    /// Gives up unless all gangs of the team stop at this point, which a `token` stands for.
    fn agree(&mut self, token: Operand) {
        if self.out.take_turns() {
            let code = &mut self.out.code;
            let agreed = code.fresh(Op::Choose, false, &[Field(INDEX), Field(TOKEN), token]);
            code.effect(Op::Store(8, TOKEN as i32), &[Context, Operand::None, agreed]);
            code.jump_if(Condition::NotEqual, true, agreed, token, GIVE_UP);
        }
    }

    fn stirred(&mut self, at: usize) -> Operand {
        let product = self.out.code.scalar(ScalarOp::Multiply, true, self.history, Number(STIRRER));
        self.out.code.scalar(ScalarOp::Add, true, product, Number(at as u64 + 1))
    }

    fn barrier(&mut self, at: usize, flags: u64) {
        let whole = self.out.whole_gang();
        if !self.blocks[at].frontier.is_empty() {
            self.out.code.jump_unless_all(self.out.mask, whole, GIVE_UP);
        }
        // Gangs that come to one barrier in different iterations of a loop have diverged too.
        let token = self.stirred(at);
        self.agree(token);
        let period = u64::from(self.out.placement.period);
        let steps =
            [fence_flags::GLOBAL, fence_flags::LOCAL].map(|flag| Number(if flags & flag == 0 { 0 } else { period }));
        self.out.code.effect(Op::Meet, &steps);
    }

    fn end_iteration(&mut self, at: usize, found: &crate::flat::Loop) {
        if found.has_barrier {
            let history = self.stirred(at);
            self.out.code.assign(self.history, history);
        }

        let empty = self.out.code.label();
        self.out.code.effect(Op::Burn(empty), &[Number(found.own_size as u64)]);
        self.out.code.begin_cold(empty);
        self.out.call(Request::Refuel { is_counted: found.is_counted });
        self.out.code.effect(Op::Refill, &[]);
        self.out.code.end_cold();
    }

    fn exit(&mut self, at: u32, decider: Option<Datum>) {
        let block = &self.out.flat.blocks[at as usize];
        let (cases, default): (Vec<(u64, BlockId, usize)>, _) = match &block.exit {
            Exit::Return(_) => {
                self.agree(Number(0));
                return self.out.code.effect(Op::Finish, &[]);
            }
            Exit::Jump(next) => return self.leave(at, &[(next.0, self.out.mask)]),
            Exit::Branch { then, otherwise, .. } => (vec![(0, *otherwise, 1)], (*then, 0)),
            Exit::Switch { cases, default, .. } => (
                cases.iter().enumerate().map(|(way, &(bits, next))| (bits, next, way)).collect(),
                (*default, cases.len()),
            ),
        };
        let (value, running) = (self.defined(decider.as_slice())[0], self.out.mask);
        let ty = self.type_of(block.exit.operands().first()).integer_like(false);
        let take = |it: &mut Self, next: BlockId, way: usize| {
            it.count(block.first_way + way, running);
            it.leave(at, &[(next.0, running)]);
        };
        if let Some(bits) = value.constant() {
            let (next, way) = cases.iter().find(|case| case.0 == bits).map_or(default, |&(_, next, way)| (next, way));
            return take(self, next, way);
        }
        if value.is_uniform() {
            for (bits, next, way) in cases {
                let (differs, other) =
                    (self.out.compare(Comparison::NotEqual, ty, value, bits.into()), self.out.code.label());
                let (condition, is_wide, [x, y]) = self.out.test(differs);
                self.out.code.jump_if(condition, is_wide, x, y, other);
                take(self, next, way);
                self.out.code.bind(other);
            }
            return take(self, default.0, default.1);
        }
        let (mut rest, mut shares) = (running, Vec::new());
        for (bits, next, way) in cases {
            let differs = self.out.compare(Comparison::NotEqual, ty, value, bits.into());
            let differs = self.out.truth(differs, false);
            shares.push((next.0, self.out.code.vector(vex::AND_NOT, differs, running), way));
            rest = self.out.code.vector(vex::AND, rest, differs);
        }
        shares.push((default.0.0, rest, default.1));
        shares.iter().for_each(|&(_, lanes, way)| self.count(block.first_way + way, lanes));
        // A share may be the running block's own mask, which is overwritten if the block is a whole loop.
        let own =
            |lanes, it: &mut Self| if lanes == running { it.out.code.fresh(Op::Move, true, &[lanes]) } else { lanes };
        let shares: Vec<_> = shares.into_iter().map(|(next, lanes, _)| (next, own(lanes, self))).collect();
        self.leave(at, &shares);
    }

    /// Sends each share of the running lanes to wait at its block, and goes to the lowest block at which any may wait.
    fn leave(&mut self, at: u32, shares: &[(u32, Operand)]) {
        let mut waiting = self.blocks[at as usize].frontier.clone();
        for &(next, mut lanes) in shares {
            match waiting.binary_search(&next) {
                Ok(_) => lanes = self.out.code.fresh(Op::Vector(vex::OR), true, &[lanes, mask_of(next)]),
                Err(position) => waiting.insert(position, next),
            }
            self.set_mask(next, lanes);
        }
        self.go(&waiting, matches!(shares, [(only, _)] if *only == waiting[0]));
    }

    fn set_mask(&mut self, block: u32, lanes: Operand) {
        if !self.blocks[block as usize].frontier.is_empty() {
            self.out.code.assign(mask_of(block), lanes);
        }
    }

    /// Goes to the first of the blocks at which lanes may wait. It `is_certain` if some are known to wait there.
    fn go(&mut self, waiting: &[u32], is_certain: bool) {
        let (next, rest) = (waiting[0], &waiting[1..]);
        let (target, is_certain) = (&mut self.blocks[next as usize], is_certain || rest.is_empty());
        self.has_changed |= !is_certain && !std::mem::replace(&mut target.may_be_empty, true);
        target.is_reached = true;
        for &block in rest {
            if let Err(position) = target.frontier.binary_search(&block) {
                target.frontier.insert(position, block);
                self.has_changed = true;
            }
        }
        for block in target.frontier.clone().into_iter().filter(|block| rest.binary_search(block).is_err()) {
            self.set_mask(block, ZEROS);
        }
        self.out.code.jump(label_of(next, is_certain));
    }
}
