/* Two groups of 16 work-items run the kernel. */
#define TEST kernel void test(global uint *verdicts)
/* A scalar condition, alone on its line. */
#define CHECK(...) atomic_or(verdicts + __LINE__, (__VA_ARGS__) ? 1 : 2)
#define SAME(a, ...) all((a) == (__VA_ARGS__))
#define HAS_TYPE(x, T) _Generic((x), T: 1, default: 0)

/* A value that the compiler may fold in one build, and that is computed at run time in the other. */
#ifdef FOLDED
#define V(...) (__VA_ARGS__)
#else
#define V(...) ({ volatile __typeof__(__VA_ARGS__) hidden = (__VA_ARGS__); hidden; })
#endif
