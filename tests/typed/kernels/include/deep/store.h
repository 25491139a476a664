// Latin-1: café
#if !defined(STORE_H)
#define STORE_H
#include "../../parts/guarded.h"
void store(global int *to, int at) { to[at] = 0; }
#endif
