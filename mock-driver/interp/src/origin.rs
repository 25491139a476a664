//! Where an undefined value came from.
//!
//! A value's [`Root`] is the thing to mend: the buffer or the variable that was never written, or the operation whose
//! result is unspecified. All that follows from one root is one finding.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use clrig_compiler::ir::{Module, Proviso, Scalar, VariableId};
use clrig_compiler::source::Span;

/// A span of some program's source. It keeps its module alive, since uninitialised data in a buffer can outlive the
/// program that it came from.
#[derive(Clone)]
pub struct SourceSpan {
    /// The module whose `sources` resolve the span.
    pub module: Arc<Module>,
    /// The text to underline.
    pub span: Span,
}

impl SourceSpan {
    pub(crate) fn new(module: &Arc<Module>, span: Span) -> Self {
        Self { module: Arc::clone(module), span }
    }
}

impl PartialEq for SourceSpan {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.module, &other.module) && self.span == other.span
    }
}

impl fmt::Debug for SourceSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.span.fmt(f)
    }
}

/// An allocation of the host's, which displays as in "buffer 2, created by clCreateBuffer". It is put into words only
/// for a finding.
pub trait HostObject: fmt::Display + Send + Sync {
    /// Says which call made the allocation, in words that are the same each time that this call is made.
    fn creation(&self) -> String;
}

/// The allocation to which uninitialised bytes are traced.
pub type Origin = Arc<dyn HostObject>;

/// The way by which a kernel reached some memory.
#[derive(Clone)]
pub(crate) struct KernelArgument {
    pub module: Arc<Module>,
    pub kernel: usize,
    /// The position of the argument. There is none for SVM that the kernel reached through a pointer in memory.
    pub index: Option<usize>,
}

impl KernelArgument {
    fn id(&self) -> (usize, usize, Option<usize>) {
        (Arc::as_ptr(&self.module).addr(), self.kernel, self.index)
    }
}

/// Something in a kernel that starts without a value.
pub(crate) enum Declaration {
    /// A private or local variable that lives in memory. If it `is_retyped`, the kernel reaches it through a cast
    /// pointer, and so may take its padding for numbers.
    Variable { module: Arc<Module>, id: VariableId, is_retyped: bool },
    /// The local memory behind the kernel argument that has this position and name.
    LocalArgument(usize, String),
    /// A value that lives in registers, under the name that the compiler gave it.
    Register(String),
    /// The fourth component of a vector of three.
    Padding,
}

impl Declaration {
    /// Returns the origin of the uninitialised data that is declared at this span, in code that this kernel runs.
    pub fn at(self, module: &Arc<Module>, span: Span, kernel: &str) -> UninitOrigin {
        UninitOrigin::new(Root::Declared { what: self, at: SourceSpan::new(module, span), kernel: kernel.into() })
    }
}

/// The reason why an operation gave an unspecified value although its arguments were defined.
///
/// To follow another such value, add its reason here, give it a rule in [`Domain`](crate::check::domain::Domain), and
/// give it a kind and its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unspecified {
    DivisionByZero,
    /// Arithmetic on this signed type overflowed.
    Overflow(Scalar),
    /// Arithmetic on constants or on vectors of this type overflowed, which compilers let wrap.
    WrappedOverflow(Scalar),
    /// A floating value was converted to this integer type, which cannot hold it.
    Conversion(Scalar),
    /// A factor of `mul24` or `mad24` has more than 24 bits.
    WideFactor,
    /// The bounds of `clamp` are the wrong way round.
    ReversedBounds,
    /// The edges of `smoothstep` are not in ascending order, or an argument is a NaN.
    Edges,
    /// The share of `mix` is outside the range from 0 to 1.
    Extrapolation,
    /// `min` or `max` was given an infinity.
    InfiniteExtremum,
    /// `min` or `max` was given a NaN.
    NanExtremum,
    /// `half_sin`, `half_cos` or `half_tan` was given an angle beyond 65,536.
    LargeAngle,
    /// `half_powr` or `native_powr` was given a negative base.
    NegativeBase,
    /// Zero was raised to the power of zero under fast maths.
    ZeroPower,
    /// The squares of the components of `fast_normalize` add up to more than a `float` holds.
    LongVector,
    /// An argument or the result is an infinity or a NaN, which the build options rule out.
    NotFinite,
    /// They rule out the infinity too that is compared here, but it arrives at run time, where no compiler sees it.
    ComparedInfinity,
    /// A pointer was kept from an earlier life of the variable that is declared here.
    Dangling,
    /// A shuffle names a work-item of the sub-group that has not reached it.
    IdleSource,
    /// A shuffle names an id that the sub-group does not have.
    AbsentSource,
    /// A block read goes beyond the end of a row of an image whose pixels have fewer than four bytes.
    BeyondRow,
    /// A builtin that the compiler has put together from other operations was called without this proviso.
    Unmet(Proviso),
}

