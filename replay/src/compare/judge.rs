//! Compares two results number by number.

use std::sync::Arc;

use clrig_compiler::ir::Scalar;
use rustc_hash::FxHashMap;

use super::element::{Element, Leaf};
use super::provenance::{Shown, Writer};

/// How many of a result's numbers are looked at to learn their typical size.
const SAMPLES: usize = 1024;

/// By what share of their size two floating numbers may differ.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance(pub Option<f64>);

impl Tolerance {
    pub const NONE: Self = Self(Some(0.0));

    fn of(self, ty: Scalar) -> f64 {
        self.0.unwrap_or(match ty {
            Scalar::F16 => 4e-3,
            Scalar::F32 => 1e-5,
            _ => 1e-12,
        })
    }

    /// `typical` gives the size of the result's other numbers. A sum of terms that cancel errs by a share of that.
    fn allows(self, leaf: Leaf, [one, other]: [f64; 2], typical: impl FnOnce() -> f64) -> bool {
        let (distance, share) = ((one - other).abs(), self.of(leaf.ty));
        if !leaf.ty.is_float() {
            return share > 0.0 && leaf.slack > 0 && distance <= leaf.slack.into();
        }
        let is_flushed = one * other == 0.0 && leaf.ty == Scalar::F32 && distance < f32::MIN_POSITIVE.into();
        let is_near = || distance <= share * one.abs().max(other.abs()) || distance <= share * typical();
        one == other
            || one.is_nan() && other.is_nan()
            || share > 0.0 && distance.is_finite() && (is_flushed || is_near())
    }
}

/// What has been compared, and what has been left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub results: u64,
    pub bytes: u64,
    /// Bytes that are undefined, or that are padding.
    pub undefined: u64,
    /// Bytes that depend on the schedule.
    pub unordered: u64,
    /// Numbers that differ within the tolerance.
    pub near: u64,
    /// Numbers that differ no more than they do under other legal roundings.
    pub rounded: u64,
}

/// The numbers of one result that differ, and that one command wrote.
pub struct Mismatch {
    pub writer: Option<Arc<Writer>>,
    pub count: u64,
    /// The greatest distance between the two values of a number.
    pub distance: f64,
    /// The first number's name, its offset in the result, its type, and its two values.
    pub name: String,
    pub offset: usize,
    pub ty: Scalar,
    pub values: [String; 2],
    /// Whether the first number was computed from an undefined value.
    pub is_undefined: bool,
}

impl Mismatch {
    pub fn has_writer(&self, writer: Option<&Arc<Writer>>) -> bool {
        self.writer.as_ref().map(Arc::as_ptr) == writer.map(Arc::as_ptr)
    }
}

fn next_difference([one, other]: [&[u8]; 2], from: usize) -> Option<usize> {
    const STRIDE: usize = 64;
    let chunk = one.get(from..)?.chunks(STRIDE).zip(other[from..].chunks(STRIDE)).position(|(a, b)| a != b)?;
    (from + chunk * STRIDE..).find(|&at| one[at] != other[at])
}

impl Shown {
    /// Gives the writer of a byte, the byte's offset in the writer's argument, and the number that holds it, by its
    /// offset in the result. There is no number if the byte is padding.
    fn number_at(&self, at: usize) -> (Option<&Arc<Writer>>, usize, Option<Leaf>) {
        let byte = Leaf { start: at, ty: Scalar::U8, slack: 0 };
        let run = self.written.get(self.written.partition_point(|(run, ..)| run.end <= at));
        let Some((run, writer, offset)) = run.filter(|(run, ..)| run.start <= at) else {
            return (None, at, Some(byte));
        };
        let offset = offset.wrapping_add(at - run.start);
        let leaf = writer.element.leaf(offset).map(|leaf| {
            let start =
                at.checked_sub(offset - leaf.start).filter(|&it| it >= run.start && it + leaf.ty.size() <= run.end);
            start.map_or(byte, |start| Leaf { start, ..leaf })
        });
        (Some(writer), offset, leaf)
    }

    /// Gives the median size of the finite numbers of a type that one command wrote.
    fn typical(&self, bytes: &[u8], writer: Option<&Arc<Writer>>, ty: Scalar) -> f64 {
        let runs = || self.written.iter().filter(|it| writer.is_some_and(|writer| Arc::ptr_eq(&it.1, writer)));
        let step = (runs().map(|it| it.0.len()).sum::<usize>() / SAMPLES).max(ty.size());
        let leaves = runs().flat_map(|it| it.0.clone()).step_by(step).filter_map(|at| self.number_at(at).2);
        let sizes = leaves.filter(|leaf| leaf.ty == ty).map(|leaf| leaf.value(&bytes[leaf.start..]).abs());
        let mut sizes = Vec::from_iter(sizes.filter(|size| size.is_normal()));
        sizes.sort_unstable_by(f64::total_cmp);
        sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
    }
}

/// Compares two versions of a result that have the same size. `shown` describes the second.
pub fn judge(both: [&[u8]; 2], shown: &Shown, tolerance: Tolerance, tally: &mut Tally) -> Vec<Mismatch> {
    (tally.results, tally.bytes) = (tally.results + 1, tally.bytes + both[0].len() as u64);
    tally.undefined += shown.undefined.iter().filter(|it| !it.1).map(|it| it.0.len() as u64).sum::<u64>();
    let (mut mismatches, mut positions, mut typical, mut next) =
        (Vec::new(), FxHashMap::default(), FxHashMap::default(), 0);
    while let Some(at) = next_difference(both, next) {
        let undefined = shown.undefined.get(shown.undefined.partition_point(|(run, _)| run.end <= at));
        let undefined = undefined.filter(|(run, _)| run.start <= at);
        let (writer, offset, leaf) = shown.number_at(at);
        let leaf = match (undefined, leaf) {
            (Some((run, false)), _) => {
                next = run.end;
                continue;
            }
            (_, None) => {
                (next, tally.undefined) = (at + 1, tally.undefined + 1);
                continue;
            }
            (_, Some(leaf)) => leaf,
        };
        next = leaf.start + leaf.ty.size();
        let (values, key) = (both.map(|bytes| leaf.value(&bytes[leaf.start..])), writer.map(Arc::as_ptr));
        let typical = || *typical.entry((key, leaf.ty)).or_insert_with(|| shown.typical(both[1], writer, leaf.ty));
        if tolerance.allows(leaf, values, typical) {
            tally.near += 1;
            continue;
        }
        let position = *positions.entry(key).or_insert_with(|| {
            let parameter = writer.and_then(|writer| Some((writer.argument.as_ref()?, &writer.element)));
            let whole = |element: &&Element| element.leaf(offset).is_some_and(|it| it.ty == leaf.ty);
            let name = match parameter {
                Some(((_, name, _), element)) if whole(&element) => element.name(name, offset),
                Some(((_, name, _), _)) => format!("byte {offset} of {name}"),
                None => format!("byte {offset}"),
            };
            let (writer, values) = (writer.cloned(), both.map(|bytes| leaf.spelt(&bytes[leaf.start..])));
            let (offset, ty, is_undefined) = (leaf.start, leaf.ty, undefined.is_some());
            mismatches.push(Mismatch { writer, count: 0, distance: 0.0, name, offset, ty, values, is_undefined });
            mismatches.len() - 1
        });
        let (mismatch, distance) = (&mut mismatches[position], (values[0] - values[1]).abs());
        mismatch.count += 1;
        mismatch.distance = mismatch.distance.max(if distance.is_nan() { f64::INFINITY } else { distance });
    }
    mismatches
}
