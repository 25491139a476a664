//! Finds the variables of one call in one work-item, and reads their bytes.

use clrig_compiler::ir::{Home, Kernel, NamedVariable, Names, Operand, ParameterKind, Register, RoutineId, Scalar};
use clrig_interp::inspect::{Moment, Position};
use clrig_interp::{Object, Subject};

use super::types::{Shape, Type};
use super::value::{Content, Place, Value, Variable, bytes_of};

/// A pointer below this one is taken to have come from a null pointer.
const NULL_REACH: u64 = 1 << 16;

/// What one work-item sees in one of its calls.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub(super) moment: &'a Moment<'a>,
    pub(super) lane: usize,
    pub(super) names: &'a Names,
    /// Where the call is. A work-item that has left the kernel is nowhere, and sees only program-scope variables.
    position: Option<Position>,
    /// Whether integers are printed in hexadecimal.
    pub(super) is_hexadecimal: bool,
}

impl<'a> Scope<'a> {
    /// Makes the scope of a lane's call. Frame 0 is the innermost.
    pub fn new(moment: &'a Moment<'_>, lane: usize, frame: usize) -> Self {
        let lane = lane.min(moment.lanes().saturating_sub(1));
        let is_at_instruction = frame == 0 && moment.is_running(lane);
        let position = if is_at_instruction { Some(moment.position()) } else { moment.stack(lane).get(frame).copied() };
        Self { moment, lane, names: &moment.module().names, position, is_hexadecimal: false }
    }

    /// Chooses whether integers are printed in hexadecimal.
    pub fn in_hexadecimal(self, is_hexadecimal: bool) -> Self {
        Self { is_hexadecimal, ..self }
    }

    /// Lists the variables in scope, in the order of their declarations, without those that an inner one hides.
    pub fn variables(&self) -> Vec<Variable> {
        let mut seen = std::collections::HashSet::new();
        let visible = self.visible().filter(|variable| seen.insert(&variable.name));
        let mut variables = Vec::from_iter(visible.map(|variable| self.variable(variable)));
        variables.reverse();
        variables.extend(self.bare_parameters());
        variables
    }

    /// Returns the bytes that hold a value, unless it is in registers or is not wholly within an object.
    pub fn place(&self, value: &Value) -> Option<Place> {
        let Content::Memory(pointer) = value.content else { return None };
        self.locate(pointer, self.extent(&value.ty)).ok()
    }

    /// Spells the type of a value.
    pub fn type_name(&self, value: &Value) -> String {
        value.ty.name(self.names)
    }

    pub(super) fn find(&self, name: &str) -> Option<Value> {
        let named = self.visible().find(|variable| variable.name == name).map(|variable| self.held_by(variable));
        named.or_else(|| self.bare_parameters().into_iter().find(|it| it.name == name).map(|it| it.value))
    }

