//! Lowers the variables of a function: its own, the copies of its struct parameters, and the built-in ones.

use clrig_compiler::ir::{self, AddressSpace, Cast, Operand, Scalar, VariableId};
use rspirv::dr::Instruction;
use rspirv::spirv::{BuiltIn, FunctionParameterAttribute, Op};

use super::memory::is_volatile;
use super::{Lowered, Lowering, Parts, ZERO, numbers, scalar};
use crate::module::{Kind, Type};
use crate::parse::Operands;
use crate::{Id, Result};

/// Gives the function of OpenCL C that answers for a built-in variable, and the number of the variable's components.
/// One that has three is asked about each dimension.
fn query(built_in: BuiltIn) -> Result<(&'static str, u8)> {
    Ok(match built_in {
        BuiltIn::GlobalInvocationId => ("get_global_id", 3),
        BuiltIn::LocalInvocationId => ("get_local_id", 3),
        BuiltIn::WorkgroupId => ("get_group_id", 3),
        BuiltIn::GlobalSize => ("get_global_size", 3),
        BuiltIn::WorkgroupSize => ("get_local_size", 3),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", 3),
        BuiltIn::NumWorkgroups => ("get_num_groups", 3),
        BuiltIn::GlobalOffset => ("get_global_offset", 3),
        BuiltIn::WorkDim => ("get_work_dim", 1),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", 1),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", 1),
        BuiltIn::SubgroupSize => ("get_sub_group_size", 1),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", 1),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", 1),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", 1),
        BuiltIn::SubgroupId => ("get_sub_group_id", 1),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", 1),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", 4),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", 4),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", 4),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", 4),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", 4),
        _ => fail!("OpenCL has no built-in variable {built_in:?}"),
    })
}

fn is_lifetime_mark(it: &Instruction) -> bool {
    matches!(it.op(), Op::LifetimeStart | Op::LifetimeStop)
}

