//! Builds the shared libraries that the command carries inside its executable. They are carried because cargo installs
//! only binaries, and built here because a package cannot depend on a `cdylib`.
//!
//! To skip the build, set `CLRIG_CARRY` to a simulator library that is already built. The drop-in's archive is then
//! taken from the same folder.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The manifest of the carried library. It is a workspace of its own, so that the library gets these profiles however
/// the command is installed, and so that nothing is written into a package's source.
const MANIFEST: &str = r#"
[package]
name = "clrig-carried"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[workspace]

[profile.release]
opt-level = 2
codegen-units = 1
lto = "off"

# These are seldom in the way of a call, and take less time to build when they are optimised for size or not at all.
[profile.release.package]
addr2line.opt-level = "s"
backtrace.opt-level = "s"
clrig-baseline.opt-level = "s"
clrig-debugger.opt-level = 1
clrig-replay.opt-level = "s"
clrig-spirv.opt-level = "s"
cpp_demangle.opt-level = 0
emmy_dap_types.opt-level = 0
encoding_rs.opt-level = 0
gimli.opt-level = "s"
nix.opt-level = 0
object.opt-level = 0
rspirv.opt-level = 0
rustyline.opt-level = 0
ruzstd.opt-level = "s"
spirv.opt-level = 0
unicode-segmentation.opt-level = 0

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
    let (out, drop_in) = (PathBuf::from(env::var("OUT_DIR")?), source("CLRIG_DROP_IN")?);
    let files = [
        ("library", read(&library)?),
        ("drop-in", link_drop_in(&library.with_file_name("libclrig_drop_in.a"), &drop_in, &out)?),
        ("header", read(&watch(drop_in.join("clrig_drop_in.h")))?),
    ];
    let mut hasher = DefaultHasher::new();
    for (name, bytes) in files {
        hasher.write(&bytes);
        fs::write(out.join(name), bytes)?;
    }
    println!("cargo::rustc-env=LIBRARY_HASH={:016x}", hasher.finish());
    Ok(())
}

/// Returns the source folder of the dependency that has this `links` name, which its build script has published.
fn source(links: &str) -> Result<PathBuf> {
    Ok(env::var(format!("DEP_{links}_SOURCE"))?.into())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

/// Links the drop-in from its static archive, and returns its bytes. Cargo cannot do the link, because the symbols need
/// the versions in `symbols.map`. On systems other than Linux there is no drop-in, and the result is empty.
fn link_drop_in(archive: &Path, source: &Path, out: &Path) -> Result<Vec<u8>> {
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(Vec::new());
    }
    if !archive.exists() {
        return Err(format!("there is no {}: build clrig-drop-in beside CLRIG_CARRY", archive.display()).into());
    }
    if env::var_os("CLRIG_CARRY").is_some() {
        watch(archive.into());
    }
    let linked = out.join("libOpenCL.so.1");
    let mut cc = Command::new(env::var_os("RUSTC_LINKER").unwrap_or("cc".into()));
    cc.args(["-shared", "-s", "-Wl,-soname,libOpenCL.so.1,--gc-sections,-z,nodelete,-z,defs,-Bsymbolic", "-o"])
        .arg(&linked);
    cc.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(watch(source.join("symbols.map")));
    cc.arg("-Wl,--whole-archive").arg(archive).args(["-Wl,--no-whole-archive,--as-needed", "-pthread", "-ldl", "-lm"]);
    if !cc.status()?.success() {
        return Err("the drop-in did not link".into());
    }
    read(&linked)
}

/// Builds the simulator's library and the drop-in's archive with a second cargo, and returns the library's path.
fn build() -> Result<PathBuf> {
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    // The command gets another `OUT_DIR` for each set of features and lints. A folder beside those lets them all share
    // one build of the libraries.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let folder = out.ancestors().nth(2).unwrap_or(&out).join("clrig-carried");
    write_workspace(&folder, &source("CLRIG")?, &source("CLRIG_DROP_IN")?)?;

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--target", &target, "--manifest-path"]).arg(folder.join("Cargo.toml"));
    cargo.args(["-p", "clrig-carried", "-p", "clrig-drop-in"]);
    cargo.args((profile == "release").then_some("--release"));
    cargo.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder).env_remove("RUSTC_WORKSPACE_WRAPPER");
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        // With the default level, rustc makes each call into another crate an indirect one, which slows a small test by
        // a tenth. The linker's flag gives the same protection.
        let flags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
        let flags = flags.split_terminator('\x1f').chain(["-Crelro-level=partial", "-Clink-arg=-Wl,-z,now"]);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", Vec::from_iter(flags).join("\x1f"));
    }
    if !cargo.status()?.success() {
        return Err("the library did not build".into());
    }

    let built = folder.join(target).join(profile);
    for listing in ["libclrig_carried.d", "libclrig_drop_in.d"] {
        let dependencies = fs::read_to_string(built.join(listing))?.replace("\\ ", "\0");
        for source in dependencies.split_whitespace().skip(1) {
            watch(source.replace('\0', " ").into());
        }
    }
    let extension = if env::var("CARGO_CFG_TARGET_VENDOR")? == "apple" { "dylib" } else { "so" };
    Ok(built.join("libclrig_carried").with_extension(extension))
}

fn write_workspace(folder: &Path, capi: &Path, drop_in: &Path) -> Result<()> {
    let mut manifest =
        format!("{MANIFEST}\n[dependencies]\nclrig-capi.path = {capi:?}\nclrig-drop-in.path = {drop_in:?}\n");
    manifest += "\n[patch.crates-io]\n";
    // Packages that are not published yet can only be found where they were unpacked, side by side.
    let parts = "baseline compiler debugger interp jit mock mock-macros replay spirv".split(' ');
    for name in parts.map(|part| format!("clrig-{part}")).chain(["clrig".into()]) {
        let unpacked = capi.with_file_name(format!("{name}-{VERSION}"));
        if unpacked.is_dir() && !capi.starts_with(&unpacked) {
            manifest += &format!("{name}.path = {unpacked:?}\n");
        }
    }
    fs::create_dir_all(folder)?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    // Writing the file again would make cargo link the library again.
    if !folder.join("lib.rs").exists() {
        fs::write(folder.join("lib.rs"), "extern crate clrig_capi;\n")?;
    }
    if let Some(lock) = capi.ancestors().take(2).map(|root| root.join("Cargo.lock")).find(|lock| lock.exists()) {
        fs::write(folder.join("Cargo.lock"), fs::read(watch(lock))?)?;
    }
    Ok(())
}

/// Has cargo run this script again when `path` changes, and returns the path.
fn watch(path: PathBuf) -> PathBuf {
    println!("cargo::rerun-if-changed={}", path.display());
    path
}
