//! The passes over a recording that lead to a verdict.
//!
//! The first pass compares each result. If some differ, further passes on the simulator try other schedules and other
//! legal roundings. A result that those change is one on which devices may disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use clrig::Cl;
use clrig::raw::sys::*;
use clrig::raw::{Class, Driver};
use clrig_mock::{Builder, DeviceProfile, Finding, Simulator};

use crate::calls::is_build_failure;
use crate::compare::{Command, Mismatch, Shown, Tally, Tolerance, judge};
use crate::error::{Error, Result};
use crate::format::{Process, Recording, printable};
use crate::play::{Binaries, Failure, Halt, Listener, Player, Seen, Target, Tracer, Watcher};
use crate::report::{Difference, Report};

const DEFAULT_MEMORY_LIMIT: u64 = 16 << 30;
/// The most bytes of results that are kept until they can be judged. The replay ends once so many differ.
const MOST_SUSPECT_BYTES: usize = 512 << 20;
/// The most distinct calls that failed on the recorded device of which a report tells.
const MOST_FAILURES: usize = 20;

/// The seeds of the other schedules, and the choices of the other roundings.
const SEEDS: [u64; 3] = [101, 102, 103];
const ROUNDINGS: [&str; 2] =
    ["multiply-add=fused,maths=loose,native-bits=20", "multiply-add=unfused,maths=loose,native-bits=12,filter-bits=8"];
/// How many times as far, and as many, as under another rounding the numbers of a result may differ.
const ROUNDING_MARGIN: u8 = 4;

/// Replays a recording on the simulator, as a regression test.
///
/// # Panics
/// It panics with the [`Report`] if there is a defect or a difference, or if the recording cannot be replayed in full.
#[track_caller]
pub fn check(path: impl AsRef<Path>) {
    match Replay::open(&path).and_then(|replay| replay.run()) {
        Ok(report) => assert!(!report.has_failed() && report.is_complete(), "the replay has failed\n\n{report}\n"),
        Err(error) => panic!("{}: {error}", path.as_ref().display()),
    }
}

/// A recording that has been opened, with the settings for replaying it.
///
/// The file is not trusted. A replay on the simulator reads and writes no other file, and keeps to a limit on memory.
#[must_use]
pub struct Replay {
    pub(crate) recording: Recording,
    binaries: Binaries,
    simulator: Builder,
    choices: Vec<String>,
    tolerance: Tolerance,
    pub(crate) most_memory: u64,
    prints: bool,
}

/// A result that differs, or that cannot be judged yet.
struct Suspect {
    command: Command,
    recorded: Vec<u8>,
    ours: Vec<u8>,
}

/// The number of a result's call, and its position among that call's results.
type Key = (u64, usize);

#[derive(Default)]
struct FirstPass {
    tolerance: Tolerance,
    tally: Tally,
    suspects: BTreeMap<Key, Suspect>,
    /// For each suspect, what the simulator knows of it and the bytes that it gave.
    simulated: BTreeMap<Key, (Shown, Vec<u8>)>,
    suspect_bytes: usize,
    failures: Vec<(Failure, u64)>,
}

impl Listener for FirstPass {
    fn seen(&mut self, Seen { command, index, recorded, ours, shown }: Seen<'_>) -> Result<bool> {
        let mut tally = self.tally;
        if judge([&recorded, ours], shown.as_ref().unwrap_or(&Shown::default()), self.tolerance, &mut tally).is_empty()
        {
            self.tally = tally;
            return Ok(true);
        }
        self.suspect_bytes += 3 * recorded.len();
        self.simulated.extend(shown.map(|shown| ((command.call, index), (shown, ours.into()))));
        self.suspects.insert((command.call, index), Suspect { command, recorded, ours: ours.into() });
        Ok(self.suspect_bytes <= MOST_SUSPECT_BYTES)
    }

