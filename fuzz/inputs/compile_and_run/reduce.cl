//
kernel void k(global int *p, local int *tile) {
    int l = get_local_id(0);
    tile[l] = p[get_global_id(0)];
    for (int step = 4; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < step) tile[l] += tile[l + step];
    }
    if (l == 0) atomic_add(p + 63, *tile);
}
