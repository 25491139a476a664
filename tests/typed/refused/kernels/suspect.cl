kernel void k(global int *x) {
    if (*x = 1)
        x[1] = 2;
}
