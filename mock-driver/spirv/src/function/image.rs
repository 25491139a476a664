//! Lowers the instructions on images.

use clrig_compiler::builtin::Builtin;
use clrig_compiler::ir::builder::target;
use clrig_compiler::ir::{self, BinaryOp, Comparison, Exit, ImageKind, ImageQuery, Operand, Scalar};
use clrig_compiler::source::Span;
use rspirv::dr::{self, Instruction};
use rspirv::spirv::{ImageOperands, Op};

use super::{Lowered, Lowering, Parts, numbers, scalar};
use crate::module::Kind;
use crate::parse::Operands;
use crate::{Id, Result};

/// `CL_R` and `CL_SNORM_INT8`, from which SPIR-V counts the channel orders and the channel types.
const FIRST_ORDER: u64 = 0x10b0;
const FIRST_TYPE: u64 = 0x10d0;
/// `CL_UNSIGNED_INT8`, the first of the three channel types that are unsigned integers.
const FIRST_UNSIGNED: u64 = 0x10da;

impl Lowering<'_> {
    pub(super) fn image(&mut self, it: &Instruction) -> Lowered {
        let queries = match it.op() {
            Op::SampledImage => {
                return Ok(Some(vec![self.image_operand(it.id(0)?)?.1[0], self.integer(it.id(1)?, Scalar::U32)?]));
            }
            Op::Image => return Ok(Some(vec![self.image_operand(it.id(0)?)?.1[0]])),
            Op::ImageRead | Op::ImageSampleExplicitLod | Op::ImageWrite => return self.pixel(it).map(Some),
            Op::ImageQueryFormat => vec![(ImageQuery::ChannelDataType, FIRST_TYPE)],
            Op::ImageQueryOrder => vec![(ImageQuery::ChannelOrder, FIRST_ORDER)],
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let kind = self.image_operand(it.id(0)?)?.0;
                let mut sizes =
                    [ImageQuery::Width, ImageQuery::Height, ImageQuery::Depth][..kind.coordinates()].to_vec();
                if matches!(kind, ImageKind::Image1dArray | ImageKind::Image2dArray) {
                    sizes[kind.coordinates() - 1] = ImageQuery::ArraySize;
                }
                sizes.into_iter().map(|query| (query, 0)).collect()
            }
            _ => return Ok(None),
        };
        let (image, element) = (self.image_operand(it.id(0)?)?.1[0], self.module.shape(it.ty(), false)?.element);
        let answer = |(query, first)| {
            let answer = self.query(image, query, first);
            self.code.convert(answer, Scalar::U32, element)
        };
        Ok(Some(queries.into_iter().map(answer).collect()))
    }

    /// Asks about an image, and counts the answer from `first`.
    fn query(&mut self, image: Operand, query: ImageQuery, first: u64) -> Operand {
        let answer = self.code.emit(ir::Op::ImageInfo(query), &[image], Scalar::I32);
        self.code.binary(BinaryOp::Subtract, Scalar::U32, answer, Operand::Constant(first))
    }

    /// Gives an image's kind, and the image followed by its sampler if it has one.
    fn image_operand(&mut self, id: Id) -> Result<(ImageKind, Parts)> {
        match self.module.ty(self.type_of(id)?)?.kind {
            Kind::Image(kind, _) | Kind::SampledImage(kind) => Ok((kind, self.value(id)?)),
            _ => fail!("%{id} must be an image"),
        }
    }

    fn pixel(&mut self, it: &Instruction) -> Result<Parts> {
        let ((kind, objects), point) = (self.image_operand(it.id(0)?)?, self.argument(it.id(1)?, true)?);
        ensure!(point.0.len() >= kind.coordinates(), "the image needs {} coordinates", kind.coordinates());
        let mut arguments = Vec::from_iter(objects.iter().map(|&object| scalar(object, Scalar::U64)).chain([point]));
        arguments[0].1.image = Some(kind);
        let is_write = it.op() == Op::ImageWrite;
        let (colour, texel) =
            if is_write { self.argument(it.id(2)?, true)? } else { (Vec::new(), self.module.shape(it.ty(), true)?) };
        ensure!(matches!(texel.width, 1 | 4) && !(is_write && objects.len() > 1), "the operands do not fit the image");
        let access = |this: &mut Self, element| match is_write {
            true => {
                let arguments = [&arguments[..], &[(colour.clone(), numbers(element, texel.width))]].concat();
                this.call(Builtin::WriteImage, arguments, numbers(element, 0))
            }
            false => this.call(Builtin::ReadImage, arguments.clone(), numbers(element, texel.width)),
        };
        let states = |flag| {
            it.operands
                .iter()
                .any(|operand| matches!(operand, dr::Operand::ImageOperands(flags) if flags.contains(flag)))
        };
        if texel.element != Scalar::I32 || states(ImageOperands::SIGN_EXTEND) {
            return Ok(access(self, texel.element));
        }
        if states(ImageOperands::ZERO_EXTEND) {
            return Ok(access(self, Scalar::U32));
        }
        // The instruction does not say whether its integers are signed, so the image's format decides.
        let format = self.query(objects[0], ImageQuery::ChannelDataType, FIRST_UNSIGNED);
        let condition = self.code.compare(Comparison::Less, Scalar::U32, format, Operand::Constant(3));
        let [unsigned, signed, end] = [(); 3].map(|()| self.code.new_label());
        self.code.end(Exit::Branch { condition, then: target(unsigned), otherwise: target(signed) }, Span::default());
        let results = self.code.new_registers(Scalar::I32, if is_write { 0 } else { texel.width.into() });
        for (label, element) in [(unsigned, Scalar::U32), (signed, Scalar::I32)] {
            self.code.place(label);
            let read = access(self, element);
            self.code.move_into(&results, &read);
            self.code.jump(end, Span::default());
        }
        self.code.place(end);
        Ok(results.into_iter().map(Operand::Register).collect())
    }
}
