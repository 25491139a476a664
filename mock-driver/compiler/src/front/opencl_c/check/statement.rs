//! Checks statements, and turns them into labels and jumps in the source order that the [IR](crate::ir) requires.

use super::expression::conversion::Context;
use super::flow::Cases;
use super::{Checked, Checker, Syntax, Value};
use crate::front::common::arena::Id;
use crate::front::opencl_c::ast::{self, StatementKind, Values};
use crate::front::opencl_c::builtins::Builtin;
use crate::front::opencl_c::tree::{ExpressionKind, Statement};
use crate::front::opencl_c::types::Type;
use crate::ir::builder::Label;
use crate::source::Span;
use crate::warning::Warning;

type Source = Id<ast::Statement>;

impl Checker<'_> {
    pub fn statements(&mut self, statements: &[Source]) {
        for (index, &statement) in statements.iter().enumerate() {
            self.statement(statement);
            if let Some(&next) = statements.get(index + 1) {
                self.lint_empty_loop(statement, next);
            }
        }
    }

    fn statement(&mut self, id: Source) {
        let ast::Statement { kind, span, token } = &self.ast.statements[id];
        self.report_syntax_problems(Some(*span));
        self.reach(*token);
        _ = self.nested(*span, |checker| {
            match kind {
                StatementKind::Empty => {}
                StatementKind::Expression(expression) => checker.evaluate(*expression),
                StatementKind::Declaration(declaration) => checker.declaration(declaration),
                StatementKind::Block(statements, _) => checker.block(|checker| checker.statements(statements)),
                StatementKind::Hinted(hints, statement) => {
                    checker.hints(hints, &checker.ast.statements[*statement].kind);
                    checker.statement(*statement);
                }
                StatementKind::Labelled(labels, statement) => {
                    for &(label, span) in labels {
                        _ = checker.label(label, span);
                    }
                    checker.statement(*statement);
                }
                StatementKind::If { arms, otherwise } => checker.if_ladder(arms, *otherwise),
                StatementKind::Switch(value, body) => checker.switch(*value, *body),
                StatementKind::For { start, condition, step, body } => checker.block(|checker| {
                    checker.statements(start.as_slice());
                    checker.for_loop(*condition, *step, *body, *span);
                }),
                StatementKind::Do(body, condition) => checker.do_loop(*body, *condition, *span),
                StatementKind::Goto(name) => checker.flow.goto(*name, span.join(name.span)),
                StatementKind::Break => {
                    checker.leave(checker.flow.break_to, "'break' statement not in loop or switch statement", *span)?
                }
                StatementKind::Continue => {
                    checker.leave(checker.flow.continue_to, "'continue' statement not in loop statement", *span)?
                }
                StatementKind::Return(value) => checker.return_statement(*value, *span)?,
            }
            Ok(())
        });
    }

    fn block(&mut self, check: impl FnOnce(&mut Self)) {
        self.flow.push(Statement::OpenScope);
        self.scoped(check);
        self.flow.push(Statement::CloseScope);
    }

    fn evaluate(&mut self, expression: Syntax) {
        if let Ok(value) = self.full_value(expression) {
            self.lint_unused(expression);
            self.flow.push(Statement::Evaluate(value));
            self.flow.is_dead |= match self.program.expressions[value].kind {
                ExpressionKind::Call(callee, _) => self.program.functions[callee].traits.is_noreturn,
                ExpressionKind::Builtin(builtin, _) => builtin == Builtin::Unreachable,
                _ => false,
            };
        }
    }

    /// Adds a branch that falls through if the condition holds, and otherwise goes to `otherwise`. It gives `false` if
    /// the condition is a constant that never holds.
    fn branch(&mut self, syntax: Syntax, otherwise: Label) -> bool {
        let Ok(condition) = self.full_value(syntax).and_then(|value| self.condition(value)) else { return true };
        self.lint_condition(syntax);
        let (then, truth, is_reached) = (self.flow.new_label(), self.outcome(condition), !self.flow.is_dead);
        self.flow.target(then, is_reached && truth != Some(false));
        self.flow.target(otherwise, is_reached && truth != Some(true));
        self.flow.push(Statement::Branch { condition, then, otherwise });
        self.flow.place(then);
        self.program.truth(condition) != Some(false)
    }

    fn if_ladder(&mut self, arms: &[(Syntax, Source)], otherwise: Option<Source>) {
        let end = self.flow.new_label();
        for (index, &(condition, body)) in arms.iter().enumerate() {
            let is_last = index + 1 == arms.len() && otherwise.is_none();
            let next = if is_last { end } else { self.flow.new_label() };
            self.branch(condition, next);
            if is_last {
                self.lint_empty_body("if statement", body);
            }
            self.statement(body);
            if !is_last {
                self.flow.push(Statement::Jump(end, Span::default()));
                self.flow.place(next);
            }
        }
        self.statements(otherwise.as_slice());
        self.flow.place(end);
    }

    /// Adds the body of a loop, followed by the label that `continue` goes to.
    fn loop_body(&mut self, body: Source, end: Label) {
        let next = self.flow.new_label();
        let outer = (self.flow.break_to.replace(end), self.flow.continue_to.replace(next));
        self.statement(body);
        (self.flow.break_to, self.flow.continue_to) = outer;
        self.flow.place(next);
    }

    fn for_loop(&mut self, condition: Option<Syntax>, step: Option<Syntax>, body: Source, span: Span) {
        let (head, end) = (self.flow.new_label_here(), self.flow.new_label());
        if let Some(condition) = condition {
            self.branch(condition, end);
        }
        self.loop_body(body, end);
        if let Some(step) = step {
            self.evaluate(step);
        }
        self.flow.push(Statement::Jump(head, span));
        self.flow.place(end);
    }

    fn do_loop(&mut self, body: Source, condition: Syntax, span: Span) {
        let (head, end) = (self.flow.new_label_here(), self.flow.new_label());
        self.loop_body(body, end);
        if self.branch(condition, end) {
            self.flow.push(Statement::Jump(head, span));
        }
        self.flow.place(end);
    }

    fn leave(&mut self, target: Option<Label>, message: &str, span: Span) -> Checked<()> {
        let label = target.ok_or_else(|| self.error(span, message))?;
        self.flow.push(Statement::Jump(label, span));
        Ok(())
    }

    fn switch(&mut self, syntax: Syntax, body: Source) {
        self.lint_empty_body("switch statement", body);
        let value = self.full_value(syntax).and_then(|value| match self.type_of(value) {
            ty if ty.is_integer() => Ok(self.convert(value, ty.promoted())),
            ty => self.fail(
                self.span_of(value),
                format!("statement requires expression of integer type ({} invalid)", self.show(ty)),
            ),
        });
        let (position, end) = (self.flow.statements.len(), self.flow.new_label());
        // This stands in for the switch until its cases are known.
        self.flow.statements.push(Statement::Jump(end, Span::default()));
        let cases = Cases {
            subject: syntax,
            is_reached: !std::mem::replace(&mut self.flow.is_dead, true),
            enumeration: None,
            ty: value.map_or(Type::LONG, |value| self.type_of(value)),
            labels: Default::default(),
            default: None,
        };
        let outer = (self.flow.break_to.replace(end), self.flow.cases.replace(cases));
        self.statement(body);
        if let (Ok(value), Some(cases)) = (value, self.flow.cases.take()) {
            let is_covered = self.lint_switch(&cases);
            let Cases { labels, default, is_reached, .. } = cases;
            let matches = self.program.constant(value).is_some_and(|bits| labels.contains_key(&bits[0]));
            self.flow.target(end, is_reached && default.is_none() && !is_covered && !matches);
            let mut cases: Vec<_> = labels.into_iter().collect();
            cases.sort_unstable_by_key(|&(value, label)| (label.0, value));
            self.flow.statements[position] = Statement::Switch { value, cases, default, end };
        }
        (self.flow.break_to, self.flow.cases) = outer;
        self.flow.place(end);
    }

    fn label(&mut self, label: ast::Label, span: Span) -> Checked<()> {
        match label {
            ast::Label::Named(name) if self.flow.define_label(name) => Ok(()),
            ast::Label::Named(name) => self.fail(span, format!("redefinition of label '{}'", self.names.text(name))),
            ast::Label::Case(values) => self.case(values, span),
            ast::Label::Default => {
                // With a constant value, a later case may still match, so `default` then counts as dead.
                let label = self.case_label(|known| known.is_none());
                match self.flow.cases.as_mut().map(|cases| cases.default.replace(label)) {
                    Some(None) => Ok(()),
                    Some(Some(_)) => self.fail(span, "multiple default labels in one switch"),
                    None => self.fail(span, "'default' statement not in switch statement"),
                }
            }
        }
    }

    /// Adds the label of a case. `can_match` is given the value of the switch if that is a constant.
    fn case_label(&mut self, can_match: impl FnOnce(Option<i128>) -> bool) -> Label {
        let label = self.flow.new_label();
        let is_taken = self
            .flow
            .cases
            .as_ref()
            .is_some_and(|cases| cases.is_reached && can_match(self.known_integer(cases.subject)));
        self.flow.target(label, is_taken);
        self.flow.place(label);
        label
    }

    fn case(&mut self, values: Values, span: Span) -> Checked<()> {
        let (first, last) = self.values(values)?;
        self.spend_range(first, last, span)?;
        if last < first {
            self.warn(Warning::Other, span, "empty case range specified");
        }
        let label = self.case_label(|known| known.is_none_or(|value| (first..=last).contains(&value)));
        if let Some(subject) = self.flow.cases.as_ref().map(|cases| cases.subject) {
            self.lint_case(values.first, first, subject);
        }
        let own = self.enumeration_of(values.first);
        let Some(Cases { ty, labels, enumeration, .. }) = &mut self.flow.cases else {
            return self.fail(span, "'case' statement not in switch statement");
        };
        *enumeration = own;
        let duplicate =
            (first..=last).find(|&value| labels.insert(value as u64 & ty.element().mask(), label).is_some());
        duplicate.map_or(Ok(()), |value| {
            self.fail(self.ast.expressions[values.first].span, format!("duplicate case value '{value}'"))
        })
    }

    fn return_statement(&mut self, syntax: Option<Syntax>, span: Span) -> Checked<()> {
        let (result, name) = (self.flow.result, self.flow.function.map_or("", |name| self.names.text(name)));
        let value = match syntax.map(|syntax| self.full_value(syntax)).transpose()? {
            None if result == Type::Void => None,
            None => return self.fail(span, format!("non-void function '{name}' should return a value")),
            Some(value) if result != Type::Void => Some(self.implicit(value, result, Context::Returning)?),
            Some(value) if self.type_of(value) == Type::Void => Some(value),
            Some(_) => return self.fail(span, format!("void function '{name}' should not return a value")),
        };
        if self.flow.is_noreturn {
            self.warn(
                Warning::InvalidNoreturn,
                span,
                format!("function '{name}' declared 'noreturn' should not return"),
            );
        }
        if let Some(value) = value {
            self.lint_returned(value);
        }
        self.flow.push(Statement::Return(value, span));
        Ok(())
    }

    /// Checks a statement expression, `({ ... })`, whose value is that of its last statement.
    pub fn statement_expression(&mut self, statements: &[Source], span: Span) -> Checked<Value> {
        if self.flow.function.is_none() {
            return self.fail(span, "statement expression not allowed at file scope");
        }
        let is_empty = |id: &Source| matches!(self.ast.statements[*id].kind, StatementKind::Empty);
        let last =
            statements.iter().rposition(|id| !is_empty(id)).map(|at| (at, &self.ast.statements[statements[at]].kind));
        let (statements, value) = match last {
            Some((at, StatementKind::Expression(value))) => (&statements[..at], Some(*value)),
            _ => (statements, None),
        };
        let (statements, value) = self.in_region(|checker| {
            checker.statements(statements);
            value.map(|value| checker.value(value)).transpose()
        });
        let value = value?;
        Ok(self.make(
            ExpressionKind::Sequence(statements, value),
            value.map_or(Type::Void, |value| self.type_of(value)),
            span,
        ))
    }
}
