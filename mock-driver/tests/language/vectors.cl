// Vector literals, components and operators.

TEST {
    int4 v = (int4)(V(1), (int2)(2, 3), 4);
    CHECK(SAME(v.wzyx, (int4)(4, 3, 2, 1)) && SAME(v.s002, (int3)(1, 1, 3)) && SAME(v.odd, (int2)(2, 4)) && v.hi.lo == 3);
    CHECK(SAME((float4)V(2), (float4)(2, 2, 2, 2)) && SAME((int2)true, -1) && SAME((uchar2)(V(257)), (uchar)1));
    CHECK(sizeof(char3) == 4 && sizeof(double16) == 128 && __alignof__(short8) == 16 && vec_step(int3) == 4 && vec_step(v.x) == 1);
    CHECK(SAME((int3)(1, 2, V(3)).even, (int2)(1, 3)) && (int3)(1, 2, V(3)).hi.x == 3 && v[get_local_id(0) % 4] == get_local_id(0) % 4 + 1);

    v.xy = v.yx;
    CHECK(SAME(v, (int4)(2, 1, 3, 4)));
    v = (int4)(v.w, v.xyz);
    v += v.x;
    CHECK(SAME(v, (int4)(8, 6, 5, 7)));
    v.wx.lo = 0, v.even++, v[V(1)] *= 2;
    CHECK(SAME(v, (int4)(9, 12, 6, 0)));
    uchar16 wide = 0, *pointer = &wide;
    pointer->sFa0 = (uchar3)(1, 2, 3), wide.hi.hi.lo = (uchar)4;
    CHECK(SAME(as_uint4(wide), (uint4)(3, 0, 0x20000, 0x01000404)));

    CHECK(SAME(V((uchar2)(200, 1)) + (uchar)100, (uchar2)(44, 101)) && SAME(V((char2)(1, -128)) >> V(9), (char2)(0, -64)));
    CHECK(SAME(V((ushort2)(1)) << (ushort2)(17, 15), (ushort2)(2, 0x8000)) && SAME(7 % V((long2)(4, -5)), (long2)(3, 2)));
    CHECK(SAME(V((float2)(1, NAN)) < 2, (int2)(-1, 0)) && SAME(V((double2)(1, NAN)) != 1, (long2)(0, -1)));
    CHECK(HAS_TYPE((uchar4)(1) > (uchar4)(0), char4) && HAS_TYPE(!(ulong2)(1), long2) && HAS_TYPE(-(short3)(1), short3));
    CHECK(SAME(!V((int2)(0, 5)), (int2)(-1, 0)) && SAME(V((int2)(0, 5)) && 2, (int2)(0, -1)) && SAME(V((float2)(0, 0.5f)) || 0, (int2)(0, -1)));
    // Only the highest bit of a vector condition counts.
    CHECK(SAME(V((int2)(1, -2)) ? (float2)(1) : (float2)(2), (float2)(2, 1)) && SAME(V((uint2)(0x80000000, 1)) ? 3 : 4, (int2)(3, 4)));
    CHECK(SAME(V(1) ? (float2)(1) : (float2)(2), 1.0f));
}
