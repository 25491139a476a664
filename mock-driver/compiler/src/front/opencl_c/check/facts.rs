//! Keeps what is known about each expression as it was written, once it has been checked.
//!
//! The typed tree has lost the parentheses, the literals and the way in which a constant was made. Warnings and the
//! rules on constant expressions depend on those, so they look at the syntax, and ask here for its types and values.
//! Each fact is made from those of the operands, so nothing here recurses.

use super::lint::sequence::Uses;
use super::{Checker, Entity, Meaning, Syntax, Value};
use crate::front::common::arena::Id;
use crate::front::common::operator::Operator;
use crate::front::opencl_c::ast::{ExpressionKind as Form, Subject, UnaryOperator};
use crate::front::opencl_c::fold::constant_address;
use crate::front::opencl_c::tree::{LvalueKind, Variable};
use crate::front::opencl_c::types::{Enumeration, Qualified, Type};
use crate::ir::float_value;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// How far clang takes an expression for a constant, from the most to the least. The checker folds more than clang
/// does, and so needs this to refuse what clang refuses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constness {
    /// An integer constant expression as C defines it, which may also name a `const` integer. The length of an array
    /// must be one.
    Integer,
    /// Something that clang can fold, such as arithmetic on floats or addresses. It may initialise constant memory.
    Folded,
    /// Anything else, such as an element of a constant array, a component of a vector or a call of `as_float`.
    Opaque,
}

#[derive(Clone, Copy)]
pub struct Fact {
    pub meaning: Meaning,
    /// The constness of the value, or for an lvalue that of its address.
    constness: Constness,
    pub uses: Uses,
}

pub struct Facts {
    of_syntax: Vec<Option<Fact>>,
    /// For each value, the outermost expression that it is the value of.
    origins: Vec<Option<Syntax>>,
    /// The constness of each read-only variable's initialiser.
    of_variables: FxHashMap<Id<Variable>, Constness>,
    /// The variables that the current statement names. A variable's position here is its bit in [`Uses`].
    pub named: Vec<Id<Variable>>,
}

impl Facts {
    pub fn new(expressions: usize) -> Self {
        let of_syntax = vec![None; expressions];
        Self { of_syntax, origins: Vec::new(), of_variables: FxHashMap::default(), named: Vec::new() }
    }

    pub fn begin_statement(&mut self) {
        self.named.clear();
    }

    pub fn note_origin(&mut self, value: Value, syntax: Syntax) {
        if self.origins.len() <= value.index() {
            self.origins.resize(2 * value.index() + 1, None);
        }
        self.origins[value.index()] = Some(syntax);
    }

    pub fn origin(&self, value: Value) -> Option<Syntax> {
        *self.origins.get(value.index())?
    }
}

