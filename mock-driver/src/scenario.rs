//! A [`Scenario`] gathers what a program cannot control on its user's machine into one value, which a property test or
//! a fuzzer can generate.

use std::fmt::Debug;

use clrig::Cl;
use clrig::layer::{Fault, Faults};

use crate::profile::DeviceProfile;
use crate::run::Failure;
use crate::simulator::Simulator;

/// A device, an order of commands and a plan of faults. The default is the default device, seed 0 and no faults.
///
/// With the `proptest` feature, `strategy::scenario` generates scenarios. With the `arbitrary` feature, a fuzzer can.
///
/// ```
/// let mut scenario = clrig_mock::Scenario::default();
/// scenario.seed = 3;
/// let read = scenario.check(|cl| {
///     let context = cl.context()?;
///     context.queue()?.read(&context.buffer_from(&[1, 2])?)
/// });
/// assert_eq!(read, Some(vec![1, 2]));
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scenario {
    /// The device to imitate.
    pub profile: DeviceProfile,
    /// The [seed](crate::Builder::seed) that picks an order wherever the specification leaves it open.
    pub seed: u64,
    /// The faults to inject. Generated faults are [optional](Fault::optional), since the code may never reach them.
    pub faults: Vec<Fault>,
}

impl Scenario {
    /// Runs `code` on a new simulator, and returns its value, or `None` if it returned an error after a fault had
    /// fired.
    ///
    /// # Panics
    /// Panics if `code` returns an error although no fault fired, as when a kernel does not compile or the device lacks
    /// something that the code needs. It also panics if the code leaks or shows another defect.
    #[track_caller]
    pub fn check<T, E: Debug>(&self, code: impl FnOnce(&Cl) -> Result<T, E>) -> Option<T> {
        let (simulator, faults) = self.set_up();
        match code(&Cl::new(faults.over(simulator.driver()))) {
            Err(error) if faults.injections().is_empty() => {
                faults.settle();
                Failure::returned(error).raise_without_fault(simulator)
            }
            result => result.ok(),
        }
    }

    /// Runs `code` on a new simulator, and returns its result. Use [`check`](Self::check) instead, unless `code` may
    /// fail for reasons of its own.
    ///
    /// # Panics
    /// Panics if `code` leaks or shows another defect.
    pub fn run<T>(&self, code: impl FnOnce(&Cl) -> T) -> T {
        let (simulator, faults) = self.set_up();
        code(&Cl::new(faults.over(simulator.driver())))
    }

    fn set_up(&self) -> (Simulator, Faults) {
        let simulator = Simulator::builder().profile(self.profile.clone()).seed(self.seed).build();
        (simulator, Faults::from_iter(self.faults.iter().cloned()))
    }
}

/// The faults from which both proptest's strategies and fuzzers choose.
#[cfg(any(feature = "arbitrary", feature = "proptest"))]
pub(crate) mod choices {
    use std::time::Duration;

    use clrig::layer::Fault;
    use clrig::raw::Entry;

    /// A function for each kind of fault, the simplest first. Each turns any number into a fault that is likely to fire
    /// within a program of ordinary length.
    pub const FAULTS: [fn(u64) -> Fault; 11] = [
        |n| Fault::any().nth(1 + n % 256),
        |n| Fault::on(fallible(n)).nth(1 + n / 1024 % 4),
        |n| Fault::any().nth(1 + n % 256).persistent(),
        |n| Fault::any().chance(0.02, n),
        |n| Fault::any().memory_budget(1 << (n % 24)),
        |n| Fault::any().nth(1 + n % 8).late_allocation(),
        |n| Fault::any().nth(1 + n % 16).abort(),
        |n| Fault::any().nth(1 + n % 256).device_lost(),
        |n| match n % 4 {
            0 => Fault::any().driver_upgrade(),
            nth => Fault::any().nth(nth).build_log("the compiler ran out of registers"),
        },
        |n| Fault::on(fallible(n)).missing(),
        |n| Fault::any().nth(1 + n % 16).slow(Duration::from_millis(1)),
    ];

    /// Picks one of the entry points that can be made to fail.
    fn fallible(n: u64) -> Entry {
        let entries: Vec<_> = Entry::ALL.iter().filter(|entry| entry.is_fault_point()).collect();
        *entries[n as usize % 1024 % entries.len()]
    }
}