    fn failed(&mut self, failure: Failure) {
        let key = |it: &Failure| (it.command.entry, std::ptr::from_ref(it.command.caller), it.code, it.fails_here);
        match self.failures.iter().position(|(known, _)| key(known) == key(&failure)) {
            Some(position) => self.failures[position].1 += 1,
            None if self.failures.len() < MOST_FAILURES || is_of_command(&failure) => self.failures.push((failure, 1)),
            None => {}
        }
    }
}

/// A later pass, which looks only at the suspects.
struct LaterPass<'a, F>(&'a BTreeMap<Key, Suspect>, usize, F);

impl<F: FnMut(Key, Seen<'_>)> Listener for LaterPass<'_, F> {
    fn seen(&mut self, seen: Seen<'_>) -> Result<bool> {
        let Self(suspects, left, take) = self;
        if suspects.contains_key(&(seen.command.call, seen.index)) {
            *left -= 1;
            take((seen.command.call, seen.index), seen);
        }
        Ok(*left > 0)
    }
}

/// Whether a call failed because a command did, as when a kernel faults. NVIDIA's driver then calls the queue invalid.
fn is_of_command(Failure { command, code, log, .. }: &Failure) -> bool {
    let is_runtime = matches!(
        code.0,
        CL_OUT_OF_RESOURCES | CL_INVALID_COMMAND_QUEUE | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST | ..=-9000
    );
    is_runtime && log.is_empty() && matches!(command.entry.class(), Class::Wait | Class::Transfer)
}

/// What the replay of one process on the simulator leaves behind.
pub(crate) struct Simulated {
    pub halt: Option<Halt>,
    pub findings: Vec<Finding>,
    tracer: Arc<Tracer>,
}

impl Replay {
    /// Opens a recording, and checks that it is not damaged.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Recording::open(path.as_ref()).map(Self::new)
    }

    /// Does as [`Self::open`] does, with the bytes of a file.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Recording::of_bytes(bytes.into()).map(Self::new)
    }

    fn new(recording: Recording) -> Self {
        let (binaries, simulator, choices, tolerance) = Default::default();
        Self { recording, binaries, simulator, choices, tolerance, most_memory: DEFAULT_MEMORY_LIMIT, prints: false }
    }

    /// Gives the simulator other settings, such as kinds of finding to allow. A profile that they name is used in place
    /// of the recorded device.
    pub fn simulator(self, simulator: Builder) -> Self {
        Self { simulator, ..self }
    }

    /// Changes what the specification leaves to the device, as [`DeviceProfile::choose`] does.
    pub fn choose(mut self, choices: impl Into<String>) -> Self {
        self.choices.push(choices.into());
        self
    }

    /// Sets by what share of their size two floating numbers may differ. The size is that of the larger, or the median
    /// of the numbers that the launch wrote if that is greater. By default the share is 4e-3 for `half`, 1e-5 for
    /// `float` and 1e-12 for `double`. With 0, only equal numbers agree.
    pub fn tolerance(self, share: f64) -> Self {
        Self { tolerance: Tolerance(Some(share)), ..self }
    }

    /// Sets the most bytes that the simulated device may have in use, and likewise the host. The default is 16 GiB.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { most_memory: bytes, ..self }
    }

    /// Has the output of the kernels' `printf` on the simulator go to stdout. By default it is dropped.
    pub fn printing(self) -> Self {
        Self { prints: true, ..self }
    }

    /// Replays the recording on the simulator, as the recorded device and with every check.
    pub fn run(&self) -> Result<Report, Error> {
        self.report(None)
    }

    /// Replays the recording on another driver, and on its device of the recorded name if it has one.
    ///
    /// # Safety
    /// The recording's calls and kernels run unchecked, so it must be trusted as a program would be.
    pub unsafe fn run_on(&self, cl: &Cl) -> Result<Report, Error> {
        self.report(Some(cl.driver()))
    }

    /// Replays the recording on the simulator without comparing results, and gives the findings and the reasons why any
    /// process could not be replayed to its end.
    #[doc(hidden)]
    pub fn watch(&self, watcher: Arc<Mutex<dyn Watcher>>) -> Result<(Vec<Finding>, Vec<String>), Error> {
        struct Deaf;
        impl Listener for Deaf {
            fn seen(&mut self, _: Seen<'_>) -> Result<bool> {
                Ok(true)
            }
        }
        let (mut findings, mut reasons) = (Vec::new(), Vec::new());
        for (process, passed) in self.processes() {
            let simulated = self.simulate(process, passed, Ok, Tracer::new(Some(watcher.clone()), false), &mut Deaf)?;
            findings.extend(simulated.findings);
            if matches!(simulated.halt, Some(Halt::Enough)) {
                break;
            }
            reasons.extend(simulated.halt.and_then(Halt::obstacle));
        }
        Ok((findings, reasons))
    }

    /// Lists the processes, each with the calls and the launches of those before it.
    pub(crate) fn processes(&self) -> impl Iterator<Item = (&Process, (u64, u64))> {
        self.recording.processes.iter().scan((0, 0), |passed, process| {
            Some((process, std::mem::replace(passed, (passed.0 + process.calls, passed.1 + process.launches))))
        })
    }

    pub(crate) fn simulate(
        &self,
        process: &Process,
        passed: (u64, u64),
        vary: impl FnOnce(Builder) -> Result<Builder, clrig_mock::ProfileError>,
        tracer: Tracer,
        listener: &mut dyn Listener,
    ) -> Result<Simulated> {
        let unusable = |error| Error::Unusable(format!("the recorded device cannot be imitated: {error}"));
        let profile = process.devices.first().map(|(_, profile)| DeviceProfile::described(profile)).transpose();
        let builder = self.simulator.clone().or_profile(profile.map_err(unusable)?.unwrap_or_default());
        let chosen = self.choices.iter().try_fold(builder, |builder, choices| builder.choosing(choices));
        let builder = chosen.map_err(|error| Error::Unusable(error.to_string()))?;
        // Only the replay itself could set a user event, so a wait that cannot end at once never will.
        let builder =
            vary(builder).map_err(unusable)?.devices(process.devices.len().max(1)).deadlock_timeout(Duration::ZERO);
        let tracer = Arc::new(tracer);
        let simulator: Simulator = builder.probed(tracer.clone(), self.most_memory).build_for_process();
        let player = Player::new(
            (&self.recording, &self.binaries),
            process,
            Target::Simulated(&simulator, &tracer),
            passed,
            self.most_memory,
        );
        let played = player.map(|player| player.run(listener));
        let findings = simulator.finish_replay(process.has_ended && matches!(played, Ok((Ok(None), _))));
        Ok(Simulated { halt: played?.0?, findings, tracer })
    }

    fn report(&self, real: Option<&Arc<dyn Driver>>) -> Result<Report> {
        let (mut report, here) =
            (Report::default(), if real.is_some() { "on this driver" } else { "on the simulator" });
        let mut devices = BTreeSet::new();
        for (process, passed) in self.processes() {
            let mut first = FirstPass { tolerance: self.tolerance, tally: report.tally, ..FirstPass::default() };
            let (halt, mut findings, fatal) = match real {
                Some(driver) => {
                    let (halt, memory) = Player::new(
                        (&self.recording, &self.binaries),
                        process,
                        Target::Real(driver),
                        passed,
                        self.most_memory,
                    )?
                    .run(&mut first);
                    // Commands that no one has waited for may still be running.
                    std::mem::forget(memory);
                    (halt?, Vec::new(), None)
                }
                None => {
                    let tracer = Tracer::new(None, self.prints);
                    let Simulated { halt, findings, tracer } =
                        self.simulate(process, passed, Ok, tracer, &mut first)?;
                    report.warnings.extend(never_fetched(process, &tracer));
                    (halt, findings, tracer.state().provenance.fatal.take())
                }
            };
            let known = report.differences.len();
            self.judge_suspects(process, passed, &mut first, here, &mut report)?;
            for (failure, count) in first.failures {
                match is_of_command(&failure) {
                    true => report.add(Difference::of_failure(failure.command, failure.code, fatal.clone())),
                    false => report.warnings.push(warning_of(failure, count, here)),
                }
            }
            match halt {
                Some(Halt::Gap(reason)) => {
                    report.gaps.push(format!("`{}` cannot be replayed to its end: {reason}", process.program))
                }
                Some(Halt::Refused(command, code)) => report.add(Difference::of_refusal(command, code, here)),
                Some(Halt::Enough) if report.differences.len() > known => {}
                Some(Halt::Enough) => {
                    report.gaps.push("too many results differ to judge them all; try a larger tolerance".into())
                }
                None if !process.has_ended => report.warnings.push(format!(
                    "the recording of `{}` is cut short, as by a crash or a kill, and was replayed as far as it goes",
                    process.program
                )),
                None => {}
            }
            let has_defect = findings.iter().any(Finding::is_defect);
            report.differences[known..].iter_mut().for_each(|difference| difference.has_other_defect = has_defect);
            findings.retain(|finding| !report.findings.iter().any(|known| known.cause() == finding.cause()));
            report.findings.extend(findings);
            devices.extend(process.devices.first().map(|_| process.device_name()));
            (report.calls, report.launches) = (passed.0 + process.calls, passed.1 + process.launches);
        }
        if self.recording.is_torn && self.recording.processes.iter().all(|process| process.has_ended) {
            report.warnings.push("the recording is cut short, and was replayed as far as it goes".into());
        } else if report.calls == 0 && !self.recording.is_torn {
            report.gaps.push("the recording holds no call".into());
        }
        report.device = if devices.is_empty() { "no device".into() } else { Vec::from_iter(devices).join(" and ") };
        report.differences.sort_by_key(Difference::call);
        Ok(report)
    }

    fn judge_suspects(
        &self,
        process: &Process,
        passed: (u64, u64),
        first: &mut FirstPass,
        here: &str,
        report: &mut Report,
    ) -> Result {
        let FirstPass { suspects, simulated, tally, .. } = first;
        let pass = |vary: &dyn Fn(Builder) -> Result<Builder, _>, take: &mut dyn FnMut(Key, Seen<'_>)| {
            let mut listener = LaterPass(suspects, suspects.len(), take);
            self.simulate(process, passed, vary, Tracer::new(None, false), &mut listener).map(drop)
        };
        if simulated.is_empty() && !suspects.is_empty() {
            // Without the simulator, which may not be able to run the recording, the results are compared as bytes.
            _ = pass(&Ok, &mut |key, seen| simulated.extend(seen.shown.map(|shown| (key, (shown, seen.ours.into())))));
        }
        let shown_of = |key: &Key| simulated.get(key).map(|(shown, _)| shown);
        let mut open: BTreeMap<Key, Vec<Mismatch>> = BTreeMap::new();
        for (key, Suspect { recorded, ours, .. }) in suspects.iter() {
            open.insert(
                *key,
                judge([recorded, ours], shown_of(key).unwrap_or(&Shown::default()), self.tolerance, tally),
            );
        }

        let is_doubtful = |it: &Mismatch| !it.is_undefined && it.writer.iter().any(|it| it.argument.is_some());
        // A race makes a result depend on the schedule too, and is the better reason.
        let is_unordered = |mismatch: &Mismatch| {
            is_doubtful(mismatch) && mismatch.writer.iter().any(|it| it.depends_on_order && it.blame.is_none())
        };
        let roundings = ROUNDINGS.into_iter().filter(|_| self.tolerance.0 != Some(0.0));
        for variant in SEEDS.into_iter().map(Ok).chain(roundings.map(Err)) {
            if !open.values().flatten().any(if variant.is_ok() {
                &is_unordered as &dyn Fn(_) -> _
            } else {
                &is_doubtful
            }) {
                continue;
            }
            let vary = |builder: Builder| {
                variant.map_or_else(|choices| builder.clone().choosing(choices), |seed| Ok(builder.clone().seed(seed)))
            };
            pass(&vary, &mut |key, seen| {
                let Some(((shown, base), mismatches)) = simulated.get(&key).zip(open.get_mut(&key)) else { return };
                for change in judge([seen.ours, base], shown, Tolerance::NONE, &mut Tally::default()) {
                    mismatches.retain(|mismatch| {
                        let is_as_small = mismatch.distance <= f64::from(ROUNDING_MARGIN) * change.distance
                            && mismatch.count <= u64::from(ROUNDING_MARGIN) * change.count;
                        let is_changed = is_doubtful(mismatch) && mismatch.has_writer(change.writer.as_ref());
                        match variant {
                            Ok(_) if is_changed && is_unordered(mismatch) => {
                                let runs =
                                    shown.written.iter().filter(|(_, writer, _)| mismatch.has_writer(Some(writer)));
                                tally.unordered += runs.map(|(run, ..)| run.len() as u64).sum::<u64>();
                            }
                            Err(_) if is_changed && is_as_small => tally.rounded += mismatch.count,
                            _ => return true,
                        }
                        false
                    });
                }
            })?;
        }
        for (key, mismatches) in open {
            let blame = shown_of(&key).and_then(|shown| shown.blame.clone());
            for mismatch in mismatches {
                // If no defect arose, the undefined value has been allowed, or is harmless.
                if mismatch.is_undefined && blame.is_none() && mismatch.writer.iter().all(|it| it.blame.is_none()) {
                    tally.undefined += mismatch.count * mismatch.ty.size() as u64;
                } else {
                    report.add(Difference::of_result(mismatch, suspects[&key].command, blame.clone(), here));
                }
            }
        }
        report.tally = *tally;
        Ok(())
    }
}

