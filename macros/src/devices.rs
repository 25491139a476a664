//! Learns which declarations differ between devices.
//!
//! The Rust items are made for a device that has all that the simulator implements, but the source's conditionals are
//! decided by the device that builds it. So the source is described again for each of a device's macros that it
//! mentions, with that macro turned off or on, and for each vendor whose extensions it mentions.

use std::collections::{BTreeSet, HashMap, HashSet};

use clrig_compiler::extensions::VENDOR_EXTENSIONS;
use clrig_compiler::interface::Interface;
use clrig_compiler::options::Options;
use clrig_compiler::preprocess::{Embedded, predefined_macro};
use clrig_compiler::target::Target;

use crate::source::describe_text;

/// How the names of the macros begin that only some devices define.
const DEVICE_MACROS: &str = "cl_ cles_ __opencl_c_ __OPENCL_VERSION__ __IMAGE_SUPPORT__ __EMBEDDED_PROFILE__ \
    FP_FAST_FMA __NV_CL __NVPTX__ __PTX__ __AMD __amd __gfx __GFX __APPLE__ __SPIR __x86_64__ __aarch64__ \
    __GPU__ __CPU__ CL_VERSION_3_1 POCL_ __clang __llvm__ __GNUC__";

/// Gives the start of the name of a vendor's extension, such as `cl_intel_`, if the simulator has that extension.
fn vendor_prefix(word: &str) -> Option<&str> {
    word.match_indices('_').nth(1).map(|(at, _)| &word[..=at]).filter(|_| VENDOR_EXTENSIONS.contains(&word))
}

/// Gives a device that also has one vendor's extensions, so that the functions behind their macros compile.
fn with_extensions_of(prefix: &str) -> Target {
    let mut target = Target::default();
    target.extensions.extend(VENDOR_EXTENSIONS.iter().filter(|name| name.starts_with(prefix)).map(|&name| name.into()));
    target
}

#[derive(Default)]
pub struct Differences {
    /// The constants that have another value on some device.
    pub constants: HashSet<String>,
    /// The kernels that some device lacks.
    pub kernels: HashSet<String>,
    /// The spellings of the types that some device lacks.
    pub types: HashSet<String>,
}

impl Differences {
    pub fn find(Embedded { source, free_words, .. }: &Embedded, flags: &str, usual: &Interface) -> Self {
        let (options, target) = (Options::parse(flags).unwrap_or_default(), Target::default());
        let words = free_words.iter().filter(|word| DEVICE_MACROS.split(' ').any(|start| word.starts_with(start)));
        let (defined, undefined): (Vec<_>, Vec<_>) =
            words.partition(|word| predefined_macro(word, &options, &target).is_some());
        let lacking = defined.into_iter().map(|word| match word.as_str() {
            "__OPENCL_VERSION__" => format!("-U {word} -D {word}=120"),
            _ => format!("-U {word}"),
        });
        let mut changes: BTreeSet<_> = lacking.clone().collect();
        changes.extend(lacking.reduce(|all, next| format!("{all} {next}")));
        changes.extend(undefined.iter().map(|word| format!("-D {word}")));
        // PoCL takes a source that names no version for OpenCL C 3.0.
        if options.standard.is_none() && free_words.contains("__OPENCL_C_VERSION__") {
            changes.insert("-cl-std=CL3.0".into());
        }

        let mut differences = Self::default();
        let changed = changes.iter().map(|change| describe_text(source, &format!("{flags} {change}"), &target));
        let vendors = undefined.iter().filter_map(|word| vendor_prefix(word)).collect::<BTreeSet<_>>();
        let of_vendors = vendors.into_iter().map(|prefix| describe_text(source, flags, &with_extensions_of(prefix)));
        for other in changed.chain(of_vendors).flatten() {
            differences.add(usual, &other);
        }
        differences
    }

    fn add(&mut self, usual: &Interface, other: &Interface) {
        let values: HashMap<_, _> = other.constants.iter().map(|constant| (&constant.name, &constant.bytes)).collect();
        let changed = usual.constants.iter().filter(|own| values.get(&own.name).is_some_and(|v| **v != own.bytes));
        self.constants.extend(changed.map(|constant| constant.name.clone()));
        // A vendor's path may use what the simulator lacks. A declaration that was lost to such an error is not absent.
        if other.is_complete {
            let kernels: HashSet<_> = other.kernels.iter().map(|kernel| &kernel.name).collect();
            let types: HashSet<_> = other.names.iter().map(|name| &name.spelling).collect();
            self.kernels.extend(usual.kernels.iter().map(|own| own.name.clone()).filter(|own| !kernels.contains(own)));
            self.types.extend(usual.names.iter().map(|own| own.spelling.clone()).filter(|own| !types.contains(own)));
        }
    }
}
