//! The work-item functions, which are computed from the team's origin and the gang's index in its team.

use clrig_compiler::ir::BinaryOp::{Add, Divide, Multiply, Remainder};
use clrig_compiler::ir::Scalar::{U32, U64};
use clrig_compiler::ir::{Comparison, WorkItemQuery};

use super::Emitter;
use super::value::{Line, Value};
use crate::code::Operand::{self, Field};
use crate::code::{ALL, vex};
use crate::context::{INDEX, ITEMS, Input, LANES, ORIGIN};
use crate::placement::LONGEST_ROW;
use crate::variant::GREATEST_ID;

impl Emitter<'_> {
    /// Returns the lanes of the gang that stand for work-items.
    pub fn whole_gang(&mut self) -> Operand {
        match self.teams {
            teams if teams.width == 1 => {
                self.code.table(std::array::from_fn(|lane| u32::from(lane == 0).wrapping_neg()))
            }
            teams if teams.are_groups && teams.group_size() < LANES => {
                self.code.table(std::array::from_fn(|lane| u32::from(lane < teams.group_size()).wrapping_neg()))
            }
            teams if teams.has_spare_lanes => {
                let (index, items) = (self.index(), self.code.repeat(Field(ITEMS)));
                let index = self.low(index);
                self.code.vector(vex::GREATER, items, index)
            }
            _ => ALL,
        }
    }

    /// Returns each work-item's index in its team.
    fn index(&self) -> Value {
        let width = self.teams.width;
        let items = if self.teams.are_groups { self.teams.group_size() } else { LONGEST_ROW }.next_multiple_of(width);
        let line = Line {
            base: Field(INDEX),
            plus: 0,
            stride: (width > 1).into(),
            most: items as u64 - 1,
            zeros: width.ilog2(),
        };
        match items {
            1 => 0.into(),
            _ if items == width => Value::Line(Line { base: Operand::Number(0), zeros: 64, ..line }),
            _ => Value::Line(line),
        }
    }

    /// Returns each work-item's position in its team along an axis.
    fn position_in_team(&mut self, axis: usize) -> Value {
        let (local, index) = (self.teams.local.map(|size| size as u64), self.index());
        if !self.teams.are_groups || local[axis] == 1 {
            return if axis == 0 && !self.teams.are_groups { index } else { 0.into() };
        }
        let along = self.wrapping(Divide, U32, index, local[..axis].iter().product::<u64>().into());
        let is_outermost = local[axis + 1..].iter().all(|&size| size == 1);
        if is_outermost { along } else { self.wrapping(Remainder, U32, along, local[axis].into()) }
    }

    /// Returns the global id along an axis, without the offset.
    fn position(&mut self, axis: usize) -> Value {
        let step = if self.teams.are_groups {
            self.teams.local[axis]
        } else if axis == 0 {
            self.teams.width
        } else {
            1
        };
        let within = self.position_in_team(axis);
        let origin =
            Line { zeros: step.trailing_zeros(), ..Line::uniform(Field(ORIGIN[axis]), GREATEST_ID - within.bound()) };
        self.wrapping(Add, U64, Value::Line(origin), within)
    }

    fn size(&mut self, input: Input) -> Value {
        Value::Line(Line::uniform(self.input(input), GREATEST_ID))
    }

    /// Answers a query about a dimension that may differ from lane to lane.
    pub fn work_item(&mut self, query: WorkItemQuery, dimension: Value) -> Value {
        if let Some(axis) = dimension.constant() {
            return self.answer(query, axis as usize);
        }
        (0..3).fold(self.answer(query, 3), |otherwise, axis| {
            let (is_it, answer) =
                (self.compare(Comparison::Equal, U32, dimension, axis.into()), self.answer(query, axis as usize));
            self.select((is_it, false), U64, answer, otherwise)
        })
    }

    fn answer(&mut self, query: WorkItemQuery, axis: usize) -> Value {
        use WorkItemQuery::{
            EnqueuedLocalSize, GlobalId, GlobalOffset, GlobalSize, GroupId, LocalId, LocalSize, NumGroups,
        };
        let Some(local) = self.teams.local.get(axis).map(|&size| size as u64) else {
            return u64::from(matches!(query, GlobalSize | LocalSize | EnqueuedLocalSize | NumGroups)).into();
        };
        let offset = if self.teams.has_offset { self.size(Input::GlobalOffset(axis)) } else { 0.into() };
        match query {
            GlobalSize => self.size(Input::GlobalSize(axis)),
            GlobalOffset => offset,
            LocalSize | EnqueuedLocalSize => local.into(),
            GlobalId => {
                let position = self.position(axis);
                self.wrapping(Add, U64, position, offset)
            }
            LocalId if self.teams.are_groups => self.position_in_team(axis),
            GroupId if self.teams.are_groups => {
                self.wrapping(Divide, U32, Value::Line(Line::uniform(Field(ORIGIN[axis]), GREATEST_ID)), local.into())
            }
            LocalId | GroupId => {
                let position = self.position(axis);
                self.wrapping(if query == LocalId { Remainder } else { Divide }, U32, position, local.into())
            }
            NumGroups => {
                let global = self.size(Input::GlobalSize(axis));
                let rounded = self.wrapping(Add, U32, global, (local - 1).into());
                self.wrapping(Divide, U32, rounded, local.into())
            }
            WorkItemQuery::GlobalLinearId | WorkItemQuery::LocalLinearId => {
                (0..3).rev().fold(0.into(), |outer, axis| {
                    let (size, id) = match query {
                        WorkItemQuery::GlobalLinearId => (self.answer(GlobalSize, axis), self.position(axis)),
                        _ => (self.answer(LocalSize, axis), self.answer(LocalId, axis)),
                    };
                    let scaled = self.wrapping(Multiply, U64, outer, size);
                    self.wrapping(Add, U64, scaled, id)
                })
            }
            // No kernel with a query about sub-groups is compiled.
            _ => self.size(Input::Dimensions),
        }
    }
}
