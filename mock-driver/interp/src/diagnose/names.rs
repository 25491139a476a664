//! The phrases that the sentences of findings are made from.

use std::fmt::{Display, Formatter, Result};

use clrig_compiler::ir::{AddressSpace, GroupScope, Module, VariableId};

use crate::defect::Use;
use crate::image::SampleError;
use crate::object::{Mode, Object, Request};

/// Reads as in "write of 4 bytes".
impl Display for Request {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let action = if self.mode == Mode::Update { "atomic update" } else { &verb(false, self.mode == Mode::Write) };
        write!(f, "{action} of {}", bytes(self.size))
    }
}

impl Display for Use {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Self::Branch => "a branch",
            Self::Address => "an address",
            Self::Dimension => "a dimension",
            Self::Printf => "the output of printf",
            Self::MemoryOrder => "the order of memory accesses",
            Self::Sampler => "a sampler",
            Self::Coordinate => "an image coordinate",
            Self::Barrier => "a barrier",
            Self::Collective => "a collective function",
            Self::Block => "a block read or write",
            Self::AsyncCopy => "an asynchronous copy",
            Self::CopyWait => "a wait for asynchronous copies",
        })
    }
}

impl Display for SampleError {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Self::IntegerCoordinates => {
                "integer coordinates need a sampler with CLK_NORMALIZED_COORDS_FALSE and CLK_FILTER_NEAREST"
            }
            Self::UnnormalizedRepeat => {
                "CLK_ADDRESS_REPEAT and CLK_ADDRESS_MIRRORED_REPEAT need CLK_NORMALIZED_COORDS_TRUE"
            }
            Self::FilteredIntegers => "an image of integers needs a sampler with CLK_FILTER_NEAREST",
            Self::NotFinite => "a coordinate is infinite or NaN",
            Self::Unaddressed => "the coordinates are outside the image, and the sampler has CLK_ADDRESS_NONE",
            Self::Outside => "the coordinates are outside the image",
            Self::WidePixels => "a block function needs an image whose pixels have at most four bytes",
            Self::MisalignedBlock => "a block write must begin at a multiple of four bytes",
        })
    }
}

/// Names a variable, as in "the local variable `tile`".
pub(super) fn variable(module: &Module, id: VariableId) -> String {
    let variable = &module.variables[id.index()];
    let space = match variable.space {
        AddressSpace::Private => "private",
        AddressSpace::Local if module.is_shader => "shared",
        AddressSpace::Local => "local",
        AddressSpace::Global => "global",
        AddressSpace::Constant => "constant",
    };
    match &*variable.name {
        "" => format!("an unnamed {space} object"),
        name => format!("the {space} variable `{name}`"),
    }
}

/// Says what a kernel was given as an argument, as in "an image of 8 x 8 pixels".
pub(super) fn argument(object: &Object) -> String {
    match object.image {
        Some(layout) => {
            let extents = layout.size.map(|extent| extent.to_string());
            format!("an image of {} pixels", extents[..layout.kind.coordinates()].join(" x "))
        }
        None if object.space == AddressSpace::Local => sized(object.size, "block of local memory"),
        None => sized(object.size, if object.is_part { "sub-buffer" } else { "buffer" }),
    }
}

/// Puts a size and the right article before a noun, as in "an 8-byte buffer".
pub(super) fn sized(size: usize, noun: &str) -> String {
    let digits = size.to_string();
    let vowel = digits.starts_with('8') || digits.len() % 3 == 2 && matches!(&digits[..2], "11" | "18");
    format!("{} {size}-byte {noun}", if vowel { "an" } else { "a" })
}

pub(super) fn bytes(count: usize) -> String {
    if count == 1 { "1 byte".into() } else { format!("{count} bytes") }
}

pub(super) fn verb(is_atomic: bool, writes: bool) -> String {
    format!("{}{}", if is_atomic { "atomic " } else { "" }, if writes { "write" } else { "read" })
}

pub(super) fn work_item([x, y, z]: [usize; 3]) -> String {
    format!("work-item ({x}, {y}, {z})")
}

pub(super) fn group(scope: GroupScope) -> &'static str {
    if scope == GroupScope::WorkGroup { "group" } else { "sub-group" }
}

/// Lists image coordinates, which are given as the bits of `float`s if they are `floating`, and of `int`s otherwise.
pub(super) fn point(point: &[u32], floating: bool) -> String {
    let show = |&bits: &u32| if floating { f32::from_bits(bits).to_string() } else { bits.cast_signed().to_string() };
    point.iter().map(show).collect::<Vec<_>>().join(", ")
}
