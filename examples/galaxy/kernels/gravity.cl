#include "common.h"

typedef struct {
    float dt;
    float softening;
    uint n;
} Step;

// Moves each star under the pull of all the others. A group loads the others into `tile`, some at a time.
kernel GROUPED void advance(global const Star *from, global Star *to, local float4 *tile, Step step) {
    uint i = get_global_id(0), lane = get_local_id(0);
    Star star = from[min(i, step.n - 1)];
    float3 pull = 0;
    for (uint first = 0; first < step.n; first += GROUP) {
        if (first + lane < step.n)
            tile[lane] = (float4)(from[first + lane].position, from[first + lane].mass);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint other = 0; other < min(GROUP, step.n - first); other++) {
            float3 towards = tile[other].xyz - star.position;
            float nearness = rsqrt(dot(towards, towards) + step.softening * step.softening);
            pull += towards * (tile[other].w * nearness * nearness * nearness);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    star.velocity += pull * step.dt;
    star.position += star.velocity * step.dt;
    if (i < step.n)
        to[i] = star;
}
