//! Writes the functions that build the program, and for each kernel its method and its struct of arguments.

use clrig_compiler::interface::{Kernel, Parameter, ParameterKind, Type};
use clrig_compiler::ir::ImageKind;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::devices::Differences;
use crate::names::{Namespace, PATTERNS, camel_case};
use crate::types::{Scope, Types};

/// Gives the code, and the items of the module `args`.
pub fn items(types: &Types, differences: &Differences) -> (TokenStream, TokenStream) {
    let (clrig, mut names, mut struct_names) = (types.clrig, Namespace::new(""), Namespace::new(""));
    let [mut fields, mut values, mut methods, mut structs] = [(); 4].map(|()| TokenStream::new());
    for kernel in &types.interface.kernels {
        let (name, label) = (names.claim(&kernel.name), &kernel.name);
        let doc = format!("The kernel `{label}`, for queries and recordings.");
        let object = if differences.kernels.contains(label) {
            let more = "It is `None` if the source leaves it out on this device.";
            fields.extend(quote!(#[doc = #doc] #[doc = #more] pub #name: ::core::option::Option<#clrig::Kernel>,));
            values.extend(quote!(#name: #clrig::typed::optional(program, #label)?,));
            quote!(#clrig::typed::present(&self.#name, #label)?)
        } else {
            fields.extend(quote!(#[doc = #doc] pub #name: #clrig::Kernel,));
            values.extend(quote!(#name: program.kernel(#label)?,));
            quote!(&self.#name)
        };
        let mut bindings = Namespace::new(PATTERNS);
        let parameters: Vec<_> = kernel.parameters.iter().map(|parameter| bindings.claim(&parameter.name)).collect();
        let forms: Vec<_> =
            kernel.parameters.iter().zip(&parameters).map(|(of, name)| Form::of(types, of, name)).collect();
        let [queue, range] = ["queue", "range"].map(|name| bindings.claim(name));
        let (declared, passed) = (forms.iter().map(|form| &form.declared), forms.iter().map(|form| &form.passed));
        let doc = format!(
            "Starts the kernel `{label}`, which is defined at `{}`. It fails as `Queue::launch` does.",
            kernel.place
        );
        methods.extend(quote! {
            #[doc = #doc]
            #[track_caller]
            pub fn #name(
                &self,
                #queue: &#clrig::Queue,
                #range: impl ::core::convert::Into<#clrig::NdRange>,
                #(#parameters: #declared),*
            ) -> #clrig::Result<#clrig::Event> {
                #queue.launch(#object, #range, &[#(#passed as &dyn #clrig::Arg),*] as &[&dyn #clrig::Arg])
            }
        });
        structs.extend(arguments(types, kernel, &struct_names.claim(&camel_case(label)), &parameters, &forms));
    }
    let code = quote! {
        /// The kernels of a built program. Each is a method that launches it, and a field that holds it.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub struct Kernels { #fields }

        impl Kernels { #methods }

        /// Builds the kernels for all of the context's devices. It fails as `Context::build` does.
        ///
        /// # Safety
        /// The caller makes the promise that `clrig::Program` describes: each launch stays within its arguments.
        #[track_caller]
        pub unsafe fn build(context: &#clrig::Context) -> #clrig::Result<Kernels> {
            unsafe { build_with(context, "") }
        }

        /// Builds the kernels with further options. A `-D` among them overrides that of the macro, but changes no Rust
        /// constant.
        ///
        /// # Safety
        /// The caller makes the same promise as for [`build`].
        #[track_caller]
        pub unsafe fn build_with(context: &#clrig::Context, options: &str) -> #clrig::Result<Kernels> {
            from_program(&unsafe { context.build_with(super::SOURCE, &[super::OPTIONS, options].join(" ")) }?)
        }

        /// Takes the kernels from a program that was built from [`SOURCE`](super::SOURCE), or from a binary of it.
        #[track_caller]
        pub fn from_program(program: &#clrig::Program) -> #clrig::Result<Kernels> {
            ::core::result::Result::Ok(Kernels { #values })
        }
    };
    (code, structs)
}

/// How one parameter appears in Rust.
struct Form {
    /// Its type in the kernel's method.
    declared: TokenStream,
    /// Its type in the struct of arguments.
    owned: TokenStream,
    /// The method of `typed::Visitor` that takes it, and any further argument of that method.
    visit: (TokenStream, TokenStream),
    /// The expression that gives it to a launch.
    passed: TokenStream,
}

impl Form {
    fn of(types: &Types, parameter: &Parameter, name: &Ident) -> Self {
        let (clrig, byte) = (types.clrig, quote!(::core::primitive::u8));
        let stored = |ty: &Option<Type>| ty.as_ref().map(|ty| types.stored(ty, Scope::Inner));
        let form = |declared, owned, visit| Self {
            declared,
            owned,
            visit: (visit, TokenStream::new()),
            passed: quote!(&#name),
        };
        match &parameter.kind {
            ParameterKind::Value(ty @ Type::Number(_, 3)) => {
                let ty = types.value(ty, Scope::Inner).0;
                Self { passed: quote!(&#clrig::typed::padded(#name)), ..form(ty.clone(), ty, quote!(triple)) }
            }
            ParameterKind::Value(ty) => {
                form(types.stored(ty, Scope::Inner), types.stored(ty, Scope::Inner), quote!(value))
            }
            ParameterKind::Global(ty) => {
                let (pointee, element) =
                    (stored(ty).unwrap_or(quote!(#clrig::typed::Void)), stored(ty).unwrap_or(byte));
                let (declared, owned) =
                    (quote!(impl #clrig::typed::Global<#pointee>), quote!(::std::vec::Vec<#element>));
                Self { passed: quote!(#clrig::typed::Global::as_arg(&#name)), ..form(declared, owned, quote!(global)) }
            }
            ParameterKind::Local(ty) => {
                let (pointee, element) =
                    (stored(ty).unwrap_or(quote!(impl #clrig::typed::Pod)), stored(ty).unwrap_or(byte));
                form(quote!(#clrig::Local<#pointee>), quote!(::core::primitive::usize), quote!(local::<#element>))
            }
            ParameterKind::Image(kind) => {
                let kind = Ident::new(mem_type(*kind), Span::call_site());
                let image = quote!(&#clrig::Image<impl #clrig::typed::Pod>);
                let visit = (quote!(image), quote!(#clrig::MemType::#kind));
                Self { declared: image, owned: quote!(#clrig::typed::HostImage), visit, passed: quote!(#name) }
            }
            ParameterKind::Sampler => {
                form(quote!(&#clrig::Sampler), quote!(#clrig::typed::HostSampler), quote!(sampler))
            }
        }
    }
}

fn mem_type(kind: ImageKind) -> &'static str {
    match kind {
        ImageKind::Image1d => "IMAGE1D",
        ImageKind::Image1dBuffer => "IMAGE1D_BUFFER",
        ImageKind::Image1dArray => "IMAGE1D_ARRAY",
        ImageKind::Image2d => "IMAGE2D",
        ImageKind::Image2dArray => "IMAGE2D_ARRAY",
        ImageKind::Image3d => "IMAGE3D",
    }
}

fn arguments(types: &Types, kernel: &Kernel, name: &Ident, fields: &[Ident], forms: &[Form]) -> TokenStream {
    let (clrig, label) = (types.clrig, &kernel.name);
    let doc = format!("The arguments of the kernel `{label}`. Local memory is given as its number of elements.");
    let docs = kernel.parameters.iter().map(|parameter| format!("The argument of type `{}`.", parameter.type_name));
    let owned = forms.iter().map(|form| &form.owned);
    let (methods, extras): (Vec<_>, Vec<_>) = forms.iter().map(|form| (&form.visit.0, &form.visit.1)).unzip();
    quote! {
        #[doc = #doc]
        #[derive(Clone, Debug, Default)]
        pub struct #name { #(#[doc = #docs] pub #fields: #owned,)* }

        impl #clrig::typed::KernelArgs for #name {
            const KERNEL: &'static str = #label;
            const SOURCE: &'static str = super::SOURCE;
            const OPTIONS: &'static str = super::OPTIONS;

            fn visit(&mut self, visitor: &mut impl #clrig::typed::Visitor) {
                #(visitor.#methods(&mut self.#fields, #extras);)*
            }
        }
    }
}
