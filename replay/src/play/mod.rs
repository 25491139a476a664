//! Makes the calls of one process on a driver, and passes on the results that the recorded host saw.
//!
//! `decode` turns values into arguments, and lets no pointer through that is not valid for all that the driver will
//! touch. `binaries` exchanges the recorded driver's for ours, `memory` has the blocks, `threads` makes each call on a
//! thread of its own number, and `tracer` listens to the simulator.

mod binaries;
mod decode;
mod memory;
mod threads;
mod tracer;

use std::collections::BTreeMap;
use std::ptr;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use clrig::raw::sys::*;
use clrig::raw::{Call, Class, Driver, Entry, ErrorCode, ObjectKind, Returns};
use clrig_mock::Simulator;
use clrig_mock::probe::{Caller, Place};
use rustc_hash::FxHashMap;

use crate::calls::{Treatment, known_status, require_event, treatment};
use crate::compare::{Command, Shown};
use crate::error::{Error, Result, damaged};
use crate::format::{self, Data, Id, Item, Process, Recording, Site, printable};
pub use binaries::Binaries;
use memory::{Block, Memory};
use threads::Threads;
pub use tracer::{Tracer, Watcher};

/// The most places of calls that a process keeps, over all its replays.
const MOST_CALLERS: usize = 100_000;

/// What a replay runs on.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Simulated(&'a Simulator, &'a Tracer),
    Real(&'a Arc<dyn Driver>),
}

/// A result that the recorded host saw.
pub struct Seen<'a> {
    pub command: Command,
    /// Its position among the results of its command.
    pub index: usize,
    pub recorded: Vec<u8>,
    pub ours: &'a [u8],
    pub shown: Option<Shown>,
}

/// Why the replay of a process has stopped before its end.
pub enum Halt {
    /// The recording cannot go on, for this reason.
    Gap(String),
    /// The driver has refused a call that the recorded one took.
    Refused(Command, ErrorCode),
    /// No more was wanted.
    Enough,
}

impl Halt {
    /// Says what has kept a replay on the simulator from going on, unless no more was wanted.
    pub fn obstacle(self) -> Option<String> {
        match self {
            Self::Gap(reason) => Some(reason),
            Self::Refused(command, code) => Some(format!("{command} gives {code} on the simulator")),
            Self::Enough => None,
        }
    }
}

/// A call that failed on the recorded device.
pub struct Failure {
    /// The call, which has the number of the one before it.
    pub command: Command,
    pub code: ErrorCode,
    pub log: String,
    /// Whether the call was a build, and has failed here too.
    pub fails_here: bool,
}

/// What a pass tells its caller. Each function gives `false` if no more is wanted.
pub trait Listener {
    fn seen(&mut self, seen: Seen<'_>) -> Result<bool>;
    fn failed(&mut self, _: Failure) {}
}

/// A command that may still use some blocks, or whose results have not been compared.
struct Flight {
    command: Command,
    event: cl_event,
    _holds: Vec<Arc<Block>>,
    /// The block that lives only for this command.
    transit: Option<Id>,
    /// What the host saw, once the recorded command has ended.
    seen: Option<Vec<(Id, Data)>>,
}

pub struct Player<'a> {
    recording: &'a Recording,
    binaries: &'a Binaries,
    process: &'a Process,
    target: Target<'a>,
    driver: Arc<dyn Driver>,
    objects: FxHashMap<Id, (ObjectKind, *mut c_void)>,
    /// Our number for each sync point, by its command buffer and its recorded number.
    sync_points: FxHashMap<(Id, u64), u64>,
    memory: Memory,
    flights: BTreeMap<u64, Flight>,
    /// The number of flights at which those that have ended are next looked for.
    swept_at: usize,
    /// The events that a callback awaits, each with the references to it that are held for that.
    awaited: FxHashMap<Id, usize>,
    threads: Threads,
    callers: Vec<Option<&'static Caller>>,
    /// The number of the next call of the process.
    calls: u64,
    /// The calls and the launches of the whole recording that have been passed.
    pub passed: (u64, u64),
    /// Whether the program has failed a command on purpose, through a user event.
    has_cancelled: bool,
    has_failed_build: bool,
    halt: Option<Halt>,
}

