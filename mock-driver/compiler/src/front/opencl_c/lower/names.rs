//! Notes the names, the types and the scopes of variables while their functions are lowered.

use rustc_hash::FxHashMap;

use super::Lowering;
use crate::front::common::arena::Id;
use crate::front::common::token::Names as Symbols;
use crate::front::opencl_c::tree::{Program, Variable};
use crate::front::opencl_c::types::Type;
use crate::ir::{Form, Home, NamedType, NamedVariable, Names, Point, RoutineId};

/// A point after all others.
pub const END: Point = (usize::MAX, 0);

#[derive(Default)]
pub struct Namer {
    variables: Vec<NamedVariable>,
    types: Vec<Type>,
    positions: FxHashMap<Type, usize>,
    /// The variables whose scopes have not ended, each with the number of blocks that were open at its declaration.
    open: Vec<(usize, usize)>,
    /// The routine that is being lowered.
    pub routine: u32,
}

impl Namer {
    fn position_of(&mut self, ty: Type) -> usize {
        *self.positions.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() - 1
        })
    }

    /// Adds a variable that the running routine sees from this point on, or without a point one that all code sees.
    pub fn add(&mut self, name: &str, ty: Type, home: Home, from: Option<Point>) -> &mut NamedVariable {
        let (ty, scope) = (self.position_of(ty), from.map(|from| (RoutineId(self.routine), from..END)));
        self.variables.push(NamedVariable { name: name.into(), ty, home, scope, is_parameter: false });
        let added = self.variables.len() - 1;
        &mut self.variables[added]
    }

    /// Ends the scopes of the variables that were declared within more than `depth` blocks.
    pub fn close(&mut self, depth: usize, at: Point) {
        while let Some((variable, _)) = self.open.pop_if(|(_, declared_in)| *declared_in > depth) {
            self.variables[variable].scope.iter_mut().for_each(|(_, points)| points.end = at);
        }
    }

    pub fn finish(mut self, Program { types, .. }: &Program, symbols: &Symbols) -> Names {
        let mut described = Vec::new();
        while let Some(&ty) = self.types.get(described.len()) {
            let form = match (ty, types.pointee(ty), types.array(ty)) {
                (_, Some(pointee), _) => Form::Pointer(self.position_of(pointee.ty)),
                (_, _, Some((element, length))) => Form::Array(self.position_of(element), length.unwrap_or(0)),
                (Type::Record(id), ..) => {
                    Form::Record(Vec::from_iter(types.records[id].members.iter().map(|member| {
                        let name = member.name.map_or("", |name| symbols.text(name));
                        (name.into(), member.offset, self.position_of(member.ty.ty))
                    })))
                }
                (Type::Void | Type::Image(_) | Type::Event, ..) => Form::Opaque,
                _ => Form::Number(ty.element(), ty.width()),
            };
            let size = types.layout(ty).map_or(0, |layout| layout.size);
            described.push(NamedType { name: types.describe(ty), size, form });
        }
        self.variables.sort_by_key(|variable| variable.scope.is_some());
        Names { types: described, variables: self.variables }
    }
}

impl Lowering<'_, '_> {
    /// Notes a private variable or a parameter, whose scope begins here.
    pub(super) fn name(&mut self, id: Id<Variable>, is_parameter: bool) {
        let Variable { name, ty, in_memory, span, .. } = self.program.variables[id];
        if self.objects.namer.is_none() || name.is_none() {
            return;
        }
        let home = match in_memory {
            true => Home::Memory(self.objects.variable(id, span)),
            false => Home::Registers(self.registers_of(id)),
        };
        let (name, from) = (self.objects.name(name), self.code.point());
        if let Some(namer) = &mut self.objects.namer {
            namer.open.push((namer.variables.len(), self.scopes.len()));
            namer.add(name, ty.ty, home, Some(from)).is_parameter = is_parameter;
        }
    }
}
