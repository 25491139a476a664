//! Generates kernels from a seed. They have no undefined behaviour, so every bit of their output has one right value.
//!
//! A kernel is `generated(global const uchar *in, global ulong *slots, global uint *rows, global uint *counters)`. Each
//! work-item folds what it computes into its own part of `slots`, one slot for each `CHECK` in the source.

mod expression;
mod index;
mod input;
mod statement;
mod types;

pub use input::value;
pub use types::{DOUBLE, FLOAT, INT, SCALARS, Type};

use expression::Expressions;
use fastrand::Rng;
use statement::{CONTEXT, Function, Writer};
use std::rc::Rc;
use types::{Kind, Record, Shape, UINT};

/// How many `uint`s of `rows` belong to each work-item.
pub const ROW: usize = 4;
/// The atomic operations. Each has a counter to itself, since only atomics of one kind commute.
const ATOMICS: [&str; 6] = ["add", "sub", "max", "or", "xor", "min"];
pub const COUNTERS: usize = ATOMICS.len();

pub struct Program {
    pub source: String,
    pub input: Vec<u8>,
    pub slots: usize,
    pub local_size: [usize; 3],
    pub global_size: [usize; 3],
}

fn program(seed: u64, write: impl FnOnce(&mut Writer, usize)) -> Program {
    let mut random = Rng::with_seed(seed);
    let (input, group_size) = (input::tables(&mut random), random.choice([1, 5, 8, 16, 33, 70]).unwrap());
    let mut writer = Writer::new(Expressions { random, variables: vec![] }, include_str!("prelude.cl").into());
    write(&mut writer, group_size);
    let source = format!("#define SLOTS {}\n{}}}\n", writer.slots, writer.source);
    Program {
        source,
        input,
        slots: writer.slots,
        local_size: [group_size, 1, 1],
        global_size: [group_size * (32 / group_size + 2), 1, 1],
    }
}

/// Generates a kernel of independent expressions, so that a disagreement points to a small one.
pub fn expressions(seed: u64) -> Program {
    program(seed, |writer, _| {
        writer.open_kernel();
        for index in 0..120 {
            let ty = writer.expressions.any_type();
            let value = writer.expressions.value(ty, 1 + u32::from(index >= 70) + u32::from(index >= 115));
            writer.check(&value, ty);
        }
    })
}

/// Generates a kernel of index arithmetic, which runs over many groups in up to three dimensions.
pub fn indices(seed: u64) -> Program {
    let program = program(seed, |writer, _| {
        writer.open_kernel();
        for _ in 0..30 {
            writer.indexing();
        }
    });
    let mut random = Rng::with_seed(seed);
    let local_size = random
        .choice([[1, 1, 1], [7, 1, 1], [64, 1, 1], [256, 1, 1], [8, 8, 1], [16, 3, 1], [1, 32, 1], [4, 2, 3]])
        .unwrap();
    let groups = random.choice([[1, 1, 1], [19, 1, 1], [3, 4, 1], [2, 2, 3]]).unwrap();
    Program { local_size, global_size: [0, 1, 2].map(|axis| local_size[axis] * groups[axis]), ..program }
}

/// Generates a kernel with structs, unions, functions and control flow. It runs in phases, between which the work-items
/// exchange data.
pub fn statements(seed: u64) -> Program {
    program(seed, |writer, group_size| {
        for _ in 0..3 {
            writer.record();
        }
        for _ in 0..2 {
            writer.function();
        }
        writer.open_kernel();
        writer.line(format!("local uint tile[{group_size}][{ROW}], tally[{COUNTERS}]; uint me = get_local_id(0);"));
        writer.line(format!("global uint *row = rows + id * {ROW};"));
        writer.line(format!("for (int i = 0; i < {ROW}; i++) tile[me][i] = id + i;"));
        writer.line(format!("for (uint i = me; i < {COUNTERS}; i += {group_size}) tally[i] = 1000;"));
        writer.line("barrier(CLK_LOCAL_MEM_FENCE);");
        let row = Shape::Array(Shape::Value(UINT).into(), ROW);
        writer.expressions.variables = vec![("tile[me]".into(), row.clone()), ("row".into(), row)];
        for record in writer.records.clone() {
            writer.check(&format!("sizeof({})", record.name), UINT);
            writer.declare(Shape::Record(record));
        }
        for _ in 0..2 {
            writer.phase(group_size);
        }
        writer.block(2, &["return;"]);
        for (name, shape) in writer.expressions.variables.clone() {
            writer.check_variable(&name, &shape);
        }
    })
}

