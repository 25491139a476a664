//! Recognises three shapes of code: an update of one place, an atomic whose result is used, and accesses in different
//! arms of a branch.

use clrig_compiler::ir::{Instruction, Op, Operand, Routine, RoutineId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analysis, Place, is_pure};

/// How many operations of two addresses are compared, before they are taken to differ.
const MOST_COMPARISONS: u32 = 64;

/// Tells whether the access at a place is the load or the store of an update: a load, and then a store to the same
/// address that depends on it. No barrier may stand between the two.
pub(super) fn is_update(analysis: Analysis, place: Place) -> bool {
    let all: Vec<_> = analysis.instructions(place.routine).collect();
    let here = all.partition_point(|(at, _)| (at.block, at.index) < (place.block, place.index));
    let is_open = |&other: &usize| !matches!(all[other].1.op, Op::Barrier(_));
    let is_pair = |load: usize, store: usize| {
        let (first, last) = (all[load].1, all[store].1);
        matches!((&first.op, &last.op), (Op::Load { .. }, Op::Store { .. }))
            && is_same(analysis, place.routine, [first.arguments[0], last.arguments[0]], &mut { MOST_COMPARISONS })
            && last_depends_on_first(analysis, &all[load..=store])
    };
    (here..all.len()).take_while(is_open).any(|store| is_pair(here, store))
        || (0..here).rev().take_while(is_open).any(|load| is_pair(load, here))
}

/// Finds the atomics whose results are operands of something.
pub(super) fn used_atomics(analysis: Analysis) -> FxHashSet<Place> {
    let mut found = FxHashSet::default();
    for &routine in &analysis.accesses.routines {
        let exits = analysis.module.routines[routine.index()].blocks.iter().flat_map(|block| block.exit.operands());
        let arguments = analysis.instructions(routine).flat_map(|(_, instruction)| &instruction.arguments);
        let operands: FxHashSet<_> = arguments.chain(exits).collect();
        let is_used = |(_, instruction): &(Place, &Instruction)| {
            matches!(instruction.op, Op::Atomic(..))
                && instruction.results.iter().any(|&result| operands.contains(&Operand::Register(result)))
        };
        found.extend(analysis.instructions(routine).filter(is_used).map(|(place, _)| place));
    }
    found
}

/// Whether the results of the first of these instructions lead to the last one, or to a branch on the way to it.
fn last_depends_on_first(analysis: Analysis, code: &[(Place, &Instruction)]) -> bool {
    let ((start, first), (end, last)) = (code[0], code[code.len() - 1]);
    let mut derived: FxHashSet<_> = first.results.iter().copied().map(Operand::Register).collect();
    for (_, instruction) in code {
        if instruction.arguments.iter().any(|argument| derived.contains(argument)) {
            derived.extend(instruction.results.iter().copied().map(Operand::Register));
        }
    }
    let passed = &analysis.module.routines[start.routine.index()].blocks[start.block..end.block];
    passed.iter().flat_map(|block| block.exit.operands()).chain(&last.arguments).any(|used| derived.contains(used))
}

/// Whether two operands are the same expression.
fn is_same(analysis: Analysis, routine: RoutineId, operands: [Operand; 2], comparisons: &mut u32) -> bool {
    let definition = |operand| match operand {
        Operand::Register(register) => analysis.code().only_write(routine, register).map(|at| {
            let instruction = analysis.instruction(at);
            (instruction, instruction.results.iter().position(|&result| result == register))
        }),
        _ => None,
    };
    match operands.map(definition) {
        _ if operands[0] == operands[1] => true,
        [Some((a, from_a)), Some((b, from_b))] if *comparisons > 0 && a.op == b.op && from_a == from_b => {
            *comparisons -= 1;
            (is_pure(&a.op) || matches!(a.op, Op::Load { .. }))
                && a.arguments.iter().zip(&b.arguments).all(|(&a, &b)| is_same(analysis, routine, [a, b], comparisons))
        }
        _ => false,
    }
}

/// Tells which accesses lie in different arms of a branch, and remembers its answers.
#[derive(Default)]
pub(crate) struct Arms(FxHashMap<[u32; 2], bool>);

impl Arms {
    /// Whether the access at site `earlier` may lie in another arm of a branch than the instruction at site `now`.
    pub fn differ(&mut self, analysis: Analysis, earlier: u32, now: u32) -> bool {
        *self.0.entry([earlier, now]).or_insert_with(|| {
            let [Some(earlier), Some(now)] = [earlier, now].map(|site| analysis.accesses.entry(site)) else {
                return true;
            };
            // If the earlier access is in another routine, the calls that can lead to it stand in for it.
            let (mut places, mut seen, now) = (vec![earlier.place], Vec::new(), now.place);
            let routine = &analysis.module.routines[now.routine.index()];
            while let Some(place) = places.pop() {
                if place.routine == now.routine {
                    if !leads_to(routine, place.block.min(now.block), place.block.max(now.block)) {
                        return true;
                    }
                } else if !seen.contains(&place.routine) {
                    seen.push(place.routine);
                    places.extend(analysis.code().calls_of(place.routine));
                }
            }
            false
        })
    }
}

/// Whether one block leads to a later one, without beginning another turn of a loop that holds both.
fn leads_to(routine: &Routine, from: usize, to: usize) -> bool {
    let (mut reached, mut pending) = (vec![false; routine.blocks.len()], vec![from]);
    while let Some(block) = pending.pop() {
        if block <= to && !std::mem::replace(&mut reached[block], true) {
            pending.extend(routine.blocks[block].exit.successors().iter().map(|next| next.index()));
        }
    }
    reached[to]
}
