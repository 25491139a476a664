kernel void run(global const uint *in, global float *out) {
    uint a = in[get_global_id(0)] >> 8 | 1, b = get_global_id(0) * 7919 + 1, rounds = 0;
    for (; b != 0; rounds++) {
        if (b % 2 == 0) {
            b /= 2;
        } else {
            uint smaller = min(a, b);
            b = max(a, b) - smaller;
            a = smaller;
        }
    }
    out[get_global_id(0)] = a + rounds;
}
