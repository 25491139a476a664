kernel void run(global const uint *in, global float *out) {
    uint at = get_global_id(0), last = get_global_size(0) - 1, total = 0;
    for (int hop = 0; hop < 8; hop++) {
        at = (in[at] >> 3) + hop & last;
        total += at;
    }
    out[get_global_id(0)] = total;
}
