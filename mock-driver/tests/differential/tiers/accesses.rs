//! Runs small random kernels that are made of accesses, branches and barriers. Many race, stray or read what was never
//! written, and the rest are legal by a narrow margin.

use clrig::{Context, Local, NdRange};
use clrig_mock::Simulator;
use fastrand::Rng;

use super::EVERY_TIER;
use crate::build_with;
use crate::kernels::seeds;
use crate::tally::Tally;

/// The `uint`s that each buffer has for each work-item.
const WORDS: usize = 4;

struct Writer {
    random: Rng,
    /// How likely each choice is to be one that may be at fault.
    risk: f32,
}

impl Writer {
    fn pick(&mut self, safe: &[&'static str], risky: &[&'static str]) -> &'static str {
        let options = if self.random.f32() < self.risk { risky } else { safe };
        options[self.random.usize(..options.len())]
    }

    /// Returns an lvalue that holds a `uint` or a vector of them, and what reads a `uint` from it.
    fn place(&mut self, writes: bool) -> (String, &'static str) {
        let (array, own, size) = match self
            .pick(&["out", "out", "tile", "tile", "mine", "in"], &["fresh", "blank", "given"])
        {
            "mine" => {
                return (format!("mine[{}]", self.pick(&["1", "l & 3", "v & 3", "n & 3"], &["l", "5", "v & 7"])), "");
            }
            "in" if !writes => {
                return (
                    format!("in[{}]", self.pick(&["i", "4 * i + 1", "v % all", "n", "l"], &["5 * i", "i - 1"])),
                    "",
                );
            }
            array @ ("out" | "fresh") => (array, "i", "all"),
            "in" => ("(n & 1 ? out : fresh)", "i", "all"),
            array => (array, "l", "size"),
        };
        let risky = ["(I + 1) % N", "I / 2", "0", "v % N", "N - 1 - I", "I + 1", "(I + 8) % N", "l", "I ^ 1"];
        let index = self.pick(&["I"], &risky).replace('I', own).replace('N', size);
        let space = if own == "i" { "global" } else { "local" };
        match self.random.u8(..12) {
            0 => (format!("(({space} uchar *){array})[4 * ({index}) + 1]"), ""),
            1 if array == "out" => (format!("quads[{index}]"), ".z"),
            3 | 4 if array == "out" => {
                let member = self.pick(
                    &["4 * I", "4 * I + 2", "4 * I + 1"],
                    &["2 * I", "4 * I + 4", "8 * I", "4 * I - 1", "3 * I + 1"],
                );
                let word = format!("((global uint *)quads + {})", member.replace('I', &format!("({index})")));
                match self.random.u8(..3) {
                    0 if !writes => (format!("vload2(0, {word})"), ".y"),
                    1 if !member.ends_with('1') => (format!("(*(global uint2 *){word})"), ".y"),
                    _ => (format!("{word}[0]"), ""),
                }
            }
            2 => (
                format!("{array}[({index}) * 7 % {size}]").replace(" * 7", self.pick(&[" * 1"], &[" * 7", " * 2"])),
                "",
            ),
            _ => (format!("{array}[{index}]"), ""),
        }
    }

    fn statement(&mut self, depth: u32, is_uniform: bool) -> String {
        let flags = self.pick(&["3"], &["1", "2", "0"]);
        match self.random.u8(..if depth == 0 { 13 } else { 19 }) {
            0..=3 => {
                let (place, part) = self.place(false);
                format!("v = v * 3 + {place}{part};")
            }
            4..=6 => format!("{} = {};", self.place(true).0, self.pick(&["v", "v + i", "1"], &["1", "1", "maybe"])),
            7 => format!("{} += 2;", self.place(true).0),
            8 | 9 if is_uniform || self.random.f32() < self.risk => {
                let neighbour = self.pick(
                    &["tile[(l + 1) % size]", "tile[0]", "out[i - l + (l + 3) % size]", "counts[l & 3]"],
                    &["out[0]"],
                );
                format!("barrier({flags}); v += {neighbour}; barrier({});", self.pick(&["3"], &["1", "2"]))
            }
            10 => {
                let target = self.pick(&["counts + (v & 3)", "totals + (v & 3)"], &["out + i", "tile", "fresh"]);
                format!(
                    "{}({target}, v);",
                    self.pick(&["atomic_add", "atomic_sub"], &["atomic_max", "v += atomic_add", "v ^= atomic_xchg"])
                )
            }
            11 => self
                .pick(
                    &["maybe = v;", "flags[0] = 1;", "flags[1 + (v & 1)] = 7;"],
                    &["v += maybe;", "flags[0] = l;", "printf(\"%u \", i);"],
                )
                .into(),
            8 | 9 | 12 => self
                .pick(&["v ^= l;", "v += i >> 1;"], &["if (v & 4) return;", "v += (int)v * (int)v;", "v /= l;"])
                .into(),
            13 | 14 => {
                let condition = self.pick(&["l < 3", "l == 0", "v & 1", "l >= 8", "i + 2 < all", "l & 8"], &["l < 8"]);
                format!("if ({condition}) {{ {} }} else {{ {} }}", self.block(depth - 1, false), self.block(0, false))
            }
            15 => format!(
                "if ({}) {{ {} }}",
                self.pick(&["n > 2", "get_group_id(0) & 1"], &["n"]),
                self.block(depth - 1, is_uniform)
            ),
            16 => format!("for (uint j = 0; j < (v & 3); j++) {{ {} }}", self.block(depth - 1, false)),
            17 => format!(
                "for (uint j = 0; j < 2; j++) {{ if ({}) continue; {} }}",
                self.pick(&["n == j"], &["(l >> 3 & 1) == j"]),
                self.block(depth - 1, is_uniform)
            ),
            _ => format!(
                "switch (v % 3) {{ case 0: {} case 1: {} break; default: v++; }}",
                self.block(0, false),
                self.block(0, false)
            ),
        }
    }

    fn block(&mut self, depth: u32, is_uniform: bool) -> String {
        (0..self.random.u8(1..4)).map(|_| self.statement(depth, is_uniform) + "\n").collect()
    }

    fn kernel(&mut self) -> String {
        // Only a short kernel is likely to have no loop, and to read nothing that it writes.
        let body =
            if self.random.u8(..5) == 0 { self.block(0, true) } else { self.block(2, true) + &self.block(2, true) };
        let is_local = ["tile", "counts", "blank", "given", "barrier"].iter().any(|name| body.contains(name));
        let start = if is_local {
            "tile[l] = i; if (l == 0) for (int j = 0; j < 4; j++) counts[j] = 0; barrier(3);"
        } else {
            ""
        };
        format!(
            "kernel void k(global const uint *in, global uint *out, global uint *fresh, global uint4 *quads,
                global uint *totals, global uint *flags, {} uint n) {{
                uint size = get_local_size(0) * get_local_size(1), all = get_global_size(0) * get_global_size(1);
                uint l = get_local_id(0) + get_local_size(0) * get_local_id(1), maybe, mine[6];
                uint i = l + size * (get_group_id(0) + get_num_groups(0) * get_group_id(1)), v = i * 2654435761u >> 9;
                local uint tile[96], blank[96], counts[4];
                mine[0] = 0, mine[1] = 1, mine[2] = 2, mine[3] = 3;
                {start}\n{body}out[i] {} v;
            }}",
            if body.contains("given") { "local uint *given," } else { "" },
            self.pick(&["+=", "="], &["="])
        )
    }
}

