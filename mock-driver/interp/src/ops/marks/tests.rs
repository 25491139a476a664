//! Compares the marks of a wide batch with those that each work-item gets when it runs alone.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;
use clrig_compiler::{Goal, build};

use crate::launch::scramble;
use crate::{Argument, Effort, Executable, Launch, Memory, NdRange, View};

const ITEMS: usize = 96;

/// Writes a chain of operations on three variables, undefined at first in runs of lanes, in scattered ones or in none.
fn kernel(seed: u64) -> String {
    let pick = |salt: u64, choices: &[&'static str]| choices[scramble(seed * 64 + salt) as usize % choices.len()];
    let starts = ["i", "i * 40000000", "7 / (i % 3)", "7 / (i / 40)", "mul24(i << 18, 3)", "i % 2 ? unset : 6", "0"];
    let forms = ["A + B", "A - B", "A * B", "A * A", "A ^ B", "A & B", "A / B", "A << B", "mad24(A, B, A)", "A * 4"];
    let step = |at: u64| {
        let [to, first, second] = [0, 1, 2].map(|salt| pick(3 + 6 * at + salt, &["x", "y", "z"]));
        let guard = pick(6 + 6 * at, &["", "", "", "if (i % 5) ", "if (i > 30) "]);
        format!("{guard}{to} = {};\n", pick(7 + 6 * at, &forms).replace('A', first).replace('B', second))
    };
    let ([x, y, z], steps) = ([0, 1, 2].map(|salt| pick(salt, &starts)), String::from_iter((0..8).map(step)));
    format!(
        "kernel void k(global int *out) {{ int i = get_global_id(0), unset, x = {x}, y = {y}, z = {z};
        {steps} out[3 * i] = x; out[3 * i + 1] = y; out[3 * i + 2] = z; }}"
    )
}

/// Runs the work-items in launches of this many. Returns each byte's origins, with the bits that they leave undefined.
fn marks(executable: &Executable, together: usize) -> Vec<BTreeSet<(String, u8)>> {
    let size = 12 * ITEMS;
    let mut memory = Memory::from_bytes(vec![0; size]);
    let view =
        View { memory: 0, bytes: 0..size, readable: true, writable: true, is_const: false, ignores_flags: false };
    for first in (0..ITEMS).step_by(together) {
        let range = NdRange { dimensions: 1, offset: [first, 0, 0], global: [together, 1, 1], local: [together, 1, 1] };
        let launch = Launch {
            kernel: 0,
            range,
            arguments: &[Argument::Buffer(view.clone())],
            memories: [&mut memory].into_iter().collect(),
            shared: &[],
            sub_group_size: 8,
            warp_size: 0,
            independent_sub_groups: false,
            mixes_scopes: false,
            arithmetic: Default::default(),
            seed: 0,
            budget: Default::default(),
            interrupt: &AtomicBool::new(false),
            print_limit: 0,
            footprints: false,
            coverage: false,
            effort: Effort::default(),
        };
        executable.launch(launch, None, &mut |_| ());
    }
    let origins_of = |byte: usize| {
        let shares = memory.undefined_runs(byte..byte + 1).flat_map(|(_, id)| &memory.state(id).shares);
        shares.map(|(origin, bits)| (format!("{:?} {:?}", origin.root_id(), origin.stage), *bits)).collect()
    };
    (0..size).map(origins_of).collect()
}

#[test]
fn a_work_item_has_the_same_marks_in_a_batch_as_alone() {
    let mut marked = 0;
    for source in (0..300).map(kernel) {
        let built = build(&mut [Unit::new(source.as_bytes(), "")], Goal::Executable, &Target::default());
        let executable = Executable::new(Arc::new(built.module.expect(&built.log))).unwrap();
        let alone = marks(&executable, 1);
        assert!(marks(&executable, ITEMS) == alone, "{source}");
        marked += alone.iter().filter(|origins| !origins.is_empty()).count();
    }
    assert!((50_000..300_000).contains(&marked), "{marked}");
}
