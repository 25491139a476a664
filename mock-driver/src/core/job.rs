//! What a command does when it runs.

use std::sync::Arc;

use clrig_interp::NdRange;
use smallvec::SmallVec;

use super::kernel::{Binding, Entrance};
use super::mapping::MappingId;
use super::memory::Place;
use super::objects::Callback;
use super::transfers::TransferId;

pub enum Job {
    /// A marker or a barrier.
    Nothing,
    Upload {
        from: TransferId,
        to: Place,
    },
    Download {
        from: Place,
        to: TransferId,
    },
    /// A copy from host memory to host memory.
    Relay {
        from: TransferId,
        to: TransferId,
        size: usize,
    },
    Copy {
        from: Place,
        to: Place,
    },
    Fill {
        to: Place,
        pattern: Vec<u8>,
    },
    /// With one memory, only a migration that discards the contents does anything.
    Migrate {
        places: Vec<Place>,
        discard: bool,
    },
    Map {
        mapping: MappingId,
        place: Place,
        download: Option<TransferId>,
    },
    Unmap {
        mapping: MappingId,
        place: Place,
        upload: Option<TransferId>,
    },
    /// One kernel, or those of a recording.
    Launch(SmallVec<[Dispatch; 1]>),
    /// An acquire or a release, which every use of the memory must follow or precede.
    Handover(Vec<Place>),
    /// The allocations are freed by the callback, or else as the command lets go of them.
    FreeSvm {
        places: Vec<Place>,
        callback: Option<Callback>,
    },
}

/// A kernel with the arguments that it had when it was enqueued.
pub struct Dispatch {
    pub entrance: Arc<Entrance>,
    pub range: NdRange,
    pub arguments: Vec<Binding>,
    /// SVM that the kernel may reach through pointers in memory.
    pub indirect: Vec<Place>,
}

impl Dispatch {
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.arguments.iter().filter_map(Binding::place).chain(&self.indirect)
    }
}

impl Job {
    pub fn for_each_place(&self, mut visit: impl FnMut(&Place)) {
        match self {
            Self::Nothing | Self::Relay { .. } => {}
            Self::Upload { to: place, .. }
            | Self::Download { from: place, .. }
            | Self::Fill { to: place, .. }
            | Self::Map { place, .. }
            | Self::Unmap { place, .. } => visit(place),
            Self::Copy { from, to } => [from, to].into_iter().for_each(visit),
            Self::Migrate { places, .. } | Self::FreeSvm { places, .. } | Self::Handover(places) => {
                places.iter().for_each(visit)
            }
            Self::Launch(dispatches) => dispatches.iter().flat_map(Dispatch::places).for_each(visit),
        }
    }

    pub fn transfers(&self) -> [Option<TransferId>; 2] {
        match *self {
            Self::Upload { from: transfer, .. } | Self::Download { to: transfer, .. } => [Some(transfer), None],
            Self::Relay { from, to, .. } => [Some(from), Some(to)],
            Self::Map { download: transfer, .. } | Self::Unmap { upload: transfer, .. } => [transfer, None],
            _ => [None; 2],
        }
    }

    pub fn kernel_name(&self) -> Option<Arc<str>> {
        let Self::Launch(dispatches) = self else { return None };
        if let [only] = &dispatches[..] { Some(only.entrance.name.clone()) } else { None }
    }
}
