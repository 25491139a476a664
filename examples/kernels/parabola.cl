kernel void parabola(global float2 *vertices) {
    float x = get_global_id(0);
    vertices[get_global_id(0)] = (float2)(x, x * x);
}
