//! The members, the elements and the components of a value, and what a pointer leads to.

use clrig_compiler::ir::Scalar;

use super::scope::Scope;
use super::types::{Shape, Type};
use super::value::{Content, Value};

/// Returns the components that a name such as `xy`, `s0f` or `hi` picks from a vector.
fn swizzle(name: &str, width: usize) -> Option<Vec<usize>> {
    let half = width.next_power_of_two() / 2;
    let among = |letters: &str, name: &str| name.chars().map(|it| letters.find(it)).collect::<Option<Vec<_>>>();
    let picked = match name {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..half).map(|it| 2 * it).collect()),
        "odd" => return Some((0..half).map(|it| 2 * it + 1).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => among("0123456789abcdef", &digits.to_ascii_lowercase()),
            None => among("xyzw", name).or_else(|| among("rgba", name)),
        },
    };
    picked.filter(|picked| matches!(picked.len(), 1..=4 | 8 | 16) && picked.iter().all(|&it| it < width))
}

fn component(vector: &Value, scalar: Scalar, index: usize) -> Value {
    vector.part((index * scalar.size()) as u64, Type::Number(scalar, 1))
}

impl Scope<'_> {
    /// Lists the parts of a value with their names, from this position on: members, components or elements. The parts
    /// of a pointer are the elements from there to the end of its object.
    pub fn parts<'s>(&'s self, value: &'s Value, from: u64) -> Box<dyn Iterator<Item = (String, Value)> + 's> {
        if let Some((first, count)) = self.elements(value) {
            let size = first.ty.size(self.names);
            let element = move |index: u64| first.part(index.wrapping_mul(size), first.ty.clone());
            return Box::new((from..count).map(move |index| (format!("[{index}]"), element(index))));
        }
        match value.ty.shape(self.names) {
            Shape::Number(scalar, width @ 2..) => Box::new((from as usize..width.into()).map(move |index| {
                let name = if width <= 4 { "xyzw"[index..=index].into() } else { format!("s{index:x}") };
                (name, component(value, scalar, index))
            })),
            Shape::Record(members) => {
                let members = members.iter().skip(from as usize);
                Box::new(members.map(|(name, offset, ty)| (name.clone(), value.part(*offset, Type::Named(*ty)))))
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Returns the first element of an array, or what a pointer leads to, with the number of elements from there on.
    pub fn elements(&self, value: &Value) -> Option<(Value, u64)> {
        match value.ty.shape(self.names) {
            Shape::Array(element, length) => Some((value.part(0, element), length)),
            Shape::Pointer(_) => {
                let first = self.pointee(value).ok()?;
                let place = self.place(&first)?;
                let count = ((place.object.size - place.offset) as u64).checked_div(first.ty.size(self.names))?;
                Some((first, count))
            }
            _ => None,
        }
    }

    /// Reads the components of a scalar or of a vector.
    pub(super) fn components(&self, value: &Value) -> Result<(Scalar, Vec<Option<u64>>), String> {
        let Shape::Number(scalar, width) = value.ty.shape(self.names) else {
            return Err(format!("`{}` is not a number", self.type_name(value)));
        };
        let components = (0..width.into()).map(|index| self.bits(&component(value, scalar, index), scalar.size()));
        Ok((scalar, components.collect::<Result<_, _>>()?))
    }

    /// Returns the type that a pointer leads to, and its bits. An array stands for a pointer to its first element.
    pub(super) fn as_pointer(&self, value: &Value) -> Result<Option<(Type, Option<u64>)>, String> {
        Ok(match (value.ty.shape(self.names), &value.content) {
            (Shape::Pointer(pointee), _) => Some((pointee, self.bits(value, 8)?)),
            (Shape::Array(element, _), &Content::Memory(pointer)) => Some((element, Some(pointer))),
            _ => None,
        })
    }

    pub(super) fn pointee(&self, value: &Value) -> Result<Value, String> {
        let pointer = self.as_pointer(value)?;
        let (ty, bits) = pointer.ok_or_else(|| format!("`{}` is not a pointer", self.type_name(value)))?;
        if ty.size(self.names) == 0 {
            return Err(format!("`{}` has no size; cast the pointer to another type", ty.name(self.names)));
        }
        Ok(Value::at(ty, bits.ok_or("the pointer is uninitialised")?))
    }

    pub(super) fn element(&self, base: &Value, index: i128) -> Result<Value, String> {
        match base.ty.shape(self.names) {
            Shape::Number(scalar, width @ 2..) if (0..width.into()).contains(&index) => {
                Ok(component(base, scalar, index as usize))
            }
            Shape::Number(_, 2..) => Err(format!("`{}` has no component {index}", self.type_name(base))),
            Shape::Array(_, length @ 1..) if !(0..length.into()).contains(&index) => {
                Err(format!("out of bounds: `{}` has no element {index}", self.type_name(base)))
            }
            _ => {
                let first = self.pointee(base)?;
                // A greater offset would run into the bits that name the pointer's object.
                let offset = index.checked_mul(first.ty.size(self.names).into()).filter(|it| it.abs() < 1 << 42);
                let offset = offset.ok_or_else(|| format!("out of bounds: no object has an element {index}"))?;
                Ok(first.part(offset as u64, first.ty.clone()))
            }
        }
    }

    /// Returns a member of a struct or a union, or components of a vector. As in gdb, `.` also follows a pointer.
    pub(super) fn member(&self, base: &Value, name: &str) -> Result<Value, String> {
        let found = match base.ty.shape(self.names) {
            Shape::Pointer(pointee) if !matches!(pointee.shape(self.names), Shape::Pointer(_)) => {
                return self.member(&self.pointee(base)?, name);
            }
            Shape::Record(_) => self.parts(base, 0).find_map(|(known, member)| match &*known {
                "" => self.member(&member, name).ok(),
                known => (known == name).then_some(member),
            }),
            Shape::Number(scalar, width @ 2..) => match swizzle(name, width.into()).as_deref() {
                Some(&[index]) => Some(component(base, scalar, index)),
                Some(picked) => {
                    let (_, all) = self.components(base)?;
                    let picked = picked.iter().map(|&index| all.get(index).copied().flatten());
                    Some(Value::number(scalar, &Vec::from_iter(picked)))
                }
                None => None,
            },
            _ => None,
        };
        found.ok_or_else(|| format!("`{}` has no member `{name}`", self.type_name(base)))
    }
}
