//! Tests of the races and accesses that are only hazards. With `BAD`, each kernel becomes a near twin that is a defect.

use clrig::MemFlags;
use clrig_mock::{DeviceProfile, Finding, Grade, Kind, Simulator};

use crate::harness::{launch, rendered, run_on};

fn findings(profile: &DeviceProfile, source: &str, bad: bool, seed: u64) -> Vec<Finding> {
    let (result, findings) = run_on(Simulator::builder().profile(profile.clone()).seed(seed), "", source, bad, launch);
    result.unwrap();
    assert!(findings.iter().all(|finding| finding.kind() == Kind::DataRace), "{}", rendered(&findings));
    findings
}

fn assert_graded(profile: &str, reason: &str, source: &str) {
    let profile = DeviceProfile::load(profile).unwrap();
    for seed in 0..3 {
        let mild = findings(&profile, source, false, seed);
        let is_excused = |finding: &Finding| finding.grade() == Grade::Hazard && finding.to_string().contains(reason);
        assert!(!mild.is_empty() && mild.iter().all(is_excused), "with seed {seed}:\n{}", rendered(&mild));
        let severe = findings(&profile, source, true, seed);
        assert!(severe.iter().any(Finding::is_defect), "a false pass with seed {seed}:\n{}", rendered(&severe));
    }
}

macro_rules! hazards {
    ($profile:literal $reason:literal: $($name:ident $source:literal)*) => {$(
        #[test]
        fn $name() {
            assert_graded($profile, $reason, $source);
        }
    )*};
}

hazards! { "default" "delivered its value":
    a_value_that_is_first_used_after_the_barrier "
        int v = data[i];
        row[l] = BAD ? l : v;
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i ^ 1] = row[l] + v;"

    a_store_before_the_barrier "
        row[l] = data[i];
        if (BAD) data[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i ^ 1] = row[l];"

    a_transform_that_crosses_groups "
        row[l] = data[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i ^ (BAD ? 64 : 63)] = row[l];"

    a_value_that_only_some_work_items_deliver "
        int v = data[i];
        row[l] = 0;
        if (l < 32) row[l] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        #if BAD
        out[i] = v;
        #endif
        data[i ^ 1] = row[l];"

    a_late_use_in_another_arm_than_the_store "
        int v = data[i];
        #if !BAD
        row[l] = v;
        #endif
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 0) data[i + 1] = 0; else row[l] = v;"

    a_later_read_behind_a_completed_one "
        for (int turn = 0; turn < 1 + BAD; turn++) {
            if (turn) barrier(CLK_LOCAL_MEM_FENCE);
            if (l == turn) row[l] = data[i - l];
        }
        if (!BAD) barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 2) data[i - l] = 0;"

    a_pending_read_behind_a_completed_one "
        int early = BAD ? data[i] : 0;
        row[l] = data[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i ^ 1] = early;"

    a_transform_in_helpers_with_private_pointers "
        void fetch(global int *from, int *a, int *b) { *a = from[0]; *b = from[1]; }
        void pass(int *value, local int *row, int l) {
            if (l < 32) row[l] = *value * 2;
            barrier(CLK_LOCAL_MEM_FENCE);
            *value = row[(l + 1) % 32];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        ---
        int a, b;
        fetch(data + (i & ~1), &a, &b);
        pass(&a, row, l);
        if (!BAD) pass(&b, row, l);
        data[i] = a + b;"

    a_private_array_that_a_loop_delivers "
        int values[2];
        for (int k = 0; k < 2; k++) values[k] = data[i ^ k];
        for (int k = 0; k < (BAD ? n - 64 : 2); k++) row[l] = values[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i] = values[0] + values[1];"

    a_read_and_its_delivery_under_one_condition "
        int v = 0;
        if (l < n - 2) v = data[i];
        if (l < n - (BAD ? 4 : 2)) row[l] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i ^ 1] = v;"

    a_condition_that_helpers_are_given "
        void fetch(int active, global int *from, int *v) { if (active) *v = *from; }
        void stage(int active, local int *to, int *v) { if (active) *to = *v; }
        ---
        int v = 0, active = l < 60 ? 1 : 0;
        fetch(active, data + i, &v);
        #if BAD
        active = l < 30;
        #endif
        stage(active, row + l, &v);
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i ^ 1] = v;"

    a_sum_over_a_loop "
        int sum = 0;
        for (int k = 0; k < n; k++) sum += data[i - l + k];
        row[l] = BAD ? 0 : sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i] = sum;"

    a_value_that_decides_a_branch "
        int v = data[i - l];
        if (!BAD && v < 0) return;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 1) data[i - l] = v + 1;"

    a_struct_that_is_copied_to_local_memory "
        typedef struct { int a, b; } Pair;
        ---
        global Pair *pairs = (global Pair *)(data + i - l);
        Pair mine = pairs[l / 2];
        if (!BAD) ((local Pair *)row)[l / 2] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        data[i ^ 2] = mine.a + mine.b;"
}

