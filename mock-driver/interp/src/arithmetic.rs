//! The choices in floating-point arithmetic that the specification leaves to a device.

/// How a device computes. The default is exact: IEEE 754 with subnormals, and every function correctly rounded or
/// nearly so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arithmetic {
    /// Whether `float` arithmetic takes subnormal operands and results for zero.
    pub flushes_subnormals: bool,
    /// Whether `a * b + c` and `mad` round once, where the source allows it.
    pub fuses_multiply_add: bool,
    /// How many bits of the results of `native_` functions are right, or `None` if all are.
    pub native_bits: Option<u8>,
    /// How many bits the weights of a linear filter have, or `None` if they are `float`s.
    pub filter_bits: Option<u8>,
    /// Whether the other maths functions and the division of `float`s err by about as much as the specification
    /// allows.
    pub uses_error_bounds: bool,
}
