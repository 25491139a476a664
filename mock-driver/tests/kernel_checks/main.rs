//! Tests of the checks inside kernels. Each defect comes in several shapes, and each shape has a "twin": the same
//! kernel with the defect mended, which must draw no finding.

#[macro_use]
mod harness;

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
mod sub_groups;
mod values;
