//! Holds the sub-group functions to a model that is written from the specification, for every size of sub-group and
//! with random work-items idle.

use clrig::NdRange;

use super::{OPTIONS, device};
use crate::harness::{rendered, run_on};

/// No size of sub-group divides this, so the last sub-group is always partial.
const GROUP: usize = 202;

/// What one work-item can see: the value of each work-item of its sub-group that is active.
struct View<'a> {
    values: &'a [Option<i32>],
    id: usize,
    full_size: usize,
}

impl View<'_> {
    fn active(&self, is_wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = i32> {
        self.values.iter().enumerate().filter(move |&(id, _)| is_wanted(id)).filter_map(|(_, &value)| value)
    }

    fn all(&self) -> impl Iterator<Item = i32> {
        self.active(|_| true)
    }

    fn of(&self, id: usize) -> Option<i32> {
        *self.values.get(id)?
    }

    /// The ballot of the odd values.
    fn ballot(&self) -> u128 {
        (0..self.values.len()).map(|id| u128::from(self.of(id).is_some_and(|value| value & 1 != 0)) << id).sum()
    }

    fn mask(&self, has: fn(&usize, &usize) -> bool) -> Option<i32> {
        digest((0..self.full_size).filter(|id| has(id, &self.id)).map(|id| 1 << id).sum())
    }
}

/// Does as the kernel's `digest` does.
fn digest(ballot: u128) -> Option<i32> {
    Some((0..4).fold(0i32, |sum, word| sum.wrapping_mul(31).wrapping_add((ballot >> (32 * word)) as i32)))
}

