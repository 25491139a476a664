int helper(int x);
kernel void k(global int *x) { *x = helper(*x); }
