#if defined(cl_khr_fp64) && !defined(SINGLE)
typedef double real;
#else
typedef float real;
#endif

// The size is 16 with either `real`, and in either order.
#ifdef SWAPPED
typedef struct { real sum; long count; } Total;
#else
typedef struct { long count; real sum; } Total;
#endif

kernel void clear(global Total *total) { total->sum = 0; }
