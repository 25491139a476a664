//! Checks the declarations and definitions of functions, and the further rules for kernels.

use super::attribute::Attributes;
use super::type_name::Declared;
use crate::front::common::arena::Id;
use crate::front::common::limits;
use crate::front::opencl_c::ast::{self, Base, Derivation, Name, Specifiers, StatementKind, Storage, TypeName};
use crate::front::opencl_c::builtins;
use crate::front::opencl_c::check::flow::Flow;
use crate::front::opencl_c::check::{Checked, Checker, Entity, Reported};
use crate::front::opencl_c::dialect::Dialect;
use crate::front::opencl_c::tree::{Function, Kernel, Linkage, Traits};
use crate::front::opencl_c::types::{Qualified, Signature, Space, Type, parse_number_type};
use crate::ir::{self, ParameterKind};
use crate::source::Span;
use crate::target::Version;
use crate::warning::Warning;

struct Parameter<'a> {
    syntax: &'a TypeName,
    ty: Checked<Qualified>,
}

impl<'a> Checker<'a> {
    pub fn declare_function(
        &mut self,
        name: Name,
        specifiers: &Specifiers,
        declared: Declared<'a>,
        body: Option<Id<ast::Statement>>,
    ) -> Checked<()> {
        let parameters = self.parameters(declared.parameters.unwrap_or_default());
        let result = self.result_type(name, specifiers, declared.ty)?;
        let types: Checked<Vec<_>> = parameters.iter().map(|parameter| parameter.ty.map(|ty| ty.ty)).collect();
        if self.text(name) == "printf" && self.dialect.has_intrinsic("printf") && !declared.attributes.is_overloadable {
            let agrees = body.is_none() && result == Type::INT && types? == [self.format_type()];
            return match agrees {
                true => Ok(()),
                false => self.fail(name.span, "conflicting types for 'printf', which takes 'const __constant char *'"),
            };
        }
        if let Some(builtin) = types.as_ref().ok().and_then(|types| self.builtin_result(name, types)) {
            let text = self.text(name);
            if builtin != result {
                return self.fail(name.span, format!("conflicting types for '{text}', which is a builtin function"));
            } else if !declared.attributes.is_overloadable {
                let rule = "must have the 'overloadable' attribute, since it is a builtin function";
                return self.fail(name.span, format!("redeclaration of '{text}' {rule}"));
            } else if body.is_none() {
                return Ok(());
            }
        }
        let function = types
            .and_then(|parameters| self.merge_function(name, specifiers, &declared, Signature { result, parameters }));
        let kernel = function.and_then(|function| self.describe_kernel(function, specifiers, declared, &parameters));
        if let Some(body) = body {
            self.mark_invalid(name, function.map(drop));
            let is_kernel =
                specifiers.is_kernel || function.is_ok_and(|id| self.program.functions[id].kernel.is_some());
            self.flow = Flow::new(name.symbol, result, is_kernel);
            self.flow.is_noreturn = function.is_ok_and(|id| self.program.functions[id].traits.is_noreturn);
            self.scoped(|checker| checker.define_function(function, name, &parameters, body))?;
        }
        kernel
    }

    /// The result of the builtin that has this name and exactly these parameters, if there is one. A program may
    /// have functions of its own under the names that only an extension takes, such as `bit_reverse`.
    fn builtin_result(&mut self, name: Name, parameters: &[Type]) -> Option<Type> {
        let core = Dialect { is_core_only: true, ..self.dialect };
        let overloads = builtins::find(self.text(name), parameters.first().copied(), &core)?;
        let candidates = overloads.candidates(parameters, &self.dialect, &mut self.program.types);
        candidates.iter().find(|candidate| candidate.parameters == parameters).map(|candidate| candidate.result)
    }

    fn result_type(&mut self, name: Name, specifiers: &Specifiers, ty: Qualified) -> Checked<Type> {
        self.require_half(ty.ty, "declaring function return value of", name.span)?;
        match ty.ty {
            _ if self.text(name) == "main" => self.fail(name.span, "function cannot be called 'main'"),
            _ if self.text(name).strip_prefix("as_").and_then(parse_number_type).is_some() => self.fail(
                name.span,
                format!("function cannot be called '{}', which is a predefined macro", self.text(name)),
            ),
            _ if specifiers.storage == Some(Storage::Static) && self.ordinary.depth() > 0 => {
                self.fail(name.span, "function declared in block scope cannot have 'static' storage class")
            }
            _ if specifiers.storage == Some(Storage::Typedef) => {
                self.fail(name.span, "function definition declared 'typedef'")
            }
            _ if ty.qualifiers.space.is_some() => {
                self.fail(name.span, "return value cannot be qualified with address space")
            }
            Type::Array(_) | Type::Image(_) | Type::Sampler => {
                self.fail(name.span, format!("function cannot return type {}", self.show(ty)))
            }
            Type::Void if ty.qualifiers.is_const || ty.qualifiers.is_volatile => {
                self.warn(
                    Warning::Other,
                    name.span,
                    format!("function cannot return qualified void type {}", self.show(ty)),
                );
                Ok(Type::Void)
            }
            ty => Ok(ty),
        }
    }

