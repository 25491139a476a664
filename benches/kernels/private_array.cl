kernel void run(global const float *in, global float *out) {
    float window[9];
    for (int i = 0; i < 9; i++) {
        float next = in[get_global_id(0) + i];
        int slot = i;
        for (; slot > 0 && window[slot - 1] > next; slot--) window[slot] = window[slot - 1];
        window[slot] = next;
    }
    out[get_global_id(0)] = window[4];
}
