// In the manner of Arm's Compute Library: strides in bytes from `shader_params`, macros for tensors, pairs of halves.
precision mediump float;
layout(local_size_x = 2, local_size_y = 1, local_size_z = 1) in;
struct Strides { uint x, y, first, padding; };
struct Cursor { int bytes; int shift; };
#define TENSOR(slot, Block, name, access) layout(std430, binding = slot) access buffer Block { uint name[]; }
#define ITEM(name, cursor) name[cursor.bytes >> cursor.shift]

layout(std140, binding = 0) uniform shader_params { Strides from; Strides to; float slope; };
TENSOR(1, Source, source, restrict readonly);
TENSOR(2, Target, target, writeonly);

Cursor cursor(Strides strides) {
    return Cursor(int(strides.first + gl_GlobalInvocationID.x * strides.x + gl_GlobalInvocationID.y * strides.y), 2);
}

void main(void) {
    Cursor reading = cursor(from), writing = cursor(to);
    highp vec2 pair = unpackHalf2x16(ITEM(source, reading));
    ITEM(target, writing) = packHalf2x16(mix(pair * slope, pair, greaterThan(pair, vec2(0.f))));
}
