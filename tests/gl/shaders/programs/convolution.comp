// A 3x3 filter. imageLoad gives the zeros around the image, and imageStore drops what falls outside.
layout(local_size_x = 4, local_size_y = 4) in;
layout(r32f, binding = 0) readonly uniform highp image2D source;
layout(rgba32f, binding = 1) writeonly uniform highp image2D target;
uniform float weights[9];

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    float sum = 0.0;
    for (int i = 0; i < weights.length(); i++) sum += weights[i] * imageLoad(source, at + ivec2(i % 3, i / 3) - 1).r;
    imageStore(target, at, vec4(sum, imageSize(source), 1));
}
