//! Checks GNU attributes, and the attributes of kernels such as `reqd_work_group_size`.

use crate::extensions::Extension;
use crate::front::common::limits;
use crate::front::opencl_c::ast::{Attribute, ExpressionKind, Subject};
use crate::front::opencl_c::check::facts::Constness;
use crate::front::opencl_c::check::{Checked, Checker};
use crate::front::opencl_c::tree::Traits;
use crate::front::opencl_c::types::Type;
use crate::front::opencl_c::unknown;
use crate::source::Span;
use crate::target::Version;
use crate::warning::Warning;

/// The alignment that `aligned` gives without an argument, which is that of `long16`.
const LARGEST_ALIGNMENT: u32 = 128;

/// The attributes that clang knows, and that kernels use. Those that the checker does not name only advise an optimiser
/// or a linter, and are ignored.
const KNOWN: &str = "aligned _Alignas packed overloadable weak ext_vector_type vector_size reqd_work_group_size \
    work_group_size_hint vec_type_hint address_space mode alias cleanup transparent_union always_inline noinline \
    used const pure nothrow noreturn convergent noduplicate flatten hot cold deprecated may_alias nonnull \
    returns_nonnull warn_unused_result nodebug optnone artificial visibility section format malloc leaf annotate nosvm \
    opencl_unroll_hint fallthrough gnu_inline internal_linkage align_value assume_aligned noescape no_sanitize nomerge \
    minsize unused";

/// The attributes of vendors, each with the extension that shows a device to know it.
const OF_VENDORS: [(&str, Extension); 6] = [
    ("intel_reqd_sub_group_size", Extension::IntelRequiredSize),
    ("qcom_reqd_sub_group_size", Extension::QcomRequiredSize),
    ("qcom_wave_pair_mode", Extension::QcomRequiredSize),
    ("qcom_max_concurrent_subgroups", Extension::QcomConstantLoad),
    ("max_constant_size", Extension::QcomConstantLoad),
    ("sub_group_uniform", Extension::QcomUniformLoad),
];

/// What the attributes of a declaration ask for.
#[derive(Default)]
pub struct Attributes {
    pub align: Option<u32>,
    pub is_packed: bool,
    pub may_alias: bool,
    pub is_overloadable: bool,
    pub is_gnu_inline: bool,
    /// What they say about a function. A variable can be weak too.
    pub traits: Traits,
    pub vector: Option<VectorShape>,
    pub required_group_size: Option<[usize; 3]>,
    pub sub_group_size: Option<usize>,
    /// The attributes that only a kernel may have, spelt as `CL_KERNEL_ATTRIBUTES` reports them.
    pub of_kernel: Vec<String>,
}

/// The size of a vector type, as `ext_vector_type` or `vector_size` gives it.
#[derive(Clone, Copy)]
pub enum VectorShape {
    Components(u64),
    Bytes(u64),
}

