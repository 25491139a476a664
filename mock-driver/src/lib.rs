//! A simulated OpenCL device that checks the programs it runs.
