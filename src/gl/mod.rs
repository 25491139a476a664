//! GLES compute, and sharing between OpenCL and GL.
