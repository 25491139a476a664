// In the manner of MNN: four channels in a texel of a volume, fetched through a sampler, with numbered uniforms.
#define PRECISION highp
precision PRECISION float;
layout(rgba32f, binding = 0) writeonly uniform PRECISION image3D uOutput;
layout(binding = 1) uniform PRECISION sampler3D uInput;
layout(location = 2) uniform ivec2 uWindow;
layout(location = 10) uniform ivec3 uOutputSize;
layout(local_size_x = 2, local_size_y = 2, local_size_z = 4) in;

void main() {
    ivec3 pos = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(pos, uOutputSize))) return;
    ivec2 first = pos.xy * uWindow, end = min(first + uWindow, textureSize(uInput, 0).xy);
    vec4 greatest = vec4(-1e9);
    for (int y = first.y; y < end.y; ++y)
        for (int x = first.x; x < end.x; ++x) greatest = max(greatest, texelFetch(uInput, ivec3(x, y, pos.z), 0));
    imageStore(uOutput, pos, greatest);
}
