//! Checks the declarations of variables: which address space each may be in, and its initial value.

use super::attribute::VectorShape;
use super::type_name::Declared;
use crate::front::common::arena::Id;
use crate::front::common::token::Symbol;
use crate::front::opencl_c::ast::{Name, Specifiers, Storage};
use crate::front::opencl_c::check::{Checked, Checker, Entity, Syntax};
use crate::front::opencl_c::tree::{Definition, Initializer, Linkage, Part, Statement, Variable};
use crate::front::opencl_c::types::{Qualified, Space, Type};
use crate::source::Span;
use crate::target::Version;
use crate::warning::Warning;

impl Checker<'_> {
    pub fn declare_variable(
        &mut self,
        name: Name,
        specifiers: &Specifiers,
        declared: Declared,
        initializer: Option<Syntax>,
    ) -> Checked<()> {
        if specifiers.is_kernel || specifiers.is_inline {
            let word = if specifiers.is_kernel { "kernel" } else { "inline" };
            return self.fail(specifiers.span, format!("'{word}' can only appear on functions"));
        }
        let (mut ty, storage) = (declared.ty, specifiers.storage);
        if storage == Some(Storage::Static) && self.ordinary.depth() > 0 && self.dialect.version < Version::V2_0 {
            return self.fail(name.span, "variables in function scope cannot be declared static before OpenCL C 2.0");
        }
        if let Some(VectorShape::Components(_)) = declared.attributes.vector {
            return self.fail(name.span, "'ext_vector_type' attribute only applies to typedefs");
        }
        self.require_object_attributes(&declared.attributes, name.span)?;
        ty.qualifiers.align = declared.attributes.align.or(ty.qualifiers.align);
        self.require_half(ty.ty, "declaring variable of", name.span)?;
        if let Type::Image(_) = ty.ty {
            return self.fail(
                name.span,
                format!("type {} can only be used as a function parameter in OpenCL", self.show(ty.ty)),
            );
        }
        let is_automatic = storage.is_none() && self.ordinary.depth() > 0;
        let space = if is_automatic { self.automatic_space(ty, name.span) } else { self.static_space(ty, name.span) }?;
        let ty = ty.in_space(space);
        let is_declaration = storage == Some(Storage::Extern) && initializer.is_none();
        match initializer {
            Some(_) if space == Space::Local => {
                return self.fail(name.span, "'__local' variable cannot have an initializer");
            }
            Some(_) if storage == Some(Storage::Extern) && self.ordinary.depth() > 0 => {
                return self
                    .fail(name.span, "declaration of block scope identifier with linkage cannot have an initializer");
            }
            Some(_) if matches!(ty.ty, Type::Atomic(_)) && space != Space::Global => {
                return self.fail(name.span, "an atomic variable can be initialized only in the global address space");
            }
            None if space == Space::Constant && !is_declaration => {
                return self.fail(name.span, "variable in constant address space must be initialized");
            }
            _ if self.program.types.array(ty.ty).is_some() && initializer.is_some() => {}
            _ if is_declaration => {}
            _ => self.require_complete(ty.ty, "variable has", name.span)?,
        }
        if storage == Some(Storage::Extern) && initializer.is_some() {
            self.warn(Warning::ExternInitializer, name.span, "'extern' variable has an initializer");
        }
        let variable = if self.ordinary.depth() == 0 || storage == Some(Storage::Extern) {
            let is_internal = storage == Some(Storage::Static) || ty.ty == Type::Sampler;
            let shared = if declared.attributes.traits.is_weak { Linkage::Weak } else { Linkage::External };
            self.linked_variable(name, ty, if is_internal && !is_declaration { Linkage::Internal } else { shared })?
        } else {
            let variable = self.new_variable(Some(name.symbol), ty, name.span);
            self.declare(name, Entity::Variable(variable))?;
            variable
        };
        match space {
            Space::Private => self.define_private(variable, initializer),
            _ if is_declaration => Ok(()),
            _ => self.define_static(variable, initializer, name.span),
        }
    }

    /// Declares a variable that takes the type of its initialiser: `__auto_type name = initializer`.
    pub fn infer_variable(&mut self, name: Name, specifiers: &Specifiers, initializer: Option<Syntax>) -> Checked<()> {
        let is_private = specifiers.storage.is_none()
            && self.ordinary.depth() > 0
            && specifiers.qualifiers.space.is_none_or(|space| space == Space::Private);
        let Some(syntax) = initializer.filter(|_| is_private) else {
            return self.fail(
                name.span,
                "'__auto_type' is not supported but for a plain private variable with an initializer",
            );
        };
        let value = self.value(syntax)?;
        let ty = Qualified { ty: self.type_of(value), qualifiers: specifiers.qualifiers }.in_space(Space::Private);
        self.require_complete(ty.ty, "variable has", name.span)?;
        let variable = self.new_variable(Some(name.symbol), ty, name.span);
        self.flow.note_variable(variable);
        self.flow.push(Statement::Initialize(variable, vec![(0, Part::Value(value))]));
        self.declare(name, Entity::Variable(variable))
    }

    /// Checks the address space of a variable that is declared in a function without a storage class.
    fn automatic_space(&mut self, ty: Qualified, span: Span) -> Checked<Space> {
        let space = ty.space();
        let word = &space.name()[2..];
        match (space, self.program.types.innermost(ty.ty)) {
            (Space::Private, _) => Ok(space),
            (_, Type::Event) => {
                self.fail(span, "the event_t type can only be used with __private address space qualifier")
            }
            (Space::Local | Space::Global | Space::Generic, Type::Sampler) => {
                self.fail(span, "sampler type cannot be used with the __local and __global address space qualifiers")
            }
            (Space::Global | Space::Generic, _) => {
                self.fail(span, format!("function scope variable cannot be declared in {word} address space"))
            }
            _ if !self.flow.is_kernel => {
                self.fail(span, format!("non-kernel function variable cannot be declared in {word} address space"))
            }
            _ if self.ordinary.depth() > 1 => {
                let rule = "can only be declared in the outermost scope of a kernel function";
                self.fail(span, format!("variables in the {word} address space {rule}"))
            }
            _ => Ok(space),
        }
    }

    /// Checks the address space of a variable that is declared at program scope, or is `static` or `extern`.
    fn static_space(&mut self, ty: Qualified, span: Span) -> Checked<Space> {
        let has_globals = self.dialect.has("__opencl_c_program_scope_global_variables");
        match (ty.qualifiers.space, self.program.types.innermost(ty.ty)) {
            (_, Type::Event) => {
                self.fail(span, "the 'event_t' type cannot be used to declare a program scope variable")
            }
            (Some(Space::Constant), _) => Ok(Space::Constant),
            (None, Type::Sampler) if ty.qualifiers.is_const => Ok(Space::Constant),
            (_, Type::Sampler) => {
                self.fail(span, "global sampler requires a const or constant address space qualifier")
            }
            (None | Some(Space::Global), _) if has_globals => Ok(Space::Global),
            _ => {
                let kind = if self.ordinary.depth() == 0 { "program scope" } else { "static or extern local" };
                let spaces = if has_globals { "global or constant" } else { "constant" };
                self.fail(span, format!("{kind} variable must reside in {spaces} address space"))
            }
        }
    }

    /// Makes a variable that is defined here and that no other unit can see.
    pub fn new_variable(&mut self, name: Option<Symbol>, ty: Qualified, span: Span) -> Id<Variable> {
        self.program.variables.add(Variable {
            name,
            ty,
            span,
            linkage: Linkage::Internal,
            definition: Definition::Plain,
            in_memory: ty.ty.is_aggregate() || ty.space() != Space::Private,
            is_used: false,
            constant: None,
        })
    }

    /// Gives the variable that an earlier declaration of this name made, after checking that the two agree, or else
    /// makes a new one.
    fn linked_variable(&mut self, name: Name, ty: Qualified, linkage: Linkage) -> Checked<Id<Variable>> {
        let Some(Entity::Variable(id)) = self.linked.get(&name.symbol).copied() else {
            let id = self.new_variable(Some(name.symbol), ty, name.span);
            let variable = &mut self.program.variables[id];
            (variable.linkage, variable.definition) = (linkage, Definition::Elsewhere);
            self.declare(name, Entity::Variable(id))?;
            self.linked.insert(name.symbol, Entity::Variable(id));
            return Ok(id);
        };
        let Variable { ty: previous, span, linkage: previous_linkage, .. } = self.program.variables[id];
        let text = self.text(name);
        if !self.program.types.compatible(previous.ty, ty.ty) || previous.space() != ty.space() {
            let types = format!("{} vs {}", self.show(ty), self.show(previous));
            return Err(self.conflict(
                name.span,
                format!("redeclaration of '{text}' with a different type: {types}"),
                span,
            ));
        }
        if linkage == Linkage::Internal && previous_linkage != linkage && ty.ty != Type::Sampler {
            return Err(self.conflict(
                name.span,
                format!("static declaration of '{text}' follows non-static declaration"),
                span,
            ));
        }
        if self.program.types.layout(ty.ty).is_some() {
            self.program.variables[id].ty = ty;
        }
        self.ordinary.declare(name.symbol, Entity::Variable(id));
        Ok(id)
    }

    fn define_private(&mut self, variable: Id<Variable>, initializer: Option<Syntax>) -> Checked<()> {
        self.flow.note_variable(variable);
        let initializer = initializer.map(|syntax| self.initialize(variable, syntax)).transpose()?;
        // A variable that is already used can only have been used by its own initialiser, as in `int x = x;`, which
        // must find it uninitialised.
        if initializer.is_none() || self.program.variables[variable].is_used {
            self.flow.push(Statement::Declare(variable));
        }
        if let Some(initializer) = initializer {
            self.flow.push(Statement::Initialize(variable, initializer));
        }
        Ok(())
    }

    pub fn define_static(&mut self, id: Id<Variable>, initializer: Option<Syntax>, span: Span) -> Checked<()> {
        let variable = &mut self.program.variables[id];
        let (previous, name) = (variable.span, variable.name.map_or("", |name| self.names.text(name)));
        match (&variable.definition, initializer) {
            (Definition::Data(_), Some(_)) => {
                return Err(self.conflict(span, format!("redefinition of '{name}'"), previous));
            }
            (Definition::Data(_), None) => return Ok(()),
            _ => (variable.definition, variable.span) = (Definition::Plain, span),
        }
        if let Some(syntax) = initializer {
            let initializer = self.wanting_constant(|checker| checker.initialize(id, syntax))?;
            self.program.variables[id].definition = Definition::Data(self.static_data(&initializer)?);
        }
        Ok(())
    }

    /// Checks a variable's initialiser. That may give an array its length, or make a read-only variable a constant that
    /// can be folded.
    pub fn initialize(&mut self, id: Id<Variable>, syntax: Syntax) -> Checked<Initializer> {
        let declared = self.program.variables[id].ty;
        let (initializer, ty) = self.initializer(declared.ty, syntax)?;
        let constant = match initializer[..] {
            [(_, Part::Value(value))]
                if declared.is_read_only() && !declared.qualifiers.is_volatile && !ty.is_aggregate() =>
            {
                self.program.constant(value).map(<[u64]>::to_vec)
            }
            _ => None,
        };
        if declared.is_read_only() && !declared.qualifiers.is_volatile {
            self.note_initializer(id, syntax);
        }
        self.lint_access(syntax);
        self.lint_enum_conversion(syntax, declared);
        let variable = &mut self.program.variables[id];
        (variable.ty.ty, variable.constant) = (ty, constant);
        Ok(initializer)
    }
}
