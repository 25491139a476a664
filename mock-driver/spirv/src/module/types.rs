//! The types of a module, with the sizes and the offsets that OpenCL gives them.

use clrig_compiler::builtin::{Pointee, Shape};
use clrig_compiler::ir::{AddressSpace, ImageAccess, ImageKind, Scalar};
use clrig_compiler::limits::{OBJECT_SIZE, TYPE_DEPTH};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Dim, Op, StorageClass};

use super::Module;
use crate::parse::Operands;
use crate::{Id, Result};

/// The register that holds a Boolean, as 1 or 0. It is what a comparison gives.
pub const BOOL: Scalar = Scalar::I32;
pub const POINTER: Scalar = Scalar::U64;

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    /// `void`, a function or an opaque struct.
    Sizeless,
    Bool,
    /// An integer is unsigned here. Each instruction says how it reads the bits.
    Number(Scalar),
    Vector(Id, u64),
    Array(Id, u64),
    /// Each member's type, its offset, and how many scalars come before it.
    Struct(Vec<(Id, u64, u64)>),
    Pointer(StorageClass, Id),
    Image(ImageKind, ImageAccess),
    Sampler,
    /// An image of this kind, and a sampler.
    SampledImage(ImageKind),
    Event,
}

pub struct Type {
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
    /// How many scalars a value has. A value is held as one operand for each of them, in the order of their offsets.
    pub count: u64,
    /// The register that holds the value or each of its components, unless it is an aggregate.
    pub element: Option<Scalar>,
    pub depth: u32,
}

/// Gives the address space that a pointer of this class leads into. A generic pointer may lead into any.
pub fn space(class: StorageClass) -> Option<AddressSpace> {
    match class {
        StorageClass::CrossWorkgroup => Some(AddressSpace::Global),
        StorageClass::UniformConstant => Some(AddressSpace::Constant),
        StorageClass::Workgroup => Some(AddressSpace::Local),
        StorageClass::Function => Some(AddressSpace::Private),
        _ => None,
    }
}

