// A bitonic sort in place, ordered by barriers on the buffer.
layout(local_size_x = 64) in;
layout(std430, binding = 0) coherent buffer Data { int values[64]; };

void order(inout int low, inout int high) {
    if (low <= high) return;
    int kept = low;
    low = high;
    high = kept;
}

void main() {
    uint own = gl_LocalInvocationIndex;
    for (uint run = 2u; run <= 64u; run *= 2u)
        for (uint reach = run / 2u; reach != 0u; reach /= 2u) {
            uint other = own ^ reach;
            bool rising = (own & run) == 0u;
            if (other > own) order(values[rising ? own : other], values[rising ? other : own]);
            memoryBarrierBuffer();
            barrier();
        }
}
