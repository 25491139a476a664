// Vector loads and stores, local memory, atomics and pointers.

constant float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
constant ushort halves[] __attribute__((aligned(8))) = {0x3c00, 0xc000, 0x0001, 0x7c00, 0x4200, 0x4400, 0x4500, 0};

TEST {
    local int shared[16], counters[6];
    local ulong wide;
    local float real;
    int id = get_local_id(0);
    CHECK(SAME(vload3(V(1), numbers), (float3)(3, 4, 5)) && SAME(vload2(V(1), numbers + 1), (float2)(3, 4)));
    constant half *source = (constant half *)halves;
    CHECK(vload_half(V(2), source) == 0x1p-24f && SAME(vload_half3(V(1), source), (float3)(INFINITY, 3, 4)) && SAME(vloada_half3(V(1), source), (float3)(3, 4, 5)));

    ushort bits[8] __attribute__((aligned(8))) = {0};
    vstore3((ushort3)(1, 2, 3), V(1), bits);
    CHECK(SAME(vload8(0, bits), (ushort8)(0, 0, 0, 1, 2, 3, 0, 0)));
    half *to = (half *)bits;
    float2 between = V((float2)(1 + 0x1p-11f, -1 - 0x1p-11f));
    vstore_half2(between, 0, to), vstore_half2_rtz(between, 1, to), vstore_half2_rtp(between, 2, to), vstore_half2_rtn(between, 3, to);
    CHECK(SAME(vload8(0, bits), (ushort8)(0x3c00, 0xbc00, 0x3c00, 0xbc00, 0x3c01, 0xbc00, 0x3c00, 0xbc01)));
    vstore_half(V(65520.0f), 0, to), vstore_half_rtz(V(65520.0f), 1, to), vstorea_half3((float3)(1), 1, to);
    CHECK(SAME(vload4(0, bits).lo, (ushort2)(0x7c00, 0x7bff)) && SAME(vload3(0, bits + 4), (ushort)0x3c00));

    shared[id] = id * id;
    if (id < 6) counters[id] = 100;
    if (id == 0) wide = 0, real = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(shared[15 - id] == (15 - id) * (15 - id) && ((local int4 *)shared)[1].y == 25);
    atomic_sub(counters, id), atomic_min(counters + 1, 5 - id), atomic_max((local uint *)counters + 2, 5u - id), atomic_xor(counters + 3, 1 << id);
    int winner = atomic_cmpxchg(counters + 4, 100, id) == 100;
    atomic_add(counters + 5, winner), atom_add(&wide, 1UL << 31), atomic_xchg(&real, 2.5f);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(SAME(vload4(0, counters), (int4)(-20, -10, -1, 0xffff ^ 100)) && counters[5] == 101 && winner == (counters[4] == id));
    CHECK(wide == 1UL << 35 && real == 2.5f);

    local int *end = shared + 16, *rounded = (local int *)(((uintptr_t)shared + 7) & ~(uintptr_t)3);
    CHECK(end[-1] == 225 && end - rounded == 15 && rounded < end && *rounded == 1 && sizeof(size_t) == sizeof end);
}
