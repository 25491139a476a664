//! The names and texts of the profiles that are built in, beside the default.

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("built_in/", $name, ".clinfo")))),*] };
}

pub const BUILT_IN: [(&str, &str); 8] =
    built_in!("minimum" "opencl-1.2" "nvidia" "mali" "adreno" "apple" "intel" "amd");
