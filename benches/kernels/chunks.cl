kernel void run(global const float *in, global float *out) {
    size_t first = get_global_id(0) * 16;
    float total = 0;
    for (size_t at = first; at < first + 16; at++) out[at] = total += in[at];
}
