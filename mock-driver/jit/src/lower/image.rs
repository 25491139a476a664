//! Reads and writes of images, for the sampler and the format that the code is compiled for.
//!
//! Each step rounds as the interpreter's does, in its `image` and `ops::image`, so that the two give the same bits.

use clrig_compiler::ir::BinaryOp::{Add, And, Multiply, Or, Subtract};
use clrig_compiler::ir::Comparison::{GreaterOrEqual, Less, NotEqual};
use clrig_compiler::ir::Scalar::{F16, F32, I32, U32, U64};
use clrig_compiler::ir::{BinaryOp, Rounding, Scalar};
use clrig_interp::image::{Addressing, Axis, Encoding, Field, Layout, check_sampler, is_filtered};

use super::Emitter;
use super::floats::real;
use super::lines::greatest;
use super::rows::{Stored, Values};
use super::value::{Line, SMALL, Value, Words};
use crate::code::ALL;
use crate::code::vex::{self, FLOAT_ADD, FLOAT_DIVIDE, FLOAT_MULTIPLY, FLOAT_SUBTRACT};
use crate::context::{Access, Input, Objects};

/// An image as one instruction uses it.
#[derive(Clone, Copy)]
pub struct Image {
    object: u16,
    layout: Layout,
    /// The type of a colour's components in the kernel.
    texel: Scalar,
}

/// The two pixels that a coordinate lies between, and the weight of the second.
struct Located {
    pixels: [Value; 2],
    weight: Value,
    /// Whether the pixels may be outside the image, and so stand for the border.
    has_border: bool,
}

fn single(number: f32) -> Value {
    real(number.into(), F32)
}