impl Module<'_> {
    pub fn declare_type(&mut self, instruction: &Instruction) -> Result {
        let plain = |kind, element: Scalar| {
            let size = element.size() as u64;
            Type { kind, size, align: size as u32, count: 1, element: Some(element), depth: 0 }
        };
        let number = |element| plain(Kind::Number(element), element);
        let ty = match (instruction.op(), &instruction.operands[..]) {
            (Op::TypeVoid | Op::TypeFunction | Op::TypeOpaque, _) => {
                Type { kind: Kind::Sizeless, size: 0, align: 1, count: 0, element: None, depth: 0 }
            }
            (Op::TypeBool, _) => plain(Kind::Bool, BOOL),
            (Op::TypeInt, &[Operand::LiteralBit32(bits @ (8 | 16 | 32 | 64)), _]) => {
                number(Scalar::integer_of_size(bits as usize / 8, false))
            }
            (Op::TypeFloat, &[Operand::LiteralBit32(bits @ (16 | 32 | 64))]) => {
                number([Scalar::F16, Scalar::F32, Scalar::F64][bits as usize / 32])
            }
            (Op::TypeVector, &[Operand::IdRef(of), Operand::LiteralBit32(width @ (2 | 3 | 4 | 8 | 16))]) => {
                let &Type { kind: Kind::Bool | Kind::Number(_), size, element, .. } = self.ty(of)? else {
                    fail!("a vector's components must be numbers or Booleans");
                };
                let (size, count) = (size * u64::from(width.next_power_of_two()), width.into());
                Type { kind: Kind::Vector(of, count), size, align: size as u32, count, element, depth: 1 }
            }
            (Op::TypeArray, &[Operand::IdRef(of), Operand::IdRef(length)]) => {
                let (&Type { size, align, count, depth, .. }, length) = (self.ty(of)?, self.integer(length)?);
                let (size, count) = (size.saturating_mul(length), count.saturating_mul(length));
                Type { kind: Kind::Array(of, length), size, align, count, element: None, depth: depth + 1 }
            }
            (Op::TypeStruct, _) => self.struct_type(instruction)?,
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(to)]) => {
                plain(Kind::Pointer(class, to), POINTER)
            }
            // The pointer's own declaration follows, and says what it points to.
            (Op::TypeForwardPointer, &[Operand::IdRef(id), Operand::StorageClass(class)]) => {
                self.types.entry(id).or_insert(plain(Kind::Pointer(class, 0), POINTER));
                return Ok(());
            }
            (Op::TypeImage, _) => plain(image(instruction)?, Scalar::U64),
            (Op::TypeSampler, _) => plain(Kind::Sampler, Scalar::U32),
            (Op::TypeSampledImage, _) => {
                let Kind::Image(kind, _) = self.ty(instruction.id(0)?)?.kind else { fail!("it needs an image type") };
                Type { kind: Kind::SampledImage(kind), size: 16, align: 8, count: 2, element: None, depth: 0 }
            }
            (Op::TypeEvent, _) => plain(Kind::Event, Scalar::U64),
            _ => fail!("the simulator lacks this type"),
        };
        ensure!(ty.size <= OBJECT_SIZE, "the type is larger than the limit of {OBJECT_SIZE} bytes");
        ensure!(ty.depth <= TYPE_DEPTH, "types are nested more deeply than the limit of {TYPE_DEPTH}");
        let is_pointer = matches!(ty.kind, Kind::Pointer(..));
        let replaced = self.types.insert(instruction.result(), ty);
        ensure!(replaced.is_none() || is_pointer, "OpTypeForwardPointer has declared this type as a pointer");
        Ok(())
    }

    fn struct_type(&self, instruction: &Instruction) -> Result<Type> {
        let is_packed = self.notes.has(instruction.result(), Decoration::CPacked);
        let (mut members, mut size, mut align, mut count, mut depth) = (Vec::new(), 0u64, 1, 0, 0);
        for id in instruction.ids(0) {
            let member = self.ty(id)?;
            let needed = if is_packed { 1 } else { member.align };
            let offset = size.next_multiple_of(needed.into());
            members.push((id, offset, count));
            (size, align) = (offset + member.size, align.max(needed));
            (count, depth) = (count + member.count, depth.max(member.depth + 1));
        }
        let size = size.next_multiple_of(align.into());
        Ok(Type { kind: Kind::Struct(members), size, align, count, element: None, depth })
    }

    pub fn ty(&self, id: Id) -> Result<&Type> {
        self.types.get(&id).ok_or_else(|| format!("%{id} is not a type that has been declared"))
    }

    /// Gives the storage class of a pointer type, and the type that it points to.
    pub fn pointer(&self, id: Id) -> Result<(StorageClass, Id)> {
        if let Kind::Pointer(class, to) = self.ty(id)?.kind {
            Ok((class, to))
        } else {
            fail!("%{id} is not a pointer type")
        }
    }

    /// Gives the type of a member, an element or a component, its offset, and how many scalars come before it.
    pub fn part(&self, of: Id, index: u64) -> Result<(Id, u64, u64)> {
        let found = match self.ty(of)?.kind {
            Kind::Vector(part, length) | Kind::Array(part, length) if index < length => {
                let ty = self.ty(part)?;
                Some((part, index * ty.size, index * ty.count))
            }
            Kind::Struct(ref members) => members.get(index as usize).copied(),
            _ => None,
        };
        found.ok_or_else(|| format!("the type %{of} has no part {index}"))
    }

    /// Lists the scalars and the vectors that a value consists of, each as its offset, its register and its width.
    pub fn runs(&self, id: Id) -> Result<Vec<(u64, Scalar, usize)>> {
        let (mut runs, mut pending) = (Vec::new(), vec![(id, 0)]);
        while let Some((id, offset)) = pending.pop() {
            let ty = self.ty(id)?;
            let parts = match (&ty.kind, ty.element) {
                _ if ty.count == 0 => 0,
                (Kind::Array(_, length), _) => *length,
                (Kind::Struct(members), _) => members.len() as u64,
                (_, Some(element)) => {
                    runs.push((offset, element, ty.count as usize));
                    0
                }
                (_, None) => {
                    runs.extend([(offset, Scalar::U64, 1), (offset + 8, Scalar::U32, 1)]);
                    0
                }
            };
            self.spend(if parts == 0 { ty.count } else { parts })?;
            for index in (0..parts).rev() {
                let (part, at, _) = self.part(id, index)?;
                pending.push((part, offset + at));
            }
        }
        Ok(runs)
    }

    /// Lists the registers that hold a value.
    pub fn registers(&self, id: Id) -> Result<Vec<Scalar>> {
        Ok(self.runs(id)?.into_iter().flat_map(|(_, element, width)| std::iter::repeat_n(element, width)).collect())
    }

    /// Describes a type that is no aggregate, taking its integers as signed or as unsigned.
    pub fn shape(&self, id: Id, signed: bool) -> Result<Shape> {
        let ty = self.ty(id)?;
        let with_sign = |element: Scalar| if element.is_float() { element } else { element.integer_like(signed) };
        let mut shape =
            Shape { element: ty.element.map_or(POINTER, with_sign), width: ty.count as u8, pointee: None, image: None };
        match ty.kind {
            Kind::Array(..) | Kind::Struct(_) | Kind::SampledImage(_) => {
                fail!("%{id} must be a scalar or a vector type")
            }
            Kind::Image(kind, _) => shape.image = Some(kind),
            Kind::Pointer(class, to) => {
                let &Type { size, align, element, .. } = self.ty(to)?;
                let (element, space) = (element.map_or(Scalar::U8, with_sign), space(class));
                let space = space.unwrap_or(AddressSpace::Private);
                shape.pointee = Some(Pointee { element, size: size as u32, align, space });
            }
            _ => {}
        }
        Ok(shape)
    }
}

fn image(instruction: &Instruction) -> Result<Kind> {
    let is_array = instruction.number(3)? != 0;
    let kind = match (Dim::from_u32(instruction.number(1)? as u32), is_array, instruction.number(4)?) {
        (Some(Dim::Dim1D), false, 0) => ImageKind::Image1d,
        (Some(Dim::Dim1D), true, 0) => ImageKind::Image1dArray,
        (Some(Dim::DimBuffer), false, 0) => ImageKind::Image1dBuffer,
        (Some(Dim::Dim2D), false, 0) => ImageKind::Image2d,
        (Some(Dim::Dim2D), true, 0) => ImageKind::Image2dArray,
        (Some(Dim::Dim3D), false, 0) => ImageKind::Image3d,
        _ => fail!("the simulator lacks this kind of image"),
    };
    let access = instruction.number(7).map_err(|_| "an image type must have an access qualifier")?;
    Ok(Kind::Image(kind, [ImageAccess::ReadOnly, ImageAccess::WriteOnly, ImageAccess::ReadWrite][access as usize]))
}
