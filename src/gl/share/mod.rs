//! Sharing GL objects with OpenCL: `cl_khr_gl_sharing`, `cl_khr_gl_event`, `cl_khr_egl_image` and `cl_khr_egl_event`.
//!
//! Every call is gated on the device's list of extensions. A loader exports these functions whatever the driver has, and
//! a driver that lacks them may end the process.

mod acquire;
mod egl_image;
mod memory;
mod sharing;

pub use acquire::Acquired;
pub use egl_image::EglImage;
pub use memory::{GlObjectInfo, GlTextureInfo};
pub use sharing::Sharing;
