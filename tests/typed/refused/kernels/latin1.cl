kernel void k(void) { printf("café"); }
