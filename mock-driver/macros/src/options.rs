//! Reads the attribute's options, and refuses those that do not go together.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Ident, LitInt, LitStr, Result, Token, token};

const NAMES: &str = "profile, profiles, choose, seed, seeds, sweep, vary, real, expect, allow, deny, baseline, builder";

/// The names of `DeviceProfile::built_in`. A test of `clrig-mock` holds the two lists together.
const BUILT_IN: [&str; 10] =
    ["default", "minimum", "opencl-1.2", "nvidia", "mali", "adreno", "apple", "intel", "amd", "adreno-750"];

/// The most seeds that may each get a test, so that a slip does not keep the compiler busy for hours.
const MAX_SEEDS: u64 = 1024;

/// The pairs of options that exclude each other, with the reason.
const CONFLICTS: [(&str, &str, &str); 5] = [
    ("profile", "profiles", "add the profile to the list"),
    ("seed", "seeds", "add the seed to the list"),
    ("expect", "real", "a real driver makes no findings"),
    ("expect", "sweep", "a sweep needs code that has no defect"),
    ("expect", "vary", "a finding need not arise on every device"),
];

#[derive(Default)]
pub struct Options {
    /// The names of the options that were given.
    pub given: Vec<Ident>,
    pub profile: Option<LitStr>,
    pub profiles: Vec<LitStr>,
    pub choose: Option<LitStr>,
    pub seed: Option<u64>,
    pub seeds: Vec<u64>,
    pub baseline: Option<LitStr>,
    /// The variants of `Kind` that must be found.
    pub expected: Vec<Ident>,
    /// An expression for a function from a `Builder` to a `Builder`.
    pub builder: Option<TokenStream>,
    /// The calls to make on the `Builder`, the `Sweep` and the `Vary`, each with its dot.
    pub builder_calls: TokenStream,
    pub sweep_calls: TokenStream,
    pub vary_calls: TokenStream,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        syn::meta::parser(|meta| options.add(&meta)).parse2(tokens)?;
        for (one, other, reason) in CONFLICTS {
            if let Some(name) = options.named(one).and(options.named(other)) {
                return Err(Error::new(name.span(), format!("`{one}` and `{other}` do not go together: {reason}")));
            }
        }
        Ok(options)
    }

    /// Gives the option's name as it was written, if it was given.
    pub fn named(&self, name: &str) -> Option<&Ident> {
        self.given.iter().find(|given| *given == name)
    }

    fn add(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let name = meta.path.require_ident()?;
        if self.given.contains(name) {
            return Err(meta.error(format!("`{name}` is given twice")));
        }
        self.given.push(name.clone());
        let is_bare = meta.input.is_empty() || meta.input.peek(Token![,]);
        let value = |example| meta.value().map_err(|_| meta.error(format!("write this as `{name} = {example}`")));
        match name.to_string().as_str() {
            "profile" => self.profile = Some(value("\"mali\"")?.parse()?),
            "profiles" if is_bare => self.profiles = BUILT_IN.map(|text| LitStr::new(text, name.span())).into(),
            "profiles" => self.profiles = list(value("[\"mali\", \"nvidia\"]")?, Parse::parse)?,
            "choose" => self.choose = Some(value("\"subnormals=flushed\"")?.parse()?),
            "seed" => self.seed = Some(number(value("7")?)?),
            "seeds" => self.seeds = seeds(value("0..8")?)?,
            "baseline" => self.baseline = Some(value("\"clrig-baseline.toml\"")?.parse()?),
            "builder" => self.builder = Some(expression(value("|builder| builder.devices(2)")?)?),
            "expect" => self.expected = list(value("OutOfBounds")?, kind)?,
            "allow" | "deny" => {
                for kind in list(value("Leak")?, kind)? {
                    self.builder_calls.extend(match name == "deny" && kind == "All" {
                        true => quote!(.deny_all()),
                        false => quote!(.#name(::clrig_mock::Kind::#kind)),
                    });
                }
            }
            "real" | "sweep" | "vary" if is_bare => {}
            "real" => return Err(meta.error("`real` takes no value")),
            "sweep" => self.sweep_calls = calls(meta, &["first", "releases", "timeout"])?,
            "vary" => self.vary_calls = calls(meta, &["only", "skip", "jobs", "timeout"])?,
            _ => return Err(meta.error(format!("`{name}` is no option of this attribute; the options are {NAMES}"))),
        }
        Ok(())
    }
}

