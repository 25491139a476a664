//! Evaluates an expression. Whatever is computed from an uninitialised number is uninitialised too.

use clrig_compiler::ir::Scalar;

use super::number;
use super::scope::Scope;
use super::syntax::{Condition, Expression, parse};
use super::types::{Shape, Type};
use super::value::{Content, Value};

type Evaluated = Result<Value, String>;

fn size_t(number: u64) -> Value {
    Value::number(Scalar::U64, &[Some(number)])
}

impl Scope<'_> {
    /// Evaluates an expression of C, which may also use gdb's `@` and the work-item functions.
    pub fn evaluate(&self, text: &str) -> Result<Value, String> {
        let value = self.value_of(&*parse(text)?)?;
        if let Content::Memory(pointer) = value.content {
            self.locate(pointer, self.extent(&value.ty))?;
        }
        Ok(value)
    }

    /// Tests a condition as `if` does. It is an error if its value is uninitialised.
    pub fn holds(&self, condition: &Condition) -> Result<bool, String> {
        self.is_true(&self.value_of(&condition.tree)?)
    }

    fn is_true(&self, value: &Value) -> Result<bool, String> {
        self.truth(value)?.ok_or_else(|| "the condition is uninitialised".into())
    }

    fn truth(&self, value: &Value) -> Result<Option<bool>, String> {
        let (scalar, bits) = self.scalar(value)?;
        Ok(bits.map(|bits| number::is_nonzero(bits, scalar)))
    }

    /// Reads a single number, or a pointer as an integer.
    fn scalar(&self, value: &Value) -> Result<(Scalar, Option<u64>), String> {
        if let Some((_, bits)) = self.as_pointer(value)? {
            return Ok((Scalar::U64, bits));
        }
        match self.components(value)? {
            (scalar, components) if components.len() == 1 => Ok((scalar, components[0])),
            _ => Err(format!("`{}` is a vector, but a single number is needed", self.type_name(value))),
        }
    }

    pub(super) fn integer(&self, value: &Value) -> Result<i128, String> {
        match self.scalar(value)? {
            (scalar, _) if scalar.is_float() => Err(format!("`{}` is not an integer", scalar.name())),
            (scalar, bits) => bits.map(|bits| scalar.integer(bits)).ok_or("the integer is uninitialised".into()),
        }
    }

    pub(super) fn value_of(&self, expression: &Expression) -> Evaluated {
        match expression {
            &Expression::Literal(scalar, bits) => Ok(Value::number(scalar, &[Some(bits)])),
            Expression::Name(name) => self.named(name),
            Expression::Call(name, argument) => self.call(name, argument.as_deref()),
            Expression::Unary(operator, operand) => self.unary(operator, self.value_of(operand)?),
            Expression::Binary(operator, left, right) if operator == "&&" || operator == "||" => {
                match self.truth(&self.value_of(left)?)? {
                    Some(left) if left == (operator == "&&") => self.truth(&self.value_of(right)?).map(Value::truth),
                    decided => Ok(Value::truth(decided)),
                }
            }
            Expression::Binary(operator, left, right) => {
                self.binary(operator, &self.value_of(left)?, &self.value_of(right)?)
            }
            Expression::Choice(condition, then, otherwise) => {
                self.value_of(if self.is_true(&self.value_of(condition)?)? { then } else { otherwise })
            }
            Expression::Index(base, index) => {
                self.element(&self.value_of(base)?, self.integer(&self.value_of(index)?)?)
            }
            Expression::Member(base, name) => self.member(&self.value_of(base)?, name),
            Expression::Cast(ty, operand) => self.cast(ty, &self.value_of(operand)?),
            Expression::SizeOf(ty) => Ok(size_t(ty.size(self.names))),
        }
    }

    fn named(&self, name: &str) -> Evaluated {
        self.find(name).map(Ok).unwrap_or_else(|| match name {
            "true" | "false" => Ok(Value::truth(Some(name == "true"))),
            "NULL" => Ok(Value::pointer(Type::void().pointer(), Some(0))),
            _ => Err(format!("no variable `{name}` is in scope here")),
        })
    }

    fn call(&self, name: &str, argument: Option<&Expression>) -> Evaluated {
        let (range, global_id) = (self.moment.range(), self.moment.global_id(self.lane));
        let each = |of: &dyn Fn(usize) -> usize| [0, 1, 2].map(of);
        let from_offset = each(&|axis| global_id[axis] - range.offset[axis]);
        let group_id = each(&|axis| from_offset[axis] / range.local[axis]);
        let local_id = each(&|axis| from_offset[axis] % range.local[axis]);
        // The last work-group of a dimension may be smaller than the others.
        let local_size = each(&|axis| range.local[axis].min(range.global[axis] - group_id[axis] * range.local[axis]));
        let linear = |id: [usize; 3], size: [usize; 3]| size_t(((id[2] * size[1] + id[1]) * size[0] + id[0]) as u64);
        let (answers, beyond) = match (name, argument) {
            ("get_work_dim", None) => return Ok(Value::number(Scalar::U32, &[Some(range.dimensions.into())])),
            ("get_global_linear_id", None) => return Ok(linear(from_offset, range.global)),
            ("get_local_linear_id", None) => return Ok(linear(local_id, local_size)),
            ("get_global_id", _) => (global_id, 0),
            ("get_local_id", _) => (local_id, 0),
            ("get_group_id", _) => (group_id, 0),
            ("get_global_offset", _) => (range.offset, 0),
            ("get_global_size", _) => (range.global, 1),
            ("get_local_size", _) => (local_size, 1),
            ("get_enqueued_local_size", _) => (range.local, 1),
            ("get_num_groups", _) => (each(&|axis| range.global[axis].div_ceil(range.local[axis])), 1),
            _ => return Err(format!("`{name}` cannot be called; only functions such as `get_global_id(0)` can")),
        };
        let argument = argument.ok_or_else(|| format!("`{name}` takes a dimension"))?;
        let axis = usize::try_from(self.integer(&self.value_of(argument)?)?).ok();
        Ok(size_t(axis.and_then(|axis| answers.get(axis).copied()).unwrap_or(beyond) as u64))
    }

    fn unary(&self, operator: &str, operand: Value) -> Evaluated {
        match (operator, &operand.content) {
            ("*", _) => self.pointee(&operand),
            ("&", &Content::Memory(pointer)) => Ok(Value::pointer(operand.ty.pointer(), Some(pointer))),
            ("&", _) => Err("the value is not in memory, so it has no address".into()),
            ("sizeof", _) => Ok(size_t(operand.ty.size(self.names))),
            ("!", _) => self.binary("==", &operand, &Value::truth(Some(false))),
            _ => {
                let (from, components) = self.components(&operand)?;
                let scalar = if components.len() == 1 { number::promoted(from) } else { from };
                if operator == "~" && scalar.is_float() {
                    return Err(format!("`~` takes integers, not `{}`", scalar.name()));
                }
                let apply = |bits| match (operator, number::convert(bits, from, scalar)) {
                    ("-", bits) if scalar.is_float() => bits ^ 1 << (scalar.bits() - 1),
                    ("-", bits) => bits.wrapping_neg(),
                    ("~", bits) => !bits,
                    (_, bits) => bits,
                };
                Ok(Value::number(scalar, &Vec::from_iter(components.into_iter().map(|bits| bits.map(apply)))))
            }
        }
    }

    fn binary(&self, operator: &str, left: &Value, right: &Value) -> Evaluated {
        if operator == "@" {
            let Content::Memory(pointer) = left.content else {
                return Err("`@` repeats a value that is in memory, as in `p[0]@8`".into());
            };
            let count = u64::try_from(self.integer(right)?).ok().filter(|&count| count > 0);
            return Ok(Value::at(
                Type::Array(left.ty.clone().into(), count.ok_or("`@` takes a positive count")?),
                pointer,
            ));
        }
        match (operator, self.as_pointer(left)?, self.as_pointer(right)?) {
            (_, None, None) => self.arithmetic(operator, left, right),
            ("+", Some(pointer), None) => self.advance(pointer, right, 1),
            ("+", None, Some(pointer)) => self.advance(pointer, left, 1),
            ("-", Some(pointer), None) => self.advance(pointer, right, -1),
            ("-", Some((ty, left)), Some((_, right))) => {
                let size = ty.size(self.names).clamp(1, i64::MAX as u64) as i64;
                let distance = left.zip(right).map(|(left, right)| (left.wrapping_sub(right) as i64 / size) as u64);
                Ok(Value::number(Scalar::I64, &[distance]))
            }
            _ if number::is_comparison(operator) => {
                let address = |value| self.cast(&Type::Number(Scalar::U64, 1), value);
                self.arithmetic(operator, &address(left)?, &address(right)?)
            }
            _ => Err(self.mismatch(operator, left, right)),
        }
    }

    fn mismatch(&self, operator: &str, left: &Value, right: &Value) -> String {
        format!("`{operator}` cannot take `{}` and `{}`", self.type_name(left), self.type_name(right))
    }

    fn advance(&self, (ty, bits): (Type, Option<u64>), count: &Value, direction: i128) -> Evaluated {
        let offset = ((self.integer(count)? * direction) as u64).wrapping_mul(ty.size(self.names).max(1));
        Ok(Value::pointer(ty.pointer(), bits.map(|bits| bits.wrapping_add(offset))))
    }

    fn arithmetic(&self, operator: &str, left: &Value, right: &Value) -> Evaluated {
        let ((left_type, lefts), (right_type, rights)) = (self.components(left)?, self.components(right)?);
        let is_shift = matches!(operator, "<<" | ">>");
        let scalar = match (lefts.len(), rights.len()) {
            (1, 1) if is_shift && !right_type.is_float() => number::promoted(left_type),
            (1, 1) => number::common(left_type, right_type),
            (_, 1) if left_type.is_float() || !right_type.is_float() => left_type,
            (1, _) if right_type.is_float() || !left_type.is_float() => right_type,
            (one, other) if one == other && left_type == right_type => left_type,
            _ => return Err(self.mismatch(operator, left, right)),
        };
        let width = lefts.len().max(rights.len());
        let results = lefts.iter().cycle().zip(rights.iter().cycle()).take(width).map(|(left, right)| {
            let Some((left, right)) = left.zip(*right) else { return Ok(None) };
            let (left, right) = (number::convert(left, left_type, scalar), number::convert(right, right_type, scalar));
            number::binary(operator, left, right, scalar).map(Some)
        });
        let results = results.collect::<Result<Vec<_>, _>>()?;
        Ok(match (number::is_comparison(operator), width) {
            (false, _) => Value::number(scalar, &results),
            (true, 1) => Value::number(Scalar::I32, &results),
            // In a vector, true is -1.
            (true, _) => {
                let masks = results.into_iter().map(|truth| truth.map(u64::wrapping_neg));
                Value::number(scalar.integer_like(true), &Vec::from_iter(masks))
            }
        })
    }

    fn cast(&self, ty: &Type, operand: &Value) -> Evaluated {
        let (from, bits) = self.scalar(operand)?;
        let converted = |to| bits.map(|bits| number::convert(bits, from, to));
        match ty.shape(self.names) {
            Shape::Number(to, width) => Ok(Value::number(to, &vec![converted(to); width.into()])),
            Shape::Pointer(_) if !from.is_float() => Ok(Value::pointer(ty.clone(), converted(Scalar::U64))),
            _ => Err(format!("`{}` cannot be cast to `{}`", self.type_name(operand), ty.name(self.names))),
        }
    }
}
