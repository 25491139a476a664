//! Builds the body of one routine. Every front end uses it to make registers, blocks and instructions.

use smallvec::SmallVec;

use super::{
    Access, BinaryOp, Block, BlockId, Cast, Comparison, Exit, Function, Instruction, Op, Operand, Proviso, Register,
    Rounding, Rules, Scalar, eval,
};
use crate::source::Span;

/// A name for a block that may not have begun yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub u32);

/// A routine's body in the making. Instructions go into the *open* block, until an exit ends that block.
pub struct Builder {
    /// The source that the next instructions are blamed on.
    pub span: Span,
    /// What is known of the accesses that the next instructions make.
    pub access: Access,
    /// The rules of the pure operations that come next.
    pub rules: Rules,
    /// Whether `float` arithmetic gives zero for a subnormal result.
    pub flushes_denormals: bool,
    /// Whether a product and its sum become one operation.
    pub contracts: bool,
    registers: Vec<Scalar>,
    /// The blocks that have ended. Until [`finish`](Self::finish), their exits hold the numbers of labels, not of
    /// blocks.
    blocks: Vec<Block>,
    /// For each label, the block that starts there.
    labels: Vec<BlockId>,
    /// The instructions of the open block. They are moved out when it ends, so that the block has no spare capacity.
    instructions: Vec<Instruction>,
    /// Whether a block has begun and not ended.
    is_open: bool,
}

/// A label in the form that an [`Exit`] holds. [`Builder::finish`] replaces it with the label's block.
pub fn target(label: Label) -> BlockId {
    BlockId(label.0)
}

impl Builder {
    /// Starts a routine. The caller has already given out the first `labels` labels itself.
    pub fn new(labels: u32, span: Span) -> Self {
        let labels = vec![BlockId(0); labels as usize];
        Self {
            span,
            access: Access::default(),
            rules: Rules::default(),
            flushes_denormals: false,
            contracts: false,
            registers: Vec::with_capacity(32),
            blocks: Vec::new(),
            labels,
            instructions: Vec::new(),
            is_open: true,
        }
    }

    /// Whether control can reach the next instruction by falling through from the last one.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Where the next instruction will be.
    pub fn point(&self) -> super::Point {
        (self.blocks.len(), self.instructions.len())
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(BlockId(0));
        Label(self.labels.len() as u32 - 1)
    }

    /// Begins a block at this label. If a block is open, it falls into the new one.
    pub fn place(&mut self, label: Label) {
        self.jump(label, Span::default());
        self.labels[label.0 as usize] = BlockId(self.blocks.len() as u32);
        self.is_open = true;
    }

    /// Ends the open block with a jump. It does nothing if no block is open.
    pub fn jump(&mut self, label: Label, span: Span) {
        if self.is_open {
            self.end(Exit::Jump(target(label)), span);
        }
    }

    pub fn end(&mut self, exit: Exit, span: Span) {
        self.blocks.push(Block { instructions: self.instructions.drain(..).collect(), exit, span });
        self.is_open = false;
    }

    /// Gives the types of the registers, and the blocks with their labels resolved.
    pub fn finish(mut self) -> (Vec<Scalar>, Vec<Block>) {
        let resolve = |id: &mut BlockId| *id = self.labels[id.index()];
        for block in &mut self.blocks {
            match &mut block.exit {
                Exit::Jump(next) => resolve(next),
                Exit::Branch { then, otherwise, .. } => {
                    resolve(then);
                    resolve(otherwise);
                }
                Exit::Switch { cases, default, .. } => {
                    for (_, next) in cases {
                        resolve(next);
                    }
                    resolve(default);
                }
                Exit::Return(_) => {}
            }
        }
        (self.registers, self.blocks)
    }

    pub fn new_registers(&mut self, element: Scalar, count: usize) -> Vec<Register> {
        let first = self.registers.len();
        self.registers.resize(first + count, element);
        (first..first + count).map(|index| Register(index as u32)).collect()
    }

    /// Adds an operation that writes these registers. If no block is open, it opens one that no jump leads to.
    pub fn emit_into(&mut self, op: Op, arguments: &[Operand], results: &[Register]) {
        self.instructions.push(Instruction {
            op,
            arguments: SmallVec::from_slice(arguments),
            results: SmallVec::from_slice(results),
            span: self.span,
            access: self.access,
            rules: self.rules,
        });
        self.is_open = true;
    }

    /// Adds an operation that has no result.
    pub fn effect(&mut self, op: Op, arguments: &[Operand]) {
        self.emit_into(op, arguments, &[]);
    }

    /// Adds an operation that has `count` results of one type, and gives them in new registers.
    pub fn emit_many(&mut self, op: Op, arguments: &[Operand], element: Scalar, count: usize) -> Vec<Operand> {
        let results = self.new_registers(element, count);
        self.emit_into(op, arguments, &results);
        results.into_iter().map(Operand::Register).collect()
    }

    /// Adds an operation that has one result, and gives it in a new register.
    pub fn emit(&mut self, op: Op, arguments: &[Operand], element: Scalar) -> Operand {
        let is_arithmetic =
            matches!(op, Op::Binary(_, Scalar::F32) | Op::Function(Function::Mad | Function::Fma, Scalar::F32));
        let result = Register(self.registers.len() as u32);
        self.registers.push(element);
        self.emit_into(op, arguments, &[result]);
        let result = Operand::Register(result);
        if is_arithmetic && self.flushes_denormals { self.flushed(result) } else { result }
    }

