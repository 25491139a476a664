//! Chooses vector instructions at run time, and prefetches. Both need `unsafe`.
#![allow(unsafe_code)]

/// Runs a loop with the widest vector instructions that the processor has.
///
/// The loop becomes a closure for [`vectorised()`]. The closure is inlined, which it must be to get the wider
/// instructions. It also moves what it uses: behind a reference, a value would be loaded again after every store, and
/// the loop would stay scalar.
macro_rules! vectorise {
    ($work:expr) => {
        $crate::lanes::vectorised(
            #[inline(always)]
            move || $work,
        )
    };
}
pub(crate) use vectorise;

/// Runs a closure that is compiled three times: for any processor of the target, for those with AVX2, and for those
/// with AVX-512. The closure must be inlined, and must move what it uses.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi1,bmi2,lzcnt,popcnt")]
        fn widest<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        match *INSTRUCTIONS {
            // SAFETY: the processor has each feature that `widest` is compiled for.
            Instructions::Avx512 => unsafe { widest(work) },
            // SAFETY: the processor has each feature that `wide` is compiled for.
            Instructions::Avx2 => unsafe { wide(work) },
            Instructions::Portable => portable(work),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    work()
}

#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
enum Instructions {
    Portable,
    Avx2,
    Avx512,
}

#[cfg(target_arch = "x86_64")]
static INSTRUCTIONS: std::sync::LazyLock<Instructions> = std::sync::LazyLock::new(|| {
    use std::arch::is_x86_feature_detected as has;
    let wide = has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
    // Processors from before VBMI2 slow their clock for 512-bit work.
    let widest = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl") && has!("avx512vbmi2");
    match (wide, widest) {
        (false, _) => Instructions::Portable,
        (true, false) => Instructions::Avx2,
        (true, true) => Instructions::Avx512,
    }
});

/// Runs the copy for any processor. Marking it cold keeps it small, and apart from the copies that usually run.
#[cfg(target_arch = "x86_64")]
#[cold]
#[inline(never)]
fn portable<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Starts bringing a value into the cache, without waiting for it.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it changes nothing that a program can see.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(value).cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every such processor has the instruction, and it changes nothing that a program can see.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) value, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = value;
}
