//! Kernels that compile, and then do anything: wild pointers, races, divergence and endless loops.

use arbitrary::Unstructured;

const KERNEL: &str = "//-cl-std=CL3.0
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { char c; int a[3]; float4 v; global int *q; } S;
constant int table[4] = {1, 2, 3, 4};
global int counter;
int f(int a, int *b) { if (a & 1) return *b; *b += a; return a; }
S g(S s, int a) { s.a[a & 3] = a; return s; }
kernel void k(global int *p, global float *q, local int *l, constant int *c, read_only image2d_t in,
              write_only image2d_t out, sampler_t sampler, int n) {
    local int tile[16];
    int i = get_global_id(0), j = get_local_id(0), u, a[4] = {1, 2}, *r = a;
    float x = i; float4 v = x; int4 w = i; long h = n; S s = {0};
    $s $s $s $s $s $s
    end: p[i] = j;
}";

/// For each `$` letter, its forms. The first has no hole, and ends a derivation.
#[rustfmt::skip]
const FORMS: &[(char, &[&str])] = &[
    ('s', &[
        ";", "$s $s", "$p = $i;", "$p += $i;", "$p = $i;", "x = $f;", "q[$i] = $f;", "v = $v;", "w = $w;", "h = $h;",
        "r = $r;", "v.xz = $v.wy;", "if ($i) { $s }", "if ($i) { $s } else { $s }", "while ($i) { $s if ($i) break; }",
        "for (int k = 0; k < $i; k++) { $s if ($i) continue; j += k; }", "do { $s } while ($i);", "if ($i) return;",
        "switch ($i) { case 0: ; $s case 1: ; $s break; default: ; $s }", "if ($i) goto end;",
        "barrier(CLK_LOCAL_MEM_FENCE);", "barrier(CLK_GLOBAL_MEM_FENCE);", "sub_group_barrier(CLK_LOCAL_MEM_FENCE);",
        "mem_fence(CLK_GLOBAL_MEM_FENCE);", "s = g(s, $i);", "*(S *)$r = s;", "s = *(S *)$r;", "s.q = p + $i;",
        "vstore4($v, $i, q);", "vstore3($w.xyz, $i, $r);", "vstore_half($f, $i, (global half *)q);",
        "write_imagef(out, $w.xy, $v);", "printf(\"%d %.3f %v4hlx %ld\\n\", $i, $f, $w, $h);",
        "{ event_t e = async_work_group_copy(l + $i, p + $i, $i, 0); $s wait_group_events(1, &e); }",
        "{ event_t e = async_work_group_strided_copy(p, tile, $i, $i, 0); wait_group_events(1, &e); }",
        "atomic_store_explicit((global atomic_int *)p + $i, $i, memory_order_release, memory_scope_device);",
        "{ int b[3]; r = b; $s }", "{ union { long l; int *p; char c[8]; } z; z.p = $r; z.c[$i & 7] = $i; r = z.p; }",
    ]),
    ('p', &[
        "j", "i", "u", "p[i]", "l[j]", "p[$i]", "l[$i]", "tile[$i]", "a[$i]", "*$r", "s.a[$i]", "s.c", "counter", "w.y",
        "w[$i]", "*s.q", "((char *)$r)[$i]", "((long *)$r)[$i]", "p[$h]",
    ]),
    ('r', &["r", "(int *)p", "(int *)l", "(int *)tile", "(int *)a", "(&u)", "($r + $i)", "($r - $h)", "(int *)$h",
        "($i ? $r : $r)", "(int *)((char *)$r + $i)", "(int *)to_global($r)", "(int *)0", "(int *)&s"]),
    ('i', &[
        "i", "j", "n", "0", "1", "2", "7", "(-1)", "32", "INT_MAX", "INT_MIN", "(int)$p", "(int)$p", "c[$i]",
        "table[$i]", "($i + $i)", "($i - $i)", "($i * $i)", "($i / $i)", "($i % $i)", "($i << $i)", "($i >> $i)",
        "($i & $i)", "($i ^ $i)", "($i < $i)", "($i == $i)", "($i && $i)", "($i || $i)", "($i ? $i : $i)",
        "(int)($p++)", "(int)$f", "(int)$h", "(int)(uchar)$i", "($f < $f)", "($r < $r)", "f($i, $r)", "$w.z",
        "convert_int_sat_rtp($f)", "as_int($f)", "clamp($i, $i, $i)", "mad24($i, $i, $i)", "mad_sat($i, $i, $i)",
        "rotate($i, $i)", "clz($i)", "(int)abs_diff($i, $i)", "any($w)", "ilogb($f)", "(int)get_group_id($i)",
        "(int)get_local_size($i)", "atomic_add(p + $i, $i)", "atomic_cmpxchg(l + $i, $i, $i)", "atomic_inc(&counter)",
        "atomic_load_explicit((global atomic_int *)p + $i, memory_order_acquire, memory_scope_work_group)",
        "work_group_reduce_add($i)", "work_group_broadcast($i, $i)", "work_group_scan_exclusive_max($i)",
        "sub_group_broadcast($i, $i)", "sub_group_all($i)", "sub_group_scan_inclusive_add($i)", "get_image_width(in)",
    ]),
    ('h', &["h", "(long)$i", "LONG_MIN", "LONG_MAX", "(1L << $i)", "($h * $h)", "($h + $h)", "($h / $h)", "($h ^ $h)",
        "(long)$r", "(long)($r - $r)", "mul_hi($h, $h)", "upsample($i, (uint)$i)", "(long)((double)$f * $h)"]),
    ('f', &[
        "x", "0.5f", "NAN", "INFINITY", "FLT_MAX", "FLT_MIN", "(float)$i", "(float)$h", "q[$i]", "$v.y", "as_float($i)",
        "($f + $f)", "($f * $f)", "($f / $f)", "(-$f)", "pow($f, $f)", "pown($f, $i)", "rootn($f, $i)", "ldexp($f, $i)",
        "frexp($f, $r)", "remquo($f, $f, $r)", "lgamma_r($f, $r)", "fmod($f, $f)", "tanpi($f)", "fract($f, &x)",
        "nextafter($f, $f)", "dot($v, $v)", "length($v)", "vload_half($i, (global half *)q)", "(float)(half)$f",
    ]),
    ('v', &["v", "((float4)($f))", "((float4)($f, $v.xy, $f))", "($v * $v)", "$v.wzyx", "vload4($i, q)", "s.v",
        "normalize($v)", "cross($v, $v)", "select($v, $v, $w)", "shuffle2($v, $v, as_uint4($w))", "convert_float4($w)",
        "read_imagef(in, $w.xy)", "read_imagef(in, sampler, $v.xy)", "((global float4 *)q)[$i]"]),
    ('w', &["w", "((int4)($i))", "((int4)($i, $i, 0, 1))", "($w / $w)", "($w << $w)", "($v < $v)", "($w ? $w : $w)",
        "vload4($i, $r)", "convert_int4_sat($v)", "read_imagei(in, sampler, $w.xy)"]),
];

const MAX_DEPTH: u32 = 6;

pub fn kernel(choices: &mut Unstructured<'_>) -> String {
    expand(KERNEL, choices, 0)
}

fn expand(form: &str, choices: &mut Unstructured<'_>, depth: u32) -> String {
    let mut parts = form.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (_, forms) = FORMS.iter().find(|(letter, _)| part.starts_with(*letter)).expect("each letter has forms");
        let chosen = if depth < MAX_DEPTH { choices.choose(forms).unwrap_or(&forms[0]) } else { &forms[0] };
        text += &expand(chosen, choices, depth + 1);
        text += &part[1..];
    }
    text
}
