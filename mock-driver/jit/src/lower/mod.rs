//! Translates a flat kernel into [`Code`] that runs one gang, with every check that the interpreter would make.
//!
//! [`Emitter`] emits the code for operations on values and on memory. The files that add to it build on each other in
//! this order: `value`; `lines`, `integers`, `floats`, `functions` and `compute`; `rows`, `shadow`, `lanes`, `private`,
//! `memory`, `copy` and `image`; `work_item` and `homes`. `instructions` and `control` then walk the kernel.

mod compute;
mod control;
mod copy;
mod floats;
mod functions;
mod homes;
mod image;
mod instructions;
mod integers;
mod lanes;
mod lines;
mod memory;
mod private;
mod rows;
mod shadow;
mod value;
mod work_item;

use clrig_interp::Arithmetic;
use rustc_hash::FxHashMap;

use crate::code::{ALL, Code, Op, Operand};
use crate::context::{Input, REQUESTERS, Request};
use crate::flat::Flat;
use crate::placement::Placement;
use crate::pointees::Pointees;
use crate::variant::{Shape, Teams, Variant};

pub struct Lowered {
    pub code: Code,
    pub requests: Vec<Request>,
    /// The inputs, in the order in which they lie in the context from [`Placement::end`].
    pub inputs: Vec<Input>,

    pub take_turns: bool,
}

/// Translates a kernel, unless it is too involved.
pub fn lower(
    flat: &Flat,
    variant: &Variant,
    pointees: &Pointees,
    placement: &Placement,
    arithmetic: Arithmetic,
) -> Option<Lowered> {
    let (code, requests, inputs, positions) = Default::default();
    let teams = variant.teams;
    let emitter = Emitter {
        flat,
        variant,
        teams,
        placement,
        arithmetic,
        code,
        requests,
        inputs,
        positions,
        mask: ALL,
        may_be_idle: false,
        faults: 0.into(),
    };
    let out = control::Translation::run(emitter, pointees)?.out;
    Some(Lowered { take_turns: out.take_turns(), code: out.code, requests: out.requests, inputs: out.inputs })
}

struct Emitter<'a> {
    flat: &'a Flat,
    variant: &'a Variant,
    teams: Teams,
    placement: &'a Placement,
    arithmetic: Arithmetic,
    code: Code,
    requests: Vec<Request>,
    inputs: Vec<Input>,
    /// The position of each in `inputs`.
    positions: FxHashMap<Input, u32>,
    /// The lanes that are running. Some are, unless they all `may_be_idle`, as they may for one corner of a filter.
    mask: Operand,
    may_be_idle: bool,
    /// A value that is not 0 in the lanes where the current operation is outside its domain, if the code carries those.
    faults: value::Value,
}

impl Emitter<'_> {
    fn shape(&self, object: u16) -> &Shape {
        &self.variant.objects[usize::from(object)]
    }

    /// Whether a team has several gangs that wait for each other.
    fn take_turns(&self) -> bool {
        self.flat.barriers > 0 && self.teams.group_size() > self.teams.width
    }

    fn input(&mut self, input: Input) -> Operand {
        let position = *self.positions.entry(input).or_insert_with(|| {
            self.inputs.push(input);
            self.inputs.len() as u32 - 1
        });
        Operand::Field(self.placement.end + 8 * position)
    }

    /// Makes a request for the running lanes.
    fn call(&mut self, request: Request) {
        let lanes = self.running_bits();
        self.call_for(lanes, request);
    }

    /// Makes a request for the lanes that have these bits.
    fn call_for(&mut self, lanes: Operand, request: Request) {
        self.code.effect(Op::Store(4, REQUESTERS as i32), &[Operand::Context, Operand::None, lanes]);
        self.code.effect(Op::Call(self.requests.len() as u32), &[]);
        self.requests.push(request);
    }
}
