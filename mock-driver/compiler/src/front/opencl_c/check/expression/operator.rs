//! Checks the unary, binary and assignment operators.

use super::conversion::{Context, rank};
use crate::front::common::operator::Operator;
use crate::front::opencl_c::ast::UnaryOperator;
use crate::front::opencl_c::check::{Checked, Checker, Meaning, Reported, Syntax, Value};
use crate::front::opencl_c::tree::{ExpressionKind, Operation};
use crate::front::opencl_c::types::Type;
use crate::ir::{BinaryOp, Comparison, UnaryOp};
use crate::source::Span;
use crate::target::Version;
use crate::warning::Warning;

impl Checker<'_> {
    pub fn unary(&mut self, operator: UnaryOperator, operand: Syntax, span: Span) -> Checked<Meaning> {
        let meaning = self.expression(operand)?;
        if operator == UnaryOperator::AddressOf {
            return self.address_of(meaning, span).map(Meaning::Value);
        }
        let value = self.read(meaning)?;
        let ty = self.type_of(value);
        let op = match operator {
            UnaryOperator::Dereference => return self.dereference(value, span).map(Meaning::Lvalue),
            UnaryOperator::Not if (ty.is_numeric() || ty.is_pointer()) && (ty.is_vector() || self.is_logical(ty)) => {
                return Ok(Meaning::Value(self.against_zero(Comparison::Equal, value, span)));
            }
            UnaryOperator::Plus if ty.is_numeric() => return Ok(Meaning::Value(self.convert(value, ty.promoted()))),
            UnaryOperator::Minus if ty.is_numeric() => UnaryOp::Negate,
            UnaryOperator::Complement if ty.has_integers() => UnaryOp::Not,
            _ => return self.fail(span, format!("invalid argument type {} to unary expression", self.show(ty))),
        };
        let value = self.convert(value, ty.promoted());
        Ok(Meaning::Value(self.make(ExpressionKind::Unary(op, value), ty.promoted(), span)))
    }

    /// Whether the version of the language lets `!`, `&&` and `||` take this type. Before 1.2 they take no floats.
    fn is_logical(&self, ty: Type) -> bool {
        !ty.element().is_float() || self.dialect.version >= Version::V1_2
    }

    /// Whether a condition holds, if its constants decide that, as they do in `x && 0`.
    pub fn outcome(&self, condition: Value) -> Option<bool> {
        self.outcome_within(condition, 6)
    }

    fn outcome_within(&self, condition: Value, depth: u32) -> Option<bool> {
        let inner = |operand| self.outcome_within(operand, depth.checked_sub(1)?);
        let is_zero = |operand| self.program.integer(operand) == Some(0);
        match self.program.expressions[condition].kind {
            ExpressionKind::Logical { is_and, left, right } => match (inner(left), inner(right)) {
                (Some(one), Some(other)) if one == other => Some(one),
                (one, other) => [one, other].contains(&Some(!is_and)).then_some(!is_and),
            },
            ExpressionKind::Compare(Comparison::Equal, operand, zero) if is_zero(zero) => inner(operand).map(|it| !it),
            ExpressionKind::Binary(Operation::Arithmetic(BinaryOp::And | BinaryOp::Multiply), left, right) => {
                (is_zero(left) || is_zero(right)).then_some(false)
            }
            ExpressionKind::AddressOf(_) | ExpressionKind::StaticAddress(..) => Some(true),
            _ => self.program.truth(condition),
        }
    }

    fn against_zero(&mut self, comparison: Comparison, value: Value, span: Span) -> Value {
        let ty = self.type_of(value);
        let zero = self.constant(0, ty, span);
        self.make(ExpressionKind::Compare(comparison, value, zero), ty.truth(), span)
    }

    /// Checks a condition, and gives an integer or a pointer that is zero exactly when the value is.
    pub fn condition(&mut self, value: Value) -> Checked<Value> {
        let (ty, span) = (self.type_of(value), self.span_of(value));
        if !ty.is_testable() {
            return self
                .fail(span, format!("a condition requires an expression of scalar type ({} invalid)", self.show(ty)));
        }
        Ok(if ty.element().is_float() { self.against_zero(Comparison::NotEqual, value, span) } else { value })
    }

    pub fn invalid_operands(&mut self, left: Type, right: Type, at: Span) -> Reported {
        self.error(at, format!("invalid operands to binary expression ({} and {})", self.show(left), self.show(right)))
    }

    /// The type that the usual arithmetic conversions give.
    pub fn common_type(&mut self, left: Type, right: Type, at: Span) -> Checked<Type> {
        if !left.is_numeric() || !right.is_numeric() {
            return Err(self.invalid_operands(left, right, at));
        }
        let problem = match (left.is_vector(), right.is_vector()) {
            (false, false) => return Ok(std::cmp::max_by_key(left.promoted(), right.promoted(), |&ty| rank(ty))),
            (true, true) if left == right => return Ok(left),
            (true, true) => "implicit conversions between vector types are not permitted",
            (true, false) if rank(right) <= rank(left) => return Ok(left),
            (false, true) if rank(left) <= rank(right) => return Ok(right),
            _ => "scalar operand type has greater rank than the type of the vector element",
        };
        self.fail(at, format!("{problem} ({} and {})", self.show(left), self.show(right)))
    }

    /// The type in which an arithmetic operator works.
    fn operation_type(&mut self, op: BinaryOp, left: Type, right: Value, at: Span) -> Checked<Type> {
        let right_type = self.type_of(right);
        let are_integers = left.has_integers() && right_type.has_integers();
        if matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
            && are_integers
            && !left.is_vector()
            && self.facts.origin(right).is_some_and(|right| self.known_integer(right) == Some(0))
        {
            self.warn_if_reached(Warning::DivisionByZero, at, "division by zero is undefined");
        }
        match op {
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide => {
                self.common_type(left, right_type, at)
            }
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight
                if are_integers && [1, left.width()].contains(&right_type.width()) =>
            {
                Ok(left.promoted())
            }
            BinaryOp::Remainder | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor if are_integers => {
                self.common_type(left, right_type, at)
            }
            _ => Err(self.invalid_operands(left, right_type, at)),
        }
    }

    pub fn binary(&mut self, operator: Operator, at: Span, left: Syntax, right: Syntax, span: Span) -> Checked<Value> {
        let left = self.value(left);
        let decides = match operator {
            Operator::And | Operator::Or => left.is_ok_and(|left| {
                self.type_of(left).is_testable() && self.outcome(left) == Some(operator == Operator::Or)
            }),
            _ => false,
        };
        let right = self.skipping(decides, |checker| checker.value(right));
        match operator {
            Operator::Arithmetic(op) => self.arithmetic(op, at, left?, right?, span),
            Operator::Compare(comparison) => self.comparison(comparison, at, left?, right?, span),
            Operator::And | Operator::Or => self.logical(operator == Operator::And, at, left?, right?, span),
            Operator::Xor => unreachable!("only the parser of GLSL reads `^^`"),
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, at: Span, left: Value, right: Value, span: Span) -> Checked<Value> {
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        match (op, left_type, right_type) {
            (BinaryOp::Add, Type::Pointer(_), index) if index.is_integer() => self.offset(left, right, 1, span),
            (BinaryOp::Add, index, Type::Pointer(_)) if index.is_integer() => self.offset(right, left, 1, span),
            (BinaryOp::Subtract, Type::Pointer(_), index) if index.is_integer() => self.offset(left, right, -1, span),
            (BinaryOp::Subtract, Type::Pointer(_), Type::Pointer(_)) => self.difference(left, right, at, span),
            _ => self.operation_type(op, left_type, right, at).map(|ty| self.apply(op, left, right, ty, span)),
        }
    }

    fn apply(&mut self, op: BinaryOp, left: Value, right: Value, ty: Type, span: Span) -> Value {
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        self.make(ExpressionKind::Binary(Operation::Arithmetic(op), left, right), ty, span)
    }

    /// The size of the type that a pointer points to. As in GNU C, it is 1 for `void`.
    fn stride(&mut self, pointer: Type, span: Span) -> Checked<i64> {
        match self.program.types.pointee(pointer).map_or(Type::Void, |pointee| pointee.ty) {
            Type::Void => Ok(1),
            ty => self
                .require_complete(ty, "arithmetic on a pointer to an", span)
                .map(|()| self.program.types.size(ty) as i64),
        }
    }

    pub fn offset(&mut self, pointer: Value, index: Value, direction: i64, span: Span) -> Checked<Value> {
        let ty = self.type_of(pointer);
        let scale = direction * self.stride(ty, span)?;
        Ok(self.make(ExpressionKind::Binary(Operation::Offset(scale), pointer, index), ty, span))
    }

    /// Whether two pointers point to compatible types. It is an error if they cannot point into the same address space.
    pub fn compare_pointers(&mut self, left: Type, right: Type, at: Span) -> Checked<bool> {
        let Some((one, other)) = self.program.types.pointee(left).zip(self.program.types.pointee(right)) else {
            return Err(self.invalid_operands(left, right, at));
        };
        if !one.space().encloses(other.space()) && !other.space().encloses(one.space()) {
            return self.fail(
                at,
                format!("{} and {} are pointers to non-overlapping address spaces", self.show(left), self.show(right)),
            );
        }
        Ok(self.program.types.compatible(one.ty, other.ty))
    }

    fn difference(&mut self, left: Value, right: Value, at: Span, span: Span) -> Checked<Value> {
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        if !self.compare_pointers(left_type, right_type, at)? {
            return self.fail(
                at,
                format!("{} and {} are not pointers to compatible types", self.show(left_type), self.show(right_type)),
            );
        }
        let stride = self.stride(left_type, span)?.max(1);
        let bytes = match (&self.program.expressions[left].kind, &self.program.expressions[right].kind) {
            (ExpressionKind::StaticAddress(one, end), ExpressionKind::StaticAddress(other, start)) if one == other => {
                self.constant(end.wrapping_sub(*start) as u64, Type::LONG, span)
            }
            _ => self.apply(BinaryOp::Subtract, left, right, Type::LONG, span),
        };
        let stride = self.constant(stride as u64, Type::LONG, span);
        Ok(self.apply(BinaryOp::Divide, bytes, stride, Type::LONG, span))
    }

    fn comparison(
        &mut self,
        comparison: Comparison,
        at: Span,
        left: Value,
        right: Value,
        span: Span,
    ) -> Checked<Value> {
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let is_null = |value| self.is_null(value) && (is_equality || !self.type_of(value).is_pointer());
        let ty = match (left_type, right_type) {
            (Type::Pointer(_), _) if is_null(right) => left_type,
            (_, Type::Pointer(_)) if is_null(left) => right_type,
            (Type::Pointer(_), Type::Pointer(_)) => {
                let is_void = |ty| self.program.types.pointee(ty).is_some_and(|pointee| pointee.ty == Type::Void);
                let is_untyped = is_equality && (is_void(left_type) || is_void(right_type));
                let has_null = self.is_null(left) || self.is_null(right);
                let is_compatible =
                    if has_null { left_type == right_type } else { self.compare_pointers(left_type, right_type, at)? };
                if !is_compatible && !is_untyped {
                    let types = format!("({} and {})", self.show(left_type), self.show(right_type));
                    self.warn(
                        Warning::CompareDistinctPointerTypes,
                        at,
                        format!("comparison of distinct pointer types {types}"),
                    );
                }
                left_type
            }
            (Type::Pointer(_), other) | (other, Type::Pointer(_)) if other.is_integer() => {
                self.warn(
                    Warning::PointerIntegerCompare,
                    at,
                    format!(
                        "comparison between pointer and integer ({} and {})",
                        self.show(left_type),
                        self.show(right_type)
                    ),
                );
                Type::ULONG
            }
            _ => self.common_type(left_type, right_type, at)?,
        };
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        Ok(self.make(ExpressionKind::Compare(comparison, left, right), ty.truth(), span))
    }

    fn logical(&mut self, is_and: bool, at: Span, left: Value, right: Value, span: Span) -> Checked<Value> {
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        if !self.is_logical(left_type) || !self.is_logical(right_type) {
            return Err(self.invalid_operands(left_type, right_type, at));
        }
        if left_type.is_testable() && right_type.is_testable() {
            let (left, right) = (self.condition(left)?, self.condition(right)?);
            return Ok(self.make(ExpressionKind::Logical { is_and, left, right }, Type::INT, span));
        }
        let ty = self.common_type(left_type, right_type, at)?;
        let [left, right] = [left, right].map(|value| {
            let value = self.convert(value, ty);
            self.against_zero(Comparison::NotEqual, value, span)
        });
        Ok(self.apply(if is_and { BinaryOp::And } else { BinaryOp::Or }, left, right, ty.truth(), span))
    }

    pub fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        at: Span,
        target: Syntax,
        value: Syntax,
        span: Span,
    ) -> Checked<Value> {
        let (lvalue, value) = (self.assignable(target), self.value(value));
        let (lvalue, value) = (lvalue?, value?);
        let ty = self.program.lvalues[lvalue].ty.ty;
        let kind = match op {
            None => ExpressionKind::Assign(lvalue, self.implicit(value, ty, Context::Assigning)?),
            Some(op) => {
                let (operation, operand) = self.update(op, ty, value, at)?;
                ExpressionKind::Update { lvalue, operation, operand, gives_old_value: false }
            }
        };
        Ok(self.make(kind, ty, span))
    }

    /// Checks `++` or `--`.
    pub fn step(&mut self, op: BinaryOp, is_postfix: bool, target: Syntax, span: Span) -> Checked<Value> {
        let lvalue = self.assignable(target)?;
        let ty = self.program.lvalues[lvalue].ty.ty;
        if !ty.is_testable() && !ty.has_integers() {
            let verb = if op == BinaryOp::Add { "increment" } else { "decrement" };
            return self.fail(span, format!("cannot {verb} value of type {}", self.show(ty)));
        }
        let one = self.constant(1, if ty.is_vector() { ty } else { Type::INT }, span);
        let (operation, operand) = self.update(op, ty, one, span)?;
        Ok(self.make(ExpressionKind::Update { lvalue, operation, operand, gives_old_value: is_postfix }, ty, span))
    }

    /// Gives the operation that `op=` applies to an object of type `ty`, and the right operand converted for it.
    fn update(&mut self, op: BinaryOp, ty: Type, value: Value, at: Span) -> Checked<(Operation, Value)> {
        let value_type = self.type_of(value);
        if ty.is_pointer() && value_type.is_integer() && matches!(op, BinaryOp::Add | BinaryOp::Subtract) {
            let direction = if op == BinaryOp::Add { 1 } else { -1 };
            return Ok((Operation::Offset(direction * self.stride(ty, at)?), value));
        }
        match self.operation_type(op, ty, value, at)? {
            common if common.width() == ty.width() => Ok((Operation::Arithmetic(op), self.convert(value, common))),
            _ => Err(self.invalid_operands(ty, value_type, at)),
        }
    }
}
