//! Brightens frames that another API, such as Vulkan, renders into shared memory. Two semaphores say whose turn it is.
//!
//! The simulator plays the other API, so this needs a system with file descriptors and no driver.

#[cfg(unix)]
mod frames;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(unix)]
    return frames::run();
    #[cfg(not(unix))]
    return Err("this example shares memory through file descriptors, which only Unix has".into());
}
