typedef enum { ADD = 3, SCALE = 8 } Operation;
typedef struct { float3 by; Operation operation; } Change;

kernel void gemv(global const int *matrix, global const int *x, global int *y, uint rows, uint columns) {
    size_t row = get_global_id(0);
    if (row >= rows)
        return;
    y[row] = 0;
    for (uint column = 0; column < columns; column++)
        y[row] += matrix[row * columns + column] * x[column];
}

kernel void gather(global const float *from, global const uint *indices, global float *to) {
    to[get_global_id(0)] = from[indices[get_global_id(0)]];
}

kernel void change(global float3 *points, global const Change *changes, float3 origin, local float3 *tile) {
    size_t i = get_global_id(0);
    tile[get_local_id(0)] = points[i] - origin;
    points[i] = changes[i].operation == ADD ? tile[get_local_id(0)] + changes[i].by : tile[get_local_id(0)];
}

kernel void copy_image(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, sampler, at));
}

// The guard is wrong for a length that the work-groups do not divide.
kernel void off_by_one(global int *x, uint len) {
    if (get_global_id(0) <= len)
        x[get_global_id(0)] = 0;
}

// One value is too large for the table.
kernel void look_up(global int *x) {
    int table[100];
    for (int i = 0; i < 100; i++)
        table[i] = i;
    x[get_global_id(0)] = table[abs(x[get_global_id(0)])];
}

kernel void negate(global int *x) { x[get_global_id(0)] = -x[get_global_id(0)]; }

typedef struct { bool is_odd; } Parity;
kernel void choose(global const Parity *parities, global int *x, int unused) {
    int values[] = {10, 20};
    x[get_global_id(0)] = values[parities[get_global_id(0)].is_odd];
}
