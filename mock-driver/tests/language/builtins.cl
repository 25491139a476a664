// Work-item, integer, common, geometric and relational functions, and the maths that has exact results.

TEST {
    CHECK(get_work_dim() == 1 && get_global_size(0) == 32 && get_num_groups(0) == 2 && get_global_offset(0) == 0);
    CHECK(get_global_id(0) == get_group_id(0) * get_local_size(0) + get_local_id(0) && get_global_size(V(2)) == 1 && get_local_id(V(1)) == 0);

    CHECK(abs(V(INT_MIN + 1)) == INT_MAX && HAS_TYPE(abs((char)1), uchar) && abs_diff(V((char)-128), (char)127) == 255);
    CHECK(add_sat(V(INT_MAX), 1) == INT_MAX && sub_sat(V(1u), 2u) == 0 && mad_sat(V((short)200), (short)-200, (short)1) == SHRT_MIN);
    CHECK(hadd(V(ULONG_MAX), ULONG_MAX - 1) == ULONG_MAX - 1 && rhadd(V(-3), 0) == -1 && hadd(V(-3), 0) == -2);
    CHECK(clz(V((short)1)) == 15 && clz(V(0L)) == 64 && popcount(V((char)-1)) == 8 && rotate(V((uchar)0x81), (uchar)9) == 3);
    CHECK(mul_hi(V(-1), 2) == -1 && mad_hi(V(UINT_MAX), 2u, 5u) == 6 && mad24(V(-3), 4, 1) == -11 && upsample(V((char)-1), (uchar)2) == -254);
    CHECK(SAME(clamp(V((int3)(-5, 5, 15)), 0, 10), (int3)(0, 5, 10)) && min(V(-1), 1) == -1 && min(V(~0u), 1u) == 1);

    CHECK(mix(V(2.0f), 6.0f, 0.25f) == 3 && SAME(step(1.0f, V((float2)(0.5f, 1))), (float2)(0, 1)) && smoothstep(0.0f, 4.0f, V(1.0f)) == 0.15625f);
    CHECK(sign(V(-3.0f)) == -1 && sign(V(NAN)) == 0 && fmax(V(NAN), 1.0f) == 1 && maxmag(V(-3.0f), 2.0f) == -3 && fdim(V(1.0f), 2.0f) == 0);
    CHECK(round(V(-2.5f)) == -3 && rint(V(2.5f)) == 2 && fmod(V(-7.0f), 4.0f) == -3 && remainder(V(7.0f), 4.0f) == -1);
    CHECK(ldexp(V(3.0f), -1) == 1.5f && ilogb(V(0x1p-140f)) == -140 && ilogb(V(0.0f)) == FP_ILOGB0 && nextafter(V(1.0f), 2.0f) == 1 + FLT_EPSILON);
    float2 whole;
    int2 integer;
    CHECK(SAME(fract(V((float2)(-1.25f, 2.5f)), &whole), (float2)(0.75f, 0.5f)) && SAME(whole, (float2)(-2, 2)));
    CHECK(SAME(modf(V((float2)(-1.25f, INFINITY)), &whole), (float2)(-0.25f, 0)) && SAME(whole, (float2)(-1, INFINITY)));
    CHECK(SAME(frexp(V((float2)(12, 0)), &integer), (float2)(0.75f, 0)) && SAME(integer, (int2)(4, 0)));
    CHECK(SAME(remquo(V((float2)(7, -9)), (float2)(2), &integer), (float2)(-1)) && SAME(integer, (int2)(4, -4)));

    CHECK(dot(V((float3)(1, 2, 3)), (float3)(4, 5, 6)) == 32 && SAME(cross(V((float4)(1, 2, 3, 9)), (float4)(4, 5, 6, 9)), (float4)(-3, 6, -3, 0)));
    CHECK(length(V((float2)(3, 4))) == 5 && distance(V(1.0f), 3.0f) == 2 && SAME(normalize(V((float3)(0, -2, 0))), (float3)(0, -1, 0)));

    CHECK(isnan(V(NAN)) == 1 && SAME(isinf(V((float2)(1, -INFINITY))), (int2)(0, -1)) && SAME(signbit(V((double2)(-0.0, 0))), (long2)(-1, 0)));
    CHECK(isunordered(V(NAN), 1.0f) && !islessgreater(V(NAN), 1.0f) && isnotequal(V(NAN), NAN) && !isnormal(V(1e-40f)));
    CHECK(!any(V(1)) && any(V((char2)(1, -1))) && !all(V((long2)(1, -1))) && select(1, 2, V(4)) == 2 && SAME(select((int2)(1), (int2)(2), V((uint2)(4, ~4))), (int2)(1, 2)));
    CHECK(bitselect(V(0xf0f0), 0x1234, 0x0ff0) == 0xf230 && bitselect(V(2.0f), -1.0f, -0.0f) == -2);
    CHECK(SAME(shuffle(V((int4)(1, 2, 3, 4)), V((uint2)(7, 0))), (int2)(4, 1)) && SAME(shuffle2((char2)(1, 2), V((char2)(3, 4)), V((uchar4)(6, 1, 3, 0))), (char4)(3, 2, 4, 1)));
    CHECK(__builtin_bswap32(V(0x01020304)) == 0x04030201 && __builtin_ctz(V(8)) == 3 && __builtin_popcountl(V(-1L)) == 64);
}
