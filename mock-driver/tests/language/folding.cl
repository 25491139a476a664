/* An expression has the same bits whether it is folded or run. The specification leaves the sign of a NaN open, so this
 * compares the two with each other. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

/* The same value, held separately for each work-item, so that arithmetic on it goes through a loop over work-items. */
#define EACH(T, BITS, x) as_##T((BITS)(as_##BITS((T)(x)) ^ ((get_local_id(0) ^ 1) >> 8)))
#define AGREES_IN(T, BITS, x, op, y) \
    (__builtin_constant_p((T)(x) op (T)(y)) && as_##BITS((T)(x) op (T)(y)) == as_##BITS(V((T)(x)) op V((T)(y))) \
        && as_##BITS((T)(x) op (T)(y)) == as_##BITS(EACH(T, BITS, x) op EACH(T, BITS, y)))
#define AGREES(x, op, y) \
    (AGREES_IN(half, ushort, x, op, y) && AGREES_IN(float, uint, x, op, y) && AGREES_IN(double, ulong, x, op, y))

TEST {
    CHECK(AGREES(0, /, 0) && AGREES(-0.0f, /, 0) && AGREES(INFINITY, /, INFINITY));
    CHECK(AGREES(INFINITY, -, INFINITY) && AGREES(INFINITY, +, -INFINITY) && AGREES(0, *, INFINITY));
    CHECK(AGREES(NAN, +, 1) && AGREES(-NAN, +, 1) && AGREES(1, -, -NAN) && AGREES(-NAN, *, -2) && AGREES(2, /, -NAN));
    CHECK(AGREES(1, /, 3) && AGREES(0.1, +, 0.2) && AGREES(-0.0f, +, -0.0f) && AGREES(1e-7, *, 0.3) && AGREES(-1, /, 0));
    CHECK(as_ulong((double)-NAN) == as_ulong((double)V(-NAN)) && as_ushort((half)-NAN) == as_ushort((half)V(-NAN)));
    CHECK((int)-0x1p31f == (int)V(-0x1p31f) && (uchar)255.5f == (uchar)V(255.5f) && (ulong)-0.5 == (ulong)V(-0.5));
    CHECK(AGREES_IN(int, uint, INT_MIN, /, -2) && AGREES_IN(long, ulong, LONG_MIN, %, -3) && AGREES_IN(int, uint, -8, >>, 33));
    CHECK(!signbit(NAN) && signbit(-NAN) && !signbit(V(NAN)));
}