    /// Lists the variables in scope, the innermost first. A launch has no memory for those that it never uses.
    fn visible(&self) -> impl Iterator<Item = &'a NamedVariable> {
        self.names.variables.iter().rev().filter(|variable| {
            let is_here = variable.scope.as_ref().is_none_or(|(routine, points)| {
                self.position.is_some_and(|at| at.routine == *routine && points.contains(&at.point))
            });
            is_here && self.address(&variable.home).is_none_or(|pointer| self.moment.object(pointer).is_some())
        })
    }

    fn address(&self, home: &Home) -> Option<u64> {
        let &Home::Memory(variable) = home else { return None };
        Some(self.moment.operand(RoutineId(0), Operand::Address(variable), self.lane).0)
    }

    fn variable(&self, named: &NamedVariable) -> Variable {
        let (name, is_parameter) = (named.name.clone(), named.is_parameter);
        Variable { name, is_parameter, is_global: named.scope.is_none(), value: self.held_by(named) }
    }

    fn held_by(&self, NamedVariable { ty, home, .. }: &NamedVariable) -> Value {
        match home {
            Home::Registers(registers) => self.in_registers(Type::Named(*ty), registers),
            Home::Memory(_) => Value::at(Type::Named(*ty), self.address(home).unwrap_or(0)),
        }
    }

    fn in_registers(&self, ty: Type, registers: &[Register]) -> Value {
        let mut bytes = Vec::new();
        if let Some(Position { routine, .. }) = self.position {
            for &register in registers {
                let size = self.moment.module().routines[routine.index()].registers[register.index()].size();
                let (bits, undefined) = self.moment.register(routine, register, self.lane);
                let pairs = bytes_of(Some(bits), size).zip(undefined.to_le_bytes());
                bytes.extend(pairs.map(|(byte, undefined)| byte.filter(|_| undefined == 0)));
            }
        }
        Value { ty, content: Content::Bytes(bytes) }
    }

    /// Lists the parameters of a kernel that has no names but theirs, as one from SPIR-V has.
    fn bare_parameters(&self) -> Vec<Variable> {
        let module = self.moment.module();
        let Some(Position { routine, .. }) = self.position else { return Vec::new() };
        let is_named = |variable: &NamedVariable| variable.scope.as_ref().is_some_and(|scope| scope.0 == routine);
        let kernel = module.kernels.iter().find(|kernel| kernel.routine == routine);
        let Some(Kernel { parameters, .. }) = kernel.filter(|_| !self.names.variables.iter().any(is_named)) else {
            return Vec::new();
        };
        let bytes = |count: usize| Type::Array(Type::Number(Scalar::U8, 1).into(), count as u64);
        let type_of = |kind| match kind {
            Some(ParameterKind::Number { element, components }) => Type::Number(element, components),
            Some(ParameterKind::Aggregate { size }) => bytes(size),
            _ => Type::void(),
        };
        let mut registers = module.routines[routine.index()].parameters.iter().copied();
        let variables = parameters.iter().enumerate().map(|(index, parameter)| {
            let (ty, count) = match parameter.kind {
                ParameterKind::Number { element, components } => (Type::Number(element, components), components),
                ParameterKind::Aggregate { size } => (bytes(size).pointer(), 1),
                ParameterKind::Pointer(_) => (type_of(parameter.element).pointer(), 1),
                ParameterKind::Image(..) => (Type::Opaque(parameter.type_name.as_str().into(), 8), 1),
                ParameterKind::Sampler => (Type::Number(Scalar::U32, 1), 1),
            };
            let value = self.in_registers(ty, &Vec::from_iter(registers.by_ref().take(count.into())));
            let name = if parameter.name.is_empty() { format!("arg{index}") } else { parameter.name.clone() };
            Variable { name, is_parameter: true, is_global: false, value }
        });
        variables.collect()
    }

    /// Returns the size of a type, without the padding of a vector that has three components.
    pub(super) fn extent(&self, ty: &Type) -> u64 {
        match ty.shape(self.names) {
            Shape::Number(scalar, width) => scalar.size() as u64 * u64::from(width),
            _ => ty.size(self.names),
        }
    }

    pub(super) fn object_name(&self, object: &Object) -> String {
        let module = self.moment.module();
        let (name, otherwise) = match object.subject {
            Subject::Variable(id) => (&*module.variables[id.index()].name, "an unnamed object".into()),
            Subject::Argument(id) => {
                (&*module.kernels[id.kernel].parameters[id.index].name, format!("argument {}", id.index))
            }
            Subject::SharedVirtual => ("", "shared virtual memory".into()),
        };
        if name.is_empty() { otherwise } else { format!("`{name}`") }
    }

    /// Finds the bytes at a pointer, or says why they cannot be read.
    pub(super) fn locate(&self, pointer: u64, size: u64) -> Result<Place, String> {
        let object = *self.moment.object(pointer).ok_or_else(|| match pointer {
            ..NULL_REACH => "the pointer is null".into(),
            _ => format!("the pointer {pointer:#x} leads to no object"),
        })?;
        let offset = pointer.wrapping_sub(object.base) as i64;
        if offset < 0 || (offset as u64).saturating_add(size) > object.size as u64 {
            let (name, length, plural) = (self.object_name(&object), object.size, if size == 1 { "" } else { "s" });
            return Err(format!("out of bounds: {size} byte{plural} at offset {offset} of {name}, which has {length}"));
        }
        Ok(Place { object, offset: offset as usize, size: size as usize })
    }

    /// Reads the first bytes of a value, at most 8, as a number. It is `None` if any of them is uninitialised.
    pub(super) fn bits(&self, value: &Value, size: usize) -> Result<Option<u64>, String> {
        if let Content::Memory(pointer) = value.content {
            self.locate(pointer, size as u64)?;
        }
        let byte = |offset: usize| match &value.content {
            Content::Memory(pointer) => {
                self.moment.byte(pointer + offset as u64, self.lane).filter(|it| it.1).map(|it| it.0)
            }
            Content::Bytes(bytes) => bytes.get(offset).copied().flatten(),
        };
        Ok((0..size).rev().try_fold(0, |bits, offset| Some(bits << 8 | u64::from(byte(offset)?))))
    }
}
