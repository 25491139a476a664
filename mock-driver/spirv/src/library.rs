//! Defines the builtins of OpenCL C that a module imports by their mangled names, as a driver's library does.
//!
//! llvm-spirv leaves a builtin that it does not know as such an import, and some of its versions leave every builtin of
//! C++ for OpenCL so. Each gets a definition in OpenCL C that only passes its arguments on, so the compiler checks
//! their types, and whether the device has the function.

use std::collections::BTreeSet;

use clrig_compiler::ir::Scalar;
use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;
use rspirv::spirv::{LinkageType, Op};

use crate::Id;
use crate::module::Notes;
use crate::parse::{Operands, Parsed};

/// What the definitions need before them.
const PRELUDE: &str =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n";

/// No builtin has a longer mangled name.
const LONGEST: usize = 200;

const SPACES: [&str; 5] = ["private", "global", "constant", "local", "generic"];

/// Gives the unit that these modules need, if they need one. It is built with `options`, in the device's newest
/// language.
pub fn unit<'a>(modules: impl Iterator<Item = &'a Parsed>, options: &str, target: &Target) -> Option<Unit> {
    let definitions = String::from_iter(BTreeSet::from_iter(modules.flat_map(definitions)));
    let newest = target.language_versions.last().filter(|_| !definitions.is_empty())?;
    let unit = Unit::new([PRELUDE, &definitions].concat().as_bytes(), &format!("{options} -w -cl-std=CL{newest}"));
    Some(Unit { name: "<builtins>".into(), ..unit })
}

/// Gives a definition for each builtin that a module imports. Each is weak, so that the program may have its own.
fn definitions(parsed: &Parsed) -> Vec<String> {
    let Ok(notes) = Notes::new(&parsed.instructions) else { return Vec::new() };
    let functions = parsed.instructions.iter().filter(|it| it.op() == Op::Function);
    let imports = functions.filter_map(|it| match notes.linkage(it.result())? {
        (symbol, LinkageType::Import) if symbol.len() <= LONGEST => Some((symbol, result_type(&notes, it.ty())?)),
        _ => None,
    });
    imports.filter_map(|(symbol, result)| definition(symbol, &result)).collect()
}

fn definition(symbol: &str, result: &str) -> Option<String> {
    symbol.bytes().all(|byte| byte == b'_' || byte.is_ascii_alphanumeric()).then_some(())?;
    let mut mangled = Mangled { rest: symbol.strip_prefix("_Z")?, seen: Vec::new() };
    let name = mangled.name()?;
    let is_image = ["read_image", "write_image", "get_image_"].iter().any(|family| name.starts_with(family));
    (is_image || clrig_compiler::builtin_named(name).is_some()).then_some(())?;
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    while !matches!(mangled.rest, "" | "v") {
        arguments.push(format!("a{}", arguments.len()));
        parameters.push(format!("{} a{}", mangled.ty()?, parameters.len()));
    }
    // The module does not say whether the components of a result are signed.
    let cast =
        if result.ends_with(|last: char| last.is_ascii_digit()) { format!("as_{result}") } else { String::new() };
    let (parameters, arguments, verb) =
        (parameters.join(", "), arguments.join(", "), if result == "void" { "" } else { "return " });
    Some(format!("__attribute__((weak)) {result} {symbol}({parameters}) {{ {verb}{cast}({name}({arguments})); }}\n"))
}

/// Names the type of a function's result in OpenCL C.
fn result_type(notes: &Notes, id: Id) -> Option<String> {
    let number = |id| match notes.definition(id).ok().map(|ty| (ty.op(), ty.number(0)))? {
        (Op::TypeInt, Ok(bits @ (8 | 16 | 32 | 64))) => Some(Scalar::integer_of_size(bits as usize / 8, false).name()),
        (Op::TypeFloat, Ok(bits @ (16 | 32 | 64))) => Some(["half", "float", "double"][bits as usize / 32]),
        _ => None,
    };
    let ty = notes.definition(id).ok()?;
    Some(match ty.op() {
        Op::TypeVoid => "void".into(),
        Op::TypeBool => "int".into(),
        Op::TypeEvent => "event_t".into(),
        Op::TypeVector => format!("{}{}", number(ty.id(0).ok()?)?, ty.number(1).ok()?),
        _ => number(id)?.into(),
    })
}