fn outputs(context: &Context, source: &str, range: NdRange, items: usize) -> clrig::Result<Vec<Vec<u32>>> {
    let (queue, kernel) = (context.queue()?, build_with(context, source, "")?.kernel("k")?);
    let filled = |words: usize| context.buffer_from(&Vec::from_iter(0..words as u32));
    let buffers = [
        filled(WORDS * items)?,
        filled(items)?,
        context.buffer(items)?,
        filled(WORDS * items)?,
        filled(4)?,
        filled(4)?,
    ];
    let ([input, out, fresh, quads, totals, flags], mut contents) = (&buffers, Vec::new());
    let quads = quads.cast::<[u32; 4]>()?;
    for n in [3u32, 4] {
        match source.contains("given") {
            true => {
                queue.launch(&kernel, range, (input, out, fresh, &quads, totals, flags, Local::<u32>::new(96), n))?
            }
            false => queue.launch(&kernel, range, (input, out, fresh, &quads, totals, flags, n))?,
        };
        // A launch that nothing waits for must list the bytes that it has touched.
        if n == 3 {
            queue.flush()?;
        }
        buffers.iter().try_for_each(|buffer| queue.read(buffer).map(|words| contents.push(words)))?;
    }
    Ok(contents)
}

#[test]
fn results_and_findings_are_the_same_on_1_2_and_7_threads() {
    let (mut tally, mut faulty, mut kernels) = (Tally::default(), 0, 0);
    for seed in seeds(150) {
        let mut random = Rng::with_seed(seed);
        let local = random
            .choice([[1, 1], [2, 1], [4, 1], [8, 1], [13, 1], [32, 1], [96, 1], [4, 4], [8, 3], [16, 2], [1, 12]])
            .unwrap();
        let groups = random.choice([[1, 1], [9, 1], [5, 3], [40, 1]]).unwrap();
        let global = [local[0] * groups[0], local[1] * groups[1]];
        let source = Writer { risk: [0.0, 0.03, 0.1][seed as usize % 3], random }.kernel();
        let (settings, name) =
            (Simulator::builder().seed(seed % 2), format!("seed {seed}, {global:?} in {local:?}:\n{source}"));
        let range = NdRange::new(global).local(local);
        let work = |context: &Context| outputs(context, &source, range, global[0] * global[1]).unwrap();
        let (_, findings) = tally.compare(&settings, EVERY_TIER, &name, work);
        (faulty, kernels) = (faulty + usize::from(findings > 0), kernels + 1);
    }
    tally.assert_compiled(30);
    assert!(faulty * 8 > kernels && tally.shared[0] > kernels / 4, "{faulty} of {kernels} are faulty; {tally:?}");
    assert!(tally.shared[1] > kernels / 4 || tally.compiled == 0, "{tally:?}");
}

