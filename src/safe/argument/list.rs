//! The lists of arguments that a launch takes.

use std::marker::PhantomData;

use super::value::{Arg, AsArg};

/// All the arguments of a launch: a tuple of up to 32 [`Arg`]s or, if they are known only at run time, a `&[&dyn Arg]`.
///
/// The compiler infers `Forms`, which says where the tuple has [an `Option`](AsArg). A function of your own that passes
/// a tuple on takes `impl Args`, or `impl Args<F>` with a type parameter `F` to allow `Option`s too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of kernel arguments",
    label = "a kernel cannot take this",
    note = "arguments are given as `(&buffer, 2.0f32)`, as `(&buffer,)` with a comma if there is one, or as `()`",
    note = "each is a number, `&Buffer`, `Option<&Buffer>`, `&Svm`, `&Image`, `&Sampler`, `Local` or a `Pod` struct",
    note = "copy a `Vec` or a slice with `context.buffer_from`, give a `bool` as an integer, and use `&`, not `&mut`"
)]
pub trait Args<Forms = FormList>: Sealed {
    #[doc(hidden)]
    fn as_list(&self) -> impl AsRef<[&dyn Arg]>;
}

/// Is implemented for every type, so `impl Same<As: Args<impl Sized>>` means "[`Args`] of any forms".
///
/// Rust allows one `impl Trait` inside another only in the bound of an associated type. This spares the methods that
/// take arguments a type parameter, which no caller would write, and whose addition would count as a breaking change.
pub trait Same {
    type As;

    fn same(self) -> Self::As;
}

impl<T> Same for T {
    type As = T;

    fn same(self) -> T {
        self
    }
}

/// Other crates cannot name this trait, and so cannot implement [`Args`].
pub trait Sealed {}

impl Sealed for &[&dyn Arg] {}

#[diagnostic::do_not_recommend]
impl Args for &[&dyn Arg] {
    fn as_list(&self) -> impl AsRef<[&dyn Arg]> {
        *self
    }
}

macro_rules! tuples {
    ($($A:ident $F:ident)*) => {
        /// The form of each argument of a tuple. The defaults make it one type for all tuples that have no `Option`.
        #[expect(missing_debug_implementations, reason = "no user can name it")]
        pub struct FormList<$($F = ()),*>(PhantomData<($($F,)*)>);

        tuples!(@each $($A $F)*);
    };
    (@each $($A:ident $F:ident)*) => {
        impl<$($A),*> Sealed for ($($A,)*) {}

        #[diagnostic::do_not_recommend]
        impl<$($A: AsArg<$F>, $F),*> Args<FormList<$($F),*>> for ($($A,)*) {
            #[allow(non_snake_case, reason = "each value is named after its type")]
            fn as_list(&self) -> impl AsRef<[&dyn Arg]> {
                let ($($A,)*) = self;
                [$($A.as_arg()),*]
            }
        }
        tuples!(@shorter $($A $F)*);
    };
    (@shorter) => {};
    (@shorter $First:ident $Form:ident $($rest:ident)*) => { tuples!(@each $($rest)*); };
}
tuples! {
    A0 F0 A1 F1 A2 F2 A3 F3 A4 F4 A5 F5 A6 F6 A7 F7 A8 F8 A9 F9 B0 G0 B1 G1 B2 G2 B3 G3 B4 G4 B5 G5
    B6 G6 B7 G7 B8 G8 B9 G9 C0 H0 C1 H1 C2 H2 C3 H3 C4 H4 C5 H5 C6 H6 C7 H7 C8 H8 C9 H9 D0 I0 D1 I1
}