impl Lowering<'_> {
    /// Tells whether a pointer is used only as the first operand of these instructions.
    fn is_only_for(&self, id: Id, ops: &[Op]) -> bool {
        self.uses_of(id).iter().all(|&(user, index)| index == 0 && ops.contains(&user.op()))
    }

    /// Makes the private object that a variable or a parameter points to. It ends with the call, unless its lifetime is
    /// marked: compilers compute pointers to such an object before its life starts.
    fn new_object(&mut self, it: &Instruction) -> Result<Operand> {
        let is_marked = |id| self.uses_of(id).iter().any(|(user, _)| is_lifetime_mark(user));
        let mut casts = self.uses_of(it.result()).iter().filter(|(user, _)| user.op() == Op::Bitcast);
        let has_marks = is_marked(it.result()) || casts.any(|(cast, _)| is_marked(cast.result()));
        let (scope, id) = (self.code.access.scope, VariableId(self.variables.len() as u32));
        let scopes = (!has_marks).then_some(scope..scope + 1);
        self.variables.push(ir::Variable { scopes, ..self.module.object(it, AddressSpace::Private)? });
        self.objects.insert(it.result(), id);
        self.forget(it.result());
        Ok(Operand::Address(id))
    }

    /// Gives the value of a parameter. A struct that is passed by value arrives as a pointer, and is copied.
    pub(super) fn parameter(&mut self, it: &Instruction, given: Parts) -> Result<Parts> {
        if !self.module.notes.has_attribute(it.result(), FunctionParameterAttribute::ByVal) {
            return Ok(given);
        }
        let (copy, ty) = (self.new_object(it)?, self.module.pointer(it.ty())?.1);
        let op = ir::Op::Copy { size: self.module.ty(ty)?.size, align: 1, members: 0 };
        self.code.effect(op, &[copy, given[0]]);
        Ok(vec![copy])
    }

    /// Gives the type of the registers in which a variable can live, if it can.
    fn register_of(&self, variable: &Instruction) -> Option<Scalar> {
        self.is_only_for(variable.result(), &[Op::Load, Op::Store, Op::LifetimeStart, Op::LifetimeStop])
            .then_some(())?;
        self.module.ty(self.module.pointer(variable.ty()).ok()?.1).ok()?.element
    }

    /// Tells whether an instruction is a variable that any optimiser would have removed.
    pub(super) fn is_needless_variable(&self, it: &Instruction) -> bool {
        let is_volatile = || self.uses_of(it.result()).iter().any(|&(user, _)| is_volatile(user));
        it.op() == Op::Variable && self.register_of(it).is_some() && !is_volatile()
    }

    pub(super) fn variable(&mut self, it: &Instruction) -> Lowered {
        if is_lifetime_mark(it) {
            let variable = self.uncast(it.id(0)?)?;
            if variable.op() == Op::Variable {
                self.forget(variable.result());
            }
            return Ok(Some(Vec::new()));
        }
        if it.op() != Op::Variable {
            return Ok(None);
        }
        let (id, ty) = (it.result(), self.module.ty(self.module.pointer(it.ty())?.1)?);
        let pointer = if let Some(element) = self.register_of(it) {
            self.cells.insert(id, self.code.new_registers(element, ty.count as usize));
            self.forget(id);
            ZERO
        } else {
            let object = self.new_object(it)?;
            if self.may_be_padding(id, ty)? { self.code.cast(object, Cast::Retypes) } else { object }
        };
        if let Ok(initial) = it.id(1) {
            self.define(it, vec![pointer])?;
            self.store(id, initial, None)?;
        }
        Ok(Some(vec![pointer]))
    }

    /// Tells whether a variable is such as an optimiser leaves of a struct's padding when it takes the struct apart: an
    /// array of bytes, or a number that nothing sets. It may then be copied anywhere.
    fn may_be_padding(&self, id: Id, ty: &Type) -> Result<bool> {
        let is_set = || self.uses_of(id).iter().any(|(user, _)| matches!(user.op(), Op::Store | Op::FunctionCall));
        Ok(!self.is_unoptimised
            && match ty.kind {
                Kind::Array(element, _) => self.module.ty(element)?.size == 1,
                Kind::Number(_) => !is_set(),
                _ => false,
            })
    }

    /// Marks a variable of this function as having no value.
    fn forget(&mut self, id: Id) {
        let span = std::mem::replace(&mut self.code.span, self.module.span(id));
        if let Some(cell) = self.cells.get(&id) {
            self.code.emit_into(ir::Op::Undefined(self.module.notes.label(id).into()), &[], cell);
        } else if let Some(&object) = self.objects.get(&id) {
            self.code.effect(ir::Op::Declare(object), &[]);
        }
        self.code.span = span;
    }

    /// Gives the value of a built-in variable, whose type is `ty`.
    pub(super) fn built_in(&mut self, built_in: BuiltIn, ty: Id) -> Result<Parts> {
        let ((name, width), shape) = (query(built_in)?, self.module.shape(ty, false)?);
        ensure!(shape.width == width, "the built-in variable {built_in:?} must have {width} components");
        if width != 3 {
            return self.call_named(name, Vec::new(), shape);
        }
        (0..3).map(|dimension| self.of_dimension(built_in, Operand::Constant(dimension), shape.element)).collect()
    }

    /// Gives one component of a built-in variable that has three.
    pub(super) fn of_dimension(&mut self, built_in: BuiltIn, dimension: Operand, element: Scalar) -> Result<Operand> {
        Ok(self.call_named(query(built_in)?.0, vec![scalar(dimension, Scalar::U32)], numbers(element, 1))?[0])
    }

    /// Makes a private copy of each built-in variable that the function does not just load as a whole.
    pub(super) fn copy_built_ins(&mut self) -> Result {
        let module = self.module;
        let is_needed = |id: &Id| module.built_ins.contains_key(id) && !self.is_only_for(*id, &[Op::Load]);
        let mut needed = Vec::from_iter(self.uses.keys().copied().filter(is_needed));
        needed.sort_unstable();
        for id in needed {
            let variable = module.notes.definition(id)?;
            let (copy, ty) = (self.new_object(variable)?, module.pointer(variable.ty())?.1);
            let (parts, element) = (self.built_in(module.built_ins[&id], ty)?, module.shape(ty, false)?.element);
            self.code.store(copy, &parts, element, 1);
            self.define(variable, vec![copy])?;
        }
        Ok(())
    }
}