#[test]
fn evenly_spaced_accesses_are_the_same_when_compiled() {
    const ITEMS: usize = 320;
    // All but the first are at fault: by a race, by a read of a gap, or by going beyond the end in the last lane.
    let others = ["i * STEP", "(i ^ 8) * STEP", "i * STEP + STEP - 1", "i * STEP + STEP"];
    let mut tally = Tally::default();
    for (ty, size, step) in [("uchar", 1, 3), ("ushort", 2, 5), ("uint", 4, 3), ("uint", 4, 16), ("uint4", 16, 7)] {
        for (index, other) in others.into_iter().enumerate() {
            let source = format!(
                "kernel void k(global uchar *bytes) {{
                    global {ty} *data = (global {ty} *)bytes;
                    local {ty} tile[32 * STEP];
                    size_t i = get_global_id(0), l = get_local_id(0);
                    data[i * STEP] = tile[l * STEP] = ({ty})(i);
                    data[i * STEP + 1] = data[{other}] + tile[l * STEP];
                }}"
            );
            let work = |context: &Context| {
                let (queue, program) =
                    (context.queue().unwrap(), build_with(context, &source, &format!("-DSTEP={step}")));
                let data = context.buffer::<u8>(ITEMS * step * size).unwrap();
                queue.launch(&program.unwrap().kernel("k").unwrap(), NdRange::new(ITEMS).local(32), (&data,)).unwrap();
                queue.read(&data).ok()
            };
            let mut faulty = Tally::default();
            let counted = if index == 0 { &mut tally } else { &mut faulty };
            let (_, findings) = counted.compare(&Simulator::builder(), &[(true, 1), (true, 3)], &source, work);
            assert_eq!(findings > 0, index > 0, "{source}");
        }
    }
    tally.assert_compiled(100);
}
