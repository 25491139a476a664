//! Works out the types that specifiers and declarators spell, and hands each declaration to the code for its kind.

use super::attribute::{Attributes, VectorShape};
use crate::front::common::arena::Id;
use crate::front::common::limits;
use crate::front::opencl_c::ast::{
    Base, Declaration, Declarator, Derivation, Name, Specifiers, Storage, Subject, TypeName,
};
use crate::front::opencl_c::check::facts::Constness;
use crate::front::opencl_c::check::{Checked, Checker, Entity, Meaning, Reported, Syntax};
use crate::front::opencl_c::dialect::is_pointer_sized;
use crate::front::opencl_c::types::{Image, Qualified, Qualifiers, Space, Type, is_vector_width};
use crate::ir::{ImageAccess, Scalar};
use crate::source::Span;
use crate::warning::Warning;

/// What a declarator declares.
pub struct Declared<'a> {
    /// The type of the object, or of the function's result.
    pub ty: Qualified,
    /// The parameters, if the declarator declares a function.
    pub parameters: Option<&'a [Id<TypeName>]>,
    pub attributes: Attributes,
}

impl<'a> Checker<'a> {
    pub fn declaration(&mut self, declaration: &'a Declaration) {
        match declaration {
            Declaration::Names(specifiers, declarators) if declarators.is_empty() => {
                _ = self.lone_specifiers(specifiers)
            }
            Declaration::Names(specifiers @ Specifiers { base: Base::Inferred, .. }, declarators) => {
                for (declarator, initializer) in declarators {
                    let Some(name) = declarator.name else { continue };
                    let outcome = self.infer_variable(
                        name,
                        specifiers,
                        initializer.filter(|_| declarator.derivations.is_empty()),
                    );
                    self.mark_invalid(name, outcome);
                }
            }
            Declaration::Names(specifiers, declarators) => {
                let base = self.base_type(specifiers);
                for (declarator, initializer) in declarators {
                    let Some(name) = declarator.name else { continue };
                    let outcome =
                        base.and_then(|base| self.derive(base, specifiers, declarator)).and_then(|declared| {
                            match (specifiers.storage, declared.parameters, initializer) {
                                (Some(Storage::Typedef), _, Some(_)) | (_, Some(_), Some(_)) => {
                                    self.fail(name.span, "illegal initializer (only variables can be initialized)")
                                }
                                (Some(Storage::Typedef), ..) => self.typedef(name, specifiers, &declared),
                                (_, Some(_), _) => self.declare_function(name, specifiers, declared, None),
                                _ => self.declare_variable(name, specifiers, declared, *initializer),
                            }
                        });
                    self.mark_invalid(name, outcome);
                }
            }
            Declaration::Function { specifiers, declarator, body } => {
                let Some(name) = declarator.name else { return };
                let declared = self.base_type(specifiers).and_then(|base| self.derive(base, specifiers, declarator));
                let outcome =
                    declared.and_then(|declared| self.declare_function(name, specifiers, declared, Some(*body)));
                self.mark_invalid(name, outcome);
            }
            Declaration::StaticAssert { condition, message } => _ = self.static_assertion(*condition, *message),
        }
    }

    /// If a declaration has failed, declares its name as invalid, so that uses of the name draw no further errors.
    pub fn mark_invalid(&mut self, name: Name, outcome: Checked<()>) {
        if outcome.is_err() && self.ordinary.get_here(name.symbol).is_none() {
            self.ordinary.declare(name.symbol, Entity::Invalid);
        }
    }

    /// Checks a declaration that has no declarator, such as `struct tag;`.
    fn lone_specifiers(&mut self, specifiers: &'a Specifiers) -> Checked<()> {
        if specifiers.is_inline {
            self.error(specifiers.span, "'inline' can only appear on functions");
        }
        self.lint_lone_specifiers(specifiers);
        match specifiers.base {
            Base::Record { is_union, tag: Some(tag), body: None, .. } => {
                self.record_here(is_union, Some(tag), tag.span).map(drop)
            }
            Base::Record { .. } | Base::Enum { .. } => self.base_type(specifiers).map(drop),
            _ => Ok(()),
        }
    }

