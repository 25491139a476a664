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
//! The attribute [`test`](macro@test) gives a test a simulator of its own. To test the same code under many
//! conditions, see its options, or [`for_each_seed`] for the order of commands, [`for_each_profile`] for the device,
//! [`for_each_choice`] for all that a device may choose, and [`for_each_fault_point`] for calls that fail.
#![warn(missing_debug_implementations)]

mod api;
#[doc(hidden)]
pub mod attribute;
mod baseline;
mod build_file;
mod builder;
mod core;
#[cfg(feature = "arbitrary")]
pub mod fuzz;
#[cfg(feature = "gl")]
mod gl;
mod harness;
mod host;
#[cfg(any(feature = "arbitrary", feature = "proptest"))]
mod inputs;
mod other_api;
#[doc(hidden)]
pub mod probe;
mod profile;
mod report;
mod run;
mod scenario;
#[cfg(feature = "mockall")]
mod scripted;
mod simulator;
#[cfg(feature = "proptest")]
pub mod strategy;
mod sweep;
mod variants;
mod vary;

pub use api::QueryAnswer;
pub use baseline::{Baseline, BaselineError};
pub use builder::Builder;
/// Makes a test of a function that takes a `&Cl`. The attribute owns the simulator, and fails the test on a defect.
///
/// ```test_harness
/// use clrig::{Cl, Result};
///
/// #[clrig_mock::test(profiles, sweep, real)]
/// fn reads_back(cl: &Cl) -> Result<()> {
///     let context = cl.context()?;
///     assert_eq!(context.queue()?.read(&context.buffer_from(&[1, 2])?)?, [1, 2]);
///     Ok(())
/// }
/// ```
///
/// The function may be `async`, or inside `proptest!`. It takes any of `&Cl`, [`&Simulator`](Simulator) and `&Gl`, and
/// returns `()` or a `Result<(), E>`. A failure prints the command that replays it.
///
/// | option | effect |
/// |---|---|
/// | `profiles`, `profiles = ["mali", "my.clinfo"]` | a test for each profile, such as `NAME::profile_mali` |
/// | `seeds = 0..8`, `seeds = [1, 5]` | a test for each seed, such as `NAME::seed_5` |
/// | `sweep`, `sweep(first = 3, releases)` | the test `NAME::sweep`, which [fails each call in turn](Sweep) |
/// | `vary`, `vary(skip = "seed")` | the test `NAME::vary`, which [tries a device's choices](Vary) |
/// | `real` | the ignored test `NAME::real` on the system's driver, which fails if there is none |
/// | `expect = OutOfBounds` | the test passes only with a finding of this [`Kind`], or of each kind in a list |
/// | `profile = "mali"`, `choose = "subnormals=flushed"`, `seed = 7` | the device and the seed |
/// | `allow = Leak`, `deny = [RejectedCall]`, `deny = all`, `baseline = "FILE"` | what fails the test |
/// | `builder = FUNCTION` | any other setting, by a function or a closure from a [`Builder`] to a `Builder` |
pub use clrig_mock_macros::test;
#[cfg(any(feature = "arbitrary", feature = "proptest"))]
pub use inputs::{Draw, Input, Inputs};
pub use other_api::HardwareBuffer;
#[cfg(unix)]
pub use other_api::{ExternalMemory, ExternalSemaphore};
pub use profile::{DeviceProfile, ProfileError};
pub use report::{Activity, Coverage, Finding, Grade, Kind, Leaked, Location, ParseKindError, ProgramSource};
pub use scenario::Scenario;
#[cfg(feature = "mockall")]
pub use scripted::MockDriver;
pub use simulator::Simulator;
pub use sweep::{Sweep, for_each_fault_point};
pub use variants::{for_each_profile, for_each_seed};
pub use vary::{Vary, for_each_choice};

#[doc(hidden)]
pub use crate::core::base::set_icd_dispatch;
#[doc(hidden)]
pub use crate::report::{Caller, Place, set_caller_search};
#[doc(hidden)]
pub use crate::vary::Scope as VaryScope;
