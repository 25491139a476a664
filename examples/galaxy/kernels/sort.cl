// The passes of a stable radix sort. Each counts one digit in every group, scans the counts, and moves the pairs.
#pragma once
#include "common.h"

#define DIGIT_BITS 4u
#define DIGITS (1u << DIGIT_BITS)

typedef struct {
    uint key;
    uint value;
} Pair;

// A work-item past the end gets a digit that no key has.
static uint own_digit(global const Pair *pairs, uint n, uint shift) {
    return get_global_id(0) < n ? pairs[get_global_id(0)].key >> shift & (DIGITS - 1) : DIGITS;
}

// The counts are ordered by digit and then by group, so that their running sum says where each group's pairs go.
static size_t slot(uint digit) {
    return digit * get_num_groups(0) + get_group_id(0);
}

kernel GROUPED void count_digits(global const Pair *pairs, uint n, uint shift, global uint *counts) {
    local uint seen[DIGITS + 1];
    uint lane = get_local_id(0);
    if (lane <= DIGITS)
        seen[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&seen[own_digit(pairs, n, shift)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < DIGITS)
        counts[slot(lane)] = seen[lane];
}

// Replaces each value with the sum of those before it in its group. `totals` may be null.
kernel GROUPED void scan_groups(global uint *values, uint n, global uint *totals) {
    local uint sums[GROUP];
    uint i = get_global_id(0), lane = get_local_id(0), own = i < n ? values[i] : 0, sum = own;
    for (uint reach = 1; reach < GROUP; reach *= 2) {
        sums[lane] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += lane >= reach ? sums[lane - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        values[i] = sum - own;
    if (totals && lane == GROUP - 1)
        totals[get_group_id(0)] = sum;
}

kernel void add_totals(global uint *values, global const uint *totals) {
    values[get_global_id(0)] += totals[get_global_id(0) / GROUP];
}

kernel GROUPED void scatter(global const Pair *from, uint n, uint shift, global const uint *starts, global Pair *to) {
    local uchar digits[GROUP];
    uint lane = get_local_id(0), digit = own_digit(from, n, shift), rank = 0;
    digits[lane] = digit;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint earlier = 0; earlier < lane; earlier++)
        rank += digits[earlier] == digit;
    if (digit < DIGITS)
        to[starts[slot(digit)] + rank] = from[get_global_id(0)];
}
