//! What the debugger prints of a kernel's values. Each kernel is stopped where work-item 5 reaches the line `// here`.

use clrig::{Context, NdRange, Program, Queue, Result};

use crate::typed;

/// Runs `k(global int *p, int n)` in two work-groups of four, where `p` holds 0, 10, … 70 and `n` is 3.
fn eight(context: &Context, queue: &Queue, program: &Program) -> Result<()> {
    let buffer = context.buffer_from(&[0, 10, 20, 30, 40, 50, 60, 70])?;
    queue.launch(&program.kernel("k")?, NdRange::from(8).local(4), (&buffer, 3))?;
    queue.finish()
}

/// Returns the answer to each command.
fn ask(source: &str, commands: &[String]) -> Vec<String> {
    let line = source.lines().position(|line| line.ends_with("// here")).unwrap() + 1;
    let (transcript, _) = typed(source, eight, format!("break {line} workitem 5\nrun\n{}", commands.join("\n")));
    let answers = transcript.split("(clrig) ").map(|it| it.split_once('\n').unwrap().1.trim_end().to_owned());
    let mut answers = Vec::from_iter(answers);
    assert!(answers[2].starts_with("Breakpoint 1\n"), "{transcript}");
    assert_eq!(answers.len(), 3 + commands.len());
    answers.split_off(3)
}

/// Checks what each expression prints. One that begins with `x/` is examined, and one with `whatis` gives its type.
#[track_caller]
fn check(source: &str, cases: &[(&str, &str)]) {
    let is_command = |asked: &str| asked.starts_with("x/") || asked.starts_with("whatis ");
    let commands = cases.iter().map(|&(asked, _)| if is_command(asked) { asked.into() } else { format!("p {asked}") });
    for (&(asked, expected), answer) in cases.iter().zip(ask(source, &Vec::from_iter(commands))) {
        let expected = match expected.strip_prefix("error: ") {
            Some(error) => format!("Error: {error}."),
            None if asked.starts_with("whatis ") => format!("type = {expected}"),
            None if is_command(asked) => expected.into(),
            None => format!("{asked} = {expected}"),
        };
        assert_eq!(answer, expected, "{asked}");
    }
}

const PLAIN: &str = "kernel void k(global int *p, int n) {
    int i = get_global_id(0), unset;
    global int *q = p + i, *null = 0, *wild;
    p[i] += n; // here
}";

const RECORDS: &str =
    "typedef struct { char tag; float3 speed; union { uint bits; float real; }; short pair[2]; } Body;
    struct Node { int key; struct Node *next; };
    kernel void k(global int *p, int n) {
        Body body;
        body.tag = 'a', body.speed.xy = (float2)(0.1f, -2), body.real = 1, body.pair[1] = -7;
        struct Node last = {2, 0}, first = {1, &last};
        int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, many[500] = {9}, blank[4];
        p[get_global_id(0)] = body.tag + first.key + grid[1][1] + many[n]; // here
    }";

#[test]
fn numbers_print_by_their_types() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global int *p, int n) {
            half h = 0.1f; float f = 1.0f / n; double d = 1e300; bool b = n; uchar u = 200; long l = -(1L << 40);
            int4 v = (int4)(1, 2, 3, n); float2 part; part.y = 0.5f; uchar16 wide = 7;
            p[get_global_id(0)] = 0; // here
        }";
    check(
        source,
        &[
            ("h", "0.1"),
            ("f", "0.33333334"),
            ("d", "1e300"),
            ("b", "true"),
            ("u + u", "400"),
            ("l", "-1099511627776"),
            ("v", "(1, 2, 3, 3)"),
            ("v.wzx", "(3, 3, 1)"),
            ("v.hi + v.s01 * 2", "(5, 7)"),
            ("v > 2", "(0, 0, -1, -1)"),
            ("v[1]", "2"),
            ("wide.sF", "7"),
            ("part", "(<uninitialised>, 0.5)"),
            ("part.z", "error: `float2` has no member `z`"),
            ("whatis v.even", "int2"),
            ("whatis f * d", "double"),
        ],
    );
}

#[test]
fn arithmetic_is_that_of_c() {
    check(
        PLAIN,
        &[
            ("1 + 2 * n - 8 / 3", "5"),
            ("-7 / 2 * 10 + -7 % 2", "-31"),
            ("-1 < 1u", "0"),
            ("-1 < 1L", "1"),
            ("0xffffffff + 1", "0"),
            ("4294967295 + 1", "4294967296"),
            ("(uchar)300 + (int)2.9f", "46"),
            ("(unsigned char)-1", "255"),
            ("n / 2.0 + 1e-1 * 0 + .25", "1.75"),
            ("1 << 33 | 010 ^ ~-1", "10"),
            ("i == 5 && !(n > 3) ? 'a' : 0", "97"),
            ("null && *null", "0"),
            ("sizeof(float3) + sizeof *p", "20"),
            ("n / 0", "error: the expression divides by zero"),
            ("1.5 % 2", "error: `%` takes integers, not `double`"),
        ],
    );
}

#[test]
fn work_item_functions_answer_for_the_chosen_work_item() {
    check(
        PLAIN,
        &[
            ("get_global_id(0)", "5"),
            ("get_local_id(0)", "1"),
            ("get_group_id(0)", "1"),
            ("get_num_groups(0) * get_local_size(0)", "8"),
            ("get_global_size(7)", "1"),
            ("get_work_dim()", "1"),
        ],
    );
}

