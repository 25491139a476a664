//! The types of the arguments and results of each operation, which the validator checks and the printer shows.

use super::Scalar::{F16, F32, I32, I64, U32, U64};
use super::{
    AddressSpace, AtomicOp, BinaryOp, Collective, Function, GroupScope, Instruction, Module, Op, Operand, Reduction,
    Register, Routine, Scalar, UnaryOp, WorkItemQuery,
};

/// The most components that a vector has, and so the most results of a load or a repack.
pub(super) const MAX_COMPONENTS: usize = 32;

const POINTER: Scalar = U64;

/// What an instruction must read and write.
pub(super) struct Signature {
    pub arguments: Vec<Scalar>,
    pub results: Vec<Scalar>,
}

fn takes(arguments: &[Scalar], results: &[Scalar]) -> Signature {
    Signature { arguments: arguments.to_vec(), results: results.to_vec() }
}

fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}

/// The type of a register. One that does not exist counts as `ulong`, so that broken IR can still be printed.
pub(super) fn register_type(routine: &Routine, register: Register) -> Scalar {
    routine.registers.get(register.index()).copied().unwrap_or(U64)
}

/// The type of an operand in a position that takes any size, such as a condition.
pub(super) fn own_type(routine: &Routine, operand: Option<&Operand>) -> Scalar {
    if let Some(&Operand::Register(register)) = operand { register_type(routine, register) } else { U64 }
}

/// The signature that an instruction must have, or what is wrong with its operation whatever the operands are.
///
/// Where an operation takes a varying number of operands, this gives the allowed number nearest to the instruction's.
pub(super) fn signature(
    module: &Module,
    routine: &Routine,
    instruction: &Instruction,
) -> Result<Signature, &'static str> {
    let Instruction { op, arguments, results, .. } = instruction;
    check_fields(module, op)?;
    let result_types = || results.iter().map(|&result| register_type(routine, result));
    let result = result_types().next().unwrap_or(U64);
    // The arguments that follow a fixed number of others: at least one, and at most `most`.
    let rest = |ty, fixed: usize, most| vec![ty; arguments.len().saturating_sub(fixed).clamp(1, most)];
    let components = results.len().clamp(1, MAX_COMPONENTS);
    Ok(match *op {
        Op::Move => takes(&[result], &[result]),
        Op::Undefined(_) => Signature { arguments: Vec::new(), results: result_types().collect() },
        Op::Padding => takes(&[], &[result]),
        Op::Declare(_) => takes(&[], &[]),
        Op::Unary(_, ty) => takes(&[ty], &[ty]),
        Op::Binary(_, ty) => takes(&[ty, ty], &[ty]),
        Op::Compare(_, ty) => takes(&[ty, ty], &[I32]),
        Op::Select => takes(&[own_type(routine, arguments.first()), result, result], &[result]),
        Op::Convert { from, to, .. } => takes(&[from], &[to]),
        Op::Repack { from, to } => {
            let bytes = (components * to.size()).next_multiple_of(from.size());
            takes(&vec![from; bytes / from.size()], &vec![to; bytes / to.size()])
        }
        Op::Function(function, ty) => of_function(function, ty, arguments.len())?,
        Op::Provided(_) => {
            let results: Vec<_> = result_types().take(MAX_COMPONENTS).collect();
            let operands = arguments.iter().skip(1 + results.len()).map(|operand| own_type(routine, Some(operand)));
            Signature { arguments: [I32].into_iter().chain(results.clone()).chain(operands).collect(), results }
        }
        Op::Offset { index, .. } => takes(&[POINTER, index], &[POINTER]),
        Op::CheckIndex { index, .. } => takes(&[index], &[]),
        Op::Load { element, .. } => takes(&[POINTER], &vec![element; components]),
        Op::Store { element, .. } => takes(&[vec![POINTER], rest(element, 1, usize::MAX)].concat(), &[]),
        Op::Copy { .. } => takes(&[POINTER, POINTER], &[]),
        Op::Zero { .. } => takes(&[POINTER], &[]),
        Op::PointsInto(_) => takes(&[POINTER], &[I32]),
        Op::Atomic(op, ty) => of_atomic(op, ty, arguments.len())?,
        Op::Call(callee) => {
            let callee = module.routines.get(callee.index()).ok_or("the callee does not exist")?;
            let arguments = callee.parameters.iter().map(|&parameter| register_type(callee, parameter)).collect();
            Signature { arguments, results: callee.results.clone() }
        }
        Op::WorkItem(query) => of_query(query),
        Op::Barrier(_) => takes(&[U32], &[]),
        Op::Fence => takes(&[U32, I32, I32], &[]),
        Op::Collective(Collective::Broadcast, scope, ty) => {
            let ids = rest(U64, 1, if scope == GroupScope::SubGroup { 1 } else { 3 });
            takes(&[vec![ty], ids].concat(), &[ty])
        }
        Op::Collective(_, _, ty) => takes(&[ty], &[ty]),
        Op::NonUniform(_, ty) => takes(&[ty, U32][..arguments.len().clamp(1, 2)], &[ty]),
        Op::Shuffle { has_fallbacks } => {
            let values = vec![result; components << u32::from(has_fallbacks)];
            takes(&[vec![I64], values].concat(), &vec![result; components])
        }
        Op::BeginBlock { align } => takes(if align.is_some() { &[POINTER] } else { &[I32, I32] }, &[]),
        Op::AsyncCopy { .. } => takes(&[POINTER, POINTER, U64, U64, U64, U64], &[U64]),
        Op::WaitEvents => takes(&[I32, POINTER], &[]),
        Op::ReadImage { sampled, coordinate, texel } => {
            let objects = if sampled { vec![U64, U32] } else { vec![U64] };
            let coordinates = rest(coordinate, objects.len(), 3);
            takes(&[objects, coordinates].concat(), &[texel; 4])
        }
        Op::WriteImage { texel } => takes(&[vec![U64], rest(I32, 5, 3), vec![texel; 4]].concat(), &[]),
        Op::ReadImageBytes(ty) => takes(&[U64, I32, I32], &[ty]),
        Op::WriteImageBytes(ty) => takes(&[U64, I32, I32, ty], &[]),
        Op::ImageInfo(_) => takes(&[U64], &[I32]),
        Op::Printf(ref printed) => {
            let values = printed.iter().flat_map(|argument| vec![argument.element; argument.components.into()]);
            Signature { arguments: [POINTER].into_iter().chain(values).collect(), results: vec![I32] }
        }
    })
}

