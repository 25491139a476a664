//! Puts a function's blocks in the order that the interpreter needs.
//!
//! The interpreter goes on with the work-items that wait at the lowest block, and a barrier must find them all there.
//! SPIR-V promises only that a block follows its dominators, so the order is made anew. A block comes after all its
//! predecessors, other than by a backward edge. A loop's blocks are contiguous, and its backward edges go through one
//! *latch* at its end, where the work-items wait for each other.
//!
//! Loops are found as in Havlak's "Nesting of Reducible and Irreducible Loops": from the innermost outwards, each is
//! walked backwards from its backward edges and then stands as one block. A loop may have several entries.
//!
//! An optimiser may give two nested loops one header. If work-items can come round without passing a barrier that the
//! loop has elsewhere, that way round is taken for an inner loop, and gets an earlier latch of its own.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Block(usize),
    /// A new block that only jumps back to this header. An inner latch comes before the header's other one.
    Latch {
        header: usize,
        is_inner: bool,
    },
}

pub struct Order {
    /// The blocks that can be reached, and the latches.
    pub steps: Vec<Step>,
    /// The latch that each backward edge goes through.
    pub latches: FxHashMap<(usize, usize), Step>,
}

/// A depth-first search from the first block.
struct Search {
    /// The blocks in the order in which the search came to them.
    preorder: Vec<usize>,
    /// For each block, the positions in `preorder` of itself and of all that were found through it.
    subtrees: Vec<std::ops::Range<usize>>,
    /// For each block, a number that falls along every edge but the backward ones.
    heights: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
}

impl Search {
    fn new(successors: &[Vec<usize>]) -> Self {
        let count = successors.len();
        let (mut subtrees, mut heights, mut predecessors) =
            (vec![0..0; count], vec![0; count], vec![Vec::new(); count]);
        // The highest successor is followed first, which keeps the order near to the module's own.
        let sorted = |block: usize| {
            let mut next = successors[block].clone();
            next.sort_unstable();
            next.dedup();
            (block, next)
        };
        let (mut preorder, mut path, mut finished) = (vec![0], vec![sorted(0)], 0);
        while let Some((block, pending)) = path.last_mut() {
            let Some(next) = pending.pop() else {
                (subtrees[*block].end, heights[*block]) = (preorder.len(), finished);
                finished += 1;
                path.pop();
                continue;
            };
            predecessors[next].push(*block);
            if next != 0 && predecessors[next].len() == 1 {
                subtrees[next].start = preorder.len();
                preorder.push(next);
                path.push(sorted(next));
            }
        }
        Self { preorder, subtrees, heights, predecessors }
    }

    fn is_below(&self, block: usize, root: usize) -> bool {
        self.subtrees[root].contains(&self.subtrees[block].start)
    }
}

/// Gives the header of the outermost loop found so far that holds a block, or else the block itself.
fn outermost(holders: &mut [usize], mut block: usize) -> usize {
    while holders[block] != block {
        holders[block] = holders[holders[block]];
        block = holders[block];
    }
    block
}

