//! What the device allows a shader.

/// The limits that a shader is held to, and that its `gl_Max*` constants show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The highest `#version`: 310 or 320.
    pub version: u32,
    /// `GL_MAX_COMPUTE_WORK_GROUP_COUNT`
    pub group_count: [u32; 3],
    /// `GL_MAX_COMPUTE_WORK_GROUP_SIZE`
    pub group_size: [u32; 3],
    /// `GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS`
    pub invocations: u32,
    /// `GL_MAX_COMPUTE_SHARED_MEMORY_SIZE`
    pub shared_bytes: u32,
    /// `GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS`
    pub storage_bindings: u32,
    /// `GL_MAX_UNIFORM_BUFFER_BINDINGS`
    pub uniform_bindings: u32,
    /// `GL_MAX_UNIFORM_BLOCK_SIZE`
    pub uniform_block_bytes: u32,
    /// `GL_MAX_ATOMIC_COUNTER_BUFFER_BINDINGS`
    pub counter_bindings: u32,
    /// `GL_MAX_IMAGE_UNITS`
    pub image_units: u32,
    /// `GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS`
    pub texture_units: u32,
    /// `GL_MAX_UNIFORM_LOCATIONS`, and a quarter of `GL_MAX_COMPUTE_UNIFORM_COMPONENTS`.
    pub uniform_locations: u32,
}

impl Default for Limits {
    /// A roomy device.
    fn default() -> Self {
        Self {
            version: 320,
            group_count: [65_535; 3],
            group_size: [1024; 3],
            invocations: 1024,
            shared_bytes: 32_768,
            storage_bindings: 32,
            uniform_bindings: 72,
            uniform_block_bytes: 65_536,
            counter_bindings: 8,
            image_units: 32,
            texture_units: 96,
            uniform_locations: 4096,
        }
    }
}