impl<'a> Checker<'a> {
    pub fn attributes(&mut self, lists: &[&'a [Attribute]]) -> Attributes {
        let mut attributes = Attributes::default();
        for attribute in lists.iter().copied().flatten() {
            _ = self.attribute(attribute, &mut attributes);
        }
        attributes
    }

    /// The name of an attribute, without the underscores of a spelling such as `__packed__`.
    pub fn attribute_name(&self, attribute: &Attribute) -> &'a str {
        let name = self.text(attribute.name);
        name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).unwrap_or(name)
    }

    /// Says whether the device's compiler knows an attribute, and warns if it does not.
    pub fn is_known_attribute(&mut self, attribute: &Attribute) -> bool {
        let name = self.attribute_name(attribute);
        let remark = match OF_VENDORS.iter().find(|row| row.0 == name) {
            Some(&(_, extension)) if self.dialect.has_extension(extension) => return true,
            Some((_, extension)) => format!("; it needs {}, which the device lacks", extension.name()),
            None if KNOWN.split(' ').any(|known| known == name) => return true,
            None => unknown::suggestion(name, KNOWN.split(' ')),
        };
        self.warn(
            Warning::UnknownAttributes,
            attribute.name.span,
            format!("unknown attribute '{name}' ignored{remark}"),
        );
        false
    }

    /// The size that Qualcomm's `max_constant_size` gives a parameter, if it is among these attributes.
    pub fn constant_size(&mut self, lists: [&[Attribute]; 2]) -> Option<u64> {
        let found = lists.into_iter().flatten().find(|found| self.attribute_name(found) == "max_constant_size")?;
        self.dialect.has_extension(Extension::QcomConstantLoad).then(|| self.counts(found).ok())?.map(|[size]| size)
    }

    /// Checks the attributes of a variable or a typedef, to which those of functions and members do not apply.
    pub fn require_object_attributes(&mut self, attributes: &Attributes, span: Span) -> Checked<()> {
        if attributes.is_overloadable || !attributes.of_kernel.is_empty() {
            let name = attributes.of_kernel.first().map_or("overloadable", String::as_str);
            return self.fail(span, format!("'{name}' attribute only applies to functions"));
        }
        if attributes.is_packed {
            self.warn(
                Warning::IgnoredAttributes,
                span,
                "'packed' attribute ignored: place it beside the struct's braces",
            );
        } else if attributes.traits.always_inlines || attributes.traits.never_inlines {
            self.warn(Warning::IgnoredAttributes, span, "an attribute about inlining only applies to functions");
        }
        Ok(())
    }

    fn attribute(&mut self, attribute: &'a Attribute, into: &mut Attributes) -> Checked<()> {
        let (name, span) = (self.attribute_name(attribute), attribute.name.span);
        match name {
            "packed" | "overloadable" | "weak" | "always_inline" | "noinline" | "const" | "pure" | "noreturn"
            | "unused"
                if !attribute.arguments.is_empty() =>
            {
                return self.fail(span, format!("'{name}' attribute takes no arguments"));
            }
            "may_alias" => into.may_alias = true,
            "aligned" | "_Alignas" => into.align = into.align.max(Some(self.alignment(attribute)?)),
            "packed" => into.is_packed = true,
            "overloadable" => into.is_overloadable = true,
            "weak" => into.traits.is_weak = true,
            "gnu_inline" => into.is_gnu_inline = true,
            "always_inline" => into.traits.always_inlines = true,
            "noinline" => into.traits.never_inlines = true,
            "optnone" => (into.traits.never_inlines, into.traits.is_unoptimised) = (true, true),
            "noreturn" => into.traits.is_noreturn = true,
            "const" | "pure" => into.traits.only_computes = true,
            "warn_unused_result" => into.traits.must_be_used = true,
            "deprecated" => into.traits.is_deprecated = true,
            "opencl_unroll_hint" | "fallthrough" => {
                return self.fail(span, format!("'{name}' attribute cannot be applied to a declaration"));
            }
            "nosvm" if self.dialect.version < Version::V2_0 => {
                return self.fail(span, "attribute 'nosvm' is supported in the OpenCL version 2.0 onwards");
            }
            "nosvm" => self.warn(Warning::IgnoredAttributes, span, "'nosvm' attribute is deprecated and ignored"),
            "ext_vector_type" => into.vector = Some(VectorShape::Components(self.counts::<1>(attribute)?[0])),
            "vector_size" => into.vector = Some(VectorShape::Bytes(self.counts::<1>(attribute)?[0])),
            "reqd_work_group_size" | "work_group_size_hint" => {
                let [x, y, z] = self.counts(attribute)?;
                into.of_kernel.push(format!("{name}({x},{y},{z})"));
                if name == "reqd_work_group_size" {
                    into.required_group_size = Some([x, y, z].map(|size| size as usize));
                }
            }
            "intel_reqd_sub_group_size" if self.dialect.has_extension(Extension::IntelRequiredSize) => {
                let [size] = self.counts(attribute)?.map(|size| size as usize);
                let sizes = &self.dialect.target.sub_group_sizes;
                if !sizes.contains(&size) {
                    return self.fail(span, format!("the device has no sub-groups of {size}: its sizes are {sizes:?}"));
                }
                into.of_kernel.push(format!("{name}({size})"));
                into.sub_group_size = Some(size);
            }
            "qcom_reqd_sub_group_size" if self.dialect.has_extension(Extension::QcomRequiredSize) => {
                let (width, size) = match self.text_argument(attribute) {
                    Some(width @ "\"half\"") => (width, 64),
                    Some(width @ "\"full\"") => (width, 128),
                    _ => return self.fail(span, format!("'{name}' attribute requires \"half\" or \"full\"")),
                };
                into.of_kernel.push(format!("{name}({width})"));
                into.sub_group_size = Some(size);
            }
            "vec_type_hint" => {
                let ty = self.hinted_type(attribute)?;
                into.of_kernel.push(format!("{name}({})", self.program.types.describe(ty)));
            }
            "address_space" | "mode" | "alias" | "cleanup" | "transparent_union" => {
                return self.fail(attribute.name.span, format!("the '{name}' attribute is not supported"));
            }
            _ => _ = self.is_known_attribute(attribute),
        }
        Ok(())
    }

    /// The arguments of an attribute that takes exactly `N` positive integer constants.
    fn counts<const N: usize>(&mut self, attribute: &Attribute) -> Checked<[u64; N]> {
        let (name, span) = (self.text(attribute.name), attribute.name.span);
        if attribute.arguments.len() != N {
            return self.fail(
                span,
                format!("'{name}' attribute requires exactly {N} argument{}", if N == 1 { "" } else { "s" }),
            );
        }
        let mut counts = [0; N];
        for (count, argument) in counts.iter_mut().zip(&attribute.arguments) {
            let value = if let Subject::Expression(value) = *argument {
                self.integer_constant(value, Constness::Integer)?
            } else {
                0
            };
            if !(1..=u32::MAX.into()).contains(&value) {
                return self.fail(span, format!("'{name}' attribute requires an integer constant greater than 0"));
            }
            *count = value as u64;
        }
        Ok(counts)
    }

    /// The argument of an attribute that takes one string literal, with its quotes.
    fn text_argument(&self, attribute: &Attribute) -> Option<&'a str> {
        let [Subject::Expression(argument)] = attribute.arguments[..] else { return None };
        let ExpressionKind::String(parts) = self.form(argument) else { return None };
        if let [text] = parts[..] { Some(self.names.text(text)) } else { None }
    }

    fn alignment(&mut self, attribute: &Attribute) -> Checked<u32> {
        match attribute.arguments[..] {
            [] => Ok(LARGEST_ALIGNMENT),
            [Subject::Type(ty)] => self.type_name(ty).map(|ty| self.program.types.align(ty)),
            _ => match self.counts(attribute)? {
                [align] if !align.is_power_of_two() => {
                    self.fail(attribute.name.span, "requested alignment is not a power of 2")
                }
                [align] if align > limits::ALIGNMENT => self.fail(
                    attribute.name.span,
                    format!("requested alignment must be {} bytes or smaller", limits::ALIGNMENT),
                ),
                [align] => Ok(align as u32),
            },
        }
    }

    fn hinted_type(&mut self, attribute: &Attribute) -> Checked<Type> {
        if let [Subject::Type(ty)] = attribute.arguments[..]
            && let ty @ (Type::Scalar(_) | Type::Wide(_) | Type::Vector(..)) = self.type_name(ty)?.ty
        {
            return Ok(ty);
        }
        self.fail(attribute.name.span, "'vec_type_hint' attribute requires a vector or a scalar type")
    }
}
