#pragma once

// The number of work-items in each group of the kernels that use local memory.
#define GROUP 64u
#define GROUPED __attribute__((reqd_work_group_size(GROUP, 1, 1)))

typedef struct {
    float3 position;
    float3 velocity;
    float mass;
} Star;
