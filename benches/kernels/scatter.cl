kernel void run(global const float *in, global float *out) {
    uint at = get_global_id(0), last = get_global_size(0) - 1;
    at = (at ^ at >> 7) * 0x2c1b3c6du & last;
    out[at ^ at >> 9] = in[get_global_id(0)];
}
