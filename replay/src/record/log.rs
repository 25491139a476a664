//! The state of a recording that is being written.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::{env, io, ptr};

use clrig::layer::query;
use clrig::raw::sys::*;
use clrig::raw::{Driver, ObjectKind};
use clrig_mock::DeviceProfile;
use rustc_hash::FxHashMap;

use super::blocks::{Blocks, Held};
use super::file::Appended;
use crate::calls::answer;
use crate::error::{Error, Result};
use crate::format::{Id, Item, Writer};

/// The source of a program.
#[derive(Clone)]
pub struct Source {
    pub text: Arc<[u8]>,
    /// The options of the latest build.
    pub options: Vec<u8>,
    /// The text with its headers, once a build has needed any.
    pub embedded: Option<Arc<[u8]>>,
    /// Whether the program was made from a binary of this source, which has its options already.
    pub is_binary: bool,
    /// Whether the latest build was only a compilation.
    pub is_object: bool,
}

#[derive(Default)]
pub struct Programs {
    pub sources: FxHashMap<Id, Source>,
    /// Each distinct text, since a program may make one source again and again.
    pub texts: FxHashMap<u128, Arc<[u8]>>,
    /// Each binary that the program has asked for, by its digest, with its source if one build made it of one source.
    pub binaries: FxHashMap<u128, Option<Source>>,
}

pub struct Log {
    pub out: Writer<Appended>,
    pub tell: Box<dyn Fn(&str) + Send>,
    /// The events that are no longer needed.
    pub spent: Vec<Held>,
    /// The object that each handle stood for last. It stays after a release, so that a later use is recorded as it is.
    pub objects: FxHashMap<usize, (Id, ObjectKind)>,
    /// How many references the program has to the object of each handle.
    pub references: FxHashMap<usize, usize>,
    /// The profile of the first device.
    pub profile: Option<String>,
    pub is_simulated: bool,
    pub blocks: Blocks,
    pub programs: Programs,
    warnings: RefCell<Vec<&'static str>>,
    latest_id: Id,
    /// The latest poll, and how often it has come in a row.
    pub polls: ((Id, bool), u32),
    pub has_begun: bool,
    pub has_stopped: bool,
}

impl Log {
    pub fn open(path: &Path, is_new: bool) -> Result<Self> {
        let file = Appended::open(path, is_new).map_err(|cause| Error::File { path: path.into(), cause })?;
        let (spent, objects, references, profile, blocks, programs, warnings, polls) = Default::default();
        let tell = Box::new(|warning: &str| _ = writeln!(io::stderr(), "warning: {warning}"));
        let (out, latest_id, [is_simulated, has_begun, has_stopped]) = (Writer::new(file, 0), 0, [false; 3]);
        let mut log = Self {
            out,
            tell,
            spent,
            objects,
            references,
            profile,
            is_simulated,
            blocks,
            programs,
            warnings,
            latest_id,
            polls,
            has_begun,
            has_stopped,
        };
        if is_new {
            log.out.write_header();
        }
        log.outcome().map(|()| log)
    }

    pub fn start(&mut self) {
        // Processes in different containers may have one id.
        (self.out.process, self.has_begun) = (RandomState::new().hash_one(std::process::id()) as u32, true);
        let program = env::current_exe().unwrap_or_default();
        self.out.item(&Item::Start(program.file_name().unwrap_or_default().to_string_lossy().into()));
    }

    pub fn outcome(&self) -> Result {
        let Some(error) = &self.out.error else { return Ok(()) };
        Err(Error::File { path: self.out.out.path.clone(), cause: io::Error::new(error.kind(), error.to_string()) })
    }

    pub fn warn_once(&self, warning: &'static str) {
        if !self.warnings.borrow().contains(&warning) {
            self.warnings.borrow_mut().push(warning);
            (self.tell)(warning);
        }
    }

    pub fn new_id(&mut self) -> Id {
        self.latest_id += 1;
        self.latest_id
    }

    pub fn adopt(&mut self, handle: *mut c_void, kind: ObjectKind, id: Id) {
        self.objects.insert(handle.addr(), (id, kind));
        self.references.insert(handle.addr(), 1);
    }

    pub fn known(&self, handle: *mut c_void, kind: ObjectKind) -> Option<Id> {
        self.objects.get(&handle.addr()).filter(|known| known.1 == kind).map(|known| known.0)
    }

    /// Writes the profile of a device that a call has used for the first time.
    ///
    /// # Safety
    /// The device is one of the driver's.
    pub unsafe fn introduce(&mut self, device: cl_device_id, driver: &dyn Driver) -> Id {
        // SAFETY: the caller vouches for the device, and `answer` for the room.
        let profile = unsafe {
            let of_device = |name| answer(|room, out, size| driver.get_device_info(device, name, room, out, size));
            let platform: Option<usize> =
                query(|size, out| driver.get_device_info(device, CL_DEVICE_PLATFORM, size, out, ptr::null_mut()));
            let of_platform = |name| {
                let platform = ptr::with_exposed_provenance_mut(platform?);
                answer(|room, out, size| driver.get_platform_info(platform, name, room, out, size))
            };
            let version = of_platform(CL_PLATFORM_VERSION).unwrap_or_default();
            self.is_simulated =
                clrig::raw::simulated::is_simulator(String::from_utf8_lossy(&version).trim_end_matches('\0'));
            DeviceProfile::describe(&of_platform, &of_device)
        };
        let id = self.new_id();
        self.adopt(device, ObjectKind::Device, id);
        self.profile.get_or_insert_with(|| profile.clone());
        self.out.item(&Item::Device { id, profile });
        id
    }
}
