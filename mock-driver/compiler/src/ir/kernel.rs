//! What the host sees of a kernel.

use super::{AddressSpace, RoutineId, Scalar};

/// An entry point.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The name in the source.
    pub name: String,
    /// The kernel's body. Its parameter registers are in the order of `parameters`.
    pub routine: RoutineId,
    /// The parameters, in the order of their argument indices.
    pub parameters: Vec<Parameter>,
    /// The size that the attribute `reqd_work_group_size` demands, if the kernel has it.
    pub required_group_size: Option<[usize; 3]>,
    /// The size of sub-group that the kernel demands, if it demands one.
    pub sub_group_size: Option<usize>,
    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// Whether the local size must divide the global size. It must before OpenCL C 2.0, unless Arm's option lifts that,
    /// and under the option `-cl-uniform-work-group-size`.
    pub uniform_groups: bool,
}

/// One parameter of a kernel.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The name in the source.
    pub name: String,
    /// The answer to `CL_KERNEL_ARG_TYPE_NAME`, such as `uint*`.
    pub type_name: String,
    /// The kind of argument that the parameter takes.
    pub kind: ParameterKind,
    /// The number or the aggregate that the parameter is, or points to. It is `None` for any other type, and for a
    /// struct that is not defined.
    pub element: Option<ParameterKind>,
    /// Whether the parameter points to `const` or `constant` data.
    pub is_const: bool,
    /// Whether the parameter is a `restrict` pointer.
    pub is_restrict: bool,
    /// Whether the parameter points to `volatile` data.
    pub is_volatile: bool,
}

/// The kind of argument that a parameter takes. A vector fills one register of the routine for each component, and
/// every other kind fills one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ParameterKind {
    /// A scalar or a vector. For a vector of three components, the host passes the bytes of four.
    Number {
        element: Scalar,
        components: u8,
    },
    /// A struct or a union, passed by value. The routine is given a pointer to its bytes.
    Aggregate {
        size: usize,
    },
    Pointer(AddressSpace),
    Image(ImageKind, ImageAccess),
    Sampler,
}

impl ParameterKind {
    /// How many bytes the host passes, if the argument is a number or an aggregate.
    pub fn value_size(self) -> Option<usize> {
        match self {
            Self::Number { element, components } => Some(element.size() * usize::from(components).next_power_of_two()),
            Self::Aggregate { size } => Some(size),
            Self::Pointer(_) | Self::Image(..) | Self::Sampler => None,
        }
    }
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum ImageKind {
    Image1d,
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image3d,
}

impl ImageKind {
    /// How many coordinates name a pixel. In an array of images, the last coordinate is the index of the image.
    #[inline]
    pub const fn coordinates(self) -> usize {
        match self {
            Self::Image1d | Self::Image1dBuffer => 1,
            Self::Image1dArray | Self::Image2d => 2,
            Self::Image2dArray | Self::Image3d => 3,
        }
    }
}

/// The access qualifier of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}
