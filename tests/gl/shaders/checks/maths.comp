void main() {
    NEAR(vec4(sin(F(0.5)), cos(F(0.5)), tan(F(0.5)), radians(F(90.0))), vec4(0.479426, 0.877583, 0.546302, 1.570796));
    NEAR(vec4(asin(F(0.5)), acos(F(0.5)), atan(F(1.0)), atan(F(1.0), -1.0)), vec4(0.523599, 1.047198, 0.785398, 2.356194));
    NEAR(vec4(sinh(F(1.0)), cosh(F(1.0)), tanh(F(1.0)), degrees(F(1.0))), vec4(1.175201, 1.543081, 0.761594, 57.29578));
    NEAR(vec3(asinh(F(1.0)), acosh(F(2.0)), atanh(F(0.5))), vec3(0.881374, 1.316958, 0.549306));
    NEAR(vec4(exp(F(1.0)), log(F(2.0)), exp2(F(3.0)), log2(F(32.0))), vec4(2.718282, 0.693147, 8, 5));
    NEAR(vec3(pow(F(4.0), 1.5), sqrt(F(2.25)), inversesqrt(F(0.25))), vec3(8, 1.5, 2));

    vec4 x = F(vec4(-1.5, -0.25, 0, 2.5)), whole;
    CHECK(floor(x) == vec4(-2, -1, 0, 2) && ceil(x) == vec4(-1, 0, 0, 3) && trunc(x) == vec4(-1, 0, 0, 2));
    CHECK(roundEven(x) == vec4(-2, 0, 0, 2) && round(F(1.75)) == 2.0 && fract(x) == vec4(0.5, 0.75, 0, 0.5));
    CHECK(abs(F(-2.0)) == 2.0 && abs(I(-2)) == 2 && sign(x) == vec4(-1, -1, 0, 1) && sign(I(ivec2(-5, 0))) == ivec2(-1, 0));
    CHECK(mod(F(vec2(-1.5, 5)), 2.0) == vec2(0.5, 1) && modf(x, whole) == vec4(-0.5, -0.25, 0, 0.5) && whole == trunc(x));
    CHECK(min(I(-1), 1) == -1 && min(U(~0u), 1u) == 1u && max(x, 0.0).xw == vec2(0, 2.5) && clamp(I(9), 1, 5) == 5);
    CHECK(mix(F(2.0), 6.0, 0.25) == 3.0 && mix(x.xy, x.zw, bvec2(false, true)) == x.xw);
    CHECK(step(0.0, x) == vec4(0, 0, 1, 1) && smoothstep(0.0, 4.0, F(vec3(-1, 1, 9))) == vec3(0, 0.15625, 1));
    CHECK(isinf(uintBitsToFloat(U(0xff800000u))) && isnan(intBitsToFloat(I(0x7fc00000))) && !any(isnan(x)));
    int exponent;
    CHECK(frexp(F(-12.0), exponent) == -0.75 && exponent == 4 && ldexp(F(0.75), I(-2)) == 0.1875);

    vec3 p = F(vec3(1, 2, 2)), up = vec3(0, 1, 0);
    CHECK(dot(p, p) == 9.0 && cross(p, up) == vec3(-2, 0, 1) && reflect(p, up) == vec3(1, -2, 2));
    NEAR(vec3(length(p), length(F(-2.0)), distance(p, up)), vec3(3, 2, 2.449490));
    NEAR(normalize(p) * 3.0, p);
    CHECK(faceforward(up, p, up) == -up && faceforward(up, -p, up) == up);
    NEAR(refract(F(vec2(0.6, -0.8)), up.xy, 4.0 / 3.0), vec2(0.8, -0.6));
    CHECK(refract(F(vec2(0.8, -0.6)), up.xy, 2.0) == vec2(0));

    CHECK(lessThan(p.xy, vec2(2)) == bvec2(true, false) && all(lessThanEqual(p, vec3(2))));
    CHECK(greaterThan(U(uvec2(~0u, 1)), uvec2(1)) == not(greaterThanEqual(I(ivec2(-1, 1)), ivec2(1))));
    CHECK(equal(p, p.zyx) == bvec3(false, true, false) && any(notEqual(p, p.zyx)) && !all(notEqual(p, p.zyx)));
}
