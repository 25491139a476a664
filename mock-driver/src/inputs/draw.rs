//! Turns noise into the values of arguments.

use std::ops::Range;

use clrig::layer::split_mix;
use clrig::typed::{Element, HostImage, HostSampler, Number, Source, Visitor};
use clrig::{ChannelType, ImageFormat, ImageShape, MemType};
use clrig_compiler::ir::{Scalar, float_bits};

/// The words that values are made of. Each call of a [`Draw`] reads a stream of its own, so that one length does not
/// move the values of the other arguments. The word 0 makes the value 0.
#[derive(Debug)]
pub(super) struct Noise {
    pub seed: u64,
    /// The streams that give only zeros, with a bit for each.
    pub muted: u32,
    /// The elements of each buffer that are not 0. Shrinking narrows this to those that matter.
    pub live: Range<usize>,
    /// How many elements each buffer passes over at its start, by which shrinking moves the live ones to the front.
    pub skipped: usize,
    /// A fuzzer's own words, which the streams take in turn before they fall back on the seed.
    pub given: Vec<u64>,
}

/// Generates further data for [`Inputs`](super::Inputs), which shrinks like the rest.
#[derive(Debug)]
pub struct Draw {
    noise: Noise,
    has_extremes: bool,
    stream: usize,
}

impl Draw {
    pub(super) fn new(noise: Noise, has_extremes: bool) -> Self {
        Self { noise, has_extremes, stream: 0 }
    }

    fn stream(&mut self) -> Stream<'_> {
        self.stream += 1;
        Stream { draw: self, element: None, position: 0, taken: 0 }
    }

    fn elements<T>(&mut self, len: usize, mut generate: impl FnMut(&mut Stream<'_>) -> T) -> Vec<T> {
        let (skipped, mut stream) = (self.noise.skipped, self.stream());
        let element = |index| {
            (stream.element, stream.position) = (Some(skipped + index), 0);
            generate(&mut stream)
        };
        (0..len).map(element).collect()
    }

    /// Generates one number, vector, struct or enum.
    pub fn value<T: Element>(&mut self) -> T {
        T::generate(&mut self.stream())
    }

    /// Generates the contents of a buffer.
    pub fn vec<T: Element>(&mut self, len: usize) -> Vec<T> {
        self.elements(len, |stream| T::generate(stream))
    }

    /// Generates `len` numbers below `bound`, such as the indices into another buffer.
    ///
    /// # Panics
    /// Panics if `T` cannot hold one of them, or if `bound` is 0 and `len` is not.
    #[track_caller]
    pub fn indices<T: TryFrom<usize>>(&mut self, len: usize, bound: usize) -> Vec<T> {
        assert!(bound > 0 || len == 0, "no index is below 0");
        let indices: Option<_> =
            self.elements(len, |stream| T::try_from(stream.choice(bound)).ok()).into_iter().collect();
        indices.unwrap_or_else(|| panic!("`{}` cannot hold an index below {bound}", std::any::type_name::<T>()))
    }

    /// Generates the contents of an image.
    pub fn image(&mut self, format: ImageFormat, shape: impl Into<ImageShape>) -> HostImage {
        let shape = shape.into();
        let bytes = shape.size().iter().product::<usize>() * format.pixel_size().unwrap_or(0);
        match format.channel_type {
            ChannelType::FLOAT => HostImage::new(format, shape, &self.vec::<f32>(bytes / 4)),
            ChannelType::HALF_FLOAT => HostImage::new(format, shape, &self.vec::<clrig::typed::Half>(bytes / 2)),
            ChannelType::SIGNED_INT32 => HostImage::new(format, shape, &self.vec::<i32>(bytes / 4)),
            _ => HostImage::new(format, shape, &self.vec::<u8>(bytes)),
        }
    }
}

struct Stream<'a> {
    draw: &'a Draw,
    /// The element that is being generated, unless the stream is for a single value.
    element: Option<usize>,
    /// How many words that element or value has taken.
    position: usize,
    /// How many words the whole stream has given.
    taken: usize,
}

