//! Declares the variables that the host does not see: local, global, constant and shared ones.

use super::qualifier::Class;
use super::selection::bytes;
use super::{Translator, Variable};
use crate::front::glsl::ast::{Declarator, Name, Storage, Variables};
use crate::front::glsl::code::operands;
use crate::front::glsl::error::{Result, bail, ensure};
use crate::front::glsl::layout::Layout;
use crate::front::glsl::reference::{Address, Location, Reference, Value};
use crate::front::glsl::types::Type;
use crate::ir::{AddressSpace, Instruction, Op, Operand, VariableId};

/// The most registers that one variable may take. A struct with more scalars than this lives in memory.
const REGISTERS_OF_VARIABLE: u64 = 64;

impl Translator<'_> {
    pub(super) fn variables(&mut self, variables: &Variables) -> Result<()> {
        let (qualifiers, base) = (&variables.qualifiers, self.qualified_type(variables)?);
        let span = qualifiers.span;
        match qualifiers.storage {
            None => self.allow_only(qualifiers, &[Class::Const], "this variable")?,
            Some(_) if self.scopes.depth() > 0 => {
                bail!(span, "a local variable can have no storage qualifier but 'const'")
            }
            Some(Storage::Shared) => self.allow_only(qualifiers, &[Class::Storage], "a shared variable")?,
            Some(Storage::Uniform) => return self.uniforms(variables, &base),
            Some(Storage::Buffer) => bail!(span, "a buffer variable must be a member of a block"),
            Some(_) => bail!(span, "a compute shader has no inputs or outputs of its own"),
        };
        for declarator @ &Declarator { name, .. } in &variables.declarators {
            let (ty, value) = self.initialised_type(variables, declarator, &base)?;
            let reference = match value {
                Some(value) if qualifiers.is_const => Reference::from(value).fixed("a constant"),
                None if qualifiers.is_const => bail!(name.span, "the constant '{}' needs a value", self.text(name)),
                Some(value) if qualifiers.storage.is_some() => {
                    bail!(value.span, "a shared variable cannot be initialised")
                }
                None if qualifiers.storage.is_some() => self.in_memory(name, ty, AddressSpace::Local).0,
                _ if self.scopes.depth() == 0 => self.new_global(name, ty, value),
                _ => self.new_local(name, ty, value.map(|value| value.parts)),
            };
            self.declare_variable(name, Variable::Placed(reference))?;
        }
        Ok(())
    }

    /// Returns a variable's type and its initial value. They are found together, since the value may settle the lengths
    /// of the type's arrays.
    fn initialised_type(
        &mut self,
        all: &Variables,
        declarator: &Declarator,
        base: &Type,
    ) -> Result<(Type, Option<Value>)> {
        let (ty, name) = (self.with_sizes(base.clone(), &declarator.sizes)?, declarator.name);
        ensure!(ty != Type::Void, name.span, "a variable cannot be of type 'void'");
        ensure!(!ty.has_opaque(), name.span, "a variable of type '{ty}' must be a uniform or a parameter");
        let value = match declarator.initializer {
            Some(value) if all.qualifiers.is_const => self.constant(value, "the value of a constant")?,
            Some(value) if self.scopes.depth() == 0 => self.constant(value, "the value of a global variable")?,
            Some(value) => self.value(value)?,
            None if ty.is_sized() => return Ok((ty, None)),
            None => bail!(name.span, "the array '{}' needs a size or a value", self.text(name)),
        };
        ensure!(ty.admits(&value.ty), value.span, "cannot initialise '{ty}' with '{}'", value.ty);
        Ok((value.ty.clone(), Some(value)))
    }

    fn in_memory(&mut self, name: Name, ty: Type, space: AddressSpace) -> (Reference, VariableId) {
        let id = self.add_object(self.text(name), space, &ty, name.span, Vec::new());
        (Reference::new(ty, Location::Memory(Address::whole(Operand::Address(id), space)), name.span), id)
    }

    fn new_global(&mut self, name: Name, ty: Type, value: Option<Value>) -> Reference {
        let size = Layout::TIGHT.extent(&ty).size;
        let (reference, id) = self.in_memory(name, ty, AddressSpace::Private);
        let step = |op, arguments: Vec<_>| Instruction {
            op,
            arguments: arguments.into(),
            results: Default::default(),
            span: name.span,
            access: Default::default(),
            rules: Default::default(),
        };
        self.program.prologue.push(step(Op::Declare(id), Vec::new()));
        if let Some(bytes) = value.and_then(|value| bytes(&value.parts)) {
            let first = self.add_object("", AddressSpace::Constant, &reference.ty, name.span, bytes);
            self.program
                .prologue
                .push(step(Op::Copy { size, align: 4, members: 0 }, [id, first].map(Operand::Address).into()));
        }
        reference
    }

    pub(super) fn new_local(&mut self, name: Name, ty: Type, value: Option<Vec<Operand>>) -> Reference {
        // A `case` may jump over the declaration. Such a variable goes in memory, since the IR requires a register to
        // be written before it is read.
        let may_be_skipped = self.frame.exits.switch_scope == Some(self.scopes.depth());
        if ty.has_array() || ty.components() > REGISTERS_OF_VARIABLE || may_be_skipped {
            let (reference, id) = self.in_memory(name, ty, AddressSpace::Private);
            match value {
                Some(mut parts) => self.write(&reference, &mut parts),
                None => self.at(name.span).effect(Op::Declare(id), &[]),
            }
            return reference;
        }
        let (code, types) = (self.at(name.span), ty.scalars());
        let registers = code.registers(&types);
        match value {
            Some(parts) => code.move_into(&registers, &parts),
            None => code.emit_into(Op::Undefined(self.text(name).into()), &[], &registers),
        }
        self.frame.variables.extend(registers.iter().copied().zip(types));
        Reference::new(ty, Location::of(operands(&registers)), name.span)
    }
}
