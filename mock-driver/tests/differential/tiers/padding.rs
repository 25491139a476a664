//! Runs random kernels that copy structs with padding between all the memories, and then looks at what is undefined.

use clrig::{Context, NdRange};
use clrig_mock::Simulator;
use fastrand::Rng;

use crate::build_with;
use crate::kernels::seeds;
use crate::tally::Tally;

/// Structs, each with its size. Each has a member `a`, and the statement that sets the others of `s`.
const STRUCTS: [(&str, usize, &str); 5] = [
    ("long b; int a;", 16, "s.b = v"),
    ("char b; int a; short c;", 12, "s.b = v & 7, s.c = 1"),
    ("float3 b; int a;", 32, "s.b = (float3)(v)"),
    ("uchar b; ushort a; uchar c;", 6, "s.b = v, s.c = 2"),
    ("int a; union { char small; int large[70]; } b;", 284, "s.b.small = 3"),
];

const SAFE: [&str; 16] = [
    "first[i] = s;",
    "second[i] = s;",
    "given[i] = t;",
    "first[i] = second[i];",
    "second[i] = first[i];",
    "t = first[i]; t.a = v & 63; first[i] = t;",
    "t = second[i];",
    "t = given[i];",
    "if (v & 1) t = s;",
    "first[i].a = v & 63;",
    "v += given[i].a;",
    "tile[l] = t; barrier(3); t = tile[(l + 1) % get_local_size(0)]; v += tile[0].a; barrier(3);",
    "pair[v & 1] = s; pair[~v & 1] = t; t = pair[i & 1];",
    "((global uchar *)(first + i))[v % sizeof(S)] = 9;",
    "((uchar *)&t)[v % sizeof(S)] = 5;",
    "((uchar2 *)&t)[v % (sizeof(S) / 2)] = (uchar2)(3, 4);",
];

const RISKY: [&str; 11] = [
    "v += second[i].a;",
    "out[i] = ((global uchar *)(first + i))[v % sizeof(S)] + 1;",
    "tile[l] = s; if (((local uchar *)(tile + l))[v % sizeof(S)]) v++;",
    "first[0] = s;",
    "t = first[i / 2];",
    "given[0] = given[1];",
    "t = tile[l];",
    "{ S part; part.a = 1; first[i] = part; }",
    "{ S unset; second[i] = unset; }",
    "((uchar *)&s)[v % sizeof(S)] = maybe;",
    "atomic_inc((global uint *)first);",
];

fn source(random: &mut Rng, (members, _, others): (&str, usize, &str), risk: f32) -> String {
    let mut body = || {
        let statement = |_| if random.f32() < risk { random.choice(RISKY) } else { random.choice(SAFE) }.unwrap();
        String::from_iter((0..4).map(statement).map(|statement| format!("{statement}\n")))
    };
    let kernel = |name: &str, body: String| {
        format!(
            "kernel void {name}(global S *first, global S *second, global S *given, global uint *out) {{
                uint i = get_global_id(0), l = get_local_id(0), v = i * 2654435761u >> 9, maybe;
                local S tile[32];
                S s, t, pair[2];
                s.a = v & 63, {others}, t = s;
                for (int turn = 0; turn < 2; turn++) {{\n{body}}}
                out[i] = v;
            }}\n"
        )
    };
    // The question about sub-groups keeps this kernel in the interpreter.
    let look = "kernel void look(global uchar *bytes, global uint *out, uint size, uint at) {
        if (bytes[get_global_id(0) * size + at] == 77) out[get_global_id(0)] = get_sub_group_size(); }";
    format!("typedef struct {{ {members} }} S;\n{}{}{look}", kernel("a", body()), kernel("b", body()))
}

fn outputs(context: &Context, source: &str, range: NdRange, [items, size]: [usize; 2]) -> clrig::Result<Vec<Vec<u8>>> {
    let (queue, program, out) =
        (context.queue()?, build_with(context, source, "-cl-std=CL3.0")?, context.buffer::<u32>(items)?);
    let buffers =
        [context.buffer(items * size)?, context.buffer(items * size)?, context.buffer_from(&vec![1u8; items * size])?];
    let ([first, second, given], mut contents) = (&buffers, Vec::new());
    for name in ["a", "b", "a"] {
        queue.launch(&program.kernel(name)?, range, (first, second, given, &out))?;
        buffers.iter().try_for_each(|buffer| queue.read(buffer).map(|bytes| contents.push(bytes)))?;
        contents.push(bytemuck::cast_slice(&queue.read(&out)?).to_vec());
    }
    // These findings name the origin of each undefined byte, and count the work-items that have one.
    for (buffer, at) in buffers.iter().flat_map(|buffer| [1, size / 2 - 1, size - 1].map(|at| (buffer, at))) {
        queue.launch(&program.kernel("look")?, items, (buffer, &out, size as u32, at as u32))?.wait()?;
    }
    Ok(contents)
}

#[test]
fn padding_keeps_its_bytes_and_its_origins_when_compiled() {
    let mut tally = Tally::default();
    for seed in seeds(60) {
        let mut random = Rng::with_seed(seed);
        let (shape, local) = (random.choice(STRUCTS).unwrap(), random.choice([1, 4, 13, 32]).unwrap());
        let items = local * random.choice([2, 9]).unwrap();
        let source = source(&mut random, shape, [0.0, 0.1, 0.2][seed as usize % 3]);
        let (range, name) = (NdRange::new(items).local(local), format!("seed {seed}, {items} in {local}:\n{source}"));
        let work = |context: &Context| outputs(context, &source, range, [items, shape.1]).unwrap();
        tally.compare(&Simulator::builder(), &[(true, 1), (true, 3)], &name, work);
    }
    // Only a quarter of the launches are not of `look`.
    tally.assert_compiled(9);
}