    /// Flushes a subnormal `float` to zero: if the bits of its exponent are all zero, only its sign is kept.
    fn flushed(&mut self, value: Operand) -> Operand {
        let [exponent, sign] = [f32::INFINITY, -0.0]
            .map(|mask| self.binary(BinaryOp::And, Scalar::U32, value, Operand::Constant(mask.to_bits().into())));
        self.select(exponent, value, sign, Scalar::F32)
    }

    /// Emits a pure operation, or gives its value if the arguments are constants.
    pub fn folded(&mut self, op: Op, arguments: &[Operand], result: Scalar) -> Operand {
        if let (Op::Select, &[Operand::Constant(condition), x, y]) = (&op, arguments) {
            return if condition != 0 { x } else { y };
        }
        let mut bits = [0; 4];
        for (bits, argument) in bits.iter_mut().zip(arguments) {
            let Operand::Constant(constant) = *argument else { return self.emit(op, arguments, result) };
            *bits = constant;
        }
        eval::fold(&op, bits).map_or_else(|| self.emit(op, arguments, result), Operand::Constant)
    }

    /// Gives the values, which are undefined unless the proviso `holds`. A finding quotes the `operands`.
    pub fn provided(
        &mut self,
        proviso: Proviso,
        holds: Operand,
        operands: &[Operand],
        values: Vec<Operand>,
        element: Scalar,
    ) -> Vec<Operand> {
        if matches!(holds, Operand::Constant(1..)) {
            return values;
        }
        self.emit_many(Op::Provided(proviso), &[&[holds], &values[..], operands].concat(), element, values.len())
    }

    pub fn move_into(&mut self, registers: &[Register], values: &[Operand]) {
        for (&register, &value) in registers.iter().zip(values) {
            self.emit_into(Op::Move, &[value], &[register]);
        }
    }

    /// Copies values to new registers, so that a later write to their own registers does not change them.
    pub fn snapshot(&mut self, values: &[Operand], element: Scalar) -> Vec<Operand> {
        values.iter().map(|&value| self.emit(Op::Move, &[value], element)).collect()
    }

    pub fn binary(&mut self, op: BinaryOp, element: Scalar, x: Operand, y: Operand) -> Operand {
        self.emit(Op::Binary(op, element), &[x, y], element)
    }

    /// Computes `x * y + z`.
    pub fn multiply_add(&mut self, element: Scalar, [x, y, z]: [Operand; 3]) -> Operand {
        if self.contracts {
            return self.emit(Op::Function(Function::Mad, element), &[x, y, z], element);
        }
        let product = self.binary(BinaryOp::Multiply, element, x, y);
        self.binary(BinaryOp::Add, element, product, z)
    }

    pub fn compare(&mut self, comparison: Comparison, element: Scalar, x: Operand, y: Operand) -> Operand {
        self.emit(Op::Compare(comparison, element), &[x, y], Scalar::I32)
    }

    pub fn select(&mut self, condition: Operand, x: Operand, y: Operand, element: Scalar) -> Operand {
        self.emit(Op::Select, &[condition, x, y], element)
    }

    /// Turns `int`s that are 1 or 0 into the result of a comparison in OpenCL C, in which a vector has -1 for true.
    pub fn truth(&mut self, flags: Vec<Operand>, element: Scalar) -> Vec<Operand> {
        if flags.len() == 1 {
            return flags;
        }
        let (holds, fails) = (Operand::Constant(element.mask()), Operand::Constant(0));
        flags.into_iter().map(|flag| self.select(flag, holds, fails, element)).collect()
    }

    /// Converts a number as a cast of C does.
    pub fn convert(&mut self, value: Operand, from: Scalar, to: Scalar) -> Operand {
        if from == to || (from.size() == to.size() && !from.is_float() && !to.is_float()) {
            return value;
        }
        self.emit(Op::Convert { from, to, saturate: false, rounding: Rounding::default_for(to) }, &[value], to)
    }

    /// Moves a pointer by `index * scale` bytes.
    pub fn offset(&mut self, pointer: Operand, index: Operand, index_type: Scalar, scale: i64) -> Operand {
        if index == Operand::Constant(0) {
            return pointer;
        }
        self.emit(Op::Offset { index: index_type, scale }, &[pointer, index], Scalar::U64)
    }

    /// Passes a pointer through a move that stands for a cast.
    pub fn cast(&mut self, pointer: Operand, cast: Cast) -> Operand {
        self.access.cast = Some(cast);
        let result = self.emit(Op::Move, &[pointer], Scalar::U64);
        self.access.cast = None;
        result
    }

    pub fn offset_bytes(&mut self, pointer: Operand, bytes: u64) -> Operand {
        self.offset(pointer, Operand::Constant(bytes), Scalar::U64, 1)
    }

    pub fn load(&mut self, pointer: Operand, element: Scalar, count: usize, align: u32) -> Vec<Operand> {
        self.emit_many(Op::Load { element, align }, &[pointer], element, count)
    }

    pub fn store(&mut self, pointer: Operand, values: &[Operand], element: Scalar, align: u32) {
        self.effect(Op::Store { element, align }, &[&[pointer], values].concat());
    }
}
