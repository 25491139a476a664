// Samples a texture, and gathers from it, along a line that leaves it on both sides.
layout(local_size_x = 16) in;
layout(binding = 0) uniform highp sampler2D source;
layout(std430, binding = 0) writeonly buffer Output { vec4 results[][2]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    vec2 texels = vec2(float(i) - 5.25, 0.75), point = texels / vec2(textureSize(source, 0));
    results[i][0] = vec4(texture(source, point).r, textureLod(source, point, 1.0).r,
                         textureProj(source, vec3(point * 2.0, 2.0)).r, textureOffset(source, point, ivec2(1, 0)).r);
    results[i][1] = textureGather(source, point);
}