impl Unspecified {
    /// Returns the bits of the result on which devices may differ.
    pub fn bits(self) -> u64 {
        match self {
            Self::WideFactor => u64::MAX << 24,
            // The pointer is still known not to be null.
            Self::Dangling => u32::MAX.into(),
            _ => u64::MAX,
        }
    }

    /// Whether every device in use gives the obvious result, although the specification promises none.
    pub fn is_hazard(self) -> bool {
        matches!(self, Self::WrappedOverflow(_) | Self::Extrapolation | Self::InfiniteExtremum | Self::ComparedInfinity)
            || self == Self::Unmet(Proviso::ClusterIsConstant)
    }
}

/// An operation that gave an unspecified value, as it first did so.
pub(crate) struct Operation {
    pub reason: Unspecified,
    pub at: SourceSpan,
    /// The position of the kernel in the module of `at`.
    pub kernel: usize,
    pub work_item: [usize; 3],
    /// The arguments that it had in that work-item, each with its type.
    pub arguments: Vec<(u64, Scalar)>,
    /// The calls that led to the operation, the innermost first.
    pub callers: Vec<Span>,
}

/// The first cause of an undefined value.
pub(crate) enum Root {
    /// The bytes of a buffer or an image that were never written.
    ///
    /// A program may make such an allocation anew for each tile or frame, so its number cannot say whether two findings
    /// have one cause. Its place in the program's flow of data does: the first kernel to read its undefined bytes is
    /// the `reader`, and the `writer` is the first kernel before that which could write it and left some undefined.
    Allocation { name: Origin, writer: OnceLock<KernelArgument>, reader: OnceLock<KernelArgument> },
    /// A variable that was never written.
    Declared { what: Declaration, at: SourceSpan, kernel: String },
    /// The result of an operation.
    Operation(Operation),
}

/// Tells roots apart within one process. An operation is the same root in each launch of its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RootId {
    Address(usize),
    Operation { module: usize, kernel: usize, span: Span, reason: Unspecified },
}

/// What has been done with an undefined value, which decides whether the host may have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    /// It is a variable's, and has only been copied within its work-item or its group.
    Unset,
    /// It has only been copied, and may be padding or an untouched part of a buffer.
    Copied,
    /// It was stored in global memory as a part of a vector or a struct, whose other parts were set.
    StoredInPart,
    /// It was stored in global memory as a number, or as a whole vector or struct.
    Stored,
    /// Something has been computed from it. An unspecified result is computed from the start.
    Computed,
}

/// Where an undefined value came from, and whether anything has been computed from it since.
#[derive(Clone)]
pub(crate) struct UninitOrigin {
    pub root: Arc<Root>,
    pub stage: Stage,
    /// The store or the operation that made the value a result, unless it has only been copied.
    pub result_at: Option<SourceSpan>,
}

