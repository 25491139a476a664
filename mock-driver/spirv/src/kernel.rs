//! Describes an entry point to the host.

use clrig_compiler::ir::{AddressSpace, ImageKind, Kernel, Parameter, ParameterKind};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute as Attribute, Op};
use rustc_hash::FxHashMap;

use crate::module::{Function, Kind, Module, space};
use crate::parse::Operands;
use crate::{Id, Result};

/// Describes an `OpEntryPoint`. `modes` are the execution modes of its function.
pub fn describe(
    module: &Module,
    entry: &Instruction,
    modes: &[&Instruction],
    functions: &FxHashMap<Id, &Function>,
) -> Result<Kernel> {
    ensure!(entry.operands[0] == Operand::ExecutionModel(ExecutionModel::Kernel), "the execution model must be Kernel");
    let defined = |id| functions.get(&id).copied().filter(|function| !function.blocks.is_empty());
    let outer = defined(entry.id(1)?).ok_or("the entry point is not a function with a body")?;
    let function = wrapped(module, outer).and_then(defined).unwrap_or(outer);
    module.spend(function.blocks.iter().map(|block| block.len() as u64).sum())?;
    // A parameter that has no name of its own takes that of the variable in which it is stored.
    let stores = module.body(function).filter(|it| it.op() == Op::Store);
    let homes =
        FxHashMap::from_iter(stores.filter_map(|it| Some((it.id(1).ok()?, module.notes.name(it.id(0).ok()?)?))));
    let parameter = |it: &&Instruction| {
        let name = module.notes.name(it.result()).or(homes.get(&it.result()).copied());
        parameter(module, it, name.map_or_else(|| module.notes.label(it.result()), String::from))
    };
    let mut kernel = Kernel {
        name: entry.text(2)?.into(),
        routine: module.routines[&function.definition.result()],
        parameters: function.parameters.iter().map(parameter).collect::<Result<_>>()?,
        required_group_size: None,
        sub_group_size: None,
        attributes: String::new(),
        uniform_groups: module.options.uniform_work_group_size,
    };
    for mode in modes {
        let number =
            |index| mode.id(index).map_or_else(|_| mode.number(index), |id| module.integer(id)).map(|it| it as usize);
        match ExecutionMode::from_u32(mode.number(1)? as u32) {
            Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => {
                kernel.required_group_size = Some([number(2)?, number(3)?, number(4)?]);
            }
            Some(ExecutionMode::SubgroupSize) => kernel.sub_group_size = Some(number(2)?),
            Some(
                mode @ (ExecutionMode::Initializer
                | ExecutionMode::Finalizer
                | ExecutionMode::SubgroupsPerWorkgroup
                | ExecutionMode::SubgroupsPerWorkgroupId),
            ) => fail!("the simulator lacks the execution mode {mode:?}"),
            _ => {}
        }
    }
    Ok(kernel)
}

/// Gives the function to which an entry point only passes its parameters on. llvm-spirv wraps every kernel so.
fn wrapped(module: &Module, function: &Function) -> Option<Id> {
    let [_, call, end] = module.body(function).take(4).collect::<Vec<_>>()[..] else { return None };
    let parameters = function.parameters.iter().map(|parameter| parameter.result());
    (call.op() == Op::FunctionCall && end.op() == Op::Return && parameters.eq(call.ids(1))).then(|| call.id(0).ok())?
}

/// Gives the kind of a number or an aggregate, and its name. SPIR-V's integers have no sign, and are shown as signed.
fn value_kind(module: &Module, ty: Id) -> Result<(Option<ParameterKind>, String)> {
    let found = module.ty(ty)?;
    Ok(match found.kind {
        Kind::Number(_) | Kind::Vector(..) => {
            let shape = module.shape(ty, true)?;
            let (element, components) = (shape.element, shape.width);
            let width = if components > 1 { components.to_string() } else { String::new() };
            (Some(ParameterKind::Number { element, components }), format!("{}{width}", element.name()))
        }
        Kind::Struct(_) | Kind::Array(..) => {
            (Some(ParameterKind::Aggregate { size: found.size as usize }), format!("struct {}", module.notes.label(ty)))
        }
        _ => (None, "void".into()),
    })
}

fn parameter(module: &Module, it: &Instruction, name: String) -> Result<Parameter> {
    let (notes, id) = (&module.notes, it.result());
    let (kind, element, type_name) = match module.ty(it.ty())?.kind {
        Kind::Pointer(_, to) if notes.has_attribute(id, Attribute::ByVal) => {
            let (element, type_name) = value_kind(module, to)?;
            (ParameterKind::Aggregate { size: module.ty(to)?.size as usize }, element, type_name)
        }
        Kind::Pointer(class, to) => {
            let space = space(class).filter(|&space| space != AddressSpace::Private);
            let space = space.ok_or_else(|| format!("a kernel's parameter cannot point to {class:?} memory"))?;
            let (element, type_name) = value_kind(module, to)?;
            (ParameterKind::Pointer(space), element, type_name + "*")
        }
        Kind::Image(kind, access) => (ParameterKind::Image(kind, access), None, image_name(kind).into()),
        Kind::Sampler => (ParameterKind::Sampler, None, "sampler_t".into()),
        _ => match value_kind(module, it.ty())? {
            (Some(kind @ ParameterKind::Number { .. }), type_name) => (kind, Some(kind), type_name),
            _ => fail!(
                "a kernel cannot have the parameter `{name}`; a struct must be a pointer with the attribute ByVal"
            ),
        },
    };
    Ok(Parameter {
        name,
        type_name,
        kind,
        element,
        is_const: kind == ParameterKind::Pointer(AddressSpace::Constant) || notes.has_attribute(id, Attribute::NoWrite),
        is_restrict: notes.has_attribute(id, Attribute::NoAlias) || notes.has(id, Decoration::Restrict),
        is_volatile: notes.has(id, Decoration::Volatile),
    })
}

fn image_name(kind: ImageKind) -> &'static str {
    match kind {
        ImageKind::Image1d => "image1d_t",
        ImageKind::Image1dBuffer => "image1d_buffer_t",
        ImageKind::Image1dArray => "image1d_array_t",
        ImageKind::Image2d => "image2d_t",
        ImageKind::Image2dArray => "image2d_array_t",
        ImageKind::Image3d => "image3d_t",
    }
}
