/* Links against the drop-in, with no OpenCL headers, and prints what it finds. */
#include <clrig_drop_in.h>
#include <stdio.h>

int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count);
int clGetPlatformInfo(void *platform, unsigned name, size_t room, void *value, size_t *size);
void *clCreateBuffer(void *context, unsigned long long flags, size_t size, void *host, int *status);

enum { PLATFORM_NAME = 0x902 };

int main(void) {
    void *platform;
    unsigned count = 99;
    char name[200];
    int status = clGetPlatformIDs(1, &platform, &count);
    printf("available %d, status %d, %u platforms\n", clrigIsOpenCLAvailable(), status, count);
    if (status == 0) return clGetPlatformInfo(platform, PLATFORM_NAME, sizeof name, name, NULL) || puts(name) < 0;
    void *buffer = clCreateBuffer(NULL, 0, 4, NULL, &status);
    printf("buffer %s, status %d\n", buffer ? "made" : "null", status);
    if (clrigLoadError()) puts(clrigLoadError());
    return 0;
}
