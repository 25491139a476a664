//! Builds the shared library that the command carries: cargo installs only binaries, and cannot depend on a cdylib.
//!
//! `CLRIG_CARRY` names a library that is already built, to be carried instead.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A workspace of its own, so that the library gets these profiles however the command is installed, and so that
/// nothing is written into a package's source.
const MANIFEST: &str = r#"
[package]
name = "clrig-carried"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[workspace]

[profile.dev]
debug = false

[profile.dev.package.clrig-interp]
opt-level = 3
"#;

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed=CLRIG_CARRY");
    let library = match env::var_os("CLRIG_CARRY") {
        Some(library) => watch(library.into()),
        None => build()?,
    };
    let bytes = fs::read(&library).map_err(|error| format!("{}: {error}", library.display()))?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes);
    fs::write(Path::new(&env::var("OUT_DIR")?).join("library"), bytes)?;
    println!("cargo::rustc-env=LIBRARY_HASH={:016x}", hasher.finish());
    Ok(())
}

fn build() -> Result<PathBuf> {
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    // Beside this script's folder, not in it: each set of features and lints has its own, and they can share this.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let folder = out.ancestors().nth(2).unwrap_or(&out).join("clrig-carried");
    write_workspace(&folder, Path::new(&env::var("DEP_CLRIG_SOURCE")?))?;

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--target", &target, "--manifest-path"]).arg(folder.join("Cargo.toml"));
    cargo.args((profile == "release").then_some("--release"));
    cargo.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder).env_remove("RUSTC_WORKSPACE_WRAPPER");
    if !cargo.status()?.success() {
        return Err("the library did not build".into());
    }

    let built = folder.join(target).join(profile);
    let dependencies = fs::read_to_string(built.join("libclrig_carried.d"))?.replace("\\ ", "\0");
    for source in dependencies.split_whitespace().skip(1) {
        watch(source.replace('\0', " ").into());
    }
    let extension = if env::var("CARGO_CFG_TARGET_VENDOR")? == "apple" { "dylib" } else { "so" };
    Ok(built.join("libclrig_carried").with_extension(extension))
}

fn write_workspace(folder: &Path, capi: &Path) -> Result<()> {
    let mut manifest = format!("{MANIFEST}\n[dependencies]\nclrig-capi.path = {capi:?}\n\n[patch.crates-io]\n");
    // Packages that are not published yet can only be found where they were unpacked, side by side.
    for name in ["clrig", "clrig-compiler", "clrig-interp", "clrig-mock"] {
        let unpacked = capi.with_file_name(format!("{name}-{VERSION}"));
        if unpacked.is_dir() && !capi.starts_with(&unpacked) {
            manifest += &format!("{name}.path = {unpacked:?}\n");
        }
    }
    fs::create_dir_all(folder)?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    // Writing it again would make cargo link again.
    if !folder.join("lib.rs").exists() {
        fs::write(folder.join("lib.rs"), "extern crate clrig_capi;\n")?;
    }
    if let Some(lock) = capi.ancestors().take(2).map(|root| root.join("Cargo.lock")).find(|lock| lock.exists()) {
        fs::write(folder.join("Cargo.lock"), fs::read(watch(lock))?)?;
    }
    Ok(())
}

fn watch(path: PathBuf) -> PathBuf {
    println!("cargo::rerun-if-changed={}", path.display());
    path
}
