//! Finds the calls of `inline` functions that have no external definition.
//!
//! By C99, a function that is only ever declared `inline` gives the linker nothing. A call of it links only if the
//! compiler chooses to inline it.

use super::link::Symbols;
use super::tree::Program;
use crate::front::common::token::Names;
use crate::source::Span;

/// A call that a real compiler can link only by inlining it.
#[derive(Clone, Debug)]
pub struct InlineCall {
    /// The name of the function that is called.
    pub name: String,
    /// The call.
    pub call: Span,
    /// The function's name in its definition.
    pub definition: Span,
    /// What keeps a compiler from inlining the call, if anything does: an option or an attribute.
    pub obstacle: Option<&'static str>,
}

/// Gives a call that cannot be inlined if the kernels can reach one, and otherwise the first that merely need not be.
pub fn find(program: &Program, names: &Names, symbols: &Symbols) -> Option<InlineCall> {
    if !program.functions.iter().any(|(_, function)| function.is_inline_only()) {
        return None;
    }
    let mut queue: Vec<_> = program.functions.iter().filter(|it| it.1.kernel.is_some()).map(|it| it.0).collect();
    let (mut is_queued, mut next, mut first) = (vec![false; program.functions.count()], 0, None);
    while let Some(caller) = queue.get(next).map(|&id| &program.functions[id]) {
        next += 1;
        for &(declared, call) in caller.body.iter().flat_map(|body| &body.calls) {
            let Ok(id) = symbols.function(declared) else { continue };
            if !std::mem::replace(&mut is_queued[id.index()], true) {
                queue.push(id);
            }
            let callee = &program.functions[id];
            let obstacle = match callee.traits {
                traits if traits.never_inlines => Some("the function has the attribute `noinline` or `optnone`"),
                traits if traits.always_inlines => continue,
                _ if caller.traits.is_unoptimised => Some("its caller is built with `-cl-opt-disable` or `optnone`"),
                _ if first.is_some() => continue,
                _ => None,
            };
            if callee.is_inline_only() && !symbols.has_external(callee) {
                first =
                    Some(InlineCall { name: names.text(callee.name).into(), call, definition: callee.span, obstacle });
                if obstacle.is_some() {
                    return first;
                }
            }
        }
    }
    first
}
