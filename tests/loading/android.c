/* Stands in for libvndksupport.so: it opens libraries in a folder that dlopen does not search. */
#include <dlfcn.h>
#include <stdio.h>

void *android_load_sphal_library(const char *name, int flags) {
    char path[4096];
    snprintf(path, sizeof path, "%s/hidden-%s", FOLDER, name);
    return dlopen(path, flags);
}
