//! The names and the texts of the built-in profiles, other than the default one.

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("built_in/", $name, ".clinfo")))),*] };
}

pub const BUILT_IN: [(&str, &str); 9] =
    built_in!("minimum" "opencl-1.2" "nvidia" "mali" "adreno" "apple" "intel" "amd" "adreno-750");
