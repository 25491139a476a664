//! The choice of vector instructions.
#![allow(unsafe_code)]

/// Runs a loop that is compiled twice: for any processor of the target, and for those with AVX2.
///
/// The closure must be inlined to get the wider instructions, so mark it `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
            // SAFETY: the processor has each feature that `wide` is compiled for.
            return unsafe { wide(work) };
        }
    }
    work()
}
