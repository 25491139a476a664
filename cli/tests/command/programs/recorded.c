/* Programs to record: `recorded smooth` lacks a barrier, `recorded tour` is correct and sends its data in many ways,
 * and `recorded crash` kills itself after a launch. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) do { if ((call) != CL_SUCCESS) { printf("line %d failed\n", __LINE__); exit(3); } } while (0)
enum { COUNT = 1024, BYTES = COUNT * sizeof(float) };

static const char *SMOOTH =
    "kernel void smooth(global const float *in, global float *out) {\n"
    "    local float tile[256];\n"
    "    size_t here = get_local_id(0), next = (here + 32) % 256;\n"
    "    tile[here] = in[get_global_id(0)];\n"
    "    out[get_global_id(0)] = (tile[here] + tile[next]) / 2;\n"
    "}\n";

static const char *TOUR =
    "kernel void scale(global const float *in, global float *out) {\n"
    "    size_t i = get_global_id(0);\n"
    "    out[i] = sin(in[i]) * FACTOR + in[i];\n"
    "}\n"
    "kernel void shade(read_only image2d_t image, sampler_t sampler, global float4 *out) {\n"
    "    int i = get_global_id(0);\n"
    "    out[i] = read_imagef(image, sampler, (int2)(i % 16, i / 16));\n"
    "}\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;
static _Alignas(4096) float input[COUNT], lent[COUNT], output[COUNT];

static cl_kernel kernel_of(const char *source, const char *name) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(clBuildProgram(program, 1, &device, "-D FACTOR=3", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status | clReleaseProgram(program));
    return kernel;
}

static void launch(cl_kernel kernel, cl_mem in, cl_mem out) {
    size_t global = COUNT, local = 256;
    CHECK(clSetKernelArg(kernel, 0, sizeof in, &in) | clSetKernelArg(kernel, 1, sizeof out, &out));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
}

static void *read_later(void *buffer) {
    cl_event done;
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, output, 0, NULL, &done));
    CHECK(clWaitForEvents(1, &done) | clReleaseEvent(done));
    return NULL;
}

static void tour(cl_mem in, cl_mem out) {
    cl_kernel scale = kernel_of(TOUR, "scale"), shade = kernel_of(TOUR, "shade");
    cl_mem over = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, lent, &status);
    launch(scale, in, over);
    float *view = clEnqueueMapBuffer(queue, over, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, &status);
    view[7] = -1;
    CHECK(clEnqueueUnmapMemObject(queue, over, view, 0, NULL, NULL));
    launch(scale, over, out);
    pthread_t reader;
    CHECK(pthread_create(&reader, NULL, read_later, out) || pthread_join(reader, NULL));

    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 16};
    cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, input, &status);
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, &status);
    CHECK(clSetKernelArg(shade, 0, sizeof image, &image) | clSetKernelArg(shade, 1, sizeof sampler, &sampler));
    CHECK(clSetKernelArg(shade, 2, sizeof out, &out));
    size_t pixels = 256, corner[] = {16, 1, 0}, region[] = {32, 4, 1};
    CHECK(clEnqueueNDRangeKernel(queue, shade, 1, NULL, &pixels, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBufferRect(queue, out, CL_TRUE, corner, corner, region, 256, 0, 64, 0, output, 0, NULL, NULL));
    CHECK(clReleaseKernel(scale) | clReleaseKernel(shade) | clReleaseSampler(sampler));
    CHECK(clReleaseMemObject(image) | clReleaseMemObject(over));
}

int main(int argc, char **argv) {
    cl_platform_id platform;
    CHECK(argc != 2 || clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    for (int i = 0; i < COUNT; i++) input[i] = i;
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, input, &status);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, &status);
    if (!strcmp(argv[1], "smooth")) {
        cl_kernel smooth = kernel_of(SMOOTH, "smooth");
        launch(smooth, in, out);
        CHECK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, BYTES, output, 0, NULL, NULL) | clReleaseKernel(smooth));
        int wrong = 0;
        for (int i = 0; i < COUNT; i++) wrong += output[i] != (i + i / 256 * 256 + (i + 32) % 256) / 2.0f;
        printf("%d of %d results are wrong\n", wrong, COUNT);
    } else {
        tour(in, out);
    }
    if (!strcmp(argv[1], "crash")) raise(SIGKILL);
    CHECK(clReleaseMemObject(in) | clReleaseMemObject(out) | clReleaseCommandQueue(queue) | clReleaseContext(context));
    return 0;
}
