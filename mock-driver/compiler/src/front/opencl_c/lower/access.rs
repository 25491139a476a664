//! Notes on each instruction what the checks on memory need to know of the source: types, casts and scopes.

use super::{Lowering, Operands};
use crate::front::common::arena::Id;
use crate::front::opencl_c::tree::{Lvalue, LvalueKind, Variable};
use crate::front::opencl_c::types::{Space, Type};
use crate::ir::{Access, AliasType, Cast, member_words};

/// How the rules of aliasing see a type, unless it may alias any other.
pub(super) fn alias_type(ty: Type) -> Option<AliasType> {
    match ty {
        Type::Pointer(_) => Some(AliasType { element: None, width: 1 }),
        Type::Scalar(element) | Type::Vector(element, _) if element.size() > 1 => {
            Some(AliasType { element: Some(element), width: ty.width() })
        }
        _ => None,
    }
}

impl Lowering<'_, '_> {
    /// Marks the instructions that `emit` adds as accesses to an lvalue.
    pub(super) fn accessing(&mut self, id: Id<Lvalue>, emit: impl FnOnce(&mut Self) -> Operands) -> Operands {
        let (types, root) = (&self.program.types, self.program.root(id));
        let is_padded = matches!(root.kind, LvalueKind::Pointee(_))
            && match types.innermost(root.ty.ty) {
                Type::Record(record) => types.records[record].has_triple,
                other => matches!(other, Type::Vector(_, 3)),
            };
        let Lvalue { ref kind, ty, .. } = self.program.lvalues[id];
        let whole = match *kind {
            LvalueKind::Components(vector, _) => self.program.lvalues[vector].ty.ty,
            _ => ty.ty,
        };
        let access = Access {
            is_volatile: ty.qualifiers.is_volatile,
            padded_size: if is_padded { types.size(root.ty.ty).try_into().unwrap_or(0) } else { 0 },
            alias: alias_type(whole).filter(|_| !root.ty.qualifiers.may_alias && !self.is_in_union(id)),
            ..self.code.access
        };
        self.with_access(access, emit)
    }

    pub(super) fn with_access<T>(&mut self, access: Access, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.code.access, access);
        let emitted = emit(self);
        self.code.access = outer;
        emitted
    }

    /// Whether an lvalue is named as a member of a union, or as a part of such a member.
    pub(super) fn is_in_union(&self, mut id: Id<Lvalue>) -> bool {
        while let LvalueKind::Element { base, .. } | LvalueKind::Member { base, .. } | LvalueKind::Components(base, _) =
            self.program.lvalues[id].kind
        {
            if matches!(self.program.lvalues[base].ty.ty, Type::Record(id) if self.program.types.records[id].is_union) {
                return true;
            }
            id = base;
        }
        false
    }

    /// Returns a bit for each of the first 64 words of an aggregate that its members fill. A union may be larger than
    /// the member in use, so it counts as padding.
    pub(super) fn member_words(&self, ty: Type) -> u64 {
        let (types, mut members) = (&self.program.types, Vec::new());
        let mut parts = vec![(ty, 0)];
        while let Some((ty, offset)) = parts.pop() {
            let children = match (ty, types.array(ty)) {
                (Type::Record(id), _) if types.records[id].is_union => 0,
                (Type::Record(id), _) => types.records[id].members.len() as u64,
                (_, Some((_, length))) => length.unwrap_or(0),
                _ => {
                    let size = ty.element().size() * usize::from(ty.width());
                    members.push((offset, size));
                    continue;
                }
            };
            // Parts without bytes are left out, so that no nest of them can take long.
            let all = (0..children.min(256)).map(|index| types.child(ty, index)).map(|(ty, at)| (ty, offset + at));
            parts.extend(all.take_while(|&(_, at)| at < 256).filter(|&(ty, _)| types.size(ty) > 0));
        }
        member_words(members)
    }

    /// Says what a conversion between these types does to a pointer, if a check must know of it.
    pub(super) fn cast_between(&self, from: Type, to: Type) -> Option<Cast> {
        let types = &self.program.types;
        match [from, to].map(|ty| types.pointee(ty).map(|pointee| types.innermost(pointee.ty))) {
            [Some(from), Some(to)] if from == to || to == Type::Void => None,
            [_, Some(_)] => Some(Cast::Retypes),
            [Some(_), None] => (to != Type::Bool).then_some(Cast::Exposes),
            [None, None] => None,
        }
    }

    pub(super) fn open_scope(&mut self) {
        self.code.access.scope = self.objects.open_scope();
        self.scopes.push((self.code.access.scope, Vec::new()));
    }

    pub(super) fn close_scope(&mut self) {
        if let Some((scope, variables)) = self.scopes.pop() {
            self.objects.close_scope(scope, &variables);
        }
        self.objects.namer.iter_mut().for_each(|namer| namer.close(self.scopes.len(), self.code.point()));
        self.code.access.scope = self.scopes.last().map_or(0, |&(scope, _)| scope);
    }

    /// Lets a variable live until the innermost open block ends.
    pub(super) fn adopt(&mut self, id: Id<Variable>) {
        let Variable { in_memory, ty, span, .. } = self.program.variables[id];
        if let (true, Space::Private, Some((_, variables))) = (in_memory, ty.space(), self.scopes.last_mut()) {
            variables.push(self.objects.variable(id, span));
        }
    }
}
