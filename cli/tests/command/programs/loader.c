/* Stands in for a loader of version 1.0.1 of the layer API, with the simulator as its driver. It sets the layer up
   twice, with as many slots as its argument says, and prints each call that reaches it after it has ended the layer. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GET_DEVICES = 2, CREATE_CONTEXT = 5, RELEASE_CONTEXT = 7, CREATE_QUEUE = 9, RELEASE_QUEUE = 11 };
enum { RELEASE_EVENT = 44, SET_USER_EVENT = 85, MARKER = 105, SUGGEST = 149, DEVICE_TYPE_GPU = 4 };

static void **driver, *next[160];
static int is_ended;

static int release_event(void *event) {
    if (is_ended) puts("late clReleaseEvent");
    return ((int (*)(void *))driver[RELEASE_EVENT])(event);
}

static int set_user_event(void *event, int status) {
    if (is_ended) puts("late clSetUserEventStatus");
    return ((int (*)(void *, int))driver[SET_USER_EVENT])(event, status);
}

int main(int argc, char **argv) {
    void *library = dlopen(getenv("OPENCL_LAYERS"), RTLD_NOW), *platform, *device, **layer;
    int (*init)(unsigned, void **, unsigned *, void ***, unsigned long long *) =
        dlsym(library, "clInitLayerWithProperties");
    unsigned slots = atoi(argv[1]), given;
    ((int (*)(unsigned, void **, unsigned *))dlsym(library, "clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    driver = *(void ***)platform;
    ((int (*)(void *, unsigned long long, unsigned, void **, void *))driver[GET_DEVICES])(
        platform, DEVICE_TYPE_GPU, 1, &device, NULL);
    memcpy(next, driver, (slots < 150 ? slots : 150) * sizeof *next);
    next[RELEASE_EVENT] = release_event, next[SET_USER_EVENT] = set_user_event;
    if (slots <= SUGGEST) next[SUGGEST] = abort;

    printf("property %d\n", init(slots, next, &given, &layer, (unsigned long long[]){1, 1, 0}));
    for (int round = 0; round < 2; round++) {
        is_ended = 0;
        if (init(slots, next, &given, &layer, NULL)) return 3;
        void *context = ((void *(*)(void *, unsigned long long, void *, void *, int *))layer[CREATE_CONTEXT])(
            NULL, DEVICE_TYPE_GPU, NULL, NULL, NULL);
        void *queue = ((void *(*)(void *, void *, unsigned long long, int *))layer[CREATE_QUEUE])(
            context, device, 0, NULL);
        int (*marker)(void *, unsigned, void *, void *) = layer[MARKER];
        int before = marker(queue, 0, NULL, NULL);
        int suggested = ((int (*)(void *, void *, unsigned, void *, void *, void *))layer[SUGGEST])(0, 0, 0, 0, 0, 0);
        ((int (*)(void *))layer[RELEASE_QUEUE])(queue);
        ((int (*)(void *))layer[RELEASE_CONTEXT])(context);
        if (((int (*)(void))dlsym(library, "clDeinitLayer"))()) return 4;
        is_ended = 1;
        printf("%u slots: %d %d, then %d\n", given, before, suggested, ((int (*)(void *))layer[RELEASE_EVENT])(NULL));
    }
    return 0;
}
