#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void run(global const float *in, global float *out) {
    double x = in[get_global_id(0)] * 3.0 + 0.25;
    out[get_global_id(0)] = exp(-x) * sin(x) + log(x) / sqrt(x + 1);
}
