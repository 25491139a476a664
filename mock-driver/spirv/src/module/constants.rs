//! The constants of a module, with the specialisations applied, and its variables outside functions.

use clrig_compiler::ir::{AddressSpace, Variable, VariableId};
use clrig_compiler::limits::{ALIGNMENT, INITIALISED_BYTES};
use rspirv::dr::Instruction;
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::Module;
use super::types::{Kind, Type, space};
use crate::link::Linker;
use crate::parse::Operands;
use crate::{Id, Result};

/// One scalar of a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leaf {
    Bits(u64),
    /// A pointer this many bytes into a variable.
    Address(VariableId, u64),
    Undefined,
}

/// A large array is often a constant, so a constant is not flattened until a function needs it as a value.
pub enum Constant {
    Leaves(Vec<Leaf>),
    /// Every scalar is this one.
    Filled(Leaf),
    /// The constants that are its parts.
    Composite(Vec<Id>),
}

impl Module<'_> {
    /// Declares a constant. `specialisations` has the bits that the host has given, by their `SpecId`s.
    pub fn declare_constant(&mut self, instruction: &Instruction, specialisations: &[(u32, u64)]) -> Result {
        let (id, ty) = (instruction.result(), self.ty(instruction.ty())?);
        let given = self.notes.number(id, Decoration::SpecId);
        let given = specialisations.iter().find(|&&(id, _)| Some(id) == given).map(|&(_, bits)| bits);
        let scalar = |bits| Constant::Leaves(vec![Leaf::Bits(bits)]);
        let constant = match (instruction.op(), &ty.kind) {
            (Op::ConstantTrue, Kind::Bool) => scalar(1),
            (Op::ConstantFalse, Kind::Bool) | (Op::ConstantNull, _) => Constant::Filled(Leaf::Bits(0)),
            (op @ (Op::SpecConstantTrue | Op::SpecConstantFalse), Kind::Bool) => {
                scalar(given.map_or(op == Op::SpecConstantTrue, |bits| bits != 0).into())
            }
            (Op::Constant, Kind::Number(element)) => scalar(instruction.number(0)? & element.mask()),
            (Op::SpecConstant, Kind::Number(element)) => {
                scalar(given.unwrap_or(instruction.number(0)?) & element.mask())
            }
            // These are the bits of the `CLK_*` constants: the addressing mode, the normalisation and the filter.
            (Op::ConstantSampler, Kind::Sampler) => scalar(
                instruction.number(0)? << 1 | u64::from(instruction.number(1)? != 0) | 0x10 << instruction.number(2)?,
            ),
            (Op::Undef, _) => Constant::Filled(Leaf::Undefined),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                let parts = instruction.ids(0);
                let layout = |ty: &Type| (ty.size, ty.count, ty.depth);
                for (index, &part) in (0..).zip(&parts) {
                    let (wanted, given) = (self.part(instruction.ty(), index)?.0, self.constant(part)?.0);
                    ensure!(layout(self.ty(wanted)?) == layout(self.ty(given)?), "%{part} has the wrong type");
                }
                let is_whole = ty.depth > 0 && self.part(instruction.ty(), parts.len() as u64).is_err();
                ensure!(is_whole || ty.count == 0, "the constant lacks some parts of its type");
                Constant::Composite(parts)
            }
            _ => fail!("the constant does not fit its type"),
        };
        self.constants.insert(id, (instruction.ty(), constant));
        Ok(())
    }

    /// Gives a constant, after its type.
    pub fn constant(&self, id: Id) -> Result<&(Id, Constant)> {
        self.constants.get(&id).ok_or_else(|| format!("%{id} is used where it has no value"))
    }

    pub fn leaves(&self, id: Id) -> Result<Vec<Leaf>> {
        let (ty, constant) = self.constant(id)?;
        let count = self.ty(*ty)?.count;
        self.spend(count + 1)?;
        Ok(match constant {
            Constant::Leaves(leaves) => leaves.clone(),
            Constant::Filled(leaf) => vec![*leaf; count as usize],
            Constant::Composite(parts) => {
                parts.iter().map(|&part| self.leaves(part)).collect::<Result<Vec<_>>>()?.concat()
            }
        })
    }

    /// Gives the value of a constant that must be one integer.
    pub fn integer(&self, id: Id) -> Result<u64> {
        if let [Leaf::Bits(bits)] = self.leaves(id)?[..] { Ok(bits) } else { fail!("%{id} must be a constant integer") }
    }

    /// Describes the object that a variable or a parameter of this pointer type stands for.
    pub fn object(&self, instruction: &Instruction, space: AddressSpace) -> Result<Variable> {
        let (id, ty) = (instruction.result(), self.ty(self.pointer(instruction.ty())?.1)?);
        let align = self.notes.number(id, Decoration::Alignment).unwrap_or(ty.align);
        ensure!(align.is_power_of_two() && u64::from(align) <= ALIGNMENT, "the alignment {align} is not valid");
        let (name, span, size) = (self.notes.label(id), self.span(id), ty.size);
        Ok(Variable {
            name,
            space,
            size,
            align: Some(align),
            scopes: None,
            span,
            bytes: Vec::new(),
            relocations: Vec::new(),
        })
    }

    pub fn declare_variable(&mut self, instruction: &Instruction, linker: &mut Linker) -> Result {
        let (id, class) = (instruction.result(), self.pointer(instruction.ty())?.0);
        if let Some(built_in) = self.notes.number(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32) {
            self.built_ins.insert(id, built_in);
            return Ok(());
        }
        let space = match space(class) {
            // An optimiser makes tables in the address space of private memory.
            Some(AddressSpace::Private) if self.notes.has(id, Decoration::Constant) => AddressSpace::Constant,
            Some(space) if class != StorageClass::Function => space,
            _ => fail!("a variable outside a function cannot have the storage class {class:?}"),
        };
        let mut variable = self.object(instruction, space)?;
        if let Ok(initial) = instruction.id(1) {
            // llvm-spirv clears memory by a copy from such zeros, and claims for them the alignment of the destination.
            let is_made_up =
                self.notes.definition(initial)?.op() == Op::ConstantNull && !self.notes.has(id, Decoration::Alignment);
            variable.align.take_if(|_| is_made_up);
            ensure!(self.ty(self.constant(initial)?.0)?.size == variable.size, "the initial value has the wrong type");
            self.write(initial, 0, &mut variable)?;
        }
        let address = Leaf::Address(linker.variable(self.notes.linkage(id), variable)?, 0);
        self.constants.insert(id, (instruction.ty(), Constant::Leaves(vec![address])));
        Ok(())
    }

    /// Puts a constant among the initial bytes of a variable.
    fn write(&self, id: Id, offset: u64, variable: &mut Variable) -> Result {
        self.spend(1)?;
        match self.constant(id)? {
            (_, Constant::Filled(_)) => {}
            (ty, Constant::Composite(parts)) => {
                for (index, &part) in (0..).zip(parts) {
                    self.write(part, offset + self.part(*ty, index)?.1, variable)?;
                }
            }
            (ty, Constant::Leaves(leaves)) => {
                let places = self.runs(*ty)?.into_iter().flat_map(|(at, element, width)| {
                    (0..width).map(move |index| (offset + at + (index * element.size()) as u64, element.size()))
                });
                for ((at, size), &leaf) in places.zip(leaves) {
                    let bits = match leaf {
                        Leaf::Bits(bits) => bits,
                        Leaf::Address(to, bytes) => {
                            variable.relocations.push((at, to));
                            bytes
                        }
                        Leaf::Undefined => 0,
                    };
                    ensure!(at < INITIALISED_BYTES, "the initial value is over the limit of {INITIALISED_BYTES} bytes");
                    self.spend(at.saturating_sub(variable.bytes.len() as u64) / 64)?;
                    variable.bytes.resize(at as usize, 0);
                    variable.bytes.extend(&bits.to_le_bytes()[..size]);
                }
            }
        }
        Ok(())
    }
}
