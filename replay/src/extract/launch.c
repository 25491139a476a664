/* One launch of an OpenCL kernel, which `clrig extract` cut out of a recording.
 *
 *     cc launch.c -lOpenCL -lm -o launch && ./launch
 *
 * It runs on the device that has the recorded name, or else on the first. It exits with 1 if a result differs from the
 * one that clrig's simulator gave, and with 2 if a call fails. */
#define CL_TARGET_OPENCL_VERSION 220
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each string is followed by its length, which is 0 if it is text. */
struct Launch {
    const char *device; size_t device_size;
    const char *kernel; size_t kernel_size;
    int is_linked;
    const char *options; size_t options_size;
    cl_uint dimensions;
    size_t offset[3], global[3], local[3];
};
struct Unit { int is_il; const char *options; size_t options_size; const char *text; size_t size; };
struct Constant { size_t unit; cl_uint id; const char *bytes; size_t size; };
/* A buffer, or an image if it has a shape: its type, width, height, depth and array size. A result consists of floating
 * numbers of `float_size` bytes, or else of bytes that may be off by `slack`. */
struct Memory { size_t size, float_size; int slack; cl_image_format format; size_t shape[5], region[3]; };
enum Kind { VALUE, LOCAL, NOTHING, WHOLE, PART, SAMPLER };
struct Argument { const char *name; size_t name_size; enum Kind kind; size_t numbers[3]; const char *bytes; size_t size; };
/* Some bytes of a buffer, or all of an image. */
struct Run { size_t memory, offset; const char *bytes; size_t size; };

/* TABLES */

#define COUNT(table) (sizeof table / sizeof *table - 1)
#define CHECK(call) check(call, #call)
#define MAKE(call) (made = call, check(status, #call), made)

static cl_int status;
static void *made;

static void check(cl_int code, const char *call) {
    if (code != CL_SUCCESS) fprintf(stderr, "error %d from %s\n", code, call), exit(2);
}

static cl_device_id find_device(void) {
    cl_platform_id platforms[16];
    cl_device_id devices[16], found = NULL;
    cl_uint platform_count, device_count;
    char name[256], found_name[256] = "";
    CHECK(clGetPlatformIDs(16, platforms, &platform_count));
    for (cl_uint p = 0; p < platform_count && p < 16; p++) {
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 16, devices, &device_count) != CL_SUCCESS) continue;
        for (cl_uint d = 0; d < device_count && d < 16; d++) {
            CHECK(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL));
            if (!found || !strcmp(name, LAUNCH->device)) found = devices[d], strcpy(found_name, name);
        }
    }
    if (!found) CHECK(CL_DEVICE_NOT_FOUND);
    printf("running %s on %s\n", LAUNCH->kernel, found_name);
    return found;
}

