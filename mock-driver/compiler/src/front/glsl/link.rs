//! Links a shader, by making a kernel of its `main`. The resources that the host gives, such as buffers and images,
//! become the kernel's parameters, and are passed on to each function that needs them.

use super::error::{Result, bail, ensure};
use super::interface::{BlockKind, CounterBuffer, Input, Interface, UniformType, Unit};
use super::limits::{Limits, OPERATIONS, RESOURCES};
use super::program::{Program, Resource};
use super::reflect::{Reflection, first_bytes};
use crate::front::common::stack;
use crate::front::common::token::Names;
use crate::ir::{AddressSpace, ImageAccess, Kernel, Module, Op, Operand, Parameter, ParameterKind, Register, Scalar};
use crate::source::{SourceMap, Span};
use std::collections::BTreeSet;

/// Links a program, which must have no recursion. The caller still has to give the module its sources.
pub fn link(mut program: Program, names: &Names, limits: &Limits) -> Result<(Module, Interface)> {
    let nowhere = Span::default();
    let Some(main) = program.main else { bail!(nowhere, "the shader has no 'void main()'") };
    let Some(local_size) = program.local_size else {
        bail!(nowhere, "the shader needs a local size, as in 'layout(local_size_x = 64) in;'");
    };
    if let Some(routine) = program.routines.iter().find(|routine| routine.blocks.is_empty()) {
        bail!(routine.span, "'{}' is called but never defined", routine.name);
    }
    check_sizes(&program, limits)?;
    let mut forwarding = Forwarding { is_done: vec![false; program.routines.len()], program: &mut program, work: 0 };
    forwarding.pass_on(main.index())?;
    let reached = forwarding.is_done.clone();
    (0..reached.len()).try_for_each(|routine| forwarding.pass_on(routine))?;

    let needs = || program.needs.iter().zip(&reached).filter_map(|(needs, is_reached)| is_reached.then_some(needs));
    let active: BTreeSet<_> = needs().flat_map(|needs| needs.uniforms.iter().copied()).collect();
    let mut reflection = Reflection::new(names);
    let uniforms =
        reflection.uniforms(&program, &active, needs().any(|it| it.picks_level), limits.uniform_locations)?;
    let mut interface =
        Interface { local_size, uniforms, uniform_bytes: first_bytes(&program), ..Interface::default() };
    let resources: Vec<_> = program.needs[main.index()].resources.keys().copied().collect();
    let mut parameters = Vec::new();
    for &resource in &resources {
        let input = add_input(resource, &resources, &program, &mut reflection, &mut interface)?;
        parameters.push(parameter(input, &interface));
        interface.inputs.push(input);
    }

    let Program { mut routines, variables, prologue, .. } = program;
    routines[main.index()].blocks[0].instructions.splice(..0, prologue);
    let kernel = Kernel {
        name: "main".into(),
        routine: main,
        parameters,
        required_group_size: Some(local_size.map(|size| size as usize)),
        sub_group_size: None,
        attributes: String::new(),
        uniform_groups: true,
    };
    let (kernels, sources) = (vec![kernel], SourceMap::default());
    Ok((Module { routines, variables, kernels, sources, is_shader: true, ..Module::default() }, interface))
}

fn check_sizes(program: &Program, limits: &Limits) -> Result<()> {
    let (mut bytes, most) = (0, limits.shared_bytes);
    for variable in program.variables.iter().filter(|variable| variable.space == AddressSpace::Local) {
        bytes += variable.size;
        ensure!(bytes <= most.into(), variable.span, "the shared variables exceed the device's limit of {most} bytes");
    }
    let resources: BTreeSet<_> = program.needs.iter().flat_map(|needs| needs.resources.keys()).collect();
    ensure!(resources.len() <= RESOURCES, Span::default(), "the shader exceeds the limit of {RESOURCES} resources");
    Ok(())
}

/// The pass that hands resources from each routine to those that it calls.
struct Forwarding<'a> {
    program: &'a mut Program,
    is_done: Vec<bool>,
    work: usize,
}

