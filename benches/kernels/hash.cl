uint stir(uint word) {
    word = (word ^ word >> 15) * 0x2c1b3c6du;
    return rotate(word, 11u) ^ word >> 12;
}

kernel void run(global const uint *in, global float *out) {
    uint word = in[get_global_id(0)];
    ulong wide = word;
    for (uint round = 0; round < 32; round++) {
        word = stir(word + round);
        wide = wide * 0x9e3779b97f4a7c15ul + word;
    }
    out[get_global_id(0)] = (wide >> 48) + word % 1000;
}
