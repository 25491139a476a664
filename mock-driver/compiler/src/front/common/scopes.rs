//! The nested scopes of one name space. Looking a name up takes constant time, however deep the scopes are.

use super::token::Symbol;

/// What each name means at the current point of the source.
pub struct Scopes<T> {
    /// For each symbol, its visible meaning and the depth of the scope that declared it.
    visible: Vec<Option<(T, usize)>>,
    /// For each declaration in the open scopes, its name and the meaning that it hid, which leaving the scope restores.
    hidden: Vec<(Symbol, Option<(T, usize)>)>,
    /// The length of `hidden` when each inner scope was entered.
    starts: Vec<usize>,
}

impl<T: Copy> Scopes<T> {
    /// Starts at program scope, with room for this many symbols.
    pub fn new(symbols: usize) -> Self {
        Self { visible: vec![None; symbols], hidden: Vec::new(), starts: Vec::new() }
    }

    /// How many scopes have been entered and not left. It is 0 at program scope.
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn enter(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub fn leave(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        for (name, meaning) in self.hidden.drain(start..).rev() {
            self.visible[name.index()] = meaning;
        }
    }

    pub fn declare(&mut self, name: Symbol, meaning: T) {
        let previous = self.visible[name.index()].replace((meaning, self.starts.len()));
        self.hidden.push((name, previous));
    }

    pub fn get(&self, name: Symbol) -> Option<T> {
        self.visible[name.index()].map(|(meaning, _)| meaning)
    }

    /// Every name that the open scopes declare, with its visible meaning, from the last declaration to the first.
    pub fn names(&self) -> impl Iterator<Item = (Symbol, T)> {
        self.hidden.iter().rev().filter_map(|&(name, _)| Some((name, self.get(name)?)))
    }

    /// The meaning of a name, if the innermost scope declared it.
    pub fn get_here(&self, name: Symbol) -> Option<T> {
        self.visible[name.index()].filter(|&(_, depth)| depth == self.depth()).map(|(meaning, _)| meaning)
    }
}
