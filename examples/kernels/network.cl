kernel void scale(global const float *in, global float *out, float gain) {
    out[get_global_id(0)] = gain * in[get_global_id(0)];
}

kernel void rectify(global float *data) {
    data[get_global_id(0)] = max(data[get_global_id(0)], 0.0f);
}
