//! What a language leaves open about a pure operation: the arguments for which it has no defined result, and how
//! closely a device must compute it.

use crate::options::Options;

/// The rules under which a pure operation was compiled. They change nothing in what [`eval`](super::eval) gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// Whether the operation has the domain that OpenCL C gives it, in which signed arithmetic may not overflow.
    pub is_opencl_c: bool,
    /// Whether the program has promised that no argument or result is an infinity or a NaN.
    pub is_finite: bool,
    /// Whether the program allows unsafe optimisations, which narrow the domains of the powers.
    pub is_relaxed: bool,
    /// Whether the program demands that a division or a square root of `float`s is correctly rounded.
    pub rounds_correctly: bool,
    /// For an operator on integers, whether it works on a component of a vector, which compilers let wrap.
    pub is_vector: bool,
    /// The family of a maths function or a division.
    pub accuracy: Accuracy,
}

impl Rules {
    /// Returns the rules of OpenCL C under these build options.
    pub fn of_opencl_c(options: &Options) -> Self {
        Self {
            is_opencl_c: true,
            is_finite: options.finite_math_only,
            is_relaxed: options.fast_relaxed_math || options.relaxed_accuracy,
            rounds_correctly: options.correctly_rounded_divide_sqrt,
            is_vector: false,
            accuracy: Accuracy::Full,
        }
    }
}

/// A family of maths functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Accuracy {
    /// The ordinary functions, whose errors are a few units in the last place.
    #[default]
    Full,
    /// The `half_` and `fast_` functions, which have at least ten good bits.
    Half,
    /// The `native_` functions, whose errors and ranges are the device's choice.
    Native,
}