impl<'a> Player<'a> {
    /// Gets ready to replay a process, which follows this many calls and launches.
    pub fn new(
        (recording, binaries): (&'a Recording, &'a Binaries),
        process: &'a Process,
        target: Target<'a>,
        passed: (u64, u64),
        most_memory: u64,
    ) -> Result<Self> {
        let (driver, devices) = match target {
            Target::Simulated(simulator, _) => choose_devices(&simulator.driver(), ""),
            Target::Real(driver) => choose_devices(driver, &process.device_name()),
        }?;
        let ids = process.devices.iter().map(|device| device.0);
        let objects = ids.zip(devices.iter().cycle()).map(|(id, &device)| (id, (ObjectKind::Device, device))).collect();
        let (sync_points, flights, awaited, threads) = Default::default();
        Ok(Self {
            recording,
            binaries,
            process,
            target,
            driver,
            objects,
            sync_points,
            memory: Memory::new(most_memory),
            flights,
            swept_at: 16,
            awaited,
            threads,
            callers: vec![None; process.sites.len()],
            calls: 0,
            passed,
            has_cancelled: false,
            has_failed_build: false,
            halt: None,
        })
    }

    /// Replays the process. Afterwards no command may run unless the blocks that are returned are still there.
    pub fn run(mut self, listener: &mut dyn Listener) -> (Result<Option<Halt>>, impl Sized + use<>) {
        let played = self.recording.for_each_item(self.process, |item| {
            self.take(item, listener)?;
            if self.tracer().is_some_and(Tracer::has_had_enough) {
                self.halt.get_or_insert(Halt::Enough);
            }
            Ok(self.halt.is_none())
        });
        let ended = played.and_then(|()| if self.halt.is_none() { self.land_the_rest(listener) } else { Ok(()) });
        // SAFETY: these references are ours.
        unsafe {
            self.flights.values().for_each(|flight| _ = self.driver.release_event(flight.event));
            for (event, &references) in &self.awaited {
                (0..references).for_each(|_| _ = self.driver.release_event(self.objects[event].1));
            }
            self.memory.let_go(&*self.driver);
        }
        (ended.map(|()| self.halt), (self.memory, self.flights))
    }

