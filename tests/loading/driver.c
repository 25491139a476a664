/* The least of an OpenCL library, in the variants that the macros choose. It needs no OpenCL headers. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef NAME
#define NAME "small"
#endif
#ifndef VERSION
#define VERSION "OpenCL 1.1 small"
#endif
#ifndef EXTENSIONS
#define EXTENSIONS ""
#endif
#ifdef SECOND_PLATFORM
#define PLATFORMS 2
#else
#define PLATFORMS 1
#endif
#ifdef LOOK_UP
#define API static
#else
#define API
#endif

enum { DEVICE_NOT_FOUND = -1, INVALID_VALUE = -30, PLATFORM_NOT_FOUND = -1001 };
enum { PLATFORM_VERSION = 0x901, PLATFORM_NAME = 0x902, PLATFORM_EXTENSIONS = 0x904 };
enum { DEVICE_EXTENSIONS_WITH_VERSION = 0x1060 };

/* Only the first has the extensions. */
static int platform[PLATFORMS];
int is_defined_nowhere(void);

API int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count) {
#if defined(STUB)
    return 0;
#elif defined(NO_PLATFORM)
    return PLATFORM_NOT_FOUND;
#elif defined(UNRESOLVED)
    return is_defined_nowhere();
#endif
    for (unsigned i = 0; i < room && i < PLATFORMS; i++) platforms[i] = &platform[i];
    if (count) *count = PLATFORMS;
    return 0;
}

API int clGetPlatformInfo(void *id, unsigned name, size_t room, void *value, size_t *size) {
    const char *text = name == PLATFORM_VERSION ? VERSION : name == PLATFORM_NAME ? NAME : "";
    if (name == PLATFORM_EXTENSIONS && id == platform) text = EXTENSIONS;
    if (value && room <= strlen(text)) return INVALID_VALUE;
    if (value) strcpy(value, text);
    if (size) *size = strlen(text) + 1;
    return 0;
}

/* As in PoCL, a thread that comes while another is inside finds nothing. */
API int clGetDeviceIDs(void *id, unsigned long long type, unsigned room, void **devices, unsigned *count) {
    static _Atomic int inside;
    int status = inside++ ? DEVICE_NOT_FOUND : 0;
    usleep(1000);
    if (room) *devices = id;
    if (count) *count = 1;
    return inside--, status;
}

#ifdef REVISION
/* Lists cl_khr_command_buffer, in the revision 0.9.REVISION. */
int clGetDeviceInfo(void *id, unsigned name, size_t room, void *value, size_t *size) {
    struct { unsigned version; char name[64]; } listed = {9 << 12 | REVISION, "cl_khr_command_buffer"};
    size_t skipped = name == DEVICE_EXTENSIONS_WITH_VERSION ? 0 : sizeof listed.version;
    if (value) memcpy(value, (char *)&listed + skipped, room);
    if (size) *size = sizeof listed - skipped;
    return 0;
}
#endif

#ifndef PARTIAL
API void *clCreateContext(void) { return NULL; }
#endif

/* As in PoCL, it is there to be found, and ends the process. */
void clCreateFromGLBuffer(void) { abort(); }

void *clGetExtensionFunctionAddress(const char *name) { return strcmp(name, "clImportMemoryARM") ? NULL : (void *)abort; }

void *clGetExtensionFunctionAddressForPlatform(void *id, const char *name) {
    return strcmp(name, "clRetainSemaphoreKHR") && strcmp(name, "clCommandCopyBufferKHR") ? NULL : (void *)abort;
}

/* New in OpenCL 1.2. A loader exports it always, and would jump through an older platform's empty slot. */
#if defined(EMPTY_SLOT)
API int clUnloadPlatformCompiler(void *id) { abort(); }
#elif defined(NEWER)
API int clUnloadPlatformCompiler(void *id) { return 0; }
#endif

#ifdef LOOK_UP
static int enabled;

void enableOpenCL(void) { enabled = 1; }

void *loadOpenCLPointer(const char *name) {
#define OFFER(function) if (enabled && !strcmp(name, #function)) return (void *)function;
    OFFER(clGetPlatformIDs) OFFER(clGetPlatformInfo) OFFER(clGetDeviceIDs) OFFER(clCreateContext)
    return NULL;
}
#endif
