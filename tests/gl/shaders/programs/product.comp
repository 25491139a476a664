// C = A B by tiles in shared memory. The sizes need not be multiples of the tile.
#define TILE 8
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(std430, binding = 0) readonly buffer Left { float a[]; };
layout(std430, binding = 1) readonly buffer Right { float b[]; };
layout(std430, binding = 2) writeonly buffer Product { float c[]; };
uniform ivec3 size; // Rows, columns, and the inner size.
shared float left[TILE][TILE], right[TILE][TILE];

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID), within = ivec2(gl_LocalInvocationID);
    float sum = 0.0;
    for (int first = 0; first < size.z; first += TILE) {
        ivec2 k = first + within;
        left[within.y][within.x] = at.y < size.x && k.x < size.z ? a[at.y * size.z + k.x] : 0.0;
        right[within.y][within.x] = at.x < size.y && k.y < size.z ? b[k.y * size.y + at.x] : 0.0;
        barrier();
        for (int i = 0; i < TILE; ++i) sum += left[within.y][i] * right[i][within.x];
        barrier();
    }
    if (all(lessThan(at, size.yx))) c[at.y * size.y + at.x] = sum;
}
