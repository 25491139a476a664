//! Works out an `OpSpecConstantOp`, by lowering its operation as a function would and then running the IR.

use clrig_compiler::ir::{BinaryOp, Exit, Op, Operand, Scalar, eval};
use clrig_compiler::source::Span;
use rspirv::dr::Instruction;

use super::Lowering;
use crate::Result;
use crate::module::{Leaf, Module};
use crate::parse::Operands;

/// Gives the scalars of the value that an instruction outside all functions has.
pub fn evaluate(module: &Module, it: &Instruction) -> Result<Vec<Leaf>> {
    let mut no_variables = Vec::new();
    let mut lowering = Lowering::new(module, &mut no_variables, Span::default());
    lowering
        .instruction(it, &[Lowering::arithmetic, Lowering::composite, Lowering::conversion, Lowering::access_chain])?;
    let results = lowering.value(it.result())?;
    lowering.code.end(Exit::Return(Vec::new()), Span::default());
    let (types, blocks) = lowering.code.finish();

    let mut registers = vec![Leaf::Undefined; types.len()];
    let read = |registers: &[Leaf], operand: &Operand| match *operand {
        Operand::Register(register) => registers[register.index()],
        Operand::Constant(bits) => Leaf::Bits(bits),
        Operand::Address(variable) => Leaf::Address(variable, 0),
    };
    for instruction in &blocks[0].instructions {
        let arguments = Vec::from_iter(instruction.arguments.iter().map(|operand| read(&registers, operand)));
        for (position, result) in instruction.results.iter().enumerate() {
            registers[result.index()] = run(&instruction.op, &arguments, position)?;
        }
    }
    let fitted = |(operand, element): (_, Scalar)| match read(&registers, operand) {
        Leaf::Bits(bits) => Leaf::Bits(bits & element.mask()),
        other => other,
    };
    Ok(results.iter().zip(module.registers(it.ty())?).map(fitted).collect())
}

/// Gives the result of an operation that has this position among its results.
fn run(op: &Op, arguments: &[Leaf], position: usize) -> Result<Leaf> {
    use Leaf::{Address, Bits, Undefined};
    let moved = |pointer, bytes: u64| match pointer {
        Address(variable, offset) => Address(variable, offset.wrapping_add(bytes)),
        Bits(bits) => Bits(bits.wrapping_add(bytes)),
        Undefined => Undefined,
    };
    let bits = arguments.iter().map(|&leaf| if let Bits(bits) = leaf { Some(bits) } else { None });
    Ok(match (op, arguments, bits.collect::<Option<Vec<_>>>()) {
        (Op::Move, &[value], _) | (Op::Provided(_), &[Bits(1..), value, ..], _) => value,
        (Op::Provided(_), ..) => Undefined,
        (Op::Select, &[Bits(condition), x, y], _) => [y, x][usize::from(condition != 0)],
        (&Op::Offset { index, scale }, &[pointer, Bits(count)], _) => {
            moved(pointer, (index.integer(count) as i64).wrapping_mul(scale) as u64)
        }
        (Op::Binary(BinaryOp::Add, _), &[pointer @ Address(..), Bits(bytes)], _) => moved(pointer, bytes),
        (Op::Binary(BinaryOp::Subtract, _), &[pointer @ Address(..), Bits(bytes)], _) => {
            moved(pointer, bytes.wrapping_neg())
        }
        _ if arguments.is_empty() || arguments.contains(&Undefined) => Undefined,
        (Op::Repack { from, to }, _, Some(bits)) => {
            let bytes = bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(from.size()));
            let part = Vec::from_iter(bytes.skip(position * to.size()).take(to.size()));
            Bits(part.into_iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(byte)))
        }
        // What cannot be folded is a division by zero.
        (Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Convert { .. } | Op::Function(..), _, Some(bits)) => {
            eval::fold(op, std::array::from_fn(|index| bits.get(index).copied().unwrap_or(0))).map_or(Undefined, Bits)
        }
        _ => fail!("the simulator cannot work out this constant, since it depends on where a variable lies"),
    })
}
