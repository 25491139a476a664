#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define NONZERO(T, x) nonzero_##T(x)
/* Which NaN an operation gives is open, so none may show its bits. */
#define NUMBER(T, x) number_##T(x)
/* Folds a value into slot `n` of this work-item's output. */
#define CHECK(n, T, x) (out[n] = out[n] * 1000003 + hash_##T(x))

#define INTEGER(T) \
    static T nonzero_##T(T x) { return x == (T)0 ? (T)7 : x; }
#define REAL(T) \
    static T number_##T(T x) { return isnan(x) ? (T)5 : x; }
#define HALVES(T, N, HALF) \
    static ulong hash_##T##N(T##N x) { return hash_##T##HALF(x.lo) * (4 * N + 1) + hash_##T##HALF(x.hi); }
#define FAMILY(T, KIND, bits) \
    KIND(T) KIND(T##2) KIND(T##3) KIND(T##4) KIND(T##8) KIND(T##16) \
    static ulong hash_##T(T x) { return bits; } \
    HALVES(T, 2, ) HALVES(T, 4, 2) HALVES(T, 8, 4) HALVES(T, 16, 8) \
    static ulong hash_##T##3(T##3 x) { return hash_##T##2(x.xy) * 13 + hash_##T(x.z); }

FAMILY(char, INTEGER, x) FAMILY(uchar, INTEGER, x) FAMILY(short, INTEGER, x) FAMILY(ushort, INTEGER, x)
FAMILY(int, INTEGER, x) FAMILY(uint, INTEGER, x) FAMILY(long, INTEGER, x) FAMILY(ulong, INTEGER, x)
FAMILY(float, REAL, as_uint(number_float(x))) FAMILY(double, REAL, as_ulong(number_double(x)))
