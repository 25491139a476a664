//! Checks the definitions of structs, unions and enums, and lays out their members. A *record* is a struct or a union.

use crate::front::common::arena::Id;
use crate::front::common::limits;
use crate::front::common::token::Symbol;
use crate::front::opencl_c::ast::{Attribute, Base, Declaration, Declarator, Members, Name, Specifiers};
use crate::front::opencl_c::check::facts::Constness;
use crate::front::opencl_c::check::{Checked, Checker, Entity, Reported, Syntax, Tag};
use crate::front::opencl_c::types::{Enumeration, Layout, Member, Qualified, Qualifiers, Record, Type};
use crate::ir::Scalar;
use crate::source::Span;
use crate::target::Version;
use crate::warning::Warning;

/// A struct or a union whose members are being laid out.
struct Draft {
    record: Record,
    layout: Layout,
    packing: Option<u32>,
}

impl<'a> Checker<'a> {
    pub fn record(
        &mut self,
        is_union: bool,
        tag: Option<Name>,
        body: Option<Id<Members>>,
        attributes: &'a [Attribute],
        span: Span,
    ) -> Checked<Type> {
        let Some(body) = body else {
            return match tag.and_then(|tag| Some((tag, self.tags.get(tag.symbol)?))) {
                Some((tag, known)) => self.known_record(tag, known, is_union),
                None => self.record_here(is_union, tag, span),
            }
            .map(Type::Record);
        };
        let id = self.record_here(is_union, tag, span)?;
        let attributes = self.attributes(&[attributes]);
        let mut draft = Draft {
            record: Record {
                is_union,
                name: self.program.types.records[id].name.clone(),
                span,
                is_packed: attributes.is_packed,
                ..Record::default()
            },
            layout: Layout { size: 0, align: attributes.align.unwrap_or(1) },
            packing: self.ast.bodies[body].packing,
        };
        for declaration in &self.ast.bodies[body].declarations {
            self.members(declaration, &mut draft);
        }
        let Draft { mut record, layout: Layout { size, align }, .. } = draft;
        if let Record { layout: Some(_), span: previous, .. } = self.program.types.records[id] {
            return Err(self.conflict(span, format!("redefinition of '{}'", record.name), previous));
        }
        if size > limits::OBJECT_SIZE {
            return self.fail(span, format!("type is too large: the limit is {} bytes", limits::OBJECT_SIZE));
        }
        record.layout = Some(Layout { size: size.next_multiple_of(align.into()), align });
        self.program.types.records[id] = record;
        Ok(Type::Record(id))
    }

    fn known_record(&mut self, tag: Name, known: Tag, is_union: bool) -> Checked<Id<Record>> {
        match known {
            Tag::Record(id) if self.program.types.records[id].is_union == is_union => Ok(id),
            _ => Err(self.wrong_tag(tag)),
        }
    }

    fn wrong_tag(&mut self, tag: Name) -> Reported {
        self.error(
            tag.span,
            format!("use of '{}' with tag type that does not match previous declaration", self.text(tag)),
        )
    }

    /// The record that has this tag in the innermost scope. If that scope has none, a new one is declared.
    pub fn record_here(&mut self, is_union: bool, tag: Option<Name>, span: Span) -> Checked<Id<Record>> {
        if let Some((tag, known)) = tag.and_then(|tag| Some((tag, self.tags.get_here(tag.symbol)?))) {
            return self.known_record(tag, known, is_union);
        }
        let name = tag.map(|tag| format!("{} {}", if is_union { "union" } else { "struct" }, self.text(tag)));
        let id = self.program.types.records.add(Record {
            is_union,
            name: name.unwrap_or_default(),
            span,
            ..Record::default()
        });
        if let Some(tag) = tag {
            if self.in_parameters {
                let message = format!(
                    "declaration of {} will not be visible outside of this function",
                    self.show(Type::Record(id))
                );
                self.warn(Warning::Visibility, tag.span, message);
                self.parameter_tags.push(tag.symbol);
            }
            self.tags.declare(tag.symbol, Tag::Record(id));
        }
        Ok(id)
    }

