//! Checks statements, and turns them into labels and jumps in the source order that the [IR](crate::ir) requires.

use super::expression::conversion::Context;
use super::flow::Cases;
use super::{Checked, Checker, Syntax, Value};
use crate::front::common::arena::Id;
use crate::front::opencl_c::ast::{self, StatementKind, Values};
use crate::front::opencl_c::tree::{ExpressionKind, Statement};
use crate::front::opencl_c::types::Type;
use crate::ir::builder::Label;
use crate::source::Span;

type Source = Id<ast::Statement>;

impl Checker<'_> {
    pub fn statements(&mut self, statements: &[Source]) {
        for &statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, id: Source) {
        let ast::Statement { kind, span } = &self.ast.statements[id];
        _ = self.nested(*span, |checker| {
            match kind {
                StatementKind::Empty => {}
                StatementKind::Expression(expression) => checker.evaluate(*expression),
                StatementKind::Declaration(declaration) => checker.declaration(declaration),
                StatementKind::Block(statements, _) => checker.block(|checker| checker.statements(statements)),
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
        if let Ok(value) = self.value(expression) {
            self.flow.push(Statement::Evaluate(value));
        }
    }

    /// Adds a branch that falls through if the condition holds, and otherwise goes to `otherwise`. It gives `false` if
    /// the condition is a constant that never holds.
    fn branch(&mut self, syntax: Syntax, otherwise: Label) -> bool {
        let Ok(condition) = self.value(syntax).and_then(|value| self.condition(value)) else { return true };
        let then = self.flow.new_label();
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
        let value = self.value(syntax).and_then(|value| match self.type_of(value) {
            ty if ty.is_integer() => Ok(self.convert(value, ty.promoted())),
            ty => self.fail(
                self.span_of(value),
                format!("statement requires expression of integer type ({} invalid)", self.show(ty)),
            ),
        });
        let (position, end) = (self.flow.statements.len(), self.flow.new_label());
        // This stands in for the switch until its cases are known.
        self.flow.push(Statement::Jump(end, Span::default()));
        let cases = Cases {
            ty: value.map_or(Type::LONG, |value| self.type_of(value)),
            labels: Default::default(),
            default: None,
        };
        let outer = (self.flow.break_to.replace(end), self.flow.cases.replace(cases));
        self.statement(body);
        if let (Ok(value), Some(Cases { labels, default, .. })) = (value, self.flow.cases.take()) {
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
                let label = self.flow.new_label_here();
                match self.flow.cases.as_mut().map(|cases| cases.default.replace(label)) {
                    Some(None) => Ok(()),
                    Some(Some(_)) => self.fail(span, "multiple default labels in one switch"),
                    None => self.fail(span, "'default' statement not in switch statement"),
                }
            }
        }
    }

    fn case(&mut self, values: Values, span: Span) -> Checked<()> {
        let (first, last) = self.values(values)?;
        self.spend_range(first, last, span)?;
        let label = self.flow.new_label_here();
        let Some(Cases { ty, labels, .. }) = &mut self.flow.cases else {
            return self.fail(span, "'case' statement not in switch statement");
        };
        let duplicate =
            (first..=last).find(|&value| labels.insert(value as u64 & ty.element().mask(), label).is_some());
        duplicate.map_or(Ok(()), |value| {
            self.fail(self.ast.expressions[values.first].span, format!("duplicate case value '{value}'"))
        })
    }

    fn return_statement(&mut self, syntax: Option<Syntax>, span: Span) -> Checked<()> {
        let (result, name) = (self.flow.result, self.flow.function.map_or("", |name| self.names.text(name)));
        let value = match syntax.map(|syntax| self.value(syntax)).transpose()? {
            None if result == Type::Void => None,
            None => return self.fail(span, format!("non-void function '{name}' should return a value")),
            Some(value) if result != Type::Void => Some(self.implicit(value, result, Context::Returning)?),
            Some(value) if self.type_of(value) == Type::Void => Some(value),
            Some(_) => return self.fail(span, format!("void function '{name}' should not return a value")),
        };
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
