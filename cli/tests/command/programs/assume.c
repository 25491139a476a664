/* Runs the kernel `k(global int *p)` of SOURCE as OpenCL C 2.0, on a buffer of 64 zeros, and prints the first of them.
 * It exits with 1 if that is not EXPECTED, and with 2 if a call fails. A LOCAL of 0 leaves the size to the driver.
 *
 *   assume SOURCE GLOBAL LOCAL [EXPECTED]
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    int data[64] = {0};
    if (clGetPlatformIDs(1, &platform, NULL)) return 2;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&argv[1], NULL, NULL);
    if (clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL)) return 2;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    size_t global = atoi(argv[2]), local = atoi(argv[3]);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, NULL)) return 2;
    if (clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL)) return 2;
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    printf("the result is %d\n", data[0]);
    return argc > 4 && data[0] != atoi(argv[4]);
}