impl<'a> Checker<'a> {
    pub fn form(&self, syntax: Syntax) -> &'a Form {
        &self.unparenthesized(syntax).kind
    }

    /// What is known about an expression, unless it had an error.
    pub fn fact(&self, syntax: Syntax) -> Option<Fact> {
        self.facts.of_syntax[self.innermost(syntax).index()]
    }

    /// The type of an expression before it is read or converted.
    pub fn written_type(&self, syntax: Syntax) -> Option<Qualified> {
        Some(match self.fact(syntax)?.meaning {
            Meaning::Value(value) => self.type_of(value).into(),
            Meaning::Lvalue(lvalue) => self.program.lvalues[lvalue].ty,
        })
    }

    /// The same as [`written_type`](Self::written_type), without qualifiers, and `void` after an error.
    pub fn plain_type(&self, syntax: Syntax) -> Type {
        self.written_type(syntax).map_or(Type::Void, |ty| ty.ty)
    }

    /// The variable that an expression names, if it is only a name.
    pub fn named_variable(&self, syntax: Syntax) -> Option<Id<Variable>> {
        let (Form::Name(_), Meaning::Lvalue(lvalue)) = (self.form(syntax), self.fact(syntax)?.meaning) else {
            return None;
        };
        if let LvalueKind::Variable(variable) = self.program.lvalues[lvalue].kind { Some(variable) } else { None }
    }

    /// The enum of a variable, a member or an enumerator.
    pub fn enumeration_of(&self, syntax: Syntax) -> Option<Id<Enumeration>> {
        if let Form::Name(name) = *self.form(syntax)
            && let Some(Entity::Enumerator(_, id)) = self.ordinary.get(name)
        {
            return Some(id);
        }
        self.written_type(syntax).filter(|ty| ty.ty.is_integer())?.qualifiers.enumeration
    }

    /// The bits of a scalar or a pointer whose value clang knows.
    pub fn known_bits(&self, syntax: Syntax) -> Option<u64> {
        let bits = match self.fact(syntax)?.meaning {
            Meaning::Value(value) => self.program.constant(value)?,
            Meaning::Lvalue(_) => self.program.variables[self.named_variable(syntax)?].constant.as_deref()?,
        };
        (bits.len() == 1 && self.constness(syntax) != Constness::Opaque).then(|| bits[0])
    }

    pub fn known_integer(&self, syntax: Syntax) -> Option<i128> {
        let bits = self.known_bits(syntax)?;
        Some(self.plain_type(syntax)).filter(|ty| ty.is_integer()).map(|ty| ty.element().integer(bits))
    }

    /// The value of an integer constant expression.
    pub fn strict_integer(&self, syntax: Syntax) -> Option<i128> {
        self.known_integer(syntax).filter(|_| self.constness(syntax) == Constness::Integer)
    }

    /// The constness of an expression's value.
    pub fn constness(&self, syntax: Syntax) -> Constness {
        let Some(Fact { meaning, constness, .. }) = self.fact(syntax) else { return Constness::Folded };
        let (Meaning::Lvalue(lvalue), ty) = (meaning, self.plain_type(syntax)) else { return constness };
        match *self.form(syntax) {
            _ if matches!(ty, Type::Array(_)) => constness,
            Form::Cast(..) => constness,
            Form::Subscript(base, _) if matches!(self.form(base), Form::String(_)) => constness,
            Form::Unary(UnaryOperator::Dereference, _) => match constant_address(self.program, lvalue) {
                Some((Some(id), 0)) if self.program.variables[id].ty.ty == ty && !ty.is_aggregate() => constness,
                _ => Constness::Opaque,
            },
            _ if ty == Type::Sampler => Constness::Opaque,
            _ => {
                let variable = self.named_variable(syntax).filter(|_| !ty.is_aggregate());
                variable.and_then(|id| self.facts.of_variables.get(&id).copied()).unwrap_or(Constness::Opaque)
            }
        }
    }

    /// Records how constant a read-only variable is, which its initialiser decides.
    pub fn note_initializer(&mut self, variable: Id<Variable>, mut syntax: Syntax) {
        while let Form::List(items) = self.form(syntax)
            && let [only] = &items[..]
        {
            syntax = only.value;
        }
        let least =
            if self.program.variables[variable].ty.ty.is_integer() { Constness::Integer } else { Constness::Folded };
        self.facts.of_variables.insert(variable, self.constness(syntax).max(least));
    }

    /// Records an expression that has been checked, which is not in parentheses.
    pub fn note_expression(&mut self, syntax: Syntax, meaning: Meaning) {
        let operands = self.operands(syntax);
        let mut constness = self.constness_from(syntax, meaning, &operands);
        if !matches!(meaning, Meaning::Value(value) if self.type_of(value).is_integer()) {
            constness = constness.max(Constness::Folded);
        }
        let uses = self.uses_from(syntax, &operands);
        self.facts.of_syntax[syntax.index()] = Some(Fact { meaning, constness, uses });
    }

    /// The operands that an expression may evaluate.
    fn operands(&self, syntax: Syntax) -> SmallVec<[Syntax; 4]> {
        match *self.form(syntax) {
            Form::Binary { left, right, .. } | Form::Subscript(left, right) => smallvec![left, right],
            Form::Assign { target, value, .. } => smallvec![target, value],
            Form::Conditional { condition, then, otherwise } => {
                [Some(condition), then, Some(otherwise)].into_iter().flatten().collect()
            }
            // The parts of a vector literal are not checked as one expression.
            Form::Cast(_, operand) if self.fact(operand).is_none() => match self.form(operand) {
                Form::Comma(parts) => parts[..].into(),
                _ => SmallVec::new(),
            },
            Form::Unary(_, operand)
            | Form::Step { operand, .. }
            | Form::Cast(_, operand)
            | Form::Member { base: operand, .. } => {
                smallvec![operand]
            }
            Form::Comma(ref parts) => parts[..].into(),
            Form::Call(_, ref arguments) => arguments
                .iter()
                .filter_map(|argument| if let Subject::Expression(value) = *argument { Some(value) } else { None })
                .collect(),
            _ => SmallVec::new(),
        }
    }

    /// Whether a floating literal is too large for the integer that it has been cast to.
    fn overflows(&self, literal: Syntax, cast: Meaning) -> bool {
        let (Meaning::Value(cast), from) = (cast, self.plain_type(literal).element()) else { return false };
        let value = self.known_bits(literal).filter(|_| from.is_float() && self.type_of(cast) != Type::Bool);
        let value = value.map(|bits| float_value(bits, from) as i128);
        value.is_some_and(|value| Some(value) != self.program.integer(cast))
    }

    fn constness_from(&self, syntax: Syntax, meaning: Meaning, operands: &[Syntax]) -> Constness {
        let worst = || operands.iter().map(|&operand| self.constness(operand)).max().unwrap_or(Constness::Integer);
        let is_constant = matches!(meaning, Meaning::Value(value) if self.program.constant(value).is_some());
        let of_address = |operand| self.fact(operand).map_or(Constness::Opaque, |fact| fact.constness);
        match *self.form(syntax) {
            Form::Member { base, .. } | Form::Subscript(base, _) if self.plain_type(base).is_vector() => {
                Constness::Opaque
            }
            Form::Unary(UnaryOperator::AddressOf, base) | Form::Member { base, is_arrow: false, .. } => {
                of_address(base)
            }
            Form::Cast(_, operand) if matches!(self.form(operand), Form::Number(_)) => {
                if self.overflows(operand, meaning) { Constness::Folded } else { Constness::Integer }
            }
            Form::Comma(_) => worst().max(Constness::Folded),
            // An operand that is not evaluated need not be foldable.
            Form::Binary { operator: operator @ (Operator::And | Operator::Or), left, .. }
                if self.known_bits(left).is_some_and(|bits| (bits != 0) == (operator == Operator::Or)) =>
            {
                worst().min(Constness::Folded).max(self.constness(left))
            }
            Form::Conditional { condition, then, otherwise } if self.known_bits(condition).is_some() => {
                let chosen = if self.known_bits(condition) == Some(0) { otherwise } else { then.unwrap_or(condition) };
                worst().min(Constness::Folded).max(self.constness(chosen))
            }
            Form::Call(callee, _) => match *self.form(callee) {
                Form::Name(name)
                    if is_constant
                        && self.names.text(name).strip_prefix("__builtin_").is_some_and(|rest| rest != "astype") =>
                {
                    Constness::Integer
                }
                _ => Constness::Opaque,
            },
            Form::Assign { .. } | Form::Step { .. } | Form::Block(_) => Constness::Opaque,
            _ => worst(),
        }
    }
}
