//! Lists what a checked unit declares at program scope, as an [`Interface`].

use super::{Checker, Entity, Tag};
use crate::diagnostic::Diagnostics;
use crate::front::common::token::{Symbol, Token, TokenKind};
use crate::front::opencl_c::fold;
use crate::front::opencl_c::tree::{Definition, Function};
use crate::front::opencl_c::types::{Qualified, Record, Space, Type};
use crate::interface::{self as host, Interface, ParameterKind};
use crate::source::Span;
use crate::text;

impl Checker<'_> {
    /// It is called after the unit's last declaration, and leaves the log as it was.
    pub(super) fn interface(&mut self) -> Interface {
        let is_foreign = |token: &&Token| {
            matches!(token.kind, TokenKind::String(_) | TokenKind::Character(_))
                && token.kind.text(self.names).chars().any(|character| text::byte_of(character).is_some())
        };
        let mut interface = Interface {
            is_complete: !self.diagnostics.has_errors(),
            foreign_literal: self
                .preprocessed
                .tokens
                .iter()
                .find(is_foreign)
                .and_then(|token| self.file_and_line(token.span)),
            kernels: self.program.functions.iter().filter_map(|(_, function)| self.host_kernel(function)).collect(),
            records: self.program.types.records.iter().map(|(_, record)| self.host_record(record)).collect(),
            ..Interface::default()
        };
        let ordinary: Vec<_> = self.ordinary.names().collect();
        for &(name, entity) in ordinary.iter().rev() {
            if let Entity::Typedef { ty, .. } = entity {
                interface.names.extend(self.host_name(name, "", ty));
            } else if !self.ast.macros.contains_key(&name) {
                interface.constants.extend(self.host_constant(name, entity));
            }
        }
        let tags: Vec<_> = self.tags.names().filter(|tag| !self.parameter_tags.contains(&tag.0)).collect();
        interface.names.extend(tags.into_iter().rev().filter_map(|(name, tag)| match tag {
            Tag::Enum(ty) => self.host_name(name, "enum ", ty),
            Tag::Record(id) => {
                let keyword = if self.program.types.records[id].is_union { "union " } else { "struct " };
                self.host_name(name, keyword, Type::Record(id).into())
            }
        }));

        let log = std::mem::take(self.diagnostics);
        for (&name, &syntax) in &self.ast.macros {
            *self.diagnostics = Diagnostics::default();
            let Ok(value) = self.wanting_constant(|checker| checker.value(syntax)) else { continue };
            let ty = self.type_of(value);
            let is_sound = !self.diagnostics.has_errors() && !self.program.unfolded.contains_key(&value);
            if let Some(bits) = self.program.constant(value).filter(|_| is_sound && ty.is_numeric()) {
                let mut ty = Qualified::from(ty);
                // `#define FAST FAST` is a common way to let `#ifdef` see an enumerator.
                if let Some(Entity::Enumerator(..)) = self.ordinary.get(name) {
                    ty.qualifiers.enumeration = self.enumeration_of(syntax);
                }
                interface.constants.extend(self.named_constant(name, ty, fold::to_bytes(bits, ty.ty.element())));
            }
        }
        *self.diagnostics = log;
        interface
    }

    fn file_and_line(&self, span: Span) -> Option<String> {
        self.sources.line(span).map(|(file, line)| format!("{file}:{line}"))
    }

    fn host_type(&self, ty: Qualified) -> Option<host::Type> {
        let types = &self.program.types;
        Some(match (ty.ty, ty.qualifiers.enumeration) {
            (Type::Void | Type::Image(_) | Type::Sampler | Type::Event, _) => return None,
            (Type::Bool, _) => host::Type::Bool,
            (Type::Record(id), _) => types.records[id].layout.map(|_| host::Type::Record(id.index()))?,
            (Type::Array(id), _) => {
                let array = &types.arrays[id];
                host::Type::Array(self.host_type(ty.with_type(array.element))?.into(), array.length.unwrap_or(0))
            }
            (Type::Scalar(integer), Some(id)) => host::Type::Enum(integer, id.index()),
            (number, _) => host::Type::Number(number.element(), number.width()),
        })
    }

    fn host_name(&self, name: Symbol, keyword: &str, ty: Qualified) -> Option<host::TypeName> {
        let name = self.names.text(name);
        let ty = self.host_type(ty).filter(|_| !ty.ty.is_pointer())?;
        Some(host::TypeName { name: name.into(), spelling: format!("{keyword}{name}"), ty })
    }

    fn host_record(&self, record: &Record) -> host::Record {
        let members = record.members.iter().filter_map(|member| {
            let name = member.name.map(|name| self.names.text(name).into());
            Some(host::Member { name, ty: self.host_type(member.ty)?, offset: member.offset })
        });
        let (size, align) = record.layout.map_or((0, 1), |layout| (layout.size, layout.align.into()));
        host::Record { is_union: record.is_union, size, align, members: members.collect() }
    }

    fn host_constant(&self, name: Symbol, entity: Entity) -> Option<host::Constant> {
        match entity {
            Entity::Enumerator(value, id) => {
                let mut ty = Qualified::from(self.type_of(value));
                ty.qualifiers.enumeration = Some(id);
                self.named_constant(name, ty, self.program.integer(value)?.to_le_bytes().into())
            }
            Entity::Variable(id) => {
                let variable = &self.program.variables[id];
                let Definition::Data(data) = &variable.definition else { return None };
                let is_plain = variable.ty.is_read_only() && data.relocations.is_empty();
                self.named_constant(name, variable.ty, is_plain.then(|| data.bytes.clone())?)
            }
            _ => None,
        }
    }

    fn named_constant(&self, name: Symbol, mut ty: Qualified, mut bytes: Vec<u8>) -> Option<host::Constant> {
        // An enumerator is an `int`, whatever holds its enum.
        if let (Type::Scalar(_), Some(id)) = (ty.ty, ty.qualifiers.enumeration) {
            ty.ty = self.program.types.enumerations[id].integer;
        }
        bytes.truncate(self.program.types.size(ty.ty) as usize);
        Some(host::Constant { name: self.names.text(name).into(), ty: self.host_type(ty)?, bytes })
    }

    fn host_kernel(&self, function: &Function) -> Option<host::Kernel> {
        let (kernel, body) = (function.kernel.as_ref()?, function.body.as_ref()?);
        let parameters = kernel.parameters.iter().zip(&body.parameters).map(|(parameter, &variable)| {
            let ty = self.program.variables[variable].ty;
            let kind = match (ty.ty, self.program.types.pointee(ty.ty)) {
                (_, Some(pointee)) if pointee.space() == Space::Local => ParameterKind::Local(self.host_type(pointee)),
                (_, Some(pointee)) => ParameterKind::Global(self.host_type(pointee)),
                (Type::Image(image), _) => ParameterKind::Image(image.kind),
                (Type::Sampler, _) => ParameterKind::Sampler,
                _ => ParameterKind::Value(self.host_type(ty)?),
            };
            Some(host::Parameter { name: parameter.name.clone(), type_name: parameter.type_name.clone(), kind })
        });
        Some(host::Kernel {
            name: self.names.text(function.name).into(),
            place: self.file_and_line(function.span)?,
            parameters: parameters.collect::<Option<_>>()?,
        })
    }
}
