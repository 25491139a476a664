//! Tests that loops which never end are reported, and that long loops which do end are not.

use std::sync::{Arc, Mutex};

use clrig::NdRange;
use clrig_mock::{Activity, Builder, Finding, Kind, Simulator};

use crate::harness::rendered;

/// A budget of far fewer steps than any of the long loops here takes.
const BUDGET: u64 = 40_000;
const LONG: u32 = 100_000;

/// Runs a kernel's body in groups of 64. `out` holds a zero for each work-item and one more, and `n` is [`LONG`].
fn run(builder: Builder, body: &str, groups: usize) -> (Option<Vec<u32>>, Vec<Finding>) {
    let source = format!(
        "bool more(uint *done, uint n) {{ return ++*done < n; }}
         kernel void k(global uint *out, uint n) {{ size_t i = get_global_id(0); uint sum = 0; {body}; out[i] = sum; }}"
    );
    let simulator = builder.build();
    let result = simulator.cl().context().and_then(|context| {
        // SAFETY: on the simulator, no kernel can touch memory that it was not given.
        let kernel = unsafe { context.build(&source) }.unwrap_or_else(|error| panic!("{error}")).kernel("k")?;
        let (queue, out) = (context.queue()?, context.buffer_from(&vec![0; groups * 64 + 1])?);
        queue.launch(&kernel, NdRange::new(groups * 64).local(64), (&out, LONG))?.wait()?;
        queue.read(out.slice(..groups * 64))
    });
    (result.ok(), simulator.finish())
}

fn with_small_budget() -> Builder {
    Simulator::builder().stalling_budget(BUDGET)
}

#[track_caller]
fn assert_ended(builder: Builder, body: &str, words: &str) {
    let (result, findings) = run(builder, body, 1);
    let is_expected = |finding: &Finding| finding.kind() == Kind::NoProgress && finding.message().contains(words);
    assert!(result.is_none() && findings.iter().any(is_expected), "{body}:\n{}", rendered(&findings));
}

#[test]
fn a_loop_that_counts_towards_its_bound_is_never_ended() {
    for body in [
        "for (uint j = 0; j < n; j++) sum++",
        "for (int j = n - 1; j >= 0; j--) sum++",
        "for (int j = -n; j; j++) sum++",
        "for (ulong j = 0; j != 3ul * n; j += 3) sum++",
        "for (float t = -1000; t < n - 1000; t += 1) sum++",
        "uint left = n; while (left--) sum++",
        "for (global uint *p = out; p != out + n; p++) sum++",
        "do sum++; while (sum <= n - 1 + out[i])",
        "while (more(&sum, n)) {}",
        "while (++out[i] < n) {} sum = out[i]",
        "while (atomic_inc(out + i) < n - 1) {} sum = out[i]",
        "for (;;) if (++sum == n) break",
        "bool done = false; while (!done) if (++sum >= n) done = true",
        "again: if (++sum < n) goto again",
        "uint a = 0, b = 0; while (a < n / 2 || b < n / 2) { if (a <= b) a++; else b++; } sum = a + b",
        "for (uint x = 0, y = 0; y < n / 4; sum++) if (++x == 4) x = 0, y++",
        "for (uint j = 0; j < n / 64 * (i + 1); j++) {} sum = n",
        // In these, the loop that has no counter is either short or makes few turns.
        "for (uint j = 0; j < n / 4; j++) { for (uint x = 8; x & 15; x >>= 1) sum++; }",
        "for (uint x = 1; x & 15; x *= 2) for (uint j = 0; j < n / 4; j++) sum++",
    ] {
        let (result, findings) = run(with_small_budget(), body, 1);
        assert!(findings.is_empty(), "{body}:\n{}", rendered(&findings));
        assert_eq!(result.unwrap(), [LONG; 64], "{body}");
    }
}

