// Counts bytes by their high four bits: in shared memory first, and then in the buffer.
layout(local_size_x = 32) in;
layout(std430, binding = 0) readonly buffer Input { uint words[]; };
layout(std430, binding = 1) buffer Output { uint bins[16]; };
shared uint counts[16];

void main() {
    uint own = gl_LocalInvocationID.x, all = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    if (own < 16u) counts[own] = 0u;
    barrier();
    for (uint i = gl_GlobalInvocationID.x; i < uint(words.length()); i += all)
        for (int bit = 4; bit < 32; bit += 8) atomicAdd(counts[bitfieldExtract(words[i], bit, 4)], 1u);
    barrier();
    if (own < 16u) atomicAdd(bins[own], counts[own]);
}
