//! Compiles the user's file from the disk, and joins it with its headers into the text that a driver is given.

use std::path::{MAIN_SEPARATOR, Path};
use std::{env, fs, io};

use clrig_compiler::interface::Interface;
use clrig_compiler::options::{Options, require_offered};
use clrig_compiler::preprocess::{Embedded, embed};
use clrig_compiler::target::Target;
use clrig_compiler::unit::{Header, Unit};
use clrig_compiler::{Goal, build, describe, text};

use crate::invocation::Invocation;

pub struct Source {
    /// The file with its headers and its `-D` options. Its text is [decoded](text::decode).
    pub embedded: Embedded,
    /// The options that are left for the driver.
    pub flags: String,
    /// The absolute path of each file that was read.
    pub files: Vec<String>,
    /// The compiler's log.
    pub warnings: String,
    pub interface: Interface,
}

impl Source {
    pub fn load(invocation: &Invocation) -> syn::Result<Self> {
        let given = invocation.options.as_ref().map(syn::LitStr::value).unwrap_or_default();
        let options = require_offered(&given, &Target::default()).and_then(|()| Options::parse(&given));
        let options = options.map_err(|error| syn::Error::new_spanned(&invocation.options, error))?;
        Self::compile(&invocation.path.value(), &given, &options)
            .map_err(|message| syn::Error::new(invocation.path.span(), shortened(&message)))
    }

    fn compile(path: &str, given: &str, options: &Options) -> Result<Self, String> {
        let root = format!("{}/", variable("CARGO_MANIFEST_DIR")?);
        let path = resolve(&root, path)?;
        let bytes = read(Path::new(&path)).map_err(|error| format!("cannot read {path}: {error}"))?;
        let mut rooted = String::new();
        for folder in options.include_directories.iter().map(String::as_str).chain([""]) {
            rooted += &format!("-I \"{}/\" ", resolve(&root, folder)?.trim_end_matches('/').replace('"', "\\\""));
        }
        let mut units = [Unit { name: path.into(), ..Unit::new(&bytes, &(rooted + given)) }];
        let built = build(&mut units, Goal::Executable, &Target::default());
        let ([mut unit], log) = (units, built.log.trim_end());
        let main = Header { name: unit.name.clone(), text: unit.source.clone() };
        let is_wide = |file: &&Header| matches!(*text::encode(&file.text), [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        if let Some(file) = unit.headers.iter().chain([&main]).find(is_wide) {
            return Err(format!("{} is saved as UTF-16, which no OpenCL compiler reads; save it as UTF-8", file.name));
        }
        let module = built.module.ok_or_else(|| {
            // An editor shows only the first line of a message.
            let first = log.lines().find(|line| line.contains("error: ")).unwrap_or_default();
            format!("{}\n\n{log}", first.replacen("error: ", "", 1))
        })?;

        let rooted = Options::parse(&unit.options).map_err(|error| error.to_string())?;
        let embedded = embed(&mut unit, &rooted, &module.sources, &root)?;
        let files: Vec<_> = unit.headers.iter().chain([&main]).map(|file| file.name.to_string()).collect();
        if let Some(stray) = files.iter().find(|file| Path::new(file).is_relative()) {
            return Err(format!("{stray} is found only from cargo's working directory; name its folder with `-I`"));
        }

        let flags = options.flags.join(" ");
        let Some(interface) =
            describe_text(&embedded.source, &flags, &Target::default()).filter(|interface| interface.is_complete)
        else {
            let log = build(&mut [alone(&embedded.source, &flags)], Goal::Object, &Target::default()).log;
            return Err(format!("the kernels compile from their files, but not with their headers embedded\n{log}"));
        };
        if let Some(place) = &interface.foreign_literal {
            return Err(format!(
                "{place}: a string or a character has a byte that is not UTF-8; write it as an escape"
            ));
        }
        let warnings = if log.is_empty() { String::new() } else { shortened(&format!("\n{log}")) };
        Ok(Self { embedded, flags, files, warnings, interface })
    }
}

/// Describes a source that needs no other file.
pub fn describe_text(source: &str, options: &str, target: &Target) -> Option<Interface> {
    describe(&mut alone(source, options), target)
}

fn alone(source: &str, options: &str) -> Unit {
    Unit { source: source.into(), self_contained: true, ..Unit::new(&[], options) }
}

fn variable(name: &str) -> Result<String, String> {
    env::var(name).map_err(|error| format!("cannot read {name}, which cargo sets: {error}"))
}

/// Makes absolute a path that starts from the crate's root, or from `$OUT_DIR`.
fn resolve(root: &str, path: &str) -> Result<String, String> {
    Ok(match path.strip_prefix("$OUT_DIR") {
        Some(rest) => variable("OUT_DIR")? + rest,
        None if Path::new(path).is_absolute() => path.into(),
        None => format!("{root}{path}"),
    })
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Reading a device or a pipe might never end.
    if fs::metadata(path)?.is_file() { fs::read(path) } else { Err(io::Error::other("it is not a file")) }
}

/// Names files from the working directory, as rustc does in its own messages.
fn shortened(message: &str) -> String {
    match env::current_dir() {
        Ok(here) if here.parent().is_some() => message.replace(&format!("{}{MAIN_SEPARATOR}", here.display()), ""),
        _ => message.into(),
    }
}
