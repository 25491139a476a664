kernel void run(global const uchar4 *in, global float *out) {
    uchar4 pixel = in[get_global_id(0)];
    uchar4 bright = add_sat(pixel, (uchar4)(40)) >> (uchar4)(1);
    short4 edge = convert_short4(bright) - convert_short4(pixel.wzyx);
    float4 scaled = convert_float4(convert_uchar4_sat_rte(convert_float4(edge) * 1.5f));
    out[get_global_id(0)] = dot(scaled, (float4)(0.25f, 0.5f, 0.125f, 1));
}
