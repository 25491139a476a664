// Moves points by one matrix of the default block and one that lies row by row in a uniform block.
layout(local_size_x = 8) in;
uniform mat4 model;
layout(std140, binding = 1, row_major) uniform Camera { mat4x3 view; bool mirrors; } camera;
layout(std430, binding = 0) buffer Points { vec4 points[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 moved = camera.view * model * points[i];
    if (camera.mirrors) points[i].zyx = moved;
    points[i].w = camera.view[i % 4u][i % 3u];
}