fn warning_of(failure: Failure, count: u64, here: &str) -> String {
    let Failure { command: Command { entry, caller, .. }, code, log, fails_here } = failure;
    let place = caller.place().map(|place| format!(" {place}")).unwrap_or_default();
    let often = if count > 1 { format!(" {count} times") } else { String::new() };

    let mut warning = format!("{entry}{place} failed{often} on the recorded device, with {code}");
    if is_build_failure(code.0) {
        warning += &format!("\n   = the build {} {here}", if fails_here { "fails too" } else { "succeeds" });
        let lines = log.lines().filter(|line| !line.trim().is_empty()).take(4);
        warning.extend(lines.map(|line| format!("\n   | {}", printable(line))));
    }
    warning
}

/// Warns of results that stayed in the copy which a device with memory of its own keeps of a host pointer.
fn never_fetched(process: &Process, tracer: &Tracer) -> Vec<String> {
    let has_copies = process.devices.iter().any(|(_, profile)| profile.contains("CL_DEVICE_HOST_UNIFIED_MEMORY 0\n"));
    let (state, mut told) = (tracer.state(), BTreeSet::new());
    let writers = state.provenance.never_fetched().filter(|_| has_copies);
    let arguments = writers.filter_map(|writer| Some((writer.command.launch?, writer.argument.as_ref()?)));
    let warnings = arguments.filter(|(_, argument)| told.insert(*argument)).map(|(launch, (kernel, parameter, _))| {
        format!(
            "launch {launch}, of kernel `{kernel}`, wrote `{parameter}`, which lies over a host pointer, and no \
             command ever mapped or read that result\n   = the recorded device keeps a copy of such memory, so a \
             host that read its own pointer saw the old bytes; map the buffer first"
        )
    });
    warnings.collect()
}

impl fmt::Debug for Replay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Replay").field("simulator", &self.simulator).finish_non_exhaustive()
    }
}
