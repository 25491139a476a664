kernel void run(global const float *in, global float *out) {
    local float sums[2][128];
    uint me = get_local_id(0), from = 0;
    sums[0][me] = in[get_global_id(0)];
    for (uint reach = 1; reach < 128; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[1 - from][me] = sums[from][me] + (me >= reach ? sums[from][me - reach] : 0);
        from = 1 - from;
    }
    out[get_global_id(0)] = sums[from][me];
}