/// Checks the types, alignments and variables that an operation itself names.
fn check_fields(module: &Module, op: &Op) -> Result<(), &'static str> {
    use BinaryOp::{Add, Divide, Multiply, Subtract};
    match *op {
        Op::Declare(variable) => {
            let space = module.variables.get(variable.index()).map(|variable| variable.space);
            require(space == Some(AddressSpace::Private), "only a private variable can be declared")
        }
        Op::Binary(Add | Subtract | Multiply | Divide, _) => Ok(()),
        Op::Binary(_, ty)
        | Op::Unary(UnaryOp::Not, ty)
        | Op::Offset { index: ty, .. }
        | Op::CheckIndex { index: ty, .. } => require(!ty.is_float(), "it needs an integer type"),
        Op::Collective(function, _, ty) | Op::NonUniform(function, ty) => {
            let takes_floats = match function {
                Collective::All | Collective::Any => false,
                Collective::Broadcast => true,
                Collective::Reduce(how) | Collective::InclusiveScan(how) | Collective::ExclusiveScan(how) => {
                    !matches!(how, Reduction::And | Reduction::Or | Reduction::Xor)
                }
            };
            require(takes_floats || !ty.is_float(), "it needs an integer type")
        }
        Op::Load { align, .. }
        | Op::Store { align, .. }
        | Op::Copy { align, .. }
        | Op::Zero { align, .. }
        | Op::BeginBlock { align: Some(align) } => {
            require(align.is_power_of_two(), "the alignment is not a power of two")
        }
        Op::AsyncCopy { size } => require(size > 0, "the elements have no size"),
        Op::ReadImage { sampled, coordinate, .. } if coordinate != I32 && !(sampled && coordinate == F32) => {
            Err("coordinates must be int, or float with a sampler")
        }
        Op::ReadImage { texel, .. } | Op::WriteImage { texel } => {
            require(matches!(texel, F32 | F16 | I32 | U32), "a texel must be float, half, int or uint")
        }
        _ => Ok(()),
    }
}