#[test]
fn pointers_name_their_objects_and_keep_to_them() {
    check(
        PLAIN,
        &[
            ("q", "<byte 20 of 32 in `p`>"),
            ("&q[-1]", "<byte 16 of 32 in `p`>"),
            ("*q + q[1] + *(q - 4)", "120"),
            ("q - p", "5"),
            ("p[1]@3", "{10, 20, 30}"),
            ("*(global int2 *)q", "(50, 60)"),
            ("null", "NULL"),
            ("whatis p[0]@2", "int[2]"),
            ("*null", "error: the pointer is null"),
            ("*wild", "error: the pointer is uninitialised"),
            ("p[8]", "error: out of bounds: 4 bytes at offset 32 of `p`, which has 32"),
            ("p[-1] + 1", "error: out of bounds: 4 bytes at offset -4 of `p`, which has 32"),
            ("p[0]@9", "error: out of bounds: 36 bytes at offset 0 of `p`, which has 32"),
            ("&i", "error: the value is not in memory, so it has no address"),
        ],
    );
}

#[test]
fn aggregates_print_by_member_and_mark_what_is_uninitialised() {
    let body = "{tag = 97 'a', speed = (0.1, -2, <uninitialised>), {bits = 1065353216, real = 1}, \
                pair = {<uninitialised>, -7}}";
    check(
        RECORDS,
        &[
            ("body", body),
            ("body.bits == 0x3f800000", "1"),
            ("body.pair[0] + 1", "<uninitialised>"),
            ("first", "{key = 1, next = <byte 0 of 16 in `last`>}"),
            ("first.next->key", "2"),
            ("first.next->next->key", "error: the pointer is null"),
            ("grid", "{{1, 2, 3}, {4, 5, 6}}"),
            ("grid[0][3]", "error: out of bounds: `int[3]` has no element 3"),
            ("many", "{9, 0 <repeats 199 times>, ...}"),
            ("blank", "<uninitialised>"),
            ("whatis &grid[1]", "int (*)[3]"),
        ],
    );
}

#[test]
fn each_frame_sees_the_names_of_its_own_blocks() {
    let source = "constant int table[2] = {4, 5};
        global int total = 6;
        int twice(int n) {
            int doubled = 2 * n;
            return doubled + table[0]; // here
        }
        kernel void k(global int *p, int n) {
            local int shared[4];
            int i = get_local_id(0);
            { int gone = 1; shared[i] = i + gone; }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int n = 7; n < 8; n++) p[get_global_id(0)] = twice(n + total);
            int later = 0;
        }";
    let commands = ["info args", "info locals", "p table[1] + total", "up", "info args", "info locals", "p later"];
    let answers = ask(source, &commands.map(String::from));
    assert_eq!(answers[..3], ["n = 13", "doubled = 26", "table[1] + total = 11"]);
    assert_eq!(answers[4], "p = <byte 0 of 32 in `p`>");
    let mut locals = Vec::from_iter(answers[5].lines());
    locals.sort();
    assert_eq!(locals, ["i = 1", "n = 7", "shared = {1, 2, 3, 4}"]);
    assert_eq!(answers[6], "Error: no variable `later` is in scope here.");
}

#[test]
fn memory_is_examined_in_the_formats_of_gdb() {
    check(
        PLAIN,
        &[
            ("x/2xw q", "`p`+20:  0x00000032  0x0000003c"),
            ("x/5 p", "`p`+0:  0  10  20  30\n`p`+16:  40"),
            ("x/2tb p[1]", "`p`+4:  00001010  00000000"),
            ("x/4d &q[1]", "`p`+24:  60  70\n`p` ends after 32 bytes"),
            ("x/1x null", "error: the pointer is null"),
            ("x/0x p", "error: the count must be from 1 to 4096"),
        ],
    );
    check(RECORDS, &[("x/3f body.speed", "`body`+16:  0.1  -2  <uninitialised>")]);
}

#[test]
fn a_malformed_expression_is_an_error() {
    let (deep, long) = ("(".repeat(100), "1+".repeat(10_000));
    check(
        PLAIN,
        &[
            ("-", "error: expected a value at the end of the expression"),
            ("p[1", "error: expected `]` at the end of the expression"),
            ("n n", "error: expected an operator, but found `n`"),
            ("09", "error: `09` is not a valid constant"),
            ("n € 2", "error: `€` cannot be part of an expression"),
            ("missing", "error: no variable `missing` is in scope here"),
            ("unset ? 1 : 2", "error: the condition is uninitialised"),
            (&deep, "error: the expression is nested more than 48 deep"),
            (&long, "error: the expression has more than 256 tokens"),
        ],
    );
}

#[test]
fn every_pair_of_extreme_operands_gives_a_value_or_an_error() {
    let operands = "p body grid body.speed blank[0] 0 -1 (-1ul) (1L<<63) 1e308 NULL (p[0]@-1ul) ((int*)-1) 'é'";
    let mut commands = Vec::new();
    for (left, right) in operands.split(' ').flat_map(|left| operands.split(' ').map(move |right| (left, right))) {
        let operators = "+ - * / % << >> & < && @ . ->".split(' ');
        for text in operators.map(|it| format!("{left} {it} {right}")).chain([format!("&{left}[{right}]")]) {
            commands.extend(["print", "x/2", "watch"].map(|verb| format!("{verb} {text}")));
        }
    }
    assert!(ask(RECORDS, &commands).iter().all(|answer| (1..400).contains(&answer.len())));
}
