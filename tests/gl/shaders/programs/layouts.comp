// Writes the numbers from 1 on to the members of a block, in the order of their declaration.
layout(local_size_x = 1) in;
struct Inner { float x; vec2 y[2]; };
layout(PACKING, binding = 0) buffer Block {
    float a;
    vec3 b;
    float c;
    mat2 d;
    layout(row_major) mat3x2 e;
    Inner f[2];
    float rest[];
};
float count = 0.0;

float next() { return ++count; }
vec2 pair() { return vec2(next(), next()); }

void main() {
    a = next();
    b = vec3(pair(), next());
    c = next();
    d = mat2(pair(), pair());
    for (int column = 0; column < 3; column++) e[column] = pair();
    for (int i = 0; i < f.length(); i++) f[i] = Inner(next(), vec2[](pair(), pair()));
    for (int i = 0; i < rest.length(); i++) rest[i] = next();
}
