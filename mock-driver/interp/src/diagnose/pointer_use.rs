//! The words for an access that the declaration of its object does not allow.

use clrig_compiler::ir::{AliasType, Scalar};
use clrig_compiler::source::Span;

use super::Writer;
use crate::defect::Pardon;
use crate::object::{Object, Request, Subject};

impl Writer<'_> {
    pub(super) fn underaligned(&mut self, request: Request, object: &Object, at: &str, declared: u32) -> String {
        let needed = request.align;
        let cure = match object.subject {
            Subject::Variable(_) => format!("declare the variable with `__attribute__((aligned({needed})))`"),
            _ => "declare the parameter as a pointer to the widest type that is kept there".into(),
        };
        self.note(format!("{cure}, or use `vloadn` and `vstoren`"), None);
        if self.is_hazard {
            self.note(
                format!("this changes no result, since no other variable's size moves it off a multiple of {needed}"),
                None,
            );
        }
        format!("{request} {at} needs an alignment of {needed}, but its declaration promises only {declared}")
    }

    pub(super) fn out_of_scope(&mut self, request: Request, at: &str) -> String {
        self.note("a compiler may give the bytes to another variable: declare this one further out", None);
        format!("{request} {at}, whose scope has ended")
    }

    pub(super) fn punned(&mut self, at: &str, types: [AliasType; 2], write: Span, pardon: Option<Pardon>) -> String {
        let [read, written] = types.map(|AliasType { element, width }| match element.map(Scalar::name) {
            Some(name) if width > 1 => format!("`{name}{width}`"),
            Some(name) => format!("`{name}`"),
            None => "a pointer".into(),
        });
        self.note(format!("written as {written} here"), Some(write));
        self.note(
            "a compiler may assume that the two do not overlap, and reorder them: use `as_type` or a union's members",
            None,
        );
        if let Some(pardon) = pardon {
            let reason = match pardon {
                Pardon::Barrier => "a barrier lies between them",
                Pardon::Vector => "compilers let a vector alias any type",
                Pardon::Volatile => "both are `volatile`",
                Pardon::WholeVariable => "compilers see that both are the same variable",
            };
            self.note(format!("this changes no result, since {reason}"), None);
        }
        format!("the bytes {at} are read as {read}, but were written as {written}")
    }
}
