// Names that mean something else in Rust, or in the generated module.
typedef struct { int self; int in; int _padding0; char None; } Kernels;
typedef struct { int other; } Option;
typedef uint u32;
enum mode { Some, build, other, f };
constant int size = 3, context = 4, SOURCE = 5;

kernel void move(global int *in, enum mode mode, int size, int queue, int range, int self, Kernels gen, int a$b) {
    *in = mode + size + queue + range + self + gen.self + gen.in + gen._padding0 + gen.None + a$b;
}
kernel void clone(global u32 *None) { *None = size; }
kernel void Move(global Option *program) { program->other = context; }

#pragma clang diagnostic ignored "-Wvisibility"
kernel void inner(global struct Inner { int a; } *p) { p->a = 1; }

// These hide a type and a member from whatever follows the source.
#define Option 6
#define other 7
