// Saved with a byte order mark and CRLF, and with no ending on its last line.
#ifndef GUARDED_H
#define GUARDED_H
#include "../include/deep/store.h"
int guarded(void) { return 1; }
#endif