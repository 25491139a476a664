//! Finds the line of the user's program that a driver call stems from, so that findings and traces can name it.

use std::sync::LazyLock;

use crate::raw::CallSite;

/// The folder of this crate's sources, spelt as call sites spell it.
///
/// It is this file's path without one component for each module below the crate's root, so it stays right if the file
/// moves.
static SOURCE_ROOT: LazyLock<&str> =
    LazyLock::new(|| file!().rsplitn(module_path!().split("::").count(), SEPARATORS).last().unwrap_or_default());

const SEPARATORS: [char; 2] = ['/', '\\'];

/// Returns the line of the user's program on whose behalf the driver is being called.
///
/// That is usually the caller, as `#[track_caller]` reports it. But the chain of tracked callers ends at a `Drop` or a
/// closure in this crate. Such code first [enters](CallSite::enter) a line of the user's, which is returned instead.
#[track_caller]
#[inline]
pub(crate) fn user_site() -> CallSite {
    let caller = CallSite::caller();
    CallSite::current().filter(|_| is_in_safe_api(caller.file())).unwrap_or(caller)
}

/// Returns [that line](user_site), unless the nearest that is known is one of this crate's own.
#[track_caller]
pub(crate) fn known_user_site() -> Option<CallSite> {
    Some(user_site()).filter(|site| !is_in_safe_api(site.file()))
}

fn is_in_safe_api(file: &str) -> bool {
    let in_crate = file.strip_prefix(*SOURCE_ROOT).and_then(|path| path.strip_prefix(SEPARATORS));
    in_crate.is_some_and(|path| matches!(path.split(SEPARATORS).next(), Some("safe" | "gl")))
}

#[cfg(test)]
mod tests {
    use super::is_in_safe_api;

    #[test]
    fn only_the_files_of_the_safe_apis_count_as_theirs() {
        for file in [file!(), "src/safe/mod.rs", "src/gl/memory/buffer.rs"] {
            assert!(is_in_safe_api(file), "{file}");
        }
        for file in ["src/main.rs", "src/safety.rs", "srcsafe/mod.rs", "app/src/safe/mod.rs", "tests/gl/main.rs"] {
            assert!(!is_in_safe_api(file), "{file}");
        }
    }
}
