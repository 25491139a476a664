//! Tests of the order that atomics and fences give. `data[0]` starts at 0, and `flag` is another name for it.

use clrig::NdRange;
use clrig_mock::Kind;

use crate::harness::{assert_legal, assert_twins, launch, rendered, run};

const MACROS: &str = "#define flag ((global atomic_int *)data)
    #define FENCE(order, scope) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_##order, memory_scope_##scope)
    #define ADD(at, order) atomic_fetch_add_explicit(at, 1, memory_order_##order, memory_scope_device)
    #define LOAD(at, order) atomic_load_explicit(at, memory_order_##order, memory_scope_device)
    #define STORE(at, value, order) atomic_store_explicit(at, value, memory_order_##order, memory_scope_device)
    ---";

/// Defines a test for each racy body and its twin, and checks that the finding names the cure with these words.
macro_rules! cured {
    ($($name:ident $cure:literal $body:literal)*) => {$(
        #[test]
        fn $name() {
            assert_cured($cure, $body);
        }
    )*};
}

fn assert_cured(cure: &str, body: &str) {
    let source = format!("{MACROS}{body}");
    assert_twins(Kind::DataRace, &source, launch);
    let text = rendered(&run(&source, true, 0, launch).1);
    assert!(text.contains(cure), "{text}");
}

