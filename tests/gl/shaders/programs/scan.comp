// Running sums within one group, between two halves of shared memory.
layout(local_size_x = 128) in;
layout(std430, binding = 0) buffer Data { int values[]; };
shared int sums[2][128];

void main() {
    int own = int(gl_LocalInvocationID.x), side = 0, reach = 1;
    sums[0][own] = values[own];
    do {
        barrier();
        sums[1 - side][own] = sums[side][own] + (own >= reach ? sums[side][own - reach] : 0);
        side ^= 1;
    } while ((reach <<= 1) < 128);
    values[own] = sums[side][own];
}
