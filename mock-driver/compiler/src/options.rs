//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use crate::diagnostic::Warnings;
use crate::target::{Target, Vendor, Version};

/// Why a string of options is invalid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    /// No such option exists, or this call does not take it.
    #[error("unknown option '{0}'")]
    Unknown(String),
    /// The option belongs to a vendor, and the device's compiler is not that vendor's.
    #[error("the option '{0}' is {1}'s own, and this device's compiler does not take it")]
    OfVendor(String, Vendor),
    /// The option belongs to an extension that the device lacks.
    #[error("the option '{0}' needs {1}'s extension {2}, which the device lacks")]
    OfExtension(String, Vendor, &'static str),
    /// `-fregister-allocation` is given something other than the device's numbers of registers.
    #[error("invalid value '{0}' in '-fregister-allocation={0}'; it takes 32 or 64, or a list such as 'f:32,g:64'")]
    Registers(String),
    /// An option such as `-D` is the last word, and so has no value.
    #[error("the option '{0}' needs a value")]
    MissingValue(String),
    /// `-cl-std` names no version of OpenCL C.
    #[error("invalid value '{0}' in '-cl-std={0}'")]
    UnknownVersion(String),
    /// A double quote is not closed.
    #[error("the options have a '\"' that is not closed")]
    OpenQuote,
    /// `-enable-link-options` is given without `-create-library`.
    #[error("'-enable-link-options' needs '-create-library'")]
    NotALibrary,
}

/// A change to the macros, made before the source is read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// `-D name` or `-D name=definition`
    Define(String),
    /// `-U name`
    Undefine(String),
}

impl MacroOption {
    /// The name of the macro.
    pub fn name(&self) -> &str {
        let (Self::Define(text) | Self::Undefine(text)) = self;
        text.split(['=', '(']).next().unwrap_or_default()
    }

    /// The line that does in a source what the option does.
    pub fn directive(&self) -> String {
        let text = match self {
            Self::Define(text) => {
                let (name, definition) = text.split_once('=').unwrap_or((text, "1"));
                format!("#define {name} {definition}")
            }
            Self::Undefine(name) => format!("#undef {name}"),
        };
        text.split(['\n', '\r']).next().unwrap_or_default().into()
    }
}

