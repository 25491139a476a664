//! A kernel's parameters, and whether an argument suits its parameter.

use super::element::ElementType;
use crate::safe::argument::{ArgKind, RustType};
use crate::safe::base::{AccessQualifier, AddressSpace, MemType, TypeQualifiers};

const IMAGE_TYPES: [(&str, MemType); 8] = [
    ("image1d_t", MemType::IMAGE1D),
    ("image1d_buffer_t", MemType::IMAGE1D_BUFFER),
    ("image1d_array_t", MemType::IMAGE1D_ARRAY),
    ("image2d_t", MemType::IMAGE2D),
    ("image2d_depth_t", MemType::IMAGE2D),
    ("image2d_array_t", MemType::IMAGE2D_ARRAY),
    ("image2d_array_depth_t", MemType::IMAGE2D_ARRAY),
    ("image3d_t", MemType::IMAGE3D),
];

/// A parameter of a kernel, as the driver describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Param {
    /// The parameter's name.
    pub name: String,
    /// The parameter's type as it was declared, without qualifiers, such as `float4*`.
    pub type_name: String,
    /// The address space that the parameter points into, or `PRIVATE` if it is passed by value.
    pub address_space: AddressSpace,
    /// What the kernel may do with an image.
    pub access: AccessQualifier,
    /// The qualifiers of a pointer and of what it points to.
    pub qualifiers: TypeQualifiers,
}

/// What a parameter accepts. It is worked out once for each kernel, so that a launch parses no type names.
#[derive(Clone, Copy)]
pub(crate) struct ExpectedArg {
    kind: ParamKind,
    pub may_write: bool,
}

#[derive(Clone, Copy)]
enum ParamKind {
    Plain(ElementType),
    Global(ElementType),
    Local(ElementType),
    /// An image of this type. It is `None` if the type is hidden behind a typedef.
    Image(Option<MemType>),
    Sampler,
}

impl Param {
    pub(crate) fn expected(&self) -> ExpectedArg {
        let name = self.type_name.trim();
        let image = IMAGE_TYPES.iter().find(|(known, _)| *known == name).map(|(_, mem_type)| *mem_type);
        let pointee = name.strip_suffix('*').map_or(ElementType::Unknown, ElementType::named);
        let kind = match self.address_space {
            _ if name == "sampler_t" => ParamKind::Sampler,
            _ if image.is_some() => ParamKind::Image(image),
            AddressSpace::PRIVATE => ParamKind::Plain(ElementType::named(name)),
            AddressSpace::LOCAL => ParamKind::Local(pointee),
            _ if self.access != AccessQualifier::NONE && !name.ends_with('*') => ParamKind::Image(None),
            _ => ParamKind::Global(pointee),
        };
        let read_only = match kind {
            ParamKind::Image(_) => self.access == AccessQualifier::READ_ONLY,
            _ => self.address_space == AddressSpace::CONSTANT || self.qualifiers.contains(TypeQualifiers::CONST),
        };
        ExpectedArg { kind, may_write: !read_only }
    }

    /// Says in words why `argument` does not suit this parameter.
    pub(crate) fn mismatch(&self, expected: ExpectedArg, argument: &ArgKind) -> String {
        let space = match (expected.kind, self.address_space) {
            (ParamKind::Global(_), AddressSpace::CONSTANT) => "constant ",
            (ParamKind::Global(_), _) => "global ",
            (ParamKind::Local(_), _) => "local ",
            _ => "",
        };
        let meaning = match expected.element() {
            ElementType::Alias(builtin) => format!(" (of `{builtin}`)"),
            ElementType::Struct(size) => format!(" (of {size} bytes)"),
            ElementType::Builtin(_) | ElementType::Unknown => String::new(),
        };
        let shown = |rust: &RustType| match rust.builtin {
            Some(_) => format!("`{}`", rust.name),
            None => format!("`{}` (of {} bytes)", rust.name, rust.size),
        };
        let given = match argument {
            ArgKind::Plain(_, rust) => format!("a value of type {}", shown(rust)),
            ArgKind::Global(_, rust) | ArgKind::Null(Some(rust)) => format!("global memory of {}", shown(rust)),
            ArgKind::Local(_, rust) => format!("local memory of {}", shown(rust)),
            ArgKind::Image(_, mem_type) => format!("an image of type {mem_type:?}"),
            ArgKind::Sampler(_) => "a sampler".to_owned(),
            ArgKind::Null(None) => "a null pointer".to_owned(),
        };
        format!("expected `{space}{}`{meaning}, but got {given}", self.type_name)
    }
}

impl ExpectedArg {
    pub fn element(mut self) -> ElementType {
        self.element_mut().map_or(ElementType::Unknown, |element| *element)
    }

    pub fn element_mut(&mut self) -> Option<&mut ElementType> {
        match &mut self.kind {
            ParamKind::Plain(element) | ParamKind::Global(element) | ParamKind::Local(element) => Some(element),
            ParamKind::Image(_) | ParamKind::Sampler => None,
        }
    }

    #[inline]
    pub fn accepts(self, argument: &ArgKind) -> bool {
        match (self.kind, argument) {
            (ParamKind::Plain(wanted), ArgKind::Plain(_, rust)) => wanted.is_passed_as(rust),
            (ParamKind::Global(wanted), ArgKind::Global(_, rust) | ArgKind::Null(Some(rust)))
            | (ParamKind::Local(wanted), ArgKind::Local(_, rust)) => wanted.is_stored_as(rust),
            (ParamKind::Image(wanted), ArgKind::Image(_, given)) => wanted.is_none_or(|wanted| wanted == *given),
            (ParamKind::Global(_), ArgKind::Null(None))
            | (ParamKind::Sampler | ParamKind::Plain(ElementType::Unknown), ArgKind::Sampler(_)) => true,
            _ => false,
        }
    }
}
