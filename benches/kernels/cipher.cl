kernel void run(global const uint *in, global float *out) {
    local uint boxes[16][256];
    local uint *box = boxes[get_local_id(0)];
    for (uint entry = 0; entry < 256; entry++) box[entry] = in[get_global_id(0) * 256 + entry] * 0x2c1b3c6du;
    uint left = get_global_id(0), right = 0;
    for (uint round = 0; round < 16384; round++) {
        uint mixed = right ^ (box[left & 255] + box[left >> 8 & 255] ^ box[left >> 24]) + round;
        right = left;
        left = mixed;
        if ((round & 15) == 0) box[round >> 4 & 255] = right;
    }
    out[get_global_id(0)] = left >> 8;
}
