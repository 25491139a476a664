//! The README and the manual's pages, so that their Rust examples are compiled and run.

macro_rules! pages {
    ($($page:ident $path:literal,)*) => {
        $(#[doc = include_str!(concat!("../", $path))] mod $page {})*
    };
}

pages! {
    readme "README.md",
    api "docs/api.md",
    architecture "docs/architecture.md",
    ci "docs/ci.md",
    command "docs/command.md",
    extensions "docs/extensions.md",
    faults "docs/faults.md",
    fuzzing "docs/fuzzing.md",
    gl "docs/gl.md",
    glsl "docs/glsl.md",
    host_findings "docs/host-findings.md",
    kernel_findings "docs/kernel-findings.md",
    language "docs/language.md",
    loading "docs/loading.md",
    performance "docs/performance.md",
    profiles "docs/profiles.md",
    properties "docs/properties.md",
    support "docs/support.md",
    testing "docs/testing.md",
}
