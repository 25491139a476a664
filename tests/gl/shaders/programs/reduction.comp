// The sum, the least and the greatest of each group's values.
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer Input { int values[]; };
layout(std430, binding = 1) writeonly buffer Output { ivec4 summaries[]; };
struct Summary { int sum, least, greatest; };
shared Summary partial[gl_WorkGroupSize.x];

Summary merge(Summary a, Summary b) {
    return Summary(a.sum + b.sum, min(a.least, b.least), max(a.greatest, b.greatest));
}

void main() {
    uint own = gl_LocalInvocationIndex;
    int index = int(gl_GlobalInvocationID.x);
    partial[own] = Summary(0, 0x7fffffff, -0x7fffffff);
    if (index < values.length()) partial[own] = Summary(values[index], values[index], values[index]);
    for (uint reach = gl_WorkGroupSize.x / 2u; reach > 0u; reach >>= 1) {
        memoryBarrierShared();
        barrier();
        if (own < reach) partial[own] = merge(partial[own], partial[own + reach]);
    }
    if (own == 0u) summaries[gl_WorkGroupID.x] = ivec4(partial[0].sum, partial[0].least, partial[0].greatest, 0);
}
