//! Turns [`Code`](crate::code::Code) into machine code for x86-64 with AVX2.

mod allocate;
mod emit;
mod encode;

pub use emit::{Assembled, Gangs, assemble};

/// Whether this processor can run the code, and this system calls functions in the way that the code expects.
pub fn is_supported() -> bool {
    #[cfg(all(target_arch = "x86_64", unix))]
    {
        use std::arch::is_x86_feature_detected as has;
        has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
    }
    #[cfg(not(all(target_arch = "x86_64", unix)))]
    false
}
