//! Lowers the instructions of a function to the IR.
//!
//! A value is one operand for each of its scalars, so that a vector or a struct is taken apart and put together without
//! any instruction. A variable that is only loaded and stored as a whole lives in registers, as it does in OpenCL C.
//!
//! This file has what the others share. [`control`] walks the blocks, in the order that [`order`] gives them, and
//! passes each instruction to the file of its subject. [`constant`] runs the same code for a constant expression.

mod arithmetic;
mod composite;
mod constant;
mod control;
mod conversion;
mod extended;
mod group;
mod image;
mod memory;
mod order;
mod synchronisation;
mod variables;

use clrig_compiler::builtin::{self, Builtin, Call, Shape};
use clrig_compiler::ir::builder::Builder;
use clrig_compiler::ir::{self, Cast, Comparison, Operand, Proviso, Register, Scalar, Variable, VariableId};
use clrig_compiler::source::Span;
use rspirv::dr::Instruction;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::module::{Kind, Leaf, Module};
use crate::parse::Operands;
use crate::{Id, Result};
pub use constant::evaluate;
pub use control::{lower, meeting_functions, stand_in};

const ZERO: Operand = Operand::Constant(0);
const ONE: Operand = Operand::Constant(1);

/// The operands that hold a value.
type Parts = Vec<Operand>;

/// The argument of a builtin.
type Argument = (Parts, Shape);

/// What a file gives for an instruction: its result, or `None` if the instruction is not of that file's subject.
type Lowered = Result<Option<Parts>>;

/// Describes a scalar or a vector that is no pointer and no image.
fn numbers(element: Scalar, width: u8) -> Shape {
    Shape { element, width, pointee: None, image: None }
}

fn scalar(value: Operand, element: Scalar) -> Argument {
    (vec![value], numbers(element, 1))
}

struct Lowering<'a> {
    module: &'a Module<'a>,
    variables: &'a mut Vec<Variable>,
    code: Builder,
    /// Each value that the function has defined, after its type.
    values: FxHashMap<Id, (Id, Parts)>,
    /// The registers of each variable that is not in memory.
    cells: FxHashMap<Id, Vec<Register>>,
    /// The object of each other variable.
    objects: FxHashMap<Id, VariableId>,
    /// The registers in which the blocks before each `OpPhi` leave its value.
    phis: FxHashMap<Id, Vec<Register>>,
    /// Each instruction that uses an id, and as which operand.
    uses: FxHashMap<Id, Vec<(&'a Instruction, usize)>>,
    /// For a pointer to a part of an object, each subscript of an array that lies within another object, with its type
    /// and the array's length.
    subscripts: FxHashMap<Id, Vec<(Operand, Scalar, u64)>>,
    /// Whether the function keeps a plain value in a variable, which no optimiser leaves. Its subscripts are then those
    /// of the source, whereas an optimiser may make one run over the end of an inner array.
    is_unoptimised: bool,
}

impl<'a> Lowering<'a> {
    fn new(module: &'a Module<'a>, variables: &'a mut Vec<Variable>, span: Span) -> Self {
        let (values, cells, objects, phis, uses, subscripts) = Default::default();
        let mut code = Builder::new(0, span);
        code.flushes_denormals = module.options.denormals_are_zero;
        Self { module, variables, code, values, cells, objects, phis, uses, subscripts, is_unoptimised: false }
    }

    /// Lowers an instruction with the first of `subjects` that knows it, and notes its result.
    fn instruction(&mut self, it: &Instruction, subjects: &[fn(&mut Self, &Instruction) -> Lowered]) -> Result {
        self.code.rules = self.rules(it);
        for subject in subjects {
            if let Some(parts) = subject(self, it)? {
                return self.define(it, parts);
            }
        }
        fail!("the simulator lacks Op{}, at least in this place", it.class.opname)
    }

    fn define(&mut self, it: &Instruction, parts: Parts) -> Result {
        if let Some(ty) = it.result_type {
            ensure!(parts.len() as u64 == self.module.ty(ty)?.count, "the result does not fit its type");
            self.module.spend(parts.len() as u64)?;
            self.values.insert(it.result(), (ty, parts));
        }
        Ok(())
    }

    fn type_of(&self, id: Id) -> Result<Id> {
        self.values.get(&id).map_or_else(|| Ok(self.module.constant(id)?.0), |value| Ok(value.0))
    }

    fn value(&mut self, id: Id) -> Result<Parts> {
        if let Some((_, parts)) = self.values.get(&id) {
            return self.module.spend(parts.len() as u64).map(|()| parts.clone());
        }
        let (ty, leaves) = (self.type_of(id)?, self.module.leaves(id)?);
        let mut parts = Vec::new();
        for (leaf, element) in leaves.into_iter().zip(self.module.registers(ty)?) {
            parts.push(match leaf {
                Leaf::Bits(bits) => Operand::Constant(bits),
                Leaf::Address(variable, offset) => {
                    let pointer = self.code.offset_bytes(Operand::Address(variable), offset);
                    if self.is_retyped_constant(id)? { self.code.cast(pointer, Cast::Retypes) } else { pointer }
                }
                Leaf::Undefined => self.left_undefined(ty, parts.len(), element)?,
            });
        }
        Ok(parts)
    }