    fn typedef(&mut self, name: Name, specifiers: &Specifiers, declared: &Declared) -> Checked<()> {
        if declared.parameters.is_some() {
            return self.fail(name.span, "typedefs of function types are not supported");
        }
        if specifiers.is_inline || specifiers.is_kernel {
            return self.fail(specifiers.span, "'inline' and 'kernel' can only appear on functions");
        }
        self.require_object_attributes(&declared.attributes, name.span)?;
        let mut ty = declared.ty;
        if let Some(enumeration) = ty.qualifiers.enumeration.map(|id| &mut self.program.types.enumerations[id])
            && enumeration.name.is_empty()
        {
            enumeration.name = self.names.text(name.symbol).into();
        }
        ty.qualifiers.may_alias |= declared.attributes.may_alias;
        ty.qualifiers.align = declared.attributes.align.or(ty.qualifiers.align);
        if let Type::Record(record) = ty.ty
            && self.program.types.records[record].name.is_empty()
        {
            self.program.types.records[record].name = self.text(name).into();
        }
        let previous = match self.ordinary.get_here(name.symbol) {
            Some(Entity::Typedef { ty, .. }) => Some(ty),
            None if self.ordinary.depth() == 0 => self.dialect.predeclared_type(self.text(name)).map(Qualified::from),
            _ => None,
        };
        match previous {
            // These two are enums, although they are represented by `uint`.
            Some(previous)
                if previous == ty
                    && !(self.ordinary.get(name.symbol).is_none() && self.text(name).starts_with("memory_")) =>
            {
                if self.ordinary.get_here(name.symbol).is_some() {
                    let message = format!("redefinition of typedef '{}' is a C11 feature", self.text(name));
                    self.warn(Warning::TypedefRedefinition, name.span, message);
                }
                Ok(())
            }
            Some(previous) => {
                let message =
                    format!("typedef redefinition with different types ({} vs {})", self.show(ty), self.show(previous));
                self.fail(name.span, message)
            }
            None => {
                self.declare(name, Entity::Typedef { ty, is_pointer_sized: self.is_pointer_sized(specifiers, ty.ty) })
            }
        }
    }

    /// Whether `ty`, when declared with these specifiers, is a type such as `size_t` whose size is that of a pointer,
    /// or an array of such a type.
    pub fn is_pointer_sized(&self, specifiers: &Specifiers, ty: Type) -> bool {
        let Base::Named(name) = specifiers.base else { return false };
        self.program.types.innermost(ty).is_integer()
            && match self.ordinary.get(name.symbol) {
                Some(entity) => matches!(entity, Entity::Typedef { is_pointer_sized: true, .. }),
                None => is_pointer_sized(self.text(name)),
            }
    }

    pub fn type_name(&mut self, id: Id<TypeName>) -> Checked<Qualified> {
        let TypeName { specifiers, declarator } = &self.ast.type_names[id];
        self.nested(specifiers.span, |checker| {
            let base = checker.base_type(specifiers)?;
            checker.derive_object(base, specifiers, declarator).map(|declared| declared.ty)
        })
    }

    /// The type of the operand of `sizeof` or `__typeof__`, which is not evaluated.
    pub fn subject_type(&mut self, subject: Subject) -> Checked<Qualified> {
        let wanted_constant = std::mem::take(&mut self.wants_constant);
        let ty = match subject {
            Subject::Type(ty) => self.type_name(ty),
            Subject::Expression(syntax) => {
                self.skipping(true, |checker| checker.expression(syntax)).map(|meaning| match meaning {
                    Meaning::Value(value) => self.type_of(value).into(),
                    Meaning::Lvalue(lvalue) => self.program.lvalues[lvalue].ty,
                })
            }
        };
        self.wants_constant = wanted_constant;
        ty
    }

    pub fn base_type(&mut self, specifiers: &'a Specifiers) -> Checked<Qualified> {
        let span = specifiers.span;
        let mut base = self.unqualified_base(specifiers)?;
        let (own, inherited) = (specifiers.qualifiers, base.qualifiers);
        if own.space.zip(inherited.space).is_some_and(|(own, inherited)| own != inherited) {
            return self.fail(span, "multiple address spaces specified for type");
        }
        if own.is_restrict && !self.program.types.innermost(base.ty).is_pointer() {
            return self.fail(span, format!("restrict requires a pointer ({} is invalid)", self.show(base)));
        }
        base.qualifiers = own.union(inherited);
        if let Some(access) = specifiers.access {
            let is_typedef = matches!(specifiers.base, Base::Named(name) if self.ordinary.get(name.symbol).is_some());
            if is_typedef && matches!(base.ty, Type::Image(image) if image.access != access) {
                return self.fail(span, "multiple access qualifiers: a typedef of an image already has one");
            }
            base.ty = self.with_access(base.ty, access, span)?;
        }
        self.require_device_support(base.ty, span)?;
        Ok(base)
    }

