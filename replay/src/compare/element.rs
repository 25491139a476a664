//! The type of the bytes behind a kernel's argument.

use std::sync::Arc;

use clrig_compiler::ir::{Form, Module, Scalar, float_value};
use clrig_interp::image::{Encoding, Layout};

/// What a buffer or an image is made of.
#[derive(Clone)]
pub enum Element {
    /// Scalars, or vectors that have this many components.
    Number(Scalar, u8),
    /// Values of the type that has this position among the module's names.
    Named(Arc<Module>, usize),
    Pixel(Layout),
}

/// One number in some memory.
#[derive(Clone, Copy)]
pub struct Leaf {
    /// The offset of its first byte.
    pub start: usize,
    pub ty: Scalar,
    /// By how much two devices may differ on it, if it is an integer that they round to.
    pub slack: u8,
}

impl Leaf {
    pub fn value(self, bytes: &[u8]) -> f64 {
        if self.ty.is_float() {
            float_value(self.bits(bytes), self.ty)
        } else {
            self.ty.integer(self.bits(bytes)) as f64
        }
    }

    fn bits(self, bytes: &[u8]) -> u64 {
        bytes[..self.ty.size()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub fn spelt(self, bytes: &[u8]) -> String {
        match self.ty {
            Scalar::F64 => format!("{:?}", self.value(bytes)),
            ty if ty.is_float() => format!("{:?}", self.value(bytes) as f32),
            ty => ty.integer(self.bits(bytes)).to_string(),
        }
    }
}

impl Element {
    pub const BYTE: Self = Self::Number(Scalar::U8, 1);

    /// Finds the number that holds a byte, unless the byte is padding.
    pub fn leaf(&self, offset: usize) -> Option<Leaf> {
        self.find(offset, &mut |_| ())
    }

    /// Names the number that holds a byte, as in `out[3].position.y`.
    pub fn name(&self, parameter: &str, offset: usize) -> String {
        let mut name = parameter.to_owned();
        self.find(offset, &mut |part| name += &part.to_string());
        name
    }

    fn find(&self, offset: usize, name: &mut dyn FnMut(std::fmt::Arguments<'_>)) -> Option<Leaf> {
        let (ty, components, within) = match *self {
            Self::Number(ty, components) => {
                let size = ty.size() * usize::from(components).next_power_of_two();
                name(format_args!("[{}]", offset / size));
                (ty, components, offset % size)
            }
            Self::Named(ref module, ty) => {
                let (types, mut within) = (&module.names.types, offset as u64);
                let mut form = &Form::Array(ty, 0);
                loop {
                    form = match *form {
                        Form::Number(ty, components) => break (ty, components, within as usize),
                        Form::Pointer(_) | Form::Opaque => return None,
                        Form::Array(element, _) => {
                            name(format_args!("[{}]", within.checked_div(types[element].size)?));
                            within %= types[element].size;
                            &types[element].form
                        }
                        Form::Record(ref members) => {
                            let holds =
                                |&&(_, at, ty): &&(String, u64, usize)| (at..at + types[ty].size).contains(&within);
                            let (member, at, ty) = members.iter().find(holds)?;
                            name(format_args!("{}{member}", if member.is_empty() { "" } else { "." }));
                            within -= at;
                            &types[*ty].form
                        }
                    };
                }
            }
            Self::Pixel(layout) => return Self::in_image(layout, offset, name),
        };
        let component = Some(within / ty.size()).filter(|&component| component < components.into())?;
        match components {
            1 => {}
            2..=4 => name(format_args!(".{}", ['x', 'y', 'z', 'w'][component])),
            _ => name(format_args!(".s{component:x}")),
        }
        Some(Leaf { start: offset - within % ty.size(), ty, slack: 0 })
    }

    fn in_image(layout: Layout, offset: usize, name: &mut dyn FnMut(std::fmt::Arguments<'_>)) -> Option<Leaf> {
        let (mut point, mut within) = (vec![0; layout.kind.coordinates()], offset);
        for axis in (0..point.len()).rev() {
            (point[axis], within) = (within.checked_div(layout.step(axis))?, within % layout.step(axis));
        }
        let (size, field) = (layout.format.words().0, layout.format.fields().next()?);
        name(format_args!(" at {point:?}, channel {}", within / size));
        let (ty, slack) = match field.encoding {
            Encoding::Float => (Scalar::F32, 0),
            Encoding::Half => (Scalar::F16, 0),
            Encoding::Signed => (Scalar::integer_of_size(size, true), 0),
            Encoding::Unsigned => (Scalar::integer_of_size(size, false), 0),
            rounded => (Scalar::integer_of_size(size, matches!(rounded, Encoding::Snorm)), 1),
        };
        Some(Leaf { start: offset - within % size, ty, slack })
    }
}
