//! The words for an operation whose result is unspecified.

use clrig_compiler::ir::{Proviso, Scalar, float_value};

use crate::origin::{Operation, Unspecified};

impl Operation {
    /// Names the operation's result, as in "the result of a signed overflow".
    pub(super) fn result(&self) -> String {
        let what = match self.reason {
            Unspecified::Dangling => return "a pointer to a variable whose scope has ended and begun anew".into(),
            Unspecified::DivisionByZero => "an integer division by zero",
            Unspecified::Overflow(_) | Unspecified::WrappedOverflow(_) => "a signed overflow",
            Unspecified::Conversion(_) => "a conversion that is out of range",
            Unspecified::WideFactor => "a 24-bit multiplication of a wider number",
            Unspecified::ReversedBounds => "`clamp` with its bounds reversed",
            Unspecified::Edges => "`smoothstep` outside its domain",
            Unspecified::Extrapolation => "`mix` with a share outside the range from 0 to 1",
            Unspecified::InfiniteExtremum => "`min` or `max` of an infinity",
            Unspecified::NanExtremum => "`min` or `max` of a NaN",
            Unspecified::LargeAngle => "a `half_` function of too large an angle",
            Unspecified::NegativeBase => "an approximate `powr` of a negative number",
            Unspecified::ZeroPower => "zero to the power of zero under fast maths",
            Unspecified::LongVector => "`fast_normalize` of too long a vector",
            Unspecified::NotFinite => "an operation that meets an infinity or a NaN under finite maths",
            Unspecified::ComparedInfinity => "a comparison with an infinity under finite maths",
            Unspecified::IdleSource => "a shuffle from a work-item that does not take part",
            Unspecified::AbsentSource => "a shuffle from outside the sub-group",
            Unspecified::BeyondRow => "a block read beyond the end of an image's row",
            Unspecified::Unmet(Proviso::FieldFits) => "a function of a bit-field that ends beyond its integer",
            Unspecified::Unmet(Proviso::IndexInBallot) => "a look at a ballot's bit beyond the sub-group",
            Unspecified::Unmet(Proviso::BallotHasBit) => "a search in an empty ballot",
            Unspecified::Unmet(Proviso::ClusterFits) => "a clustered function with an invalid size",
            Unspecified::Unmet(Proviso::ClusterIsConstant) => "a clustered function whose size is not a constant",
            Unspecified::Unmet(Proviso::ShiftFits) => "a shift by the width or more",
            Unspecified::Unmet(Proviso::ComponentExists) => "an access to a component that the vector lacks",
            Unspecified::Unmet(Proviso::SameObject) => "a subtraction of pointers into different objects",
            Unspecified::Unmet(Proviso::AssumptionHolds) => "a false assumption",
            Unspecified::Unmet(Proviso::SameArgument) => {
                "a sub-group function whose work-items disagree on an argument"
            }
        };
        format!("the result of {what}")
    }

    /// Says what was wrong with the arguments.
    pub(super) fn fault(&self) -> String {
        let shown: Vec<_> = self.arguments.iter().map(|&(bits, ty)| number(bits, ty)).collect();
        let given = match &shown[..] {
            [others @ .., last] if !others.is_empty() => format!("the operands are {} and {last}", others.join(", ")),
            _ => format!("the operand is {}", shown.concat()),
        };
        match self.reason {
            Unspecified::DivisionByZero => "the divisor is zero".into(),
            Unspecified::Dangling => "this variable is made anew".into(),
            Unspecified::Overflow(ty) | Unspecified::WrappedOverflow(ty) => {
                format!("{given}, and the result does not fit in `{}`", ty.name())
            }
            Unspecified::Conversion(ty) => format!("{given}, which does not fit in `{}`", ty.name()),
            Unspecified::IdleSource => format!("the work-item with id {} in the sub-group is not active", shown[0]),
            Unspecified::AbsentSource => format!("the source has id {} in a sub-group of {}", shown[0], shown[1]),
            Unspecified::BeyondRow => format!("byte {} is read of a row of {}", shown[0], shown[1]),
            Unspecified::Unmet(Proviso::FieldFits) => format!("the field has {} bits from bit {}", shown[1], shown[0]),
            Unspecified::Unmet(Proviso::BallotHasBit) => "no bit of the sub-group is set".into(),
            Unspecified::Unmet(Proviso::SameArgument) => "the argument differs within the sub-group".into(),
            Unspecified::Unmet(Proviso::SameObject) => "the pointers are into different objects".into(),
            Unspecified::Unmet(Proviso::AssumptionHolds) => "the module says that this cannot happen".into(),
            _ => given,
        }
    }

    /// Says what would mend the operation, if that needs saying.
    pub(super) fn cure(&self) -> Option<&'static str> {
        Some(match self.reason {
            Unspecified::IdleSource => "call the function before the branch or the return that parts the work-items",
            Unspecified::AbsentSource | Unspecified::Unmet(Proviso::IndexInBallot) => {
                "the id must be less than get_sub_group_size(), and the last sub-group may be smaller than the others"
            }
            Unspecified::BeyondRow => "the device clamps to the edge only if a pixel has four bytes",
            Unspecified::Unmet(Proviso::ClusterFits) => {
                "it must be a power of two, and at most get_max_sub_group_size()"
            }
            Unspecified::Unmet(Proviso::ClusterIsConstant) => {
                "a compiler may work the size out, but need not: use a macro"
            }
            Unspecified::Unmet(Proviso::SameArgument) => {
                "give the same in every work-item; sub_group_shuffle lets each name a source of its own"
            }
            Unspecified::DivisionByZero | Unspecified::Unmet(_) => return None,
            Unspecified::Dangling => "each turn of a loop has variables of its own: declare this one outside the loop",
            Unspecified::WrappedOverflow(_) => {
                "compilers let this wrap, but need not: use a wider type or an unsigned one"
            }
            Unspecified::Overflow(_) => "compute in a wider type, or in an unsigned one if the result is meant to wrap",
            Unspecified::Conversion(_) => {
                "some devices saturate and others wrap: clamp the value first, or use a conversion with `_sat`"
            }
            Unspecified::WideFactor => "some devices drop the high eight bits of each factor: use `*`",
            Unspecified::ReversedBounds => "the second argument may not be greater than the third",
            Unspecified::Edges => "the first edge must be less than the second, and no argument may be a NaN",
            Unspecified::Extrapolation => "devices extrapolate, but need not: write `x + (y - x) * a`",
            Unspecified::InfiniteExtremum => "devices give the obvious result, but need not: use `fmin` or `fmax`",
            Unspecified::NanExtremum => "some devices give the NaN and others the number: use `fmin` or `fmax`",
            Unspecified::LargeAngle => "the angle must be within 65,536 of zero: use `sin`, `cos` or `tan`",
            Unspecified::NegativeBase => "the base may not be negative: use `pow` or `pown`",
            Unspecified::ZeroPower => "test for this case, or build without the options for fast and unsafe maths",
            Unspecified::LongVector => "the squares add up to more than FLT_MAX: use `normalize`",
            Unspecified::ComparedInfinity => "devices compare it correctly, but need not: use FLT_MAX in its place",
            Unspecified::NotFinite => {
                "-cl-finite-math-only and -cl-fast-relaxed-math let the compiler assume that there are none"
            }
        })
    }
}

fn number(bits: u64, ty: Scalar) -> String {
    match ty {
        Scalar::F64 => format!("{:?}", float_value(bits, ty)),
        Scalar::F16 | Scalar::F32 => format!("{:?}", float_value(bits, ty) as f32),
        _ => ty.integer(bits).to_string(),
    }
}
