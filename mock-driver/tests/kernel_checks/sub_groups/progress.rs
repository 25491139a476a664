//! Tests of the independent forward progress of sub-groups, which the default device promises.

use clrig_mock::{Builder, DeviceProfile, Kind, Simulator};

use super::{OPTIONS, device};
use crate::harness::{ITEMS, launch, rendered, run_on};

const PRELUDE: &str = "
    #pragma OPENCL EXTENSION cl_khr_subgroups : enable
    void await(local int *flag, int value) { while (atomic_add(flag, 0) != value) {} }
    ---
    int sub = get_sub_group_id(), last = get_num_sub_groups() - 1, leads = get_sub_group_local_id() == 0;
    row[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);";

fn assert_gives(body: &str, expected: fn(i32, i32) -> i32) {
    for size in [4, 32] {
        let (result, findings) = run_on(device(size), OPTIONS, &format!("{PRELUDE}{body}"), false, launch);
        assert!(findings.is_empty(), "with sub-groups of {size}:\n{}", rendered(&findings));
        assert_eq!(result.unwrap(), Vec::from_iter((0..ITEMS as i32).map(|i| expected(i, size as i32))));
    }
}

fn kinds(settings: Builder, options: &str, source: &str) -> Vec<Kind> {
    run_on(settings, options, source, false, launch).1.iter().map(|finding| finding.kind()).collect()
}

#[test]
fn sub_groups_may_wait_for_each_other_and_then_meet() {
    // They take their tickets from the last to the first, and each keeps private values across its wait.
    let body = "
        long kept[2] = {i, 1L << 40}, wide = kept[1] + l;
        int ticket = 0;
        if (leads) { await(row, last - sub); ticket = atomic_inc(row); }
        ticket = sub_group_broadcast(ticket, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t copied = async_work_group_copy(row, data, 64, 0);
        wait_group_events(1, &copied);
        out[i] = ticket * 1000 + work_group_scan_inclusive_add(1) + row[63 - l] + kept[l > n] + (wide >> 40);";
    assert_gives(body, |i, size| (63 - i % 64) / size * 1000 + 64 + i + 1);
}

#[test]
fn sub_groups_may_pass_a_turn_back_and_forth_in_a_loop() {
    let body = "
        for (int round = 0; round < 3; round++) {
            if (leads) { await(row, round * (last + 1) + last - sub); out[i] += atomic_inc(row) >= 0; }
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        }";
    assert_gives(body, |i, size| if i % size == 0 { 3 } else { 0 });
}

#[test]
fn a_sub_group_may_wait_for_one_that_works_for_long_or_has_ended() {
    let body = "
        if (l == 0) { await(row, 1); out[i] = 1; }
        if (l == 63) {
            uint hash = 1;
            for (int j = 0; j < 60000; j++) hash = hash * 3 + j;
            atomic_xchg(row, !!(hash | 1));
        }";
    assert_gives(body, |i, _| (i % 64 == 0).into());
}

#[test]
fn a_wait_that_nothing_ends_is_still_found() {
    for body in [
        "if (leads) { await(row + sub, 1); atomic_inc(row + (sub ^ 1)); }",
        "if (l == 0) await(row, 1); barrier(CLK_LOCAL_MEM_FENCE); atomic_xchg(row, 1);",
        "if (l == 0) await(row, 1); if (l == 1) atomic_inc(row);",
        "if (i == 0) while (atomic_add(out, 0) == 0) {} if (i == 64) atomic_inc(out);",
    ] {
        assert_eq!(kinds(device(32), OPTIONS, &format!("{PRELUDE}{body}")), [Kind::NoProgress], "{body}");
    }
}

#[test]
fn a_barrier_that_a_waiting_sub_group_skips_is_still_found() {
    let body = "if (l == 0) await(row, 1); if (l == 32) atomic_inc(row); if (sub) barrier(CLK_LOCAL_MEM_FENCE);";
    assert_eq!(kinds(device(32), OPTIONS, &format!("{PRELUDE}{body}")), [Kind::Divergence]);
}

#[test]
fn there_is_no_such_progress_without_the_promise_or_without_sub_groups() {
    let source = |sub: &str| {
        format!("if ({sub} == 0) while (atomic_add(out + i - l, 0) == 0) {{}} else atomic_inc(out + i - l);")
    };
    let text = "CL_DEVICE_NAME Board\nCL_DEVICE_VERSION OpenCL 1.2\nCL_DEVICE_EXTENSIONS cl_intel_subgroups";
    let without = Simulator::builder().profile(DeviceProfile::from_clinfo(text).unwrap().remove(0));
    assert_eq!(kinds(Simulator::builder(), OPTIONS, &source("get_sub_group_id()")), []);
    assert_eq!(kinds(Simulator::builder(), OPTIONS, &source("l / 32")), [Kind::NoProgress]);
    assert_eq!(kinds(without, "", &source("get_sub_group_id()")), [Kind::NoProgress]);
}
