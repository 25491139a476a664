//! The image functions. GL defines that a load outside an image gives zeros and that a store there does nothing, so
//! neither is a finding.

use super::memory::{ATOMIC_ORDER, atomic_op, atomic_operands};
use super::{Argument, Outcome, has_types};
use crate::front::glsl::ast::Memory;
use crate::front::glsl::code::Code;
use crate::front::glsl::error::{Result, ensure};
use crate::front::glsl::features::Features;
use crate::front::glsl::interface::{Base, Shape};
use crate::front::glsl::term::{Term, operands_of};
use crate::front::glsl::types::{Type, scalar};
use crate::ir::{AtomicOp, ImageQuery, Op, Operand, Scalar};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Size,
    Load,
    Store,
    Atomic(AtomicOp),
}

pub fn named(name: &str, features: Features) -> Option<Function> {
    Some(match name.strip_prefix("image")? {
        "Size" => Function::Size,
        "Load" => Function::Load,
        "Store" => Function::Store,
        other => Function::Atomic(atomic_op(other.strip_prefix("Atomic").filter(|_| features.image_atomics)?)?),
    })
}

/// Returns the image's size in texels along each coordinate.
pub fn extents(code: &Code, image: Operand, shape: Shape) -> Vec<Term<'_>> {
    let third = if shape == Shape::Volume { ImageQuery::Depth } else { ImageQuery::ArraySize };
    let queries = [ImageQuery::Width, ImageQuery::Height, third].into_iter().take(shape.kind().coordinates());
    let ask = |query| Term { code, ty: Scalar::I32, operand: code.emit(Op::ImageInfo(query), &[image], Scalar::I32) };
    queries.map(ask).collect()
}

/// Reads a texel, and returns its four components.
pub fn read(code: &Code, image: Operand, at: &[Term<'_>], texel: Scalar) -> Vec<Operand> {
    let arguments = [vec![image], operands_of(at.iter().copied())].concat();
    code.emit_many(Op::ReadImage { sampled: false, coordinate: Scalar::I32, texel }, &arguments, &[texel; 4])
}

impl Function {
    /// Returns the type of the result, and the types of the arguments that follow the image.
    fn signature(self, shape: Shape, base: Base) -> Option<(Type, Vec<Type>)> {
        let (point, texel) = (Type::vector(Base::Int, shape.kind().coordinates() as u8), Type::vector(base, 4));
        Some(match self {
            Self::Size if shape == Shape::Cube => (Type::vector(Base::Int, 2), Vec::new()),
            Self::Size => (point, Vec::new()),
            Self::Load => (texel, vec![point]),
            Self::Store => (Type::Void, vec![point, texel]),
            Self::Atomic(op) if base == Base::Float && op != AtomicOp::Exchange => return None,
            Self::Atomic(op) => {
                (Type::vector(base, 1), [vec![point], atomic_operands(op, &Type::vector(base, 1))].concat())
            }
        })
    }

    pub fn call(self, code: &Code, arguments: &[Argument]) -> Result<Option<Outcome>> {
        let [Argument { ty: Type::Image(shape, base), parts, memory, span, .. }, others @ ..] = arguments else {
            return Ok(None);
        };
        let Some((ty, _)) = self.signature(*shape, *base).filter(|(_, types)| has_types(others, types)) else {
            return Ok(None);
        };
        let (image, texel, extents) = (parts[0], scalar(*base), extents(code, parts[0], *shape));
        let [point, data @ ..] = others else {
            let extents = operands_of(extents.into_iter().take(ty.components() as usize));
            return Ok(Some(Outcome::new(ty, extents)));
        };
        ensure!(self == Self::Load || !memory.has(Memory::READ_ONLY), *span, "cannot write to a 'readonly' image");
        ensure!(self == Self::Store || !memory.has(Memory::WRITE_ONLY), *span, "cannot read a 'writeonly' image");
        let (at, data): (_, Vec<_>) = (point.terms(code), data.iter().flat_map(|it| it.parts.clone()).collect());
        let within = |axis: usize| at[axis].retyped(Scalar::U32).below(extents[axis]);
        let inside = (1..at.len()).fold(within(0), |inside, axis| inside & within(axis));
        let types = ty.scalars();
        let parts = code.when(inside.operand, &types, &vec![Operand::Constant(0); types.len()], || match self {
            Self::Store => code.emit_many(Op::WriteImage { texel }, &[&[image], &point.parts[..], &data].concat(), &[]),
            // The texel's address can be computed, since an image that may be both read and written has texels of four
            // bytes and no padding.
            Self::Atomic(op) => {
                let index = (0..at.len() - 1).rfold(at[at.len() - 1], |index, axis| index * extents[axis] + at[axis]);
                let pointer = code.offset(image, index.operand, Scalar::U32, 4);
                let element = if texel.is_float() { Scalar::U32 } else { texel };
                code.emit_many(Op::Atomic(op, element), &[&[pointer], &data[..], &ATOMIC_ORDER].concat(), &[element])
            }
            Self::Load | Self::Size => read(code, image, &at, texel),
        });
        Ok(Some(Outcome::new(ty, parts)))
    }
}