impl Emitter<'_> {
    /// Finds the image of an instruction with this many coordinates. Fails if the interpreter would report its use.
    pub fn image(&self, objects: &[u16], pointer: Value, coordinates: usize, texel: Scalar) -> Option<Image> {
        let object = *objects.iter().find(|&&object| pointer.constant() == Some(self.shape(object).base))?;
        let layout = self.shape(object).image.filter(|layout| layout.kind.coordinates() == coordinates)?;
        let is_plain = layout.format.fields().all(|field| field.encoding != Encoding::Srgb);
        let fits = layout.format.texel() == if texel == F16 { F32 } else { texel };
        (is_plain && fits && layout.format.pixel_size().is_power_of_two()).then_some(Image { object, layout, texel })
    }

    fn measure(&mut self, input: Input) -> Value {
        Value::Line(Line::uniform(self.input(input), SMALL))
    }

    fn singles(&mut self, op: vex::Floating, x: Value, y: Value) -> Value {
        self.float(op, F32, &[x, y])
    }

    fn locate(
        &mut self,
        image: Image,
        index: usize,
        sampler: Option<u32>,
        coordinate: Value,
        is_floating: bool,
    ) -> Located {
        let (axis, size) =
            (Axis::new(&image.layout, index, sampler), self.measure(Input::ImageSize(image.object, index)));
        let (mut pixel, mut weight) = (coordinate, single(0.0));
        if is_floating {
            let is_special = self.is_beyond(coordinate, F32, f32::MAX.into());
            self.give_up_if(is_special);
            (pixel, weight) = self.first_pixel(axis, size, coordinate);
        }
        if axis.addressing == Addressing::None && is_floating {
            let (whole, extent) = (self.convert(pixel, I32, F32), self.convert(size, I32, F32));
            let (position, last) =
                (self.singles(FLOAT_ADD, whole, weight), self.singles(FLOAT_SUBTRACT, extent, single(0.5)));
            for (low, high) in [(position, single(-0.5)), (last, position)] {
                let is_outside = self.compare(Less, F32, low, high);
                self.give_up_if(is_outside);
            }
        } else if axis.addressing == Addressing::None {
            let is_outside = self.compare(GreaterOrEqual, U32, pixel, size);
            self.give_up_if(is_outside);
        }
        let pixels = [pixel, self.wrapping(Add, I32, pixel, 1.into())].map(|pixel| self.addressed(axis, size, pixel));
        let has_border = axis.addressing == Addressing::Clamp || axis.addressing == Addressing::None && is_floating;
        Located { pixels, weight, has_border }
    }

    fn first_pixel(&mut self, axis: Axis, size: Value, coordinate: Value) -> (Value, Value) {
        let mut position = match axis.addressing {
            Addressing::Repeat => {
                let whole = self.round(coordinate, F32, Rounding::Down);
                self.singles(FLOAT_SUBTRACT, coordinate, whole)
            }
            Addressing::MirroredRepeat => {
                let half = self.singles(FLOAT_MULTIPLY, coordinate, single(0.5));
                let nearest = self.round(half, F32, Rounding::NearestEven);
                let even = self.singles(FLOAT_MULTIPLY, nearest, single(2.0));
                let signed = self.singles(FLOAT_SUBTRACT, coordinate, even);
                self.magnitude(signed, F32)
            }
            _ if axis.is_layer => self.round(coordinate, F32, Rounding::NearestEven),
            _ => coordinate,
        };
        if axis.is_normalized {
            let extent = self.convert(size, I32, F32);
            position = self.singles(FLOAT_MULTIPLY, position, extent);
        }
        if axis.is_linear {
            position = self.singles(FLOAT_SUBTRACT, position, single(0.5));
        }
        let position = self.singles(vex::FLOAT_GREATER, position, single(-Axis::FAR));
        let position = self.singles(vex::FLOAT_LESSER, position, single(Axis::FAR));
        let whole = self.round(position, F32, Rounding::Down);
        let mut weight = if axis.is_linear { self.singles(FLOAT_SUBTRACT, position, whole) } else { single(0.0) };
        if let Some(steps) = self.arithmetic.filter_bits.filter(|_| axis.is_linear).map(|bits| (1 << bits) as f32) {
            weight = self.singles(FLOAT_MULTIPLY, weight, single(steps));
            weight = self.round(weight, F32, Rounding::NearestEven);
            weight = self.singles(FLOAT_MULTIPLY, weight, single(steps.recip()));
        }
        (self.whole_number(whole), weight)
    }

    /// Converts `float`s that are whole numbers within the range of an `int`.
    fn whole_number(&mut self, whole: Value) -> Value {
        let low = self.low(whole);
        Value::Words(Words::narrow(self.code.unary(vex::FLOAT_TO_INT, low), u64::MAX, whole.is_uniform()))
    }

    fn addressed(&mut self, axis: Axis, size: Value, mut pixel: Value) -> Value {
        if axis.addressing == Addressing::Repeat {
            let (is_before, is_within) =
                (self.compare(Less, I32, pixel, 0.into()), self.compare(Less, I32, pixel, size));
            let (raised, lowered) = (self.wrapping(Add, I32, pixel, size), self.wrapping(Subtract, I32, pixel, size));
            pixel = self.select((is_within, false), I32, pixel, lowered);
            pixel = self.select((is_before, false), I32, raised, pixel);
        }
        if matches!(axis.addressing, Addressing::None | Addressing::Clamp) {
            return pixel;
        }
        let (natural, last) = (self.extremum(true, I32, pixel, 0.into()), self.wrapping(Subtract, I32, size, 1.into()));
        self.extremum(false, I32, natural, last)
    }

    /// Returns the access to a pixel, and its pointer. The coordinates matter only in lanes where they are in the
    /// image.
    fn pixel_at(&mut self, image: Image, coordinates: &[Value]) -> (Access, Value) {
        let (size, mut offset) = (image.layout.format.pixel_size() as u32, 0.into());
        for (axis, &coordinate) in coordinates.iter().enumerate() {
            let step =
                if axis == 0 { u64::from(size).into() } else { self.measure(Input::ImageStep(image.object, axis)) };
            let distance = self.wrapping(Multiply, U32, coordinate, step);
            offset = self.wrapping(Add, U32, offset, distance);
        }
        if self.may_be_idle {
            offset = Value::Words(Words { is_uniform: false, ..self.words(offset, false) });
        }
        let offset = self.resize(offset, U32, U64);
        let pointer = self.wrapping(Add, U64, offset, self.shape(image.object).base.into());
        let objects = Objects::from_slice(&[image.object]);
        (Access { is_contended: self.placement.is_contended(0, &objects), objects, size, align: size }, pointer)
    }

    /// Reads a colour. Fails if the interpreter would report the sampler.
    pub fn read_image(
        &mut self,
        image: Image,
        sampler: Option<u32>,
        coordinates: &[Value],
        is_floating: bool,
    ) -> Option<Values> {
        sampler.map_or(Some(()), |sampler| check_sampler(&image.layout, sampler, is_floating).ok())?;
        let axes: Vec<_> =
            (0..coordinates.len()).map(|at| self.locate(image, at, sampler, coordinates[at], is_floating)).collect();
        let corners = if sampler.is_some_and(is_filtered) { 1 << image.layout.sampled_axes() } else { 1 };
        let mut colour = Values::from_elem(single(0.0), 4);
        for corner in 0..corners {
            let (mut weight, mut touches, mut pixel) = (single(1.0), Value::from(1), Values::new());
            for (axis, located) in axes.iter().enumerate() {
                let (side, size) = (corner >> axis & 1, self.measure(Input::ImageSize(image.object, axis)));
                pixel.push(located.pixels[side]);
                let mut conditions = Values::new();
                if located.has_border {
                    conditions.push(self.compare(Less, U32, located.pixels[side], size));
                }
                if corners > 1 {
                    let share = if side == 0 {
                        self.singles(FLOAT_SUBTRACT, single(1.0), located.weight)
                    } else {
                        located.weight
                    };
                    weight = if axis == 0 { share } else { self.singles(FLOAT_MULTIPLY, weight, share) };
                    conditions
                        .extend((axis + 1 == axes.len()).then(|| self.compare(NotEqual, F32, weight, single(0.0))));
                }
                for condition in conditions {
                    touches = if touches.constant() == Some(1) {
                        condition
                    } else {
                        self.wrapping(And, U32, touches, condition)
                    };
                }
            }
            for (sum, component) in colour.iter_mut().zip(self.fetch(image, &pixel, touches)) {
                let weighted = self.singles(FLOAT_MULTIPLY, weight, component);
                *sum = if corners == 1 { component } else { self.singles(FLOAT_ADD, *sum, weighted) };
            }
        }
        Some(colour.into_iter().map(|it| if image.texel == F16 { self.convert(it, F32, F16) } else { it }).collect())
    }

    /// Returns the colour of a pixel in the lanes that touch it, and the border in the others.
    fn fetch(&mut self, image: Image, pixel: &[Value], touches: Value) -> Values {
        let (format, running, touching) = (image.layout.format, self.mask, self.truth(touches, false));
        (self.mask, self.may_be_idle) = (self.code.vector(vex::AND, running, touching), touching != ALL);
        let (access, pointer) = self.pixel_at(image, pixel);
        let (size, count) = format.words();
        let words = self.load(&access, pointer, Scalar::integer_of_size(size, false), count);
        (self.mask, self.may_be_idle) = (running, false);
        let component = |index| {
            let black = u64::from(format.opaque_black()[index]).into();
            let found = format.field_of(index).map_or(black, |field| self.decode(field, words[field.word]));
            self.select((touches, false), format.texel(), found, u64::from(format.border()[index]).into())
        };
        (0..4).map(component).collect()
    }

    fn decode(&mut self, field: Field, word: Value) -> Value {
        let signed = Scalar::integer_of_size((field.width as usize / 8).max(1), true);
        match field.encoding {
            Encoding::Signed => self.convert(word, signed, I32),
            Encoding::Half => self.convert(word, F16, F32),
            Encoding::Unorm => {
                let shifted = self.wrapping(BinaryOp::ShiftRight, U32, word, u64::from(field.shift).into());
                let bits = self.wrapping(And, U32, shifted, u64::from(field.greatest()).into());
                let whole = self.convert(bits, I32, F32);
                self.singles(FLOAT_DIVIDE, whole, single(field.greatest() as f32))
            }
            Encoding::Snorm => {
                let whole = self.convert(word, signed, F32);
                let share = self.singles(FLOAT_DIVIDE, whole, single((field.greatest() >> 1) as f32));
                self.singles(vex::FLOAT_GREATER, share, single(-1.0))
            }
            Encoding::Unsigned | Encoding::Float | Encoding::Srgb => word,
        }
    }

    pub fn write_image(&mut self, image: Image, coordinates: &[Value], colour: &[Value]) {
        let format = image.layout.format;
        for (axis, &coordinate) in coordinates.iter().enumerate() {
            let size = self.measure(Input::ImageSize(image.object, axis));
            let is_outside = self.compare(GreaterOrEqual, U32, coordinate, size);
            self.give_up_if(is_outside);
        }
        let (size, count) = format.words();
        let mut words = Values::from_elem(0.into(), count);
        for (field, component) in format.fields().filter_map(|field| Some((field, colour[field.source()?]))) {
            let component = if image.texel == F16 { self.convert(component, F16, F32) } else { component };
            let bits = self.encode(field, component);
            words[field.word] = self.wrapping(Or, U32, words[field.word], bits);
        }
        let ((access, pointer), rows) = (self.pixel_at(image, coordinates), self.pack(&words, size));
        self.transfer(&access, pointer, Some(Stored { rows: &rows, undefined: None }));
    }

    fn encode(&mut self, field: Field, component: Value) -> Value {
        let signed = Scalar::integer_of_size((field.width as usize / 8).max(1), true);
        let mut scaled = |scale: u64, to| {
            let product = self.singles(FLOAT_MULTIPLY, component, single(scale as f32));
            self.convert_to_integer(product, F32, to, Rounding::NearestEven, false)
        };
        match field.encoding {
            Encoding::Unorm => {
                let whole = scaled(field.greatest().into(), Scalar::U16);
                let bits = self.extremum(false, U32, whole, u64::from(field.greatest()).into());
                self.wrapping(BinaryOp::ShiftLeft, U32, bits, u64::from(field.shift).into())
            }
            Encoding::Snorm => scaled(greatest(signed), signed),
            Encoding::Unsigned => self.extremum(false, U32, component, u64::from(field.greatest()).into()),
            Encoding::Signed => self.saturate(component, I32, signed),
            Encoding::Half => self.convert(component, F32, F16),
            Encoding::Float | Encoding::Srgb => component,
        }
    }
}