/// Orders the blocks. `meets` tells of each whether it has a barrier or the like. `spend` is told of the work.
///
/// If the blocks `follow_the_source`, a loop keeps the ways out of it that stand within its text, such as the block of
/// a `break`. Work-items that leave in different turns then run those apart, as they do in OpenCL C.
pub fn order(
    successors: &[Vec<usize>],
    mut meets: Vec<bool>,
    follow_the_source: bool,
    spend: &dyn Fn(u64) -> Result,
) -> Result<Order> {
    let mut search = Search::new(successors);
    let mut holders = Vec::from_iter(0..successors.len());
    // What follows each header within its loop. An inner loop stands there as its header.
    let mut bodies = vec![Vec::new(); successors.len()];
    let mut latches = FxHashMap::default();
    for position in (0..search.preorder.len()).rev() {
        let header = search.preorder[position];
        let sources =
            Vec::from_iter(search.predecessors[header].iter().copied().filter(|&from| search.is_below(from, header)));
        let (mut members, mut seen, mut pending) = (Vec::new(), FxHashSet::from_iter([header]), sources.clone());
        while let Some(block) = pending.pop() {
            spend(1)?;
            let block = outermost(&mut holders, block);
            if !seen.insert(block) {
                continue;
            }
            if search.is_below(block, header) {
                members.push(block);
                pending.extend(&search.predecessors[block]);
            } else {
                // This is a second entry, which a loop around this one must see too.
                search.predecessors[header].push(block);
            }
        }
        let last = sources.iter().copied().max().filter(|_| follow_the_source).unwrap_or(header);
        for block in header + 1..last {
            spend(1)?;
            let is_inside = |&from: &usize| seen.contains(&outermost(&mut holders, from));
            if search.predecessors[block].iter().all(is_inside)
                && !meets[block]
                && search.is_below(block, header)
                && holders[block] == block
                && seen.insert(block)
            {
                members.push(block);
            }
        }
        members.sort_unstable_by_key(|&block| std::cmp::Reverse(search.heights[block]));

        // The blocks that have a barrier, or come after one within the loop.
        let mut late = FxHashSet::from_iter(meets[header].then_some(header));
        for &block in &members {
            if meets[block]
                || search.predecessors[block].iter().any(|&from| late.contains(&outermost(&mut holders, from)))
            {
                late.insert(block);
            }
        }
        meets[header] = !late.is_empty();
        for is_inner in [true, false] {
            let (latch, is_chosen) = (Step::Latch { header, is_inner }, |block| late.contains(&block) != is_inner);
            bodies[header].extend(members.iter().copied().filter(|&block| is_chosen(block)).map(Step::Block));
            let known = latches.len();
            let edges = sources.iter().filter(|&&from| is_chosen(outermost(&mut holders, from)));
            latches.extend(edges.map(|&from| ((from, header), latch)));
            bodies[header].extend((latches.len() > known).then_some(latch));
        }
        for block in members {
            holders[block] = header;
        }
    }

    let mut outside = Vec::from_iter(search.preorder.iter().copied().filter(|&block| holders[block] == block));
    outside.sort_unstable_by_key(|&block| search.heights[block]);
    let (mut steps, mut pending) = (Vec::new(), Vec::from_iter(outside.into_iter().map(Step::Block)));
    while let Some(step) = pending.pop() {
        steps.push(step);
        if let Step::Block(block) = step {
            pending.extend(bodies[block].iter().rev());
        }
    }
    Ok(Order { steps, latches })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shows the order with a digit for each block, and with `^` and the header's digit for each latch.
    fn ordered(successors: &[&[usize]], barrier: Option<usize>) -> String {
        let successors = Vec::from_iter(successors.iter().map(|next| next.to_vec()));
        let meets = (0..successors.len()).map(|block| Some(block) == barrier).collect();
        let shown = order(&successors, meets, false, &|_| Ok(())).unwrap().steps.into_iter().map(|step| match step {
            Step::Block(block) => format!("{block}"),
            Step::Latch { header, .. } => format!("^{header}"),
        });
        Vec::from_iter(shown).join(" ")
    }

    #[test]
    fn a_join_follows_both_arms_and_a_dead_block_is_dropped() {
        assert_eq!(ordered(&[&[2, 3], &[], &[1], &[1], &[1]], None), "0 2 3 1");
    }

    #[test]
    fn a_loop_is_contiguous_and_its_exit_follows_it() {
        assert_eq!(ordered(&[&[1], &[2, 3], &[], &[1, 4], &[1]], None), "0 1 3 4 ^1 2");
    }

    #[test]
    fn a_way_round_that_passes_no_barrier_is_an_inner_loop() {
        assert_eq!(ordered(&[&[1], &[2, 3], &[1, 4], &[1], &[]], Some(2)), "0 1 3 ^1 2 ^1 4");
        assert_eq!(ordered(&[&[1], &[2, 3], &[1, 4], &[1], &[]], Some(1)), "0 1 2 3 ^1 4");
    }

    #[test]
    fn a_block_that_enters_an_inner_loop_from_the_side_is_in_the_outer_loop() {
        assert_eq!(ordered(&[&[1], &[2, 3, 5], &[], &[4], &[5, 1], &[4]], None), "0 1 3 5 4 ^5 ^1 2");
    }
}