    fn members(&mut self, declaration: &'a Declaration, draft: &mut Draft) {
        static UNNAMED: std::sync::LazyLock<Declarator> = std::sync::LazyLock::new(Declarator::default);
        let Declaration::Names(specifiers, declarators) = declaration else { return self.declaration(declaration) };
        if specifiers.storage.is_some() {
            self.error(specifiers.span, "type name does not allow storage class to be specified");
        }
        if specifiers.is_inline || specifiers.is_kernel {
            self.error(specifiers.span, "'inline' and 'kernel' can only appear on functions");
        }
        let Ok(base) = self.base_type(specifiers) else {
            draft.record.is_invalid = true;
            return;
        };
        let is_anonymous = declarators.is_empty() && matches!(specifiers.base, Base::Record { tag: None, .. });
        if declarators.is_empty() && !is_anonymous {
            self.warn(Warning::MissingDeclarations, specifiers.span, "declaration does not declare anything");
        }
        for declarator in declarators.iter().map(|declarator| &declarator.0).chain(is_anonymous.then(|| &*UNNAMED)) {
            draft.record.is_invalid |= self.member(base, specifiers, declarator, draft).is_err();
        }
    }

    fn member(
        &mut self,
        base: Qualified,
        specifiers: &'a Specifiers,
        declarator: &'a Declarator,
        draft: &mut Draft,
    ) -> Checked<()> {
        let span = declarator.name.map_or(specifiers.span, |name| name.span);
        let declared = self.derive_object(base, specifiers, declarator)?;
        let ty = declared.ty;
        self.require_member_type(ty, span)?;
        if matches!(self.program.types.array(ty.ty), Some((_, None)))
            && (draft.record.is_union || draft.record.members.is_empty())
        {
            return self.fail(span, "a flexible array member must follow another member of a struct");
        }
        let is_flexible = |member: &Member| matches!(self.program.types.array(member.ty.ty), Some((_, None)));
        if !draft.record.is_union && draft.record.members.last().is_some_and(is_flexible) {
            return self.fail(span, "a flexible array member must be at the end of its struct");
        }
        let name = declarator.name.map(|name| name.symbol);
        let is_pointer_sized = self.is_pointer_sized(specifiers, ty.ty);
        let (types, record) = (&self.program.types, &mut draft.record);
        let innermost = types.innermost(ty.ty);
        let inner = if let Type::Record(id) = innermost { Some(&types.records[id]) } else { None };
        let inherited = inner.filter(|_| name.is_none()).into_iter().flat_map(|inner| inner.by_name.keys().copied());
        let mut names: Vec<Symbol> = name.into_iter().chain(inherited).collect();
        names.retain(|&name| *record.by_name.entry(name).or_insert(record.members.len()) != record.members.len());
        record.has_const_member |= ty.qualifiers.is_const || inner.is_some_and(|inner| inner.has_const_member);
        record.has_pointer |= innermost.is_pointer() || inner.is_some_and(|inner| inner.has_pointer);
        record.has_half |= innermost == Type::Scalar(Scalar::F16) || inner.is_some_and(|inner| inner.has_half);
        record.has_triple |= matches!(innermost, Type::Vector(_, 3)) || inner.is_some_and(|inner| inner.has_triple);
        record.has_device_sized_member |=
            is_pointer_sized || innermost == Type::Bool || inner.is_some_and(|inner| inner.has_device_sized_member);

        let natural = if record.is_packed || declared.attributes.is_packed { 1 } else { types.align(ty) };
        let align = natural.max(declared.attributes.align.unwrap_or(1)).min(draft.packing.unwrap_or(u32::MAX));
        let offset = if record.is_union { 0 } else { draft.layout.size.next_multiple_of(align.into()) };
        draft.layout =
            Layout { size: draft.layout.size.max(offset + types.size(ty.ty)), align: draft.layout.align.max(align) };
        record.members.push(Member { name, ty, offset });
        names
            .iter()
            .min()
            .map_or(Ok(()), |&name| self.fail(span, format!("duplicate member '{}'", self.names.text(name))))
    }

