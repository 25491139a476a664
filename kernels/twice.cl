kernel void twice(global float *x, uint len) {
    size_t i = get_global_id(0);
    if (i < len)
        x[i] *= 2;
}
