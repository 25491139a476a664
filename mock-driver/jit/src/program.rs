//! A kernel as machine code, with all that a thread must know to run it.

use clrig_interp::Arithmetic;
use memmap2::{Mmap, MmapMut};

use crate::context::{Input, Request};
use crate::flat::Flat;
use crate::lower::{Lowered, lower};
use crate::placement::Placement;
use crate::pointees::Pointees;
use crate::variant::Variant;
use crate::x86::{Assembled, Gangs, assemble};

/// The most bytes that the frames of one team may take.
const MOST_FRAME_BYTES: usize = 256 << 20;

pub struct Program {
    pub code: Mmap,
    pub placement: Placement,
    pub requests: Vec<Request>,
    pub inputs: Vec<Input>,
    /// The size of a team's frames, and how much of the first is below the frame pointer.
    pub frame_bytes: usize,
    pub below_pointer: usize,
}

impl Program {
    /// Compiles a kernel. Fails if it is too involved, or if the system does not let the process make code.
    pub fn new(flat: &Flat, variant: &Variant, are_initialised: &[bool], arithmetic: Arithmetic) -> Option<Self> {
        let pointees = Pointees::new(flat, variant);
        let placement = Placement::new(flat, variant, &pointees, are_initialised)?;
        let Lowered { code, requests, inputs, take_turns } = lower(flat, variant, &pointees, &placement, arithmetic)?;
        let gangs = Gangs { width: variant.teams.width as u32, private_bytes: placement.private_bytes, take_turns };
        let Assembled { bytes, frame_bytes, below_pointer } = assemble(&code, gangs);
        let frames = if take_turns { variant.teams.group_size().div_ceil(variant.teams.width) } else { 1 };
        let frame_bytes = Some(frames * frame_bytes as usize).filter(|&bytes| bytes <= MOST_FRAME_BYTES)?;
        let mut pages = MmapMut::map_anon(bytes.len()).ok()?;
        pages.copy_from_slice(&bytes);
        let (code, below_pointer) = (pages.make_exec().ok()?, below_pointer as usize);
        Some(Self { code, placement, requests, inputs, frame_bytes, below_pointer })
    }
}
