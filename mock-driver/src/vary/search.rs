//! Finds the choices that decide whether a program passes.
//!
//! The base device runs first. Then come the devices that differ from it in one choice, and then mixtures of the
//! choices that made no difference by themselves. A device "differs" if its result is not the base device's. So one
//! search finds both the choice that breaks a program, and the choice that mends a program which fails on the base
//! device. A mixture that differs is narrowed to the fewest choices that still do. No cause is believed until it has
//! held again in runs that have the machine to themselves.
//!
//! The search runs nothing itself, because the command and a Rust test run a program in different ways. It is a
//! function of the results so far: when it needs one that it has not been given, it stops with the [`Batch`] to run,
//! and is then started afresh with more results.

use super::axes::{self, Axis, Choice, Device};

/// How often each side of a cause is run again, and how often more if the program has been seen to fail at random.
const REPEATS: usize = 2;
const WARY_REPEATS: usize = 6;

/// The most combinations that are narrowed, since each takes a dozen runs or so.
const MAX_COMBINATIONS: usize = 3;

/// The runs whose results the search needs next.
pub struct Batch {
    pub devices: Vec<Device>,
    /// Whether they may go on at the same time.
    pub is_parallel: bool,
}

pub struct Run {
    pub device: Device,
    pub is_parallel: bool,
    pub passed: bool,
}

/// The fewest choices that change the program's result.
pub struct Cause {
    pub device: Device,
    /// Whether the program passes without them, and so fails with them.
    pub base_passes: bool,
}

pub struct Search<'a> {
    pub axes: &'a [Axis],
    /// Whether each run so far passed, in the order in which they were asked for.
    results: &'a [bool],
    /// The runs whose results have been used.
    pub runs: Vec<Run>,
}

impl<'a> Search<'a> {
    pub fn new(axes: &'a [Axis], results: &'a [bool]) -> Self {
        Self { axes, results, runs: Vec::new() }
    }

    /// Finds the causes. `is_parallel` says whether the caller runs the devices of a batch at the same time if it may.
    pub fn causes(&mut self, is_parallel: bool) -> Result<Vec<Cause>, Batch> {
        let mut causes = self.survey(is_parallel)?;
        // The copies may have disturbed each other, and then none of their results can be trusted.
        if is_parallel && self.is_unsteady() {
            causes = self.survey(false)?;
        }
        let mut believed = Vec::new();
        for cause in causes {
            if self.random_failure().is_none() || self.holds(&cause, WARY_REPEATS)? {
                believed.push(cause);
            }
        }
        Ok(believed)
    }

    /// Gives the numbers of the runs that failed on a device on which another run passed.
    pub fn stray_failures(&self) -> impl Iterator<Item = usize> {
        let has_passed = |device: &Device| self.runs.iter().any(|run| run.passed && run.device == *device);
        (0..self.runs.len()).filter(move |&number| !self.runs[number].passed && has_passed(&self.runs[number].device))
    }

    /// Gives the number of a stray failure that no other run can have disturbed.
    pub fn random_failure(&self) -> Option<usize> {
        self.stray_failures().find(|&number| !self.runs[number].is_parallel)
    }

    /// Gives the number of the latest run on a device.
    pub fn latest(&self, device: &[Choice]) -> Option<usize> {
        self.runs.iter().rposition(|run| run.device == device)
    }

    fn is_unsteady(&self) -> bool {
        self.stray_failures().next().is_some()
    }

    fn survey(&mut self, is_parallel: bool) -> Result<Vec<Cause>, Batch> {
        let base_passes = self.passes(&[])?;
        let singles = (0..self.axes.len()).flat_map(|axis| axes::choices(self.axes, axis)).map(|choice| vec![choice]);
        let mut differing = self.differing(singles.collect(), is_parallel, base_passes)?;
        differing.dedup_by_key(|device| device[0].axis);
        let mut causes = Vec::new();
        for device in differing {
            let cause = Cause { device, base_passes };
            if self.holds(&cause, REPEATS)? {
                causes.push(cause);
            } else if is_parallel {
                return Ok(causes);
            }
        }
        if (base_passes || causes.is_empty()) && self.random_failure().is_none() {
            self.add_combinations(&mut causes, is_parallel, base_passes)?;
        }
        Ok(causes)
    }

    /// Tries mixtures. They leave out the axes of the known causes, whose failures would hide any other.
    fn add_combinations(&mut self, causes: &mut Vec<Cause>, is_parallel: bool, base_passes: bool) -> Result<(), Batch> {
        let is_free = |causes: &[Cause], axis| causes.iter().flat_map(|cause| &cause.device).all(|it| it.axis != axis);
        let free = Vec::from_iter((0..self.axes.len()).filter(|&axis| is_free(causes, axis)));
        let most = causes.len() + if base_passes { MAX_COMBINATIONS } else { 1 };
        for mut device in self.differing(axes::mixtures(self.axes, &free), is_parallel, base_passes)? {
            device.retain(|choice| is_free(causes, choice.axis));
            if causes.len() < most && device.len() > 1 && self.passes(&device)? != base_passes {
                let cause = Cause { device: self.narrow(device, base_passes)?, base_passes };
                if !self.holds(&cause, REPEATS)? {
                    break;
                }
                causes.push(cause);
            }
        }
        Ok(())
    }

    /// Takes choices away for as long as the device still differs, first by halves and at last one by one. No single
    /// choice differs, so at least two are left.
    fn narrow(&mut self, mut device: Device, base_passes: bool) -> Result<Device, Batch> {
        let mut step = device.len();
        while step > 1 {
            step = step.div_ceil(2);
            let mut start = 0;
            while start < device.len() {
                let rest = [&device[..start], &device[device.len().min(start + step)..]].concat();
                if rest.len() > 1 && self.passes(&rest)? != base_passes {
                    device = rest;
                } else {
                    start += step;
                }
            }
        }
        Ok(device)
    }

    /// Tells whether the program has the same two results each time that it is run with and without a cause. The runs
    /// do not alternate, or a program that fails every second time would fit.
    fn holds(&mut self, Cause { device, base_passes }: &Cause, repeats: usize) -> Result<bool, Batch> {
        for (device, expected) in [(&device[..], !base_passes), (&[], *base_passes)] {
            for _ in 0..repeats {
                if self.passes(device)? != expected {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Runs the devices, and gives those that differ.
    fn differing(&mut self, devices: Vec<Device>, is_parallel: bool, base_passes: bool) -> Result<Vec<Device>, Batch> {
        let runs = self.run(Batch { devices, is_parallel })?;
        Ok(runs.iter().filter(|run| run.passed != base_passes).map(|run| run.device.clone()).collect())
    }

    /// Runs one device, with nothing beside it.
    fn passes(&mut self, device: &[Choice]) -> Result<bool, Batch> {
        Ok(self.run(Batch { devices: vec![device.into()], is_parallel: false })?[0].passed)
    }

    fn run(&mut self, batch: Batch) -> Result<&[Run], Batch> {
        let (first, is_parallel) = (self.runs.len(), batch.is_parallel);
        let Some(results) = self.results.get(first..first + batch.devices.len()) else { return Err(batch) };
        let runs = batch.devices.into_iter().zip(results).map(|(device, &passed)| Run { device, is_parallel, passed });
        self.runs.extend(runs);
        Ok(&self.runs[first..])
    }
}
