struct Inner { ivec2 v; bool flag; };
struct Outer { Inner inner[2]; mat2 m; };
const int PRIMES[] = int[](2, 3, 5, 7);
int calls = 10;

int late(int);
bool counted(bool value) { calls++; return value; }
int kind(int x) { return 1; }
int kind(uint x) { return 2; }
int kind(vec2 x) { return 3; }
void split(int x, out int tens, inout int ones) { tens = x / 10; ones += x % 10; x = 0; }
int[3] reversed(int a[3]) { int first = a[0]; a[0] = a[2]; a[2] = first; return a; }
void bump(inout Outer o, int i) { o.inner[i].v.y++; }

int classify(int x) {
    int sum = 0;
    switch (x) {
    case -1: return -1;
    case 0: int shared_by_cases; sum += 1;
    default: sum += 10;
    case 2: shared_by_cases = 100; sum += shared_by_cases; break;
    case 3: for (;;) break; sum = 3;
    }
    return sum;
}

void main() {
    CHECK(I(7) / 2 == 3 && I(7) % 4 == 3 && I(-8) >> 1 == -4 && U(0x80000000u) >> 31 == 1u && U(0u) - 1u == 0xffffffffu);
    CHECK(I(0x7fffffff) + 1 == -0x7fffffff - 1 && (I(6) & 3 | 8 ^ 1) == 11 && ~I(0) == -1 && 1 + I(2) * 3 << 1 == 14);
    CHECK(int(F(-2.7)) == -2 && uint(F(3e9)) == 3000000000u && float(U(0xffffff00u)) == 4294967040.0 && uint(I(-1)) == ~0u);
    CHECK(bool(F(0.5)) && !bool(I(0)) && float(I(1) > 0) == 1.0 && (I(1) == 1 ^^ I(1) == 2));

    CHECK(!(I(0) == 1 && counted(true)) && (I(1) == 1 || counted(true)) && (I(1) == 1 ? true : counted(true)));
    CHECK(calls == 10 && counted(true) && calls == 11);
    CHECK(kind(I(0)) == 1 && kind(U(0u)) == 2 && kind(vec2(0)) == 3 && late(I(4)) == 16);

    int x = I(42), tens, ones = 1;
    split(x, tens, ones);
    CHECK(ivec3(x, tens, ones) == ivec3(42, 4, 3));
    int before = x++, after = --x;
    CHECK(before == 42 && after == 42 && (x += 8, x /= 5) == 10);
    CHECK(late(x++) == 100 && x == 11);

    vec4 v = vec4(F(1.0), 2, 3, 4);
    v.xy = v.yx;
    v.wz.x += 10.0;
    CHECK(v == vec4(2, 1, 3, 14) && v.zzx == vec3(3, 3, 2) && v != vec4(2, 1, 3, 15));
    v[I(2)] = v.wzyx[I(3)];
    CHECK(v.b == 2.0 && vec3(v) == vec3(2, 1, 2) && 12.0 / v.st - 1.0 == vec2(5, 11));

    int a[3] = int[](I(1), 2, 3), b[3] = reversed(a);
    CHECK(a == int[](1, 2, 3) && b == int[](3, 2, 1) && a != b && reversed(a)[I(0)] == 3 && PRIMES[I(3)] == 7);
    int grid[2][3] = int[][](a, b);
    grid[I(1)][I(2)] *= 9;
    grid[I(0)] = grid[1];
    CHECK(grid[0][2] == 9 && grid.length() == 2 && grid[0].length() == 3);

    Outer o = Outer(Inner[](Inner(ivec2(1, 2), true), Inner(ivec2(3, I(4)), false)), mat2(1)), copy = o;
    bump(o, I(1));
    CHECK(o.inner[1].v == ivec2(3, 5) && o != copy && o.inner[0] == copy.inner[0] && !o.inner[I(1)].flag);

    CHECK(classify(I(-1)) == -1 && classify(I(0)) == 111 && classify(I(9)) == 110 && classify(I(2)) == 100);
    CHECK(classify(I(3)) == 3);
    int sum = 0;
    for (int i = 0; i < I(10); i++) {
        switch (i) { case 2: continue; case 3: break; default: sum += 100; }
        if (i == 4) break;
        sum += i;
    }
    while (bool more = sum < 310) sum += 4;
    do { if (sum++ < 315) continue; break; } while (true);
    CHECK(sum == 316);
}

int late(int x) { return x * x; }
