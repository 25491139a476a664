//! `clrig check`: builds files on the simulator, and shows their logs and, if asked, the IR.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clrig_capi::session::Request;

use crate::carried::Carried;
use crate::{output, session};

#[derive(clap::Args)]
pub struct Options {
    /// The device to compile for, as for `clrig run`
    #[arg(long, value_name = "NAME|FILE", value_parser = session::profile)]
    profile: Option<String>,
    /// Print the program to stdout as the simulator runs it, in a form that may change in any release
    #[arg(long, value_name = "FORM", value_parser = ["ir"])]
    emit: Option<String>,
    /// An OpenCL C source, whose folder is searched first for includes, a SPIR-V module, or a GLSL compute shader
    #[arg(value_name = "FILE")]
    file: OsString,
    /// More files, each built on its own, and then options for clBuildProgram, such as -D N=4 or -cl-std=CL3.0
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "FILES AND BUILD OPTIONS")]
    rest: Vec<OsString>,
}

pub fn main(Options { profile, emit, file, rest }: Options) -> Result<ExitCode> {
    // An empty word is what a script passes for `"$OPTIONS"` when it has none.
    let is_file = |word: &&OsString| word.as_encoded_bytes().first().is_some_and(|&first| first != b'-');
    let (more_files, options) = rest.split_at(rest.iter().take_while(is_file).count());
    let (carried, mut errors) = (Carried::unpack()?, Vec::<anyhow::Error>::new());
    let (mut has_failed, mut only_shaders) = (false, true);
    for file in [&file].into_iter().chain(more_files).cloned() {
        let (profile, options) = (profile.clone(), joined(options));
        match carried.ask(&Request::Build { profile, file, options, emits_ir: emit.is_some() }) {
            Ok(reply) => {
                output::say(&reply.text);
                io::stdout().write_all(reply.ir.unwrap_or_default().as_bytes()).context("cannot write the IR")?;
                (has_failed, only_shaders) = (has_failed || reply.has_failed, only_shaders && reply.is_shader);
            }
            // Bad options or a bad profile give the same error for each file.
            Err(error) if errors.iter().any(|earlier| earlier.to_string() == error.to_string()) => {}
            Err(error) => errors.push(error),
        }
    }
    if !errors.is_empty() {
        bail!("{}", errors.iter().map(|error| format!("{error:#}")).collect::<Vec<_>>().join("; "));
    }
    if let Some(option) = options.iter().find(|word| !word.is_empty()).filter(|_| only_shaders) {
        bail!("a shader takes no build options, but `{}` was given", option.display());
    }
    Ok(ExitCode::from(u8::from(has_failed)))
}

/// Joins the words into one string of options, escaped so that the compiler splits it into the same words again.
fn joined(words: &[OsString]) -> OsString {
    let mut options = Vec::new();
    for word in words {
        for &byte in word.as_encoded_bytes() {
            match byte {
                b'"' | b' ' => options.extend([b'\\', byte]),
                _ if byte.is_ascii_whitespace() => options.extend([b'"', byte, b'"']),
                _ => options.push(byte),
            }
        }
        // Words are separated by a tab, since a word that ends in a backslash would escape a space.
        options.push(b'\t');
    }
    OsString::from_vec(options)
}
