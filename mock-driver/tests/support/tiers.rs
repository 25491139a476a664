//! Runs the same work in the ways that must make no difference: interpreted or compiled, on one thread or several.

use std::sync::{Arc, Mutex};

use clrig::Context;
use clrig_mock::{Activity, Builder};

/// Whether kernels are compiled, and the most threads.
pub type Tier = (bool, usize);

/// How the launches of some runs went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// The launches of the runs that were allowed to compile, and those of them that did.
    pub offered: usize,
    pub compiled: usize,
    /// The launches that ran on several threads, interpreted and compiled.
    pub shared: [usize; 2],
}

/// Whether this machine runs compiled kernels at all. Where it does not, the tests still compare the threads.
pub fn can_compile() -> bool {
    #[cfg(all(target_arch = "x86_64", unix))]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("fma");
    #[cfg(not(all(target_arch = "x86_64", unix)))]
    false
}

impl Tally {
    /// Runs `work` interpreted on one thread, and then on each of the tiers. It panics unless all give the same value,
    /// findings, output and coverage, and returns the value and the number of findings.
    #[track_caller]
    pub fn compare<T: PartialEq>(
        &mut self,
        settings: &Builder,
        tiers: &[Tier],
        name: &str,
        work: impl Fn(&Context) -> T,
    ) -> (T, usize) {
        let tally = Arc::new(Mutex::new(*self));
        let run = |(jit, threads): Tier| {
            let tally = Arc::clone(&tally);
            let count = move |activity: &Activity| {
                if let Activity::Finished { compiled, threads, .. } = *activity {
                    let mut tally = tally.lock().unwrap();
                    tally.offered += usize::from(jit);
                    tally.compiled += usize::from(compiled);
                    tally.shared[usize::from(compiled)] += usize::from(threads > 1);
                }
            };
            let settings = settings.clone().jit(jit).threads(threads).eager().on_activity(count);
            let simulator = settings.coverage(true).capture_printf(true).build();
            let value = work(&simulator.cl().context().unwrap());
            let (printed, coverage) = (simulator.take_printf(), simulator.coverage().lcov());
            (value, Vec::from_iter(simulator.finish().iter().map(ToString::to_string)), printed, coverage)
        };
        let expected = run((false, 1));
        for &tier in tiers {
            let found = run(tier);
            assert_eq!(found.1, expected.1, "the findings differ on {tier:?}, for {name}");
            assert!(found.0 == expected.0, "the results differ on {tier:?}, for {name}");
            assert_eq!(found.2, expected.2, "the output differs on {tier:?}, for {name}");
            assert!(found.3 == expected.3, "the coverage differs on {tier:?}, for {name}");
        }
        *self = *tally.lock().unwrap();
        (expected.0, expected.1.len())
    }

    /// Panics unless at least this many in a hundred of the launches were compiled, where any can be.
    #[track_caller]
    pub fn assert_compiled(self, percent: usize) {
        assert!(self.offered > 0 && (self.compiled * 100 >= self.offered * percent || !can_compile()), "{self:?}");
    }
}
