//! Pure operations: the checks of their domains, the device's departures from exact results, and the choice between
//! emitting an operation and leaving it to the thread.

use clrig_compiler::ir::Scalar::{F16, F32, F64, I64, U32, U64};
use clrig_compiler::ir::eval::{self, Series};
use clrig_compiler::ir::{BinaryOp, Comparison, Function, Instruction, Op, Rounding, Scalar, UnaryOp};
use clrig_interp::tier::{Departure, Domain, Limit, Substitute, Truncation};

use super::Emitter;
use super::floats::{NOT_AT_MOST, NOT_LESS, predicate, real};
use super::lines::greatest;
use super::value::{Value, Words};
use crate::code::{ZEROS, vex};
use crate::context::{Computation, Request};

impl Emitter<'_> {
    /// Runs a pure instruction. `types` has the type of its first argument and that of its result. Returns the
    /// result, and its [faults](Self::faults).
    pub fn compute(
        &mut self,
        instruction: &Instruction,
        mut arguments: [Value; 4],
        types: [Scalar; 2],
    ) -> (Value, Value) {
        let (mut op, arity) = (instruction.op.clone(), instruction.arguments.len());
        let domain = Domain::of(&op, &instruction.arguments, instruction.rules, self.flat.spells_infinity);
        let domain = domain.map(|domain| self.variant.excused.apply(domain, instruction.span));
        let Departure { substitute, flushed_arguments, finish } =
            Departure::of(&op, arity, instruction.rules, self.arithmetic);
        for argument in &mut arguments[..flushed_arguments] {
            *argument = self.truncate(*argument, Truncation { ty: F32, bits: 0, flushes: true });
        }
        if let Some(Substitute::Fused(ty)) = substitute {
            op = Op::Function(Function::Fma, ty);
        }
        let constants = arguments.map(|argument| argument.constant().unwrap_or(0));
        let folded = arguments.iter().all(|argument| argument.constant().is_some()).then(|| eval::fold(&op, constants));
        let result = match (substitute, folded.flatten()) {
            (None | Some(Substitute::Fused(_)), Some(bits)) => {
                self.fault_if(u64::from(domain.is_some_and(|domain| !domain.holds(constants, bits))).into());
                bits.into()
            }
            _ => {
                let result = match substitute {
                    Some(Substitute::ByReciprocal) => self.by_reciprocal(arguments[0], arguments[1]),
                    _ => self.operate(&op, &arguments[..arity], types, domain.and_then(|domain| domain.limit())),
                };
                domain.into_iter().for_each(|domain| self.require_domain(domain, arguments, result));
                result
            }
        };
        let result = finish.map_or(result, |truncation| self.truncate(result, truncation));
        (result, std::mem::replace(&mut self.faults, 0.into()))
    }

    /// Deals with the lanes in which the operation is outside its domain, where a value of at most 32 bits is not 0.
    pub fn fault_if(&mut self, is_faulty: Value) {
        if self.variant.carries_undefined {
            self.faults = self.wrapping(BinaryOp::Or, U32, self.faults, is_faulty);
        } else {
            self.give_up_if(is_faulty);
        }
    }

    /// Applies an operator to integers, which wrap.
    pub fn wrapping(&mut self, op: BinaryOp, ty: Scalar, x: Value, y: Value) -> Value {
        match (x.constant(), y.constant()) {
            (Some(x), Some(y)) => eval::binary(op, ty, x, y).into(),
            _ => self.integer(op, ty, x, y, false),
        }
    }

    pub fn compare(&mut self, comparison: Comparison, ty: Scalar, x: Value, y: Value) -> Value {
        match (x.constant(), y.constant()) {
            (Some(x), Some(y)) => u64::from(eval::compare(comparison, ty, x, y)).into(),
            _ => self.operate(&Op::Compare(comparison, ty), &[x, y], [ty, U32], None),
        }
    }

    /// Converts as a cast does, and saturates a floating value that does not fit an integer.
    pub fn convert(&mut self, x: Value, from: Scalar, to: Scalar) -> Value {
        let rounding = Rounding::default_for(to);
        match x.constant() {
            Some(bits) => eval::convert(bits, from, to, false, rounding).into(),
            None => self.operate(&Op::Convert { from, to, saturate: false, rounding }, &[x], [from, to], None),
        }
    }

    /// Gives an operation's result. Of the limits on its domain, it checks those on overflow and on conversion.
    fn operate(&mut self, op: &Op, given: &[Value], [first, result]: [Scalar; 2], limit: Option<Limit>) -> Value {
        let arguments @ [x, y, z, _] = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.into()));
        let emitted = match *op {
            Op::Select => Some(self.select((x, first.size() == 8), result, y, z)),
            Op::Offset { index, scale } => {
                let wide = self.convert(y, index, I64);
                let distance = self.wrapping(BinaryOp::Multiply, U64, wide, scale.cast_unsigned().into());
                Some(self.wrapping(BinaryOp::Add, U64, x, distance))
            }
            Op::Unary(UnaryOp::Negate, ty) if ty.is_float() => {
                Some(self.float([vex::XOR; 2], ty, &[x, (1 << (ty.bits() - 1)).into()]))
            }
            Op::Unary(UnaryOp::Negate, ty) => Some(self.integer(BinaryOp::Subtract, ty, 0.into(), x, limit.is_some())),
            Op::Unary(UnaryOp::Not, ty) => {
                Some(self.wrapping(BinaryOp::Xor, ty.integer_like(false), x, ty.mask().into()))
            }
            Op::Binary(operator, ty) => Some(self.binary(operator, ty, x, y, limit)),
            Op::Compare(comparison, ty) if ty.is_float() => {
                let [x, y] = [x, y].map(|value| self.in_work_type(value, ty));
                Some(self.compare_floats(predicate(comparison), work_type(ty), x, y))
            }
            Op::Compare(comparison, ty) => Some(self.compare_integers(comparison, ty, x, y)),
            Op::Convert { from, to, rounding, .. } if to.is_float() => self.convert_to_float(x, from, to, rounding),
            Op::Convert { from, to, rounding, .. } if from.is_float() => {
                Some(self.convert_to_integer(x, from, to, rounding, limit.is_some()))
            }
            Op::Convert { from, to, saturate: true, .. } => Some(self.saturate(x, from, to)),
            Op::Convert { from, to, .. } => Some(self.resize(x, from, to)),
            Op::Function(function, F16) => self.half_function(function, arguments),
            Op::Function(function, ty) if ty.is_float() => self.float_function(function, ty, arguments),
            Op::Function(function, ty) => self.integer_function(function, ty, arguments),
            _ => None,
        };
        emitted.unwrap_or_else(|| {
            let (computation, ty) = match *op {
                Op::Function(function, ty) => match (Series::of(function, ty), eval::function(function, ty)) {
                    (Some(series), general) => (Computation::Series(ty, series, general), ty),
                    (None, general) => (Computation::Function(general, given.len()), ty),
                },
                Op::Convert { from, .. } => (Computation::Other(op.clone(), 1), from),
                _ => (Computation::Other(op.clone(), given.len()), first),
            };
            let takes_int = matches!(op, Op::Function(Function::Ldexp | Function::Pown | Function::Rootn, _));
            let typed =
                given.iter().enumerate().map(|(index, &value)| (value, if takes_int && index == 1 { U32 } else { ty }));
            self.request(computation, &typed.collect::<Vec<_>>(), result)
        })
    }

    fn in_work_type(&mut self, x: Value, ty: Scalar) -> Value {
        if ty == F16 { self.convert(x, F16, F32) } else { x }
    }

    fn binary(&mut self, op: BinaryOp, ty: Scalar, x: Value, y: Value, limit: Option<Limit>) -> Value {
        let floating = match op {
            _ if !ty.is_float() => {
                let y = if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) { self.divisor(ty, x, y) } else { y };
                return self.integer(
                    op,
                    ty,
                    x,
                    y,
                    matches!(limit, Some(Limit::Sum | Limit::Difference | Limit::Product)),
                );
            }
            BinaryOp::Add => vex::FLOAT_ADD,
            BinaryOp::Subtract => vex::FLOAT_SUBTRACT,
            BinaryOp::Multiply => vex::FLOAT_MULTIPLY,
            BinaryOp::Divide => vex::FLOAT_DIVIDE,
            _ => return self.wrapping(op, ty.integer_like(false), x, y),
        };
        let arguments = [x, y].map(|value| self.in_work_type(value, ty));
        let result = self.float(floating, work_type(ty), &arguments);
        if ty == F16 { self.convert(result, F32, F16) } else { result }
    }

    /// Checks a divisor, and returns one that is not 0 in any running lane.
    fn divisor(&mut self, ty: Scalar, x: Value, y: Value) -> Value {
        let is_zero = self.compare(Comparison::Equal, ty, y, 0.into());
        self.fault_if(is_zero);
        let is_minus_one = self.compare(Comparison::Equal, ty.integer_like(false), y, ty.mask().into());
        if ty.is_signed() && is_minus_one.constant() != Some(0) {
            let is_least = self.compare(Comparison::Equal, ty.integer_like(false), x, (greatest(ty) + 1).into());
            let overflows = self.wrapping(BinaryOp::And, U32, is_minus_one, is_least);
            self.fault_if(overflows);
        }
        if self.variant.carries_undefined { self.select((is_zero, false), ty, 1.into(), y) } else { y }
    }

    /// Computes the functions of `half` that give the same when they are computed in `float`.
    fn half_function(&mut self, function: Function, arguments: [Value; 4]) -> Option<Value> {
        use Function::{
            Ceil, Clamp, Fabs, Floor, Fmax, Fmin, IsFinite, IsInf, IsNan, Max, Min, Rint, Round, Sqrt, Trunc,
        };
        let [x, y, z, _] = arguments;
        let singles = arguments.map(|argument| self.convert(argument, F16, F32));
        match function {
            Function::Mad => {
                let product = self.binary(BinaryOp::Multiply, F16, x, y, None);
                Some(self.binary(BinaryOp::Add, F16, product, z, None))
            }
            Fabs => Some(self.magnitude(x, F16)),
            IsNan | IsInf | IsFinite => self.float_function(function, F32, singles),
            Min | Max | Fmin | Fmax | Clamp | Floor | Ceil | Trunc | Rint | Round | Sqrt => {
                let single = self.float_function(function, F32, singles)?;
                Some(self.convert(single, F32, F16))
            }
            _ => None,
        }
    }

    /// Has the thread compute a result of this type from typed arguments.
    pub fn request(&mut self, computation: Computation, arguments: &[(Value, Scalar)], ty: Scalar) -> Value {
        for (index, &(value, ty)) in arguments.iter().enumerate() {
            self.pass(2 * index, value, ty.size() == 8);
        }
        self.call(Request::Compute(computation));
        let (low, high) = (self.exchanged(0), if ty.size() == 8 { self.exchanged(1) } else { ZEROS });
        let result = Value::Words(Words { high, ..Words::narrow(low, ty.mask(), false) });
        // Only the running lanes have results.
        if self.teams.width == 1 { Value::Line(self.line_of_first(result)) } else { result }
    }

    /// Finds the lanes whose arguments may be outside a domain, in the ways that [`Self::operate`] has not checked.
    fn require_domain(&mut self, domain: Domain, arguments: [Value; 4], result: Value) {
        let (ty, work) = (domain.ty, work_type(domain.ty));
        let [x, y, z, w] = arguments;
        if !ty.is_float() {
            let mut faults = Vec::new();
            match domain.limit() {
                Some(Limit::Clamp) => faults.push(self.compare(Comparison::Greater, ty, y, z)),
                Some(Limit::Factors24) => {
                    faults.extend([x, y].into_iter().filter(|factor| factor.bound() >> 23 != 0).map(|factor| {
                        let raised =
                            self.wrapping(BinaryOp::Add, U32, factor, (u64::from(ty.is_signed()) << 23).into());
                        self.compare(Comparison::GreaterOrEqual, U32, raised, (1 << 24).into())
                    }))
                }
                _ => {}
            }
            return faults.into_iter().for_each(|fault| self.fault_if(fault));
        }
        let [x, y, z, w, result] = [x, y, z, w, result].map(|value| self.in_work_type(value, ty));
        let largest = if ty == F64 { f64::MAX } else { f32::MAX.into() };
        let taken = if domain.takes_infinities() { f64::INFINITY } else { largest };
        let typed = [x, y, z, w].into_iter().take(if domain.takes_finite { domain.typed.into() } else { 0 });
        let mut bounded: Vec<_> =
            typed.map(|value| (value, taken)).chain(domain.gives_finite.then_some((result, largest))).collect();
        let (zero, less) = (real(0.0, work), predicate(Comparison::Less));
        let mut faults = Vec::new();
        match domain.limit() {
            Some(Limit::Clamp) => faults.push((less, z, y)),
            Some(Limit::Smoothstep) => faults.extend([(NOT_LESS, x, y), (NOT_AT_MOST, z, z)]),
            Some(Limit::Mix) => faults.extend([(less, z, zero), (NOT_AT_MOST, z, real(1.0, work))]),
            Some(Limit::Extremum) => bounded.extend([(x, taken), (y, taken)]),
            Some(Limit::Angle) => bounded.push((x, 65536.0)),
            Some(Limit::Normalize) => bounded.extend([x, y, z, w].map(|component| (component, 1e18))),
            Some(Limit::Power { needs_positive, needs_non_zero }) => {
                let either = self.float([vex::OR; 2], work, &[x, y]);
                faults.extend(needs_positive.then_some((less, x, zero)));
                faults.extend(needs_non_zero.then_some((predicate(Comparison::Equal), either, zero)));
            }
            _ => {}
        }
        for (value, limit) in bounded {
            let is_within = |bits| clrig_compiler::ir::float_value(bits, work).abs() <= limit;
            if !value.constant().is_some_and(is_within) {
                let is_beyond = self.is_beyond(value, work, limit);
                self.fault_if(is_beyond);
            }
        }
        for (predicate, first, second) in faults {
            let fault = self.compare_floats(predicate, work, first, second);
            self.fault_if(fault);
        }
    }

    fn truncate(&mut self, x: Value, Truncation { ty, bits, flushes }: Truncation) -> Value {
        let is_subnormal = |bits: u64| ty == F32 && f32::from_bits(bits as u32).is_subnormal();
        if x.constant().is_some_and(|constant| bits == 0 && !is_subnormal(constant)) {
            return x;
        }
        let kept = if bits == 0 { x } else { self.keep_bits(x, ty, u64::MAX << bits) };
        if !flushes || ty == F64 {
            return kept;
        }
        let (magnitude, sign) = (self.magnitude(x, F32), self.keep_bits(x, F32, 1 << 31));
        let is_tiny =
            self.compare_floats(predicate(Comparison::Less), F32, magnitude, real(f32::MIN_POSITIVE.into(), F32));
        self.select((is_tiny, false), F32, sign, kept)
    }

    fn by_reciprocal(&mut self, x: Value, y: Value) -> Value {
        let reciprocal = self.float(vex::FLOAT_DIVIDE, F32, &[real(1.0, F32), y]);
        let (product, exact) =
            (self.float(vex::FLOAT_MULTIPLY, F32, &[x, reciprocal]), self.float(vex::FLOAT_DIVIDE, F32, &[x, y]));
        let mut result = product;
        for value in [reciprocal, product] {
            let magnitude = self.magnitude(value, F32);
            for (predicate, limit) in [(predicate(Comparison::Less), f32::MIN_POSITIVE), (NOT_AT_MOST, f32::MAX)] {
                let is_outside = self.compare_floats(predicate, F32, magnitude, real(limit.into(), F32));
                result = self.select((is_outside, false), F32, exact, result);
            }
        }
        result
    }
}

/// Returns the type in which a floating type is computed.
fn work_type(ty: Scalar) -> Scalar {
    if ty == F16 { F32 } else { ty }
}
