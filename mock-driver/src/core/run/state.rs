//! The settings of one simulator, and the parts that make up its state.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use clrig::raw::Entry;
use clrig::raw::sys::CL_DEVICE_GLOBAL_MEM_SIZE;
use clrig_interp::{Budget, Effort};

use super::callbacks::Callbacks;
use super::completion::Completions;
use super::job::QueuedJob;
use super::output::{CoverageTracker, Printf};
use super::probe::Probe;
use crate::core::base::{Id, ObjectTable};
use crate::core::host_memory::{HostPointers, Losses, Mappings, Quarantine, Transfers, WatchBudget};
use crate::core::interop::{Graphics, Imports, Semaphores};
use crate::core::object::{Device, Forgiven, GlobalMemory, Platform};
use crate::core::order::{Flushes, Graph, QueueRaces, ThreadOrder};
use crate::profile::Profile;
use crate::report::{Finding, HostCall, Kind, Log, Observer, Sink};

/// The choices that [`Builder`](crate::Builder) collects. Its methods say what each one means.
#[derive(Clone)]
pub struct Settings {
    pub profile: Arc<Profile>,
    pub devices: usize,
    pub seed: u64,
    pub budget: Budget,
    pub effort: Effort,
    pub compiles: bool,
    pub deadlock_timeout: Option<Duration>,
    pub coverage: bool,
    pub capture_printf: bool,
    pub allowed: BTreeSet<Kind>,
    pub denied: BTreeSet<Kind>,
    pub sink: Option<Sink>,
    pub on_repeat: Option<fn(&Finding, u64)>,
    pub observer: Observer,
    pub probe: Option<Arc<dyn Probe>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            profile: Profile::standard(),
            devices: 1,
            seed: 0,
            budget: Budget::default(),
            effort: Effort::default(),
            compiles: true,
            deadlock_timeout: None,
            coverage: false,
            capture_printf: false,
            allowed: BTreeSet::new(),
            denied: BTreeSet::new(),
            sink: None,
            on_repeat: None,
            observer: Observer::default(),
            probe: None,
        }
    }
}

/// All that one simulator knows.
///
/// Each part keeps its own data private and has its own methods. The methods of `State`, in the other files of this
/// folder, are the steps that involve several parts.
pub struct State {
    pub(super) settings: Settings,
    pub(super) forgiven: Forgiven,
    pub log: Log,
    /// The parts that may hold a watch come before those that own memory, so that they are dropped first.
    pub transfers: Transfers,
    pub host_pointers: HostPointers,
    pub watch_budget: WatchBudget,
    pub objects: ObjectTable,
    pub platform: Id<Platform>,
    pub devices: Vec<Id<Device>>,
    pub memory: GlobalMemory,
    pub quarantine: Quarantine,
    pub mappings: Mappings,
    pub(super) losses: Losses,
    pub(super) races: QueueRaces,
    pub thread_order: ThreadOrder,
    pub flushes: Flushes,
    pub imports: Imports,
    pub semaphores: Semaphores,
    /// The latest sync point that a recorded command was given.
    pub sync_points: u32,
    pub graph: Graph<QueuedJob>,
    pub(super) completions: Completions,
    pub callbacks: Callbacks,
    /// The simulated GL, which is made when the host first calls it.
    pub graphics: Option<Box<dyn Graphics>>,
    pub printf: Printf,
    pub coverage: CoverageTracker,
    /// Whether the process is exiting, so that the host's memory behind `CL_MEM_USE_HOST_PTR` may be gone.
    pub(super) is_exiting: bool,
    /// Set by a thread that is ending the process and cannot get the lock. It stops the running kernel, and no command
    /// runs after that.
    pub(super) interrupt: Arc<AtomicBool>,
}

impl State {
    pub fn new(settings: Settings) -> Self {
        let mut objects = ObjectTable::new();
        let found_by = |entry| HostCall::new(entry, None);
        let platform = objects.insert(Platform, &[], found_by(Entry::GetPlatformIds));
        let devices = (0..settings.devices).map(|_| objects.insert(Device, &[], found_by(Entry::GetDeviceIds)));
        let devices = devices.collect();
        objects.allow_all_leaks();
        let mut log = Log::new(settings.allowed.clone(), settings.denied.clone(), settings.sink.clone());
        log.on_repeat = settings.on_repeat;
        for shortfall in &settings.profile.shortfalls {
            log.add(Finding::on_host(Kind::Unsupported, shortfall, shortfall));
        }
        let forgiven = Forgiven::by(&settings.profile);
        Self {
            forgiven,
            log,
            host_pointers: HostPointers::new(forgiven.missing_map),
            watch_budget: WatchBudget::default(),
            losses: Losses::default(),
            thread_order: ThreadOrder::default(),
            flushes: Flushes::default(),
            graph: Graph::new(settings.seed),
            memory: GlobalMemory::new(settings.profile.number(CL_DEVICE_GLOBAL_MEM_SIZE)),
            printf: Printf::new(settings.capture_printf),
            coverage: CoverageTracker::new(settings.coverage),
            settings,
            objects,
            platform,
            devices,
            quarantine: Quarantine::default(),
            mappings: Mappings::default(),
            transfers: Transfers::default(),
            races: QueueRaces::default(),
            imports: Imports::default(),
            semaphores: Semaphores::default(),
            sync_points: 0,
            completions: Completions::default(),
            callbacks: Callbacks::default(),
            graphics: None,
            is_exiting: false,
            interrupt: Arc::default(),
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Relaxed)
    }

    pub fn observer(&self) -> &Observer {
        &self.settings.observer
    }

    pub fn profile(&self) -> &Arc<Profile> {
        &self.settings.profile
    }
}
