void main() {
    mat2x3 m = mat2x3(F(1.0), 2, 3, 4, 5, 6);
    CHECK(m[1] == vec3(4, 5, 6) && m[I(1)][I(0)] == 4.0 && transpose(m) == mat3x2(1, 4, 2, 5, 3, 6));
    CHECK(m * vec2(1, 10) == vec3(41, 52, 63) && vec3(1, 10, 100) * m == vec2(321, 654));
    CHECK(transpose(m) * m == mat2(14, 32, 32, 77) && (m * transpose(m))[2] == vec3(27, 36, 45));
    CHECK(m + m == 2.0 * m && -m == m - 2.0 * m && m / m == mat2x3(vec3(1), vec3(1)));
    CHECK(matrixCompMult(m, m)[1] == vec3(16, 25, 36) && outerProduct(vec3(F(1.0), 2, 3), vec2(1, 10))[1].z == 30.0);
    CHECK(mat3(m) == mat3(1, 2, 3, 4, 5, 6, 0, 0, 1) && mat2(m) == mat2(1, 2, 4, 5) && vec4(m) == vec4(1, 2, 3, 4));
    CHECK(mat3x2(F(2.0)) == mat3x2(2, 0, 0, 2, 0, 0));
    m[I(0)].zx = m[0].xz;
    m[I(1)][I(1)]++;
    m *= mat2(0, 1, 1, 0);
    CHECK(m == mat2x3(4, 6, 6, 3, 2, 1));

    mat2 two = mat2(F(1.0), 2, 3, 4);
    mat3 three = mat3(F(2.0), 0, 1, 1, 3, 2, 1, 1, 4);
    mat4 four = mat4(F(1.0), 0, 2, -1, 3, 0, 0, 5, 2, 1, 4, -3, 1, 0, 5, 0);
    CHECK(determinant(two) == -2.0 && determinant(three) == 18.0 && determinant(four) == 30.0);
    CHECK(inverse(two) == mat2(-2, 1, 1.5, -0.5));
    NEAR(inverse(three) * (three * vec3(1, 2, 3)), vec3(1, 2, 3));
    NEAR(inverse(four) * (four * vec4(1, 2, 3, 4)), vec4(1, 2, 3, 4));
}
