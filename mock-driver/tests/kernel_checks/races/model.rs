//! Generates kernels of random accesses and barriers. The race check must agree with a model that compares every pair
//! of accesses to every byte, on whether there is a race and on whether some race is a defect. The atomics here are
//! relaxed; `order_model.rs` has those that give order.
//!
//! `CLRIG_RACE_MODELS=20000` makes a long run.

use clrig::NdRange;
use clrig_mock::{Finding, Kind};
use fastrand::Rng;

use crate::harness::{rendered, run};

const LOCAL_BYTES: i64 = 16 << 10;
const GLOBAL_BYTES: i64 = 64 << 10;
const GROUPS: [[i64; 3]; 7] = [[64, 1, 1], [32, 1, 1], [5, 1, 1], [8, 8, 1], [16, 3, 1], [1, 8, 1], [4, 2, 3]];
const GRIDS: [[i64; 3]; 6] = [[1, 1, 1], [2, 1, 1], [9, 1, 1], [2, 2, 1], [1, 3, 1], [2, 1, 2]];

/// Lists the points of a box, with the first axis changing fastest.
fn points([width, height, depth]: [i64; 3]) -> impl Iterator<Item = [i64; 3]> {
    (0..width * height * depth).map(move |at| [at % width, at / width % height, at / width / height])
}