    fn tracer(&self) -> Option<&'a Tracer> {
        if let Target::Simulated(_, tracer) = self.target { Some(tracer) } else { None }
    }

    fn data(&self, data: &Data) -> Result<Vec<u8>> {
        self.recording.data(self.process, data, self.memory.most)
    }

    fn take(&mut self, item: Item, listener: &mut dyn Listener) -> Result {
        match item {
            Item::Call(call) => {
                let waits = self.call(call)?;
                if waits || self.flights.len() >= self.swept_at {
                    self.settle(listener)?;
                    self.swept_at = 16 + 2 * self.flights.len();
                }
            }
            Item::Failed { function, site, code, log, .. } => {
                let command = Command { launch: None, ..self.command(self.process.function(function)?, site)? };
                let (code, fails_here) = (ErrorCode(code), std::mem::take(&mut self.has_failed_build));
                if !(self.has_cancelled && code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
                    listener.failed(Failure { command, code, log, fails_here });
                }
            }
            Item::Put { block, data } => {
                let addresses = self.memory.put(block, &self.data(&data)?)?;
                self.tracer().into_iter().for_each(|tracer| tracer.state().provenance.fill(addresses.clone()));
            }
            Item::Done { call, seen } => {
                let Some(flight) = self.flights.get_mut(&call) else { return damaged("a result has no command") };
                flight.seen = Some(seen);
                if let Target::Real(driver) = self.target {
                    // SAFETY: the event is held.
                    unsafe { driver.wait_for_events(1, &flight.event) };
                }
                if !self.land(call, listener)? {
                    // Later commands may change shared memory before the simulator's host could see it.
                    let seen = self.flights.get_mut(&call).and_then(|flight| flight.seen.as_mut());
                    seen.into_iter().for_each(|seen| seen.retain(|(block, _)| !self.memory.is_shared(*block)));
                }
            }
            Item::Binary { program, digest } => self.keep_binary(program, digest)?,
            Item::Drop(block) => self.memory.forget(block),
            Item::Polled { event, is_complete } => {
                let event = self.object(event, ObjectKind::Event)?;
                // SAFETY: the event is one that the driver gave.
                if unsafe { known_status(&*self.driver, event, false) } > CL_COMPLETE && is_complete {
                    self.wait(event);
                }
                if is_complete {
                    self.settle(listener)?;
                }
            }
            Item::Awaited(event) => {
                // SAFETY: the event is one that the driver gave.
                let is_held = unsafe { self.driver.retain_event(self.object(event, ObjectKind::Event)?) } == CL_SUCCESS;
                *self.awaited.entry(event).or_default() += usize::from(is_held);
            }
            Item::CalledBack(id) => {
                if let Some(references @ 1..) = self.awaited.get_mut(&id) {
                    *references -= 1;
                    let event = self.object(id, ObjectKind::Event)?;
                    self.wait(event);
                    // SAFETY: the reference is ours.
                    unsafe { self.driver.release_event(event) };
                    self.settle(listener)?;
                }
            }
            Item::Gap(reason) => self.halt = Some(Halt::Gap(printable(&reason))),
            Item::Start(_)
            | Item::Function(_)
            | Item::Site(_)
            | Item::Device { .. }
            | Item::Source { .. }
            | Item::End
            | Item::Retracted(_) => {}
        }
        Ok(())
    }

    fn wait(&self, event: cl_event) {
        // SAFETY: the event is one that the driver gave. A command that has failed shows in its results.
        unsafe { self.driver.wait_for_events(1, &event) };
    }

    fn object(&self, id: Id, kind: ObjectKind) -> Result<*mut c_void> {
        let found = self.objects.get(&id).filter(|object| object.0 == kind);
        found.map_or_else(|| damaged("a call names an object that was never made"), |object| Ok(object.1))
    }

    /// Describes the latest call.
    fn command(&mut self, entry: Entry, site: Option<u32>) -> Result<Command> {
        let caller =
            match site.map(|site| self.callers.get_mut(site as usize).zip(self.process.sites.get(site as usize))) {
                None => caller_at(None),
                Some(Some((caller, site))) => caller.get_or_insert_with(|| caller_at(Some(site))),
                Some(None) => return damaged("a call has no place"),
            };
        Ok(Command { call: self.passed.0, launch: format::launches(entry).then_some(self.passed.1), entry, caller })
    }

    /// Makes a call, and tells whether it has waited for any command.
    fn call(&mut self, mut recorded: format::Call) -> Result<bool> {
        let (number, entry) = (self.calls, self.process.function(recorded.function)?);
        self.calls += 1;
        self.passed = (self.passed.0 + 1, self.passed.1 + u64::from(format::launches(entry)));
        if treatment(entry) != Treatment::Kept {
            return damaged(format!("it calls {entry}, which no recording does"));
        } else if self.process.retracted.contains(&number) {
            return Ok(false);
        }
        let command = self.command(entry, recorded.site)?;
        if entry == Entry::CreateProgramWithBinary {
            self.exchange_binaries(&mut recorded)?;
        }
        let mut decoded = self.decode(entry, &recorded)?;
        let mut event = ptr::null_mut();
        let is_held = recorded.is_followed || !decoded.holds.is_empty() && !decoded.call.is_blocking();
        let place =
            (is_held || decoded.event.is_some()).then(|| require_event(&mut decoded.call, &mut event)).flatten();
        if let Target::Simulated(simulator, tracer) = self.target {
            tracer.expect(simulator.tick(), command, recorded.is_followed);
        }
        let is_last = self.process.last_calls.get(&recorded.thread) == Some(&number);
        // SAFETY: `decode` has made each pointer valid, and `decoded` keeps it so. Only a simulator is given a
        // recording that is not trusted, and it checks each handle.
        let (result, status) =
            unsafe { self.threads.send(recorded.thread, is_last, decoded.call, command.caller, &self.driver) }?;
        self.has_cancelled |= matches!(decoded.call, Call::SetUserEventStatus { execution_status: ..0, .. });
        self.has_failed_build = recorded.has_failed && status != CL_SUCCESS;

        let handle = ptr::with_exposed_provenance_mut(result as usize);
        if let (Returns::Object(kind), 1..) = (entry.returns(), result) {
            self.name(recorded.result, kind, handle)?;
        }
        let lacks_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || entry == Entry::SvmAlloc && result == 0;
        match entry.class() {
            _ if lacks_memory && self.tracer().is_some() => return Err(Error::TooLarge(self.memory.most)),
            _ if status == CL_SUCCESS && !lacks_memory => {}
            // The simulator has reported a handle that was released before.
            Class::Release | Class::Retain => return Ok(false),
            _ if recorded.has_failed => return Ok(false),
            _ => {
                self.halt = Some(match entry {
                    Entry::CreateProgramWithBinary => Halt::Gap(BINARY.into()),
                    _ => Halt::Refused(command, status),
                });
                // A blocking command that has failed may still be queued.
                self.memory.keep(decoded.holds);
                return Ok(false);
            }
        }
        // SAFETY: the call has succeeded with this result.
        unsafe { self.note_memory((decoded.call, &decoded.holds), &recorded, handle) }?;
        if let Some((key, place)) = decoded.sync_point {
            // SAFETY: the place is one of the call's own, and has been written.
            self.sync_points.insert(key, unsafe { place.read() }.into());
        }
        if let Some(id) = decoded.event {
            self.name(id, ObjectKind::Event, event)?;
        }
        if is_held && place.is_some() {
            if decoded.event.is_some() {
                // SAFETY: the call has just given the event.
                unsafe { self.driver.retain_event(event) };
            }
            let seen = (!recorded.is_followed).then(Vec::new);
            self.flights
                .insert(number, Flight { command, event, _holds: decoded.holds, transit: decoded.transit, seen });
        }
        Ok(entry.class() == Class::Wait || decoded.call.is_blocking())
    }

    fn name(&mut self, id: Id, kind: ObjectKind, handle: *mut c_void) -> Result {
        match self.objects.insert(id, (kind, handle)) {
            Some(_) if id != 0 => damaged("two objects have one number"),
            _ => Ok(()),
        }
    }

    /// Lands the flights whose commands have ended, both here and in the recording.
    fn settle(&mut self, listener: &mut dyn Listener) -> Result {
        let done =
            Vec::from_iter(self.flights.iter().filter(|(_, flight)| flight.seen.is_some()).map(|(&call, _)| call));
        done.into_iter().try_for_each(|call| self.land(call, listener).map(drop))
    }

    /// Compares the results of a command and forgets it, if it has ended. It tells whether it has.
    fn land(&mut self, call: u64, listener: &mut dyn Listener) -> Result<bool> {
        // SAFETY: the event is held.
        let status = |flight: &Flight| unsafe { known_status(&*self.driver, flight.event, self.tracer().is_some()) };
        let Some(status @ ..=CL_COMPLETE) = self.flights.get(&call).map(status) else { return Ok(false) };
        let Some(Flight { command, event, transit, seen, .. }) = self.flights.remove(&call) else { return Ok(false) };
        // SAFETY: the reference is ours.
        unsafe { self.driver.release_event(event) };
        let mut shown = self.tracer().and_then(|tracer| tracer.take_shown(command.call));
        for (index, (block, data)) in seen.unwrap_or_default().into_iter().enumerate() {
            // A mapping is gone if the host has unmapped it without ever waiting for it.
            let Some((ours, addresses)) = self.memory.bytes(block).filter(|_| self.halt.is_none()) else { continue };
            let recorded = self.data(&data)?;
            let shown = match self.memory.is_shared(block) {
                true => self.tracer().map(|tracer| tracer.shown_in_place(addresses)),
                false => shown.take(),
            };
            if recorded.len() != ours.len() || shown.as_ref().is_some_and(|shown| !shown.fits(ours.len())) {
                return damaged("a result has the wrong size");
            } else if status != CL_COMPLETE {
                self.halt = Some(Halt::Refused(command, ErrorCode(status)));
            } else if !listener.seen(Seen { command, index, recorded, ours: &ours, shown })? {
                self.halt = Some(Halt::Enough);
            }
        }
        transit.into_iter().for_each(|block| self.memory.forget(block));
        Ok(true)
    }

    /// Waits for the results that the recorded driver gave before its host had waited for them.
    fn land_the_rest(&mut self, listener: &mut dyn Listener) -> Result {
        let is_owed = |flight: &&Flight| flight.seen.as_ref().is_some_and(|seen| !seen.is_empty());
        self.flights.values().filter(is_owed).for_each(|flight| self.wait(flight.event));
        self.settle(listener)
    }
}

