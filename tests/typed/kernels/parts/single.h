#include "guarded.h"
int precision(void) {
    return 32;
}
