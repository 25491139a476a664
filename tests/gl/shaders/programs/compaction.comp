// Gathers the positive values in any order, and counts the others down.
layout(local_size_x = 16) in;
layout(std430, binding = 0) readonly buffer Input { int values[]; };
layout(std430, binding = 1) writeonly buffer Output { int kept[]; };
layout(binding = 0, offset = 4) uniform atomic_uint count;
layout(binding = 0) uniform atomic_uint remaining[2];

void main() {
    int value = values[gl_GlobalInvocationID.x];
    if (value > 0) kept[atomicCounterIncrement(count)] = value;
    else atomicCounterDecrement(remaining[value & 1]);
}
