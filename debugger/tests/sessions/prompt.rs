//! Sessions at the prompt, each beside its transcript. `UPDATE_EXPECT=1` rewrites the transcripts.
//!
//! A test's commands are the lines of its transcript that begin with the prompt.

use clrig::{Context, Program, Queue};
use expect_test::{Expect, expect};

use crate::{CALLS, Host, four, typed};

/// Compares a session with its transcript. Returns whether the debugger says that the recording has a defect.
fn session(source: &str, host: Host, transcript: Expect) -> bool {
    let commands = transcript.data().lines().filter_map(|line| line.trim().strip_prefix("(clrig) "));
    let (output, has_defect) = typed(source, host, Vec::from_iter(commands).join("\n"));
    transcript.assert_eq(&without_host_lines(&output));
    has_defect
}

/// Puts `host.rs` for each place in the tests, since those move whenever a transcript grows.
fn without_host_lines(text: &str) -> String {
    let mut parts = text.split("debugger/tests/sessions/");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + "host.rs" + part.trim_start_matches(|it: char| !it.is_whitespace()))
}

#[test]
fn steps_enter_and_leave_calls() {
    let transcript = expect![[r#"
        The recording has 1 launch and 0 findings. Type `run` to start, or `help`.
        (clrig) break k workitem 2
        Breakpoint 1 in k at test.cl:12 for work-item (2, 0, 0)
        (clrig) run
        Breakpoint 1
        [launch 1, work-item (2, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:12
        12       int i = get_global_id(0);
        (clrig) next
        13       int total = sum_of_squares(data[i], i);
        (clrig) step
        [launch 1, work-item (2, 0, 0)] sum_of_squares (a=12, b=2) at test.cl:7
        7        int first = square(a);
        (clrig) s
        [launch 1, work-item (2, 0, 0)] square (x=12) at test.cl:2
        2        int y = x * x;
        (clrig) n
        3        return y;
        (clrig) bt
        #0  square (x=12) at test.cl:3
        #1  sum_of_squares (a=12, b=2) at test.cl:7
        #2  k (data=<byte 0 of 16 in `data`>) at test.cl:13
        (clrig) info locals
        y = 144
        (clrig) up
        #1  sum_of_squares (a=12, b=2) at test.cl:7
        7        int first = square(a);
        (clrig) info args
        a = 12
        b = 2
        (clrig) p a + b
        a + b = 14
        (clrig) down
        #0  square (x=12) at test.cl:3
        3        return y;
        (clrig) frame 2
        #2  k (data=<byte 0 of 16 in `data`>) at test.cl:13
        13       int total = sum_of_squares(data[i], i);
        (clrig) f 0
        #0  square (x=12) at test.cl:3
        3        return y;
        (clrig) finish
        [launch 1, work-item (2, 0, 0)] sum_of_squares (a=12, b=2) at test.cl:7
        7        int first = square(a);
        (clrig) finish
        [launch 1, work-item (2, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:13
        13       int total = sum_of_squares(data[i], i);
        (clrig) n
        14       if (i % 2)
        (clrig) p total
        total = 148
        (clrig) n 2
        18       data[i] = total;
        (clrig) n
        The work-item is at the end of the kernel.
        18       data[i] = total;
        (clrig) n
        The recording has ended, with 0 findings.
    "#]];
    assert!(!session(CALLS, four, transcript));
}

#[test]
fn steps_back_undo_steps() {
    let transcript = expect![[r#"
        The recording has 1 launch and 0 findings. Type `run` to start, or `help`.
        (clrig) b 18 if i == 3
        Breakpoint 1 at test.cl:18 if i == 3
        (clrig) r
        Breakpoint 1
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:18
        18       data[i] = total;
        (clrig) p total
        total = -178
        (clrig) p/x -total
        -total = 0xb2
        (clrig) reverse-next
        15           total = -total;
        (clrig) p total
        total = 178
        (clrig) rn 2
        13       int total = sum_of_squares(data[i], i);
        (clrig) rs
        12       int i = get_global_id(0);
        (clrig) n
        13       int total = sum_of_squares(data[i], i);
        (clrig) reverse-step
        12       int i = get_global_id(0);
        (clrig) bt
        #0  k (data=<byte 0 of 16 in `data`>) at test.cl:12
        (clrig) rn 9
        The work-item is at its first line, so there is no step to take back.
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:12
        12       int i = get_global_id(0);
        (clrig) rc
        This is the start of the recording.
        (clrig) c
        Breakpoint 1
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:18
        18       data[i] = total;
        (clrig) c
        The recording has ended, with 0 findings.
        (clrig) rs
        Breakpoint 1
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:18
        18       data[i] = total;
        (clrig) rc
        This is the start of the recording.
    "#]];
    assert!(!session(CALLS, four, transcript));
}

#[test]
fn work_items_that_branch_apart_each_have_a_line() {
    let transcript = expect![[r#"
        The recording has 1 launch and 0 findings. Type `run` to start, or `help`.
        (clrig) b test.cl:15
        Breakpoint 1 at test.cl:15
        (clrig) b 17
        Breakpoint 2 at test.cl:17
        (clrig) b square if x == 12
        Breakpoint 3 in square at test.cl:2 if x == 12
        (clrig) info breakpoints
        Breakpoint 1 at test.cl:15
        Breakpoint 2 at test.cl:17
        Breakpoint 3 in square at test.cl:2 if x == 12
        (clrig) run
        Breakpoint 3
        [launch 1, work-item (2, 0, 0)] square (x=12) at test.cl:2
        2        int y = x * x;
        (clrig) delete 3
        (clrig) c
        Breakpoint 1, hit by 2 work-items
        [launch 1, work-item (1, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:15
        15           total = -total;
        (clrig) info workitems
          (0, 0, 0): waiting at test.cl:17
        * (1, 0, 0): running at test.cl:15
          (2, 0, 0): waiting at test.cl:17
          (3, 0, 0): running at test.cl:15
        (clrig) wi 2
        [launch 1, work-item (2, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:17
        17           total += 1;
        (clrig) p i
        i = 2
        (clrig) workitem
        [launch 1, work-item (2, 0, 0)]
        (clrig) c
        Breakpoint 2, hit by 2 work-items
        [launch 1, work-item (2, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:17
        17           total += 1;
        (clrig) d
        (clrig) i b
        No breakpoints.
        (clrig) c
        The recording has ended, with 0 findings.
    "#]];
    assert!(!session(CALLS, four, transcript));
}

#[test]
fn list_shows_the_source() {
    let transcript = expect![[r#"
        The recording has 1 launch and 0 findings. Type `run` to start, or `help`.
        (clrig) info sources
        test.cl
        (clrig) list
        6    int sum_of_squares(int a, int b) {
        7        int first = square(a);
        8        return first + square(b);
        9    }
        10
        11   kernel void k(global int *data) {
        12       int i = get_global_id(0);
        13       int total = sum_of_squares(data[i], i);
        14       if (i % 2)
        15           total = -total;
        (clrig) l
        16       else
        17           total += 1;
        18       data[i] = total;
        19   }
        (clrig) l square
        1    int square(int x) {
        2        int y = x * x;
        3        return y;
        4    }
        5
        6    int sum_of_squares(int a, int b) {
        7        int first = square(a);
        8        return first + square(b);
        9    }
        10
        (clrig) l test.cl:19
        14       if (i % 2)
        15           total = -total;
        16       else
        17           total += 1;
        18       data[i] = total;
        19   }
        (clrig) l
        test.cl ends at line 19.
        (clrig) step
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:12
        12       int i = get_global_id(0);
        (clrig) info launches
        * 1  k, global size [4], local size [4], by clEnqueueNDRangeKernel at host.rs (call 8)
    "#]];
    assert!(!session(CALLS, four, transcript));
}

#[test]
fn a_barrier_lets_each_work_item_see_the_others_writes() {
    let source = "\
kernel __attribute__((reqd_work_group_size(2, 1, 1))) void k(global int *data) {
    local int tile[2];
    int l = get_local_id(0);
    tile[l] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    int other = tile[1 - l];
    data[get_global_id(0)] = other;
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 0 findings. Type `run` to start, or `help`.
        (clrig) break 4
        Breakpoint 1 at test.cl:4
        (clrig) run
        Breakpoint 1, hit by 2 work-items
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        tile[l] = data[get_global_id(0)];
        (clrig) p tile
        tile = <uninitialised>
        (clrig) next
        5        barrier(CLK_LOCAL_MEM_FENCE);
        (clrig) p tile
        tile = {10, 11}
        (clrig) next
        6        int other = tile[1 - l];
        (clrig) next
        7        data[get_global_id(0)] = other;
        (clrig) p other
        other = 11
        (clrig) workitem 3
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:7
        7        data[get_global_id(0)] = other;
        (clrig) p other
        other = 12
        (clrig) p get_group_id(0)
        get_group_id(0) = 1
        (clrig) x/4dw data
        `data`+0:  11  10  12  13
        (clrig) origin tile[0]
        It is written here, by work-item (2, 0, 0).
        [launch 1, work-item (2, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        tile[l] = data[get_global_id(0)];
        (clrig) wi 1
        [launch 1, work-item (1, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        tile[l] = data[get_global_id(0)];
        (clrig) wi 4
        Launch 1 has no work-item (4, 0, 0).
    "#]];
    assert!(!session(source, four, transcript));
}

#[test]
fn origin_goes_from_a_race_to_its_other_side() {
    let source = "\
kernel void k(global int *data) {
    local int tile[4];
    int l = get_local_id(0);
    tile[l] = data[l];
    data[l] = tile[3 - l];
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 1 finding. Type `run` to start, or `help`.
        (clrig) info findings
        1  data-race (launch 1, test.cl:5): read at offset 12 of the local variable `tile` (16 bytes) races with a write by another work-item of the group
        (clrig) run
        error[data-race]: read at offset 12 of the local variable `tile` (16 bytes) races with a write by another work-item of the group
          --> test.cl:5:15
           |
         5 |     data[l] = tile[3 - l];
           |               ^^^^^^^^^^^ work-item (0, 0, 0), and 3 more
          --> test.cl:4:5
           |
         4 |     tile[l] = data[l];
           |     ^^^^^^^ the write, by work-item (3, 0, 0)
           = no barrier with CLK_LOCAL_MEM_FENCE comes between them
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = seed 0 replays this
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:5
        5        data[l] = tile[3 - l];
        (clrig) origin
        The other side of the race is this write, by work-item (3, 0, 0).
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        tile[l] = data[l];
        (clrig) p l
        l = 3
        (clrig) continue
        error[data-race]: read at offset 12 of the local variable `tile` (16 bytes) races with a write by another work-item of the group
          --> test.cl:5:15
           |
         5 |     data[l] = tile[3 - l];
           |               ^^^^^^^^^^^ work-item (0, 0, 0), and 3 more
          --> test.cl:4:5
           |
         4 |     tile[l] = data[l];
           |     ^^^^^^^ the write, by work-item (3, 0, 0)
           = no barrier with CLK_LOCAL_MEM_FENCE comes between them
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = seed 0 replays this
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:5
        5        data[l] = tile[3 - l];
        (clrig) continue
        The recording has ended, with 1 finding.
        (clrig) reverse-continue
        error[data-race]: read at offset 12 of the local variable `tile` (16 bytes) races with a write by another work-item of the group
          --> test.cl:5:15
           |
         5 |     data[l] = tile[3 - l];
           |               ^^^^^^^^^^^ work-item (0, 0, 0), and 3 more
          --> test.cl:4:5
           |
         4 |     tile[l] = data[l];
           |     ^^^^^^^ the write, by work-item (3, 0, 0)
           = no barrier with CLK_LOCAL_MEM_FENCE comes between them
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = seed 0 replays this
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:5
        5        data[l] = tile[3 - l];
    "#]];
    assert!(session(source, four, transcript));
}

#[test]
fn origin_finds_the_other_lane_of_one_store() {
    let source = "\
kernel void k(global int *data) {
    data[0] = get_global_id(0);
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 1 finding. Type `run` to start, or `help`.
        (clrig) run
        error[data-race]: write at offset 0 of a 16-byte buffer (argument 0, `data`) races with a write by another work-item of the group
          --> test.cl:2:5
           |
         2 |     data[0] = get_global_id(0);
           |     ^^^^^^^ work-item (1, 0, 0), and 2 more
          --> test.cl:2:5
           |
         2 |     data[0] = get_global_id(0);
           |     ^^^^^^^ the write, by work-item (0, 0, 0)
           = they write different values in one statement: give each work-item its own bytes, or let only one write
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = buffer 1 was created by clCreateBuffer at host.rs
           = seed 0 replays this
        [launch 1, work-item (1, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:2
        2        data[0] = get_global_id(0);
        (clrig) origin
        The other side of the race is this write, by work-item (0, 0, 0).
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:2
        2        data[0] = get_global_id(0);
        (clrig) quit
    "#]];
    assert!(session(source, four, transcript));
}

#[test]
fn uninitialised_values_are_marked_and_traced() {
    let source = "\
typedef struct { int count; float2 speed; } body;
kernel void k(global int *data) {
    int limit;
    body b;
    b.speed.x = 1.5f;
    if (data[get_global_id(0)] > 11)
        limit = 1;
    if (limit)
        data[get_global_id(0)] = b.speed.x;
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 1 finding. Type `run` to start, or `help`.
        (clrig) run
        error[uninitialised]: a branch depends on an uninitialised value
          --> test.cl:8:9
           |
         8 |     if (limit)
           |         ^^^^^ work-item (0, 0, 0), and 1 more
          --> test.cl:3:9
           |
         3 |     int limit;
           |         ^^^^^ the value comes from `limit`, which was never written
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = seed 0 replays this
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:8
        8        if (limit)
        (clrig) info locals
        limit = <uninitialised>
        b = {count = <uninitialised>, speed = (1.5, <uninitialised>)}
        (clrig) whatis b.speed
        type = float2
        (clrig) origin
        It is declared here without a value.
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:3
        3        int limit;
        (clrig) c
        error[uninitialised]: a branch depends on an uninitialised value
          --> test.cl:8:9
           |
         8 |     if (limit)
           |         ^^^^^ work-item (0, 0, 0), and 1 more
          --> test.cl:3:9
           |
         3 |     int limit;
           |         ^^^^^ the value comes from `limit`, which was never written
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = seed 0 replays this
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:8
        8        if (limit)
        (clrig) wi 3
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:8
        8        if (limit)
        (clrig) p limit
        limit = 1
        (clrig) origin limit
        It is written here, by work-item (3, 0, 0).
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:7
        7            limit = 1;
        (clrig) origin b.speed.x
        It is written here, by work-item (3, 0, 0).
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:5
        5        b.speed.x = 1.5f;
        (clrig) origin b.count
        It is declared here without a value.
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        body b;
    "#]];
    assert!(session(source, four, transcript));
}

#[test]
fn origin_goes_from_an_undefined_result_to_its_store() {
    let source = "\
kernel void k(global int *data) {
    int scratch[2];
    scratch[0] = 1;
    data[get_global_id(0)] = scratch[0] + scratch[get_global_id(0) / 3];
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 1 finding. Type `run` to start, or `help`.
        (clrig) run
        error[uninitialised]: a result computed from uninitialised data reaches the host: kernel `k` wrote it through argument 0, `data` (4 bytes, the first at offset 12)
          --> test.cl:4:30
           |
         4 |     data[get_global_id(0)] = scratch[0] + scratch[get_global_id(0) / 3];
           |                              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
          --> test.cl:2:9
           |
         2 |     int scratch[2];
           |         ^^^^^^^ the value comes from the private variable `scratch`, which was never written
           = the command was enqueued by clEnqueueReadBuffer at host.rs
           = buffer 1 was created by clCreateBuffer at host.rs
        (clrig) p data
        No kernel is running. Use `run`, `step` or `reverse-step` to enter one.
        (clrig) origin
        It is written here, by work-item (3, 0, 0).
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        data[get_global_id(0)] = scratch[0] + scratch[get_global_id(0) / 3];
        (clrig) p scratch
        scratch = {1, <uninitialised>}
    "#]];
    assert!(session(source, four, transcript));
}

#[test]
fn origin_goes_from_a_barrier_to_a_work_item_that_misses_it() {
    let source = "\
kernel void k(global int *data) {
    int i = get_global_id(0);
    if (i < 3)
        barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = i;
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 1 finding. Type `run` to start, or `help`.
        (clrig) run
        error[divergence]: only 3 of the 4 work-items of a group reach a barrier
          --> test.cl:4:9
           |
         4 |         barrier(CLK_LOCAL_MEM_FENCE);
           |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^ work-item (0, 0, 0), and 2 more
           = work-item (3, 0, 0) is one that does not
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = seed 0 replays this
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4            barrier(CLK_LOCAL_MEM_FENCE);
        (clrig) origin
        One that does not reach it is work-item (3, 0, 0).
        [launch 1, work-item (3, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:5
        5        data[i] = i;
        (clrig) info workitems
          (0, 0, 0) to (2, 0, 0): running at test.cl:4
        * (3, 0, 0): waiting at test.cl:5
    "#]];
    assert!(session(source, four, transcript));
}

#[test]
fn origin_goes_from_a_read_as_another_type_to_the_write() {
    let source = "\
kernel void k(global int *data) {
    float real[1];
    real[0] = 1;
    data[get_global_id(0)] = *(int *)real;
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 1 finding. Type `run` to start, or `help`.
        (clrig) run
        warning[type-punning]: the bytes at offset 0 of the private variable `real` (4 bytes) are read as `int`, but were written as `float`
          --> test.cl:4:30
           |
         4 |     data[get_global_id(0)] = *(int *)real;
           |                              ^^^^^^^^^^^^ work-item (0, 0, 0), and 3 more
          --> test.cl:2:11
           |
         2 |     float real[1];
           |           ^^^^ declared here
          --> test.cl:3:5
           |
         3 |     real[0] = 1;
           |     ^^^^^^^ written as `float` here
           = a compiler may assume that the two do not overlap, and reorder them: use `as_type` or a union's members
           = this changes no result, since compilers see that both are the same variable
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = seed 0 replays this
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        data[get_global_id(0)] = *(int *)real;
        (clrig) origin
        It is written here, by work-item (0, 0, 0).
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:3
        3        real[0] = 1;
    "#]];
    assert!(!session(source, four, transcript));
}

#[test]
fn origin_says_when_local_memory_was_never_written() {
    let source = "\
kernel void k(global int *data) {
    local int flag;
    if (flag) data[get_global_id(0)] = 0;
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 1 finding. Type `run` to start, or `help`.
        (clrig) run
        error[uninitialised]: a branch depends on an uninitialised value
          --> test.cl:3:9
           |
         3 |     if (flag) data[get_global_id(0)] = 0;
           |         ^^^^ work-item (0, 0, 0), and 3 more
          --> test.cl:2:15
           |
         2 |     local int flag;
           |               ^^^^ the value comes from the local variable `flag`, which was never written
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = seed 0 replays this
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:3
        3        if (flag) data[get_global_id(0)] = 0;
        (clrig) origin
        There is no earlier line of this launch to go to: the value comes from the local variable `flag`, which was never written.
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:3
        3        if (flag) data[get_global_id(0)] = 0;
    "#]];
    assert!(session(source, four, transcript));
}

#[test]
fn printf_is_shown_when_its_launch_ends() {
    let source = r#"kernel void k(global int *data) { if (get_global_id(0) == 2) printf("\a%d\n", data[2]); }"#;
    let transcript = expect![[r#"
        The recording has 1 launch and 0 findings. Type `run` to start, or `help`.
        (clrig) run
        �12
        The recording has ended, with 0 findings.
    "#]];
    assert!(!session(source, four, transcript));
}

#[test]
fn a_run_stops_before_an_access_out_of_bounds() {
    let source = "\
kernel void k(global int *data) {
    int i = get_global_id(0);
    data[i] = data[i] + 1;
    printf(\"%d\\n\", data[2 * i]);
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 2 findings. Type `run` to start, or `help`.
        (clrig) run
        error[out-of-bounds]: read of 4 bytes at offset 16 of a 16-byte buffer (argument 0, `data`)
          --> test.cl:4:20
           |
         4 |     printf("%d\n", data[2 * i]);
           |                    ^^^^^^^^^^^ work-item (2, 0, 0), and 1 more
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = buffer 1 was created by clCreateBuffer at host.rs
           = seed 0 replays this
        [launch 1, work-item (2, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        printf("%d\n", data[2 * i]);
        (clrig) p i
        i = 2
        (clrig) p data[2 * i]
        Error: out of bounds: 4 bytes at offset 16 of `data`, which has 16.
        (clrig) origin
        This instruction is itself the cause of the finding. To follow a value, use `origin EXPR`.
        [launch 1, work-item (2, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        printf("%d\n", data[2 * i]);
        (clrig) c
        error[data-race]: read at offset 8 of a 16-byte buffer (argument 0, `data`) races with a write by another work-item of the group
          --> test.cl:4:20
           |
         4 |     printf("%d\n", data[2 * i]);
           |                    ^^^^^^^^^^^ work-item (1, 0, 0)
          --> test.cl:3:5
           |
         3 |     data[i] = data[i] + 1;
           |     ^^^^^^^ the write, by work-item (2, 0, 0)
           = no barrier with CLK_GLOBAL_MEM_FENCE comes between them
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = buffer 1 was created by clCreateBuffer at host.rs
           = seed 0 replays this
        [launch 1, work-item (1, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4        printf("%d\n", data[2 * i]);
    "#]];
    assert!(session(source, four, transcript));
}

#[test]
fn origin_follows_a_value_through_a_copy_to_an_earlier_launch_or_the_host() {
    let source = "\
kernel void fill(global int *out) {
    out[get_global_id(0)] = 100 + get_global_id(0);
}
kernel void add(global int *sum, global const int *a, global const int *b) {
    int i = get_global_id(0);
    sum[i] = a[i] + b[i];
}";
    let host = |context: &Context, queue: &Queue, program: &Program| {
        let [filled, a, b, sum] = [(); 4].map(|()| context.buffer_from(&[0; 2]).unwrap());
        queue.launch(&program.kernel("fill")?, 2, (&filled,))?;
        queue.copy(&filled, &a)?;
        queue.write(&b, &[1, 2])?;
        queue.launch(&program.kernel("add")?, 2, (&sum, &a, &b))?;
        queue.finish()
    };
    let transcript = expect![[r#"
        The recording has 2 launches and 0 findings. Type `run` to start, or `help`.
        (clrig) break 6 workitem 1
        Breakpoint 1 at test.cl:6 for work-item (1, 0, 0)
        (clrig) run
        Breakpoint 1
        [launch 2, work-item (1, 0, 0)] add (sum=<byte 0 of 8 in `sum`>, a=<byte 0 of 8 in `a`>, b=<byte 0 of 8 in `b`>) at test.cl:6
        6        sum[i] = a[i] + b[i];
        (clrig) origin b[i]
        The host wrote it, with clEnqueueWriteBuffer at host.rs (call 14).
        [launch 2, work-item (1, 0, 0)] add (sum=<byte 0 of 8 in `sum`>, a=<byte 0 of 8 in `a`>, b=<byte 0 of 8 in `b`>) at test.cl:6
        6        sum[i] = a[i] + b[i];
        (clrig) origin sum[i]
        No command has written it, so it is as it was when its memory was created.
        [launch 2, work-item (1, 0, 0)] add (sum=<byte 0 of 8 in `sum`>, a=<byte 0 of 8 in `a`>, b=<byte 0 of 8 in `b`>) at test.cl:6
        6        sum[i] = a[i] + b[i];
        (clrig) origin a[i]
        It is written here, by work-item (1, 0, 0).
        [launch 1, work-item (1, 0, 0)] fill (out=<byte 0 of 8 in `out`>) at test.cl:2
        2        out[get_global_id(0)] = 100 + get_global_id(0);
        (clrig) info launches
        * 1  fill, global size [2], local size [2], by clEnqueueNDRangeKernel at host.rs (call 11)
          2  add, global size [2], local size [2], by clEnqueueNDRangeKernel at host.rs (call 20)
        (clrig) origin out[1]
        No command has written it, so it is as it was when its memory was created.
        [launch 1, work-item (1, 0, 0)] fill (out=<byte 0 of 8 in `out`>) at test.cl:2
        2        out[get_global_id(0)] = 100 + get_global_id(0);
    "#]];
    assert!(!session(source, host, transcript));
}

#[test]
fn a_watchpoint_follows_an_address_through_work_items_and_launches() {
    let source = "\
kernel void fill(global int *out) {
    out[get_global_id(0)] = 100 + get_global_id(0);
}
kernel void add(global int *sum, global const int *a, global const int *b) {
    int i = get_global_id(0);
    sum[i] = a[i] + b[i];
}";
    let host = |context: &Context, queue: &Queue, program: &Program| {
        let [a, b] = [context.buffer_from(&[0; 2])?, context.buffer_from(&[1, 2])?];
        queue.launch(&program.kernel("fill")?, 2, (&a,))?;
        queue.launch(&program.kernel("add")?, 2, (&a, &b, &b))?;
        queue.finish()
    };
    let transcript = expect![[r#"
        The recording has 2 launches and 0 findings. Type `run` to start, or `help`.
        (clrig) step
        [launch 1, work-item (0, 0, 0)] fill (out=<byte 0 of 8 in `out`>) at test.cl:2
        2        out[get_global_id(0)] = 100 + get_global_id(0);
        (clrig) watch out[1]
        Watchpoint 1 on out[1]
        (clrig) c
        Watchpoint 1, out[1]
        Old value = 0
        New value = 101
        [launch 1, work-item (1, 0, 0)] fill (out=<byte 0 of 8 in `out`>) at test.cl:2
        2        out[get_global_id(0)] = 100 + get_global_id(0);
        (clrig) c
        Watchpoint 1, out[1]
        Old value = 101
        New value = 4
        [launch 2, work-item (1, 0, 0)] add (sum=<byte 0 of 8 in `sum`>, a=<byte 0 of 8 in `a`>, b=<byte 0 of 8 in `a`>) at test.cl:6
        6        sum[i] = a[i] + b[i];
        (clrig) c
        The recording has ended, with 0 findings.
        (clrig) rc
        Watchpoint 1, out[1], is about to be written
        Value = 101
        [launch 2, work-item (1, 0, 0)] add (sum=<byte 0 of 8 in `sum`>, a=<byte 0 of 8 in `a`>, b=<byte 0 of 8 in `a`>) at test.cl:6
        6        sum[i] = a[i] + b[i];
        (clrig) rc
        Watchpoint 1, out[1], is about to be written
        Value = 0
        [launch 1, work-item (1, 0, 0)] fill (out=<byte 0 of 8 in `out`>) at test.cl:2
        2        out[get_global_id(0)] = 100 + get_global_id(0);
        (clrig) rc
        This is the start of the recording.
    "#]];
    assert!(!session(source, host, transcript));
}

#[test]
fn a_watchpoint_follows_a_variable_through_a_loop() {
    let source = "\
kernel void k(global int *data) {
    int sum = 0;
    for (int j = 0; j < 4; j++)
        sum += data[j];
    if (sum < 0) data[get_global_id(0)] = sum;
}";
    let transcript = expect![[r#"
        The recording has 1 launch and 0 findings. Type `run` to start, or `help`.
        (clrig) break 4
        Breakpoint 1 at test.cl:4
        (clrig) run
        Breakpoint 1, hit by 4 work-items
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4            sum += data[j];
        (clrig) continue 2
        Breakpoint 1, hit by 4 work-items
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:4
        4            sum += data[j];
        (clrig) p j
        j = 2
        (clrig) delete 1
        (clrig) watch sum if sum > 40
        Watchpoint 2 on sum if sum > 40
        (clrig) continue
        Watchpoint 2, sum
        Old value = 33
        New value = 46
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:3
        3        for (int j = 0; j < 4; j++)
        (clrig) continue
        The recording has ended, with 0 findings.
    "#]];
    assert!(!session(source, four, transcript));
}

#[test]
fn a_loop_that_never_ends_is_a_stop() {
    let source = "\
kernel void k(global int *data) {
    while (data[0] == 10) {}
}";
    let host = |context: &Context, queue: &Queue, program: &Program| {
        // The launch fails, and the recording has that failure too.
        _ = four(context, queue, program);
        Ok(())
    };
    let transcript = expect![[r#"
        The recording has 1 launch and 1 finding. Type `run` to start, or `help`.
        (clrig) run
        error[no-progress]: a loop never ends: all that decides its end has come back to what it was before
          --> test.cl:2:5
           |
         2 |     while (data[0] == 10) {}
           |     ^^^^^ work-item (0, 0, 0), and 3 more
           = a loop that waits for another work-item or work-group need not end, since nothing promises that they run at the same time
           = kernel `k` was launched by clEnqueueNDRangeKernel at host.rs with global size [4], local size [4]
           = seed 0 replays this
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:2
        2        while (data[0] == 10) {}
        (clrig) bt
        #0  k (data=<byte 0 of 16 in `data`>) at test.cl:2
        (clrig) c
        The recording has ended, with 1 finding.
    "#]];
    assert!(session(source, host, transcript));
}

#[test]
fn bad_commands_are_explained() {
    let transcript = expect![[r#"
        The recording has 1 launch and 0 findings. Type `run` to start, or `help`.
        (clrig) frobnicate
        There is no command `frobnicate`. Try `help`.
        (clrig) re
        The command `re` could be reverse-continue or reverse-step or reverse-next.
        (clrig) é
        There is no command `é`. Try `help`.
        (clrig) print i
        No kernel is running. Use `run`, `step` or `reverse-step` to enter one.
        (clrig) bt
        No kernel is running. Use `run`, `step` or `reverse-step` to enter one.
        (clrig) finish
        No kernel is running. Use `run`, `step` or `reverse-step` to enter one.
        (clrig) origin
        The run has not stopped at a finding. To follow a value, use `origin EXPR`.
        (clrig) rs
        This is the start of the recording.
        (clrig) break 99
        There is no code at line 99 or after it.
        (clrig) break other.cl:1
        No source file is named `other.cl`.
        (clrig) break cube
        No program that is launched has a function `cube` with code in it.
        (clrig) break -1
        `-1` is not the number of a line.
        (clrig) break 2 workitem x
        `x` is not a global id, such as 5 or 5,1,0.
        (clrig) break 2 if
        `if` needs a condition.
        (clrig) break 2 if x >
        Error: expected a value at the end of the expression.
        (clrig) delete 7
        There is no breakpoint 7.
        (clrig) step 0
        The count must be at least 1.
        (clrig) step many
        `many` is not a whole number.
        (clrig) info
        Usage: info TOPIC
        (clrig) info l
        The topic `l` could be launches or locals.
        (clrig) run now
        Usage: run
        (clrig) break 13 if nothing > 1
        Breakpoint 1 at test.cl:13 if nothing > 1
        (clrig) run
        The condition of breakpoint 1 has no value: no variable `nothing` is in scope here
        [launch 1, work-item (0, 0, 0)] k (data=<byte 0 of 16 in `data`>) at test.cl:13
        13       int total = sum_of_squares(data[i], i);
        (clrig) p
        Usage: print[/x] EXPR
        (clrig) p 1 +
        Error: expected a value at the end of the expression.
        (clrig) p/q i
        Usage: print[/x] EXPR
        (clrig) x/4
        Usage: x[/FORMAT] EXPR
        (clrig) watch 1 + 1
        Error: `1 + 1` is neither a variable nor memory within an object.
        (clrig) frame 3
        There is no such frame.
        (clrig) down
        There is no such frame.
        (clrig) list 99
        test.cl ends at line 19.
        (clrig) help rs
        reverse-step [N]  go back one line (rs)
        (clrig) quit
    "#]];
    assert!(!session(CALLS, four, transcript));
}

#[test]
fn help_lists_each_command() {
    let transcript = expect![[r#"
        The recording has 1 launch and 0 findings. Type `run` to start, or `help`.
        (clrig) help
        run                                    run from the start to a breakpoint or a finding (r)
        continue [N]                           run on to the next breakpoint or finding (c)
        step [N]                               run until this work-item begins another line (s)
        next [N]                               step, but pass over calls (n)
        finish                                 run until the selected function returns
        reverse-continue [N]                   go back to the previous breakpoint or finding (rc)
        reverse-step [N]                       go back one line (rs)
        reverse-next [N]                       go back one line, but pass over calls (rn)
        origin [EXPR]                          go back to the write of a value, or to a finding's cause
        break [PLACE] [workitem ID] [if EXPR]  stop at LINE, FILE:LINE, or a function (b, br)
        watch EXPR [workitem ID] [if EXPR]     stop when any work-item writes it
        delete [N...]                          delete these breakpoints, or all (d)
        workitem [X[,Y[,Z]]]                   switch to the work-item with this global id (wi, thread)
        backtrace                              show this work-item's calls (bt, where)
        frame [N]                              select a call (f)
        up [N]                                 select the caller
        down [N]                               select the callee
        list [PLACE]                           show ten lines of source, or the next ten (l)
        print[/x] EXPR                         show the value of an expression of C, with /x in hexadecimal (p)
        x[/FORMAT] EXPR                        show memory, as in `x/4xw p`
        whatis EXPR                            show the type of an expression
        info TOPIC                             list args, breakpoints, findings, launches, locals, sources or workitems (i)
        help [COMMAND]                         describe the commands (h)
        quit                                   leave the debugger (q, exit)
    "#]];
    assert!(!session(CALLS, four, transcript));
}

#[test]
fn a_recording_without_a_launch_just_ends() {
    let transcript = expect![[r#"
        The recording has 0 launches and 0 findings. Type `run` to start, or `help`.
        (clrig) break 1
        The recording launches no kernel that has a source.
        (clrig) list
        The recording launches no kernel that has a source.
        (clrig) run
        The recording has ended, with 0 findings.
        (clrig) step
        The recording has ended, with 0 findings.
        (clrig) rs
        This is the start of the recording.
    "#]];
    assert!(!session(CALLS, |_, _, _| Ok(()), transcript));
}
