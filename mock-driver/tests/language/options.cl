// What build options change.

TEST {
    CHECK(PLAIN == 1 && SUM * 2 == 5 && __FAST_RELAXED_MATH__ && __OPENCL_C_VERSION__ == CL_VERSION_1_2);
    CHECK(sizeof(0.1) == 4 && V(0.1) == 0.1f);
    float least = FLT_MIN;
    double wide = least;
    CHECK(as_uint(least / 2) == 0 && as_uint(least * -0.5f) == 0x80000000 && fma(least, 0.5f, 0) == 0 && least * 2 / 2 == least);
    CHECK(wide / 2 > 0);
}
