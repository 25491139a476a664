struct hidden;

kernel void values(global float *out, char a, ulong b, float3 c, int4 d) {
    out[0] = a, out[1] = b, out[2] = c.z, out[3] = d.w;
}

kernel void add_bias(global float *x, constant float *bias) {
    x[get_global_id(0)] += bias ? *bias : 100;
}

kernel void reverse(global float3 *x, local float3 *tile) {
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void first_byte(global const void *from, global struct hidden *to, local void *scratch) {
    *(local uchar *)scratch = *(global const uchar *)from;
    *(global uchar *)to = *(local uchar *)scratch;
}

kernel void rows(global const int (*rows)[3], global int *sums) {
    size_t i = get_global_id(0);
    sums[i] = rows[i][0] + rows[i][1] + rows[i][2];
}

kernel void sample(read_only image2d_t image, sampler_t sampler, global half *reds) {
    size_t x = get_global_id(0), y = get_global_id(1);
    vstore_half(read_imagef(image, sampler, (int2)(x, y)).x, y * get_global_size(0) + x, reds);
}

// PoCL renames whatever has the name of a builtin.
typedef struct { int length, mix; } Segment;
kernel void step(global int *dot, Segment segment) { *dot = segment.length + segment.mix; }