impl Stream<'_> {
    fn word(&mut self) -> u64 {
        /// How many streams share a fuzzer's words.
        const SHARES: usize = 8;
        let Self { draw: &Draw { ref noise, stream, .. }, element, position, taken } = *self;
        (self.position, self.taken) = (position + 1, taken + 1);
        if let Some(&word) = noise.given.get(taken * SHARES + stream).filter(|_| stream < SHARES) {
            return word;
        }
        let is_muted = noise.muted.unbounded_shr(stream as u32) & 1 == 1;
        if is_muted || element.is_some_and(|element| !noise.live.contains(&element)) {
            return 0;
        }
        [stream, element.unwrap_or(0), position].iter().fold(noise.seed, |word, &part| split_mix(word, part as u64))
    }
}

impl Source for Stream<'_> {
    fn number(&mut self, kind: Number, size: usize) -> u64 {
        let word = self.word();
        let (class, rest, top) = (word % 8, word >> 3, 1u64 << (8 * size - 1));
        let any = word.rotate_right(3);
        // It runs 0, -1, 1, -2, 2 and so on, up to `most`, so that the word 0 gives 0.
        let within = |most: u64| {
            let place = (rest % (2 * most + 1)) as i64;
            if place % 2 == 0 { place / 2 } else { -(place + 1) / 2 }
        };
        let float = |value: f64| float_bits(value, [Scalar::F16, Scalar::F32, Scalar::F64][size / 4]);
        match (kind, class, self.draw.has_extremes) {
            (Number::Float, 7, true) => {
                [float(f64::NAN), float(f64::INFINITY), float(f64::NEG_INFINITY), top, 1][rest as usize % 5]
            }
            (Number::Unsigned, 7, _) | (Number::Signed, 7, true) => {
                [top, top - 1, u64::MAX, top + 1][rest as usize % 4]
            }
            (_, 4..7, true) | (Number::Unsigned, 3..7, _) => any,
            (Number::Unsigned, ..) => rest % [4, 16, 256][class as usize],
            (Number::Signed, 0, _) => within(2) as u64,
            (Number::Signed, ..) => within(100) as u64,
            (Number::Float, 0, _) => float(within(2) as f64),
            (Number::Float, 1, _) => float(within(1 << 24) as f64 / f64::from(1 << 24)),
            (Number::Float, ..) => float(within(100 << 8) as f64 / 256.0),
        }
    }

    fn choice(&mut self, count: usize) -> usize {
        self.word().checked_rem(count as u64).unwrap_or(0) as usize
    }
}

/// Gives each argument the value that it has before the user's function corrects it.
pub(super) struct Filler<'a> {
    pub draw: &'a mut Draw,
    pub sizes: &'a [usize],
}

impl Visitor for Filler<'_> {
    fn value<T: Element>(&mut self, value: &mut T) {
        *value = self.draw.value();
    }

    fn triple<T: Element>(&mut self, value: &mut [T; 3]) {
        self.value(value);
    }

    fn global<T: Element>(&mut self, elements: &mut Vec<T>) {
        *elements = self.draw.vec(self.sizes.iter().product());
    }

    fn local<T: Element>(&mut self, _len: &mut usize) {}

    fn image(&mut self, image: &mut HostImage, mem_type: MemType) {
        let [width, height, depth] = std::array::from_fn(|axis| self.sizes.get(axis).map_or(1, |&size| size.max(1)));
        let shape = match mem_type {
            MemType::IMAGE1D_ARRAY => ImageShape::array_1d(width, height),
            MemType::IMAGE2D => [width, height].into(),
            MemType::IMAGE2D_ARRAY => ImageShape::array_2d([width, height], depth),
            // An image of three dimensions has at least two slices.
            MemType::IMAGE3D => [width, height, depth.max(2)].into(),
            _ => width.into(),
        };
        *image = self.draw.image(ImageFormat::RGBA8, shape);
    }

    fn sampler(&mut self, _sampler: &mut HostSampler) {}
}
