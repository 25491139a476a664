//! Includes each page of the manual that has Rust examples, so that the examples run as doctests.

macro_rules! pages {
    ($($page:ident $path:literal,)*) => {
        $(#[doc = include_str!(concat!("../", $path))] mod $page {})*
    };
}

pages! {
    readme "README.md",
    tutorial "docs/tutorial.md",
    baseline "docs/guides/baseline.md",
    devices "docs/guides/devices.md",
    extensions "docs/guides/extensions.md",
    faults "docs/guides/faults.md",
    fuzzing "docs/guides/fuzzing.md",
    gl "docs/guides/gl.md",
    host_code "docs/guides/host-code.md",
    properties "docs/guides/properties.md",
    recording "docs/guides/recording.md",
    shipping "docs/guides/shipping.md",
    testing "docs/guides/testing.md",
    tracing "docs/guides/tracing.md",
}
