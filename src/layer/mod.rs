//! Layers: drivers that wrap another driver, whether that is real or simulated.
//!
//! [`Faults`] makes chosen calls fail, so that a test can reach a program's error paths. [`Trace`] records the calls
//! that a program makes. Layers can be stacked, and the outermost sees each call first.
//!
//! ```
//! use clrig::Cl;
//! use clrig::layer::{Fault, Faults, Trace};
//! use clrig::raw::Entry;
//!
//! let simulator = clrig_mock::Simulator::new();
//! let faults = Faults::new().with(Fault::on(Entry::CreateBuffer).nth(1));
//! let trace = Trace::new();
//! let context = Cl::new(trace.over(faults.over(simulator.driver()))).context()?;
//!
//! assert!(context.buffer::<f32>(16).is_err());
//! assert!(context.buffer::<f32>(16).is_ok());
//! assert_eq!(trace.count(Entry::CreateBuffer), 2);
//! # Ok::<(), clrig::Error>(())
//! ```

mod fault;
mod inspect;
mod layered;
mod trace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use fault::{Fault, FaultPlan, Faults, Injection, ParseFaultError, ParsePlanError};
#[cfg(feature = "tracing")]
pub(crate) use trace::log;
pub use trace::{Execution, Record, Trace, Value};
#[doc(hidden)]
pub use {
    fault::Manner, fault::split_mix, inspect::elements, inspect::query, inspect::write_answer, layered::Layer,
    layered::Layered,
};

/// Locks a layer's state, even if the lock is poisoned. A test that panics on another thread leaves that state
/// consistent.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