#[test]
fn a_loop_whose_state_repeats_needs_no_budget() {
    for body in [
        "for (;;) {}",
        "for (uchar j = 0; j < n; j++) sum += out[i] + j",
        "for (ushort j = 0; j < n; j++) out[i]++",
        "for (float t = 16777000; t < 1e9f; t += 1) sum++",
        "while (((volatile global uint *)out)[64] == 0) sum++",
        "while (atomic_add(out + 64, 0) == 0) {}",
        "while (out[64] == 0) out[i] ^= 1",
        "while (n) for (uint j = 0; j < 100; j++) sum += j",
        "uint done = 0; while (more(&done, n)) done = 0",
        "first: if (sum == 7) goto second; sum ^= 1; if (sum) goto first; second: if (n) goto first",
    ] {
        assert_ended(Simulator::builder().step_budget(u64::MAX), body, "never ends");
    }
}

#[test]
fn a_loop_with_no_bound_in_reach_meets_the_budget() {
    for body in [
        "for (uint j = 0; j != n + 1; j += 2) sum++",
        "for (uint j = n; j >= 0; j--) sum++",
        "for (size_t j = 0; j < (size_t)0 - 1; j++) sum++",
        "for (uint j = 0; j < 0u - 1; j++) sum += out[j]",
        "for (uint x = 1; x != 0; x = x * 1664525 | 1) sum++",
        "while (out[64] == 0) out[i]++",
    ] {
        assert_ended(with_small_budget(), body, "not counting towards a bound");
    }
}

/// The interpreter runs sixteen groups in two batches. The least budget that suits one group must suit them too.
#[test]
fn each_work_group_has_the_budget_to_itself() {
    let body = "for (uint x = i, j = 0; j < 1000; j++) sum += x = x * 5 + 1";
    let passes = |budget: u64, groups| run(Simulator::builder().step_budget(budget), body, groups).1.is_empty();
    let least = (0..).map(|step| 1000 * step).find(|&budget| passes(budget, 1)).unwrap();
    assert!(least > 0 && passes(least, 16));
}

#[test]
fn a_budget_that_is_set_ends_a_counting_loop_too() {
    assert_ended(Simulator::builder().step_budget(BUDGET), "for (uint j = 0; j < n; j++) sum++", "40000 steps");
}

/// Launches two groups that each overrun `data`, and then loop for this many turns. Returns what the simulator told, in
/// order, and its findings.
fn told_during(turns: u32) -> (Vec<String>, Vec<Finding>) {
    let told = Arc::new(Mutex::new(Vec::new()));
    let (for_findings, for_activity) = (Arc::clone(&told), Arc::clone(&told));
    let builder = Simulator::builder()
        .on_finding(move |_| for_findings.lock().unwrap().push("finding".into()))
        .on_activity(move |activity| match *activity {
            Activity::Progress { groups_done, groups, .. } => {
                for_activity.lock().unwrap().push(format!("{groups_done} of {groups}"));
            }
            Activity::Finished { .. } => for_activity.lock().unwrap().push("finished".into()),
            _ => {}
        });
    let source = format!("data[128] = 1; barrier(CLK_LOCAL_MEM_FENCE); for (int j = 0; j < {turns}; j++) n += j;");
    let (_, findings) = crate::harness::run_once(builder, "", &source, false, crate::harness::launch);
    let mut told = told.lock().unwrap().clone();
    told.dedup_by(|a, b| a == b && a != "finding");
    (told, findings)
}

#[test]
fn a_long_launch_tells_its_findings_and_its_progress_as_it_goes() {
    let (short, expected) = told_during(10);
    assert_eq!(short, ["finished", "finding"]);
    let (long, findings) = told_during(3_000_000);
    assert_eq!(long, ["finding", "0 of 2", "1 of 2", "finished"]);
    assert_eq!((findings.len(), findings[0].count()), (1, 1));
    assert_eq!(findings[0].locations()[0].label(), expected[0].locations()[0].label());
    assert!(findings[0].locations()[0].label().ends_with("and 127 more"));
}
