kernel void run(global const uint *in, global float *out) {
    uint low = 1, high = 0;
    for (uint at = 0; at < 1 << 18; at++) {
        low += in[at] >> 4;
        high = rotate(high, 5u) ^ low;
    }
    *out = high >> 8;
}
