//! Lowers calls of builtin functions, by describing them to [`builtin`].

use super::routine::result_count;
use super::{Lowering, Operands};
use crate::front::builtin::{self, Builtin, Call, Pointee, Shape};
use crate::front::common::arena::Id;
use crate::front::opencl_c::tree::Expression;
use crate::front::opencl_c::types::Type;
use crate::source::Span;

impl Lowering<'_, '_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[Id<Expression>],
        result: Type,
        span: Span,
    ) -> Operands {
        let types = arguments.iter().map(|&argument| self.shape(self.type_of(argument))).collect();
        let arguments = arguments.iter().map(|&argument| self.value(argument)).collect();
        self.code.span = span;
        builtin::lower(builtin, &Call { arguments, types, result: self.shape(result) }, &mut self.code)
    }

    fn shape(&self, ty: Type) -> Shape {
        let types = &self.program.types;
        let pointee = types.pointee(ty).map(|to| Pointee {
            element: to.ty.element(),
            size: types.size(to.ty) as u32,
            align: types.align(to),
            space: to.space().of_object(),
        });
        let image = if let Type::Image(image) = ty { Some(image.kind) } else { None };
        Shape { element: ty.element(), width: result_count(ty) as u8, pointee, image }
    }
}
