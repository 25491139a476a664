//! Tests of control flow that has no structure.

use clrig_mock::Kind;

use crate::{ITEMS, each, kernel, result_of, run};

/// A barrier of the work-group, on local memory.
const BARRIER: &str = "OpControlBarrier %n2 %n2 %local";
const CONSTANTS: &str = "%local = OpConstant %int 272 %to_own = OpTypePointer Function %int";

/// Each work-item walks a random graph in its own way, round loops that have any number of entries, and all then meet
/// at a barrier. The blocks stand in any order in the module.
#[test]
#[ignore = "needs spirv-as"]
fn work_items_meet_again_after_any_graph() {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(2..12);
        let edges = Vec::from_iter((0..count).map(|_| [random.usize(..count), random.usize(..count)]));
        // A block shifts one bit out of the state and goes by it, until the state is empty.
        let block = |(at, [even, odd]): (usize, &[usize; 2])| {
            format!(
                "%b{at} = OpLabel %s{at} = OpLoad %int %state %t{at} = OpShiftRightLogical %int %s{at} %n1
                OpStore %state %t{at} %h{at} = OpLoad %int %hash %m{at} = OpIMul %int %h{at} %n13
                %a{at} = OpIAdd %int %m{at} %n{at} OpStore %hash %a{at}
                %e{at} = OpIEqual %bool %s{at} %n0 OpBranchConditional %e{at} %end %c{at}
                %c{at} = OpLabel %l{at} = OpBitwiseAnd %int %s{at} %n1 OpSwitch %l{at} %b{even} 1 %b{odd}\n"
            )
        };
        let mut blocks = Vec::from_iter(edges.iter().enumerate().map(block));
        random.shuffle(&mut blocks);
        let module = kernel(&format!(
            "--- {CONSTANTS} --- %state = OpVariable %to_own Function %hash = OpVariable %to_own Function %n0
            %first = OpIMul %int %i %n29 OpStore %state %first OpBranch %b0
            {} %end = OpLabel {BARRIER} %result = OpLoad %int %hash",
            blocks.concat()
        ));
        let walk = |i: i32| {
            let (mut at, mut state, mut hash) = (0, 29 * i, 0i32);
            loop {
                hash = hash.wrapping_mul(13).wrapping_add(at as i32);
                if state == 0 {
                    return hash;
                }
                (at, state) = (edges[at][state as usize & 1], state >> 1);
            }
        };
        assert_eq!(result_of(&module), each(walk), "seed {seed}");
    }
}

/// An outer loop has a barrier, and runs as often as `turns` says. An inner loop with the same header counts to the id.
fn nested_loops(turns: &str) -> Vec<u8> {
    kernel(&format!(
        "--- {CONSTANTS} --- OpBranch %head
        %head = OpLabel %outer = OpPhi %int %n0 %start %outer %again %next %wait
        %inner = OpPhi %int %n0 %start %more %again %n0 %wait %sum = OpPhi %int %n0 %start %added %again %sum %wait
        %goes_on = OpULessThan %bool %inner %i OpBranchConditional %goes_on %again %wait
        %wait = OpLabel {BARRIER} %next = OpIAdd %int %outer %n1 %repeats = OpULessThan %bool %next {turns}
        OpBranchConditional %repeats %head %end
        %again = OpLabel %more = OpIAdd %int %inner %n1 %added = OpIAdd %int %sum %n1 OpBranch %head
        %end = OpLabel %result = OpCopyObject %int %sum"
    ))
}

#[test]
#[ignore = "needs spirv-as"]
fn two_loops_may_share_a_header() {
    assert_eq!(result_of(&nested_loops("%n3")), each(|i| 3 * i));
    assert_eq!(run(&nested_loops("%i")).1[0].kind(), Kind::Divergence);
}

#[test]
#[ignore = "needs spirv-as"]
fn phis_take_their_values_all_at_once() {
    let module = kernel(
        "--- --- OpBranch %head
        %head = OpLabel %a = OpPhi %int %n5 %start %b %head %b = OpPhi %int %n7 %start %a %head
        %turn = OpPhi %int %n0 %start %next %head %next = OpIAdd %int %turn %n1
        %repeats = OpULessThan %bool %turn %i OpBranchConditional %repeats %head %end
        %end = OpLabel %result = OpCopyObject %int %a",
    );
    assert_eq!(result_of(&module), Vec::from_iter([5, 7].into_iter().cycle().take(ITEMS)));
}