pub fn model_count() -> u64 {
    std::env::var("CLRIG_RACE_MODELS").map_or(500, |count| count.parse().unwrap())
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// Maps a work-item's coordinates to an element of `size` bytes. The element's index is `start` plus the dot product of
/// `(x ^ flip, y, z)` and `steps`.
#[derive(Clone, Copy)]
struct Layout {
    size: i64,
    steps: [i64; 3],
    flip: i64,
    start: i64,
}

impl Layout {
    /// Picks a layout. Most of them give each point of the box an element of its own.
    fn new(random: &mut Rng, extent: [i64; 3]) -> Self {
        let (mut steps, mut pitch) = ([0; 3], pick(random, &[1, 1, 1, 1, 2, 3, 0]));
        for axis in pick(random, &[[0, 1, 2], [0, 1, 2], [1, 0, 2], [2, 1, 0]]) {
            steps[axis] = pitch * pick(random, &[1, 1, 1, 1, -1]);
            pitch = (pitch * extent[axis] + pick(random, &[0, 0, 0, 0, 1, 5, -1])).max(0);
        }
        let start = (0..3).map(|axis| -steps[axis].min(0) * (extent[axis] - 1)).sum();
        Self { size: pick(random, &[1, 2, 4, 4, 4, 8, 16]), steps, flip: 0, start }
    }

    /// Usually returns the same layout. Otherwise the result leads to a neighbour's element, to another member of a
    /// struct, or to another part of the memory.
    fn varied(self, random: &mut Rng, extent: [i64; 3]) -> Self {
        match random.u8(..12) {
            0 => Self::new(random, extent),
            1 => Self { flip: pick(random, &[1, 4, 32]), ..self },
            2 | 3 => Self {
                start: self.start + pick(random, &[1, 1, 2, self.steps[1].abs(), extent.iter().product()]),
                ..self
            },
            _ => self,
        }
    }

    fn first_byte(self, [x, y, z]: [i64; 3]) -> i64 {
        (self.start + (x ^ self.flip) * self.steps[0] + y * self.steps[1] + z * self.steps[2]) * self.size
    }

    fn place(self, space: &str) -> String {
        let Self { size, steps: [a, b, c], flip, start } = self;
        let x = if flip == 0 { "x".into() } else { format!("(x ^ {flip})") };
        format!("(({space} bytes{size} *){space}_bytes)[{start} + {x} * {a} + y * {b} + z * {c}]")
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Read,
    Write,
    Atomic,
}

/// One work-item's access to one byte.
#[derive(Clone, Copy)]
struct ByteAccess {
    /// Which byte it is: the group that owns it, if the memory is local, and its offset.
    byte: (usize, i64),
    item: i64,
    group: usize,
    /// How many barriers that fence this memory come before the access.
    phase: u8,
    action: Action,
    /// Whether the byte is written, or is read and then used.
    matters: bool,
}

/// A condition in OpenCL C, and the same condition as a function of a work-item's coordinates.
type Guard = (&'static str, fn([i64; 3]) -> bool);

const GUARDS: [Guard; 6] = [
    ("x < 3", |[x, ..]| x < 3),
    ("x >= 2 && x < 40", |[x, ..]| (2..40).contains(&x)),
    ("x % 2 == 0", |[x, ..]| x % 2 == 0),
    ("y == 1", |[_, y, _]| y == 1),
    ("x == y", |[x, y, _]| x == y),
    ("x + y + z == 0", |point| point == [0; 3]),
];

struct Model {
    source: String,
    range: NdRange,
    accesses: Vec<ByteAccess>,
}

fn generate(random: &mut Rng) -> Model {
    let (group_size, grid, is_local) = (pick(random, &GROUPS), pick(random, &GRIDS), random.bool());
    let global_size = [0, 1, 2].map(|axis| group_size[axis] * grid[axis]);
    let (space, extent, room) =
        if is_local { ("local", group_size, LOCAL_BYTES) } else { ("global", global_size, GLOBAL_BYTES) };
    let (usual, mut phase) = (Layout::new(random, extent), 0);
    let (mut body, mut accesses) = (String::new(), Vec::new());
    for _ in 0..pick(random, &[2, 3, 4, 6, 9]) {
        if let Some(fenced) = pick(random, &[None, None, None, None, Some(space), Some("local"), Some("global")]) {
            body += &format!("barrier(CLK_{}_MEM_FENCE);\n", fenced.to_uppercase());
            phase += u8::from(fenced == space);
        }
        let layout = usual.varied(random, extent);
        if !points(extent).all(|point| (0..room).contains(&layout.first_byte(point))) {
            continue;
        }
        let (guard, passes) = if random.bool() { ("1", (|_| true) as _) } else { pick(random, &GUARDS) };
        let (place, size) = (layout.place(space), layout.size);
        // A read uses none of its bytes, or one of them, as a value that is stored only after all the barriers.
        let used = random.i64(-1..size);
        let component = if size == 1 { String::new() } else { format!(".s{used:x}") };
        let (action, statement) = match random.u8(..6) {
            0 if size == 4 => (Action::Atomic, format!("atomic_inc(({space} int *)&{place})")),
            0..3 if used < 0 => (Action::Read, format!("{{ bytes{size} unused = {place}; }}")),
            0..3 => (Action::Read, format!("{{ bytes{size} all = {place}; sum += all{component}; }}")),
            _ => (Action::Write, format!("{place} = (bytes{size})(item % 251 + 1)")),
        };
        body += &format!("if ({guard}) {statement};\n");
        for (group, corner) in points(grid).enumerate() {
            for local in points(group_size) {
                let global = [0, 1, 2].map(|axis| corner[axis] * group_size[axis] + local[axis]);
                let item = global[0] + global_size[0] * (global[1] + global_size[1] * global[2]);
                let (owner, point) = if is_local { (group, local) } else { (0, global) };
                let bytes = (layout.first_byte(point)..).take(if passes(point) { size as usize } else { 0 });
                accesses.extend(bytes.zip(0..).map(|(byte, index)| {
                    let matters = action != Action::Read || index == used;
                    ByteAccess { byte: (owner, byte), item, group, phase, action, matters }
                }));
            }
        }
    }
    let declared = if is_local { format!("local uchar16 local_bytes[{}];", room / 16) } else { String::new() };
    let source = format!(
        "typedef uchar bytes1; typedef uchar2 bytes2; typedef uchar4 bytes4; typedef uchar8 bytes8; typedef uchar16 bytes16;
        kernel void k(global uchar *global_bytes) {{ {declared}
        int sum = 0, item = get_global_linear_id(), x = get_{space}_id(0), y = get_{space}_id(1), z = get_{space}_id(2);\n{body}
        if (item < 0) global_bytes[0] = sum; }}"
    );
    let sizes = |size: [i64; 3]| size.map(|extent| extent as usize);
    Model { source, range: NdRange::new(sizes(global_size)).local(sizes(group_size)), accesses }
}

/// Returns whether there is a race, or `None` if the only races are of a kind that the check is allowed to miss.
fn verdict(accesses: &mut [ByteAccess]) -> Option<bool> {
    accesses.sort_unstable_by_key(|access| access.byte);
    let mut verdict = Some(false);
    for list in accesses.chunk_by(|a, b| a.byte == b.byte) {
        for (a, b) in list.iter().filter(|a| a.action != Action::Read).flat_map(|a| list.iter().map(move |b| (a, b))) {
            let is_ordered = a.item == b.item || a.group == b.group && a.phase != b.phase;
            match (a.action, b.action) {
                _ if is_ordered => {}
                (Action::Atomic, Action::Atomic) => {}
                (Action::Write, Action::Write) if a.item % 251 == b.item % 251 => verdict = None,
                _ => return Some(true),
            }
        }
    }
    verdict
}

#[test]
fn the_check_agrees_with_comparing_every_pair() {
    let models = model_count();
    let (mut verdicts, mut report) = ([0; 2], String::new());
    for seed in 0..models {
        let Model { source, range, mut accesses } = generate(&mut Rng::with_seed(seed));
        let Some(is_racy) = verdict(&mut accesses) else { continue };
        let (result, findings) = run(&source, false, seed % 4, |context, queue, kernel| {
            queue.launch(kernel, range, (&context.buffer_from(&vec![0u8; GLOBAL_BYTES as usize])?,))?;
            queue.finish().map(|()| Vec::new())
        });
        result.unwrap();
        assert!(findings.iter().all(|finding| finding.kind() == Kind::DataRace), "{}", rendered(&findings));
        if findings.is_empty() == is_racy {
            report += &format!("seed {seed}, {range:?}, racy: {is_racy}\n{source}\n{}\n", rendered(&findings));
        }
        accesses.retain(|access| access.matters);
        if verdict(&mut accesses).is_some_and(|harms| harms != findings.iter().any(Finding::is_defect)) {
            report += &format!("seed {seed}, {range:?}, wrongly graded\n{source}\n{}\n", rendered(&findings));
        }
        verdicts[usize::from(is_racy)] += 1;
    }
    assert!(report.is_empty(), "{report}");
    assert!(verdicts.iter().all(|&count| count > models / 5), "the generator is lopsided: {verdicts:?}");
}
