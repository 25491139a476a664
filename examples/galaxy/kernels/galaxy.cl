// The library's one program.
#include "film.cl"
#include "gravity.cl"
#include "sort.cl"
