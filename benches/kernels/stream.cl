kernel void run(global const float *in, global float *out) {
    size_t at = get_global_id(0), count = get_global_size(0);
    out[at] = in[at] * 0.75f - in[count + at];
}
