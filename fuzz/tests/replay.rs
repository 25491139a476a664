//! Runs each target on its stored inputs: seeds, and each input that once found a bug.

use std::path::Path;
use std::process::Command;

macro_rules! replay {
    ($($target:ident)*) => {$(
        #[test]
        fn $target() {
            replay(env!(concat!("CARGO_BIN_EXE_", stringify!($target))), stringify!($target));
        }
    )*};
}
replay!(raw_api safe_api compiler compile_and_run spirv binary profile recording);

fn replay(executable: &str, target: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(target);
    let inputs: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!inputs.is_empty(), "{target} has no stored input");
    let output = Command::new(executable).args(&inputs).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    assert_eq!(log.matches("Executed ").count(), inputs.len(), "{log}");
}
