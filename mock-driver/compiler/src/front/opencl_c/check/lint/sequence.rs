//! Warns if an expression changes a variable, and also reads or changes it with no sequence point in between.

use crate::front::common::operator::Operator;
use crate::front::opencl_c::ast::{ExpressionKind as Form, UnaryOperator};
use crate::front::opencl_c::check::{Checker, Syntax};
use crate::warning::Warning;

/// What an expression does to the variables that it names. Each set has a bit for each of the first variables that the
/// statement names, and any others are not followed.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    reads: u32,
    writes: u32,
    /// The writes that may still be to come when the expression's value is known.
    pending: u32,
    /// Whether the expression assigns to anything at all.
    pub stores: bool,
}

impl Checker<'_> {
    /// Works out the uses of an expression from those of its operands, and warns of any two that clash.
    pub fn uses_from(&mut self, syntax: Syntax, operands: &[Syntax]) -> Uses {
        let form = self.form(syntax);
        let is_sequenced = matches!(
            form,
            Form::Comma(_) | Form::Conditional { .. } | Form::Binary { operator: Operator::And | Operator::Or, .. }
        );
        let is_store = matches!(form, Form::Assign { .. } | Form::Step { .. });
        let reads_first = !is_store
            && !matches!(form, Form::Unary(UnaryOperator::AddressOf, _) | Form::Member { is_arrow: false, .. });
        let (mut all, mut target, mut clashes) = (Uses { stores: is_store, ..Uses::default() }, 0, 0);
        for (index, &operand) in operands.iter().enumerate() {
            let (mut uses, bit) = (self.fact(operand).map(|fact| fact.uses).unwrap_or_default(), self.bit_of(operand));
            match index {
                0 if is_store => target = bit,
                0 if !reads_first => {}
                _ => uses.reads |= bit,
            }
            if !is_sequenced {
                clashes |= all.writes & (uses.reads | uses.writes) | uses.writes & all.reads;
            } else if index == 1 || matches!(form, Form::Comma(_)) {
                all.pending = 0;
            }
            all = Uses {
                reads: all.reads | uses.reads,
                writes: all.writes | uses.writes,
                pending: all.pending | uses.pending,
                stores: all.stores || uses.stores,
            };
        }
        clashes |= target & if matches!(form, Form::Assign { op: None, .. }) { all.pending } else { all.writes };
        if let Some(&variable) = self.facts.named.get(clashes.trailing_zeros() as usize) {
            let name = self.program.variables[variable].name.map_or("", |name| self.names.text(name));
            self.warn_if_reached(
                Warning::Unsequenced,
                self.place(syntax),
                format!("unsequenced modification and access to '{name}'"),
            );
        }
        let pending = if matches!(form, Form::Call(..)) { 0 } else { all.pending | target };
        Uses { writes: all.writes | target, pending, ..all }
    }

    /// The bit of the variable that an expression names, or 0 if it is not followed.
    fn bit_of(&mut self, syntax: Syntax) -> u32 {
        let Some(variable) = self.named_variable(syntax) else { return 0 };
        let named = &mut self.facts.named;
        if named.len() < u32::BITS as usize && !named.contains(&variable) {
            named.push(variable);
        }
        named.iter().position(|&other| other == variable).map_or(0, |position| 1 << position)
    }
}
