/* Links against OpenCL 3.1's new function, with no OpenCL headers, and prints the local size that it suggests. */
#include <stdio.h>

void *clCreateContextFromType(void *properties, unsigned long long type, void *notify, void *data, int *status);
int clGetContextInfo(void *context, unsigned name, size_t room, void *value, size_t *size);
void *clCreateCommandQueue(void *context, void *device, unsigned long long properties, int *status);
void *clCreateProgramWithSource(void *context, unsigned count, const char **strings, size_t *lengths, int *status);
int clBuildProgram(void *program, unsigned count, void *devices, const char *options, void *notify, void *data);
void *clCreateKernel(void *program, const char *name, int *status);
int clGetKernelSuggestedLocalWorkSize(void *queue, void *kernel, unsigned, size_t *, size_t *global, size_t *local);

enum { DEVICE_TYPE_GPU = 4, CONTEXT_DEVICES = 0x1081 };

int main(void) {
    const char *source = "kernel __attribute__((reqd_work_group_size(12, 1, 1))) void k() {}";
    void *context = clCreateContextFromType(NULL, DEVICE_TYPE_GPU, NULL, NULL, NULL), *device;
    clGetContextInfo(context, CONTEXT_DEVICES, sizeof device, &device, NULL);
    void *queue = clCreateCommandQueue(context, device, 0, NULL);
    void *program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    size_t global = 48, local = 0;
    int status = clGetKernelSuggestedLocalWorkSize(queue, clCreateKernel(program, "k", NULL), 1, NULL, &global, &local);
    printf("status %d, size %zu\n", status, local);
    return 0;
}
