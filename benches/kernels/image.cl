kernel void run(read_only image2d_t in, global float4 *out) {
    const sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    float2 centre = (float2)(get_global_id(0), get_global_id(1)) + 0.5f, step = (float2)(1.25f, 0.5f);
    float4 streak = read_imagef(in, smooth, centre - step) + read_imagef(in, smooth, centre + step);
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = streak / 2;
}