impl Forwarding<'_> {
    /// Gives a routine, and all that it calls, a parameter for each resource that it or a callee needs.
    fn pass_on(&mut self, caller: usize) -> Result<()> {
        if std::mem::replace(&mut self.is_done[caller], true) {
            return Ok(());
        }
        let mut blocks = std::mem::take(&mut self.program.routines[caller].blocks);
        for call in blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            let Op::Call(callee) = call.op else { continue };
            stack::deeper(|| self.pass_on(callee.index()))?;
            let needed: Vec<_> = self.program.needs[callee.index()].resources.keys().copied().collect();
            self.work += needed.len();
            ensure!(self.work <= OPERATIONS, call.span, "the shader exceeds the limit of {OPERATIONS} operations");
            call.arguments
                .extend(needed.into_iter().map(|resource| Operand::Register(self.register(caller, resource))));
        }
        let routine = &mut self.program.routines[caller];
        routine.blocks = blocks;
        routine.parameters.extend(self.program.needs[caller].resources.values());
        Ok(())
    }

    fn register(&mut self, routine: usize, resource: Resource) -> Register {
        let registers = &mut self.program.routines[routine].registers;
        *self.program.needs[routine].resources.entry(resource).or_insert_with(|| {
            registers.push(resource.scalar());
            Register(registers.len() as u32 - 1)
        })
    }
}

/// Adds a resource to the interface, and returns the input that stands for it. Blocks sort first in `all`, so a block's
/// position there is also its index in the interface.
fn add_input(
    resource: Resource,
    all: &[Resource],
    program: &Program,
    reflection: &mut Reflection<'_>,
    interface: &mut Interface,
) -> Result<Input> {
    Ok(match resource {
        Resource::Uniforms => Input::Uniforms,
        Resource::Block(block, element) => {
            interface.blocks.push(reflection.block(&program.blocks[block], element)?);
            Input::Block(interface.blocks.len() - 1)
        }
        Resource::BlockSize(block, element) => {
            Input::BlockSize(all.partition_point(|&other| other < Resource::Block(block, element)))
        }
        Resource::Counters(binding) => {
            interface.counter_buffers.push(CounterBuffer { binding, size: program.counter_bytes[&binding] });
            Input::Counters(interface.counter_buffers.len() - 1)
        }
        Resource::Image(offset) | Resource::Texture(offset) | Resource::SamplerState(offset) => {
            match (resource, uniform_at(interface, Unit(offset)).1) {
                (_, UniformType::Image(image)) => Input::Image(Unit(offset), image),
                (Resource::Texture(_), UniformType::Sampler(sampler)) => Input::Texture(Unit(offset), sampler),
                (_, UniformType::Sampler(sampler)) => Input::SamplerState(Unit(offset), sampler),
                (_, UniformType::Number(_)) => unreachable!("only images and samplers have units"),
            }
        }
    })
}

/// Returns the name and the type of the image or sampler that has this unit.
fn uniform_at(interface: &Interface, Unit(offset): Unit) -> (String, UniformType) {
    let uniform = &interface.uniforms[interface.uniforms.partition_point(|uniform| uniform.offset <= offset) - 1];
    let subscript = uniform.array_size.map_or(String::new(), |_| format!("[{}]", (offset - uniform.offset) / 4));
    (uniform.name.clone() + &subscript, uniform.ty)
}

fn parameter(input: Input, interface: &Interface) -> Parameter {
    let word = ParameterKind::Number { element: Scalar::U32, components: 1 };
    let (name, kind) = match input {
        Input::Uniforms => ("uniforms".into(), ParameterKind::Aggregate { size: interface.uniform_bytes.len() }),
        Input::Block(index) => {
            let block = &interface.blocks[index];
            let space = if block.kind == BlockKind::Storage { AddressSpace::Global } else { AddressSpace::Constant };
            (block.name.clone(), ParameterKind::Pointer(space))
        }
        Input::BlockSize(index) => (interface.blocks[index].name.clone(), word),
        Input::Counters(index) => {
            let name = format!("atomic counters at binding {}", interface.counter_buffers[index].binding);
            (name, ParameterKind::Pointer(AddressSpace::Global))
        }
        Input::Image(unit, image) => {
            (uniform_at(interface, unit).0, ParameterKind::Image(image.shape.kind(), image.access))
        }
        Input::Texture(unit, sampler) => {
            (uniform_at(interface, unit).0, ParameterKind::Image(sampler.shape.kind(), ImageAccess::ReadOnly))
        }
        Input::SamplerState(unit, _) => (uniform_at(interface, unit).0, word),
    };
    let is_const = matches!(input, Input::Block(index) if !interface.blocks[index].writable);
    Parameter { name, type_name: String::new(), kind, element: None, is_const, is_restrict: false, is_volatile: false }
}