/// Reads one item, or several in square brackets.
fn list<T>(input: ParseStream<'_>, item: fn(ParseStream<'_>) -> Result<T>) -> Result<Vec<T>> {
    if !input.peek(token::Bracket) {
        return Ok(vec![item(input)?]);
    }
    let items;
    let brackets = syn::bracketed!(items in input);
    if items.is_empty() {
        return Err(Error::new(brackets.span.join(), "the list is empty"));
    }
    Ok(items.parse_terminated(item, Token![,])?.into_iter().collect())
}

fn number(input: ParseStream<'_>) -> Result<u64> {
    input.parse::<LitInt>()?.base10_parse()
}

/// Reads a list of numbers, or a range. They must be literals, since the tests are named after them.
fn seeds(input: ParseStream<'_>) -> Result<Vec<u64>> {
    let span = input.span();
    if input.peek(token::Bracket) {
        return list(input, number);
    }
    let range = || {
        let first = number(input)?;
        let is_inclusive = input.parse::<Option<Token![..=]>>()?.is_some();
        if !is_inclusive {
            input.parse::<Token![..]>()?;
        }
        let end = number(input)?;
        Ok((first..=end).filter(move |&seed| is_inclusive || seed != end))
    };
    let range = range().map_err(|_: Error| Error::new(span, "write `seeds` with literals, as `0..8` or `[1, 5]`"))?;
    let seeds = Vec::from_iter(range.take(MAX_SEEDS as usize + 1));
    match seeds.len() as u64 {
        0 => Err(Error::new(span, "the range is empty")),
        1..=MAX_SEEDS => Ok(seeds),
        _ => Err(Error::new(span, format!("each seed is a test; for more than {MAX_SEEDS}, call `for_each_seed`"))),
    }
}

/// Reads `OutOfBounds`, `Kind::OutOfBounds` or `"out-of-bounds"` as the variant's name. The compiler refuses one that
/// does not exist, and suggests the nearest.
fn kind(input: ParseStream<'_>) -> Result<Ident> {
    let (text, span): (String, Span) = if input.peek(LitStr) {
        input.parse::<LitStr>().map(|text| (text.value(), text.span()))?
    } else {
        let path = input.call(syn::Path::parse_mod_style)?;
        let last = &path.segments[path.segments.len() - 1].ident;
        (last.to_string(), last.span())
    };
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect::<String>()
    };
    let name = syn::parse_str::<Ident>(&text.split(['-', '_']).map(capitalised).collect::<String>());
    let mut name = name.map_err(|_| Error::new(span, format!("`{text}` is no kind of finding")))?;
    name.set_span(span);
    Ok(name)
}

/// Takes the tokens up to the next comma, and leaves it to the compiler to read them.
fn expression(input: ParseStream<'_>) -> Result<TokenStream> {
    let mut tokens = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    if tokens.is_empty() { Err(input.error("expected a value")) } else { Ok(tokens) }
}

/// Turns `(first = 3, releases)` into `.first(3).releases()`. A list in square brackets gives a call for each item.
fn calls(meta: &ParseNestedMeta<'_>, methods: &[&str]) -> Result<TokenStream> {
    let refusal = format!("the options that may follow in round brackets are {}", methods.join(", "));
    if meta.input.cursor().group(Delimiter::Parenthesis).is_none() {
        return Err(meta.error(refusal));
    }
    let mut calls = TokenStream::new();
    meta.parse_nested_meta(|option| {
        let method = option.path.get_ident().filter(|name| methods.iter().any(|method| name == method));
        let method = method.ok_or_else(|| option.error(&refusal))?;
        let arguments = match option.input.peek(Token![=]) {
            true => list(option.value()?, expression)?,
            false => vec![TokenStream::new()],
        };
        calls.extend(quote!(#(.#method(#arguments))*));
        Ok(())
    })?;
    Ok(calls)
}
