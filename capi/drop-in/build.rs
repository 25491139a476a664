//! Hands the command's build script this folder, which has the version script and the header too.

fn main() {
    println!("cargo::metadata=source={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rerun-if-changed=Cargo.toml");
}
