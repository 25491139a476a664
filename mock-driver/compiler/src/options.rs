//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use crate::diagnostic::Warnings;
use crate::target::{Target, Version};

/// Why a string of options is invalid, whatever the device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    /// No such option exists, or this call does not take it.
    #[error("unknown option '{0}'")]
    Unknown(String),
    /// `-D`, `-U` or `-I` is the last word, and so has no value.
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

impl Options {
    /// Reads the options of `clBuildProgram` or `clCompileProgram`.
    pub fn parse(text: &str) -> Result<Self, OptionError> {
        let mut options = Self::default();
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            let Some((flag @ ("-D" | "-U" | "-I"), attached)) = word.split_at_checked(2) else {
                options.set(&word)?;
                options.flags.push(word);
                continue;
            };
            let value = match attached {
                "" => words.next().ok_or_else(|| OptionError::MissingValue(flag.into()))?,
                _ => attached.into(),
            };
            match flag {
                "-D" => options.macros.push(MacroOption::Define(value)),
                "-U" => options.macros.push(MacroOption::Undefine(value)),
                _ => options.include_directories.push(value),
            }
        }
        Ok(options)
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
        for word in split(text)? {
            match word.as_str() {
                "-create-library" => create_library = true,
                "-enable-link-options" => enable_link_options = true,
                permission if MATH_PERMISSIONS.contains(&permission) => {}
                _ => return Err(OptionError::Unknown(word)),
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
