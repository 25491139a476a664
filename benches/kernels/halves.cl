kernel void run(global const float4 *in, global half *out) {
    size_t at = get_global_id(0);
    vstore_half4(in[at], 2 * at, out);
    float4 rounded = vload_half4(2 * at, out);
    vstore_half4(rounded * rounded.wzyx, 2 * at + 1, out);
}
