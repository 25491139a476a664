//! The OpenCL C compiler of clrig's simulator.
