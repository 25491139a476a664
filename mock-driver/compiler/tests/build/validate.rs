//! The validator rejects each kind of broken IR. Every other test shows that it accepts what the front ends make.

use clrig_compiler::ir::Operand::{Address, Constant};
use clrig_compiler::ir::Scalar::{F32, F64, I16, I32, U8, U64};
use clrig_compiler::ir::{
    self, AddressSpace, AtomicOp, BinaryOp, Block, BlockId, Collective, Exit, Function, GroupScope, Instruction,
    Module, Op, Operand, ParameterKind, PrintfArgument, Register, RoutineId, UnaryOp, VariableId, WorkItemQuery,
};
use clrig_compiler::source::Span;

use crate::build;

/// The kernel's parameters, which are its first registers.
const POINTER: Register = Register(0);
const INT: Register = Register(1);
const FLOAT: Register = Register(2);
const P: Operand = Operand::Register(POINTER);
const N: Operand = Operand::Register(INT);
const X: Operand = Operand::Register(FLOAT);

/// Routine 0 is the kernel and routine 1 is `twice`. Variable 0 is `own`, 1 is `first` and 2 is `table`.
fn module() -> Module {
    let source = "
        constant int table[2] = {1, 2};
        constant int *constant first = table;
        static int twice(int n) { return n + n; }
        kernel void k(global int *p, int n, float x) { int own[2]; own[n] = *first; *p = twice(own[n]); }";
    let module = build(source).module.unwrap();
    assert_eq!(Vec::from_iter(module.variables.iter().map(|variable| &variable.name)), ["own", "first", "table"]);
    assert_eq!(ir::validate(&module), Ok(()));
    module
}

#[track_caller]
fn assert_rejects(problem: &str, damage: impl FnOnce(&mut Module)) {
    let mut module = module();
    damage(&mut module);
    let text = ir::print(&module);
    let error = ir::validate(&module).expect_err(&text).to_string();
    assert!(error.contains(problem), "expected {problem:?}, got {error:?}\n{text}");
}

fn instruction(op: Op, arguments: &[Operand], results: &[Register]) -> Instruction {
    let (span, access, rules) = Default::default();
    Instruction { op, arguments: arguments.into(), results: results.into(), span, access, rules }
}

#[track_caller]
fn assert_rejects_instruction(problem: &str, op: Op, arguments: &[Operand], results: &[Register]) {
    assert_rejects(problem, |module| {
        module.routines[0].blocks[0].instructions.insert(0, instruction(op, arguments, results));
    });
}

#[track_caller]
fn assert_rejects_exit(problem: &str, exit: Exit) {
    assert_rejects(problem, |module| module.routines[0].blocks[0].exit = exit);
}

#[test]
fn an_error_says_where_and_what() {
    let message =
        "invalid IR in routine 'k': b0, instruction 0, Move: argument 0: r0 has the size of ulong, not of int";
    assert_rejects_instruction(message, Op::Move, &[P], &[INT]);
}

#[test]
fn every_index_must_be_in_range() {
    assert_rejects_instruction("r99 does not exist", Op::Move, &[Operand::Register(Register(99))], &[INT]);
    assert_rejects_instruction("r99 does not exist", Op::Move, &[N], &[Register(99)]);
    assert_rejects_instruction("@3 does not exist", Op::Move, &[Address(VariableId(3))], &[POINTER]);
    assert_rejects_instruction("only a private variable", Op::Declare(VariableId(3)), &[], &[]);
    assert_rejects_instruction("the callee does not exist", Op::Call(RoutineId(2)), &[], &[]);
    assert_rejects_exit("b1 does not exist", Exit::Jump(BlockId(1)));
    let condition = Operand::Register(Register(99));
    assert_rejects_exit("r99 does not exist", Exit::Branch { condition, then: BlockId(0), otherwise: BlockId(0) });
    assert_rejects("r99 does not exist", |module| module.routines[0].parameters[0] = Register(99));
    assert_rejects("its routine does not exist", |module| module.kernels[0].routine = RoutineId(2));
}

