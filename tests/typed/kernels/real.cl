#if defined(cl_khr_fp64) && !defined(SINGLE)
typedef double real;
#else
typedef float real;
#endif

// The size is 16 with either `real`.
typedef struct { long count; real sum; } Total;

kernel void clear(global Total *total) { total->sum = 0; }
