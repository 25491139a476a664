#define TILE 16

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void run(global const float *in, global float *out) {
    local float left[TILE * TILE], right[TILE * TILE];
    uint across = get_local_id(0), down = get_local_id(1), side = get_global_size(0);
    global const float *row = in + get_global_id(1) * side, *column = in + side * side + get_global_id(0);
    float total = 0;
    for (uint start = 0; start < side; start += TILE) {
        barrier(CLK_LOCAL_MEM_FENCE);
        left[down * TILE + across] = row[start + across];
        right[down * TILE + across] = column[(start + down) * side];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint inner = 0; inner < TILE; inner++) total += left[down * TILE + inner] * right[inner * TILE + across];
    }
    out[get_global_id(1) * side + get_global_id(0)] = total;
}
