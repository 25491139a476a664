//! The Rust types that can be a kernel's arguments, and their form with the type erased, which a launch checks and
//! sets.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use bytemuck::Pod;

use crate::safe::base::{BuiltinType, MemType};
use crate::safe::image::{Image, Sampler};
use crate::safe::memory::{Buffer, Storage, Svm};

/// A value that can be one argument of a kernel.
///
/// | parameter | argument |
/// |---|---|
/// | `float`, `uint`, `long` and the other scalars | `f32`, `u32`, `i64` and so on |
/// | `half` | `f16`, with the feature `half`, or its bits as a `u16` |
/// | `float4` and the other vectors | `[f32; 4]`, which also serves for `float3` |
/// | a struct | a [`Pod`] type of the same layout |
/// | `global T*`, `constant T*` | [`&Buffer<T>`](Buffer), [`&Svm<T>`](Svm), [an `Option` of either](AsArg), or [`Null`] |
/// | `local T*` | [`Local<T>`] |
/// | `image2d_t` and the other images | [`&Image<P>`](Image) of that type |
/// | `sampler_t` | [`&Sampler`](Sampler) |
///
/// Each launch checks its arguments against the [parameters](crate::Kernel::params), if the driver describes them. The
/// elements of memory need only be made of the right scalar: a `Buffer<f32>` suits a `global float4*`, and a buffer of
/// `[f32; 4]`, or of a struct of `f32`s, suits a `global float*`. A real driver does not tell what is behind a typedef
/// or a struct's name, so such a parameter's element type goes unchecked there. The simulator does tell, so there the
/// size of each element is checked too.
///
/// A kernel gets a null pointer for a buffer or for shared virtual memory that is empty.
///
/// # Alignment
/// A [view](Svm::view) of shared virtual memory, or [imported](crate::Allocator::import_host) host memory, can start at
/// any address. If the parameter points to a scalar or a vector, a launch is refused unless the memory is aligned for
/// that type. For any other parameter, the memory must be aligned to the largest power of two that divides the size of
/// `T`, up to 128 bytes.
#[doc(alias = "clSetKernelArg", alias = "clSetKernelArgSVMPointer")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel argument",
    note = "a kernel takes numbers, `&Buffer`, `&Svm`, `&Image`, `&Sampler`, `Local`, `Null` and plain structs",
    note = "for an `Option<&Buffer>`, call `clrig::AsArg::as_arg` on it"
)]
pub trait Arg {
    #[doc(hidden)]
    fn value(&self) -> ErasedArg<'_>;
}

/// An argument with its Rust type erased. Other crates cannot name it, and so cannot implement [`Arg`].
#[expect(missing_debug_implementations, reason = "no user can name it")]
pub struct ErasedArg<'a>(pub(crate) ArgKind<'a>);

