//! Generates small programs from a grammar. The grammar follows the types loosely, so that about half are valid, and a
//! program has few statements, so that one problem seldom hides another.

use fastrand::Rng;

/// The rules. In a choice, `$` and a letter stand for a choice from that letter's rule. Choices are separated by `¦`.
const RULES: &[(char, &str)] = &[
    // Integers, and integer constants.
    (
        'i',
        "i¦i¦j¦u¦c¦l¦b¦e¦*p¦$n¦$n¦$i $o $i¦$i $o $i¦($i $o $i)¦$i $r $i¦($f $r $f)¦$u$i¦($T)$x¦a[$k]¦p[$i]¦s.m¦s.a[$k]\
        ¦v.$w¦($i ? $i : $i)¦$i ? $x : $x¦i++¦($l $= $i)¦sizeof($x)¦$g($x)¦$G($x, $x)¦id($x)¦($P $r $P)¦($x, $i)¦$c",
    ),
    ('n', "1¦0¦1¦2¦3¦4¦8¦127¦200¦300¦-1¦0x80¦0xffffffff¦2147483647¦16777217¦1u¦1L¦1UL¦1LL¦2ULL¦'a'¦true¦A¦C¦N¦n¦M"),
    ('k', "1¦0¦2¦4¦$n¦$n¦$k $o $k¦($k)¦(int)$d¦(int)($d * 2)¦sizeof($T)¦table[1]¦as_int($d)¦($k ? $k : $k)¦i"),
    // Floats, vectors, pointers, anything, and what can be assigned to.
    (
        'f',
        "f¦f¦d¦$d¦$d¦$f $a $f¦$f $a $i¦-$f¦w.$w¦sqrt($x)¦fmax($f, $x)¦as_float($x)¦(float)$x\
        ¦($i ? $f : $x)¦dot($v, $v)",
    ),
    ('d', "1.0f¦0.5f¦2.0f¦0.1¦1.5¦1e20f¦M_PI_F¦FLT_MAX"),
    (
        'v',
        "v¦w¦v¦w¦$v $o $x¦$v $a $v¦$v $r $x¦(int2)($x, $x)¦(float2)($x)¦$u$v¦$v.yx¦convert_int2($x)\
        ¦as_float2($x)¦vload2($i, $P)¦($x ? $v : $x)¦$G($v, $x)¦select($v, $v, $v)¦clamp($v, $x, $x)",
    ),
    ('P', "p¦q¦a¦&i¦&f¦shared¦table¦0¦NULL¦$P + $i¦&a[$k]¦&s.m¦(global $T *)$P¦($T *)$P¦($i ? $P : $P)"),
    ('x', "$i¦$i¦$i¦$i¦$f¦$f¦$v"),
    ('l', "i¦j¦u¦c¦l¦b¦e¦f¦*p¦*p¦a[$k]¦s.m¦v.$w¦n¦*$P"),
    ('w', "x¦y¦x¦y¦s0¦hi¦r¦z"),
    ('o', "+¦-¦*¦/¦%¦&¦|¦^¦<<¦>>¦+¦*¦&&¦||"),
    ('a', "+¦-¦*¦/"),
    ('r', "<¦>¦<=¦>=¦==¦!=¦=="),
    ('u', "-¦!¦~¦+ "),
    ('=', "=¦=¦=¦=¦+=¦*=¦|=¦<<=¦/="),
    ('T', "int¦int¦uint¦char¦uchar¦short¦long¦ulong¦float¦double¦bool¦size_t¦long long¦int2¦float2¦enum e"),
    // Calls of builtins.
    (
        'g',
        "abs¦clz¦popcount¦ctz¦convert_int¦convert_uchar_sat¦as_int¦as_long¦isnan¦any¦get_global_id¦work_group_any\
        ¦sub_group_reduce_add¦ilogb",
    ),
    ('G', "min¦max¦mul24¦rotate¦hadd¦upsample¦isless¦step"),
    (
        'c',
        "atomic_inc($P)¦atomic_add($P, $x)¦atom_xchg($P, $x)¦atomic_cmpxchg($P, $i, $i)¦get_local_linear_id()\
        ¦get_sub_group_id()¦printf(\"$%\", $x)",
    ),
    ('%', "%d¦%u¦%ld¦%f¦%x %d¦%c¦%v2d¦%v2hlf¦%hd¦text"),
    // Statements, and declarations at program scope.
    (
        'S',
        "$l $= $x;¦$l $= $x;¦$l $= $i;¦*p = $i;¦f = $f;¦v = $v;¦w $= $v;¦$x;¦$c;¦{ $Q $T z = $x; }¦{ $T z[$k]; }\
        ¦{ $Q $T *z = $P; }¦{ $T z[2] = {$I}; }¦if ($x) $S¦if ($i) $S else $S¦if ($l $= $i) $S¦$H for ($F; $i; i++) $S\
        ¦$H while ($x) $S¦do $S while ($i);¦switch ($i) { case $k: $B case $k: $B }¦switch (e) { case A: $B $L }\
        ¦{ $B $B }¦{ goto end; end: $B }¦vstore2($v, $i, $P);¦f = frexp($f, $P);¦barrier($n);¦;¦return;",
    ),
    ('B', "$S¦$S¦$S¦$S¦break;¦$T y = $n;¦¦\n#pragma OPENCL FP_CONTRACT OFF\n"),
    ('L', "¦case B: break;¦default: break;¦case $k: break;"),
    ('F', "¦int z = 0¦$Q $T z = $n¦i = $i"),
    ('H', "¦¦\n#pragma unroll\n¦\n#pragma unroll $k\n¦\n#pragma unroll($k)\n¦__attribute__((opencl_unroll_hint($k)))"),
    ('I', "$x¦$x, $x¦$n, $n, $n¦[$k] = $n¦$n, [$k] = $n¦{$n}¦"),
    ('Q', "¦¦¦¦¦const¦const¦volatile¦global¦const global¦local¦constant¦private¦static"),
    (
        'D',
        "¦¦¦¦¦¦¦constant $T $N = $k;¦constant $T $N[$k] = {$n};¦$Q $T $N = $d;¦enum { $N = $k };¦typedef $T $N;\
        ¦$Q $T $N($T z) { if (z) return $n; }¦inline $T $N(int z) { switch (z) { default: return $d; } }",
    ),
    ('N', "own¦own¦own¦own¦own¦length¦ctz¦image2d_t¦event_t¦memory_order¦N"),
];

