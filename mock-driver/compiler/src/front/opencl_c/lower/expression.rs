//! Lowers expressions.

use super::arithmetic::Term;
use super::routine::result_count;
use super::{Lowering, Operands};
use crate::front::common::arena::Id;
use crate::front::common::stack;
use crate::front::opencl_c::tree::{Expression, ExpressionKind as Kind, Function, Lvalue, LvalueKind, Operation};
use crate::front::opencl_c::types::{Space, Type};
use crate::ir::{Cast, Comparison, Op, Operand, Scalar};
use crate::source::Span;

type Value = Id<Expression>;

impl Lowering<'_, '_> {
    pub(super) fn value(&mut self, id: Value) -> Operands {
        stack::deeper(|| self.evaluate(id))
    }

    pub(super) fn scalar(&mut self, id: Value) -> Operand {
        self.value(id)[0]
    }

    /// Evaluates an expression only for its side effects.
    pub(super) fn discard(&mut self, id: Value) {
        match self.program.expressions[id].kind {
            Kind::Update { lvalue, operation, operand, .. } => {
                self.update(lvalue, operation, operand, false, self.program.expressions[id].span)
            }
            _ => self.value(id),
        };
    }

    pub(super) fn type_of(&self, id: Value) -> Type {
        self.program.expressions[id].ty
    }

    /// Evaluates an operand, and then blames the instructions that follow on `span`.
    fn operand(&mut self, id: Value, span: Span) -> Operands {
        let values = self.value(id);
        self.code.span = span;
        values
    }

    fn evaluate(&mut self, id: Value) -> Operands {
        let Expression { ref kind, ty, span } = self.program.expressions[id];
        match *self.program.unfolded.get(&id).unwrap_or(kind) {
            Kind::Constant(ref bits) => bits.iter().copied().map(Operand::Constant).collect(),
            Kind::StaticAddress(variable, offset) => {
                let pointer = Operand::Address(self.objects.variable(variable, span));
                self.code.span = span;
                vec![self.code.offset_bytes(pointer, offset as u64)]
            }
            Kind::Load(lvalue) => self.load(lvalue),
            Kind::AddressOf(lvalue) => {
                let pointer = self.address(lvalue, false);
                vec![if self.is_in_union(lvalue) { self.code.cast(pointer, Cast::Retypes) } else { pointer }]
            }
            Kind::Convert(value) => {
                let (mut values, from) = (self.operand(value, span), self.type_of(value));
                match self.cast_between(from, ty) {
                    Some(Cast::Retypes) => {
                        let pointer = self.convert(&values, from, ty)[0];
                        vec![self.code.cast(pointer, Cast::Retypes)]
                    }
                    cast => {
                        values[0] = cast.map_or(values[0], |cast| self.code.cast(values[0], cast));
                        self.convert(&values, from, ty)
                    }
                }
            }
            Kind::Reinterpret(value) => self.reinterpret(value, ty, span),
            Kind::Vector(ref parts) => parts.iter().flat_map(|&part| self.value(part)).collect(),
            Kind::Swizzle(vector, ref lanes) => {
                let values = self.operand(vector, span);
                let pick =
                    |&lane: &u8| values.get(usize::from(lane)).copied().unwrap_or_else(|| self.padding(ty.element()));
                lanes.iter().map(pick).collect()
            }
            Kind::Unary(op, value) => {
                let values = self.operand(value, span);
                self.code.rules.is_vector = ty.is_vector();
                values.into_iter().map(|x| self.code.emit(Op::Unary(op, ty.element()), &[x], ty.element())).collect()
            }
            Kind::Binary(operation, left, right) => self.binary(operation, left, right, span),
            Kind::Compare(comparison, left, right) => {
                let (xs, ys) = (self.value(left), self.operand(right, span));
                self.compare(comparison, &xs, &ys, self.type_of(left))
            }
            Kind::Logical { .. } => self.choose(id, ty, |_, holds| vec![Operand::Constant(holds.into())]),
            Kind::Conditional { condition, then, otherwise } => {
                self.choose(condition, ty, |lowering, holds| lowering.value(if holds { then } else { otherwise }))
            }
            Kind::Sequence(ref statements, value) => {
                self.statements(statements);
                let values = value.map(|value| self.value(value)).filter(|_| ty != Type::Void).unwrap_or_default();
                // The value may be a variable's register, which the rest of the enclosing expression could change, so
                // it is copied.
                if ty.is_aggregate() || values.is_empty() { values } else { self.code.snapshot(&values, ty.element()) }
            }
            Kind::Assign(lvalue, value) => self.assign(lvalue, value),
            Kind::Update { lvalue, operation, operand, gives_old_value } => {
                self.update(lvalue, operation, operand, gives_old_value, span)
            }
            Kind::Call(function, ref arguments) => self.call(function, arguments, ty, span),
            Kind::Builtin(builtin, ref arguments) => self.builtin(builtin, arguments, ty, span),
        }
    }

    fn load(&mut self, lvalue: Id<Lvalue>) -> Operands {
        let (location, Lvalue { ty, span, .. }) = (self.locate(lvalue), &self.program.lvalues[lvalue]);
        self.code.span = *span;
        self.accessing(lvalue, |lowering| lowering.read(&location, ty.ty))
    }