/// The kinds of argument, each with what a launch needs in order to check it and to set it.
pub(crate) enum ArgKind<'a> {
    /// A value that is passed as these bytes.
    Plain(&'a [u8], RustType),
    /// A buffer or shared virtual memory, with the type of its elements.
    Global(&'a Storage, RustType),
    /// This many bytes of local memory, with the type of its elements.
    Local(usize, RustType),
    Image(&'a Storage, MemType),
    Sampler(&'a Sampler),
    /// A null pointer, with the type of the elements that it lacks if it stands for `None` or for empty memory.
    Null(Option<RustType>),
}

impl<'a> ArgKind<'a> {
    /// Empty memory is given as a null pointer, so that a kernel which touches it cannot reach any other.
    #[inline]
    fn global(storage: &'a Storage, elements: RustType) -> Self {
        if storage.extent.is_empty() { Self::Null(Some(elements)) } else { Self::Global(storage, elements) }
    }
}

/// What is known at run time of the Rust type of a value, or of the elements of memory.
#[derive(Clone, Copy)]
pub(crate) struct RustType {
    pub name: &'static str,
    pub size: usize,
    pub alignment: usize,
    pub builtin: Option<BuiltinType>,
}

impl RustType {
    fn of<T: 'static>() -> Self {
        Self {
            name: type_name::<T>(),
            size: size_of::<T>(),
            alignment: align_of::<T>(),
            builtin: BuiltinType::of(TypeId::of::<T>()),
        }
    }
}

/// The argument for a `local T*` parameter, which reserves room for elements of `T` in each work-group's local memory.
///
/// # Examples
/// ```
/// use clrig::{Local, NdRange};
///
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let source = "kernel void swap(global int *x, local int *pair) {
///     pair[get_local_id(0)] = x[get_global_id(0)];
///     barrier(CLK_LOCAL_MEM_FENCE);
///     x[get_global_id(0)] = pair[1 - get_local_id(0)];
/// }";
/// // SAFETY: the work-groups have two work-items, and the buffer has an element for each work-item.
/// let swap = unsafe { context.build(source) }?.kernel("swap")?;
/// let buffer = context.buffer_from(&[1, 2, 3, 4])?;
/// queue.launch(&swap, NdRange::new(4).local(2), (&buffer, Local::<i32>::new(2)))?;
/// assert_eq!(queue.read(&buffer)?, [2, 1, 4, 3]);
/// # Ok::<(), clrig::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Local<T>(usize, PhantomData<T>);

impl<T: Pod> Local<T> {
    /// Reserves room for `len` elements, which may be 0.
    pub fn new(len: usize) -> Self {
        Self(len, PhantomData)
    }
}

/// The argument that gives a `global` or `constant` parameter a null pointer.
#[derive(Clone, Copy, Debug)]
pub struct Null;

/// The argument for a `None` in place of memory of `T`.
struct NoMemory<T>(PhantomData<T>);

#[diagnostic::do_not_recommend]
impl<T: Pod> Arg for T {
    fn value(&self) -> ErasedArg<'_> {
        ErasedArg(ArgKind::Plain(bytemuck::bytes_of(self), RustType::of::<T>()))
    }
}

/// Implements `Arg` for each of these types, and for a reference to it.
macro_rules! args {
    ($([$($T:ident)?] $ty:ty, |$this:ident| $kind:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($T: Pod)?> Arg for $ty {
            fn value(&self) -> ErasedArg<'_> {
                let $this = self;
                ErasedArg($kind)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($T: Pod)?> Arg for &$ty {
            fn value(&self) -> ErasedArg<'_> {
                (**self).value()
            }
        }
    )*};
}

args! {
    [T] Buffer<T>, |buffer| ArgKind::global(&buffer.0, RustType::of::<T>());
    [T] Svm<T>, |svm| ArgKind::global(&svm.storage, RustType::of::<T>());
    // Drivers refuse a size of 0.
    [T] Local<T>, |local| ArgKind::Local(local.0.saturating_mul(size_of::<T>()).max(1), RustType::of::<T>());
    [P] Image<P>, |image| ArgKind::Image(&image.0, image.shape().mem_type());
    [] Sampler, |sampler| ArgKind::Sampler(sampler);
    [] Null, |_null| ArgKind::Null(None);
    [T] NoMemory<T>, |_none| ArgKind::Null(Some(RustType::of::<T>()));
}

/// What can stand in a launch's tuple of arguments: any [`Arg`], an `Option<&Buffer<T>>` or an `Option<&Svm<T>>`.
///
/// `None` gives the kernel a null pointer, and its element type is checked as that of `Some` would be. The compiler
/// infers `Form`, which only tells an `Option` from the rest.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let source = "kernel void add(global int *x, global const int *bias) { *x += bias ? *bias : 1; }";
/// // SAFETY: one work-item runs, and each buffer has an element.
/// let add = unsafe { context.build(source) }?.kernel("add")?;
/// let (x, bias) = (context.buffer_from(&[0])?, context.buffer_from(&[10])?);
/// for bias in [Some(&bias), None] {
///     queue.launch(&add, 1, (&x, bias))?;
/// }
/// assert_eq!(queue.read(&x)?, [11]);
/// # Ok::<(), clrig::Error>(())
/// ```
// `Arg` itself cannot be implemented for an `Option`, because the compiler reckons that it may become `Pod`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel argument",
    label = "a kernel cannot take `{Self}`",
    note = "it takes a number, `&Buffer`, `Option<&Buffer>`, `&Svm`, `&Image`, `&Sampler`, `Local` or a `Pod` struct",
    note = "copy a `Vec` or a slice with `context.buffer_from`, give a `bool` as an integer, and use `&`, not `&mut`"
)]
pub trait AsArg<Form = ()>: Sealed<Form> {
    /// Returns the argument in the form that a list of arguments holds.
    fn as_arg(&self) -> &dyn Arg;
}

/// Other crates cannot name this trait, and so cannot implement [`AsArg`].
pub trait Sealed<Form> {}

impl<A: Arg> Sealed<()> for A {}
impl<M> Sealed<Null> for Option<M> {}

#[diagnostic::do_not_recommend]
impl<A: Arg> AsArg for A {
    fn as_arg(&self) -> &dyn Arg {
        self
    }
}

macro_rules! options {
    ($($Memory:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Pod> AsArg<Null> for Option<&$Memory<T>> {
            fn as_arg(&self) -> &dyn Arg {
                self.map_or(&NoMemory::<T>(PhantomData), |memory| memory)
            }
        }
    )*};
}
options!(Buffer Svm);

/// Boxes an argument of any form.
pub(crate) fn boxed<'a, Form: 'a>(arg: impl AsArg<Form> + 'a) -> Box<dyn Arg + 'a> {
    struct AnyForm<A, Form>(A, PhantomData<Form>);

    #[diagnostic::do_not_recommend]
    impl<A: AsArg<Form>, Form> Arg for AnyForm<A, Form> {
        fn value(&self) -> ErasedArg<'_> {
            self.0.as_arg().value()
        }
    }
    Box::new(AnyForm(arg, PhantomData))
}
