//! Collects the body of a function while it is being checked: its statements so far, and where its jumps lead.

use super::{Checker, Syntax};
use crate::front::common::arena::Id;
use crate::front::common::token::Symbol;
use crate::front::opencl_c::ast::Name;
use crate::front::opencl_c::tree::{Body, Function, Statement, Variable};
use crate::front::opencl_c::types::{Enumeration, Type};
use crate::front::opencl_c::unknown;
use crate::ir::Rules;
use crate::ir::builder::Label;
use crate::source::Span;
use crate::warning::Warning;
use rustc_hash::FxHashMap;

/// The cases of the innermost `switch`.
pub struct Cases {
    /// The expression that is switched on, and its promoted type.
    pub subject: Syntax,
    pub ty: Type,
    /// Whether control can reach the `switch`.
    pub is_reached: bool,
    /// The enum of the last case that was an enumerator.
    pub enumeration: Option<Id<Enumeration>>,
    pub labels: FxHashMap<u64, Label>,
    pub default: Option<Label>,
}

/// A part of a function that no `goto` may enter from outside. The body itself is region 0, and each statement
/// expression is another region.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Region(usize);

/// The function that is being checked.
#[derive(Default)]
pub struct Flow {
    /// The function's name, or `None` outside any function.
    pub function: Option<Symbol>,
    pub result: Type,
    pub is_kernel: bool,
    pub is_noreturn: bool,
    /// The parameters that were written as arrays.
    pub array_parameters: Vec<Id<Variable>>,
    /// The parameters that have the attribute `max_constant_size`, each with that size.
    pub constant_sizes: Vec<(Id<Variable>, u64)>,
    /// Those of them that the function loads data into.
    pub on_chip: Vec<(Id<Variable>, u64)>,
    pub statements: Vec<Statement>,
    pub calls: Vec<(Id<Function>, Span)>,
    /// Whether control cannot reach the next statement. Only forward jumps are followed, so code that only a backward
    /// `goto` reaches counts as dead.
    pub is_dead: bool,
    pub break_to: Option<Label>,
    pub continue_to: Option<Label>,
    pub cases: Option<Cases>,
    /// For each label, whether a jump that control can reach leads to it.
    targeted: Vec<bool>,
    /// Each named label, with the region that defines it once its definition has been seen.
    named: FxHashMap<Symbol, (Label, Option<Region>)>,
    gotos: Vec<(Name, Region)>,
    region: Region,
    /// For each region except the first, the region that encloses it.
    parents: Vec<Region>,
    /// Each private variable, and whether it is declared within a `switch`.
    variables: Vec<(Id<Variable>, bool)>,
}

impl Flow {
    pub fn new(function: Symbol, result: Type, is_kernel: bool) -> Self {
        Self { function: Some(function), result, is_kernel, ..Self::default() }
    }

    pub fn push(&mut self, statement: Statement) {
        match statement {
            Statement::Label(label) => self.is_dead &= !self.targeted[label.0 as usize],
            Statement::Jump(label, _) => {
                self.target(label, !self.is_dead);
                self.is_dead = true;
            }
            Statement::Branch { .. } | Statement::Return(..) => self.is_dead = true,
            _ => {}
        }
        self.statements.push(statement);
    }

    /// Notes that control can reach a label, if `is_taken` is set.
    pub fn target(&mut self, label: Label, is_taken: bool) {
        self.targeted[label.0 as usize] |= is_taken;
    }

    pub fn new_label(&mut self) -> Label {
        self.targeted.push(false);
        Label(self.targeted.len() as u32 - 1)
    }

    /// Puts a label before the next statement.
    pub fn place(&mut self, label: Label) {
        self.push(Statement::Label(label));
    }

    pub fn new_label_here(&mut self) -> Label {
        let label = self.new_label();
        self.place(label);
        label
    }

    /// Whether the function has defined a named label so far.
    pub fn has_labels(&self) -> bool {
        self.named.values().any(|(_, region)| region.is_some())
    }

    pub fn note_variable(&mut self, variable: Id<Variable>) {
        self.variables.push((variable, self.cases.is_some()));
    }

    fn named(&mut self, name: Symbol) -> &mut (Label, Option<Region>) {
        let unused = self.new_label();
        self.named.entry(name).or_insert((unused, None))
    }

    /// Puts a named label before the next statement. It gives `false` if the label was already defined.
    pub fn define_label(&mut self, name: Symbol) -> bool {
        let region = self.region;
        let (label, defined) = self.named(name);
        let (label, is_new) = (*label, defined.replace(region).is_none());
        self.place(label);
        is_new
    }

    pub fn goto(&mut self, name: Name, span: Span) {
        let label = self.named(name.symbol).0;
        self.gotos.push((name, self.region));
        self.push(Statement::Jump(label, span));
    }

    fn parent(&self, region: Region) -> Option<Region> {
        Some(self.parents[region.0.checked_sub(1)?])
    }
}

impl Checker<'_> {
    /// Runs `check` in a new region, for a statement expression, and gives the statements that it added.
    pub fn in_region<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (Vec<Statement>, T) {
        let flow = &mut self.flow;
        let outer = (std::mem::take(&mut flow.statements), flow.cases.take(), flow.region);
        flow.parents.push(flow.region);
        flow.region = Region(flow.parents.len());
        let named = std::mem::take(&mut self.facts.named);
        let checked = self.scoped(check);
        self.facts.named = named;
        let statements = std::mem::take(&mut self.flow.statements);
        (self.flow.statements, self.flow.cases, self.flow.region) = outer;
        (statements, checked)
    }

    /// Checks the function's `goto`s and whether it can end without a value, and gives its body.
    pub fn finish_body(&mut self, parameters: Vec<Id<Variable>>, end: Span) -> Body {
        let flow = std::mem::take(&mut self.flow);
        for &(name, from) in &flow.gotos {
            match flow.named[&name.symbol].1 {
                None if self.diagnostics.is_full() => {}
                None => {
                    let mut labels: Vec<_> =
                        flow.named.iter().filter(|it| it.1.1.is_some()).map(|it| self.names.text(*it.0)).collect();
                    labels.sort_unstable();
                    let remark = unknown::suggestion(self.text(name), labels.into_iter());
                    self.error(name.span, format!("use of undeclared label '{}'{remark}", self.text(name)));
                }
                Some(to)
                    if std::iter::successors(Some(from), |&region| flow.parent(region)).any(|region| region == to) => {}
                Some(_) => _ = self.error(name.span, "cannot jump into a statement expression"),
            }
        }
        let is_sound = !self.diagnostics.has_errors() && self.syntax_problems.iter().all(|it| it.warning.is_some());
        if is_sound && !flow.is_dead && flow.is_noreturn {
            self.warn(Warning::InvalidNoreturn, end, "function declared 'noreturn' should not return");
        } else if is_sound && !flow.is_dead && flow.result != Type::Void {
            self.warn(Warning::ReturnType, end, "non-void function does not return a value in all control paths");
        }
        let skippable = flow.variables.iter().filter(|(_, in_switch)| *in_switch || !flow.gotos.is_empty());
        Body {
            parameters,
            skippable: skippable.map(|entry| entry.0).collect(),
            statements: flow.statements,
            on_chip: flow.on_chip,
            calls: flow.calls,
            labels: flow.targeted.len() as u32,
            end,
            flushes_denormals: self.dialect.options.denormals_are_zero,
            may_contract: self.may_contract,
            rules: Rules::of_opencl_c(self.dialect.options),
        }
    }
}