/// Reads the part of the Itanium C++ ABI's mangling that OpenCL's builtins use.
struct Mangled<'a> {
    rest: &'a str,
    /// The types that a later one may refer back to.
    seen: Vec<String>,
}

impl<'a> Mangled<'a> {
    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.find(|next: char| !next.is_ascii_digit())?);
        digits.parse().ok()
    }

    /// Reads a name after its length.
    fn name(&mut self) -> Option<&'a str> {
        let (length, name) = (self.number()?, self.rest);
        self.rest = name.get(length..)?;
        Some(&name[..length])
    }

    /// Reads a type, and writes it in OpenCL C.
    fn ty(&mut self) -> Option<String> {
        use Scalar::{F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        let codes = ["c", "a", "h", "s", "t", "i", "j", "l", "m", "Dh", "f", "d"];
        let mut numbers = codes.into_iter().zip([I8, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]);
        if let Some((_, number)) = numbers.find(|(code, _)| self.take(code)) {
            return Some(number.name().into());
        }
        let ty = if self.take("S") {
            let index = self.number().map_or(0, |index| index.saturating_add(1));
            return self.take("_").then(|| self.seen.get(index).cloned())?;
        } else if self.take("Dv") {
            let width = self.number().filter(|_| self.take("_"))?;
            format!("{}{width}", self.ty()?)
        } else if self.take("U7_Atomic") {
            format!("atomic_{}", self.ty()?)
        } else if self.take("P") {
            self.pointee()? + " *"
        } else {
            let name = self.name()?;
            match name.strip_prefix("ocl_").map(|own| own.split_at(own.len().saturating_sub(3))) {
                Some((image, "_ro")) => format!("read_only {image}_t"),
                Some((image, "_wo")) => format!("write_only {image}_t"),
                Some((image, "_rw")) => format!("read_write {image}_t"),
                Some((start, end)) => format!("{start}{end}_t"),
                None => name.starts_with("memory_").then_some(name)?.into(),
            }
        };
        self.seen.push(ty.clone());
        Some(ty)
    }

    fn pointee(&mut self) -> Option<String> {
        let before = self.rest.len();
        let space = (1..SPACES.len()).find(|space| self.take(&format!("U3AS{space}"))).unwrap_or(0);
        let qualifiers =
            [("V", " volatile"), ("K", " const")].map(|(code, word)| if self.take(code) { word } else { "" });
        let is_qualified = self.rest.len() < before;
        let ty = format!("{}{} {}", SPACES[space], qualifiers.concat(), self.ty()?);
        self.seen.extend(is_qualified.then(|| ty.clone()));
        Some(ty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mangled_name_gives_the_parameters() {
        for (symbol, parameters) in [
            ("_Z12get_work_dimv", "()"),
            ("_Z6remquoDv4_fS_PU3AS3Dv4_i", "(float4 a0, float4 a1, local int4 * a2)"),
            ("_Z5fractDv2_DhPS_", "(half2 a0, private half2 * a1)"),
            ("_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f", "(read_only image2d_t a0, sampler_t a1, float2 a2)"),
            (
                "_Z39atomic_compare_exchange_strong_explicitPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_",
                "(generic volatile atomic_int * a0, generic int * a1, int a2, memory_order a3, memory_order a4)",
            ),
        ] {
            let defined = definition(symbol, "void").unwrap();
            assert!(defined.contains(&format!("{symbol}{parameters}")), "{defined}");
        }
        for symbol in ["sin", "_Z3ownf", "_Z3sin6Number", "_Z3sinS_", "_Z99sin", "_Z3sinf()"] {
            assert_eq!(definition(symbol, "void"), None);
        }
    }
}
