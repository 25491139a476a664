//! Finds the definition that each declaration stands for, across all the units of a build.

use super::tree::{Definition, Function, Linkage, Program, Variable};
use super::types::Type;
use crate::diagnostic::Diagnostics;
use crate::front::common::arena::Id;
use crate::front::common::token::{Names, Symbol};
use crate::source::Span;
use rustc_hash::FxHashMap;

/// What identifies a symbol: its name and, for an `overloadable` function, its parameter types. The types are kept as
/// text, because the same struct is a different [`Type`] in each unit.
type Key = (Symbol, Vec<String>);

#[derive(Clone, Copy)]
pub enum Entity {
    Function(Id<Function>),
    Variable(Id<Variable>),
}

#[derive(Clone, Copy)]
struct Export {
    entity: Entity,
    linkage: Linkage,
    span: Span,
}

/// The definitions that are visible to all units.
pub struct Symbols<'a> {
    program: &'a Program,
    names: &'a Names,
    exports: FxHashMap<Key, Export>,
    /// Whether units in another language may define symbols, and use them.
    is_open: bool,
}

impl<'a> Symbols<'a> {
    /// Gathers the definitions, and reports each symbol that is defined twice.
    pub fn collect(program: &'a Program, names: &'a Names, diagnostics: &mut Diagnostics) -> Self {
        let mut symbols = Self { program, names, exports: FxHashMap::default(), is_open: false };
        for (id, function @ &Function { linkage, span, .. }) in program.functions.iter() {
            if function.body.is_some() && linkage != Linkage::Internal && !function.is_inline_only() {
                symbols.export(
                    symbols.key(function),
                    Export { entity: Entity::Function(id), linkage, span },
                    diagnostics,
                );
            }
        }
        for (id, variable @ &Variable { name, linkage, span, .. }) in program.variables.iter() {
            if let Some(name) = name.filter(|_| linkage != Linkage::Internal && variable.is_defined()) {
                symbols.export((name, Vec::new()), Export { entity: Entity::Variable(id), linkage, span }, diagnostics);
            }
        }
        symbols
    }

    /// Lets the first declaration of each undefined symbol stand for a definition that another language may give.
    pub fn open(mut self) -> Self {
        let program = self.program;
        let functions =
            program.functions.iter().filter(|(_, function)| function.body.is_none() && !function.is_overloadable);
        let functions = functions.map(|(id, it)| (Some(it.name), Entity::Function(id), it.linkage, it.span));
        let variables = program.variables.iter().map(|(id, it)| (it.name, Entity::Variable(id), it.linkage, it.span));
        for (name, entity, linkage, span) in functions.chain(variables) {
            if let Some(name) = name.filter(|_| linkage != Linkage::Internal) {
                self.exports.entry((name, Vec::new())).or_insert(Export { entity, linkage, span });
            }
        }
        Self { is_open: true, ..self }
    }

    /// Lists the symbols that another language can name, each with its linkage and its place in the source.
    pub fn shared(&self) -> impl Iterator<Item = (&'a str, Entity, Linkage, Span)> {
        let shared = self.exports.iter().filter(|((_, parameters), _)| self.is_open && parameters.is_empty());
        shared.map(|(&(name, _), export)| (self.names.text(name), export.entity, export.linkage, export.span))
    }

    fn key(&self, function: &Function) -> Key {
        let parameters = function.signature.parameters.iter().filter(|_| function.is_overloadable);
        (function.name, parameters.map(|&ty| self.program.types.describe(ty)).collect())
    }

    fn export(&mut self, key: Key, export: Export, diagnostics: &mut Diagnostics) {
        match (self.exports.get(&key), export.linkage) {
            (Some(_), Linkage::Weak) => {}
            (Some(previous), _) if previous.linkage == Linkage::External => {
                diagnostics.error(export.span, format!("duplicate symbol '{}'", self.names.text(key.0)));
                diagnostics.note(previous.span, "previous definition is here");
            }
            _ => _ = self.exports.insert(key, export),
        }
    }

    /// The definition that runs when this function is called, or a message that says why there is none.
    pub fn function(&self, id: Id<Function>) -> Result<Id<Function>, String> {
        let declared = &self.program.functions[id];
        if declared.body.is_some() && !self.is_overridden(declared.linkage, || self.key(declared)) {
            return Ok(id);
        }
        let shape = |ty: &Type| (ty.register(), self.program.types.size(*ty), ty.width());
        let shapes = |function: &Function| -> Vec<_> {
            function.signature.parameters.iter().chain([&function.signature.result]).map(shape).collect()
        };
        match self.find(&self.key(declared), declared.linkage)? {
            Entity::Function(defined) if shapes(&self.program.functions[defined]) == shapes(declared) => Ok(defined),
            _ => Err(self.mismatch(declared.name)),
        }
    }

    /// Whether some unit has an external definition of this function.
    pub fn has_external(&self, function: &Function) -> bool {
        self.exports.contains_key(&self.key(function))
    }

    /// The definition of a variable, or a message that says why there is none.
    pub fn variable(&self, id: Id<Variable>) -> Result<Id<Variable>, String> {
        let declared = &self.program.variables[id];
        let is_elsewhere = matches!(declared.definition, Definition::Elsewhere);
        let defers = |&name: &Symbol| is_elsewhere || self.is_overridden(declared.linkage, || (name, Vec::new()));
        let Some(name) = declared.name.filter(defers) else { return Ok(id) };
        match self.find(&(name, Vec::new()), declared.linkage)? {
            Entity::Variable(defined) if self.program.variables[defined].ty.space() == declared.ty.space() => {
                Ok(defined)
            }
            _ => Err(self.mismatch(name)),
        }
    }

    /// Whether a definition is weak and another unit has an external one, which then replaces it even in its own unit.
    fn is_overridden(&self, linkage: Linkage, key: impl FnOnce() -> Key) -> bool {
        linkage == Linkage::Weak && self.exports.get(&key()).is_some_and(|export| export.linkage == Linkage::External)
    }

    fn find(&self, key: &Key, linkage: Linkage) -> Result<Entity, String> {
        let export = self.exports.get(key).filter(|_| linkage != Linkage::Internal);
        export.map(|export| export.entity).ok_or_else(|| format!("undefined symbol '{}'", self.names.text(key.0)))
    }

    fn mismatch(&self, name: Symbol) -> String {
        format!("'{}' is defined with another type than it is declared with here", self.names.text(name))
    }
}