const PROGRAM: &str = "#define M 2
enum e { A, B }; enum g { C = 5 }; constant int N = 3, table[2] = {1, 2}; int id(int x) { return x; }
$D
kernel void k(global int *p, const global int *q, int i, int j, uint u, char c, long l, float f, int2 v, float2 w) {
local int shared[2]; const int n = 2; bool b = i; enum e e = B; float d = f; int a[2]; struct { int m, a[2]; } s;
$S
}";

fn expand(text: &str, depth: u32, random: &mut Rng, into: &mut String) {
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '$' {
            into.push(character);
            continue;
        }
        let name = characters.next().unwrap();
        let choices: Vec<_> = RULES.iter().find(|rule| rule.0 == name).unwrap().1.split('¦').collect();
        // The deeper the expansion is, the likelier it takes a choice that ends.
        let ends: Vec<_> =
            choices.iter().copied().filter(|choice| choice.len() <= 2 || !choice.contains('$')).collect();
        let pool = if random.u32(1..5) < depth && !ends.is_empty() { ends } else { choices };
        expand(random.choice(pool).unwrap(), depth + 1, random, into);
    }
}

pub fn program(random: &mut Rng) -> String {
    let mut program = String::new();
    expand(PROGRAM, 0, random, &mut program);
    program
}
