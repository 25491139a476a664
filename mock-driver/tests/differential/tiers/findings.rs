//! Launches that have a finding or an undefined value, and that are compiled or shared among threads all the same.

use clrig::{Context, NdRange};
use clrig_mock::Simulator;

use crate::build_with;
use crate::tally::Tally;

const ITEMS: usize = 1 << 14;

/// Runs a body on several shapes and seeds, where `i` is the linear id and `data` has three `int`s for each work-item.
/// Returns the tally, and the fewest and the most findings of a run.
fn compare(body: &str, options: &str, seeds: &[u64]) -> (Tally, [usize; 2]) {
    let source = format!(
        "kernel void k(global int *data) {{
            int all = {ITEMS}, i = get_global_id(0) + get_global_size(0) * get_global_id(1);
            i += get_global_size(0) * get_global_size(1) * get_global_id(2);
            {body}
        }}"
    );
    let ranges = [
        NdRange::new(ITEMS).local(64),
        NdRange::new([2048, 8]).local([32, 2]),
        NdRange::new([64, 256]).local([16, 4]),
        NdRange::new([16, 32, 32]).local([16, 2, 2]),
    ];
    let (mut tally, mut counts) = (Tally::default(), [usize::MAX, 0]);
    for (range, &seed) in ranges.into_iter().flat_map(|range| seeds.iter().map(move |seed| (range, seed))) {
        let work = |context: &Context| {
            let (queue, program) = (context.queue().unwrap(), build_with(context, &source, options).unwrap());
            let data = context.buffer_from(&Vec::from_iter(0..3 * ITEMS as i32)).unwrap();
            queue.launch(&program.kernel("k").unwrap(), range, (&data,)).unwrap();
            queue.read(&data).ok()
        };
        let tiers = [(true, 1), (true, 3), (false, 3)];
        let (_, findings) = tally.compare(&Simulator::builder().seed(seed), &tiers, body, work);
        counts = [counts[0].min(findings), counts[1].max(findings)];
    }
    (tally, counts)
}

#[test]
fn a_hazard_in_every_work_item_leaves_the_rest_to_compiled_code() {
    const FINITE: &str = "-cl-finite-math-only";
    let infinity = "as_float(data[0x7f8] << 20)";
    let cases = [
        ("data[all + i] += ((int2)(data[i] + 9) * (int2)(0x3fffffff)).y & 0xffff;".into(), ""),
        ("data[all + i] += (-(int2)(INT_MIN + data[0])).x & 1;".into(), ""),
        ("data[all + i] += mix(1.0f, (float)data[i], 1.5f);".into(), ""),
        (format!("data[all + i] += min((float)data[i], {infinity});"), ""),
        (format!("data[all + i] += max((float)data[i], -{infinity});"), FINITE),
        (format!("data[all + i] += (float)data[i] < {infinity};"), FINITE),
    ];
    for (body, options) in &cases {
        let (tally, findings) = compare(body, options, &[0, 5]);
        assert_eq!(findings, [1, 1], "{body}");
        tally.assert_compiled(100);
    }
}

#[test]
fn a_reported_hazard_excuses_no_later_defect_of_the_same_operation() {
    let body = "float limit = as_float(data[0x7f8] << 20 | i == all - 1); data[all + i] = min(1.0f, limit) < 2;";
    assert_eq!(compare(body, "", &[0, 5]).1, [2, 2]);
}

#[test]
fn a_defect_at_the_start_leaves_the_rest_to_compiled_code() {
    for barrier in ["", "barrier(CLK_GLOBAL_MEM_FENCE);"] {
        let (tally, findings) = compare(&format!("data[all + i] += data[i - 1] & 0; {barrier}"), "", &[0]);
        assert_eq!(findings, [1, 1]);
        tally.assert_compiled(100);
    }
}

#[test]
fn a_race_between_the_start_and_the_rest_is_found() {
    for late in ["data[all + 1] = 7", "data[2 * all] = data[all + 1]", "data[1] = 7", "atomic_inc(data + 1)"] {
        let body = format!("data[all + i] += data[i - 1] & 0; if (i == all - 1) {late};");
        assert_eq!(compare(&body, "", &[0, 5]).1, [2, 2], "{late}");
    }
}

#[test]
fn threads_keep_the_first_work_item_of_an_overflow() {
    for first in [0, ITEMS / 2] {
        let (tally, findings) = compare(&format!("if (i >= {first}) data[i] *= data[all + i] << 16;"), "", &[0]);
        assert_eq!(findings, [1, 1]);
        assert_eq!(tally.shared[0] > 0, first == 0, "{tally:?}");
    }
}

/// Operations that are outside their domains where `bad` holds, which it does from the middle of the launch on.
const FAULTS: [&str; 10] = [
    "1000 / (n & 7 & bad - 1 | !bad)",
    "(long)n % (bad ? 0 : n + 1L)",
    "((char2)(n) / (char2)(!bad)).y",
    "(int)(n * (bad ? 1e12f : 0.5f))",
    "n + (bad ? INT_MAX : 1)",
    "n * (bad ? 1 << 30 : 3)",
    "(n + 3L << 8) * (bad ? 1L << 60 : 3) >> 9",
    "mad24(n << 16 * bad, 3, 1) >> 8",
    "clamp(n, bad * 9, 5)",
    "smoothstep(bad * 9.0f, 5.0f, n) * 7",
];

#[test]
fn an_undefined_result_is_compiled_if_it_is_thrown_away_and_found_if_it_is_not() {
    for fault in FAULTS {
        let start = format!("int n = data[i], bad = n > all / 2 && n % 3 == 0, result = {fault};");
        let (tally, findings) = compare(&format!("{start} data[all + i] = bad ? 0 : result;"), "", &[0]);
        assert_eq!(findings, [0, 0], "{fault}");
        tally.assert_compiled(100);
        let kept = format!("{start} data[all + i] = bad && n != all - 1 ? 0 : result;");
        assert_eq!(compare(&kept, "", &[0]).1, [1, 1], "{fault}");
    }
}