hazards! { "default" "never used":
    a_lane_that_is_read_before_the_write "
        int2 both = *(global int2 *)data;
        if (i == 0) data[0] = 9;
        out[i] = BAD ? both.x : both.y;"

    a_lane_that_is_read_after_the_write "
        if (i == 0) data[3] = 9;
        int4 all = *(global int4 *)data;
        out[i] = all.x + all.y + (BAD ? all.w : all.z);"

    overlapping_windows "
        int4 window = vload4(0, data + (i & 62));
        if (i == 127) data[65] = 9;
        out[i] = window.x + (BAD ? window.w : window.z);"

    a_member_of_a_struct_that_a_helper_takes "
        typedef struct { int a, b, c; } Three;
        int pick(Three three) { return BAD ? three.b : three.a + three.c; }
        ---
        Three three = ((global Three *)data)[i % 8];
        if (i < 8) ((global Three *)data)[i].b = 1;
        out[i] = pick(three);"

    a_struct_whose_address_escapes "
        typedef struct { int a, b; } Pair;
        ---
        Pair pair = *(global Pair *)data, other = { 0, 0 }, *either = BAD && n ? &pair : &other;
        if (i == 0) data[1] = 1;
        out[i] = pair.a + either->b;"

    a_byte_that_is_masked_or_shifted_away "
        int word = data[0];
        if (i == 0) ((global char *)data)[3] = 1;
        out[i] = (word & 0xff) + (uchar)(word >> (BAD ? 17 : 16));"

    a_lane_that_is_overwritten "
        int2 both = *(global int2 *)data;
        if (!BAD) both.x = 0;
        if (i == 0) data[0] = 9;
        out[i] = both.x + both.y;"

    a_used_read_behind_an_unused_one "
        int2 first = *(global int2 *)data;
        out[i] = first.y;
        if (BAD && i == 5) out[i] = data[0];
        int2 last = *(global int2 *)data;
        out[i] += last.y;
        if (i == 0) data[0] = 9;"

    a_lane_of_local_memory_that_a_later_turn_uses "
        row[l] = l;
        barrier(CLK_LOCAL_MEM_FENCE);
        int2 both = 0;
        for (int turn = 0; turn < 2; turn++) {
            out[i] += BAD ? both.x : both.y;
            both = vload2(0, row);
        }
        if (l == 1) row[0] = 9;"
}

const ROTATION: &str = "
    volatile local int *lanes = row;
    lanes[l] = l;
    out[i] = lanes[l ^ (BAD ? 32 : 31)];";

hazards! { "nvidia" "lock-step":
    memory_that_is_not_volatile "
        volatile local int *lanes = row;
        lanes[l] = l;
        mem_fence(CLK_LOCAL_MEM_FENCE);
        out[i] = BAD ? row[l ^ 1] : lanes[l ^ 1];"

    the_tail_of_a_reduction "
        volatile local int sums[64];
        sums[l] = l;
        if (!BAD) barrier(CLK_LOCAL_MEM_FENCE);
        for (int step = 32; step > 0; step /= 2) if (l < step) sums[l] += sums[l + step];
        if (l == 0) out[i] = sums[0];"

    volatile_global_memory "
        volatile global int *shared = data;
        shared[i] = l;
        out[i] = shared[i ^ (BAD ? 64 : 1)];"

    volatile_members_and_components "
        typedef struct { int2 pair; } Entry;
        ---
        volatile local Entry entries[64];
        entries[l].pair.x = l;
        out[i] = entries[l ^ (BAD ? 32 : 1)].pair.x;"

    a_reader_of_another_warp_behind_one_of_the_same "
        volatile local int *lanes = row;
        lanes[l] = l;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < (BAD ? 33 : 32)) out[i] = lanes[0];
        if (l == 1) lanes[0] = 9;"

    a_writer_of_another_warp_behind_one_of_the_same "
        volatile local int *lanes = row;
        if (l >= (BAD ? 31 : 32)) lanes[0] = 0;
        if (l == 40) lanes[0] = 9;"

    updates_that_lock_step_loses "
        volatile local int *lanes = row;
        lanes[l] = 0;
        if (l < 32) lanes[BAD ? 0 : l ^ 1] += 1;"

    lanes_of_one_store_that_differ "
        volatile local int *lanes = row;
        if (l < 32) lanes[0] = BAD ? l : 1;
        if (l < 32) out[i] = lanes[0];"

    arms_of_a_branch "
        void put(volatile local int *to) { *to = 1; }
        ---
        volatile local int *lanes = row;
        if (l == 0) put(lanes);
        #if BAD
        else
        #endif
        if (l == 1) out[i] = lanes[0];"
}

