// Casts, convert_ and as_.

TEST {
    CHECK((int)V(-2.9f) == -2 && (uchar)V(511) == 255 && (char)V(128) == -128 && (ulong)V(-1) == ULONG_MAX && (long)V(~0u) == UINT_MAX);
    CHECK((float)V(16777217) == 16777216 && (float)V(16777219) == 16777220 && (float)V(ULONG_MAX) == 0x1p64f && (uint)V(4e9f) == 4000000000u);
    CHECK((float)V(0x1000001000000001L) == 0x1.000002p60f && (float)V(1e300) == INFINITY && (ulong)V(0x1p63) == 1UL << 63);

    float4 halves = V((float4)(-2.5f, -0.5f, 1.5f, 2.5f));
    CHECK(SAME(convert_int4(halves), (int4)(-2, 0, 1, 2)) && SAME(convert_int4_rte(halves), (int4)(-2, 0, 2, 2)));
    CHECK(SAME(convert_int4_rtp(halves), (int4)(-2, 0, 2, 3)) && SAME(convert_int4_rtn(halves), (int4)(-3, -1, 1, 2)));
    CHECK(SAME(convert_uchar4_sat_rte(V((float4)(-3, 254.5f, 255.5f, INFINITY))), (uchar4)(0, 254, 255, 255)));
    CHECK(convert_int_sat(V(3e9f)) == INT_MAX && convert_long_sat(V(-1e30)) == LONG_MIN && convert_uint_sat(V(-1)) == 0);
    CHECK(convert_char_sat(V(200u)) == 127 && convert_long_sat(V(ULONG_MAX)) == LONG_MAX && convert_ushort(V(-1)) == 65535);
    CHECK(convert_float_rtz(V(16777219)) == 16777218 && convert_float_rtp(V(16777217)) == 16777218 && convert_float_rtn(V(-16777217)) == -16777218);

    CHECK(as_uint(V(1.0f)) == 0x3f800000 && as_double(V(0x4000000000000000L)) == 2 && as_char(V((uchar)255)) == -1);
    CHECK(SAME(as_uchar4(V(0x04030201)), (uchar4)(1, 2, 3, 4)) && as_long(V((int2)(-1, 0))) == UINT_MAX);
    CHECK(SAME(as_int3(V((int4)(1, 2, 3, 4))), (int3)(1, 2, 3)) && SAME(as_short8(V((int3)(1, 2, 3))).s024, (short3)(1, 2, 3)));
    union { float real; uint bits; uchar bytes[4]; } pun = {V(-2.0f)};
    CHECK(pun.bits == 0xc0000000 && pun.bytes[3] == 0xc0);
}
