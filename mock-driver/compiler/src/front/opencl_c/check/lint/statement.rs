//! Warns of bodies that a stray semicolon has emptied, and of a `switch` whose cases do not suit its value.

use crate::front::common::arena::Id;
use crate::front::opencl_c::ast::{Statement, StatementKind};
use crate::front::opencl_c::check::flow::Cases;
use crate::front::opencl_c::check::{Checker, Syntax};
use crate::front::opencl_c::types::Type;
use crate::warning::Warning;

impl Checker<'_> {
    /// Whether a body is a semicolon that follows its `)` on the same line, with not even an empty macro in between.
    fn is_stray_semicolon(&self, body: Id<Statement>) -> bool {
        let Statement { kind: StatementKind::Empty, span, token } = self.ast.statements[body] else { return false };
        let gap = self.sources.between(self.preprocessed.tokens[token.saturating_sub(1)].span, span);
        !span.is_from_macro() && gap.is_some_and(|gap| gap.trim_matches([' ', '\t']).is_empty())
    }

    pub fn lint_empty_body(&mut self, keyword: &str, body: Id<Statement>) {
        if self.is_stray_semicolon(body) {
            self.warn(Warning::EmptyBody, self.ast.statements[body].span, format!("{keyword} has empty body"));
        }
    }

    /// Warns of a loop with an empty body, if the next statement is a block or is indented like a body.
    pub fn lint_empty_loop(&mut self, statement: Id<Statement>, next: Id<Statement>) {
        let (statement, next) = (&self.ast.statements[statement], &self.ast.statements[next]);
        let column = |statement: &Statement| self.sources.locate(statement.span).map(|at| at.column);
        // Finding a column takes as long as its line is, so statements that share a line are not measured.
        let shares_line = || self.sources.between(statement.span, next.span).is_some_and(|text| !text.contains('\n'));
        if let StatementKind::For { body, .. } = statement.kind
            && self.is_stray_semicolon(body)
            && (matches!(next.kind, StatementKind::Block(..)) || shares_line() || column(next) > column(statement))
        {
            self.lint_empty_body("loop", body);
        }
    }

    /// Looks at one `case`, whose constant is `value`.
    pub fn lint_case(&mut self, syntax: Syntax, value: i128, subject: Syntax) {
        let (Type::Scalar(narrow), wide) = (self.plain_type(subject), self.plain_type(syntax).element()) else {
            return;
        };
        let kept = narrow.wrapped(value);
        if !narrow.is_float() && wide.size() > narrow.size() && wide.wrapped(kept) != value {
            let message = format!("overflow converting case value to switch condition type ({value} to {kept})");
            self.warn(Warning::Switch, self.place(syntax), message);
        }
    }

    /// Looks at a whole `switch`, and says whether it has a case for each value of an enum.
    pub fn lint_switch(&mut self, cases: &Cases) -> bool {
        let (subject, span, mask) = (cases.subject, self.place(cases.subject), cases.ty.element().mask());
        if self.is_boolean(subject) {
            self.warn(Warning::SwitchBool, span, "switch condition has boolean value");
        }
        if let Some(value) = self.known_integer(subject) {
            if cases.default.is_none() && !cases.labels.contains_key(&(value as u64 & mask)) {
                self.warn(Warning::Other, span, format!("no case matching constant switch condition '{value}'"));
            }
            return false;
        }
        // The result of a call or a cast has lost its enum, so that of the cases is taken for it, but draws no warning.
        let own = self.enumeration_of(subject);
        let Some(id) = own.or(cases.enumeration.filter(|_| self.named_variable(subject).is_none())) else {
            return false;
        };
        let enumeration = &self.program.types.enumerations[id];
        let missing = enumeration.enumerators.iter().find(|it| !cases.labels.contains_key(&(it.1 as u64 & mask)));
        let missing = missing.map(|it| self.names.text(it.0));
        let mut values: Vec<_> = enumeration.enumerators.iter().map(|it| it.1 as u64 & mask).collect();
        values.sort_unstable();
        if own.is_some() {
            if let Some(name) = missing.filter(|_| cases.default.is_none()) {
                self.warn(Warning::Switch, span, format!("enumeration value '{name}' not handled in switch"));
            }
            if cases.labels.keys().any(|value| values.binary_search(value).is_err()) {
                self.warn(Warning::Switch, span, "a case value is not in the enumerated type of the switch");
            }
        }
        missing.is_none()
    }
}