    fn unqualified_base(&mut self, specifiers: &'a Specifiers) -> Checked<Qualified> {
        let span = specifiers.span;
        Ok(match &specifiers.base {
            Base::Missing => {
                self.warn(Warning::ImplicitInt, span, "type specifier missing, defaults to 'int'");
                Type::INT.into()
            }
            Base::Invalid => return Err(Reported),
            Base::Inferred => return self.fail(span, "'__auto_type' is only allowed for a variable"),
            Base::Basic(ty) => (*ty).into(),
            Base::Named(name) => match self.ordinary.get(name.symbol) {
                Some(Entity::Typedef { ty, .. }) => ty,
                Some(Entity::Invalid) => return Err(Reported),
                _ => match self.dialect.predeclared_type(self.text(*name)) {
                    Some(ty) => ty.into(),
                    None => return self.fail(name.span, format!("unknown type name '{}'", self.text(*name))),
                },
            },
            Base::Record { is_union, tag, body, attributes } => {
                self.nested(span, |checker| checker.record(*is_union, *tag, *body, attributes, span))?.into()
            }
            Base::Enum { tag, body, attributes } => self.enumeration(*tag, body.as_deref(), attributes)?,
            Base::TypeOf(subject) => {
                let mut ty = self.subject_type(*subject)?;
                ty.qualifiers.space = ty.qualifiers.space.filter(|&space| space != Space::Private);
                ty
            }
            Base::Atomic(inner) => match self.type_name(*inner)?.ty {
                Type::Scalar(element) if element.size() >= 4 => Type::Atomic(element).into(),
                other => return self.fail(span, format!("_Atomic of {} is not supported", self.show(other))),
            },
        })
    }

    fn with_access(&mut self, ty: Type, access: ImageAccess, span: Span) -> Checked<Type> {
        let Type::Image(image) = ty else {
            return self.fail(span, "access qualifier can only be used for pipe and image type");
        };
        if access == ImageAccess::ReadWrite && !self.dialect.has("__opencl_c_read_write_images") {
            let rule = "needs OpenCL C 2.0, or 3.0 with the __opencl_c_read_write_images feature";
            return self.fail(span, format!("access qualifier 'read_write' on '{}' {rule}", image.name()));
        }
        Ok(Type::Image(Image { access, ..image }))
    }

    fn require_device_support(&mut self, ty: Type, span: Span) -> Checked<()> {
        let missing = match ty {
            // Any device allows a pointer to `half`, and any device has `size_t`, which is a 64-bit integer here.
            Type::Scalar(Scalar::F16 | Scalar::I64 | Scalar::U64) => None,
            Type::Scalar(element) | Type::Vector(element, _) | Type::Atomic(element) => {
                self.dialect.missing_for(element)
            }
            Type::Image(_) | Type::Sampler => Some("__opencl_c_images").filter(|feature| !self.dialect.has(feature)),
            _ => None,
        };
        missing.map_or(Ok(()), |name| self.fail(span, format!("use of type {} requires {name} support", self.show(ty))))
    }

    /// Refuses a `half` that is held by value, unless the pragma has enabled the extension. As in clang, a vector of
    /// `half` needs only a device that has the extension.
    pub fn require_half(&mut self, ty: Type, doing: &str, span: Span) -> Checked<()> {
        if self.half_enabled || self.program.types.innermost(ty) != Type::Scalar(Scalar::F16) {
            return Ok(());
        }
        let cure = if self.dialect.has_half {
            "'#pragma OPENCL EXTENSION cl_khr_fp16 : enable'"
        } else {
            "cl_khr_fp16 support"
        };
        self.fail(span, format!("{doing} type {} is not allowed without {cure}", self.show(ty)))
    }

    pub fn require_complete(&mut self, ty: Type, subject: &str, span: Span) -> Checked<()> {
        match self.program.types.layout(ty) {
            Some(_) => Ok(()),
            None => self.fail(span, format!("{subject} incomplete type {}", self.show(ty))),
        }
    }

