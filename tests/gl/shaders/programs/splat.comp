// Counts invocations in the pixels of an image. Those that miss it change nothing.
#extension GL_OES_shader_image_atomic : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(r32ui, binding = 0) coherent uniform highp uimage2D counts;
layout(rgba8, binding = 1) writeonly uniform lowp image2D colors;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy) / 2 - ivec2(1, 0);
    imageAtomicAdd(counts, at, uint(1 + at.x + 10 * at.y));
    imageStore(colors, ivec2(gl_GlobalInvocationID.xy), vec4(-1.0, 0.2, 2.0, float(gl_GlobalInvocationID.x)));
}
