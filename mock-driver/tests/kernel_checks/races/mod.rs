//! Tests of the data race check, and of each way in which a kernel can order its accesses.

mod hazards;
mod model;
mod order;
mod order_model;
#[cfg(feature = "gl")]
mod shaders;
mod words;

twins! {
    DataRace a_read_after_a_neighbours_write "
        row[l] = l;
        if (!BAD) barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[l ^ 1]; //!"

    DataRace a_write_after_a_neighbours_read "
        row[l] = l;
        barrier(CLK_LOCAL_MEM_FENCE);
        int next = row[(l + 1) % 64];
        if (!BAD) barrier(CLK_LOCAL_MEM_FENCE);
        row[l] = next; //!"

    DataRace the_first_reader_writes_what_all_read "
        if (l == 0) row[0] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[0];
        if (!BAD) barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 0) row[0] = 2; //!"

    DataRace all_write_different_values "
        if (BAD || l == 0) row[0] = l; //!"

    DataRace a_barrier_with_the_flag_of_the_other_space "
        data[i] = 1;
        barrier(BAD ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        out[i] = data[i ^ 1]; //!"

    DataRace a_barrier_that_leaves_out_local_memory "
        row[l] = 1;
        barrier(BAD ? CLK_GLOBAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        out[i] = row[l ^ 1]; //!"

    DataRace a_barrier_does_not_join_groups "
        data[i] = 1; //!
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] = data[i ^ (BAD ? 64 : 32)]; //!"

    DataRace a_stencil_in_place "
        kernel void k(global int *out, global int *data, global int *fresh, local int *row, int n) {
            int i = get_global_id(0);
            global int *to = BAD ? data : out;
            if (i) to[i] = data[i] + data[i - 1]; //!
        }"

    DataRace a_word_that_overlaps_a_neighbours_byte "
        out[i] = 1; //!
        ((global char *)out)[4 * i + (BAD && i < 127 ? 4 : 3)] = 2; //!"

    DataRace vectors_that_overlap "
        if (i < 32) vstore4((int4)i, 0, out + i * (4 - BAD)); //!"

    DataRace a_plain_reset_among_atomics "
        if (l == 0) row[0] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(row);
        if (!BAD) barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 0) row[0] = 0; //!"

    DataRace a_total_read_while_another_group_adds_to_it "
        atomic_inc(&data[BAD ? 0 : get_group_id(0)]); //!
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] = data[BAD ? 0 : get_group_id(0)]; //!"

    DataRace atomics_whose_scope_is_too_narrow "
        memory_scope scope = BAD ? memory_scope_work_group : memory_scope_device;
        atomic_fetch_add_explicit((global atomic_int *)out, 1, memory_order_relaxed, scope); //!"

    DataRace a_write_after_the_release_is_not_released "
        if (l == 0) {
            if (!BAD) fresh[get_group_id(0)] = 5;
            int last = atomic_fetch_add((global atomic_int *)data, 1) == 1;
            if (BAD) fresh[get_group_id(0)] = 5;
            if (last) out[0] = fresh[0] + fresh[1]; //!
        }"

    DataRace a_relaxed_atomic_releases_nothing "
        if (l == 0) {
            fresh[get_group_id(0)] = 5;
            memory_order order = BAD ? memory_order_relaxed : memory_order_acq_rel;
            if (atomic_fetch_add_explicit((global atomic_int *)data, 1, order, memory_scope_device))
                out[0] = fresh[0] + fresh[1]; //!
        }"

    DataRace a_lock_without_fences "
        for (bool done = i >= 64; !done;) {
            if (atomic_cmpxchg(data, 0, 1) == 0) {
                if (!BAD) mem_fence(CLK_GLOBAL_MEM_FENCE);
                out[0]++; //!
                if (!BAD) mem_fence(CLK_GLOBAL_MEM_FENCE);
                atomic_xchg(data, 0);
                done = true;
            }
        }"

    DataRace a_read_fence_releases_nothing "
        local int ready;
        if (l == 0) ready = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 0) {
            row[0] = 7;
            if (BAD) read_mem_fence(CLK_LOCAL_MEM_FENCE); else write_mem_fence(CLK_LOCAL_MEM_FENCE);
            atomic_xchg(&ready, 1);
        }
        if (atomic_or(&ready, 0)) {
            read_mem_fence(CLK_LOCAL_MEM_FENCE);
            out[i] = row[0]; //!
        }"

    DataRace a_sub_group_barrier_joins_only_its_sub_group "
        row[l] = l;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[l ^ (BAD ? get_max_sub_group_size() : 1)]; //!"

    DataRace a_fence_is_no_barrier "
        row[l] = l;
        if (BAD) mem_fence(CLK_LOCAL_MEM_FENCE); else barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[l ^ 1]; //!"

    DataRace an_asynchronous_copy_of_what_was_just_written "
        row[l] = l;
        if (!BAD) barrier(CLK_LOCAL_MEM_FENCE);
        event_t copied = async_work_group_copy(out + i - l, row, 64, 0); //!
        wait_group_events(1, &copied);"

    DataRace a_variable_of_the_program "
        global int calls;
        ---
        if (BAD) calls++; else atomic_inc(&calls); //!"
}

#[test]
fn a_const_parameter_may_alias_one_that_is_written() {
    let source = "kernel void k(global int *to, global const int *from) {
        to[get_global_id(0)] = from[get_global_id(0) ^ BAD] + 1; //!
    }";
    crate::harness::assert_twins(clrig_mock::Kind::DataRace, source, |context, queue, kernel| {
        let data = context.buffer_from(&[0; 4096])?;
        queue.launch(kernel, 4096, (&data, &data))?;
        queue.read(&data)
    });
}
