//! The IR as text, for people to read. Nothing parses it, and its form may change in any release.
//!
//! `@0` is a variable, `#0` a routine, `b0` a block and `r0` a register. An instruction is written as
//! `results = operation arguments`, and a line that starts with `;` says which source line the next ones come from.

use std::fmt::{self, Debug, Formatter};

use super::signature::{own_type, register_type, signature};
use super::{
    Exit, Instruction, Kernel, Module, Op, Operand, Parameter, ParameterKind, Register, Rounding, Routine, Scalar,
    Variable, float_value,
};
use crate::source::Span;
use crate::text;

/// How many of a variable's initial bytes go on one line.
const BYTES_PER_LINE: usize = 32;

/// Writes out a module. It need not be valid, so that one that [`validate`](fn@super::validate) rejects can be read.
pub fn print(module: &Module) -> String {
    let text = fmt::from_fn(|out| {
        for (index, variable) in module.variables.iter().enumerate() {
            write_variable(out, index, variable)?;
        }
        for kernel in &module.kernels {
            write_kernel(out, kernel)?;
        }
        for (index, routine) in module.routines.iter().enumerate() {
            RoutinePrinter { out, module, routine, line: None }.write(index)?;
        }
        Ok(())
    });
    text::readable(&text.to_string()).into_owned()
}