impl Writer {
    fn open_kernel(&mut self) {
        self.may_enter_loops = false;
        self.line("kernel void generated(global const uchar *in, global ulong *slots, global uint *rows, global uint *counters) {");
        self.line("uint id = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));");
        self.line("global ulong *out = slots + id * SLOTS;");
    }

    fn record(&mut self) {
        let is_union = self.expressions.random.u8(..4) == 0;
        let mut member = || {
            if !is_union {
                return self.shape();
            }
            let (bits, kind) =
                (8 << self.expressions.random.u8(..4), self.expressions.pick(&[Kind::Signed, Kind::Unsigned]));
            let lanes = self.expressions.pick(&[1, 2]);
            Shape::Array(Shape::Value(Type { kind, bits, lanes }).into(), 128 / bits as usize / lanes)
        };
        let members = vec![member(), member(), member()];
        let name = format!("{} {}", if is_union { "union" } else { "struct" }, self.name("R"));
        let declarations: String =
            members.iter().enumerate().map(|(at, member)| member.declare(&format!("m{at}")) + "; ").collect();
        self.line(format!("{name} {{ {declarations}}};"));
        self.records.push(Rc::new(Record { name, is_union, members }));
    }

    fn function(&mut self) {
        let [result, value, pointee] = [(); 3].map(|()| self.assignable_shape());
        let name = self.name("f");
        self.line(format!(
            "__attribute__((noinline)) {}({CONTEXT}, {}, {}) {{",
            result.declare(&name),
            value.declare("a"),
            pointee.declare("*b")
        ));
        self.expressions.variables = vec![("a".into(), value.clone()), ("(*b)".into(), pointee.clone())];
        let [early, last] = [(); 2].map(|()| format!("return {};", self.whole(&result)));
        self.block(2, &[&early]);
        self.line(last + "\n}");
        self.functions.push(Function { name, result, parameters: [value, pointee] });
    }

    /// Writes one phase: each work-item works on its own data and uses atomics, and then reads a neighbour's data
    /// between two barriers.
    fn phase(&mut self, group_size: usize) {
        let in_loop = self.expressions.random.bool();
        self.line(if in_loop { "for (uint pass = 0; pass <= get_group_id(0) % 3; pass++) {" } else { "{" });
        let variables = self.expressions.variables.len();
        for _ in 0..3 {
            self.statement(2);
        }
        let which = self.expressions.random.usize(..COUNTERS);
        for counters in ["tally", "counters"] {
            let (condition, value) = (self.expressions.condition(0), self.expressions.value(UINT, 1));
            self.line(format!("if ({condition}) atomic_{}({counters} + {which}, {value});", ATOMICS[which]));
        }
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
        let neighbour = format!("(me + {}) % {group_size}", self.expressions.random.u8(1..9));
        self.line(barrier);
        self.check(&format!("vload4(0, tile[{neighbour}])"), UINT.with_lanes(ROW));
        self.check(&format!("vload4(id - me + {neighbour}, rows)"), UINT.with_lanes(ROW));
        self.check(&format!("tally[{which}]"), UINT);
        self.line(format!("{barrier}\n}}"));
        self.expressions.variables.truncate(variables);
    }
}
