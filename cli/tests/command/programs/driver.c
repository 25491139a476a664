/* A driver with one platform that, while it loads, calls whichever OpenCL library came first in the process. */
#include <string.h>

int clFlush(void *queue);

__attribute__((constructor)) static void start(void) { clFlush(0); }

int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count) {
    if (room) *platforms = platforms;
    return *count = 1, 0;
}

int clGetPlatformInfo(void *platform, unsigned name, size_t room, char *value, size_t *size) {
    return strcpy(value, "small"), 0;
}

void clGetDeviceIDs(void) {}
void clCreateContext(void) {}
