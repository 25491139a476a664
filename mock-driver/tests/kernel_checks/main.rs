//! Tests of the checks inside kernels. Each defect comes in several shapes, and each shape has a "twin": the same
//! kernel with the defect mended, which must draw no finding.

#[macro_use]
mod harness;

#[path = "../support/clang.rs"]
mod clang;

mod addresses;
mod algorithms;
mod arguments;
mod declarations;
mod groups;
mod images;
mod legal;
mod mistakes;
mod progress;
mod races;
mod reports;
mod spirv;
mod sub_groups;
mod values;