#[test]
fn operands_must_have_the_number_and_size_that_the_operation_expects() {
    let add = || Op::Binary(BinaryOp::Add, I32);
    assert_rejects_instruction("arguments is 1, not 2", add(), &[N], &[INT]);
    assert_rejects_instruction("results is 0, not 1", add(), &[N, N], &[]);
    assert_rejects_instruction("argument 1: r0 has the size of ulong", add(), &[N, P], &[INT]);
    assert_rejects_instruction("result 0: r0 has the size of ulong", add(), &[N, N], &[POINTER]);
    assert_rejects_instruction("0x100000000 does not fit in int", add(), &[N, Constant(1 << 32)], &[INT]);
    assert_rejects_instruction("an address does not fit in int", add(), &[N, Address(VariableId(0))], &[INT]);
    assert_rejects_instruction("argument 2", Op::Select, &[P, N, P], &[INT]);
    assert_rejects_instruction("arguments is 1, not 2", Op::Repack { from: I32, to: U64 }, &[N], &[POINTER]);
    assert_rejects_instruction("results is 1, not 2", Op::Repack { from: U64, to: I32 }, &[P], &[INT]);
    assert_rejects_instruction("arguments is 2, not 3", Op::Function(Function::Fma, F32), &[X, X], &[FLOAT]);
    assert_rejects_instruction("arguments is 5, not 4", Op::Function(Function::Length, F32), &[X; 5], &[FLOAT]);
    assert_rejects_instruction("argument 1", Op::Function(Function::Ldexp, F64), &[P, P], &[POINTER]);
    assert_rejects_instruction("arguments is 0, not 1", Op::WorkItem(WorkItemQuery::GlobalId), &[], &[POINTER]);
    assert_rejects_instruction("arguments is 3, not 4", Op::Atomic(AtomicOp::Add, I32), &[P, N, N], &[INT]);
    let broadcast = Op::Collective(Collective::Broadcast, GroupScope::WorkGroup, I32);
    assert_rejects_instruction("arguments is 1, not 2", broadcast, &[N], &[INT]);
    assert_rejects_instruction("arguments is 5, not 6", Op::WriteImage { texel: F32 }, &[P, X, X, X, X], &[]);
    let printf = Op::Printf([PrintfArgument { element: I32, components: 2 }].into());
    assert_rejects_instruction("arguments is 2, not 3", printf, &[P, N], &[INT]);
}

#[test]
fn a_load_has_one_to_32_distinct_results() {
    let load = || Op::Load { element: I32, align: 4 };
    assert_rejects_instruction("results is 0, not 1", load(), &[P], &[]);
    assert_rejects_instruction("results is 33, not 32", load(), &[P], &[INT; 33]);
    assert_rejects_instruction("r1 is more than one result", load(), &[P], &[INT, FLOAT, INT]);
}

#[test]
fn an_operation_must_exist_for_its_type() {
    let read = |sampled, coordinate, texel| Op::ReadImage { sampled, coordinate, texel };
    for (problem, op) in [
        ("needs an integer type", Op::Binary(BinaryOp::Remainder, F32)),
        ("needs an integer type", Op::Unary(UnaryOp::Not, F32)),
        ("needs an integer type", Op::Offset { index: F32, scale: 4 }),
        ("needs an integer type", Op::Atomic(AtomicOp::Add, F32)),
        ("32 or 64 bits", Op::Atomic(AtomicOp::Exchange, I16)),
        ("does not exist for this type", Op::Function(Function::Sin, I32)),
        ("does not exist for this type", Op::Function(Function::Clz, F32)),
        ("not a power of two", Op::Store { element: I32, align: 0 }),
        ("not a power of two", Op::Copy { size: 12, align: 12, members: 0 }),
        ("have no size", Op::AsyncCopy { size: 0 }),
        ("coordinates must be", read(false, F32, F32)),
        ("a texel must be", read(true, F32, U8)),
        ("only a private variable", Op::Declare(VariableId(2))),
    ] {
        assert_rejects_instruction(problem, op, &[], &[]);
    }
}

#[test]
fn blocks_and_their_exits_must_be_whole() {
    let switch = |cases: &[u64]| {
        let cases = cases.iter().map(|&case| (case, BlockId(0))).collect();
        Exit::Switch { value: N, cases, default: BlockId(0) }
    };
    assert_rejects("it has no blocks", |module| module.routines[1].blocks.clear());
    assert_rejects_exit("the case 7 stands twice", switch(&[7, 1, 7]));
    assert_rejects_exit("does not fit in int", switch(&[u64::MAX]));
    assert_rejects_exit("results is 1, not 0", Exit::Return(vec![N]));
    assert_rejects("does not fit in int", |module| {
        module.routines[1].blocks[0].exit = Exit::Return(vec![Constant(u64::MAX)]);
    });
}

