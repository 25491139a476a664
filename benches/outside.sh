#!/usr/bin/env bash
# Measures the figures that need a project or a program outside this one.
# It needs the Debian packages clblast-tests and pocl-opencl-icd.
set -euo pipefail
clrig=$(realpath "${1:?usage: outside.sh PATH-OF-A-RELEASE-CLRIG}")
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

seconds() {
    local TIMEFORMAT=%R
    { time "$@" >"$work/log" 2>&1; } 2>&1 || { cat "$work/log" >&2 && false; }
}

compare() {
    awk -v what="$1" -v ours="$2" -v theirs="$3" 'BEGIN { printf "%s: %.2f s against %.2f s, %.2f times\n", what, ours, theirs, ours / theirs }'
}

# Makes a new project called $1, with the development dependencies $2, and enters it.
project() {
    cargo new --quiet --lib --vcs none "$work/$1"
    cd "$work/$1"
    printf '[dev-dependencies]\n%s\n' "$2" >>Cargo.toml
    cargo fetch --quiet
}

project peer $'proptest = "1"\nmockall = "0.14"'
peer_build=$(seconds cargo test --no-run)

# The project gets clrig from its last commit, as from any git URL, and uses both macros.
project user "clrig = { git = 'file://$root', features = ['kernels'] }
clrig-mock.git = 'file://$root'"
cp -r "$root/examples/galaxy/kernels" .
cat >src/lib.rs <<'RUST'
#![cfg(test)]
clrig::kernels!(mod galaxy = "kernels/galaxy.cl");

#[clrig_mock::test]
fn builds(cl: &clrig::Cl) -> clrig::Result<()> {
    unsafe { galaxy::build(&cl.context()?) }.map(drop)
}
RUST

rebuild() {
    echo "kernel void added_$RANDOM(global int *x) { *x = 1; }" >>kernels/sort.cl
    local edited=$(seconds cargo test --no-run)
    touch src/lib.rs
    compare "a rebuild after editing a kernel, against one after touching the Rust file" "$edited" "$(seconds cargo test --no-run)"
}

compare "a clean debug build, against one with proptest and mockall" "$(seconds cargo test --no-run)" "$peer_build"
rebuild

cargo clean --quiet
sed -n '/^\[profile/,/^```/p' "$root/README.md" | grep -v '^```' >>Cargo.toml
compare "the same with the README's profile lines" "$(seconds cargo test --no-run)" "$peer_build"
rebuild

cargo add --quiet --dev bytemuck fastrand --features bytemuck/derive
cp -r "$root/benches/kernels" "$root/benches/workloads.rs" src
cat >src/lib.rs <<'RUST'
#![cfg(test)]
mod workloads;

#[test]
fn kernels() {
    let simulator = clrig_mock::Simulator::new();
    let queue = simulator.cl().context().unwrap().queue().unwrap();
    for workload in workloads::WORKLOADS {
        let (launch, _) = workload.prepare(&queue).unwrap();
        (0..50).for_each(|_| launch().unwrap());
    }
}

#[test]
fn small_tests() {
    (0..5000).for_each(|_| workloads::whole_test(&clrig_mock::Simulator::new().cl()).unwrap());
}
RUST
cargo test --quiet --no-run 2>/dev/null
cargo test --quiet --no-run --release 2>/dev/null
for test in kernels small_tests; do
    compare "cargo test $test, against --release" "$(seconds cargo test --lib $test)" "$(seconds cargo test --lib --release $test)"
done

compare "CLBlast's xgemm test, against PoCL with no kernel cache" \
    "$(seconds "$clrig" run --error-exitcode 0 -- clblast_test_xgemm -q)" \
    "$(seconds env OCL_ICD_VENDORS=pocl.icd POCL_KERNEL_CACHE=0 clblast_test_xgemm -q)"

# The first run fills PoCL's cache, so that its compiler does not hide the cost of recording.
export OCL_ICD_VENDORS=pocl.icd POCL_CACHE_DIR=$work/cache
seconds clblast_test_xgemm -q >/dev/null
compare "the same test on PoCL while it is recorded, against PoCL alone" \
    "$(seconds "$clrig" run --real --record "$work/xgemm.clrig" -- clblast_test_xgemm -q)" \
    "$(seconds clblast_test_xgemm -q)"
echo "the recording has $(du -m "$work/xgemm.clrig" | cut -f1) MiB, and replays in $(seconds "$clrig" replay "$work/xgemm.clrig") s"
