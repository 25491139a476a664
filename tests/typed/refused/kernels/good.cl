typedef struct { float dt; uint n; } Step;
typedef struct { float3 position; float mass; } Body;

#ifdef __NV_CL_C_VERSION
#define WARP 32
#else
#define WARP 64
#endif
enum { TWO_WARPS = 2 * WARP };
#if __OPENCL_C_VERSION__ >= 200
#define MODERN 1
#else
#define MODERN 0
#endif

kernel void step(global Body *bodies, local float *tile, Step step) {}
kernel void scale(global float *x, float gain) {}
kernel void widen(global const half *x) {}