fn of_function(function: Function, ty: Scalar, given: usize) -> Result<Signature, &'static str> {
    use Function::*;
    let is_float = ty.is_float();
    let uniform = |count| takes(&vec![ty; count], &[ty]);
    let (has_type, signature) = match function {
        Min | Max => (true, uniform(2)),
        Clamp => (true, uniform(3)),
        Abs | Clz | Ctz | Popcount => (!is_float, uniform(1)),
        AbsDiff | AddSat | SubSat | Hadd | Rhadd | MulHi | Mul24 | Rotate => (!is_float, uniform(2)),
        MadHi | MadSat | Mad24 => (!is_float, uniform(3)),
        Acos | Acosh | Acospi | Asin | Asinh | Asinpi | Atan | Atanh | Atanpi | Cbrt | Ceil | Cos | Cosh | Cospi
        | Degrees | Erf | Erfc | Exp | Exp2 | Exp10 | Expm1 | Fabs | Floor | Fract | Frexp | Lgamma | Log | Log2
        | Log10 | Log1p | Logb | Modf | Nan | Radians | Rint | Round | Rsqrt | Sign | Sin | Sinh | Sinpi | Sqrt
        | Tan | Tanh | Tanpi | Tgamma | Trunc => (is_float, uniform(1)),
        Atan2 | Atan2pi | Copysign | Fdim | Fmax | Fmin | Fmod | Hypot | Maxmag | Minmag | Nextafter | Pow | Powr
        | Remainder | Step => (is_float, uniform(2)),
        Fma | Mad | Mix | Smoothstep => (is_float, uniform(3)),
        Length | Normalize => (is_float, uniform(given.clamp(1, 4))),
        Ldexp | Pown | Rootn => (is_float, takes(&[ty, I32], &[ty])),
        FrexpExponent | Ilogb | LgammaSign | IsFinite | IsInf | IsNan | IsNormal | Signbit => {
            (is_float, takes(&[ty], &[I32]))
        }
        RemquoQuotient => (is_float, takes(&[ty, ty], &[I32])),
    };
    require(has_type, "the function does not exist for this type").map(|()| signature)
}

fn of_atomic(op: AtomicOp, ty: Scalar, given: usize) -> Result<Signature, &'static str> {
    let (operands, is_arithmetic) = match op {
        AtomicOp::Load => (0, false),
        AtomicOp::Store | AtomicOp::Exchange => (1, false),
        AtomicOp::CompareExchange => (2, false),
        _ => (1, true),
    };
    require(ty.size() >= 4, "an atomic needs a type of 32 or 64 bits")?;
    require(!(is_arithmetic && ty.is_float()), "it needs an integer type")?;
    let order_and_scope = if given > 1 + operands { vec![I32; 2] } else { Vec::new() };
    let results = if op == AtomicOp::Store { Vec::new() } else { vec![ty] };
    Ok(Signature { arguments: [vec![POINTER], vec![ty; operands], order_and_scope].concat(), results })
}

fn of_query(query: WorkItemQuery) -> Signature {
    use WorkItemQuery::*;
    match query {
        GlobalSize | GlobalId | GlobalOffset | LocalSize | EnqueuedLocalSize | LocalId | NumGroups | GroupId => {
            takes(&[U32], &[U64])
        }
        GlobalLinearId | LocalLinearId => takes(&[], &[U64]),
        WorkDim | SubGroupSize | MaxSubGroupSize | NumSubGroups | EnqueuedNumSubGroups | SubGroupId
        | SubGroupLocalId => takes(&[], &[U32]),
    }
}
