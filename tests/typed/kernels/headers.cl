#include "parts/guarded.h"
#ifdef cl_khr_fp64
#include "parts/double.h"
#else
#include "parts/single.h"
#endif
#include "parts/guarded.h" /* a comment
                              that goes on */
#include <once.h>
#include "include/./once.h"
// #include "nowhere.h"
#ifdef ON_THE_HOST
#include <stdint.h>
#endif

#define NAME(file) #file
#define PART(file) NAME(parts/file)
#include PART(computed.h)

#define ITEM one
#include "parts/item.h"
#define ITEM two
#include "parts/item.h"

#if __has_include("parts/item.h") && !__has_include(<nowhere.h>)
#define FOUND 1
#else
#define FOUND 0
#endif

kernel void gather(global int *out) {
    out[0] = guarded() + once() + COMPUTED + one() + two();
    out[1] = precision();
    out[2] = FOUND;
    out[3] = SCALE;
    out[4] = __LINE__;
}

kernel void overrun(global int *out) {
    store(out, 1);
}
