//! Checks the builtins that no list of overloads can describe, because they take types, need constants, or take any
//! arguments.

use super::conversion::Context;
use crate::front::opencl_c::ast::{Name, Subject};
use crate::front::opencl_c::builtins::Builtin;
use crate::front::opencl_c::check::{Checked, Checker, Value};
use crate::front::opencl_c::tree::ExpressionKind;
use crate::front::opencl_c::types::{Space, Type, is_vector_width, parse_number_type};
use crate::ir::{Scalar, float_bits};
use crate::source::Span;

impl Checker<'_> {
    /// Checks a call of such a builtin, or gives `None` if the name is not one.
    pub fn intrinsic(&mut self, name: Name, arguments: &[Subject], span: Span) -> Option<Checked<Value>> {
        let is_offered = self.dialect.has_intrinsic(self.text(name));
        Some(match self.text(name) {
            "printf" if is_offered => self.printf(arguments, span),
            "to_global" if is_offered => self.cast_to_space(Space::Global, arguments, span),
            "to_local" if is_offered => self.cast_to_space(Space::Local, arguments, span),
            "to_private" if is_offered => self.cast_to_space(Space::Private, arguments, span),
            "qcom_sub_group_constant_load4" | "qcom_sub_group_constant_load8" if is_offered => {
                self.constant_load(arguments, span)
            }
            text => match text.strip_prefix("as_") {
                Some(ty) => {
                    let ty = parse_number_type(ty)
                        .or_else(|| self.dialect.predeclared_type(ty).filter(|ty| ty.is_integer()));
                    let ty = ty.filter(|ty| self.dialect.missing_for(ty.element()).is_none())?;
                    self.exactly(arguments, span).and_then(|[value]| self.reinterpret(value, ty, span))
                }
                None => self.gnu_intrinsic(text.strip_prefix("__builtin_")?, arguments, span)?,
            },
        })
    }

    fn gnu_intrinsic(&mut self, name: &str, arguments: &[Subject], span: Span) -> Option<Checked<Value>> {
        let mut float = |value, element| Ok(self.constant(float_bits(value, element), Type::Scalar(element), span));
        Some(match name {
            "inff" | "huge_valf" => float(f64::INFINITY, Scalar::F32),
            "inf" | "huge_val" => float(f64::INFINITY, Scalar::F64),
            "nanf" => float(f64::NAN.abs(), Scalar::F32),
            "nan" => float(f64::NAN.abs(), Scalar::F64),
            "astype" => self.value_and_type(arguments, span).and_then(|(value, ty)| self.reinterpret(value, ty, span)),
            "convertvector" => self.convert_vector(arguments, span),
            "shufflevector" => self.shuffle_vector(arguments, span),
            "expect" => {
                self.exactly(arguments, span).and_then(|[value, _]| self.implicit(value, Type::LONG, Context::Passing))
            }
            "unpredictable" => {
                self.exactly(arguments, span).and_then(|[value]| self.implicit(value, Type::LONG, Context::Passing))
            }
            "assume_aligned" => self.exactly(arguments, span).map(|[pointer, _]| pointer),
            "constant_p" => self
                .exactly(arguments, span)
                .map(|[value]| self.constant(self.program.constant(value).is_some().into(), Type::INT, span)),
            "choose_expr" => self.choose_expression(arguments, span),
            "types_compatible_p" => self.types_compatible(arguments, span),
            "assume" => self
                .exactly(arguments, span)
                .map(|[_]| self.make(ExpressionKind::Builtin(Builtin::Hint, Vec::new()), Type::Void, span)),
            "unreachable" => self
                .exactly(arguments, span)
                .map(|[]| self.make(ExpressionKind::Builtin(Builtin::Unreachable, Vec::new()), Type::Void, span)),
            "prefetch" => self
                .arguments(arguments)
                .map(|values| self.make(ExpressionKind::Builtin(Builtin::Hint, values), Type::Void, span)),
            "memcpy" | "memset" => self.bytes_function(name, arguments, span),
            _ => return None,
        })
    }

    fn exactly<const N: usize>(&mut self, arguments: &[Subject], span: Span) -> Checked<[Value; N]> {
        self.require_count(N, arguments.len(), span)?;
        self.arguments(arguments).map(|values| std::array::from_fn(|index| values[index]))
    }

    fn cast_to_space(&mut self, space: Space, arguments: &[Subject], span: Span) -> Checked<Value> {
        let [pointer] = self.exactly(arguments, span)?;
        let Some(pointee) = self
            .program
            .types
            .pointee(self.type_of(pointer))
            .filter(|pointee| Space::Generic.encloses(pointee.space()))
        else {
            return self.fail(self.span_of(pointer), "invalid argument: expecting a generic pointer");
        };
        let ty = self.program.types.pointer_to(pointee.in_space(space));
        Ok(self.make(ExpressionKind::Builtin(Builtin::ToSpace(space.of_object()), vec![pointer]), ty, span))
    }

    /// Checks Qualcomm's load into constant memory. It takes a destination, a source, an index into each, and a count.
    fn constant_load(&mut self, arguments: &[Subject], span: Span) -> Checked<Value> {
        let [to, from, to_index, from_index, count] = self.exactly(arguments, span)?;
        let named = self.facts.origin(to).and_then(|syntax| self.named_variable(syntax));
        let memory = self.flow.constant_sizes.iter().copied().find(|&(parameter, _)| Some(parameter) == named);
        let element = self.program.types.pointee(self.type_of(to)).map(|to| self.program.types.size(to.ty));
        let size = (self.program.integer(count).zip(element))
            .and_then(|(count, element)| u32::try_from(count * i128::from(element)).ok());
        let (Some(memory), Some(size), true) = (memory, size, self.type_of(from).is_pointer()) else {
            let form = "a constant number of elements from a pointer to a parameter with 'max_constant_size'";
            return self.fail(span, format!("this load is not supported: the simulator can only load {form}"));
        };
        if !self.flow.on_chip.contains(&memory) {
            self.flow.on_chip.push(memory);
        }
        let indices = [to_index, from_index].map(|index| self.implicit(index, Type::INT, Context::Passing));
        let arguments = vec![to, from, indices[0]?, indices[1]?];
        Ok(self.make(ExpressionKind::Builtin(Builtin::ConstantLoad(size), arguments), Type::Void, span))
    }

    fn value_and_type(&mut self, arguments: &[Subject], span: Span) -> Checked<(Value, Type)> {
        match *arguments {
            [Subject::Expression(value), Subject::Type(ty)] => Ok((self.value(value)?, self.type_name(ty)?.ty)),
            _ => self.fail(span, "expected an expression and a type"),
        }
    }

    fn convert_vector(&mut self, arguments: &[Subject], span: Span) -> Checked<Value> {
        let (value, ty) = self.value_and_type(arguments, span)?;
        match ty.is_vector() && ty.width() == self.type_of(value).width() {
            true => Ok(self.convert(value, ty)),
            false => self.fail(span, "the arguments of '__builtin_convertvector' must be vectors of one length"),
        }
    }

    fn shuffle_vector(&mut self, arguments: &[Subject], span: Span) -> Checked<Value> {
        if let [one, other, ref indices @ ..] = self.arguments(arguments)?[..]
            && let ty @ Type::Vector(element, width) = self.type_of(one)
            && self.type_of(other) == ty
            && is_vector_width(indices.len() as u64)
        {
            // An index of -1 asks for any component.
            let lane = |&index| self.program.integer(index).filter(|lane| (-1..2 * i128::from(width)).contains(lane));
            if let Some(lanes) = indices.iter().map(|index| Some(lane(index)?.max(0) as u8)).collect() {
                let both = self.make(ExpressionKind::Vector(vec![one, other]), Type::Vector(element, 2 * width), span);
                return Ok(self.make(
                    ExpressionKind::Swizzle(both, lanes),
                    Type::Vector(element, indices.len() as u8),
                    span,
                ));
            }
        }
        self.fail(
            span,
            "'__builtin_shufflevector' takes two vectors of one type, and 2, 3, 4, 8 or 16 constant indices",
        )
    }

    fn choose_expression(&mut self, arguments: &[Subject], span: Span) -> Checked<Value> {
        let [condition, then, otherwise] = self.exactly(arguments, span)?;
        match self.program.integer(condition) {
            Some(0) => Ok(otherwise),
            Some(_) => Ok(then),
            None => self.fail(self.span_of(condition), "'__builtin_choose_expr' requires a constant expression"),
        }
    }

    fn types_compatible(&mut self, arguments: &[Subject], span: Span) -> Checked<Value> {
        let [Subject::Type(one), Subject::Type(other)] = *arguments else {
            return self.fail(span, "expected two types");
        };
        let (one, other) = (self.type_name(one)?.ty, self.type_name(other)?.ty);
        Ok(self.constant(self.program.types.compatible(one, other).into(), Type::INT, span))
    }

    /// Checks a call of `__builtin_memcpy` or `__builtin_memset`.
    fn bytes_function(&mut self, name: &str, arguments: &[Subject], span: Span) -> Checked<Value> {
        let [destination, source, size] = self.exactly(arguments, span)?;
        let ty = self.type_of(destination);
        if self.program.types.pointee(ty).is_none_or(|pointee| pointee.space() == Space::Constant) {
            return self
                .fail(self.span_of(destination), format!("cannot write through a value of type {}", self.show(ty)));
        }
        let size = self.program.integer(size).and_then(|size| u32::try_from(size).ok());
        let (builtin, arguments) = match (name, size) {
            ("memcpy", Some(size)) if self.type_of(source).is_pointer() => {
                (Builtin::CopyBytes(size.into()), vec![destination, source])
            }
            ("memset", Some(size)) if self.program.integer(source) == Some(0) => {
                (Builtin::ZeroBytes(size.into()), vec![destination])
            }
            _ => {
                return self.fail(
                    span,
                    format!("'__builtin_{name}' is not supported but to copy or to clear a constant number of bytes"),
                );
            }
        };
        Ok(self.make(ExpressionKind::Builtin(builtin, arguments), ty, span))
    }
}
