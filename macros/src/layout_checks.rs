//! Writes the OpenCL C that holds a device to the layouts of the Rust types.
//!
//! A type may differ on the device that builds the source: it may hold a `size_t`, or depend on a conditional. The
//! build must then fail, or the kernel would misread its data. OpenCL C 1.2 has no `_Static_assert`, so each check is
//! an array whose length is negative unless a size or an offset is the expected one.

use std::collections::{BTreeSet, HashSet};

use clrig_compiler::interface::Type;

use crate::devices::Differences;
use crate::types::{Types, element};

/// Gives the checks for each named type that a kernel's arguments have or hold. `macros` are the source's own.
pub fn write(types: &Types, differences: &Differences, macros: &BTreeSet<String>) -> String {
    let interface = types.interface;
    let parameters = || interface.kernels.iter().flat_map(|kernel| &kernel.parameters);
    let mut records = types.records_within(parameters().filter_map(|parameter| element(&parameter.kind)));
    let spelt: HashSet<_> = parameters().map(|parameter| parameter.type_name.trim_end_matches('*')).collect();

    let (mut sizes, mut offsets, mut used) = (Vec::new(), Vec::new(), BTreeSet::new());
    for name in interface.names.iter().filter(|name| !differences.types.contains(&name.spelling)) {
        let (title, spelling) = (&name.name, &name.spelling);
        let members = match name.ty {
            Type::Record(index) if records.remove(&index) => types.members(index),
            Type::Record(_) => continue,
            _ if spelt.contains(spelling.as_str()) => Vec::new(),
            _ => continue,
        };
        used.insert(title);
        sizes.push((title, format!("sizeof({spelling})"), interface.size(&name.ty)));
        for (member, offset) in members {
            let Some(field) = &member.name else { continue };
            used.insert(field);
            sizes.push((title, format!("sizeof((({spelling} *)0)->{field})"), interface.size(&member.ty)));
            offsets.push((title, format!("__builtin_offsetof({spelling}, {field})"), offset));
        }
    }
    // A flexible array has no size to ask for.
    sizes.retain(|&(.., size)| size > 0);

    let mut lines = sizes.iter().chain(&offsets).enumerate().map(|(number, (title, measure, expected))| {
        format!("typedef char {title}_is_not_laid_out_as_in_rust_{number}[{measure} == {expected} ? 1 : -1];\n")
    });
    let (sizes, offsets): (String, String) = (lines.by_ref().take(sizes.len()).collect(), lines.collect());
    let hidden: String =
        used.iter().filter(|&&name| macros.contains(name)).map(|it| format!("#undef {it}\n")).collect();
    // OpenCL C has no `offsetof`, but the compilers that have `__has_attribute` have this form of it.
    format!("{hidden}{sizes}#ifdef __has_attribute\n{offsets}#endif\n")
}