    fn parameters(&mut self, list: &'a [Id<TypeName>]) -> Vec<Parameter<'a>> {
        let mut parameters = Vec::new();
        for &id in list {
            let syntax = &self.ast.type_names[id];
            let outer = std::mem::replace(&mut self.in_parameters, true);
            let ty = self.type_name(id);
            self.in_parameters = outer;
            if list.len() > 1 || syntax.declarator.name.is_some() || ty.ok() != Some(Type::Void.into()) {
                parameters
                    .push(Parameter { syntax, ty: ty.and_then(|ty| self.parameter_type(ty, syntax.declarator.span)) });
            }
        }
        parameters
    }

    fn parameter_type(&mut self, ty: Qualified, span: Span) -> Checked<Qualified> {
        if let Some((element, _)) = self.program.types.array(ty.ty) {
            // Unlike a pointer, an array is private if it names no address space, even where there is a generic one.
            let element = ty.with_type(element).in_space(ty.space());
            return Ok(Qualified::from(self.declared_pointer(element, span)?).in_space(Space::Private));
        }
        self.require_half(ty.ty, "declaring function parameter of", span)?;
        match (ty.ty, ty.space()) {
            (Type::Void, _) => self.fail(span, "'void' must be the first and only parameter if specified"),
            (_, Space::Private) => Ok(ty.in_space(Space::Private)),
            _ => self.fail(span, "parameter may not be qualified with an address space"),
        }
    }

    /// The overloads of one name, starting with the one that was declared last.
    pub fn overloads(&self, last: Option<Id<Function>>) -> impl Iterator<Item = Id<Function>> {
        std::iter::successors(last, |&id| self.program.functions[id].previous_overload)
    }

    /// Gives the function that an earlier declaration made, after checking that the two agree, or else makes a new one.
    fn merge_function(
        &mut self,
        name: Name,
        specifiers: &Specifiers,
        declared: &Declared,
        signature: Signature,
    ) -> Checked<Id<Function>> {
        let is_static = specifiers.storage == Some(Storage::Static);
        let last = if let Some(&Entity::Function(last)) = self.linked.get(&name.symbol) { Some(last) } else { None };
        let is_overloadable = declared.attributes.is_overloadable;
        let earlier = self.overloads(last).find(|&id| {
            let function = &self.program.functions[id];
            self.same_parameters(&function.signature, &signature) || !(function.is_overloadable || is_overloadable)
        });
        let id = match earlier {
            Some(id) if self.program.functions[id].is_overloadable != is_overloadable => {
                let must = if is_overloadable { "must not" } else { "must" };
                let message =
                    format!("redeclaration of '{}' {must} have the 'overloadable' attribute", self.text(name));
                return Err(self.conflict(name.span, message, self.program.functions[id].span));
            }
            Some(id) => self.redeclare(id, name, &signature, is_static)?,
            None if self.overloads(last).count() >= limits::OVERLOADS => {
                return self.fail(name.span, format!("overloads exceed the maximum of {}", limits::OVERLOADS));
            }
            None => self.program.functions.add(Function {
                name: name.symbol,
                span: name.span,
                signature,
                linkage: if is_static { Linkage::Internal } else { Linkage::External },
                is_overloadable,
                previous_overload: last,
                kernel: None,
                body: None,
                traits: Traits::default(),
            }),
        };
        self.add_traits(id, specifiers, &declared.attributes);
        let entity = Entity::Function(earlier.and(last).unwrap_or(id));
        match self.ordinary.get_here(name.symbol) {
            Some(Entity::Function(_)) => self.ordinary.declare(name.symbol, entity),
            _ => self.declare(name, entity)?,
        }
        self.linked.insert(name.symbol, entity);
        Ok(id)
    }

    /// Adds what one declaration says about a function, which may change its linkage.
    fn add_traits(&mut self, id: Id<Function>, specifiers: &Specifiers, attributes: &Attributes) {
        // `gnu_inline` swaps the meanings of `inline` and `extern inline`.
        let is_only_inline =
            specifiers.is_inline && (specifiers.storage == Some(Storage::Extern)) == attributes.is_gnu_inline;
        let own = Traits {
            is_inline: specifiers.is_inline,
            is_emitted: specifiers.is_kernel
                || attributes.traits.is_weak
                || (!is_only_inline && self.ordinary.depth() == 0),
            is_noreturn: specifiers.is_noreturn,
            is_unoptimised: self.dialect.options.optimisation_disabled,
            ..Traits::default()
        };
        let function = &mut self.program.functions[id];
        function.traits = function.traits.union(own).union(attributes.traits);
        let Traits { is_weak, is_inline, is_emitted, .. } = function.traits;
        if function.linkage != Linkage::Internal {
            function.linkage = if is_weak || (is_inline && !is_emitted) { Linkage::Weak } else { Linkage::External };
        }
    }

    fn same_parameters(&self, one: &Signature, other: &Signature) -> bool {
        let types = &self.program.types;
        let same = |(&a, &b): (&Type, &Type)| types.compatible(a, b);
        one.parameters.len() == other.parameters.len() && one.parameters.iter().zip(&other.parameters).all(same)
    }

    fn redeclare(
        &mut self,
        id: Id<Function>,
        name: Name,
        signature: &Signature,
        is_static: bool,
    ) -> Checked<Id<Function>> {
        let (function, text) = (&self.program.functions[id], self.text(name));
        let message = if !self.same_parameters(&function.signature, signature)
            || !self.program.types.compatible(function.signature.result, signature.result)
        {
            format!("conflicting types for '{text}'")
        } else if is_static && function.linkage != Linkage::Internal {
            format!("static declaration of '{text}' follows non-static declaration")
        } else {
            return Ok(id);
        };
        Err(self.conflict(name.span, message, function.span))
    }

    fn define_function(
        &mut self,
        function: Checked<Id<Function>>,
        name: Name,
        parameters: &[Parameter],
        body: Id<ast::Statement>,
    ) -> Checked<()> {
        let StatementKind::Block(statements, end) = &self.ast.statements[body].kind else { return Err(Reported) };
        if let Some(previous) =
            function.ok().map(|id| &self.program.functions[id]).filter(|function| function.body.is_some())
        {
            return Err(self.conflict(name.span, format!("redefinition of '{}'", self.text(name)), previous.span));
        }
        if self.flow.result != Type::Void {
            self.require_complete(self.flow.result, "function result has", name.span)?;
        }
        let mut variables = Vec::new();
        for Parameter { syntax: TypeName { specifiers, declarator }, ty } in parameters {
            let variable = ty.and_then(|ty| {
                self.require_complete(ty.ty, "parameter has", declarator.span)?;
                Ok(self.new_variable(declarator.name.map(|name| name.symbol), ty, declarator.span))
            });
            match declarator.name {
                Some(name) if self.ordinary.get_here(name.symbol).is_none() => {
                    self.ordinary.declare(name.symbol, variable.map_or(Entity::Invalid, Entity::Variable));
                }
                // The parser has reported a name that two parameters have.
                Some(_) => {}
                None => {
                    let message = "omitting the parameter name in a function definition is a C2x extension";
                    self.warn(Warning::C2xExtensions, declarator.span, message);
                }
            }
            if let Some(Derivation::Array(_)) = declarator.derivations.last() {
                self.flow.array_parameters.extend(variable.ok());
            }
            let size = self.constant_size([&specifiers.attributes, &declarator.attributes]);
            self.flow.constant_sizes.extend(variable.ok().zip(size));
            variables.extend(variable.ok());
        }
        self.statements(statements);
        let body = self.finish_body(variables, *end);
        let function = &mut self.program.functions[function?];
        (function.body, function.span) = (Some(body), name.span);
        Ok(())
    }

    /// If the function is a kernel, checks the rules for kernels and records what the host can ask about it.
    fn describe_kernel(
        &mut self,
        id: Id<Function>,
        specifiers: &Specifiers,
        declared: Declared,
        parameters: &[Parameter],
    ) -> Checked<()> {
        let (function, attributes, span) = (&mut self.program.functions[id], declared.attributes, specifiers.span);
        let mut kernel = match function.kernel.take() {
            Some(kernel) => kernel,
            None if specifiers.is_kernel => Kernel::default(),
            None if attributes.of_kernel.is_empty() => return Ok(()),
            None => {
                return self.fail(
                    span,
                    format!("attribute '{}' can only be applied to an OpenCL kernel function", attributes.of_kernel[0]),
                );
            }
        };
        let (result, linkage, is_defined) = (function.signature.result, function.linkage, function.body.is_some());
        if result != Type::Void {
            return self.fail(span, "kernel must have void return type");
        }
        if linkage == Linkage::Internal {
            return self.fail(span, "kernel functions cannot be declared static");
        }
        let described: Vec<_> = parameters.iter().map(|parameter| self.kernel_parameter(parameter)).collect();
        if !is_defined {
            kernel.parameters = described.into_iter().collect::<Checked<_>>()?;
        }
        kernel.required_group_size = attributes.required_group_size.or(kernel.required_group_size);
        kernel.sub_group_size = attributes.sub_group_size.or(kernel.sub_group_size);
        for attribute in attributes.of_kernel {
            let name = |text: &str| text.split('(').next().map(str::to_owned);
            kernel.attributes.retain(|earlier| name(earlier) != name(&attribute));
            kernel.attributes.push(attribute);
        }
        let Dialect { version, options, .. } = self.dialect;
        kernel.uniform_groups =
            (version < Version::V2_0 && !options.non_uniform_work_group_size) || options.uniform_work_group_size;
        self.program.functions[id].kernel = Some(kernel);
        Ok(())
    }

    fn kernel_parameter(&mut self, parameter: &Parameter) -> Checked<ir::Parameter> {
        let (ty, TypeName { specifiers, declarator }) = (parameter.ty?, parameter.syntax);
        if self.is_pointer_sized(specifiers, ty.ty) {
            let name = self.spelling(parameter.syntax, ty.ty);
            return self.fail(declarator.span, format!("'{name}' cannot be used as the type of a kernel parameter"));
        }
        let pointee = self.program.types.pointee(ty.ty);
        Ok(ir::Parameter {
            name: declarator.name.map_or("", |name| self.text(name)).into(),
            type_name: self.spelling(parameter.syntax, ty.ty),
            kind: self.parameter_kind(ty.ty, declarator.span)?,
            element: self.element_kind(pointee.map_or(ty.ty, |pointee| pointee.ty)),
            is_const: pointee.is_some_and(Qualified::is_read_only),
            is_restrict: ty.qualifiers.is_restrict,
            is_volatile: pointee.is_some_and(|pointee| pointee.qualifiers.is_volatile),
        })
    }

    fn element_kind(&self, ty: Type) -> Option<ParameterKind> {
        let types = &self.program.types;
        match types.innermost(ty) {
            number @ (Type::Scalar(element)
            | Type::Wide(element)
            | Type::Vector(element, _)
            | Type::Atomic(element)) => Some(ParameterKind::Number { element, components: number.width() }),
            record @ Type::Record(_) => Some(ParameterKind::Aggregate { size: types.layout(record)?.size as usize }),
            _ => None,
        }
    }

    fn parameter_kind(&mut self, ty: Type, span: Span) -> Checked<ParameterKind> {
        let (types, before_2_0) = (&self.program.types, self.dialect.version < Version::V2_0);
        let mut pointees = std::iter::successors(types.pointee(ty), |pointee| types.pointee(pointee.ty));
        Ok(match (ty, pointees.next()) {
            (_, Some(pointee)) if before_2_0 && pointee.ty.is_pointer() => {
                return self.fail(span, "kernel parameter cannot be declared as a pointer to a pointer");
            }
            (_, Some(pointee))
                if pointees.chain([pointee]).any(|to| matches!(to.space(), Space::Private | Space::Generic)) =>
            {
                let rule = "must reside in '__global', '__constant' or '__local' address space";
                return self.fail(span, format!("pointer arguments to kernel functions {rule}"));
            }
            (_, Some(pointee)) => ParameterKind::Pointer(pointee.space().of_object()),
            (Type::Scalar(element) | Type::Wide(element) | Type::Vector(element, _), _) => {
                ParameterKind::Number { element, components: ty.width() }
            }
            (Type::Record(id), _) if before_2_0 && types.records[id].has_pointer => {
                return self.fail(span, "struct or union kernel parameters may not contain pointers");
            }
            (Type::Record(id), _)
                if !types.records[id].has_device_sized_member && (self.half_enabled || !types.records[id].has_half) =>
            {
                ParameterKind::Aggregate { size: types.size(ty) as usize }
            }
            (Type::Image(image), _) => ParameterKind::Image(image.kind, image.access),
            (Type::Sampler, _) => ParameterKind::Sampler,
            _ => return self.fail(span, format!("{} cannot be used as the type of a kernel parameter", self.show(ty))),
        })
    }

    /// The type of a parameter as `CL_KERNEL_ARG_TYPE_NAME` spells it: with the names of typedefs, but without
    /// qualifiers or white space before a `*`.
    fn spelling(&self, syntax: &TypeName, mut ty: Type) -> String {
        let (types, mut stars) = (&self.program.types, 0);
        while let Some(pointee) = types.pointee(ty) {
            (ty, stars) = (pointee.ty, stars + 1);
        }
        let base = match (&syntax.specifiers.base, ty) {
            (_, Type::Image(image)) => image.name(),
            (Base::Named(name), _) if stars == syntax.declarator.derivations.len() => self.text(*name).into(),
            (Base::Enum { tag: Some(tag), .. }, _) => format!("enum {}", self.text(*tag)),
            _ => types.describe(ty),
        };
        base + &"*".repeat(stars)
    }
}
