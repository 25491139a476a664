kernel void run(global const float *in, global float *out) {
    local int counts[128];
    size_t me = get_local_id(0);
    counts[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int part = 0; part < 4; part++) atomic_inc(counts + (int)(in[get_global_id(0) * 4 + part] * 128));
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = counts[me];
}
