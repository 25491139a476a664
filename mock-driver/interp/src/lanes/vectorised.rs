//! The choice of vector instructions.
#![allow(unsafe_code)]

/// Runs a loop that is compiled twice: for any processor of the target, and for those with AVX2.
///
/// The closure must be inlined to get the wider instructions, so mark it `#[inline(always)]`. It should `move` what it
/// uses: behind a reference, a value must be loaded again after every store, and the loop stays scalar.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        if *IS_WIDE {
            // SAFETY: the processor has each feature that `wide` is compiled for.
            return unsafe { wide(work) };
        }
        portable(work)
    }
    #[cfg(not(target_arch = "x86_64"))]
    work()
}

#[cfg(target_arch = "x86_64")]
static IS_WIDE: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
});

/// Being cold keeps this copy out of the way, and small.
#[cfg(target_arch = "x86_64")]
#[cold]
#[inline(never)]
fn portable<R>(work: impl FnOnce() -> R) -> R {
    work()
}
