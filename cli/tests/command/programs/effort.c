/* Makes a long launch before a fork, in the child and in the parent, and prints how each ran. With an argument, it then
 * waits for a user event that is never set. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ITEMS = 1 << 16 };
static const char *SOURCE = "kernel void k(global uint *out) {"
                            "    uint x = get_global_id(0);"
                            "    for (int i = 0; i < 2000; i++) x = x * 1664525u + i;"
                            "    out[get_global_id(0)] = x; }";

static double seconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static double seconds_of_other_threads(void) {
    /* The clocks are read at different moments, and the least of several differences is free of that. */
    double least = 1e9;
    for (int i = 0; i < 20; i++) {
        double own = seconds(CLOCK_THREAD_CPUTIME_ID), others = seconds(CLOCK_PROCESS_CPUTIME_ID) - own;
        if (others < least) least = others;
    }
    return least;
}

/* Tells whether the process has code that is in no file. */
static int has_made_code(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    int found = 0;
    while (fgets(line, sizeof line, maps)) found |= strstr(line, "r-xp") && !strpbrk(line, "/[");
    fclose(maps);
    return found;
}

static void launch(cl_command_queue queue, cl_kernel kernel, cl_mem out) {
    double before = seconds_of_other_threads();
    cl_uint last, expected = ITEMS - 1;
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){ITEMS}, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 4 * (ITEMS - 1), 4, &last, 0, NULL, NULL);
    for (int i = 0; i < 2000; i++) expected = expected * 1664525u + i;
    int is_shared = seconds_of_other_threads() - before > 2e-5;
    printf("%s %s %s\n", last == expected ? "right" : "wrong", is_shared ? "shared" : "alone",
           has_made_code() ? "compiled" : "interpreted");
    fflush(stdout);
}

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, 4 * ITEMS, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);

    launch(queue, kernel, out);
    pid_t child = fork();
    if (child) wait(NULL);
    launch(queue, kernel, out);
    if (child && argc > 1) {
        cl_event never = clCreateUserEvent(context, NULL);
        clWaitForEvents(1, &never);
    }
    return 0;
}
