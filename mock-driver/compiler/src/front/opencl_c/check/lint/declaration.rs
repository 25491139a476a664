//! Warns of declarations that do less than they say.

use crate::front::opencl_c::ast::{Base, Specifiers, Storage};
use crate::front::opencl_c::check::Checker;
use crate::front::opencl_c::tree::Linkage;
use crate::front::opencl_c::types::Qualifiers;
use crate::warning::Warning;

impl Checker<'_> {
    /// Looks at a declaration that has no declarator.
    pub fn lint_lone_specifiers(&mut self, specifiers: &Specifiers) {
        let message = match specifiers.base {
            Base::Invalid => return,
            _ if specifiers.storage == Some(Storage::Typedef) => "typedef requires a name",
            Base::Record { tag: Some(_), .. } | Base::Enum { .. } => {
                if let Some(attribute) = specifiers.attributes.first() {
                    let name = self.attribute_name(attribute);
                    let message =
                        format!("attribute '{name}' is ignored, place it after \"struct\", \"union\" or \"enum\"");
                    self.warn(Warning::IgnoredAttributes, attribute.name.span, message);
                }

                if specifiers.storage.is_none()
                    && specifiers.qualifiers == Qualifiers::default()
                    && !specifiers.is_kernel
                {
                    return;
                }
                "a storage class or a qualifier is ignored on this declaration"
            }
            _ => "declaration does not declare anything",
        };
        self.warn(Warning::MissingDeclarations, specifiers.span, message);
    }

    /// Warns of the functions that this unit calls and must define, but does not. They are numbered from `first` on.
    pub fn lint_undefined_functions(&mut self, first: usize) {
        let undefined = self.program.functions.iter().skip(first).map(|entry| entry.1);
        let undefined = undefined.filter(|function| function.traits.is_called && function.body.is_none());
        let warnings = undefined.filter_map(|function| {
            let name = self.names.text(function.name);
            let (kind, message) = match function.linkage {
                Linkage::Internal => {
                    (Warning::UndefinedInternal, format!("function '{name}' has internal linkage but is not defined"))
                }
                _ if function.traits.is_inline => {
                    (Warning::UndefinedInline, format!("inline function '{name}' is not defined"))
                }
                _ => return None,
            };
            Some((kind, function.span, message))
        });
        // After an error, a function may lack its body only because that was dropped.
        if !self.diagnostics.has_errors() {
            warnings.for_each(|(kind, span, message)| self.diagnostics.warn(kind, span, message));
        }
    }
}
