/* A library that, like one with a C++ static, still uses OpenCL while libraries are being finalised. */
static void (*last)(void);

void call_from_library_destructor(void (*function)(void)) { last = function; }

__attribute__((destructor)) static void finalise(void) {
    if (last) last();
}