impl UninitOrigin {
    pub fn new(root: Root) -> Self {
        let (stage, result_at) = match &root {
            Root::Operation(operation) => (Stage::Computed, Some(operation.at.clone())),
            Root::Allocation { .. }
            | Root::Declared {
                what: Declaration::LocalArgument(..) | Declaration::Variable { is_retyped: true, .. },
                ..
            } => (Stage::Copied, None),
            Root::Declared { .. } => (Stage::Unset, None),
        };
        Self { root: Arc::new(root), stage, result_at }
    }

    /// Returns the origin that the value has in global memory. `store` is the stage that it reaches and the place of
    /// the store, unless it is stored as bytes that may be padding.
    pub fn in_global_memory(&self, store: Option<&(Stage, SourceSpan)>) -> Self {
        let root = Arc::clone(&self.root);
        let is_padding = matches!(*root, Root::Declared { what: Declaration::Padding, .. });
        match (self.stage, store.filter(|(stage, _)| !is_padding || *stage == Stage::Stored)) {
            (Stage::Unset, Some((stage, at))) => Self { root, stage: *stage, result_at: Some(at.clone()) },
            (Stage::Unset, None) => Self { root, stage: Stage::Copied, result_at: None },
            _ => self.clone(),
        }
    }

    /// Whether the value is the one that every device in use gives, so that using it is only a hazard.
    pub fn is_harmless(&self) -> bool {
        self.operation().is_some_and(|operation| operation.reason.is_hazard())
    }

    pub fn of_allocation(name: Origin) -> Self {
        Self::new(Root::Allocation { name, writer: OnceLock::new(), reader: OnceLock::new() })
    }

    /// Returns the operation that gave the value, unless the value is uninitialised data.
    pub fn operation(&self) -> Option<&Operation> {
        if let Root::Operation(operation) = &*self.root { Some(operation) } else { None }
    }

    pub fn root_id(&self) -> RootId {
        match self.operation() {
            Some(&Operation { reason, ref at, kernel, .. }) => {
                RootId::Operation { module: Arc::as_ptr(&at.module).addr(), kernel, span: at.span, reason }
            }
            None => RootId::Address(Arc::as_ptr(&self.root).addr()),
        }
    }

    /// Whether [`Self::note_reader`] would record anything.
    pub fn awaits_reader(&self) -> bool {
        matches!(&*self.root, Root::Allocation { reader, .. } if reader.get().is_none())
    }

    /// Records that a kernel reads the undefined value from memory.
    pub fn note_reader(&self, argument: impl FnOnce() -> KernelArgument) {
        if let Root::Allocation { reader, .. } = &*self.root {
            reader.get_or_init(argument);
        }
    }

    /// Records that a kernel could write the allocation, and has left some of it unwritten.
    pub fn note_writer(&self, argument: impl FnOnce() -> KernelArgument) {
        if let Root::Allocation { writer, reader, .. } = &*self.root
            && reader.get().is_none()
        {
            writer.get_or_init(argument);
        }
    }

    /// Whether both are allocations that have the same writer and the same reader.
    pub fn plays_same_part(&self, other: &Self) -> bool {
        match (&*self.root, &*other.root) {
            (Root::Allocation { writer, reader, .. }, Root::Allocation { writer: second, reader: last, .. }) => {
                writer == second && reader == last
            }
            _ => false,
        }
    }

    fn id(&self) -> (RootId, Stage, Option<(usize, Span)>) {
        (self.root_id(), self.stage, self.result_at.as_ref().map(|at| (Arc::as_ptr(&at.module).addr(), at.span)))
    }
}

/// Compares, hashes and shows a type by its `id`, which holds addresses in place of whole modules.
macro_rules! identified {
    ($($ty:ty),*) => {$(
        impl PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                self.id() == other.id()
            }
        }

        impl Eq for $ty {}

        impl Hash for $ty {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.id().hash(state);
            }
        }

        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.id().fmt(f)
            }
        }
    )*};
}

identified!(KernelArgument, UninitOrigin);
