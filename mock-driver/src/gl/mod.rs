//! Simulated EGL, GLES and GLX.