    /// Gives a value that must be held as values of this type are.
    fn value_like(&mut self, id: Id, ty: Id) -> Result<Parts> {
        let [given, wanted] = [self.module.ty(self.type_of(id)?)?, self.module.ty(ty)?];
        ensure!((given.count, given.element) == (wanted.count, wanted.element), "%{id} must have the type %{ty}");
        self.value(id)
    }

    /// Gives a scalar or a vector, taking its integers as signed or as unsigned.
    fn argument(&mut self, id: Id, signed: bool) -> Result<Argument> {
        let shape = self.module.shape(self.type_of(id)?, signed)?;
        ensure!(shape.width > 0, "%{id} has no value");
        Ok((self.value(id)?, shape))
    }

    /// Gives a scalar or a vector of integers, with each component converted to `element`.
    fn integers(&mut self, id: Id, element: Scalar) -> Result<Argument> {
        let (parts, shape) = self.argument(id, element.is_signed())?;
        ensure!(!shape.element.is_float(), "%{id} must be an integer");
        let convert = |part| match part {
            Operand::Constant(bits) => Operand::Constant(shape.element.integer(bits) as u64 & element.mask()),
            _ => self.code.convert(part, shape.element, element),
        };
        Ok((parts.into_iter().map(convert).collect(), numbers(element, shape.width)))
    }

    fn integer(&mut self, id: Id, element: Scalar) -> Result<Operand> {
        if let [only] = self.integers(id, element)?.0[..] { Ok(only) } else { fail!("%{id} must be a scalar") }
    }

    /// Gives the type that a pointer points to.
    fn pointee(&self, id: Id) -> Result<Id> {
        Ok(self.module.pointer(self.type_of(id)?).map_err(|_| format!("%{id} must be a pointer"))?.1)
    }

    /// Gives a pointer, and the type that it points to.
    fn pointer(&mut self, id: Id) -> Result<(Operand, Id)> {
        let to = self.pointee(id)?;
        Ok((self.value(id)?[0], to))
    }

    fn uses_of(&self, id: Id) -> &[(&'a Instruction, usize)] {
        self.uses.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Gives the instruction that defines a pointer, looking through casts.
    fn uncast(&self, mut id: Id) -> Result<&'a Instruction> {
        loop {
            self.module.spend(1)?;
            match self.module.notes.definition(id)? {
                cast if matches!(cast.op(), Op::Bitcast | Op::PtrCastToGeneric) => id = cast.id(0)?,
                origin => return Ok(origin),
            }
        }
    }

    /// Copies the value of this type that some registers have now, to registers that nothing writes again.
    fn snapshot(&mut self, registers: &[Register], ty: Id) -> Result<Parts> {
        let parts = registers.iter().map(|&register| Operand::Register(register)).zip(self.module.registers(ty)?);
        Ok(parts.map(|(part, element)| self.code.emit(ir::Op::Move, &[part], element)).collect())
    }

    fn call(&mut self, builtin: Builtin, arguments: Vec<Argument>, result: Shape) -> Parts {
        let (arguments, types) = arguments.into_iter().unzip();
        builtin::lower(builtin, &Call { arguments, types, result }, &mut self.code)
    }

    /// Calls the function that has this name in OpenCL C. The arguments must be such as it takes.
    fn call_named(&mut self, name: &str, arguments: Vec<Argument>, result: Shape) -> Result<Parts> {
        let builtin = clrig_compiler::builtin_named(name).ok_or_else(|| format!("the simulator lacks `{name}`"))?;
        Ok(self.call(builtin, arguments, result))
    }

    /// Makes the scalar at this position in a value of the type `ty`, which the module leaves undefined. Compilers
    /// store a vector of three as one of four, so an undefined fourth component is taken for padding.
    fn left_undefined(&mut self, ty: Id, position: usize, element: Scalar) -> Result<Operand> {
        Ok(match (&self.module.ty(ty)?.kind, position) {
            (Kind::Vector(_, 4), 3) => self.code.emit(ir::Op::Padding, &[], element),
            _ => self.code.emit(ir::Op::Undefined("a value that the module leaves undefined".into()), &[], element),
        })
    }

    /// Gives a value that is defined only if `number`, a `ulong`, is below `limit`.
    fn if_below(
        &mut self,
        proviso: Proviso,
        [number, limit]: [Operand; 2],
        value: Operand,
        element: Scalar,
    ) -> Operand {
        let holds = self.code.folded(ir::Op::Compare(Comparison::Less, Scalar::U64), &[number, limit], Scalar::I32);
        self.code.provided(proviso, holds, &[number], vec![value], element)[0]
    }
}