#[test]
fn lock_step_is_a_setting_of_the_profile() {
    let by_hand = |lines: &str| {
        let text = format!("CL_DEVICE_NAME Board\nCL_DEVICE_VERSION OpenCL 1.2\nCL_DEVICE_EXTENSIONS\n{lines}");
        DeviceProfile::from_clinfo(&text).map(|mut devices| devices.remove(0))
    };
    let built_in = |name| DeviceProfile::load(name).unwrap();
    for (profile, width) in [
        (built_in("default"), 0),
        (built_in("intel"), 0),
        (built_in("mali"), 0),
        (built_in("nvidia"), 32),
        (built_in("apple"), 32),
        (built_in("amd"), 64),
        (by_hand("[NV/0] CL_DEVICE_VENDOR_ID 0x10de").unwrap(), 32),
        (by_hand("[AMD/0] CL_DEVICE_WAVEFRONT_WIDTH_AMD 64").unwrap(), 64),
        (by_hand("CL_DEVICE_VENDOR_ID 0x1002\nCL_DEVICE_TYPE CL_DEVICE_TYPE_CPU").unwrap(), 0),
        (by_hand("CL_DEVICE_WARP_SIZE_NV 32\nclrig_warp_size = 0").unwrap(), 0),
    ] {
        for (bad, needed) in [(false, 32), (true, 64)] {
            let grades: Vec<_> = findings(&profile, ROTATION, bad, 0).iter().map(Finding::grade).collect();
            assert_eq!(grades, [if width >= needed { Grade::Hazard } else { Grade::Defect }], "{profile:?} {width}");
        }
    }
    for line in ["CLRIG_WARP_SIZE wide", "CLRIG_WARP_SIZE", "CLRIG_WRAP_SIZE 32", "CLRIG_IGNORES_BUFFER_FLAGS 2"] {
        assert!(by_hand(line).unwrap_err().to_string().contains("line 4"), "{line}");
    }
}

#[test]
fn a_buffers_flags_are_a_hazard_only_where_the_device_ignores_them() {
    let writes = "kernel void k(global int *data) { *data = 1; }";
    let reads = "kernel void k(global const int *data) { if (*data == 7) printf(\"seven\"); }";
    let writes_const = "kernel void k(global const int *data) { *(global int *)data = 1; }";
    let reads_constant = "kernel void k(constant int *data) { if (*data == 7) printf(\"seven\"); }";
    for (profile, source, flags, grade) in [
        ("nvidia", writes, MemFlags::READ_ONLY, Grade::Hazard),
        ("amd", reads, MemFlags::WRITE_ONLY, Grade::Hazard),
        ("default", writes, MemFlags::READ_ONLY, Grade::Defect),
        ("default", reads, MemFlags::WRITE_ONLY, Grade::Defect),
        ("mali", writes, MemFlags::READ_ONLY, Grade::Defect),
        ("nvidia", writes_const, MemFlags::READ_ONLY, Grade::Defect),
        ("nvidia", writes_const, MemFlags::READ_WRITE, Grade::Defect),
        ("nvidia", reads_constant, MemFlags::WRITE_ONLY, Grade::Defect),
    ] {
        let builder = Simulator::builder().profile(DeviceProfile::load(profile).unwrap());
        let (_, findings) = run_on(builder, "", source, false, |context, queue, kernel| {
            let data = context.allocator(flags).buffer_from(&[0])?;
            queue.launch(kernel, 1, (&data,))?;
            queue.read(&data)
        });
        let found: Vec<_> = findings.iter().map(|finding| (finding.kind(), finding.grade())).collect();
        assert_eq!(found, [(Kind::AccessFlags, grade)], "{profile}: {source}");
    }
}

#[test]
fn atomics_of_different_scopes_are_a_hazard_before_opencl_3_1() {
    let source =
        "atomic_fetch_add_explicit((global atomic_int *)out + i / 64, 1, memory_order_relaxed, memory_scope_device);
        atomic_fetch_add_explicit((global atomic_int *)out + i / 64, 1, memory_order_relaxed,
                                  BAD ? memory_scope_work_group : memory_scope_device);";
    let grades = |settings, bad| -> Vec<_> {
        let (_, findings) = run_on(settings, "-cl-std=CL2.0", source, bad, launch);
        findings.iter().map(|finding| (finding.kind(), finding.grade())).collect()
    };
    assert_eq!(grades(Simulator::builder(), true), []);
    assert_eq!(grades(crate::sub_groups::device(32), false), []);
    assert_eq!(grades(crate::sub_groups::device(32), true), [(Kind::DataRace, Grade::Hazard)]);
}
