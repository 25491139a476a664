//! Checks calls, and chooses among overloads.

use super::conversion::{Context, Fit};
use crate::front::common::arena::Id;
use crate::front::opencl_c::ast::{ExpressionKind as Form, Name, Subject};
use crate::front::opencl_c::builtins::{self, Builtin};
use crate::front::opencl_c::check::{Checked, Checker, Entity, Reported, Syntax, Value};
use crate::front::opencl_c::tree::{ExpressionKind, Function};
use crate::front::opencl_c::types::{Signature, Space, Type};
use crate::source::Span;
use crate::warning::Warning;

impl Checker<'_> {
    pub fn call(&mut self, callee: Syntax, arguments: &[Subject], span: Span) -> Checked<Value> {
        let source = self.unparenthesized(callee);
        if let Form::Name(symbol) = source.kind {
            let name = Name { symbol, span: source.span };
            match self.ordinary.get(symbol) {
                Some(Entity::Function(last)) => return self.call_by_name(name, Some(last), arguments, span),
                None => {
                    return self
                        .intrinsic(name, arguments, span)
                        .unwrap_or_else(|| self.call_by_name(name, None, arguments, span));
                }
                Some(_) => {}
            }
        }
        let ty = self.value(callee).map(|value| self.type_of(value))?;
        self.fail(span, format!("called object type {} is not a function", self.show(ty)))
    }

    pub fn arguments(&mut self, arguments: &[Subject]) -> Checked<Vec<Value>> {
        let checked = arguments.iter().map(|argument| match *argument {
            Subject::Expression(syntax) => self.value(syntax),
            Subject::Type(ty) => self.fail(self.ast.type_names[ty].specifiers.span, "expected expression"),
        });
        checked.collect::<Vec<_>>().into_iter().collect()
    }

    /// Checks a call of a function or a builtin. A function that the source declares hides the builtins of its name,
    /// unless it is `overloadable`.
    fn call_by_name(
        &mut self,
        name: Name,
        last: Option<Id<Function>>,
        arguments: &[Subject],
        span: Span,
    ) -> Checked<Value> {
        let arguments = self.arguments(arguments)?;
        let functions: Vec<_> = self.overloads(last).collect();
        if let [only] = functions[..]
            && !self.program.functions[only].is_overloadable
        {
            return self.call_function(only, arguments, span);
        }
        let types: Vec<_> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let builtins = builtins::find(self.text(name), types.first().copied(), &self.dialect);
        let mut candidates: Vec<_> = functions.iter().map(|&id| self.program.functions[id].signature.clone()).collect();
        match &builtins {
            Some(builtins) => {
                let mut provided = builtins.candidates(&types, &self.dialect, &mut self.program.types);
                provided.retain(|builtin| candidates.iter().all(|own| own.parameters != builtin.parameters));
                candidates.append(&mut provided);
            }
            None if functions.is_empty() => return Err(self.undeclared(self.text(name), name.span)),
            None => {}
        }
        let best = self.best_candidate(name, &candidates, &arguments)?;
        match (functions.get(best), builtins) {
            (None, Some(builtins)) => {
                // Only one address space has been tried for each pointer, but a null pointer suits them all alike.
                let is_null = |(&value, ty): (&Value, &Type)| ty.is_pointer() && self.is_null(value);
                if !matches!(builtins.builtin, Builtin::WaitEvents | Builtin::Hint | Builtin::AsyncCopy)
                    && (self.dialect.default_space != Space::Generic
                        || matches!(builtins.builtin, Builtin::LegacyAtomic(_)))
                    && arguments.iter().zip(&candidates[best].parameters).any(is_null)
                {
                    return self.fail(name.span, format!("call to '{}' is ambiguous", self.text(name)));
                }
                let arguments = self.pass(arguments, &candidates[best])?;
                Ok(self.make(ExpressionKind::Builtin(builtins.builtin, arguments), candidates[best].result, span))
            }
            (function, _) => self.call_function(*function.ok_or(Reported)?, arguments, span),
        }
    }

    fn call_function(&mut self, id: Id<Function>, arguments: Vec<Value>, span: Span) -> Checked<Value> {
        let Function { signature, span: declared, name, .. } = &self.program.functions[id];
        let (signature, declared, name) = (signature.clone(), *declared, self.names.text(*name));
        if let Err(reported) = self.require_count(signature.parameters.len(), arguments.len(), span) {
            self.diagnostics.note(declared, format!("'{name}' declared here"));
            return Err(reported);
        }
        if signature.result != Type::Void {
            self.require_complete(signature.result, "the result of the call has", span)?;
        }
        let arguments = self.pass(arguments, &signature)?;
        let traits = self.program.functions[id].traits;
        if traits.is_deprecated {
            self.warn(Warning::DeprecatedDeclarations, span, format!("'{name}' is deprecated"));
        }
        self.program.functions[id].traits.needs_definition |= self.is_reached() || self.flow.has_labels();
        if self.is_reached() {
            self.program.functions[id].traits.is_called = true;
            self.flow.calls.push((id, span));
        }
        Ok(self.make(ExpressionKind::Call(id, arguments), signature.result, span))
    }

    pub fn require_count(&mut self, wanted: usize, given: usize, span: Span) -> Checked<()> {
        if wanted == given {
            return Ok(());
        }
        let amount = if given < wanted { "few" } else { "many" };
        self.fail(span, format!("too {amount} arguments to function call, expected {wanted}, have {given}"))
    }

    fn pass(&mut self, arguments: Vec<Value>, signature: &Signature) -> Checked<Vec<Value>> {
        arguments
            .into_iter()
            .zip(&signature.parameters)
            .map(|(value, &ty)| self.implicit(value, ty, Context::Passing))
            .collect()
    }

    /// Chooses an overload as C++ does. The best one suits every argument at least as well as each of the others does,
    /// and suits some argument better.
    fn best_candidate(&mut self, name: Name, candidates: &[Signature], arguments: &[Value]) -> Checked<usize> {
        let fits = |signature: &Signature| {
            // To clang, a pointer that loses a qualifier is no better than a pointer to another type.
            let fit = |(&value, &ty)| match self.fit(value, ty) {
                Fit::DiscardsQualifiers => Fit::IncompatiblePointer,
                fit => fit,
            };
            let fits: Vec<_> = arguments.iter().zip(&signature.parameters).map(fit).collect();
            (signature.parameters.len() == arguments.len() && fits.iter().all(|fit| fit.is_allowed())).then_some(fits)
        };
        let viable: Vec<_> =
            candidates.iter().enumerate().filter_map(|(index, signature)| Some((index, fits(signature)?))).collect();
        let best = viable.iter().reduce(|best, next| if is_better(&next.1, &best.1) { next } else { best });
        let problem = match best {
            Some(best) if viable.iter().all(|other| other.0 == best.0 || is_better(&best.1, &other.1)) => {
                return Ok(best.0);
            }
            Some(_) => format!("call to '{}' is ambiguous", self.text(name)),
            None => format!("no matching function for call to '{}'", self.text(name)),
        };
        self.error(name.span, problem);
        let types: Vec<_> = arguments.iter().map(|&value| self.show(self.type_of(value))).collect();
        self.diagnostics.note(Span::default(), format!("the arguments are of types ({})", types.join(", ")));
        Err(Reported)
    }
}

/// Compares two overloads by how well each argument fits. One that needs an incompatible pointer loses to any that does
/// not.
fn is_better(one: &[Fit], other: &[Fit]) -> bool {
    let is_dubious = |fits: &[Fit]| fits.contains(&Fit::IncompatiblePointer);
    match (is_dubious(one), is_dubious(other)) {
        (false, true) => true,
        (true, false) => false,
        _ => one != other && one.iter().zip(other).all(|(one, other)| one <= other),
    }
}
