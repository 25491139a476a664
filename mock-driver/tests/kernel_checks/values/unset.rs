//! Tests that a variable which was never set is reported when it is stored as a result, and that padding is not.

use clrig_mock::Kind;

use crate::harness::assert_twins;

twins! {
    Uninitialised a_search_finds_nothing "
        int best;
        if (!BAD) best = -1;
        for (int j = 0; j < i; j++) best = j;
        out[i] = best; //!"

    Uninitialised the_result_of_a_function_that_ends_without_return "
        int sign_of(int x) { if (x > 0) return 1; if (x < 0 || !BAD) return -1; }
        ---
        out[i] = sign_of(data[i]); //!"

    Uninitialised a_struct_from_a_function_that_ends_without_return "
        typedef struct { int x; } Box;
        Box boxed(int x) { if (x || !BAD) return (Box){x}; } //!
        ---
        ((global Box *)out)[i] = boxed(data[i]);"

    Uninitialised an_output_parameter_that_was_not_written "
        void halve(int x, int *half_of) { if (x % 2 == 0 || !BAD) *half_of = x / 2; }
        ---
        int result;
        halve(i, &result);
        out[i] = result; //!"

    Uninitialised the_last_element_of_an_array "
        int sums[4];
        for (int j = 0; j < 4 - BAD; j++) sums[j] = j;
        out[i] = sums[i % 4]; //!"

    Uninitialised a_member_of_a_struct "
        struct { char tag; int value; } item;
        item.tag = 1;
        if (!BAD) item.value = 2;
        out[i] = item.value; //!"

    Uninitialised a_whole_vector_by_way_of_local_memory "
        int x;
        if (i || !BAD) x = 1;
        row[l] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < 32) vstore2((int2)row[l], i, out); //!"

    Uninitialised a_local_variable "
        local int best;
        if (i == 0 || l == 0 && !BAD) best = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = best; //!"

    Uninitialised a_whole_struct "
        typedef struct { char tag; int value; } Item;
        ---
        Item item;
        if (i || !BAD) item.tag = 1, item.value = 2;
        if (i < 64) ((global Item *)out)[i] = item; //!"

    Uninitialised the_operand_of_an_exchange "
        int x;
        if (i || !BAD) x = 1;
        atomic_xchg(out + i, x); //!"

    Uninitialised the_fourth_component_of_three_by_itself "
        int3 v = i;
        out[i] = BAD ? v.odd.y : v.odd.x; //!"

    Uninitialised it_is_overwritten_before_the_host_reads_it "
        int x;
        if (i) x = 1;
        out[i] = x; //!
        if (i == BAD) out[i] = 0;"
}

graded_twins! { Hazard "":
    Uninitialised one_member_of_a_stored_struct "
        typedef struct { int3 position; union { char small; long large; } either; short first, second; } Item;
        ---
        Item item; item.position = i; item.either.small = 1; item.first = 2;
        if (!BAD) item.second = 3;
        if (i < 16) ((global Item *)out)[i] = item; //!"

    Uninitialised one_component_of_a_stored_vector "
        int4 v; v.xyz = i;
        if (!BAD) v.w = 0;
        if (i < 32) ((global int4 *)out)[i] = v; //!"
}

legal! {
    a_struct_is_stored_with_its_padding_whole_and_in_words "
        typedef struct { int tag; long value; } Item;
        ---
        Item item; item.tag = 1; item.value = 2;
        if (i < 16) ((global Item *)out)[i] = item;
        else if (i < 32) for (int j = 0; j < 16; j++) ((global char *)out)[16 * i + j] = ((char *)&item)[j];"
        |i| [1, 0xcdcd_cdcd_u32 as i32, 2, 0][i as usize % 4];

    untouched_parts_of_buffers_and_of_local_arguments_are_copied "
        out[i] = i % 2 ? fresh[i] : row[l];"
        |_| 0xcdcd_cdcd_u32 as i32;
}

#[test]
fn a_later_launch_may_copy_padding_as_numbers_but_not_a_result() {
    let source = "typedef struct { int tag; long value; } Item;
    kernel void k(global int *to, global int *from, int copies) {
        Item item; item.tag = 1; item.value = 2;
        int never;
        if (copies) { for (int j = 0; j < 4; j++) to[j] = from[j]; return; }
        *(global Item *)to = item;
        if (BAD) *to = never; //!
    }";
    assert_twins(Kind::Uninitialised, source, |context, queue, kernel| {
        let [first, second] = [(); 2].map(|()| context.buffer::<i32>(4).unwrap());
        queue.launch(kernel, 1, (&first, &second, 0))?;
        queue.launch(kernel, 1, (&second, &first, 1))?;
        queue.read(&second)
    });
}
