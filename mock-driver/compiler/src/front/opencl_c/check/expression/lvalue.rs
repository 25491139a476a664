//! Checks lvalues, the expressions that name an object: how they are formed, read, assigned to and pointed to.

use crate::front::common::arena::Id;
use crate::front::opencl_c::ast::Name;
use crate::front::opencl_c::check::{Checked, Checker, Meaning, Reported, Syntax, Value};
use crate::front::opencl_c::tree::{ExpressionKind, Lvalue, LvalueKind};
use crate::front::opencl_c::types::{Qualified, Qualifiers, Record, Space, Type, align_at, is_vector_width};
use crate::front::opencl_c::unknown;
use crate::source::Span;
use crate::target::Version;
use crate::warning::Warning;

impl Checker<'_> {
    pub fn lvalue(&mut self, kind: LvalueKind, ty: Qualified, span: Span) -> Id<Lvalue> {
        self.program.lvalues.add(Lvalue { kind, ty, span })
    }

    fn meaning_type(&self, meaning: Meaning) -> Type {
        match meaning {
            Meaning::Value(value) => self.type_of(value),
            Meaning::Lvalue(lvalue) => self.program.lvalues[lvalue].ty.ty,
        }
    }

    /// Gives the value that an expression stands for. An lvalue is read, and an array becomes a pointer to its first
    /// element.
    pub fn read(&mut self, meaning: Meaning) -> Checked<Value> {
        let lvalue = match meaning {
            Meaning::Value(value) => return Ok(value),
            Meaning::Lvalue(lvalue) => lvalue,
        };
        let Lvalue { ty, span, .. } = self.program.lvalues[lvalue];
        if let Some((element, _)) = self.program.types.array(ty.ty) {
            let pointer = self.program.types.pointer_to(ty.with_type(element));
            return Ok(self.make(ExpressionKind::AddressOf(lvalue), pointer, span));
        }
        if let Type::Atomic(_) = ty.ty {
            return self.fail(
                span,
                format!("an object of type {} can only be used through the atomic functions", self.show(ty.ty)),
            );
        }
        self.require_complete(ty.ty, "cannot read an object of", span)?;
        self.require_half(ty.ty, "loading a value of", span)?;
        let known = if self.wants_constant { self.read_static_number(lvalue, ty.ty) } else { None };
        Ok(self.make(known.map_or(ExpressionKind::Load(lvalue), ExpressionKind::Constant), ty.ty, span))
    }

    /// Gives the lvalue that an expression stands for, or else a temporary that holds its value.
    fn in_lvalue(&mut self, meaning: Meaning) -> Id<Lvalue> {
        match meaning {
            Meaning::Lvalue(lvalue) => lvalue,
            Meaning::Value(value) => {
                let ty = Qualified::from(self.type_of(value)).in_space(Space::Private);
                self.lvalue(LvalueKind::Temporary(value), ty, self.span_of(value))
            }
        }
    }

    fn keep_in_memory(&mut self, lvalue: Id<Lvalue>) {
        if let LvalueKind::Variable(variable) | LvalueKind::Literal(variable, _) = self.program.root(lvalue).kind {
            self.program.variables[variable].in_memory = true;
        }
    }

    /// Gives the lvalue that an expression stands for, unless it is a value or a part of a temporary.
    pub fn true_lvalue(&self, meaning: Meaning) -> Option<Id<Lvalue>> {
        let Meaning::Lvalue(lvalue) = meaning else { return None };
        (!matches!(self.program.root(lvalue).kind, LvalueKind::Temporary(_))).then_some(lvalue)
    }

    pub fn address_of(&mut self, meaning: Meaning, span: Span) -> Checked<Value> {
        let Some(lvalue) = self.true_lvalue(meaning) else {
            return self.fail(
                span,
                format!("cannot take the address of an rvalue of type {}", self.show(self.meaning_type(meaning))),
            );
        };
        let ty = self.program.lvalues[lvalue].ty;
        match self.program.lvalues[lvalue].kind {
            LvalueKind::Components(..) => return self.fail(span, "address of vector element requested"),
            LvalueKind::Element { base, .. } if self.program.lvalues[base].ty.ty.is_vector() => {
                return self.fail(span, "address of vector element requested");
            }
            _ => self.keep_in_memory(lvalue),
        }
        let pointer = self.declared_pointer(ty, span)?;
        Ok(self.make(ExpressionKind::AddressOf(lvalue), pointer, span))
    }

    /// Checks the left side of an assignment, and gives the lvalue that is written.
    pub fn assignable(&mut self, syntax: Syntax) -> Checked<Id<Lvalue>> {
        let (meaning, span) = (self.expression(syntax)?, self.ast.expressions[syntax].span);
        let lvalue = self.true_lvalue(meaning).ok_or_else(|| self.error(span, "expression is not assignable"))?;
        let Lvalue { ty, ref kind, .. } = self.program.lvalues[lvalue];
        let message = match (kind, ty.ty) {
            (_, Type::Array(_) | Type::Image(_) | Type::Sampler | Type::Atomic(_)) => {
                format!("type {} is not assignable", self.show(ty.ty))
            }
            (&LvalueKind::Variable(id), _) if ty.qualifiers.is_const => {
                let name = self.program.variables[id].name.map_or("", |name| self.names.text(name));
                format!("cannot assign to variable '{name}' with const-qualified type {}", self.show(ty))
            }
            _ if ty.is_read_only() => "read-only variable is not assignable".into(),
            (_, Type::Record(id)) if self.program.types.records[id].has_const_member => {
                format!("cannot assign to {}, which has a const-qualified member", self.show(ty.ty))
            }
            (LvalueKind::Components(_, lanes), _) if (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at])) => {
                "vector is not assignable (contains duplicate components)".into()
            }
            _ => {
                self.require_complete(ty.ty, "cannot assign to an object of", span)?;
                return self.require_half(ty.ty, "storing a value of", span).map(|()| lvalue);
            }
        };
        self.fail(span, message)
    }

    pub fn dereference(&mut self, pointer: Value, span: Span) -> Checked<Id<Lvalue>> {
        let ty = self.type_of(pointer);
        match self.program.types.pointee(ty) {
            Some(pointee) => Ok(self.lvalue(LvalueKind::Pointee(pointer), pointee, span)),
            None => self.fail(span, format!("indirection requires pointer operand ({} invalid)", self.show(ty))),
        }
    }

    pub fn compound_literal(&mut self, ty: Qualified, list: Syntax, span: Span) -> Checked<Id<Lvalue>> {
        if self.program.types.array(ty.ty).is_none() {
            self.require_complete(ty.ty, "compound literal has", span)?;
        }
        let is_static = self.wants_constant || self.flow.function.is_none();
        let space = match ty.qualifiers.space {
            None if is_static && self.dialect.has("__opencl_c_program_scope_global_variables") => Space::Global,
            None if is_static => Space::Constant,
            Some(space @ (Space::Constant | Space::Global)) if is_static => space,
            None | Some(Space::Private) if !is_static => Space::Private,
            _ => return self.fail(span, "compound literal may not be qualified with this address space"),
        };
        let variable = self.new_variable(None, ty.in_space(space), span);
        let kind = match is_static {
            true => self.define_static(variable, Some(list), span).map(|()| LvalueKind::Variable(variable))?,
            false => LvalueKind::Literal(variable, self.initialize(variable, list)?),
        };
        Ok(self.lvalue(kind, self.program.variables[variable].ty, span))
    }

    pub fn subscript(&mut self, base: Syntax, index: Syntax, span: Span) -> Checked<Meaning> {
        let (base, index) = (self.expression(base), self.expression(index));
        let (mut base, mut index) = (base?, index?);
        if self.meaning_type(base).is_integer() && !self.meaning_type(index).is_numeric() {
            std::mem::swap(&mut base, &mut index);
        }
        let (ty, index) = (self.meaning_type(base), self.read(index)?);
        if !matches!(ty, Type::Pointer(_) | Type::Array(_) | Type::Vector(..)) {
            return self.fail(span, "subscripted value is not an array, pointer, or vector");
        }
        if !self.type_of(index).is_integer() {
            return self.fail(self.span_of(index), "array subscript is not an integer");
        }
        if ty.is_vector() {
            return self.vector_element(base, index, span);
        }
        let Some((element, length)) = self.program.types.array(ty) else {
            let pointer = self.read(base)?;
            let address = self.offset(pointer, index, 1, span)?;
            return self.dereference(address, span).map(Meaning::Lvalue);
        };
        let base = self.in_lvalue(base);
        let length = match self.program.lvalues[base].kind {
            LvalueKind::Variable(_) => None,
            // A last member with one element or none is the old way to write a flexible array, so its index is not
            // checked against that length.
            LvalueKind::Member { is_last: true, .. } => length.filter(|&length| length > 1),
            _ => length,
        };
        let ty = self.program.lvalues[base].ty.with_type(element);
        Ok(Meaning::Lvalue(self.lvalue(LvalueKind::Element { base, index, length }, ty, span)))
    }

    fn vector_element(&mut self, mut vector: Meaning, index: Value, span: Span) -> Checked<Meaning> {
        let ty = self.meaning_type(vector);
        if let Some(lane) = self.program.integer(index).filter(|lane| (0..ty.width().into()).contains(lane)) {
            return Ok(self.components(vector, vec![lane as u8], span));
        }
        if let Meaning::Lvalue(lvalue) = vector
            && matches!(self.program.lvalues[lvalue].kind, LvalueKind::Components(..))
        {
            vector = Meaning::Value(self.read(vector)?);
        }
        let base = self.in_lvalue(vector);
        self.keep_in_memory(base);
        let element = self.program.lvalues[base].ty.with_type(Type::Scalar(ty.element()));
        let length = Some(ty.width().next_power_of_two().into());
        Ok(Meaning::Lvalue(self.lvalue(LvalueKind::Element { base, index, length }, element, span)))
    }

    pub fn select_member(&mut self, base: Syntax, name: Name, is_arrow: bool, span: Span) -> Checked<Meaning> {
        let mut base = self.expression(base)?;
        if is_arrow {
            let pointer = self.read(base)?;
            let ty = self.type_of(pointer);
            if !ty.is_pointer() {
                return self.fail(
                    name.span,
                    format!("member reference type {} is not a pointer; did you mean to use '.'?", self.show(ty)),
                );
            }
            base = Meaning::Lvalue(self.dereference(pointer, span)?);
        }
        match self.meaning_type(base) {
            Type::Record(_) => {
                let base = self.in_lvalue(base);
                self.record_member(base, name, span).map(Meaning::Lvalue)
            }
            ty @ Type::Vector(..) => self.lanes(ty, name).map(|lanes| self.components(base, lanes, span)),
            ty @ Type::Pointer(_) => self.fail(
                name.span,
                format!("member reference type {} is a pointer; did you mean to use '->'?", self.show(ty)),
            ),
            ty => self
                .fail(name.span, format!("member reference base type {} is not a structure or union", self.show(ty))),
        }
    }

    /// The position of the member of this name, or of the anonymous one that holds it.
    pub fn member_index(&mut self, id: Id<Record>, name: Name) -> Checked<usize> {
        self.require_complete(Type::Record(id), "member access into", name.span)?;
        let record = &self.program.types.records[id];
        match record.by_name.get(&name.symbol) {
            Some(&index) => Ok(index),
            None if record.is_invalid || self.diagnostics.is_full() => Err(Reported),
            None => {
                let mut members: Vec<_> = record.by_name.keys().map(|&member| self.names.text(member)).collect();
                members.sort_unstable();
                let (text, remark) = (self.text(name), unknown::suggestion(self.text(name), members.into_iter()));
                self.fail(name.span, format!("no member named '{text}' in {}{remark}", self.show(Type::Record(id))))
            }
        }
    }

    fn record_member(&mut self, mut base: Id<Lvalue>, name: Name, span: Span) -> Checked<Id<Lvalue>> {
        while let outer @ Qualified { ty: Type::Record(id), .. } = self.program.lvalues[base].ty {
            let index = self.member_index(id, name)?;
            let types = &self.program.types;
            let (member, is_last) = (types.records[id].members[index], index + 1 == types.records[id].members.len());
            // In a packed struct, a member is only as aligned as the struct and its offset make it.
            let align = align_at(types.align(outer), member.offset);
            let align = if align < types.align(member.ty) { Some(align) } else { member.ty.qualifiers.align };
            let qualifiers = Qualifiers { align, ..member.ty.qualifiers.union(outer.qualifiers) };
            base = self.lvalue(
                LvalueKind::Member { base, offset: member.offset, is_last },
                Qualified { qualifiers, ..member.ty },
                span,
            );
            if member.name.is_some() {
                break;
            }
        }
        Ok(base)
    }

    /// The numbers of the components that a name such as `xy`, `s01` or `lo` selects.
    fn lanes(&mut self, vector: Type, name: Name) -> Checked<Vec<u8>> {
        let (text, width) = (self.text(name), vector.width());
        let half = width.next_power_of_two() / 2;
        let by_letter = |letters: &str| {
            text.chars().map(|letter| letters.find(letter).map(|lane| lane as u8)).collect::<Option<Vec<_>>>()
        };
        let lanes = match (text, text.strip_prefix(['s', 'S'])) {
            ("lo", _) => return Ok((0..half).collect()),
            ("hi", _) => return Ok((half..2 * half).collect()),
            ("even", _) => return Ok((0..half).map(|lane| 2 * lane).collect()),
            ("odd", _) => return Ok((0..half).map(|lane| 2 * lane + 1).collect()),
            (_, Some(digits)) => {
                digits.chars().map(|digit| digit.to_digit(width.max(16).into()).map(|lane| lane as u8)).collect()
            }
            _ => by_letter("xyzw").or_else(|| by_letter("rgba")),
        };
        if by_letter("rgba").is_some() && self.dialect.version < Version::V3_0 {
            let message = format!("vector component name '{text}' is a feature from OpenCL version 3.0 onwards");
            self.warn(Warning::Rgba, name.span, message);
        }
        match lanes {
            None => self.fail(name.span, format!("illegal vector component name '{text}'")),
            Some(lanes) if lanes.iter().any(|&lane| lane >= width) => {
                self.fail(name.span, format!("vector component access exceeds type {}", self.show(vector)))
            }
            Some(lanes) if lanes.len() == 1 || is_vector_width(lanes.len() as u64) => Ok(lanes),
            Some(lanes) => self.fail(
                name.span,
                format!("vector component access has invalid length {}. Supported: 1,2,3,4,8,16.", lanes.len()),
            ),
        }
    }

    fn components(&mut self, vector: Meaning, mut lanes: Vec<u8>, span: Span) -> Meaning {
        let ty = Type::number(self.meaning_type(vector).element(), lanes.len() as u8);
        let mut base = match vector {
            Meaning::Value(value) => return Meaning::Value(self.make(ExpressionKind::Swizzle(value, lanes), ty, span)),
            Meaning::Lvalue(lvalue) => lvalue,
        };
        let ty = self.program.lvalues[base].ty.with_type(ty);
        if let LvalueKind::Components(whole, outer) = &self.program.lvalues[base].kind {
            lanes = lanes.iter().map(|&lane| outer.get(usize::from(lane)).copied().unwrap_or(u8::MAX)).collect();
            base = *whole;
        }
        Meaning::Lvalue(self.lvalue(LvalueKind::Components(base, lanes), ty, span))
    }
}
