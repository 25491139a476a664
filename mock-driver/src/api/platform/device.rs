//! The entry points that list and query the platform and its devices.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use clrig::raw::simulated::{CallbackPanic, PLATFORM_CALLBACK_PANICKED};
use clrig::raw::sys::*;

use crate::api::decode::{Answer, Out, Text};
use crate::core::base::{ClResult, Handle, Id, ObjectTable, Rejection, require};
use crate::core::object::{Device, Platform};
use crate::core::run::Session;
use crate::profile::{Value, packed_version};
use crate::report::{Finding, Kind};

const DEVICE_TYPES: cl_device_type = CL_DEVICE_TYPE_DEFAULT
    | CL_DEVICE_TYPE_CPU
    | CL_DEVICE_TYPE_GPU
    | CL_DEVICE_TYPE_ACCELERATOR
    | CL_DEVICE_TYPE_CUSTOM;

/// Checks the outputs of a call that lists platforms or devices. A list that is not null must have room for an entry,
/// and the host must want the list or the count. Either mistake gives `CL_INVALID_VALUE`.
fn require_outputs(list: Out<Handle>, count: Out<cl_uint>, name: &str) -> ClResult {
    require!(list.room() > 0 || list.is_null(), CL_INVALID_VALUE, "`num_entries` is 0, so `{name}` must be null");
    require!(!list.is_null() || !count.is_null(), CL_INVALID_VALUE, "`{name}` and `num_{name}` are both null");
    Ok(())
}

/// Lays out an array of `cl_name_version`. Each element is a version and then a name in 64 bytes, which end in a NUL.
fn names_with_versions(names: &[(impl AsRef<str>, cl_version)]) -> Vec<u8> {
    let padded = |name: &str| name.bytes().take(63).chain(std::iter::repeat(0)).take(64).collect::<Vec<_>>();
    names.iter().flat_map(|(name, version)| [version.to_ne_bytes().into(), padded(name.as_ref())].concat()).collect()
}

/// Gives the addresses of C strings with these texts. The host keeps them as long as it likes, so they are never freed.
fn lasting_c_strings(texts: &[&'static str]) -> Vec<usize> {
    static MADE: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());
    let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
    let address = |&text| made.entry(text).or_insert_with(|| format!("{text}\0")).as_ptr().expose_provenance();
    texts.iter().map(address).collect()
}

impl ObjectTable {
    /// Gives the devices' handles as the numbers that a query answers with.
    pub fn device_handles(&mut self, devices: &[Id<Device>]) -> Vec<usize> {
        devices.iter().map(|&device| self.handle(device).0).collect()
    }
}

