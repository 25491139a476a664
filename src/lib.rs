//! OpenCL behind a trait.
