//! Collects a worker's defects. All repeats that have one [`DefectKey`] are folded into one defect, which counts their
//! work-items.

use clrig_compiler::source::Span;
use rustc_hash::FxHashMap;

use crate::check::domain::Excused;
use crate::defect::{Cause, Defect, DefectKind};
use crate::lanes::MAX_GROUP_SIZE;
use crate::origin::UninitOrigin;

/// What tells the defects of one launch apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DefectKey {
    pub kind: DefectKind,
    pub site: u32,
    /// A number for what the defect concerns, such as an object or an origin, since one site may meet several.
    pub subject: usize,
    pub is_hazard: bool,
}

impl DefectKey {
    pub fn new(kind: DefectKind, site: u32, subject: usize) -> Self {
        Self { kind, site, subject, is_hazard: false }
    }

    /// Returns the key under which repeats are folded. The races on one object are one defect wherever they are, and so
    /// are its reads as another type, and the uses of one undefined value.
    fn folded(self) -> Self {
        use DefectKind::{DataRace, DivisionByZero, OutOfDomain, SignedOverflow, TypePunning, Uninitialised};
        match self.kind {
            DataRace | TypePunning | Uninitialised | DivisionByZero | SignedOverflow | OutOfDomain => {
                Self { site: 0, ..self }
            }
            _ => self,
        }
    }
}

/// A defect, and a bit for each lane that has been counted in the latest batch to cause it.
#[derive(Debug)]
struct Entry {
    defect: Defect,
    site: u32,
    turn: usize,
    counted: [u64; MAX_GROUP_SIZE / 64],
}

#[derive(Debug, Default)]
pub(crate) struct DefectLog {
    entries: Vec<Entry>,
    /// The position in `entries` of each defect, by its key.
    known: FxHashMap<DefectKey, usize>,
    /// The latest look-up in `known`, which is kept because the lanes of an instruction tend to fail together.
    latest: Option<(DefectKey, usize)>,
    pub excused: Excused,
    /// How many accesses have been outside their objects. The progress check trusts a loop less while this rises.
    pub strays: u64,
}

impl DefectLog {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn count_all(&self) -> usize {
        self.entries.len()
    }

    /// Returns the position of the defect with this key, if it has been seen.
    pub fn find(&mut self, key: DefectKey) -> Option<usize> {
        let key = key.folded();
        if self.latest.is_none_or(|(latest, _)| latest != key) {
            self.latest = Some((key, *self.known.get(&key)?));
        }
        self.latest.map(|(_, position)| position)
    }

    /// Lists the origins of the undefined values that have been reported.
    pub fn origins(&self) -> impl Iterator<Item = &UninitOrigin> {
        (self.entries.iter()).filter_map(|entry| {
            if let Cause::Undefined { origin, .. } = &entry.defect.cause { Some(origin) } else { None }
        })
    }

    /// Returns the key of the subscript at this span, if that has been outside its array.
    pub fn stray_subscript(&self, span: Span) -> Option<DefectKey> {
        let is_it = |Entry { defect, .. }: &&Entry| {
            matches!(defect.cause, Cause::Subscript { .. }) && defect.source.span == span
        };
        self.entries.iter().find(is_it).map(|entry| DefectKey::new(DefectKind::OutOfBounds, entry.site, 0))
    }

    pub fn add(&mut self, key: DefectKey, defect: Defect) -> usize {
        self.known.insert(key.folded(), self.entries.len());
        self.entries.push(Entry { defect, site: key.site, turn: 0, counted: [0; _] });
        self.entries.len() - 1
    }

    /// Counts each work-item once, however often it repeats the defect. Only the site that the defect shows counts.
    pub fn count(&mut self, position: usize, site: u32, turn: usize, lanes: &[usize]) {
        let entry = &mut self.entries[position];
        if entry.site != site {
            return;
        }
        if entry.turn != turn {
            (entry.turn, entry.counted) = (turn, [0; _]);
        }
        for lane in lanes {
            let (word, bit) = (&mut entry.counted[lane / 64], 1 << (lane % 64));
            entry.defect.work_items += u64::from(*word & bit == 0);
            *word |= bit;
        }
        if matches!(entry.defect.kind, DefectKind::OutOfBounds | DefectKind::NullPointer) {
            self.strays += lanes.len() as u64;
        }
    }

    /// Returns the defects from this position on, as they stand while the launch is still running.
    pub fn unfinished_from(&self, first: usize) -> Vec<Defect> {
        self.entries[first..].iter().map(|entry| Defect { is_unfinished: true, ..entry.defect.clone() }).collect()
    }

    pub fn into_defects(self) -> Vec<Defect> {
        self.entries.into_iter().map(|entry| entry.defect).collect()
    }
}
