// Arithmetic in half precision, which rounds after each operation.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

constant half2 table[] = {(half2)(0.1h, -2), (half2)(HALF_MAX, HALF_MIN)};

TEST {
    CHECK(as_ushort(V(0.1h)) == 0x2e66 && as_uint(table[V(1)]) == 0x04007bff && HAS_TYPE(1.0h * 2, half) && HAS_TYPE(1.0h * 2.0f, float));
    CHECK(V(2048.0h) + 1 == 2048 && V(2048.0h) + 1 + 1 == 2048 && V(2050.0h) + 1 == 2052 && V(1.0h) / 3 == 0x1.554p-2h);
    CHECK(V(HALF_MAX) + 16 == INFINITY && V(HALF_MIN) / 1024 == 0x1p-24f && V(0x1p-24h) / 2 == 0 && signbit(-V(0.0h)));
    CHECK((half)V(2049) == 2048 && (half)V(1 + 0x1p-11 + 0x1p-40) == 1 + HALF_EPSILON && (int)V(-2.75h) == -2);
    CHECK(convert_half_rtp(V(2049)) == 2050 && convert_half_rtz(V(1e6f)) == HALF_MAX && convert_uchar_sat_rte(V(300.0h)) == 255);
    CHECK(SAME(V((half2)(1, NAN)) < 2.0h, (short2)(-1, 0)) && SAME(select((half2)(1), (half2)(2), V((short2)(-1, 1))), (half2)(2, 1)));
    CHECK(sqrt(V(2.0h)) == 0x1.6ap0h && exp(V(1.0h)) == M_E_H && fma(V(33.0h), 65.0h, -2048.0h) == 97 && dot(V((half2)(1, 2)), table[0].yy) == -6);
    CHECK(SAME(clamp(V((half2)(-1, 7)), 0.0h, 6.0h), (half2)(0, 6)) && isnormal(V(HALF_MIN)) && !isnormal(V(HALF_MIN) / 2));
    half sum = 0, few[4];
    for (int i = 0; i < 3000; i++) sum++;
    vstore4((half4)(sum, 1, 2, 3), 0, few);
    CHECK(SAME(vload2(0, few), (half2)(2048, 1)) && vload_half(3, few) == 3.0f);
}
