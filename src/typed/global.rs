//! The arguments that a typed kernel takes for a pointer to global or constant memory.

use bytemuck::Pod;

use crate::{Arg, AsArg, Buffer, Null, Svm};

/// The argument for a `global T*` or a `constant T*`: a `&Buffer<T>`, an `Option<&Buffer<T>>`, a `&Svm<T>` or [`Null`].
#[diagnostic::on_unimplemented(
    message = "the kernel wants memory of `{T}` here, but this is `{Self}`",
    label = "expected `&Buffer<{T}>`",
    note = "a pointer takes `&Buffer`, `Option<&Buffer>`, `&Svm` or `Null`; `cast` gives a buffer another element type"
)]
pub trait Global<T> {
    #[doc(hidden)]
    fn as_arg(&self) -> &dyn Arg;
}

/// What a pointer to `void`, or to a struct that the source does not define, points to. Any elements suit it.
#[derive(Debug)]
pub enum Void {}

macro_rules! global {
    ($($argument:ty),*) => {$(
        global!(@to T, $argument);
        global!(@to Void, $argument);
    )*};
    (@to $pointee:ty, $argument:ty) => {
        #[diagnostic::do_not_recommend]
        impl<T: Pod> Global<$pointee> for $argument {
            fn as_arg(&self) -> &dyn Arg {
                AsArg::as_arg(self)
            }
        }
    };
}
// A second kind of `Option` would leave the type of a plain `None` open.
global!(&Buffer<T>, Option<&Buffer<T>>, &Svm<T>);

#[diagnostic::do_not_recommend]
impl<T> Global<T> for Null {
    fn as_arg(&self) -> &dyn Arg {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T, M> Global<T> for &&'a M
where
    &'a M: Global<T>,
{
    fn as_arg(&self) -> &dyn Arg {
        Global::as_arg(*self)
    }
}