/// An expression of the value `x`, and its result wherever that is defined.
type Case = (&'static str, fn(&View) -> Option<i32>);

const CASES: &[Case] = &[
    ("sub_group_elect()", |view| Some((view.active(|id| id < view.id).count() == 0).into())),
    ("sub_group_non_uniform_all(x + 90)", |view| Some(view.all().all(|x| x != -90).into())),
    ("sub_group_non_uniform_any(x > 90)", |view| Some(view.all().any(|x| x > 90).into())),
    ("sub_group_non_uniform_all_equal((float)(x > -80))", |view| {
        Some(view.all().all(|x| Some(x > -80) == view.of(view.id).map(|own| own > -80)).into())
    }),
    ("sub_group_non_uniform_all_equal(NAN)", |_| Some(0)),
    ("sub_group_broadcast_first((char)x)", |view| view.all().next()),
    ("sub_group_non_uniform_broadcast((long3)(1, 2, x), 1u).z", |view| view.of(1)),
    ("sub_group_shuffle((double)x, id / 2)", |view| view.of(view.id / 2)),
    ("sub_group_shuffle_xor((short)x, 3u)", |view| view.of(view.id ^ 3)),
    ("sub_group_shuffle_up(x, 2u)", |view| view.of(view.id.checked_sub(2)?)),
    ("sub_group_shuffle_down(x, id % 3)", |view| view.of(view.id + view.id % 3)),
    ("sub_group_rotate(x, -257)", |view| view.of((view.id + view.full_size - 1) % view.full_size)),
    ("sub_group_clustered_rotate(x, 5, 4u)", |view| view.of(view.id / 4 * 4 + (view.id + 5) % 4)),
    ("sub_group_non_uniform_reduce_add((float)x)", |view| Some(view.all().sum())),
    ("sub_group_non_uniform_reduce_mul(x | 1)", |view| view.all().map(|x| x | 1).reduce(i32::wrapping_mul)),
    ("sub_group_non_uniform_reduce_min((uchar)x)", |view| view.all().map(|x| x & 255).min()),
    ("sub_group_non_uniform_reduce_xor(x)", |view| view.all().reduce(|x, y| x ^ y)),
    ("sub_group_non_uniform_scan_inclusive_max((char)x)", |view| view.active(|id| id <= view.id).max()),
    ("sub_group_non_uniform_scan_inclusive_or(x)", |view| view.active(|id| id <= view.id).reduce(|x, y| x | y)),
    ("sub_group_non_uniform_scan_exclusive_and(x)", |view| Some(view.active(|id| id < view.id).fold(!0, |x, y| x & y))),
    ("sub_group_non_uniform_scan_exclusive_min((short)x)", |view| view.active(|id| id < view.id).min().or(Some(32767))),
    ("sub_group_non_uniform_scan_exclusive_mul(x < 0 ? -1.0f : 1.0f)", |view| {
        Some(view.active(|id| id < view.id).map(|x| if x < 0 { -1 } else { 1 }).product())
    }),
    ("sub_group_non_uniform_scan_exclusive_logical_and(x & 6)", |view| {
        Some(view.active(|id| id < view.id).all(|x| x & 6 != 0).into())
    }),
    ("sub_group_non_uniform_reduce_logical_xor(x & 6)", |view| {
        Some(view.all().filter(|x| x & 6 != 0).count() as i32 & 1)
    }),
    ("sub_group_clustered_reduce_add(x, 4u)", |view| Some(view.active(|id| id / 4 == view.id / 4).sum())),
    ("sub_group_clustered_reduce_logical_or(x & 8, 2u)", |view| {
        Some(view.active(|id| id / 2 == view.id / 2).any(|x| x & 8 != 0).into())
    }),
    ("digest(odd)", |view| digest(view.ballot())),
    ("sub_group_inverse_ballot(~odd)", |view| Some(!view.of(view.id)? & 1)),
    ("sub_group_ballot_bit_extract(odd, id / 2)", |view| Some((view.ballot() >> (view.id / 2)) as i32 & 1)),
    ("sub_group_ballot_bit_count(~odd)", |view| Some(view.full_size as i32 - view.ballot().count_ones() as i32)),
    ("sub_group_ballot_inclusive_scan(odd)", |view| Some(view.active(|id| id <= view.id).map(|x| x & 1).sum())),
    ("sub_group_ballot_exclusive_scan(odd)", |view| Some(view.active(|id| id < view.id).map(|x| x & 1).sum())),
    ("sub_group_ballot_find_lsb(odd)", |view| (view.ballot() != 0).then(|| view.ballot().trailing_zeros() as i32)),
    ("sub_group_ballot_find_msb(odd)", |view| view.ballot().checked_ilog2().map(|id| id as i32)),
    ("digest(get_sub_group_eq_mask())", |view| view.mask(usize::eq)),
    ("digest(get_sub_group_ge_mask())", |view| view.mask(usize::ge)),
    ("digest(get_sub_group_gt_mask())", |view| view.mask(usize::gt)),
    ("digest(get_sub_group_le_mask())", |view| view.mask(usize::le)),
    ("digest(get_sub_group_lt_mask())", |view| view.mask(usize::lt)),
    ("intel_sub_group_shuffle((int4)(0, x, 0, 0), id / 3).y", |view| view.of(view.id / 3)),
    ("intel_sub_group_shuffle_down(x, -x, 3u)", |view| match (view.id + 3).checked_sub(view.full_size) {
        Some(id) => view.of(id).map(|x| -x),
        None => view.of(view.id + 3),
    }),
    ("intel_sub_group_shuffle_up((short)-x, (short)x, 3u)", |view| match view.id.checked_sub(3) {
        Some(id) => view.of(id),
        None => view.of(view.id + view.full_size - 3).map(|x| -x),
    }),
    ("qcom_sub_group_shuffle_xor(x, 2, CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM, 0.0f)", |view| {
        view.of(view.id ^ 2).or(Some(0))
    }),
    ("qcom_sub_group_shuffle_down(x, 1, CLK_SUB_GROUP_SHUFFLE_WIDTH_W4_QCOM, 999)", |view| {
        view.of(view.id + 1).filter(|_| view.id % 4 != 3).or(Some(999))
    }),
    ("qcom_sub_group_shuffle_rotate_up(x, 1, CLK_SUB_GROUP_SHUFFLE_WIDTH_W4_QCOM, 999)", |view| {
        view.of(view.id / 4 * 4 + (view.id + 3) % 4).or(Some(999))
    }),
];

#[test]
fn each_function_gives_what_the_specification_says() {
    // A result is stored only where the model has one, so any finding shows a result that is wrongly undefined.
    let store = |(index, (expression, _)): (usize, &Case)| {
        format!("{{ int got = {expression}; if (wanted[{index} * {GROUP} + i]) out[{index} * {GROUP} + i] = got; }}\n")
    };
    let source = format!(
        "int digest(uint4 v) {{ return ((v.x * 31 + v.y) * 31 + v.z) * 31 + v.w; }}
        kernel void k(global int *out, global int *wanted, global int *values) {{
            int i = get_global_id(0), x = values[i];
            if (x == INT_MIN) return;
            uint id = get_sub_group_local_id();
            uint4 odd = sub_group_ballot(x & 1);
            {}
        }}",
        CASES.iter().enumerate().map(store).collect::<String>()
    );
    let mut random = fastrand::Rng::with_seed(1);
    for (size, idle_share) in [4, 8, 16, 32, 64, 128].into_iter().flat_map(|size| [(size, 0.0), (size, 0.4)]) {
        let values = Vec::from_iter((0..GROUP).map(|_| (random.f32() >= idle_share).then(|| random.i32(-100..100))));
        let view =
            |i: usize| View { values: values.chunks(size).nth(i / size).unwrap(), id: i % size, full_size: size };
        let expected: Vec<_> =
            CASES.iter().flat_map(|case| (0..GROUP).map(|i| values[i].and_then(|_| case.1(&view(i))))).collect();
        let (result, findings) = run_on(device(size), OPTIONS, &source, false, |context, queue, kernel| {
            let out = context.buffer_from(&vec![0; expected.len()])?;
            let wanted = context.buffer_from(&Vec::from_iter(expected.iter().map(|it| i32::from(it.is_some()))))?;
            let values = context.buffer_from(&Vec::from_iter(values.iter().map(|it| it.unwrap_or(i32::MIN))))?;
            queue.launch(kernel, NdRange::new(GROUP).local(GROUP), (&out, &wanted, &values))?;
            queue.read(&out)
        });
        assert!(findings.is_empty(), "with sub-groups of {size}:\n{}", rendered(&findings));
        for (at, (got, expected)) in result.unwrap().into_iter().zip(expected).enumerate() {
            let (expression, i) = (CASES[at / GROUP].0, at % GROUP);
            assert_eq!(got, expected.unwrap_or(0), "{expression} in work-item {i}, with sub-groups of {size}");
        }
    }
}