/// Makes the kernel a diamond: block 0 branches to blocks 1 and 2, and both go to block 3, which reads 100 registers.
/// Each side writes them all, except that block 2 leaves out the one that is given.
fn diamond(module: &mut Module, left_out: Option<u32>) {
    let routine = &mut module.routines[0];
    routine.registers.truncate(3);
    routine.registers.resize(103, I32);
    let all = || (3..103).map(Register);
    let write = |register| instruction(Op::Move, &[N], &[register]);
    let read = |register| instruction(Op::Move, &[Operand::Register(register)], &[INT]);
    let block = |instructions, exit| Block { instructions, exit, span: Span::default() };
    routine.blocks = vec![
        block(Vec::new(), Exit::Branch { condition: N, then: BlockId(1), otherwise: BlockId(2) }),
        block(all().map(write).collect(), Exit::Jump(BlockId(3))),
        block(all().filter(|register| Some(register.0) != left_out).map(write).collect(), Exit::Jump(BlockId(3))),
        block(all().map(read).collect(), Exit::Jump(BlockId(0))),
    ];
}

#[test]
fn a_register_must_be_written_on_every_path_before_it_is_read() {
    let mut whole = module();
    diamond(&mut whole, None);
    assert_eq!(ir::validate(&whole), Ok(()));
    for register in [3, 66, 67, 102] {
        assert_rejects(&format!("b3 may read r{register} before"), |module| diamond(module, Some(register)));
    }
    assert_rejects("b1 may read r3 before", |module| {
        diamond(module, None);
        module.routines[0].blocks[1].instructions[0].arguments[0] = Operand::Register(Register(3));
    });
    assert_rejects("r1 is more than one parameter", |module| module.routines[0].parameters[2] = INT);
}

#[test]
fn a_call_must_match_its_callee_and_not_recurse() {
    let twice = || Op::Call(RoutineId(1));
    assert_rejects_instruction("arguments is 0, not 1", twice(), &[], &[INT]);
    assert_rejects_instruction("argument 0", twice(), &[P], &[INT]);
    assert_rejects_instruction("results is 0, not 1", twice(), &[N], &[]);
    assert_rejects_instruction("'k' calls itself", Op::Call(RoutineId(0)), &[P, N, X], &[]);
    assert_rejects("calls itself", |module| {
        module.routines[1].blocks[0].instructions.push(instruction(Op::Call(RoutineId(0)), &[Constant(0); 3], &[]));
    });
    assert_rejects("maximum of 1024", |module| {
        let link = module.routines[1].clone();
        for callee in 2..1025 {
            let call = instruction(Op::Call(RoutineId(callee)), &[Constant(0)], &[Register(0)]);
            module.routines.last_mut().unwrap().blocks[0].instructions.push(call);
            module.routines.push(link.clone());
        }
    });
}

#[test]
fn a_kernel_must_match_its_routine() {
    let with_kind = |kind| move |module: &mut Module| module.kernels[0].parameters[1].kind = kind;
    assert_rejects("its routine has results", |module| module.kernels[0].routine = RoutineId(1));
    assert_rejects("has a zero", |module| module.kernels[0].required_group_size = Some([4, 0, 1]));
    assert_rejects("parameters is 3, not 4", with_kind(ParameterKind::Number { element: I32, components: 2 }));
    assert_rejects("'n' has 0 components", with_kind(ParameterKind::Number { element: I32, components: 0 }));
    assert_rejects("parameter 1: r1 has the size of int", with_kind(ParameterKind::Pointer(AddressSpace::Global)));
    assert_rejects("'n' points to private memory", with_kind(ParameterKind::Pointer(AddressSpace::Private)));
}

#[test]
fn initial_bytes_must_fit_a_variable_that_can_have_them() {
    assert_rejects("@0: only a global or constant", |module| module.variables[0].bytes = vec![1]);
    assert_rejects("@2: 9 initial bytes do not fit", |module| module.variables[2].bytes = vec![1; 9]);
    assert_rejects("lies outside", |module| module.variables[1].relocations[0].0 = 1);
    assert_rejects("lies outside", |module| module.variables[1].relocations[0].0 = u64::MAX);
    for target in [0, 3] {
        assert_rejects("is not to a global", |module| module.variables[1].relocations[0].1 = VariableId(target));
    }
}
