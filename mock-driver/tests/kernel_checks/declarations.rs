//! Tests of accesses that break what was declared of their object: its alignment, its scope or its type.

use clrig::Local;
use clrig_mock::Kind;

use crate::harness::{assert_twins, launch, rendered, run};

twins! {
    Misaligned a_private_array_is_read_as_a_vector "
        int one[1] = {0}, four[4] __attribute__((aligned(BAD ? 4 : 16))) = {1, 2, 3, i};
        int4 all = *(int4 *)four; //!
        out[i] = all.w;"

    Misaligned a_local_array_of_bytes_holds_ints "
        local char flag, bytes[256] __attribute__((aligned(BAD ? 2 : 4)));
        flag = 1;
        ((local int *)bytes)[l] = i; //!"

    Misaligned a_local_argument_is_written_as_vectors "
        if (l < 16 && BAD) ((local int4 *)row)[l] = 1; //!
        if (l < 16 && !BAD) vstore4((int4)1, l, row);"

    Misaligned a_constant_table_of_bytes_is_read_in_words "
        constant uchar table[8] __attribute__((aligned(BAD ? 1 : 4))) = {1}, odd[3] = {1};
        ---
        out[i] = odd[i % 3] + ((constant uint *)table)[i % 2]; //!"

    Misaligned a_function_is_given_both_kinds_of_array "
        int first(const void *bytes) { return *(const int *)bytes; } //!
        ---
        int words[1] = {i};
        char bytes[4] = {1, 2, 3, 4}, odd[3] = {1};
        out[i] = first(words) + first(BAD && i == 77 ? (void *)bytes : words);"

    Misaligned an_atomic_works_on_shorts "
        local short total, counts[2] __attribute__((aligned(BAD ? 2 : 4)));
        total = 0;
        if (l == 0) atomic_xchg((local int *)counts, 0); //!"

    OutOfScope a_function_returns_its_own_array "
        int *filled(int *given, int x) { int own[1] = {x}; *given = x; return BAD ? own : given; }
        ---
        int room;
        out[i] = *filled(&room, i); //!"

    OutOfScope a_block_has_ended "
        int outer = 1, *chosen = &outer;
        if (i % 2) { int inner = 2; if (BAD) chosen = &inner; }
        out[i] = *chosen; //!"

    OutOfScope a_loop_is_left_by_break_and_its_variable_is_written "
        int outer, *last = &outer;
        for (int j = 0;; j++) { int inner[2]; if (j == l) { if (BAD) last = inner; break; } }
        *last = 1; //!"

    OutOfScope a_struct_keeps_a_pointer_to_a_parameter "
        typedef struct { const int *source; } View;
        void look(View *view, int copy, const int *original) { view->source = BAD ? &copy : original; }
        int see(const View *view) { return *view->source; } //!
        ---
        View view;
        look(&view, i, &i);
        out[i] = see(&view);"

    OutOfScope a_pointer_is_kept_for_the_next_turn_of_a_loop "
        int kept, *last = 0;
        for (int j = 0; j < 3; j++) {
            int fresh = j; //!
            if (last) out[i] += *last;
            kept = fresh;
            last = BAD && i == 70 ? &fresh : &kept;
        }"

    OutOfScope a_compound_literal_of_a_block "
        int *pair = (int[]){0, 0};
        if (BAD) { pair = (int[]){i, l}; }
        out[i] = pair[1]; //!"

    TypePunning words_are_read_as_a_long_in_another_function "
        ulong both(const uint *words) { return BAD ? *(const ulong *)words : upsample(words[1], words[0]); } //!
        ---
        uint words[2] __attribute__((aligned(8))) = {i, l};
        out[i] = both(words) >> 32;"

    TypePunning halves_are_written_and_the_word_is_read "
        uint words[2] = {0, 0};
        if (BAD) ((ushort *)words)[i % 2] = 7; else ((uchar *)words)[i % 2] = 7;
        out[i] = words[0]; //!"

    TypePunning a_buffer_is_written_as_floats_and_read_as_ints "
        ((global float *)fresh)[i] = i;
        out[i] = BAD ? fresh[i] : as_int(((global float *)fresh)[i]); //!"

    TypePunning pointers_to_the_members_of_a_union "
        union { int bits[2]; float real[2]; } u;
        float *real = u.real; int *bits = u.bits;
        real[1] = i;
        out[i] = BAD ? bits[1] : u.bits[1]; //!"

    TypePunning a_type_may_be_declared_to_alias_any_other "
        typedef uint __attribute__((may_alias)) Bits;
        ---
        float pair[2] = {i, l};
        out[i] = BAD ? ((uint *)pair)[1] : ((Bits *)pair)[1]; //!"

    TypePunning the_member_of_a_struct_is_taken_for_another_type "
        struct { int key; float weight; } item;
        item.key = i, item.weight = 2;
        out[i] = ((int *)&item)[BAD]; //!"
}

