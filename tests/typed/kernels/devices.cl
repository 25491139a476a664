#define SHARED 8

kernel void single(global float *x) { *x = SHARED; }

#ifdef cl_intel_subgroups
kernel void exchange(global int *x) { *x = intel_sub_group_shuffle(*x, 0); }
#else
kernel void exchange(global int *x) {}
kernel void fallback(global int *x) {}
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { double sum; } Total;
kernel void twofold(global Total *total) { total->sum = SHARED; }
#endif
