//! Writes the OpenCL C that holds a device to the layouts of the Rust types.
//!
//! A type may differ on the device that builds the source: it may hold a `size_t`, or depend on a conditional. The
//! build must then fail, or the kernel would misread its data. OpenCL C 1.2 has neither `_Static_assert` nor
//! `offsetof`, so each check is an array whose length is negative unless a type or a member has the expected size.

use std::collections::HashSet;

use clrig_compiler::interface::Type;

use crate::devices::Differences;
use crate::types::{Types, element};

/// Gives a check for each named type that a kernel's arguments have or hold.
pub fn write(types: &Types, differences: &Differences) -> String {
    let interface = types.interface;
    let parameters = || interface.kernels.iter().flat_map(|kernel| &kernel.parameters);
    let mut records = types.records_within(parameters().filter_map(|parameter| element(&parameter.kind)));
    let spelt: HashSet<_> = parameters().map(|parameter| parameter.type_name.trim_end_matches('*')).collect();
    let mut sizes = Vec::new();
    for name in interface.names.iter().filter(|name| !differences.types.contains(&name.spelling)) {
        let (spelling, whole) = (&name.spelling, (&name.name, name.spelling.clone(), &name.ty));
        match name.ty {
            Type::Record(index) if records.remove(&index) => {
                let members = types.members(index).into_iter().filter_map(|(member, _)| {
                    Some((&name.name, format!("(({spelling} *)0)->{}", member.name.as_ref()?), &member.ty))
                });
                sizes.extend(members.chain([whole]));
            }
            Type::Record(_) => {}
            _ => sizes.extend(spelt.contains(spelling.as_str()).then_some(whole)),
        }
    }
    // A flexible array has no size to ask for.
    let checks = sizes.iter().filter(|(.., ty)| interface.size(ty) > 0).enumerate().map(|(number, (name, of, ty))| {
        let size = interface.size(ty);
        format!("typedef char {name}_is_not_laid_out_as_in_rust_{number}[sizeof({of}) == {size} ? 1 : -1];\n")
    });
    checks.collect()
}
