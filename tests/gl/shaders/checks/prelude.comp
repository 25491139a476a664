// What the other files here start with. They run twice: with `VARIES`, I, U and F hide their values from the compiler.
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Report { int passed; int failed[]; };
uniform int zero;
int failures = 0;

#ifdef VARIES
#define I(x) ((x) + zero)
#define U(x) ((x) + uint(zero))
#define F(x) ((x) + float(zero))
#else
#define I(x) (x)
#define U(x) (x)
#define F(x) (x)
#endif

void check(bool holds, int line) {
    if (holds) passed++;
    else failed[failures++] = line;
}

#define CHECK(holds) check(holds, __LINE__)
#define NEAR(x, y) check(distance(x, y) < 1e-3, __LINE__)
#line 1
