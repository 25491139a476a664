// Literals, promotions and operators.

enum colour { RED = -1, GREEN, BLUE = GREEN + 5 };

TEST {
    CHECK(HAS_TYPE(2147483647, int) && HAS_TYPE(2147483648, long) && HAS_TYPE(0x80000000, uint) && HAS_TYPE(1lu, ulong));
    CHECK(017 == 15 && 0b101 == 5 && '\377' == -1 && '\x41' == 65 && sizeof('a') == 4 && sizeof("a\0b" "c") == 5);
    CHECK(0x1.8p1f == 3 && .5e1 == 5 && as_uint(0.1f) == 0x3dcccccd && as_uint(1e-45f) == 1);
    CHECK(RED == -1 && GREEN == 0 && BLUE == 5 && sizeof(enum colour) == 4);

    CHECK(V((uchar)200) + V((uchar)100) == 300 && HAS_TYPE((short)1 * (char)1, int) && ~V((uchar)0) == -1);
    CHECK(V(-1) > 0u && V(-1L) < 0u && V((char)-1) < V((uchar)1) && V(-1) == 0xffffffffffffffffUL);
    CHECK((V(1) ? -1 : 0u) == 0xffffffffL && HAS_TYPE(1 ? 1 : 1.0f, float) && HAS_TYPE(1L + 1.0f, float));
    CHECK(V(-7) / 2 == -3 && V(-7) % 2 == -1 && V(7) % -2 == 1 && V(-7) / 2u == 0x7ffffffc);
    CHECK(V(0xffffffffu) + 2 == 1 && V(0x10000u) * 0x10000u == 0 && -V(1u) == UINT_MAX);
    CHECK(V(1) << V(33) == 2 && V(1L) << V(65) == 2 && V((uchar)1) << V(9) == 512 && V(-8) >> 1 == -4 && V(8u) >> V(-31) == 4);
    CHECK(!V(0.0f) && !V(-0.0) && !!V(NAN) && (V(0.5f) && 2) == 1 && (bool)V(0.1f) + (bool)V(256) == 2);
    CHECK(V(NAN) != NAN && !(V(NAN) < 1) && !(V(NAN) >= 1) && V(-0.0f) == 0 && signbit(-V(0.0f)) && 1 / V(-0.0f) == -INFINITY);
    CHECK(V(16777216.0f) + 1 == 16777216.0f && V(16777216.0f) + 1.0 == 16777217.0 && V(0.1f) != 0.1);
    CHECK(V(FLT_MIN) / 2 == 0x1p-127f && V(FLT_MAX) * 2 == INFINITY);

    uchar byte = 250;
    CHECK((byte += 10) == 4 && (byte -= 5) == 255 && ++byte == 0 && byte-- == 0 && byte == 255);
    CHECK((byte /= -5) == 205 && (byte *= 0.5f) == 102 && (byte >>= 33) == 51);
    bool flag = false;
    CHECK((flag += 2) == 1 && (flag <<= 8) == 1 && (flag &= 2) == 0);
    int calls = 0, pair[2] = {10, 20};
    CHECK((0 && calls++) == 0 && (1 || calls++) == 1 && (V(1) ? 5 : calls++) == 5 && sizeof(calls++) == 4 && calls == 0);
    CHECK((pair[calls++] += 1) == 11 && calls == 1 && (calls++ ?: 9) == 1 && (calls++, calls) == 3);
}