/// The options of a build or a compilation. An option that only permits an optimisation has no field of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The options `-D` and `-U`, in the order in which they were given.
    pub macros: Vec<MacroOption>,
    /// The folders of the `-I` options, in the order in which they were given.
    pub include_directories: Vec<String>,
    /// `-cl-std`
    pub standard: Option<Version>,
    /// `-w` and `-Werror`
    pub warnings: Warnings,
    /// `-cl-single-precision-constant`
    pub single_precision_constant: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`
    pub correctly_rounded_divide_sqrt: bool,
    /// `-cl-denorms-are-zero`
    pub denormals_are_zero: bool,
    /// `-cl-finite-math-only`
    pub finite_math_only: bool,
    /// `-cl-fast-relaxed-math`
    pub fast_relaxed_math: bool,
    /// `-cl-unsafe-math-optimizations`
    pub relaxed_accuracy: bool,
    /// `-cl-uniform-work-group-size`
    pub uniform_work_group_size: bool,
    /// `-cl-arm-non-uniform-work-group-size`
    pub non_uniform_work_group_size: bool,
    /// Whether `-fregister-allocation` is given, which a program that is made from a binary does not take.
    pub allocates_registers: bool,
    /// `-cl-kernel-arg-info`
    pub kernel_arg_info: bool,
    /// `-cl-opt-disable`
    pub optimisation_disabled: bool,
    /// The options other than `-D`, `-U` and `-I`, as they were given.
    pub flags: Vec<String>,
    /// Whether the preprocessor lists the macros that might be constants. No option sets this.
    pub lists_macros: bool,
}

/// The options that permit looser arithmetic, which both the compiler and the linker take. OpenCL 1.2 spells one of
/// them with "zeroes".
const MATH_PERMISSIONS: [&str; 7] = [
    "-cl-no-signed-zeroes",
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-no-subgroup-ifp",
];

/// The vendors' own options, with the extension that a device must have for them, if it is not enough that the compiler
/// is that vendor's. A `*` at the end stands for any text, and a `+` for a value in the next word.
const OF_VENDORS: [(Vendor, Option<&str>, &str); 8] = [
    (
        Vendor::Amd,
        None,
        "-O -O0 -O1 -O2 -O3 -O4 -O5 -m64 -legacy -frontend=* -save-temps -save-temps=* -fbin-* -fno-bin-* -Wb,* -Wf,* \
         -mllvm+ -Xclang+ -mcumode -mno-cumode",
    ),
    (Vendor::Apple, None, "-cl-auto-vectorize-enable -cl-auto-vectorize-disable"),
    (Vendor::Arm, Some("cl_arm_non_uniform_work_group_size"), "-cl-arm-non-uniform-work-group-size"),
    (Vendor::Arm, Some("cl_arm_scheduling_controls"), "-fregister-allocation=*"),
    (Vendor::Arm, None, "-fkernel-unroller* -fno-kernel-unroller -fkernel-vectorizer* -fno-kernel-vectorizer"),
    (Vendor::Intel, None, "-cl-intel-* -ze-* -igc_opts+"),
    (
        Vendor::Nvidia,
        None,
        "-cl-nv-verbose -cl-nv-maxrregcount=* -cl-nv-opt-level=* -cl-nv-arch+ -cl-nv-cstd=* -nv-line-info -nv-m64",
    ),
    (Vendor::Qualcomm, None, "-qcom-*"),
];

/// The numbers of registers that `-fregister-allocation` takes.
pub const REGISTER_ALLOCATIONS: [i32; 2] = [32, 64];

/// One option as it is written.
struct Written {
    flag: String,
    /// The value of `-D`, `-U` or `-I`, or of a vendor's option whose value is a word of its own.
    value: Option<String>,
    /// The vendor and the extension that the option belongs to.
    owner: Option<(Vendor, Option<&'static str>)>,
}

fn read(text: &str) -> Result<Vec<Written>, OptionError> {
    let (mut options, mut words) = (Vec::new(), split(text)?.into_iter());
    while let Some(mut flag) = words.next() {
        let mut next = |flag: &str| words.next().ok_or_else(|| OptionError::MissingValue(flag.into()));
        if matches!(flag.get(..2), Some("-D" | "-U" | "-I")) {
            let value = if flag.len() > 2 { flag.split_off(2) } else { next(&flag)? };
            options.push(Written { flag, value: Some(value), owner: None });
            continue;
        }
        let fits = |form: &&str| match form.strip_suffix('*') {
            Some(start) => flag.starts_with(start),
            None => form.trim_end_matches('+') == flag,
        };
        let found = OF_VENDORS.iter().find_map(|row| Some(((row.0, row.1), row.2.split(' ').find(fits)?)));
        let value = found.filter(|(_, form)| form.ends_with('+')).map(|_| next(&flag)).transpose()?;
        options.push(Written { flag, value, owner: found.map(|(owner, _)| owner) });
    }
    Ok(options)
}

/// Refuses the options of a vendor or an extension that the device lacks. Parsing accepts them for any device, so that
/// a binary which was built with them loads on every device.
pub fn require_offered(text: &str, target: &Target) -> Result<(), OptionError> {
    read(text)?.into_iter().try_for_each(|Written { flag, owner, .. }| match owner {
        Some((vendor, Some(extension))) if !target.has_extension(extension) => {
            Err(OptionError::OfExtension(flag, vendor, extension))
        }
        Some((vendor, None)) if target.vendor != Some(vendor) => Err(OptionError::OfVendor(flag, vendor)),
        _ => Ok(()),
    })
}

impl Options {
    /// Reads the options of `clBuildProgram` or `clCompileProgram`. See also [`require_offered`].
    pub fn parse(text: &str) -> Result<Self, OptionError> {
        let mut options = Self::default();
        for Written { flag, value, owner } in read(text)? {
            match (flag.as_str(), value) {
                ("-D", Some(value)) => options.macros.push(MacroOption::Define(value)),
                ("-U", Some(value)) => options.macros.push(MacroOption::Undefine(value)),
                ("-I", Some(value)) => options.include_directories.push(value),
                (_, value) => {
                    if owner.is_some() { options.set_of_vendor(&flag) } else { options.set(&flag) }?;
                    options.flags.extend([flag].into_iter().chain(value));
                }
            }
        }
        Ok(options)
    }

    /// Takes a vendor's option. Most only tune the vendor's optimiser, and change nothing here.
    fn set_of_vendor(&mut self, flag: &str) -> Result<(), OptionError> {
        self.non_uniform_work_group_size |= flag == "-cl-arm-non-uniform-work-group-size";
        let Some(list) = flag.strip_prefix("-fregister-allocation=") else { return Ok(()) };
        self.allocates_registers = true;
        let is_count = |text: &str| text.parse().is_ok_and(|count| REGISTER_ALLOCATIONS.contains(&count));
        let is_pair =
            |text: &str| text.split_once(':').is_some_and(|(name, count)| !name.is_empty() && is_count(count));
        if is_count(list) || list.split(',').all(is_pair) { Ok(()) } else { Err(OptionError::Registers(list.into())) }
    }

    fn set(&mut self, flag: &str) -> Result<(), OptionError> {
        match flag {
            "-w" => self.warnings = Warnings::Hidden,
            "-Werror" if self.warnings != Warnings::Hidden => self.warnings = Warnings::Errors,
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.correctly_rounded_divide_sqrt = true,
            "-cl-denorms-are-zero" => self.denormals_are_zero = true,
            "-cl-finite-math-only" => self.finite_math_only = true,
            "-cl-unsafe-math-optimizations" => self.relaxed_accuracy = true,
            "-cl-fast-relaxed-math" => (self.fast_relaxed_math, self.finite_math_only) = (true, true),
            "-cl-uniform-work-group-size" => self.uniform_work_group_size = true,
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            "-cl-opt-disable" => self.optimisation_disabled = true,
            "-Werror" | "-g" | "-cl-strict-aliasing" | "-cl-mad-enable" => {}
            _ if MATH_PERMISSIONS.contains(&flag) => {}
            _ => {
                let name = flag.strip_prefix("-cl-std=").ok_or_else(|| OptionError::Unknown(flag.into()))?;
                self.standard = Some(standard(name)?);
            }
        }
        Ok(())
    }

    /// The version of the language that the program is in.
    pub fn language(&self, target: &Target) -> Version {
        self.standard.unwrap_or_else(|| target.default_language())
    }
}

fn standard(name: &str) -> Result<Version, OptionError> {
    Ok(match name.to_ascii_uppercase().as_str() {
        "CL" | "CL1.0" => Version::V1_0,
        "CL1.1" => Version::V1_1,
        "CL1.2" => Version::V1_2,
        "CL2.0" => Version::V2_0,
        "CL3.0" => Version::V3_0,
        "CL3.1" => Version::V3_1,
        _ => return Err(OptionError::UnknownVersion(name.into())),
    })
}

/// The options of `clLinkProgram`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkOptions {
    /// `-create-library`
    pub create_library: bool,
}

impl LinkOptions {
    /// Reads the options of `clLinkProgram`.
    pub fn parse(text: &str) -> Result<Self, OptionError> {
        let (mut create_library, mut enable_link_options) = (false, false);
        for Written { flag, value, owner } in read(text)? {
            match flag.as_str() {
                _ if owner.is_some() => {}
                "-create-library" => create_library = true,
                "-enable-link-options" => enable_link_options = true,
                permission if MATH_PERMISSIONS.contains(&permission) => {}
                _ => return Err(OptionError::Unknown(flag + &value.unwrap_or_default())),
            }
        }
        if enable_link_options && !create_library {
            return Err(OptionError::NotALibrary);
        }
        Ok(Self { create_library })
    }
}

/// Splits options into words at white space outside double quotes, and drops those quotes. Unlike in a shell, single
/// quotes are kept, since they belong to C. A backslash escapes only a double quote or a space, since it also appears
/// in Windows paths.
fn split(text: &str) -> Result<Vec<String>, OptionError> {
    let (mut words, mut word, mut quoted) = (Vec::new(), None::<String>, false);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' => {
                quoted = !quoted;
                word.get_or_insert_default();
            }
            '\\' => {
                let escaped = characters.next_if(|&next| next == '"' || (next == ' ' && !quoted));
                word.get_or_insert_default().push(escaped.unwrap_or('\\'));
            }
            space if space.is_ascii_whitespace() && !quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    if quoted { Err(OptionError::OpenQuote) } else { Ok(words) }
}