    fn require_member_type(&mut self, ty: Qualified, span: Span) -> Checked<()> {
        if ty.qualifiers.space.is_some() {
            return self.fail(span, "field may not be qualified with an address space");
        }
        if matches!(self.program.types.innermost(ty.ty), Type::Image(_) | Type::Sampler | Type::Event) {
            return self.fail(
                span,
                format!("the {} type cannot be used to declare a structure or union field", self.show(ty)),
            );
        }
        // Drivers take a flexible array as the last member, though the specification does not ask them to.
        if self.program.types.array(ty.ty).is_some() { Ok(()) } else { self.require_complete(ty.ty, "field has", span) }
    }

    pub fn enumeration(
        &mut self,
        tag: Option<Name>,
        body: Option<&[(Name, Option<Syntax>)]>,
        attributes: &'a [Attribute],
    ) -> Checked<Qualified> {
        let Some(enumerators) = body else {
            return match tag.and_then(|tag| Some((tag, self.tags.get(tag.symbol)?))) {
                Some((_, Tag::Enum(ty))) => Ok(ty),
                Some((tag, Tag::Record(_))) => Err(self.wrong_tag(tag)),
                // As in GNU C, an enum may be named before it is defined. One that never is stays incomplete.
                None => match tag.filter(|tag| {
                    !self.ast.enum_tags.contains(&tag.symbol)
                        && self.dialect.predeclared_type(self.text(*tag)).is_none()
                }) {
                    Some(tag) => {
                        let record =
                            Record { name: format!("enum {}", self.text(tag)), span: tag.span, ..Record::default() };
                        Ok(Type::Record(self.program.types.records.add(record)).into())
                    }
                    None => Ok(Type::UINT.into()),
                },
            };
        };
        if let Some(tag) = tag.filter(|&tag| matches!(self.text(tag), "memory_order" | "memory_scope"))
            && self.ordinary.depth() == 0
            && self.dialect.version >= Version::V2_0
        {
            return self.fail(tag.span, format!("redefinition of '{}'", self.text(tag)));
        }
        let name = tag.map(|tag| format!("enum {}", self.text(tag))).unwrap_or_default();
        let id = self.program.types.enumerations.add(Enumeration { name, ..Enumeration::default() });
        let (mut next, mut lowest, mut highest) = (0, 0, 0);
        for &(name, syntax) in enumerators {
            let value = syntax.and_then(|syntax| self.integer_constant(syntax, Constness::Folded).ok()).unwrap_or(next);
            if syntax.is_none() && value == 1 << 31 {
                self.warn(Warning::Other, name.span, "overflow in enumeration value");
            }
            self.program.types.enumerations[id].enumerators.push((name.symbol, value));
            let ty = if i32::try_from(value).is_ok() { Type::INT } else { integer_holding(value.min(0), value, 4) };
            let constant = self.constant(value as u64, ty, name.span);
            _ = self.declare(name, Entity::Enumerator(constant, id));
            (next, lowest, highest) = (value + 1, lowest.min(value), highest.max(value));
        }
        let ty = integer_holding(lowest, highest, if self.attributes(&[attributes]).is_packed { 1 } else { 4 });
        self.program.types.enumerations[id].integer = ty;
        let ty = Qualified { ty, qualifiers: Qualifiers { enumeration: Some(id), ..Qualifiers::default() } };
        if let Some(tag) = tag {
            if self.tags.get_here(tag.symbol).is_some() {
                return self.fail(tag.span, format!("redefinition of '{}'", self.text(tag)));
            }
            self.tags.declare(tag.symbol, Tag::Enum(ty));
        }
        Ok(ty)
    }
}

/// The smallest integer type of at least `size` bytes that holds these values. It is unsigned unless one of them is
/// negative.
fn integer_holding(lowest: i128, highest: i128, mut size: usize) -> Type {
    let signed = lowest < 0;
    while size < 8 && highest.max(!lowest) >> (8 * size - usize::from(signed)) > 0 {
        size *= 2;
    }
    Type::Scalar(Scalar::integer_of_size(size, signed))
}