const BINARY: &str = "the program loads a binary of another driver's, whose source the recording lacks";

/// Gives the devices of the platform that has a device of this name, with that device first, or else of the first
/// platform that has any.
fn choose_devices(driver: &Arc<dyn Driver>, name: &str) -> Result<(Arc<dyn Driver>, Vec<cl_device_id>)> {
    const MOST: usize = 64;
    let mut found = Vec::new();
    // SAFETY: each list has the room that its call is told of, and each handle comes from the driver.
    unsafe {
        let (mut platforms, mut count) = ([ptr::null_mut(); MOST], 0);
        driver.get_platform_ids(MOST as u32, platforms.as_mut_ptr(), &mut count);
        for &platform in platforms.iter().take(count as usize) {
            let (driver, mut devices, mut count) =
                (driver.for_platform(platform).unwrap_or(driver.clone()), vec![ptr::null_mut(); MOST], 0);
            driver.get_device_ids(platform, CL_DEVICE_TYPE_ALL, MOST as u32, devices.as_mut_ptr(), &mut count);
            devices.truncate(count as usize);
            let is_other = |&device: &cl_device_id| {
                let own = crate::calls::answer(|room, out, size| {
                    driver.get_device_info(device, CL_DEVICE_NAME, room, out, size)
                });
                own.is_none_or(|own| String::from_utf8_lossy(&own).trim_end_matches('\0') != name)
            };
            devices.sort_by_cached_key(is_other);
            found.extend(devices.first().map(|first| (is_other(first), driver.clone(), devices.clone())));
        }
    }
    let best = found.into_iter().min_by_key(|(is_other, ..)| *is_other);
    best.map(|(_, driver, devices)| (driver, devices)).ok_or(Error::Unusable("the driver has no device".into()))
}

/// Gives the caller that findings name for a site. They keep callers for good, so each is made only once.
fn caller_at(site: Option<&Site>) -> &'static Caller {
    static NOWHERE: LazyLock<Caller> = LazyLock::new(|| Caller::new(|| None));
    static KNOWN: LazyLock<Mutex<FxHashMap<Site, &'static Caller>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(site) = site.filter(|site| known.len() < MOST_CALLERS || known.contains_key(site)) else {
        return &NOWHERE;
    };
    known.entry(site.clone()).or_insert_with(|| {
        let Site { function, file, line, address } = site.clone();
        let mut place = Place { function, file, line, address, ..Place::default() };
        place.key = place.to_string();
        Box::leak(Box::new(Caller::new(|| Some(place))))
    })
}
