//-DN=4
#include "a.h"
#define SQUARE(x) ((x) * (x))
#if N > 2 && defined A
constant int A(ta, ble)[N] = {[1] = SQUARE(N), 'a'};
#endif
kernel void k(global int *p) { *p = table[1] + __LINE__; }