    /// Converts each component. A single value fills every component of a vector.
    fn convert(&mut self, values: &[Operand], from: Type, to: Type) -> Operands {
        let convert = |&value: &Operand| match to {
            Type::Bool if from != to => {
                let is_set = self.code.compare(Comparison::NotEqual, from.element(), value, Operand::Constant(0));
                self.code.convert(is_set, Scalar::I32, to.element())
            }
            _ => self.code.convert(value, from.element(), to.element()),
        };
        let mut converted: Operands = values.iter().map(convert).collect();
        converted.resize(to.width().into(), converted[0]);
        converted
    }

    fn reinterpret(&mut self, value: Value, ty: Type, span: Span) -> Operands {
        let (mut values, from, to) = (self.operand(value, span), self.type_of(value).element(), ty.element());
        if values.len() == 3 && (ty.width() != 3 || from.size() != to.size()) {
            values.push(self.padding(from));
        }
        if from.size() != to.size() {
            values = self.code.emit_many(Op::Repack { from, to }, &values, to, ty.width().next_power_of_two().into());
        }
        values.truncate(ty.width().into());
        values
    }

    pub(super) fn compare(&mut self, comparison: Comparison, xs: &[Operand], ys: &[Operand], ty: Type) -> Operands {
        let flags = xs.iter().zip(ys).map(|(&x, &y)| self.code.compare(comparison, ty.element(), x, y)).collect();
        self.code.truth(flags, ty.truth().element())
    }

    /// Branches on a condition, and joins the values that `arm` gives on the two sides.
    fn choose(&mut self, condition: Value, ty: Type, arm: impl Fn(&mut Self, bool) -> Operands) -> Operands {
        let count = if ty == Type::Void { 0 } else { ty.width().into() };
        let results = self.code.new_registers(ty.element(), count);
        let [then, otherwise, end] = [(); 3].map(|()| self.code.new_label());
        self.branch(condition, then, otherwise);
        for (label, holds) in [(then, true), (otherwise, false)] {
            self.code.place(label);
            self.code.span = self.program.expressions[condition].span;
            let values = arm(self, holds);
            self.code.move_into(&results, &values);
            self.code.jump(end, Span::default());
        }
        self.code.place(end);
        results.into_iter().map(Operand::Register).collect()
    }

    fn assign(&mut self, lvalue: Id<Lvalue>, value: Value) -> Operands {
        let Lvalue { ty, span, .. } = self.program.lvalues[lvalue];
        // Copying a struct accesses two lvalues. Going through a temporary gives each its own instruction, so that a
        // finding underlines the one at fault.
        let values =
            if self.is_aggregate_outside(value) { vec![self.copy_to_temporary(value)] } else { self.value(value) };
        let location = self.locate(lvalue);
        self.code.span = span;
        self.accessing(lvalue, |lowering| lowering.write(&location, ty.ty, values, lowering.source_align(value)))
    }

    /// Whether a value is a struct or a union whose reading could be at fault: one that is not simply a whole private
    /// variable.
    fn is_aggregate_outside(&self, value: Value) -> bool {
        let Expression { kind: Kind::Load(lvalue), ty: Type::Record(_), .. } = self.program.expressions[value] else {
            return false;
        };
        let lvalue = &self.program.lvalues[lvalue];
        !matches!(lvalue.kind, LvalueKind::Variable(_) | LvalueKind::Literal(..)) || lvalue.ty.space() != Space::Private
    }

    fn update(
        &mut self,
        lvalue: Id<Lvalue>,
        operation: Operation,
        operand: Value,
        gives_old_value: bool,
        span: Span,
    ) -> Operands {
        let (ys, location) = (self.term(operation, operand), self.locate(lvalue));
        let (ty, lvalue_span, operand_type) =
            (self.program.lvalues[lvalue].ty.ty, self.program.lvalues[lvalue].span, self.type_of(operand));
        self.code.span = lvalue_span;
        let mut old = self.accessing(lvalue, |lowering| lowering.read(&location, ty));
        if gives_old_value {
            old = self.code.snapshot(&old, ty.element());
        }
        self.code.span = span;
        let working_type = if ty.is_pointer() { ty } else { operand_type };
        let xs = self.convert(&old, ty, working_type);
        let results = self.operate(operation, Term::Value(xs), ys, operand_type.element());
        let new = self.convert(&results, working_type, ty);
        self.code.span = lvalue_span;
        let new = self.accessing(lvalue, |lowering| lowering.write(&location, ty, new, 1));
        if gives_old_value { old } else { new }
    }

    fn call(&mut self, function: Id<Function>, arguments: &[Value], ty: Type, span: Span) -> Operands {
        let result = ty.is_aggregate().then(|| self.objects.temporary(self.program.types.size(ty), span));
        let mut operands = Vec::from_iter(result.map(Operand::Address));
        for &argument in arguments {
            // The caller copies such an aggregate, so that a bad read is reported at the call and not in the callee.
            match self.is_aggregate_outside(argument) {
                true => operands.push(self.copy_to_temporary(argument)),
                false => operands.extend(self.value(argument)),
            }
        }
        self.code.span = span;
        if let Some(result) = result {
            self.code.effect(Op::Declare(result), &[]);
        }
        let (op, operands) = match self.objects.callee(function, span) {
            Some(routine) => (Op::Call(routine), &operands[..]),
            None => (Op::Undefined("".into()), &[][..]),
        };
        let results = self.code.emit_many(op, operands, ty.element(), result_count(ty));
        result.map_or(results, |result| vec![Operand::Address(result)])
    }
}
