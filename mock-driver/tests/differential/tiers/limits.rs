//! Kernels that reach the rare paths of compiled code: those for large buffers, for long runs and for giving up late.

use clrig::{Context, NdRange};
use clrig_mock::Simulator;

use crate::build_with;
use crate::tally::{Tally, Tier};

/// Runs a body in which `data` has four `uint`s for each work-item. Returns the tally and the number of findings.
fn compare(body: &str, items: usize, group: usize, tiers: &[Tier]) -> (Tally, usize) {
    let source = format!(
        "kernel void k(global uint *data) {{ uint i = get_global_id(0), l = get_local_id(0), all = get_global_size(0);
        {body} }}"
    );
    let work = |context: &Context| {
        let (queue, kernel) =
            (context.queue().unwrap(), build_with(context, &source, "").unwrap().kernel("k").unwrap());
        let data = context.buffer_from(&Vec::from_iter(0..4 * items as u32)).unwrap();
        queue.launch(&kernel, NdRange::new(items).local(group), (&data,)).unwrap();
        queue.read(&data).ok()
    };
    let mut tally = Tally::default();
    let (_, findings) = tally.compare(&Simulator::builder(), tiers, body, work);
    (tally, findings)
}

const COMPILED: &[Tier] = &[(true, 1), (true, 3)];

#[test]
fn a_race_with_a_page_that_has_been_retired_is_found() {
    compare("data[i] += 1;", 1 << 16, 64, COMPILED).0.assert_compiled(100);
    for late in ["data[0] = 5", "data[all + 1] = data[1]", "data[all + 1] = 1"] {
        let body = format!("data[i] += data[all + i]; if (i == all - 1) {late};");
        assert_eq!(compare(&body, 1 << 16, 64, COMPILED).1, 1, "{late}");
    }
}

#[test]
fn a_defect_in_the_last_work_item_leaves_no_write_made_twice() {
    assert_eq!(compare("data[i] += 3; data[3 * all + 1 + i] *= 5;", 1 << 14, 64, COMPILED).1, 1);
}

#[test]
fn tickets_last_through_many_groups_and_many_barriers() {
    let exchange = "if (l == 0) last = data[i]; barrier(3); data[all + i] += last; barrier(3);";
    // A period of one work-item takes 528 tickets, and they are renumbered after 2^30.
    let body = format!("for (int j = 0; j < 1100000 / all; j++) {{ {exchange} }}");
    let source = format!(
        "kernel void k(global uint *data) {{ uint i = get_global_id(0), l = 0, all = get_global_size(0);
        local uint last; {body} }}"
    );
    for items in [1, 1000] {
        let simulator = Simulator::builder().threads(1).eager().on_activity(|activity| {
            assert!(
                !matches!(activity, clrig_mock::Activity::Finished { compiled: false, .. })
                    || !crate::tally::can_compile()
            );
        });
        let simulator = simulator.build();
        let context = simulator.cl().context().unwrap();
        let (queue, data) = (context.queue().unwrap(), context.buffer_from(&vec![2u32; 2 * items]).unwrap());
        let kernel = build_with(&context, &source, "").unwrap().kernel("k").unwrap();
        queue.launch(&kernel, NdRange::new(items).local(1), (&data,)).unwrap();
        assert_eq!(queue.read(&data).unwrap()[items..], vec![2 + 2 * (1_100_000 / items as u32); items]);
    }
}

#[test]
fn a_loop_that_never_ends_is_still_reported() {
    for body in ["while (data[all] != 0) i++;", "for (uchar j = 0; j < 256; j++) data[i] = 1;"] {
        assert_eq!(compare(body, 1, 1, &[(true, 1)]).1, 1, "{body}");
    }
}
