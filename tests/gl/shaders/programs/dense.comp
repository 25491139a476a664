// In the manner of TensorFlow Lite: named blocks of vec4, a workload guard, and a fully connected layer with ReLU6.
layout(local_size_x = 4, local_size_y = 1, local_size_z = 1) in;
layout(std430) buffer;
precision highp float;
layout(binding = 0) readonly buffer B0 { vec4 data[]; } input_data_0;
layout(binding = 1) readonly buffer B1 { mat4 data[]; } weights;
layout(binding = 2) writeonly buffer B2 { vec4 data[]; } output_data_0;
uniform int workload_x, src_depth;

void main() {
    ivec3 gid = ivec3(gl_GlobalInvocationID.xyz);
    if (gid.x >= workload_x) {
        return;
    }
    highp vec4 value_0 = vec4(0);
    for (int d = 0, at = gid.x * src_depth; d < src_depth; ++d, ++at) {
        value_0 += input_data_0.data[d] * weights.data[at];
    }
    output_data_0.data[gid.x] = clamp(value_0, vec4(0.0), vec4(6.0));
}
