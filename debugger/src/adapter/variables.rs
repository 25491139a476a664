//! The tree of scopes and values that an editor unfolds.

use emmy_dap_types::requests::VariablesArguments;
use emmy_dap_types::responses::{EvaluateResponse, ScopesResponse, VariablesResponse};
use emmy_dap_types::types::{self, ScopePresentationhint, ValueFormat, VariablesArgumentsFilter};

use super::memory;
use super::threads::Call;
use crate::engine::Paused;
use crate::values::{Scope, Value, Variable};

/// The most children that one request gets. An editor that pages asks for the rest.
const MOST_CHILDREN: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Arguments,
    Locals,
    Program,
}

impl Group {
    fn of(variable: &Variable) -> Self {
        match variable {
            Variable { is_global: true, .. } => Self::Program,
            Variable { is_parameter: true, .. } => Self::Arguments,
            _ => Self::Locals,
        }
    }
}

/// Something that has children.
#[derive(Clone)]
enum Parent {
    Scope(Group),
    /// A value, and an expression for it that can be followed by `.x` or `[0]`.
    Value(Value, String),
}

impl Parent {
    /// Returns an expression for the child that has this name. The members of an unnamed member count as its parent's.
    fn expression_of(&self, name: &str) -> String {
        match self {
            Self::Scope(_) => name.into(),
            Self::Value(_, parent) if name.is_empty() || name.starts_with('[') => format!("{parent}{name}"),
            Self::Value(_, parent) => format!("{parent}.{name}"),
        }
    }
}

/// What the editor has been given references to, at this stop. A reference is a position here, from 1.
#[derive(Default)]
pub struct Variables(Vec<(Call, Parent)>);

fn scope_of<'a>(paused: &Paused<'a>, call: Call, format: Option<&ValueFormat>) -> Scope<'a> {
    paused.scope(call.lane, call.frame).in_hexadecimal(format.is_some_and(|format| format.hex == Some(true)))
}

impl Variables {
    fn add(&mut self, call: Call, parent: Parent) -> i64 {
        self.0.push((call, parent));
        self.0.len() as i64
    }

    fn get(&self, reference: i64) -> Result<(Call, Parent), String> {
        let known = usize::try_from(reference).ok().and_then(|it| self.0.get(it.checked_sub(1)?));
        known.cloned().ok_or_else(|| format!("No variables have the reference {reference} at this stop."))
    }

    /// Returns an expression for a child, and the call in which to evaluate it.
    pub fn expression_of(&self, reference: i64, name: &str) -> Result<(Call, String), String> {
        self.get(reference).map(|(call, parent)| (call, parent.expression_of(name)))
    }

    pub fn scopes(&mut self, paused: &Paused<'_>, call: Call) -> ScopesResponse {
        let has_globals = scope_of(paused, call, None).variables().iter().any(|variable| variable.is_global);
        let groups = [
            (Group::Locals, "Locals", Some(ScopePresentationhint::Locals)),
            (Group::Arguments, "Arguments", Some(ScopePresentationhint::Arguments)),
            (Group::Program, "Program scope", None),
        ];
        let shown = groups.into_iter().filter(|(group, ..)| has_globals || *group != Group::Program);
        let scopes = shown.map(|(group, name, presentation_hint)| {
            let variables_reference = self.add(call, Parent::Scope(group));
            types::Scope { name: name.into(), presentation_hint, variables_reference, ..Default::default() }
        });
        ScopesResponse { scopes: scopes.collect() }
    }

    pub fn children(&mut self, paused: &Paused<'_>, asked: &VariablesArguments) -> Result<VariablesResponse, String> {
        let (call, parent) = self.get(asked.variables_reference)?;
        let scope = scope_of(paused, call, asked.format.as_ref());
        let number = |it: Option<i64>| usize::try_from(it.unwrap_or(0)).map_err(|_| "A start or a count is negative.");
        let (start, count) = (number(asked.start)?, number(asked.count)?);
        let are_indexed = matches!(&parent, Parent::Value(value, _) if scope.elements(value).is_some());
        let count = match &asked.filter {
            Some(filter) if matches!(filter, VariablesArgumentsFilter::Indexed) != are_indexed => 0,
            _ if count == 0 => MOST_CHILDREN,
            _ => count.min(MOST_CHILDREN),
        };
        let children: Vec<_> = match &parent {
            Parent::Scope(group) => {
                let variables = scope.variables().into_iter().filter(|variable| Group::of(variable) == *group);
                variables.skip(start).take(count).map(|variable| (variable.name, variable.value)).collect()
            }
            Parent::Value(value, _) => scope.parts(value, start as u64).take(count).collect(),
        };
        let variables = children.into_iter().map(|(name, value)| {
            let variable = self.describe(&scope, call, value, parent.expression_of(&name));
            match name.is_empty() {
                true => types::Variable { name: "<unnamed>".into(), evaluate_name: None, ..variable },
                false => types::Variable { name, ..variable },
            }
        });
        Ok(VariablesResponse { variables: variables.collect() })
    }

    pub fn evaluate(
        &mut self,
        paused: &Paused<'_>,
        call: Call,
        expression: &str,
        format: Option<&ValueFormat>,
    ) -> Result<EvaluateResponse, String> {
        let scope = scope_of(paused, call, format);
        let is_name = expression.chars().all(|it| it.is_alphanumeric() || it == '_');
        let whole = if is_name { expression.into() } else { format!("({expression})") };
        let types::Variable { value, type_field, variables_reference, indexed_variables, memory_reference, .. } =
            self.describe(&scope, call, scope.evaluate(expression)?, whole);
        Ok(EvaluateResponse {
            result: value,
            type_field,
            variables_reference,
            indexed_variables,
            memory_reference,
            ..Default::default()
        })
    }

    /// Describes a value, all but its name.
    fn describe(&mut self, scope: &Scope<'_>, call: Call, value: Value, expression: String) -> types::Variable {
        let has_children = scope.parts(&value, 0).next().is_some();
        types::Variable {
            value: scope.show(&value),
            type_field: Some(scope.type_name(&value)),
            evaluate_name: Some(expression.clone()),
            indexed_variables: scope.elements(&value).map(|(_, count)| count.min(i32::MAX as u64) as i64),
            memory_reference: memory::reference(scope, call.lane, &value),
            variables_reference: if has_children { self.add(call, Parent::Value(value, expression)) } else { 0 },
            ..Default::default()
        }
    }
}