static cl_program build(cl_context context, cl_device_id device) {
    cl_program parts[COUNT(UNITS)];
    for (size_t u = 0; u < COUNT(UNITS); u++) {
        const char *text = UNITS[u].text;
        parts[u] = UNITS[u].is_il ? MAKE(clCreateProgramWithIL(context, text, UNITS[u].size, &status))
                                  : MAKE(clCreateProgramWithSource(context, 1, &text, &UNITS[u].size, &status));
        for (const struct Constant *it = CONSTANTS; it->bytes; it++)
            if (it->unit == u) CHECK(clSetProgramSpecializationConstant(parts[u], it->id, it->size, it->bytes));
        status = LAUNCH->is_linked ? clCompileProgram(parts[u], 1, &device, UNITS[u].options, 0, NULL, NULL, NULL, NULL)
                                   : clBuildProgram(parts[u], 1, &device, UNITS[u].options, NULL, NULL);
        if (status != CL_SUCCESS) {
            static char log[1 << 20];
            clGetProgramBuildInfo(parts[u], device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
            fprintf(stderr, "the build fails with error %d:\n%s\n", status, log), exit(2);
        }
    }
    if (!LAUNCH->is_linked) return parts[0];
    cl_program linked = MAKE(clLinkProgram(context, 1, &device, LAUNCH->options, COUNT(UNITS), parts, NULL, NULL, &status));
    for (size_t u = 0; u < COUNT(UNITS); u++) CHECK(clReleaseProgram(parts[u]));
    return linked;
}

static cl_mem create(cl_context context, const struct Memory *it) {
    cl_image_desc shape = {.image_type = it->shape[0], .image_width = it->shape[1], .image_height = it->shape[2],
                           .image_depth = it->shape[3], .image_array_size = it->shape[4]};
    cl_mem buffer = NULL;
    if (!shape.image_type || shape.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        buffer = MAKE(clCreateBuffer(context, CL_MEM_READ_WRITE, it->size, NULL, &status));
    if (!shape.image_type) return buffer;
    shape.buffer = buffer;
    cl_mem image = MAKE(clCreateImage(context, CL_MEM_READ_WRITE, &it->format, &shape, NULL, &status));
    if (buffer) CHECK(clReleaseMemObject(buffer));
    return image;
}

static double number(const char *bytes, size_t float_size) {
    cl_ushort h;
    float f;
    double d;
    if (float_size == 8) return memcpy(&d, bytes, 8), d;
    if (float_size == 4) return memcpy(&f, bytes, 4), f;
    if (float_size == 0) return (unsigned char)*bytes;
    memcpy(&h, bytes, 2);
    int exponent = h >> 10 & 31, fraction = h & 1023;
    d = exponent == 31 ? (fraction ? NAN : INFINITY) : ldexp(fraction + (exponent ? 1024 : 0), (exponent ? exponent : 1) - 25);
    return h >> 15 ? -d : d;
}

/* Counts the numbers that differ. Floating ones may differ by a share of their own size, or of the mean size. */
static size_t compare(const struct Run *expected, const char *found) {
    const struct Memory *memory = &MEMORIES[expected->memory];
    size_t size = memory->float_size, step = size ? size : 1, wrong = 0;
    double share = size == 2 ? 4e-3 : size == 4 ? 1e-5 : 1e-12, mean = 0;
    for (size_t at = 0; at + step <= expected->size; at += step)
        if (isfinite(number(expected->bytes + at, size))) mean += fabs(number(expected->bytes + at, size)) * step / expected->size;
    for (size_t at = 0; at + step <= expected->size; at += step) {
        double ours = number(found + at, size), theirs = number(expected->bytes + at, size);
        double allowed = !size ? memory->slack : isfinite(theirs) ? share * fmax(fabs(theirs), mean) : 0;
        if (ours == theirs || (isnan(ours) && isnan(theirs)) || fabs(ours - theirs) <= allowed) continue;
        if (wrong++ < 10)
            printf("memory %zu, byte %zu: found %.9g, expected %.9g\n", expected->memory, expected->offset + at, ours, theirs);
    }
    return wrong;
}

int main(void) {
    const size_t origin[3] = {0};
    cl_device_id device = find_device();
    cl_context context = MAKE(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    cl_command_queue queue = MAKE(clCreateCommandQueue(context, device, 0, &status));
    cl_program program = build(context, device);
    cl_kernel kernel = MAKE(clCreateKernel(program, LAUNCH->kernel, &status));
    cl_mem memories[COUNT(MEMORIES) + 1];
    void *extras[COUNT(ARGUMENTS) + 1] = {0};

    for (size_t m = 0; MEMORIES[m].size; m++) memories[m] = create(context, &MEMORIES[m]);
    for (const struct Run *it = INPUTS; it->bytes; it++) {
        const size_t *region = MEMORIES[it->memory].region;
        CHECK(*region ? clEnqueueWriteImage(queue, memories[it->memory], CL_TRUE, origin, region, 0, 0, it->bytes, 0, NULL, NULL)
                      : clEnqueueWriteBuffer(queue, memories[it->memory], CL_TRUE, it->offset, it->size, it->bytes, 0, NULL, NULL));
    }
    for (cl_uint a = 0; ARGUMENTS[a].name; a++) {
        const struct Argument *it = &ARGUMENTS[a];
        const size_t *numbers = it->numbers;
        if (it->kind == PART)
            extras[a] = MAKE(clCreateSubBuffer(memories[*numbers], 0, CL_BUFFER_CREATE_TYPE_REGION, numbers + 1, &status));
        if (it->kind == SAMPLER) extras[a] = MAKE(clCreateSampler(context, numbers[0], numbers[1], numbers[2], &status));
        CHECK(it->kind == VALUE   ? clSetKernelArg(kernel, a, it->size, it->bytes)
              : it->kind == LOCAL ? clSetKernelArg(kernel, a, *numbers, NULL)
              : it->kind == WHOLE ? clSetKernelArg(kernel, a, sizeof(cl_mem), &memories[*numbers])
                                  : clSetKernelArg(kernel, a, sizeof(void *), &extras[a]));
    }
    CHECK(clEnqueueNDRangeKernel(queue, kernel, LAUNCH->dimensions, LAUNCH->offset, LAUNCH->global, LAUNCH->local, 0, NULL, NULL));
    CHECK(clFinish(queue));

    size_t wrong = 0, compared = 0;
    for (size_t m = 0; MEMORIES[m].size; m++) {
        const size_t *region = MEMORIES[m].region;
        char *found = malloc(MEMORIES[m].size);
        CHECK(*region ? clEnqueueReadImage(queue, memories[m], CL_TRUE, origin, region, 0, 0, found, 0, NULL, NULL)
                      : clEnqueueReadBuffer(queue, memories[m], CL_TRUE, 0, MEMORIES[m].size, found, 0, NULL, NULL));
        for (const struct Run *it = OUTPUTS; it->bytes; it++)
            if (it->memory == m) wrong += compare(it, found + it->offset), compared += it->size;
        free(found);
    }
    printf("%zu values differ in %zu bytes\n", wrong, compared);

    for (size_t a = 0; ARGUMENTS[a].name; a++)
        if (extras[a]) CHECK(ARGUMENTS[a].kind == PART ? clReleaseMemObject(extras[a]) : clReleaseSampler(extras[a]));
    for (size_t m = 0; MEMORIES[m].size; m++) CHECK(clReleaseMemObject(memories[m]));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
    return wrong > 0;
}
