//! `clrig check`: builds a file on the simulator, and shows the log.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Context, Result};
use clrig::raw::Library;
use clrig::raw::sys::CL_BUILD_PROGRAM_FAILURE;
use clrig::{Cl, Error};
use clrig_capi::session::{SETTINGS_VARIABLE, Settings};

use crate::carried::Carried;
use crate::session;

#[derive(clap::Args)]
pub struct Options {
    /// The device to compile for, as for `clrig run`
    #[arg(long, value_name = "NAME|FILE", value_parser = session::profile)]
    profile: Option<String>,
    /// The OpenCL C source; its folder is searched for includes
    #[arg(value_name = "FILE.cl")]
    file: PathBuf,
    /// Options for clBuildProgram, such as -D N=4 or -cl-std=CL3.0
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "BUILD OPTIONS")]
    build_options: Vec<String>,
}

pub fn main(Options { profile, file, mut build_options }: Options) -> Result<ExitCode> {
    let bytes = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let text = String::from_utf8_lossy(&bytes);
    let source = format!("#line 1 {:?}\n{}", file.to_string_lossy(), text.trim_start_matches('\u{feff}'));
    build_options.extend(["-I".into(), Path::new(".").join(&file).with_file_name("").to_string_lossy().into()]);
    let options: Vec<_> = build_options.iter().map(|word| word.replace('"', "\\\"").replace(' ', "\\ ")).collect();

    let carried = Carried::unpack()?;
    let settings = Settings { profile, ..Settings::default() };
    carried.check(&settings)?;
    // SAFETY: the process has no other thread.
    unsafe { env::set_var(SETTINGS_VARIABLE, serde_json::to_string(&settings)?) };
    // SAFETY: the library is ours.
    let context = Cl::new(Arc::new(unsafe { Library::open(&carried.path) }?)).context()?;
    // SAFETY: no kernel is run.
    let (log, status) = match unsafe { context.build_with(&source, &options.join(" ")) } {
        Ok(program) => (program.build_log(context.device())?, ExitCode::SUCCESS),
        Err(Error::Build { code, log, .. }) if code == CL_BUILD_PROGRAM_FAILURE => (log, ExitCode::FAILURE),
        Err(error) => return Err(error.into()),
    };
    eprint!("{log}");
    Ok(status)
}
