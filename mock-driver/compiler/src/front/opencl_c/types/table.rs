//! Makes, measures, compares and spells the pointer, array, struct and union types of a program.

use super::{Array, Enumeration, Layout, Pointer, Qualified, Qualifiers, Record, Space, Type};
use crate::front::common::arena::{Arena, Id};
use crate::ir::{ImageAccess, Scalar};
use rustc_hash::FxHashMap;

/// Every derived type of a program.
#[derive(Default)]
pub struct Types {
    pub pointers: Arena<Pointer>,
    pub arrays: Arena<Array>,
    pub records: Arena<Record>,
    pub enumerations: Arena<Enumeration>,
    pointer_ids: FxHashMap<Qualified, Id<Pointer>>,
    array_ids: FxHashMap<(Type, Option<u64>), Id<Array>>,
}

impl Types {
    pub fn pointer_to(&mut self, pointee: Qualified) -> Type {
        let depth = self.depth(pointee.ty) + 1;
        Type::Pointer(*self.pointer_ids.entry(pointee).or_insert_with(|| self.pointers.add(Pointer { pointee, depth })))
    }

    /// The type of an array. The element type must be complete.
    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Type {
        let layout =
            Layout { size: self.size(element).saturating_mul(length.unwrap_or(0)), align: self.align(element.into()) };
        let array = Array { element, length, layout, depth: self.depth(element) + 1 };
        Type::Array(*self.array_ids.entry((element, length)).or_insert_with(|| self.arrays.add(array)))
    }

    pub fn pointee(&self, ty: Type) -> Option<Qualified> {
        if let Type::Pointer(id) = ty { Some(self.pointers[id].pointee) } else { None }
    }

    /// The element type and the length of an array, or `None` for any other type.
    pub fn array(&self, ty: Type) -> Option<(Type, Option<u64>)> {
        if let Type::Array(id) = ty { Some((self.arrays[id].element, self.arrays[id].length)) } else { None }
    }

    /// The type and the offset of an element or a member of an aggregate.
    pub fn child(&self, aggregate: Type, index: u64) -> (Type, u64) {
        if let Type::Record(id) = aggregate {
            let member = self.records[id].members[index as usize];
            return (member.ty.ty, member.offset);
        }
        let element = self.array(aggregate).map_or(Type::Void, |array| array.0);
        // The offset is capped so that sums of offsets cannot overflow. A designator may give a huge index to an array
        // that has no length yet, and the array is only refused later.
        (element, index.saturating_mul(self.size(element)).min(1 << 62))
    }

    /// The type itself, or the innermost element type of an array.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Some((element, _)) = self.array(ty) {
            ty = element;
        }
        ty
    }

    /// How many pointers and arrays are nested in a type. The members of a struct do not count, since a pointer among
    /// them may lead back to the struct.
    pub fn depth(&self, ty: Type) -> u32 {
        match ty {
            Type::Pointer(id) => self.pointers[id].depth,
            Type::Array(id) => self.arrays[id].depth,
            _ => 0,
        }
    }

    /// The size and the alignment of a type, or `None` if it is incomplete.
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        match ty {
            Type::Void => None,
            Type::Array(id) => self.arrays[id].length.map(|_| self.arrays[id].layout),
            Type::Record(id) => self.records[id].layout,
            _ => {
                let size = ty.element().size() as u32 * u32::from(ty.width().next_power_of_two());
                Some(Layout { size: size.into(), align: size })
            }
        }
    }

    /// The size of a type in bytes, or 0 if it is incomplete.
    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).map_or(0, |layout| layout.size)
    }

    pub fn align(&self, ty: Qualified) -> u32 {
        ty.qualifiers.align.unwrap_or_else(|| self.layout(self.innermost(ty.ty)).map_or(1, |layout| layout.align))
    }

    /// Whether two types are the same, apart from unknown lengths of arrays, `restrict` and alignment.
    pub fn compatible(&self, mut one: Type, mut other: Type) -> bool {
        while one != other {
            (one, other) = match (one, other) {
                (Type::Array(a), Type::Array(b)) => {
                    let (a, b) = (&self.arrays[a], &self.arrays[b]);
                    if a.length.zip(b.length).is_some_and(|(a, b)| a != b) {
                        return false;
                    }
                    (a.element, b.element)
                }
                (Type::Pointer(a), Type::Pointer(b)) => {
                    let (a, b) = (self.pointers[a].pointee, self.pointers[b].pointee);
                    let key = |ty: Qualified| (ty.space(), ty.qualifiers.is_const, ty.qualifiers.is_volatile);
                    if key(a) != key(b) {
                        return false;
                    }
                    (a.ty, b.ty)
                }
                _ => return false,
            };
        }
        true
    }

    /// The type as C spells it.
    pub fn describe(&self, ty: impl Into<Qualified>) -> String {
        let (mut ty, mut declarator): (Qualified, _) = (ty.into(), String::new());
        loop {
            let Qualifiers { is_const, is_volatile, is_restrict, space, .. } = ty.qualifiers;
            let flags = [(is_const, "const"), (is_volatile, "volatile"), (is_restrict, "restrict")];
            let words = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).chain(space.map(Space::name));
            let words: String = words.flat_map(|word| [word, " "]).collect();
            if let Some(pointee) = self.pointee(ty.ty) {
                (declarator, ty) = (format!("*{words}{declarator}"), pointee);
            } else if let Some((element, length)) = self.array(ty.ty) {
                if declarator.starts_with('*') {
                    declarator = format!("({})", declarator.trim_end());
                }
                declarator += &length.map_or("[]".into(), |length| format!("[{length}]"));
                ty.ty = element;
            } else {
                let gap = if declarator.starts_with(['*', '(']) { " " } else { "" };
                return format!("{words}{}{gap}{}", self.base_name(ty.ty), declarator.trim_end());
            }
        }
    }

    fn base_name(&self, ty: Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Wide(Scalar::I64) => "long long".into(),
            Type::Wide(Scalar::U64) => "unsigned long long".into(),
            Type::Wide(_) => "long double".into(),
            Type::Vector(element, width) => format!("{}{width}", element.name()),
            Type::Atomic(element) => format!("atomic_{}", element.name()),
            Type::Record(id) => match &self.records[id] {
                Record { name, .. } if !name.is_empty() => name.clone(),
                Record { is_union, .. } => format!("{} (unnamed)", if *is_union { "union" } else { "struct" }),
            },
            Type::Image(image) => match image.access {
                ImageAccess::ReadOnly => format!("__read_only {}", image.name()),
                ImageAccess::WriteOnly => format!("__write_only {}", image.name()),
                ImageAccess::ReadWrite => format!("__read_write {}", image.name()),
            },
            Type::Sampler => "sampler_t".into(),
            Type::Event => "event_t".into(),
            Type::Scalar(_) | Type::Pointer(_) | Type::Array(_) => ty.element().name().into(),
        }
    }
}
