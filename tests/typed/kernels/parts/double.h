#include <once.h>
int precision(void) { return 64; }
