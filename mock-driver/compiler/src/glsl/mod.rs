//! GLSL ES 3.10 compute shaders, compiled to the same IR.
