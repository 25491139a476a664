//! Tests of the checks for uninitialised data and for results that the specification leaves undefined.

mod bits;
mod divisions;
mod domains;
mod fields;
mod origins;
mod overflows;
mod unset;

use clrig_mock::Kind;

use crate::harness::assert_twins;

twins! {
    Uninitialised a_variable_set_on_one_path_decides_a_branch "
        int sign;
        if (i % 2) sign = 1; else if (!BAD) sign = -1;
        if (sign > 0) out[i] = 1; //!"

    Uninitialised a_variable_is_new_in_each_iteration "
        for (int j = 0; j < 2; j++) {
            int kept;
            if (j == 0 || !BAD) kept = 1;
            if (kept) out[i]++; //!
        }"

    Uninitialised an_array_is_new_in_each_call "
        int second(int set) { int pair[2]; if (set) pair[1] = 1; return pair[1]; }
        ---
        out[i] = second(1);
        if (second(!BAD)) out[i]++; //!"

    Uninitialised a_function_that_falls_off_its_end "
        int positive(int x) { if (x > 0 || !BAD) return x; }
        ---
        switch (positive(i)) { case 1: out[i] = 1; } //!"

    Uninitialised a_sum_without_a_start_reaches_the_host "
        int sum;
        if (!BAD) sum = 0;
        for (int j = 0; j < 4; j++) sum += data[j]; //!
        out[i] = sum;"

    Uninitialised a_buffer_that_nothing_wrote_reaches_the_host "
        if (!BAD) fresh[i] = 0;
        out[i] = fresh[i] * 3; //!"

    Uninitialised a_struct_member_survives_copies "
        typedef struct { char set; int unset; } Half;
        Half same(Half h) { return h; }
        ---
        Half first; first.set = 1;
        if (!BAD) first.unset = 3;
        out[i] = data[same(first).unset & 7]; //!"

    Uninitialised a_component_of_a_vector "
        float4 v; v.xyz = 1;
        out[i] = BAD ? dot(v, v) : dot(v.xyz, v.xyz); //!"

    Uninitialised local_memory_is_new_in_each_group "
        if (i < 64 || !BAD) row[l] = 1;
        out[i] = row[l] + 1; //!"

    Uninitialised one_byte_of_a_word "
        global char *bytes = (global char *)(fresh + i);
        for (int j = BAD; j < 4; j++) bytes[j] = 0;
        if (fresh[i] == 0) out[i] = 1; //!"

    Uninitialised the_high_half_of_a_private_long "
        union { long whole; int halves[2]; } u;
        u.halves[0] = 1;
        if (!BAD) u.halves[1] = 0;
        out[i] = u.whole >> 32; //!"

    Uninitialised a_counter_for_atomics "
        if (l == 0 && !BAD) row[0] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(row); //!
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[0];"

    Uninitialised a_pointer "
        global int *p;
        if (!BAD) p = out + i;
        *p = 1; //!"

    Uninitialised data_that_an_asynchronous_copy_moved "
        event_t copied = async_work_group_copy(row, BAD ? fresh : data, 64, 0);
        wait_group_events(1, &copied);
        if (row[l]) out[i] = 1; //!"

    Uninitialised the_condition_of_a_select "
        out[i] = select(1, 2, BAD ? fresh[i] : data[i]); //!"

    DivisionByZero a_remainder "
        out[i] = 7 % (data[i] + !BAD); //!"

    DivisionByZero a_divisor_that_all_lanes_share "
        out[i] = i / (n - 63 - BAD); //!"

    Uninitialised the_flags_of_a_fence "
        mem_fence((BAD ? fresh[i] : n) & CLK_LOCAL_MEM_FENCE); //!"

    Uninitialised the_order_of_an_atomic "
        atomic_store_explicit((global atomic_int *)&out[i], 1, (memory_order)(BAD ? fresh[i] : 0)); //!"

    DivisionByZero one_component_of_a_vector "
        out[i] = ((uchar2)8 / (uchar2)(1, n - 63 - BAD)).y; //!"

    DivisionByZero a_long_that_only_some_lanes_divide_by "
        long divisor = data[i] - 100L;
        if (i > 100 - BAD) out[i] = 1000 / divisor; //!"
}

#[test]
fn uninitialised_data_is_followed_through_launches_and_copies() {
    let source = "kernel void k(global int *to, global int *from, int add) {
        int i = get_global_id(0);
        if (!add) to[i] = BAD ? from[i] : 0;
        else to[i] = from[i] + add; //!
    }";
    assert_twins(Kind::Uninitialised, source, |context, queue, kernel| {
        let [first, second, third, last] = [(); 4].map(|()| context.buffer::<i32>(8).unwrap());
        queue.launch(kernel, 8, (&second, &first, 0))?;
        queue.copy(&second, &third)?;
        queue.launch(kernel, 8, (&first, &third, 1))?;
        queue.copy(&first, &last)?;
        queue.read(&last)
    });
}

#[test]
fn a_launch_inherits_nothing_from_the_one_before() {
    for storage in ["int kept[1];", "int kept[9];", "local int all[64]; local int *kept = all + get_local_id(0);"] {
        let source = format!(
            "kernel void k(global int *out, int is_first) {{
                {storage}
                if (is_first || !BAD) kept[is_first >> 1] = 7;
                out[get_global_id(0)] = kept[0] + 1; //!
            }}"
        );
        assert_twins(Kind::Uninitialised, &source, |context, queue, kernel| {
            let out = context.buffer::<i32>(64)?;
            queue.launch(kernel, 64, (&out, 1))?.wait()?;
            queue.launch(kernel, 48, (&out, 0))?;
            queue.read(&out)
        });
    }
}
