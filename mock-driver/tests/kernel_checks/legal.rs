//! Tests with legal kernels that look like defects, and with control flow that parts and joins again.

legal! {
    a_half_filled_struct_is_copied "
        typedef struct { char tag; long unused; int value; } Item;
        ---
        Item made, copy; made.value = i;
        copy = made;
        out[i] = copy.value;"
        |i| i;

    a_half_filled_struct_is_copied_word_by_word "
        typedef struct { short used, unused; } __attribute__((aligned(4))) Pair;
        ---
        union { Pair pair; int word; } made, copy; made.pair.used = i;
        fresh[i] = made.word;
        copy.word = fresh[i];
        out[i] = copy.pair.used;"
        |i| i;

    a_loaded_value_is_discarded "
        int unused = fresh[i] * 2 + 1;
        out[i] = i < n * 2 ? i : unused;"
        |i| i;

    a_select_leaves_the_uninitialised_side "
        int4 partial; partial.xy = i;
        int4 chosen = select((int4)1, partial, (int4)(-1, -1, 0, 0));
        out[i] = chosen.x + chosen.w + bitselect(5, fresh[i], 0);"
        |i| i + 6;

    a_mask_removes_the_uninitialised_bytes "
        uchar4 bytes; bytes.x = i; bytes.w = 1;
        out[i] = (as_uint(bytes) & 0xff) + (as_uint(bytes) >> 24) + (uchar)(as_uint(bytes) + 1);"
        |i| 2 * i + 2;

    uninitialised_data_is_overwritten_before_the_host_sees_it "
        out[i] = fresh[i] + 1;
        out[i] = i;"
        |i| i;

    the_fourth_component_of_a_three_vector_is_not_data "
        if (i < 32) ((global int3 *)fresh)[i] = (int3)i;
        if (i < 32) out[i] = (((global int3 *)fresh)[i] * 2).z;"
        |i| if i < 32 { 2 * i } else { 0 };

    pointers_stray_and_come_back "
        global int *before = data - 1000, *end = &data[128];
        int few[2][3] = {{1, 2, 3}, {4, 5, 6}}, sum = 0;
        for (int *p = &few[1][0]; p != &few[1][3]; p++) sum += *p;
        out[i] = before[1000 + i] + (end - data) + sum;"
        |i| i + 128 + 15;

    a_trailing_array_is_as_long_as_the_buffer "
        typedef struct { int count, items[1]; } List;
        ---
        out[i] = ((global List *)data)->items[l];"
        |i| i % 64 + 1;

    members_of_a_packed_struct_are_unaligned "
        typedef struct __attribute__((packed)) { char tag; int value; long wide; } Packed;
        ---
        Packed own[2];
        own[i % 2].value = i, own[i % 2].wide = (long)i << 33;
        out[i] = own[i % 2].value + (own[i % 2].wide >> 33);"
        |i| 2 * i;

    neighbours_write_the_bytes_of_one_word "
        ((local char *)row)[l] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[l / 4];"
        |_| 0x0101_0101;

    neighbours_write_the_components_of_one_vector "
        global int2 *pair = (global int2 *)out + i / 2;
        if (i % 2) pair->y = i; else pair->x = i;"
        |i| i;

    all_raise_the_same_flag "
        if (data[i] > 3) out[0] = 1;"
        |i| i32::from(i == 0);

    all_raise_other_flags_in_each_iteration "
        for (int j = 0; j < 2; j++) out[(data[i] * 5 >> j) % 3] = 1;"
        |i| i32::from(i < 3);

    a_float_is_added_by_compare_and_exchange "
        volatile global int *total = out;
        int old;
        do old = *total; while (atomic_cmpxchg(total, old, as_int(as_float(old) + 1)) != old);"
        |i| if i == 0 { 128f32.to_bits() as i32 } else { 0 };

    the_last_group_adds_up_and_resets_the_counter "
        fresh[i] = i;
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 0) row[0] = atomic_inc(data) == get_num_groups(0) - 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
        if (row[0]) out[l] = fresh[l] + fresh[l + 64];
        if (row[0] && l == 0) *data = 0;"
        |i| if i < 64 { 2 * i + 64 } else { 0 };

    a_flag_passes_data_within_a_group "
        local atomic_int ready;
        if (l == 0) atomic_init(&ready, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 0) row[0] = 7, atomic_store_explicit(&ready, 1, memory_order_release, memory_scope_work_group);
        if (atomic_load_explicit(&ready, memory_order_acquire, memory_scope_work_group)) out[i] = row[0] - 7;"
        |_| 0;

    copies_share_an_event_and_need_no_barrier_after_it "
        event_t both = async_work_group_copy(row, data + 32, 32, 0);
        async_work_group_copy(row + 32, data, 32, both);
        wait_group_events(1, &both);
        out[i] = row[l ^ 32];"
        |i| i % 64;

    a_division_by_zero_is_guarded_or_of_floats "
        out[i] = (i && 128 / i > 1) + isinf(1.0f / (float)(n - 64)) + (i ? 0 % i : 0);"
        |i| i32::from((1..=64).contains(&i)) + 1;

    lanes_that_part_by_goto_meet_at_the_barrier "
        int value = l, round = 0;
        top: row[l] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = row[l ^ 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l % 2) { value += 100; if (++round < 2) goto top; }
        else { value += 1000; if (++round < 2) goto top; }
        out[i] = value;"
        |i| i % 64 + 1100;

    a_detour_by_goto_returns_before_the_barrier "
        row[l] = 1;
        if (l % 3 == 0) goto detour;
        back: barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[63 - l];
        return;
        detour: row[l] = 2;
        goto back;"
        |i| if (63 - i % 64) % 3 == 0 { 2 } else { 1 };

    a_value_outlives_the_loop_that_its_lane_left_early "
        int find(int x) { for (int j = 0;; j++) { int square = j * j; if (square >= x) return square + j; } }
        ---
        out[i] = find(i) + (i % 2 ? find(i / 2) : 0);"
        |i| { let find = |x| (0..).find(|j| j * j >= x).map_or(0, |j| j * j + j); find(i) + i % 2 * find(i / 2) };

    cases_fall_through "
        switch (i % 5) { case 0: out[i] += 1; case 3: out[i] += 10; break; default: out[i] += 100; case 1: out[i] += 1000; }"
        |i| [11, 1000, 1100, 10, 1100][i as usize % 5];

    groups_and_sub_groups_compute_together "
        out[i] = work_group_scan_exclusive_add(2) + work_group_reduce_max(i) + work_group_any(l == 3)
            + sub_group_broadcast(l, 1) + sub_group_scan_inclusive_min(-l);"
        |i| i % 64 * 2 + (i / 64 * 64 + 63) + 1 + (i % 64 / 32 * 32 + 1) - i % 64;
}