cured! {
    mem_fence_does_not_reach_another_group "only within a work-group" "
        if (l) return;
        fresh[get_group_id(0)] = 5;
        if (BAD) mem_fence(CLK_GLOBAL_MEM_FENCE); else FENCE(release, device);
        if (atomic_inc(data) == 0) return;
        FENCE(acquire, device);
        out[0] = fresh[0] + fresh[1]; //!"

    mem_fence_does_not_pass_on_a_sum_of_atomics "only within a work-group" "
        if (l) return;
        atomic_add(data + 1, 5);
        if (BAD) mem_fence(CLK_GLOBAL_MEM_FENCE); else FENCE(release, device);
        if (atomic_inc(data) == 0) return;
        FENCE(acquire, device);
        out[0] = data[1]; //!"

    a_barrier_releases_to_other_groups_only_with_their_scope "only within a work-group" "
        fresh[i] = i;
        work_group_barrier(CLK_GLOBAL_MEM_FENCE, BAD ? memory_scope_work_group : memory_scope_device);
        if (l == 0) row[0] = ADD(flag, relaxed);
        work_group_barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE, memory_scope_device);
        if (row[0]) out[l] = fresh[i ^ 64]; //!"

    a_lock_between_groups_needs_fences_of_the_device "only within a work-group" "
        for (bool done = l; !done;) {
            if (atomic_cmpxchg(data, 0, 1) == 0) {
                if (BAD) mem_fence(CLK_GLOBAL_MEM_FENCE); else FENCE(acquire, device);
                out[0]++; //!
                if (BAD) mem_fence(CLK_GLOBAL_MEM_FENCE); else FENCE(release, device);
                atomic_xchg(data, 0);
                done = true;
            }
        }"

    an_atomic_of_1_x_releases_nothing "is relaxed" "
        if (l) return;
        fresh[get_group_id(0)] = 5;
        if (BAD ? atomic_inc(data) : atomic_fetch_add(flag, 1)) out[0] = fresh[0] + fresh[1]; //!"

    an_atomic_of_1_x_acquires_nothing "not acquired" "
        if (l) return;
        fresh[get_group_id(0)] = 5;
        FENCE(release, device);
        if (atomic_inc(data) == 0) return;
        if (BAD) mem_fence(CLK_GLOBAL_MEM_FENCE); else FENCE(acquire, device);
        out[0] = fresh[0] + fresh[1]; //!"

    a_lock_within_a_group_needs_a_fence_after_it_is_taken "not acquired" "
        if (l < 2) row[l] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (bool done = false; !done;) {
            if (atomic_cmpxchg(row, 0, 1) == 0) {
                if (!BAD) mem_fence(CLK_LOCAL_MEM_FENCE);
                row[1]++; //!
                mem_fence(CLK_LOCAL_MEM_FENCE);
                atomic_xchg(row, 0);
                done = true;
            }
        }"

    order_does_not_pass_through_another_variable "only through the atomic variable" "
        if (l) return;
        int last = ADD(flag, acq_rel);
        fresh[get_group_id(0)] = 5;
        STORE(flag + 1 + get_group_id(0), -1, release);
        if (BAD ? last : LOAD(flag + 2 - get_group_id(0), acquire) == -1) out[0] = fresh[0] + fresh[1]; //!"

    each_lock_guards_only_its_own_holders "only through the atomic variable" "
        global atomic_int *lock = (global atomic_int *)out + (BAD ? get_group_id(0) : 0);
        for (bool done = false; !done;) {
            if (atomic_exchange(lock, 1) == 0) {
                data[0]++; //!
                atomic_store(lock, 0);
                done = true;
            }
        }"

    a_release_carries_the_group_s_writes_only_after_a_barrier "only after a barrier" "
        fresh[i] = i;
        barrier(BAD ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        if (l == 0 && ADD(flag, acq_rel)) out[0] = fresh[i ^ 65]; //!"

    an_acquire_reaches_the_group_only_through_a_barrier "no barrier" "
        if (l == 0) fresh[get_group_id(0)] = 5;
        int last = work_group_broadcast(l == 0 ? ADD(flag, acq_rel) : 0, 0);
        if (!BAD) barrier(CLK_GLOBAL_MEM_FENCE);
        if (last) out[l] = fresh[1 - get_group_id(0)]; //!"

    a_counter_is_no_barrier_between_groups "no order between work-groups" "
        data[i] = i; //!
        barrier(CLK_GLOBAL_MEM_FENCE);
        atomic_inc(out);
        if (BAD ? i : l) out[i] = data[i - 1]; //!"

    nor_is_a_sequentially_consistent_one_that_nobody_reads "no order between work-groups" "
        data[i] = i; //!
        barrier(CLK_GLOBAL_MEM_FENCE);
        atomic_fetch_add((global atomic_int *)out, 1);
        if (BAD ? i : l) out[i] = data[i - 1]; //!"

    a_store_ends_a_release_sequence "no barrier" "
        if (i == 0) fresh[0] = 5, STORE(flag, 1, release);
        if (i == 1) { if (BAD) STORE(flag, 2, relaxed); else ADD(flag, relaxed); }
        if (i == 2 && LOAD(flag, acquire) == 2) out[0] = fresh[0]; //!"

    an_exchange_that_fails_releases_nothing "no barrier" "
        int expected = BAD;
        if (i == 0) fresh[0] = 5, atomic_compare_exchange_strong(flag, &expected, 7);
        if (i == 1 && atomic_load(flag) < 100) out[0] = fresh[0]; //!"

    an_update_acquires_only_from_those_before_it "no barrier" "
        if (l == 0) row[0] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i] = 1;
        int ticket = atomic_fetch_add((local atomic_int *)row, 1);
        if (ticket == (BAD ? 0 : 63)) out[i] = data[i ^ 1]; //!"

    a_release_covers_the_address_space_of_its_variable "no barrier" "
        if (l == 0) row[0] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        local atomic_int *ready = (local atomic_int *)row;
        if (l == 0) data[i] = 5, atomic_store_explicit(ready, 1, BAD ? memory_order_release : memory_order_seq_cst);
        if (l == 1 && atomic_load(ready)) out[i] = data[i - 1]; //!"

    a_fence_of_the_sub_group_does_not_reach_the_next "no barrier" "
        if (i == 0) fresh[0] = 5, FENCE(release, sub_group), STORE(flag, 1, relaxed);
        if (i == (BAD ? get_max_sub_group_size() : 1) && LOAD(flag, acquire)) out[0] = fresh[0]; //!"

    only_the_last_to_count_may_reset_the_counter "no barrier" "
        if (l == 0) row[0] = 0;
        mem_fence(CLK_LOCAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (atomic_inc(row) == (BAD ? 7 : 63)) row[0] = 0; //!"
}

#[test]
fn the_last_group_of_1_x_reads_with_atomics_and_resets_the_counter() {
    let body = "
        if (l) return;
        atomic_xchg(out + 1 + get_group_id(0), 5);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (atomic_inc(data) == 1) *data = 0, out[0] = *data + atomic_xchg(out + 1, 0) + atomic_xchg(out + 2, 0);";
    assert_legal(body, |i| if i == 0 { 10 } else { 0 });
}

