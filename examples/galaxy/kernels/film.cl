// Draws the stars without atomics: they are sorted by their pixel, and each pixel sums its own run of them.
#include "common.h"
#include "sort.cl"

typedef enum { FROM_ABOVE, FROM_THE_SIDE } View;

typedef struct {
    float3 centre;
    // How many pixels one unit of distance takes.
    float zoom;
    View view;
    uint width, height;
} Camera;

// Pairs each star with its pixel. One that is out of sight gets the pixel after the last.
kernel void locate(global const Star *stars, Camera camera, global Pair *pairs) {
    uint i = get_global_id(0);
    float3 offset = stars[i].position - camera.centre;
    float2 size = (float2)(camera.width, camera.height);
    float2 at = (camera.view == FROM_ABOVE ? offset.xy : offset.xz) * camera.zoom + size / 2;
    bool is_seen = all(at >= 0 & at < size);
    pairs[i] = (Pair){is_seen ? (uint)at.y * camera.width + (uint)at.x : camera.width * camera.height, i};
}

kernel void expose(global const Pair *sorted, uint n, global const half *brightness, write_only image2d_t frame) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    uint pixel = at.y * get_image_width(frame) + at.x, low = 0, high = n;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        if (sorted[middle].key < pixel)
            low = middle + 1;
        else
            high = middle;
    }
    float light = 0;
    for (; low < n && sorted[low].key == pixel; low++)
        light += vload_half(sorted[low].value, brightness);
    write_imagef(frame, at, (float4)(light, light, light, 1));
}
