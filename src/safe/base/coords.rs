//! Sizes and positions in up to three dimensions.

/// A size or a position in one, two or three dimensions.
///
/// A function that takes `impl Into<Coords>` can be given `n`, `[x, y]` or `[x, y, z]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Coords {
    values: [usize; 3],
    dimensions: usize,
}

impl Coords {
    /// Takes the first three of `values`, or all of them if there are fewer.
    #[doc(hidden)]
    pub fn from_slice(values: &[usize]) -> Self {
        Self {
            values: std::array::from_fn(|axis| values.get(axis).map_or(0, |value| *value)),
            dimensions: values.len().min(3),
        }
    }

    /// Returns one value for each dimension.
    pub fn as_slice(&self) -> &[usize] {
        &self.values[..self.dimensions]
    }

    /// Returns whether it is a size that holds nothing.
    #[inline]
    pub(crate) fn spans_nothing(&self) -> bool {
        self.as_slice().contains(&0)
    }

    /// Returns it as a position in three dimensions, with 0 for a dimension that it lacks.
    pub(crate) fn origin(self) -> [usize; 3] {
        self.values
    }

    /// Returns it as a size in three dimensions, with 1 for a dimension that it lacks.
    pub(crate) fn extent(self) -> [usize; 3] {
        std::array::from_fn(|axis| self.as_slice().get(axis).map_or(1, |value| *value))
    }
}

impl From<usize> for Coords {
    fn from(x: usize) -> Self {
        [x].into()
    }
}

impl<const N: usize> From<[usize; N]> for Coords {
    fn from(values: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "OpenCL has one to three dimensions") };
        Self::from_slice(&values)
    }
}

impl std::fmt::Debug for Coords {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_slice().fmt(f)
    }
}
