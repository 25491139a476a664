// What OpenCL C 2.0 and 3.0 add.

global int table[4] = {1, 2, 3, 4}, zero;
int *last = &table[3];
atomic_uint tickets = ATOMIC_VAR_INIT(100);

int sum(const int *from, int count) { int total = 0; while (count--) total += *from++; return total; }
int space(int *pointer) { return (to_global(pointer) != NULL) + 2 * (to_local(pointer) != NULL) + 4 * (to_private(pointer) != NULL); }
int calls(void) { static atomic_int count; return atomic_fetch_add(&count, 1); }

TEST {
    local int shared[16];
    local atomic_long wide;
    local atomic_flag flag;
    int id = get_local_id(0), own[2] = {id, 1};
    shared[id] = 2;
    if (id == 0) atomic_init(&wide, 5), atomic_flag_clear(&flag);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);

    CHECK(*last == 4 && zero == 0 && calls() < 32 && atomic_fetch_sub_explicit(&tickets, 1, memory_order_relaxed) > 68);
    int *any = id % 3 == 0 ? (int *)table : id % 3 == 1 ? (int *)shared : own;
    CHECK(space(any) == 1 << id % 3 && sum(any, 2) == (id % 3 == 0 ? 3 : id % 3 == 1 ? 4 : id + 1));
    CHECK((any == table) == (id % 3 == 0) && get_fence((int *)shared) == CLK_LOCAL_MEM_FENCE && ((local int *)(int *)shared)[1] == 2);

    long expected = 4;
    CHECK(!atomic_compare_exchange_strong(&wide, &expected, 0) && expected == 5);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    while (!atomic_compare_exchange_weak(&wide, &expected, expected + (1L << 32))) {}
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(atomic_load(&wide) == 5 + (16L << 32) && work_group_reduce_add((int)atomic_flag_test_and_set(&flag)) == 15);

    CHECK(work_group_reduce_add(id) == 120 && work_group_reduce_min(3.5f - id) == -11.5f && work_group_broadcast(id * 2L, 7) == 14);
    CHECK(work_group_scan_inclusive_add(id) == id * (id + 1) / 2 && work_group_scan_exclusive_max(id) == (id ? id - 1 : INT_MIN));
    CHECK(work_group_scan_exclusive_min(1.0) == (id ? 1 : INFINITY) && work_group_any(id == 9) && !work_group_all(id != 9));
    CHECK(get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id() == id && sub_group_reduce_add(1) == get_sub_group_size());
    CHECK(sub_group_scan_exclusive_add(1) == get_sub_group_local_id() && sub_group_broadcast(get_sub_group_local_id(), 1) == 1 && sub_group_all(id + 1));
    CHECK(get_global_linear_id() == get_global_id(0) && get_local_linear_id() == id && get_enqueued_local_size(0) == 16 && ctz(V((char)0)) == 8);
    CHECK(get_global_size(V(3)) == 1 && get_global_id(V(99)) == 0 && convert_int_sat(V(NAN)) == 0 && (float4)(1, 2, 3, 4).a == 4);
}
