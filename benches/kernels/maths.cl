kernel void run(global const float *in, global float *out) {
    float x = in[get_global_id(0)] * 6 + 0.1f;
    out[get_global_id(0)] = sin(x) * exp(-x) + cos(2 * x) * log(x) + pow(x, 1.5f) + tanh(x - 3) + atan2(x, 2.0f);
}
