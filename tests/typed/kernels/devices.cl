#define SHARED 8

kernel void single(global float *x) { *x = SHARED; }

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { double sum; } Total;
kernel void twofold(global Total *total) { total->sum = SHARED; }
#endif
