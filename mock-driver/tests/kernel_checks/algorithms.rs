//! Tests with the algorithms that real programs use, which must give right results and draw no finding.

legal! {
    a_tree_reduction "
        row[l] = data[i];
        for (int step = 32; step; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l < step) row[l] += row[l + step];
        }
        if (l == 0) atomic_add(out, row[0]);"
        |i| if i == 0 { 127 * 64 } else { 0 };

    a_scan_between_two_buffers "
        local int other[64];
        local int *from = row, *to = other;
        from[l] = 1;
        for (int step = 1; step < 64; step *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            to[l] = from[l] + (l >= step ? from[l - step] : 0);
            local int *spare = from; from = to; to = spare;
        }
        out[i] = from[l];"
        |i| i % 64 + 1;

    a_bitonic_sort "
        row[l] = l * 37 % 64;
        for (int size = 2; size <= 64; size *= 2)
            for (int gap = size / 2; gap; gap /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                int other = l ^ gap;
                if (other > l && (row[l] > row[other]) == !(l & size)) { int t = row[l]; row[l] = row[other]; row[other] = t; }
            }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[l];"
        |i| i % 64;

    a_transpose_through_a_padded_tile "
        local int tile[8][9];
        tile[l / 8][l % 8] = data[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[l % 8][l / 8];"
        |i| i / 64 * 64 + i % 8 * 8 + i % 64 / 8;

    a_histogram_in_local_memory "
        if (l < 4) row[l] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&row[data[i] % 4]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < 4) atomic_add(&out[l], row[l]);"
        |i| if i < 4 { 32 } else { 0 };

    a_queue_whose_places_an_atomic_hands_out "
        if (i % 2) fresh[atomic_inc(out)] = i;"
        |i| if i == 0 { 64 } else { 0 };

    a_hash_table_that_is_filled_by_compare_and_exchange "
        for (int at = i / 4;; at = (at + 1) % 128)
            if (out[at] == 0 && atomic_cmpxchg(&out[at], 0, 7) == 0) { fresh[at] = i; break; }"
        |_| 7;

    an_edge_tile_computes_on_garbage_that_is_never_stored "
        if (l < 50) row[l] = l;
        barrier(CLK_LOCAL_MEM_FENCE);
        float4 sums = 0;
        for (int j = 0; j < 4; j++) sums = mad((float4)(row[l]), (float4)(1, 2, 3, 4), sums);
        int result = max(convert_int_sat(sqrt(sums.x * sums.x)), 0) / 4;
        if (l < 50) out[i] = result;"
        |i| if i % 64 < 50 { i % 64 } else { 0 };

    a_vector_is_computed_whole_and_stored_in_part "
        float4 pixel; pixel.xyz = i;
        pixel = clamp(pixel * 2 + 1, 0.0f, 1000.0f);
        int4 chosen = convert_int4(pixel > 0 ? pixel : 0);
        out[i] = shuffle(chosen, (uint2)(l % 3)).x;"
        |i| 2 * i + 1;

    a_best_value_is_set_with_its_flag "
        int best; bool found = false;
        for (int j = 0; j < l % 4; j++) if (!found || data[j] > best) best = data[j], found = true;
        out[i] = found ? best : -1;"
        |i| i % 4 - 1;

    a_stack_is_returned_with_its_unused_places "
        typedef struct { int count, items[8]; } Stack;
        Stack pushed(Stack stack, int item) { stack.items[stack.count++] = item; return stack; }
        ---
        Stack stack; stack.count = 0;
        for (int j = 0; j < l % 5; j++) stack = pushed(stack, j);
        while (stack.count) out[i] += stack.items[--stack.count];"
        |i| (0..i % 64 % 5).sum();

    a_word_is_assembled_byte_by_byte "
        uint word, other;
        for (int j = 0; j < 4; j++) word = word & ~(0xffu << 8 * j) | 1u << 8 * j, other = other << 8 | 1;
        out[i] = word == other;"
        |_| 1;

    bytes_are_rotated_and_swapped_past_unset_ones "
        uchar4 bytes; bytes.x = i;
        out[i] = (rotate(as_uint(bytes), 8u) >> 8 & 0xff) + (__builtin_bswap32(as_uint(bytes)) >> 24);"
        |i| 2 * i;

    local_memory_is_used_as_another_type_after_a_barrier "
        local long tile[32];
        ((local uchar4 *)tile)[l] = (uchar4)(1, 0, 0, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        long pair = tile[l / 2];
        barrier(CLK_LOCAL_MEM_FENCE);
        ((local short *)tile)[127 - l] = pair >> 32;
        out[i] = ((local short *)tile)[127 - l];"
        |_| 1;

    a_whole_group_leaves_before_the_barrier "
        if (get_group_id(0) == 1) return;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l >= 10) return;
        out[i] = 1;"
        |i| i32::from(i < 10);

    a_loop_runs_until_the_group_agrees "
        local int changed;
        int value = l;
        do {
            barrier(CLK_LOCAL_MEM_FENCE);
            changed = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (value) value /= 2, changed = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i]++;
        } while (changed);"
        |_| 7;

    a_barrier_follows_a_call_with_several_returns "
        int share(local int *row, int l, int value) {
            row[l] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l % 2) return row[l - 1];
            return row[l + 1];
        }
        ---
        int value = share(row, l, l);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = share(row, l, value);"
        |i| i % 64;

    a_step_per_work_item_ends_at_different_times "
        for (int j = l; j < 40; j += 7) if (l < 7) row[j] = j;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[l % 40];"
        |i| i % 64 % 40;

    tiles_are_fetched_ahead_into_two_halves "
        event_t pending = async_work_group_copy(row, data, 32, 0);
        for (int tile = 0; tile < 4; tile++) {
            wait_group_events(1, &pending);
            if (tile < 3) pending = async_work_group_copy(row + (tile + 1) % 2 * 32, data + 32 * tile + 32, 32, 0);
            out[i] += row[tile % 2 * 32 + l % 32];
            barrier(CLK_LOCAL_MEM_FENCE);
        }"
        |i| 4 * (i % 32) + 192;

    results_are_copied_out_and_the_tile_is_used_again "
        for (int round = 0; round < 2; round++) {
            row[l] = i + round;
            barrier(CLK_LOCAL_MEM_FENCE);
            event_t stored = async_work_group_copy(out + i - l, row, 64, 0);
            wait_group_events(1, &stored);
        }"
        |i| i + 1;

    groups_take_tickets_and_wait_for_earlier_ones "
        if (l == 0) {
            int ticket = atomic_inc(data);
            while (atomic_add(&data[1], 0) != ticket + 1) {}
            atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
            out[0] += 5;
            atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
            atomic_inc(&data[1]);
        }"
        |i| if i == 0 { 10 } else { 0 };

    a_sub_group_reduces_before_the_group "
        int part = sub_group_reduce_add(1);
        if (get_sub_group_local_id() == 0) row[get_sub_group_id()] = part;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_sub_group_id() == 0) out[i] = sub_group_reduce_add(l < get_num_sub_groups() ? row[l] : 0);"
        |i| if i % 64 < 32 { 64 } else { 0 };

    a_struct_is_found_from_its_member_and_a_tile_is_walked_flat "
        typedef struct { int head, items[3]; } Node;
        ---
        global int *items = ((global Node *)data)[l % 32].items;
        int grid[2][2] = {{1, 2}, {3, 4}}, *flat = &grid[0][0];
        out[i] = ((global Node *)((global char *)items - 4))->head + flat[3];"
        |i| i % 32 * 4 + 4;

    pointers_are_tagged_subtracted_and_rebuilt "
        ulong tagged = (ulong)(data + i) | 3, gap = (ulong)data - (ulong)out;
        out[i] = *(global int *)(tagged & ~3UL) + *(global int *)((global char *)(out + i) + gap);"
        |i| 2 * i;

    a_prefetch_and_an_empty_copy_touch_nothing "
        prefetch(data + 1000, 64);
        event_t none = async_work_group_copy(row + 64, data + 128, 0, 0);
        wait_group_events(1, &none);"
        |_| 0;

    the_least_integer_is_divided_by_minus_one_without_a_crash "
        volatile long quotient = (INT_MIN + n - 64) / (63 - n) + (LONG_MIN + l) % (63L - n);
        out[i] = 1;"
        |_| 1;
}
