//! Tests of the checks on addresses: bounds, null pointers, alignment and access flags.

use clrig::{MemFlags, Null};
use clrig_mock::Kind;

use crate::harness::{assert_twins, launch, run};

twins! {
    OutOfBounds a_write_one_past_a_buffer "
        if (BAD || i < 127) out[i + 1] = 1; //!"

    OutOfBounds a_read_before_a_buffer "
        out[i] = BAD || i ? data[i - 1] : 0; //!"

    OutOfBounds one_stray_lane_in_a_gather "
        out[i] = data[i == 77 && BAD ? 128 : i * 37 % 128]; //!"

    OutOfBounds an_unsigned_index_that_wraps "
        uint before = i - 1;
        if (BAD || i) out[i] = data[before]; //!"

    OutOfBounds a_vector_that_hangs_over_the_end "
        if (i < 125 + BAD) out[i] = vload4(0, data + i).x; //!"

    OutOfBounds a_local_argument "
        row[BAD ? i : l] = 1; //!"

    OutOfBounds one_local_array_into_its_neighbour "
        local int first[64], second[64];
        second[l] = 0;
        if (l == 0) first[63 + BAD] = 1; //!"

    OutOfBounds a_private_array_with_an_index_that_varies "
        int counts[4] = {0};
        counts[i % (4 + BAD)]++; //!"

    OutOfBounds a_private_array_through_a_call "
        void clear(int *p, int count) { for (int j = 0; j < count; j++) p[j] = 0; } //!
        ---
        int few[3];
        clear(few, 3 + BAD);"

    OutOfBounds a_pointer_to_a_private_scalar "
        int one = i, *p = &one;
        out[i] = p[BAD * n]; //!"

    OutOfBounds a_constant_table "
        constant int primes[] = {2, 3, 5};
        ---
        out[i] = primes[i % (3 + BAD)]; //!"

    OutOfBounds a_row_of_a_nested_array "
        local int tile[9][8];
        if (l == 0) tile[0][7 + BAD * n / 64] = 1; //!"

    OutOfBounds an_array_within_a_struct "
        typedef struct { int few[2], after[2]; } Pair;
        ---
        if (i < 32) ((global Pair *)out)[i].few[1 + BAD * n / 64] = 1; //!"

    OutOfBounds a_pointer_that_went_through_an_integer_and_memory "
        volatile ulong kept[1] = {(ulong)data + 4 * (i + BAD)};
        out[i] = *(global int *)kept[0]; //!"

    OutOfBounds lanes_that_point_into_different_objects "
        global int *p = i % 2 ? data : fresh;
        p[i + BAD] = 1; //!"

    OutOfBounds a_struct_copy "
        typedef struct { int a[5]; } Five;
        ---
        if (i < 25 + BAD) ((global Five *)out)[i] = ((global Five *)data)[0]; //!"

    OutOfBounds an_atomic "
        atomic_inc(&out[i + BAD]); //!"

    OutOfBounds an_asynchronous_copy "
        event_t copied = async_work_group_copy(row, data, 64 + BAD, 0); //!
        wait_group_events(1, &copied);"

    OutOfBounds a_broadcast_from_outside_the_group "
        out[i] = work_group_broadcast(i, 63 + BAD); //!"

    NullPointer a_pointer_that_is_null_in_some_lanes "
        global int *p = i % 2 ? data : 0;
        if (BAD || p) out[i] = p[i]; //!"

    NullPointer a_failed_address_space_cast "
        int *generic_pointer = BAD ? (int *)row : (int *)data;
        out[i] = *to_global(generic_pointer); //!"

    Misaligned an_int_at_an_odd_address "
        if (i < 64) out[i] = *(global int *)((global char *)data + 4 * i + BAD); //!"

    Misaligned a_vector_in_local_memory "
        local int tile[8] __attribute__((aligned(16)));
        if (l == 0) *(local int4 *)(tile + 4 - BAD) = 0; //!"

    Misaligned a_long_in_private_memory "
        char bytes[16] __attribute__((aligned(8))) = {1, 2, 3, 4};
        out[i] = *(long *)(bytes + 8 - 4 * BAD); //!"
}

#[test]
fn the_part_of_an_access_that_is_in_bounds_is_carried_out() {
    let (result, findings) = run("if (i == 0) vstore2(vload2(0, data + 127), 0, out + 127);", false, 0, launch);
    assert_eq!(result.unwrap()[126..], [0, 127]);
    assert_eq!(findings.iter().map(|finding| finding.kind()).collect::<Vec<_>>(), [Kind::OutOfBounds; 2]);
}

#[test]
fn a_sub_buffer_ends_where_its_parent_goes_on() {
    let source = "kernel void k(global int *part) { part[get_global_id(0) + BAD] = 1; } //!";
    assert_twins(Kind::OutOfBounds, source, |context, queue, kernel| {
        let parent = context.buffer_from(&[0; 3072])?;
        queue.launch(kernel, 16, (&parent.sub_buffer(1024..1040)?,))?;
        queue.read(&parent)
    });
}

#[test]
fn shared_virtual_memory_has_bounds() {
    let source = "kernel void k(global int *p) { p[get_global_id(0) + BAD] = 1; } //!";
    assert_twins(Kind::OutOfBounds, source, |context, queue, kernel| {
        let memory = context.svm::<i32>(16)?;
        queue.launch(kernel, 16, (&memory,))?;
        queue.read(&memory)
    });
}

#[test]
fn a_null_argument() {
    let source = "kernel void k(global int *p) { if (BAD || p) p[get_global_id(0)] = 1; } //!";
    assert_twins(Kind::NullPointer, source, |_, queue, kernel| {
        queue.launch(kernel, 16, (Null,))?;
        queue.finish().map(|()| Vec::new())
    });
}

#[test]
fn a_buffer_allows_only_what_its_flags_say() {
    let uses = ["in[0] = 1", "atomic_inc(in)", "out[0] += 1", "atomic_inc(out)", "vstore2((int2)0, 0, in)"];
    for wrong in uses {
        let source = format!("kernel void k(global int *in, global int *out) {{ *out = *in; if (BAD) {wrong}; }} //!");
        assert_twins(Kind::AccessFlags, &source, |context, queue, kernel| {
            let input = context.allocator(MemFlags::READ_ONLY).buffer_from(&[1, 2])?;
            let out = context.allocator(MemFlags::WRITE_ONLY).buffer_from(&[0])?;
            queue.launch(kernel, 1, (&input, &out))?;
            queue.read(&out)
        });
    }
}
