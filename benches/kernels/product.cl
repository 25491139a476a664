kernel void run(global const float *in, global float *out) {
    int column = get_global_id(0), row = get_global_id(1), side = get_global_size(0);
    global const float *right = in + side * side;
    float total = 0;
    for (int inner = 0; inner < side; inner++) total = mad(in[row * side + inner], right[inner * side + column], total);
    out[row * side + column] = total;
}
