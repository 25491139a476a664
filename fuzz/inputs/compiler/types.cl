//-cl-std=CL3.0
typedef struct __attribute__((packed)) { char c; float4 v; union { int i; short s[2]; } u; } S;
enum { ONE = 1 };
kernel void k(global S *s) {
    switch (s->c) { case ONE: s->v.xz = s->v.hi; default: goto end; }
end:
    s->u.i = convert_int_sat(s->v.w);
}
