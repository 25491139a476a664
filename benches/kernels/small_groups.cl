kernel void run(global const float *in, global float *out) {
    local float shared[4];
    uint me = get_local_id(0);
    float value = in[get_global_id(0)];
    for (uint reach = 1; reach < 4; reach *= 2) {
        shared[me] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = shared[me ^ reach] + (me & reach ? -0.5f : 1) * value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = value;
}
