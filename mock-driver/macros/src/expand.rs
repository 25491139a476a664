//! Writes the tests for one function.
//!
//! The function keeps its name and its place, so that the options are read in the scope in which they were written. If
//! it stands for several tests, it takes a `Run`, and a module of the same name has a test that calls it for each one.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Ident, LitStr, Result};

use crate::function::{Function, Parameter};
use crate::options::Options;
use crate::property::Property;

/// The attributes that are about the function's code. Any other goes on each test.
const OF_THE_CODE: [&str; 7] = ["allow", "deny", "doc", "expect", "forbid", "rustfmt", "warn"];

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (options, mut function) = (Options::parse(options)?, syn::parse2::<Function>(item.clone())?);
    let property = Property::find(&function.body);
    let parameters = property.as_ref().map_or(&function.parameters, |property| &property.parameters);
    let test = quote!(#[::core::prelude::v1::test]);
    if parameters.is_empty() && options.given.is_empty() && !function.is_async {
        // After `use clrig_mock::test`, this attribute also gets the tests that are meant for the built-in one.
        return Ok(quote!(#test #item));
    }
    check(&options, &function, parameters, property.as_ref())?;
    function.attributes.retain(|attribute| !attribute.path().is_ident("test"));

    let (name, attributes) = (&function.name, &function.attributes);
    let (run, body) = (local("run"), body(&options, &function, property.as_ref()));
    let runs = runs(&options)?;
    if runs.is_empty() {
        let only = run_of(options.profile.as_ref(), options.seed, "Once");
        return Ok(quote!(#test #(#attributes)* fn #name() { let #run = #only; #body }));
    }
    let is_of_the_code = |it: &&Attribute| OF_THE_CODE.iter().any(|name| it.path().segments[0].ident == name);
    let (of_the_code, of_tests): (Vec<_>, Vec<_>) = attributes.iter().partition(is_of_the_code);
    let tests = runs.iter().map(|(label, run)| {
        let needs_driver = label == "real" && !has(attributes, "ignore");
        let ignore = needs_driver.then(|| quote!(#[ignore = "needs an OpenCL driver"]));
        let label = Ident::new(label, name.span());
        quote!(#test #(#of_tests)* #ignore fn #label() { super::#name(#run) })
    });
    Ok(quote! {
        #[cfg(test)]
        #(#of_the_code)*
        fn #name(#run: ::clrig_mock::attribute::Run) { #body }

        #[cfg(test)]
        #[allow(non_snake_case)]
        mod #name { #(#tests)* }
    })
}

/// Refuses the options that this function cannot have.
fn check(options: &Options, function: &Function, parameters: &[Parameter], property: Option<&Property>) -> Result<()> {
    let refuse = |name: Option<&Ident>, reason: &str| name.map_or(Ok(()), |name| Err(Error::new(name.span(), reason)));
    let simulator = parameters.iter().filter_map(Parameter::referent).find(|name| *name == "Simulator");
    refuse(options.named("real").and(simulator), "a test that runs on the `real` driver cannot take a `Simulator`")?;
    if parameters.is_empty() && !options.given.is_empty() {
        refuse(Some(&function.name), "the options are for the test's simulator, so give the test a `cl: &Cl`")?;
    }
    let Some(property) = property else { return Ok(()) };
    refuse(property.generated.is_empty().then_some(&function.name), "the property has no input to generate")?;
    refuse(
        options.named("sweep").or(options.named("vary")),
        "a property runs each case once; `strategy::scenario()` generates faults and devices for it",
    )
}

/// Lists the named tests, each with the expression for its `Run`. There are none if the function is the only test.
fn runs(options: &Options) -> Result<Vec<(String, TokenStream)>> {
    let (profile, mut runs) = (options.profile.as_ref(), Vec::new());
    let profiles = options.profiles.iter().map(|profile| (Some(label(&profile.value())), Some(profile)));
    let seeds = options.seeds.iter().map(|&seed| (Some(format!("seed_{seed}")), Some(seed)));
    let seeds = Vec::from_iter(seeds.chain(options.seeds.is_empty().then_some((None, options.seed))));
    for (of_profile, profile) in profiles.chain(options.profiles.is_empty().then_some((None, profile))) {
        for (of_seed, seed) in &seeds {
            let label = Vec::from_iter(of_profile.iter().chain(of_seed).cloned()).join("_");
            if runs.iter().any(|(other, _)| *other == label) {
                let span = profile.map_or(Span::call_site(), LitStr::span);
                return Err(Error::new(span, format!("two tests would be named `{label}`")));
            }
            runs.extend((!label.is_empty()).then(|| (label, run_of(profile, *seed, "Once"))));
        }
    }
    for (label, mode) in [("sweep", "Sweep"), ("vary", "Vary")] {
        runs.extend(options.named(label).map(|_| (label.into(), run_of(profile, options.seed, mode))));
    }
    if options.named("real").is_some() {
        runs.extend(runs.is_empty().then(|| ("simulator".into(), run_of(profile, options.seed, "Once"))));
        runs.push(("real".into(), run_of(None, None, "Real")));
    }
    Ok(runs)
}

/// Names the test for a profile: `profile_opencl_1_2` for `opencl-1.2`, and `profile_rig` for `devices/rig.clinfo`.
fn label(profile: &str) -> String {
    let file = profile.rsplit(['/', '\\']).next().unwrap_or_default().replace(".clinfo", "").to_ascii_lowercase();
    let words = file.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(["profile"].into_iter().chain(words)).join("_")
}

fn run_of(profile: Option<&LitStr>, seed: Option<u64>, mode: &str) -> TokenStream {
    let (mode, profile, seed) = (Ident::new(mode, Span::call_site()), optional(profile), optional(seed));
    quote!(::clrig_mock::attribute::Run { mode: ::clrig_mock::attribute::Mode::#mode, profile: #profile, seed: #seed })
}

/// Writes the statements that describe the test to `clrig-mock` and run it.
fn body(options: &Options, function: &Function, property: Option<&Property>) -> TokenStream {
    let Options { expected, builder_calls, sweep_calls, vary_calls, .. } = options;
    let Function { name, output, body, parameters, .. } = function;
    let [run, test, rig, it, error] = ["run", "test", "rig", "it", "error"].map(local);
    let (choose, baseline) = (optional(options.choose.as_ref()), optional(options.baseline.as_ref()));
    let builder = options.builder.clone().unwrap_or(quote!(|#it| #it));
    let should_panic = has(&function.attributes, "should_panic");
    let description = quote! {
        let #test = ::clrig_mock::attribute::Test {
            run: #run,
            choose: #choose,
            baseline: #baseline,
            expected: &[#(::clrig_mock::Kind::#expected),*],
            should_panic: #should_panic,
            builder: [#builder, |#it| #it #builder_calls],
            sweep: |#it| #it #sweep_calls,
            vary: |#it| #it #vary_calls,
        };
    };
    let argument = |Parameter { of_type, .. }: &Parameter| {
        let span = of_type.span();
        quote_spanned!(span=> <#of_type as ::clrig_mock::attribute::Parameter<'_>>::of(#rig))
    };
    if let Some(property) = property {
        let (body, arguments) = (&property.body, property.parameters.iter().map(argument));
        let patterns = property.parameters.iter().map(|parameter| &parameter.pattern);
        let statements = property.with_body(&quote! {
            if let #error @ ::core::result::Result::Err(_) = #test.case(|#rig| {
                #(let #patterns = #arguments;)*
                let (): () = #body;
                ::core::result::Result::Ok(())
            }) {
                return #error;
            }
        });
        return quote_spanned!(name.span()=> #description #test.property(&|#test| { #statements }););
    }
    let arguments = parameters.iter().map(argument);
    let (mut call, mut asynchrony) = (quote!(#name(#(#arguments),*)), None);
    if function.is_async {
        (call, asynchrony) = (quote!(::clrig_mock::attribute::block_on(#call)), Some(quote!(async)));
    }
    let parameters = parameters.iter().map(|Parameter { pattern, of_type }| quote!(#pattern: #of_type));
    let returned = output.clone().into_iter().nth(2).map_or(name.span(), |token| token.span());
    let result = quote_spanned!(returned=> { let #it = #call; ::clrig_mock::attribute::Returned::result(#it) });
    quote_spanned! {name.span()=>
        #asynchrony fn #name(#(#parameters),*) #output #body
        #description
        #test.run(&|#rig| #result);
    }
}

/// Makes the name of a variable that the user's code cannot see.
fn local(name: &str) -> Ident {
    Ident::new(&format!("_clrig_{name}"), Span::mixed_site())
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

fn has(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident(name))
}

#[cfg(test)]
mod tests {
    const FUNCTION: &str = "fn name(cl: &Cl) {}";
    const PROPERTY: &str = "fn name() { proptest_helper!(@_BODY2 config (cl: &Cl, x in 0..9) [] {}); }";

    #[test]
    fn a_mistake_is_named() {
        let cases = [
            ("swep", FUNCTION, "`swep` is no option of this attribute; the options are profile, "),
            ("real, real", FUNCTION, "`real` is given twice"),
            ("real = true", FUNCTION, "`real` takes no value"),
            ("seeds", FUNCTION, "write this as `seeds = 0..8`"),
            ("seeds = 0..COUNT", FUNCTION, "write `seeds` with literals"),
            ("seeds = 3..3", FUNCTION, "the range is empty"),
            ("seeds = 0..=18446744073709551615", FUNCTION, "each seed is a test"),
            ("seeds = [1, 1]", FUNCTION, "two tests would be named `seed_1`"),
            ("profiles = []", FUNCTION, "the list is empty"),
            ("profiles = [\"a/x.clinfo\", \"b/X\"]", FUNCTION, "two tests would be named `profile_x`"),
            ("seed = 1, seeds = 0..2", FUNCTION, "`seed` and `seeds` do not go together"),
            ("expect = Leak, real", FUNCTION, "`expect` and `real` do not go together"),
            ("expect = \"a leak\"", FUNCTION, "`a leak` is no kind of finding"),
            ("sweep(last = 1)", FUNCTION, "the options that may follow in round brackets are first, "),
            ("vary = 1", FUNCTION, "the options that may follow in round brackets are only, "),
            ("sweep", PROPERTY, "a property runs each case once"),
            ("real", "fn name(it: &clrig_mock::Simulator) {}", "a test that runs on the `real` driver cannot"),
            ("seed = 1", "fn name() {}", "the options are for the test's simulator"),
            ("", "fn name<T>(cl: &Cl) {}", "a test cannot be generic"),
            ("", "fn name(&self) {}", "`#[clrig_mock::test]` goes on a function"),
            ("", "struct Name;", "`#[clrig_mock::test]` goes on a function"),
        ];
        for (options, item, start) in cases {
            let error = super::expand(options.parse().unwrap(), item.parse().unwrap()).unwrap_err().to_string();
            assert!(error.starts_with(start), "`{options}` on `{item}` gives: {error}");
        }
    }
}
