//! A simulated OpenCL 3.0 GPU that checks the programs it runs.
//!
//! A [`Simulator`] stands where a driver would. It compiles and runs kernels, and reports what a real device hides:
//! overruns, races, uninitialised data, leaks and deadlocks. Each report is a [`Finding`]. When the simulator is
//! dropped, it fails the test if it still holds a defect that the test has not taken.
//!
//! ```
//! use clrig_mock::{Kind, Simulator};
//!
//! # fn main() -> clrig::Result<()> {
//! let simulator = Simulator::new();
//! std::mem::forget(simulator.cl().context()?);
//! assert_eq!(simulator.finish()[0].kind(), Kind::Leak);
//! # Ok(())
//! # }
//! ```
//!
//! To test the same code under many conditions, see [`for_each_seed`] for the order of commands, [`for_each_profile`]
//! for the device, [`for_each_choice`] for all that a device may choose, and [`for_each_fault_point`] for calls that
//! fail.
#![warn(missing_debug_implementations)]

mod api;
mod baseline;
mod build_file;
mod core;
#[cfg(feature = "arbitrary")]
pub mod fuzz;
#[cfg(feature = "gl")]
mod gl;
mod host;
mod other_api;
mod profile;
mod report;
mod scenario;
#[cfg(feature = "mockall")]
mod scripted;
mod simulator;
#[cfg(feature = "proptest")]
pub mod strategy;
mod sweep;
mod variants;
mod vary;

pub use baseline::{Baseline, BaselineError};
pub use other_api::HardwareBuffer;
#[cfg(unix)]
pub use other_api::{ExternalMemory, ExternalSemaphore};
pub use profile::{DeviceProfile, ProfileError};
pub use report::{Activity, Coverage, Finding, Grade, Kind, Leaked, Location, ParseKindError, ProgramSource};
pub use scenario::Scenario;
#[cfg(feature = "mockall")]
pub use scripted::MockDriver;
pub use simulator::{Builder, Simulator};
pub use sweep::{Sweep, for_each_fault_point};
pub use variants::{for_each_profile, for_each_seed};
pub use vary::{Vary, for_each_choice};

#[doc(hidden)]
pub use crate::core::base::set_icd_dispatch;
#[doc(hidden)]
pub use crate::report::{Caller, Place, set_caller_search};
#[doc(hidden)]
pub use crate::vary::Scope as VaryScope;