/// The name of a variant in lower case, so that `Reduce(Add)` is `reduce.add` and `GlobalId` is `global_id`.
fn word(variant: impl Debug) -> String {
    let mut word = String::new();
    for character in format!("{variant:?}").replace('(', ".").replace(')', "").chars() {
        if character.is_ascii_uppercase() && word.ends_with(|last: char| last.is_ascii_alphanumeric()) {
            word.push('_');
        }
        word.push(character.to_ascii_lowercase());
    }
    word
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn vector(element: Scalar, components: u8) -> String {
    if components == 1 { element.name().into() } else { format!("{}{components}", element.name()) }
}

fn write_variable(out: &mut Formatter, index: usize, variable: &Variable) -> fmt::Result {
    writeln!(out, "variable @{index} {:?}: {}, {} bytes", variable.name, word(variable.space), variable.size)?;
    for bytes in variable.bytes.chunks(BYTES_PER_LINE) {
        write!(out, "   ")?;
        for byte in bytes {
            write!(out, " {byte:02x}")?;
        }
        writeln!(out)?;
    }
    for (offset, target) in &variable.relocations {
        writeln!(out, "    at offset {offset}, add @{}", target.0)?;
    }
    Ok(())
}

fn write_kernel(out: &mut Formatter, kernel: &Kernel) -> fmt::Result {
    let parameter = |Parameter { name, kind, .. }: &Parameter| match *kind {
        ParameterKind::Number { element, components } => format!("{name}: {}", vector(element, components)),
        ParameterKind::Aggregate { size } => format!("{name}: {size} bytes"),
        ParameterKind::Pointer(space) => format!("{name}: {} pointer", word(space)),
        ParameterKind::Image(kind, access) => format!("{name}: {} {}", word(access), word(kind)),
        ParameterKind::Sampler => format!("{name}: sampler"),
    };
    write!(
        out,
        "kernel {}({}) runs #{}",
        kernel.name,
        list(kernel.parameters.iter().map(parameter)),
        kernel.routine.0
    )?;
    if let Some([x, y, z]) = kernel.required_group_size {
        write!(out, " in work-groups of {x} x {y} x {z}")?;
    }
    writeln!(out)
}

fn operation(module: &Module, op: &Op) -> String {
    match *op {
        Op::Undefined(ref name) => format!("undefined {name:?}"),
        Op::Declare(variable) => format!("declare @{}", variable.0),
        Op::Unary(op, ty) => format!("{}.{}", word(op), ty.name()),
        Op::Binary(op, ty) => format!("{}.{}", word(op), ty.name()),
        Op::Compare(comparison, ty) => format!("{}.{}", word(comparison), ty.name()),
        Op::Convert { from, to, saturate, rounding } => {
            let saturation = if saturate { ".saturate" } else { "" };
            let rounding =
                if rounding == Rounding::default_for(to) { String::new() } else { format!(".{}", word(rounding)) };
            format!("convert.{}.to.{}{saturation}{rounding}", from.name(), to.name())
        }
        Op::Repack { from, to } => format!("repack.{}.to.{}", from.name(), to.name()),
        Op::Function(function, ty) => format!("{}.{}", word(function), ty.name()),
        Op::Offset { index, scale } => format!("offset.{}(scale {scale})", index.name()),
        Op::CheckIndex { index, length } => format!("check_index.{}(length {length})", index.name()),
        Op::Load { element, align } => format!("load.{}(align {align})", element.name()),
        Op::Store { element, align } => format!("store.{}(align {align})", element.name()),
        Op::Copy { size, align, .. } => format!("copy(size {size}, align {align})"),
        Op::Zero { size, align } => format!("zero(size {size}, align {align})"),
        Op::Atomic(op, ty) => format!("atomic.{}.{}", word(op), ty.name()),
        Op::Call(callee) => {
            format!("call #{} {}", callee.0, module.routines.get(callee.index()).map_or("?", |callee| &callee.name))
        }
        Op::Collective(collective, scope, ty) => format!("{}.{}.{}", word(scope), word(collective), ty.name()),
        Op::NonUniform(collective, ty) => format!("non_uniform.{}.{}", word(collective), ty.name()),
        Op::Shuffle { has_fallbacks } => if has_fallbacks { "shuffle_or" } else { "shuffle" }.into(),
        Op::BeginBlock { align: Some(align) } => format!("begin_block(align {align})"),
        Op::BeginBlock { align: None } => "begin_block".into(),
        Op::ReadImageBytes(ty) => format!("read_image_bytes.{}", ty.name()),
        Op::WriteImageBytes(ty) => format!("write_image_bytes.{}", ty.name()),
        Op::AsyncCopy { size } => format!("async_copy(size {size})"),
        Op::ReadImage { sampled, coordinate, texel } => {
            format!("{}_image.{}.at.{}", if sampled { "sample" } else { "read" }, texel.name(), coordinate.name())
        }
        Op::WriteImage { texel } => format!("write_image.{}", texel.name()),
        Op::Printf(ref arguments) => {
            format!("printf({})", list(arguments.iter().map(|argument| vector(argument.element, argument.components))))
        }
        Op::Move
        | Op::Padding
        | Op::Select
        | Op::Provided(_)
        | Op::PointsInto(_)
        | Op::WorkItem(_)
        | Op::Barrier(_)
        | Op::Fence
        | Op::WaitEvents
        | Op::ImageInfo(_) => word(op),
    }
}

/// An operand. A constant is shown as a number of the type that is expected, or as bits if no number would be exact.
fn operand(operand: Operand, expected: Option<Scalar>) -> String {
    match (operand, expected) {
        (Operand::Register(register), _) => format!("r{}", register.0),
        (Operand::Address(variable), _) => format!("@{}", variable.0),
        (Operand::Constant(bits), Some(ty))
            if bits <= ty.mask() && !(ty.is_float() && float_value(bits, ty).is_nan()) =>
        {
            match ty {
                Scalar::F16 | Scalar::F32 => format!("{:?}", float_value(bits, ty) as f32),
                Scalar::F64 => format!("{:?}", float_value(bits, ty)),
                _ => ty.integer(bits).to_string(),
            }
        }
        (Operand::Constant(bits), _) => format!("{bits:#x}"),
    }
}

/// A list of operands with a space before it, or nothing if there are none.
fn operands(operands: &[Operand], types: &[Scalar]) -> String {
    let shown = list(operands.iter().enumerate().map(|(index, &value)| operand(value, types.get(index).copied())));
    if shown.is_empty() { shown } else { format!(" {shown}") }
}

struct RoutinePrinter<'a, 'f> {
    out: &'a mut Formatter<'f>,
    module: &'a Module,
    routine: &'a Routine,
    /// The file and line that were named last.
    line: Option<(&'a str, u32)>,
}

impl RoutinePrinter<'_, '_> {
    fn write(mut self, index: usize) -> fmt::Result {
        let Routine { name, parameters, results, blocks, .. } = self.routine;
        write!(self.out, "\nroutine #{index} {name}({})", self.registers(parameters))?;
        if !results.is_empty() {
            write!(self.out, " -> {}", list(results.iter().map(|ty| ty.name().into())))?;
        }
        writeln!(self.out)?;
        for (at, block) in blocks.iter().enumerate() {
            writeln!(self.out, "b{at}:")?;
            for instruction in &block.instructions {
                self.write_line(instruction.span, self.instruction(instruction))?;
            }
            self.write_line(block.span, self.exit(&block.exit))?;
        }
        Ok(())
    }

    fn write_line(&mut self, span: Span, text: String) -> fmt::Result {
        if let Some((file, line)) = self.module.sources.line(span).filter(|&line| Some(line) != self.line) {
            self.line = Some((file, line));
            writeln!(self.out, "    ; {file}:{line}")?;
        }
        writeln!(self.out, "    {text}")
    }

    fn registers(&self, registers: &[Register]) -> String {
        list(
            registers
                .iter()
                .map(|&register| format!("r{}: {}", register.0, register_type(self.routine, register).name())),
        )
    }

    fn instruction(&self, instruction: &Instruction) -> String {
        let Instruction { op, arguments, results, .. } = instruction;
        let types = signature(self.module, self.routine, instruction).map(|signature| signature.arguments);
        let computed = operation(self.module, op) + &operands(arguments, &types.unwrap_or_default());
        if results.is_empty() { computed } else { format!("{} = {computed}", self.registers(results)) }
    }

    fn exit(&self, exit: &Exit) -> String {
        let tested = Some(own_type(self.routine, exit.operands().first()));
        match exit {
            Exit::Jump(next) => format!("jump b{}", next.0),
            Exit::Branch { condition, then, otherwise } => {
                format!("branch {} ? b{} : b{}", operand(*condition, tested), then.0, otherwise.0)
            }
            Exit::Switch { value, cases, default } => {
                let cases = cases
                    .iter()
                    .map(|&(case, next)| format!("{}: b{}", operand(Operand::Constant(case), tested), next.0));
                format!(
                    "switch {} [{}]",
                    operand(*value, tested),
                    list(cases.chain([format!("default: b{}", default.0)]))
                )
            }
            Exit::Return(values) => format!("return{}", operands(values, &self.routine.results)),
        }
    }
}
