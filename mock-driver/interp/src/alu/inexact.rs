//! The operations with which a device that is less exact than the default one is imitated.

use clrig_compiler::ir::Scalar;

use super::Alu;

impl Alu {
    /// Clears this many of the lowest bits of a `float` or a `double`. If it `flushes`, a subnormal `float` becomes
    /// zero.
    pub fn truncate(ty: Scalar, bits: u32, flushes: bool) -> Self {
        let kept = u64::MAX << bits;
        if ty == Scalar::F64 {
            return lanewise!(|x: u64| x & kept);
        }
        let (exponent, tiny) = (f32::INFINITY.to_bits(), if flushes { 1 << 31 } else { kept as u32 });
        lanewise!(|x: u32| x & if x & exponent == 0 { tiny } else { kept as u32 })
    }

    /// Divides `float`s as many GPUs do, by multiplying with the reciprocal. That errs by less than two units in the
    /// last place, where the specification allows two and a half.
    pub fn by_reciprocal() -> Self {
        lanewise!(|x: f32, y: f32| {
            let product = x * y.recip();
            if y.recip().is_normal() & product.is_normal() { product } else { x / y }
        })
    }
}
