#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define TILE 16
#define AREA (TILE * TILE)
#define BIG 0xffffffffffUL
#define NEGATIVE (-3)
#define GAIN 0.1f
#define ENDLESS INFINITY
#define AXIS ((float3)(1, 2, 3))
#define BODY_SIZE sizeof(Body)
#define LETTER 'a'
#define TWICE(x) (2 * (x))
#define ID get_global_id(0)
#define NOTHING
#define KEYWORDS static inline
#define BROKEN 1 +
#define GONE 1
#undef GONE

typedef enum { FAST, EXACT = 5, ALSO_EXACT = 5 } Mode;
enum sign { MINUS = -1, PLUS = 1 };
enum { LOOSE = 7 };
typedef double real;

typedef struct { float3 position; float mass; float3 velocity; uchar flags; } Body;
typedef struct point { short x; long y; } point;
typedef union { float real; uint bits; struct { ushort low, high; }; uchar bytes[6]; } Word;
typedef struct __attribute__((packed)) { uchar tag; uint value; Body body; } Packed;
typedef struct __attribute__((aligned(64))) { int counts[3][2]; } Wide;

typedef struct {
    char first;
    Mode mode;
    enum sign signs[2];
    point points[2];
    float3 corners[2];
    struct { char depth; real weight; } inner;
    struct { ushort across, down; };
    union { int whole; float part; };
    Word word;
    Packed packed;
    Wide wide;
    char type;
} Everything;

constant float WEIGHTS[4] = {0.5f, 0.25f};
constant point ORIGIN = {-1, 1L << 40};
constant Mode DEFAULT_MODE = EXACT;
constant sampler_t NEAREST = CLK_FILTER_NEAREST;

#define AT(type, member) (ulong)((global char *)&((global type *)out)->member - (global char *)out)

kernel void measure(global ulong *out) {
    ulong facts[] = {
        sizeof(Body), AT(Body, mass), AT(Body, velocity), AT(Body, flags), sizeof(point), sizeof(Word), sizeof(Packed),
        sizeof(Wide), sizeof(Everything), AT(Everything, corners), AT(Everything, down), AT(Everything, packed),
        AT(Everything, wide), AT(Everything, type),
    };
    for (int i = 0; i < sizeof facts / sizeof *facts; i++)
        out[i] = facts[i];
}

kernel void advance(global const Everything *before, global Everything *after) {
    *after = *before;
    after->first += 1;
    after->mode = before->mode == FAST ? EXACT : 9;
    after->signs[1] = MINUS;
    after->points[1].y += before->points[0].x;
    after->corners[1].z += 1;
    after->inner.weight *= 2;
    after->down += before->across;
    after->part = before->whole;
    after->word.high += 1;
    after->packed.value += before->packed.tag;
    after->wide.counts[2][1] += 1;
    after->type += 1;
}

kernel void fresh(global Body *bodies, Body model) {
    bodies[ID].position = model.position;
    bodies[ID].mass = ID;
    bodies[ID].velocity = -model.velocity;
    bodies[ID].flags = model.flags;
}