    /// The same as [`derive`](Self::derive), for a position where a function is not allowed because it would be a
    /// pointer to a function.
    pub fn derive_object(
        &mut self,
        base: Qualified,
        specifiers: &'a Specifiers,
        declarator: &'a Declarator,
    ) -> Checked<Declared<'a>> {
        let declared = self.derive(base, specifiers, declarator)?;
        if declared.parameters.is_some() {
            self.fail(declarator.span, "pointers to functions are not allowed")
        } else {
            Ok(declared)
        }
    }

    /// Applies a declarator's pointers, arrays and functions to the base type.
    fn derive(
        &mut self,
        mut ty: Qualified,
        specifiers: &'a Specifiers,
        declarator: &'a Declarator,
    ) -> Checked<Declared<'a>> {
        let (span, attributes) = (declarator.span, self.attributes(&[&specifiers.attributes, &declarator.attributes]));
        if let Some(shape) = attributes.vector {
            ty.ty = self.vector_of(ty.ty, shape, span)?;
        }
        let mut parameters = None;
        for derivation in &declarator.derivations {
            if self.program.types.depth(ty.ty) >= limits::TYPE_DEPTH {
                return self.fail(span, format!("type nesting level exceeded maximum of {}", limits::TYPE_DEPTH));
            }
            match derivation {
                _ if parameters.is_some() => return self.fail(span, "pointers to functions are not allowed"),
                Derivation::Pointer(qualifiers) => {
                    ty = Qualified { ty: self.declared_pointer(ty, span)?, qualifiers: *qualifiers }
                }
                Derivation::Array(length) => {
                    let length = length.map(|length| self.array_length(length)).transpose()?;
                    ty.ty = self.array_of(ty.ty, length, span)?;
                }
                Derivation::Function { is_variadic: true, .. }
                    if declarator
                        .name
                        .is_none_or(|name| self.text(name) != "printf" || !self.dialect.has_intrinsic("printf")) =>
                {
                    return self.fail(span, "invalid prototype, variadic arguments are not allowed in OpenCL");
                }
                Derivation::Function { parameters: list, .. } => parameters = Some(&list[..]),
            }
        }
        Ok(Declared { ty, parameters, attributes })
    }

    fn vector_of(&mut self, ty: Type, shape: VectorShape, span: Span) -> Checked<Type> {
        let (Type::Scalar(element) | Type::Wide(element)) = ty else {
            return self.fail(span, format!("invalid vector element type {}", self.show(ty)));
        };
        let width = match shape {
            VectorShape::Components(width) => width,
            VectorShape::Bytes(bytes) => bytes / element.size() as u64,
        };
        match is_vector_width(width) {
            true => Ok(Type::Vector(element, width as u8)),
            false => self.fail(span, format!("vectors of {width} components are not supported")),
        }
    }

    pub fn declared_pointer(&mut self, pointee: Qualified, span: Span) -> Checked<Type> {
        if matches!(pointee.ty, Type::Image(_) | Type::Sampler) {
            return self.fail(span, format!("pointer to type {} is invalid in OpenCL", self.show(pointee.ty)));
        }
        let qualifiers = pointee.qualifiers.union(Qualifiers::in_space(self.dialect.default_space));
        Ok(self.program.types.pointer_to(Qualified { qualifiers, ..pointee }))
    }

    fn array_length(&mut self, syntax: Syntax) -> Checked<u64> {
        let value = self.wanting_constant(|checker| checker.value(syntax))?;
        let (ty, span) = (self.type_of(value), self.span_of(value));
        match self.program.integer(value).filter(|_| self.constness(syntax) == Constness::Integer) {
            _ if !ty.is_integer() => self.fail(span, format!("size of array has non-integer type {}", self.show(ty))),
            Some(length) => u64::try_from(length).or_else(|_| self.fail(span, "array has a negative size")),
            None if self.program.integer(value).is_some() => {
                let reason = "this length is not an integer constant expression";
                self.fail(span, format!("variable length arrays are not supported in OpenCL, and {reason}"))
            }
            None => self.fail(span, "variable length arrays are not supported in OpenCL"),
        }
    }

    pub fn array_of(&mut self, element: Type, length: Option<u64>, span: Span) -> Checked<Type> {
        if matches!(element, Type::Image(_) | Type::Sampler) {
            return self.fail(span, format!("array of {} type is invalid in OpenCL", self.show(element)));
        }
        self.require_complete(element, "array has an element of", span)?;
        let array = self.program.types.array_of(element, length);
        if self.program.types.size(array).max(length.unwrap_or(0)) > limits::OBJECT_SIZE {
            return self.fail(span, format!("array is too large: the limit is {} bytes", limits::OBJECT_SIZE));
        }
        Ok(array)
    }
}