impl Session<'_> {
    /// Requires a valid platform, or null. The specification leaves the meaning of null to the implementation, and
    /// drivers take it for their own platform.
    pub fn require_platform(&self, platform: Handle) -> ClResult {
        if platform != Handle::NULL {
            self.objects.find::<Platform>(platform, "platform")?;
        }
        Ok(())
    }

    fn platform_handle(&mut self) -> Handle {
        let platform = self.platform;
        self.objects.handle(platform)
    }

    /// Gives the devices that match a mask of device types.
    pub fn devices_of_type(&mut self, mut wanted: cl_device_type) -> ClResult<Vec<Id<Device>>> {
        if wanted == cl_device_type::MAX {
            let (call, subject) = (self.call, "`device_type` is CL_DEVICE_TYPE_ALL, sign-extended from an int");
            let finding = Finding::on_host(Kind::InvalidArgument, subject, format!("in {}, {subject}", call.entry));
            let why = "this is harmless, since drivers test only the bits that they know; keep it in a cl_device_type";
            self.log.add(finding.hazard().called_by(call).note(why));
            wanted = CL_DEVICE_TYPE_ALL;
        }
        // The mask must be `CL_DEVICE_TYPE_ALL`, or at least one known type and nothing else. Any other mask gives
        // `CL_INVALID_DEVICE_TYPE`.
        require!(
            wanted == CL_DEVICE_TYPE_ALL || (wanted != 0 && wanted & !DEVICE_TYPES == 0),
            CL_INVALID_DEVICE_TYPE,
            "`device_type` is {wanted:#x}, and must be CL_DEVICE_TYPE_ALL or a combination of device types"
        );
        // The devices are alike, so their type matches all of them or none. `CL_DEVICE_TYPE_DEFAULT` stands for exactly
        // one device, which here is the first.
        let count = match wanted {
            _ if wanted & self.profile().number(CL_DEVICE_TYPE) & !CL_DEVICE_TYPE_DEFAULT != 0 => self.devices.len(),
            _ => usize::from(wanted & CL_DEVICE_TYPE_DEFAULT != 0),
        };
        let found: Vec<_> = self.devices.iter().copied().take(count).collect();
        // No match gives `CL_DEVICE_NOT_FOUND`. That is no finding, because programs ask for each type in turn.
        if found.is_empty() { Err(Rejection::quiet(CL_DEVICE_NOT_FOUND)) } else { Ok(found) }
    }

    pub fn get_platform_ids(&mut self, platforms: Out<Handle>, count: Out<cl_uint>) -> ClResult {
        require_outputs(platforms, count, "platforms")?;
        platforms.enumerate(count, &[self.platform_handle()]);
        Ok(())
    }

    pub fn get_platform_info(&mut self, platform: Handle, name: cl_platform_info, answer: Answer) -> ClResult {
        self.require_platform(platform)?;
        // This query is clrig's own. The safe API uses it to report that a callback has panicked.
        if name == PLATFORM_CALLBACK_PANICKED {
            let (panic, flag) = CallbackPanic::told_by_query();
            self.callbacks.add_panics([panic]);
            return answer.value(flag);
        }
        let (version, names) = (self.profile().version(), &self.profile().platform);
        // A platform lists the extensions that all its devices have. It also lists `cl_khr_icd`, here as version 1.0.0,
        // because no loader accepts a platform without it.
        let mut extensions = match self.profile().value(CL_DEVICE_EXTENSIONS_WITH_VERSION) {
            Some(Value::Names(names)) => names.iter().map(|(name, version)| (name.as_str(), *version)).collect(),
            _ => Vec::from_iter(self.profile().text(CL_DEVICE_EXTENSIONS).split_whitespace().map(|name| (name, 0))),
        };
        extensions.extend((!self.profile().has_extension("cl_khr_icd")).then_some(("cl_khr_icd", 1 << 22)));
        match self.profile().known_query(name) {
            CL_PLATFORM_PROFILE => answer.text(self.profile().text(CL_DEVICE_PROFILE)),
            // The simulator names itself last, where it disturbs no program that parses the vendor's part.
            CL_PLATFORM_VERSION => {
                let imitated = format!("OpenCL {version} {}", names.release);
                answer.text(format!("{} clrig {}", imitated.trim_end(), env!("CARGO_PKG_VERSION")))
            }
            CL_PLATFORM_NAME => answer.text(&names.name),
            CL_PLATFORM_VENDOR => answer.text(&names.vendor),
            CL_PLATFORM_EXTENSIONS => answer.text(Vec::from_iter(extensions.iter().map(|&(name, _)| name)).join(" ")),
            CL_PLATFORM_ICD_SUFFIX_KHR => answer.text(&names.icd_suffix),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => answer.value::<cl_ulong>(1),
            CL_PLATFORM_NUMERIC_VERSION => answer.value(packed_version(version)),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => answer.list(&names_with_versions(&extensions)),
            _ => self.profile().extension_platform_info(name, answer),
        }
    }

    pub fn get_device_ids(
        &mut self,
        platform: Handle,
        device_type: cl_device_type,
        devices: Out<Handle>,
        count: Out<cl_uint>,
    ) -> ClResult {
        self.require_platform(platform)?;
        require_outputs(devices, count, "devices")?;
        // A host that ignores `CL_DEVICE_NOT_FOUND` should still read a count of 0.
        count.set(0);
        let found = self.devices_of_type(device_type)?;
        let handles: Vec<_> = found.into_iter().map(|device| self.objects.handle(device)).collect();
        devices.enumerate(count, &handles);
        Ok(())
    }

    /// Answers from the profile, which holds only the queries that the device's version has.
    pub fn get_device_info(&mut self, device: Handle, name: cl_device_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Device>(device, "device")?;
        let position = self.devices.iter().position(|&other| other == id).unwrap_or_default();
        let own = self.profile().distinct_value(name, position);
        match own.as_ref().or(self.profile().value(name)) {
            _ if name == CL_DEVICE_PLATFORM => answer.handle(self.platform_handle()),
            // AMD's driver gives as many of the two sizes as there is room for.
            Some(Value::Sizes(sizes)) if name == CL_DEVICE_GLOBAL_FREE_MEMORY_AMD => {
                answer.list(sizes).or_else(|_| answer.list(&sizes[..1]))
            }
            Some(&Value::Uint(number)) => answer.value(number),
            Some(&Value::Ulong(number)) => answer.value(number),
            Some(&Value::Size(number)) => answer.value(number),
            Some(Value::Sizes(numbers)) => answer.list(numbers),
            Some(Value::Texts(texts)) => answer.list(&lasting_c_strings(texts)),
            Some(Value::Bytes(bytes)) => answer.list(bytes),
            Some(Value::Text(text)) => answer.text(text),
            Some(Value::Names(names)) => answer.list(&names_with_versions(names)),
            None => self.profile().extension_device_info(name, answer),
        }
    }

    /// Only checks the handle. References are counted for sub-devices alone, and the simulator has none.
    pub fn retain_device(&mut self, device: Handle) -> ClResult {
        self.objects.find::<Device>(device, "device").map(drop)
    }

    pub fn release_device(&mut self, device: Handle) -> ClResult {
        self.retain_device(device)
    }

    pub fn get_host_timer(&mut self, device: Handle, host_time: Out<cl_ulong>) -> ClResult {
        self.get_device_and_host_timer(device, host_time, host_time)
    }

    /// Gives the same time twice, because the device and the host share the simulator's clock.
    pub fn get_device_and_host_timer(
        &mut self,
        device: Handle,
        device_time: Out<cl_ulong>,
        host_time: Out<cl_ulong>,
    ) -> ClResult {
        self.objects.find::<Device>(device, "device")?;
        // Both outputs are required, and a null one gives `CL_INVALID_VALUE`.
        require!(!host_time.is_null(), CL_INVALID_VALUE, "`host_timestamp` is null");
        require!(!device_time.is_null(), CL_INVALID_VALUE, "`device_timestamp` is null");
        let now = self.graph.time();
        device_time.set(now);
        host_time.set(now);
        Ok(())
    }

    /// Does nothing, which is allowed because unloading the compiler is only a hint.
    pub fn unload_compiler(&mut self) -> ClResult {
        Ok(())
    }

    pub fn unload_platform_compiler(&mut self, platform: Handle) -> ClResult {
        self.objects.find::<Platform>(platform, "platform").map(drop)
    }

    /// Gives null. In Rust an extension's functions are methods of the driver, and only the C library that wraps the
    /// simulator has addresses to give.
    pub fn get_extension_function_address(&mut self, _name: Text) -> ClResult<Handle> {
        Ok(Handle::NULL)
    }

    pub fn get_extension_function_address_for_platform(&mut self, _: Handle, name: Text) -> ClResult<Handle> {
        self.get_extension_function_address(name)
    }
}
