//! Random accesses and barriers, judged by the race check and by comparing every pair of accesses to every byte.

use std::collections::HashMap;

use clrig::NdRange;
use clrig_mock::Kind;

use crate::harness::{GROUP, ITEMS, rendered, run};

const BYTES: usize = 8192;
const TYPES: [(&str, usize); 5] = [("uchar", 1), ("uchar2", 2), ("uchar4", 4), ("uchar8", 8), ("uchar16", 16)];

struct Random(u64);

impl Random {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        choices[(self.0 >> 33) as usize % choices.len()]
    }
}

/// A kernel, and whether it has a race.
fn generate(random: &mut Random) -> (String, bool) {
    let space = random.pick(&["global", "local"]);
    let mut body = String::new();
    // For each byte: the work-item, the barriers before the access, and whether it writes.
    let mut accesses: HashMap<(usize, usize), Vec<(usize, usize, bool)>> = HashMap::new();
    let (mut phase, mut shape) = (0, None);
    for _ in 0..random.pick(&[2, 3, 4, 6]) {
        if random.pick(&[true, false, false]) {
            body += "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n";
            phase += 1;
        }
        // Mostly keeping the element and the stride makes legal kernels as common as racing ones.
        let fresh = (random.pick(&TYPES), random.pick(&[0, 1, 1, 1, 2]));
        let ((ty, size), stride) = *shape.insert(shape.filter(|_| random.pick(&[true, true, false])).unwrap_or(fresh));
        let (flip, start) = (random.pick(&[0, 0, 0, 1, 32, 64]), random.pick(&[0, 0, 0, 0, 1, 128]));
        let (every, writes) = (random.pick(&[1, 1, 2, 64, 128]), random.pick(&[true, false]));
        let place = format!("(({space} {ty} *){space}_bytes)[(i ^ {flip}) * {stride} + {start}]");
        let access = if writes { format!("{place} = ({ty})(i + 1)") } else { format!("{{ {ty} unused = {place}; }}") };
        body += &format!("if (i % {every} == 0) {access};\n");
        for item in (0..ITEMS).step_by(every) {
            let first = ((item ^ flip) * stride + start) * size;
            let owner = if space == "local" { item / GROUP } else { 0 };
            (first..first + size)
                .for_each(|byte| accesses.entry((owner, byte)).or_default().push((item, phase, writes)));
        }
    }
    let races = |a: &(usize, usize, bool), b: &(usize, usize, bool)| {
        a.0 != b.0 && (a.2 || b.2) && (a.1 == b.1 || a.0 / GROUP != b.0 / GROUP)
    };
    let racy = accesses.values().any(|list| list.iter().any(|a| a.2 && list.iter().any(|b| races(a, b))));
    let declared = if space == "local" { format!("local uchar16 local_bytes[{}];", BYTES / 16) } else { String::new() };
    (format!("kernel void k(global uchar *global_bytes) {{ {declared} int i = get_global_id(0);\n{body}}}"), racy)
}

#[test]
fn the_check_agrees_with_comparing_every_pair() {
    let mut verdicts = [0; 2];
    for seed in 0..1000 {
        let (source, racy) = generate(&mut Random(seed));
        let (result, findings) = run(&source, false, seed % 4, |context, queue, kernel| {
            queue.launch(kernel, NdRange::new(ITEMS).local(GROUP), (&context.buffer_from(&[0u8; BYTES])?,))?;
            queue.finish().map(|()| Vec::new())
        });
        result.unwrap();
        assert!(findings.iter().all(|finding| finding.kind() == Kind::DataRace), "{}", rendered(&findings));
        assert_eq!(!findings.is_empty(), racy, "seed {seed}:\n{source}\n{}", rendered(&findings));
        verdicts[usize::from(racy)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 200), "the generator is lopsided: {verdicts:?}");
}