/// Runs a kernel over many groups of 16 with two buffers of zeros, and returns the second.
fn run_widely(source: &str, groups: usize, bad: bool, seed: u64) -> (Vec<i32>, String) {
    let source = format!(
        "{} kernel void k(global atomic_int *flags, global int *out) {{
            int l = get_local_id(0), groups = get_num_groups(0); {source} }}",
        MACROS.trim_end_matches('-')
    );
    let (result, findings) = run(&source, bad, seed, |context, queue, kernel| {
        let (flags, out) = (context.buffer_from(&vec![0; groups * 32])?, context.buffer_from(&vec![0; groups * 32])?);
        queue.launch(kernel, NdRange::new(groups * 16).local(16), (&flags, &out))?;
        queue.read(&out)
    });
    (result.unwrap(), rendered(&findings))
}

/// Checks that a kernel leaves this total in `out[0]` in silence, and that its `BAD` form has a race.
fn assert_total(source: &str, groups: usize, total: usize) {
    for seed in 0..2 {
        let (out, findings) = run_widely(source, groups, false, seed);
        assert_eq!((out[0] as usize, &*findings), (total, ""));
        assert!(run_widely(source, groups, true, seed).1.contains("error[data-race]"));
    }
}

#[test]
fn the_last_of_many_groups_adds_up() {
    let source = "
        local int is_last;
        out[1 + get_global_id(0)] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        bool strays = BAD && get_group_id(0) == 700;
        if (l == 0 && strays) ADD(flags + 1, release);
        if (l == 0) is_last = (strays ? ADD(flags, acquire) : ADD(flags, acq_rel)) == groups - 1;
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        for (int at = l; is_last && at < 16 * groups; at += 16) atomic_add(out, out[1 + at]);";
    assert_total(source, 5000, 80_000);
}

#[test]
fn a_tree_of_counters_passes_order_on() {
    let source = "
        int node = get_global_size(0) + get_global_id(0);
        out[node] = 1;
        for (; node > 1; node /= 2) {
            if ((BAD && node < 8 ? ADD(flags + node / 2, release) : ADD(flags + node / 2, acq_rel)) == 0) return;
            out[node / 2] = out[node] + out[node ^ 1];
        }
        for (int leaf = 16 * groups; leaf < 32 * groups; leaf++) out[0] += out[leaf];";
    assert_total(source, 256, 4096);
}

#[test]
fn a_scan_looks_back_at_earlier_groups() {
    let source = "
        if (l) return;
        int tile = ADD(flags, relaxed) + 1, sum = 3;
        out[2 * tile] = sum;
        STORE(flags + tile, 1, release);
        for (int back = tile - 1; back; back--) {
            int state;
            do state = BAD ? LOAD(flags + back, relaxed) : LOAD(flags + back, acquire); while (!state);
            sum += out[2 * back + state - 1];
            if (state == 2) break;
        }
        out[2 * tile + 1] = sum;
        if (tile % 5 == 0) STORE(flags + tile, 2, release);
        if (tile == groups) out[0] = sum;";
    assert_total(source, 2000, 6000);
}

#[test]
fn work_items_take_many_locks_in_turn() {
    let source = "
        for (int round = 0; round < 8;) {
            int bucket = 1 + (get_global_id(0) * 31 + round * 97) % 1000, free = 0;
            if (!atomic_compare_exchange_strong(flags + bucket + (BAD && round == 5), &free, 1)) continue;
            out[bucket]++, round++;
            atomic_store(flags + bucket + (BAD && round == 6), 0);
        }
        if (atomic_fetch_add(flags, 1) == 16 * groups - 1)
            for (int bucket = 1; bucket <= 1000; bucket++) out[0] += out[bucket];";
    assert_total(source, 500, 64_000);
}

#[test]
fn a_queue_passes_items_to_any_later_work_item() {
    let source = "
        int place = 2 + ADD(flags, relaxed);
        out[place] = 1;
        if (!BAD) FENCE(release, device);
        STORE(flags + place, 1, relaxed);
        if (l % 2) return;
        int taken = 2 + ADD(flags + 1, relaxed);
        while (!LOAD(flags + taken, acquire)) {}
        atomic_add(out, out[taken]);";
    assert_total(source, 1000, 8000);
}

/// So many releases outgrow the record, which starts afresh several times.
#[test]
fn a_million_updates_under_locks_are_silent() {
    let source = "
        for (int round = 0; round < 64;) {
            int bucket = (get_global_id(0) * 31 + round * 97) % 4000;
            if (atomic_exchange(flags + bucket, 1)) continue;
            out[bucket]++, round++;
            atomic_store(flags + bucket, 0);
        }";
    let (out, findings) = run_widely(source, 1024, false, 0);
    assert_eq!((out.iter().sum::<i32>(), &*findings), (1 << 20, ""));
}
