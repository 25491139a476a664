void main() {
    CHECK(floatBitsToUint(F(1.0)) == 0x3f800000u && floatBitsToInt(F(-2.0)) == 0xc0000000);
    CHECK(packUnorm4x8(F(vec4(-1, 0.2, 1, 7))) == 0xffff3300u && packSnorm4x8(F(vec4(-2, -0.25, 0, 1))) == 0x7f00e081u);
    CHECK(packUnorm2x16(F(vec2(0.2, 1))) == 0xffff3333u && packSnorm2x16(F(vec2(-1, 0.25))) == 0x20008001u);
    CHECK(packHalf2x16(F(vec2(1, -2.5))) == 0xc1003c00u && unpackHalf2x16(U(0xc1003c00u)) == vec2(1, -2.5));
    NEAR(unpackUnorm4x8(U(0xff663300u)), vec4(0, 0.2, 0.4, 1));
    NEAR(unpackSnorm4x8(U(0x7f00e080u)), vec4(-1, -32.0 / 127.0, 0, 1));
    NEAR(vec4(unpackUnorm2x16(U(0xffff3333u)), unpackSnorm2x16(U(0x20008000u))), vec4(0.2, 1, -1, 0.25));

    CHECK(bitfieldExtract(U(0xabcdu), I(4), 8) == 0xbcu && bitfieldExtract(I(0xabcd), 4, I(8)) == -68);
    CHECK(bitfieldExtract(I(-7), 0, I(32)) == -7 && bitfieldExtract(I(-7), 5, I(0)) == 0);
    CHECK(bitfieldInsert(U(0xffffu), 0x123u, I(4), I(8)) == 0xf23fu && bitfieldInsert(I(5), -1, 1, I(0)) == 5);
    CHECK(bitfieldInsert(I(ivec2(5)), ivec2(-2, 9), 0, I(32)) == ivec2(-2, 9));
    CHECK(bitfieldReverse(U(0x12345678u)) == 0x1e6a2c48u && bitfieldReverse(I(-2)) == 0x7fffffff);
    ivec4 x = I(ivec4(0, -1, 40, -40));
    CHECK(bitCount(x) == ivec4(0, 32, 2, 28) && findLSB(x) == ivec4(-1, 0, 3, 3));
    CHECK(findMSB(x) == ivec4(-1, -1, 5, 5) && findMSB(uvec4(x)) == ivec4(-1, 31, 5, 31));

    uvec2 carry, high, low;
    CHECK(uaddCarry(U(uvec2(~0u, 1)), uvec2(2), carry) == uvec2(1, 3) && carry == uvec2(1, 0));
    CHECK(usubBorrow(U(uvec2(2, 1)), uvec2(2), carry) == uvec2(0, ~0u) && carry == uvec2(0, 1));
    // These always vary, since Mesa 22.3 gives other results for constants.
    umulExtended(uvec2(~0u, 3 + zero), uvec2(~0u, 5), high, low);
    CHECK(high == uvec2(0xfffffffeu, 0) && low == uvec2(1, 15));
    imulExtended(zero - 0x10000, 0x30001, x.x, x.y);
    CHECK(x.xy == ivec2(-4, -0x10000));
}
