//! The clrig command: runs any OpenCL program on a checking simulator.

fn main() {}