graded_twins! { Hazard "":
    Misaligned no_other_variable_could_push_a_tile_out_of_line "
        local int tile[256] __attribute__((aligned(BAD ? 4 : 16)));
        ((local int4 *)tile)[l] = i; //!"

    TypePunning the_bits_of_one_float "
        float x = i;
        out[i] = BAD ? *(int *)&x : as_int(x); //!"

    TypePunning a_barrier_lies_between_the_two_types "
        local float *reals = (local float *)row;
        reals[l] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = BAD ? row[63 - l] : as_int(reals[63 - l]); //!"

    TypePunning floats_are_read_as_a_vector_of_ints "
        float reals[4] __attribute__((aligned(16))) = {1, 2, 3, i};
        out[i] = BAD ? ((int4 *)reals)->w : as_int(((float4 *)reals)->w); //!"
}

legal! {
    a_kernel_aligns_a_pointer_by_itself "
        char room[32];
        int4 *aligned = (int4 *)((size_t)room + 15 & ~(size_t)15);
        *aligned = i;
        out[i] = aligned->z;"
        |i| i;

    memory_is_used_for_one_type_and_then_for_another "
        local float *reals = (local float *)row;
        reals[l] = i;
        int kept = reals[l];
        row[l] = kept + ((global float *)data)[0];
        out[i] = row[l] + ((local uint *)row)[l] + ((local uchar *)row)[4 * l];"
        |i| 3 * i;

    a_buffer_of_bytes_holds_structs_of_several_types "
        typedef struct { short key; float weight; } Item;
        ---
        global Item *item = (global Item *)((global char *)fresh + 8 * l);
        if (i < 64) item->key = i, item->weight = 2, out[i] = item->key * item->weight;"
        |i| if i < 64 { 2 * i } else { 0 };

    pointers_go_down_into_calls_and_are_kept_past_their_scope_unused "
        int *same(int *p) { return p; }
        int sum(int *p) { int own = 1, *both[2] = {same(p), same(&own)}; return *both[0] + *both[1]; }
        ---
        int *stale;
        for (int j = 0; j < 2; j++) { int inner = i; stale = same(&inner); out[i] += sum(stale); }
        switch (i % 2) { int skipped; case 1: stale = &skipped; *stale = 1; out[i] += sum(stale); }"
        |i| 2 * i + 2 + i % 2 * 2;
}

#[test]
fn a_local_argument_is_aligned_only_for_its_element() {
    for element in ["char", "void", "short"] {
        let source = format!(
            "#if BAD\n#define UNIT {element}\n#else\n#define UNIT int\n#endif
            kernel void k(global int *out, local UNIT *pool) {{
                ((local int *)pool)[get_local_id(0)] = 1; //!
            }}"
        );
        assert_twins(Kind::Misaligned, &source, |context, queue, kernel| {
            let out = context.buffer_from(&[0; 4])?;
            // The safe API takes only the element that the parameter has.
            (queue.launch(kernel, 4, (&out, Local::<i32>::new(4))))
                .or_else(|_| queue.launch(kernel, 4, (&out, Local::<i16>::new(8))))
                .or_else(|_| queue.launch(kernel, 4, (&out, Local::<i8>::new(16))))?;
            queue.read(&out)
        });
    }
}

#[test]
fn all_accesses_to_an_underaligned_variable_are_one_finding() {
    let (_, findings) = run("char pool[8];\n*(int *)pool = i;\nout[i] = *(int *)pool;", true, 0, launch);
    let [finding] = &findings[..] else { panic!("{}", rendered(&findings)) };
    assert_eq!(finding.variable(), Some("pool"));
    assert!(finding.message().ends_with("needs an alignment of 4, but its declaration promises only 1"), "{finding}");
}
