//! Capabilities: groups of functions and extensions that are of use only together, and whether a device has them.

use std::fmt;

use super::object::Device;
use crate::raw::sys::*;
use crate::raw::{Entry, Origin, has_known_command_buffers};
use crate::safe::base::{Error, Result};

pub(crate) const ARM_HARDWARE_BUFFERS: &str = "cl_arm_import_memory_android_hardware_buffer";
const QCOM_RECORDING: &str = "cl_qcom_recordable_queues";

/// The functions of `cl_khr_command_buffer` that a recording calls.
const COMMAND_BUFFER_FUNCTIONS: [Entry; 6] = [
    Entry::CreateCommandBuffer,
    Entry::CommandNdRangeKernel,
    Entry::FinalizeCommandBuffer,
    Entry::GetCommandBufferInfo,
    Entry::EnqueueCommandBuffer,
    Entry::ReleaseCommandBuffer,
];

/// A feature that a program can use only if the device and its driver meet every one of its
/// [requirements](Requirement).
///
/// # Examples
/// ```
/// use clrig::Capability;
/// use clrig_mock::{DeviceProfile, Simulator};
///
/// let simulator = Simulator::builder().profile(DeviceProfile::load("adreno")?).build();
/// let device = simulator.cl().device()?;
/// assert!(device.supports(Capability::Recording)?);
/// assert_eq!(device.missing(Capability::Semaphores)?[0].to_string(), "cl_khr_semaphore");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// The functions of OpenCL 1.1.
    Core,
    /// The functions that OpenCL 1.2 added.
    OpenCl12,
    /// Shared virtual memory.
    Svm,
    /// Making a queue from a list of properties, with `clCreateCommandQueueWithProperties`.
    QueueProperties,
    /// Giving a queue a priority, with `cl_khr_priority_hints`.
    QueuePriorities,
    /// Recording launches and replaying them, with `cl_qcom_recordable_queues` or else `cl_khr_command_buffer`.
    Recording,
    /// Importing memory without a copy, with `cl_arm_import_memory`.
    ArmImport,
    /// Importing and describing Android's hardware buffers.
    HardwareBuffers,
    /// Ordering commands by semaphores, with `cl_khr_semaphore`.
    Semaphores,
    /// Sharing semaphores with another API, with `cl_khr_external_semaphore`.
    ExternalSemaphores,
    /// Using another API's memory, with `cl_khr_external_memory`.
    ExternalMemory,
    /// Sharing objects with OpenGL, with `cl_khr_gl_sharing`.
    GlSharing,
}

/// One thing that a [`Capability`] needs. It displays as its C name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Requirement {
    /// The device lists this extension.
    Extension(&'static str),
    /// The driver has this function.
    Function(Entry),
    /// The device's answer to this query is not 0.
    NonZero(&'static str),
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Extension(name) | Self::NonZero(name) => f.pad(name),
            Self::Function(entry) => entry.fmt(f),
        }
    }
}

impl Capability {
    /// Every capability.
    pub const ALL: &[Self] = &[
        Self::Core,
        Self::OpenCl12,
        Self::Svm,
        Self::QueueProperties,
        Self::QueuePriorities,
        Self::Recording,
        Self::ArmImport,
        Self::HardwareBuffers,
        Self::Semaphores,
        Self::ExternalSemaphores,
        Self::ExternalMemory,
        Self::GlSharing,
    ];

    /// Returns the extension that a device must list for this capability, unless it is part of core OpenCL.
    fn extension(self) -> Option<&'static str> {
        Some(match self {
            Self::Core | Self::OpenCl12 | Self::Svm | Self::QueueProperties => return None,
            Self::QueuePriorities => "cl_khr_priority_hints",
            Self::Recording => QCOM_RECORDING,
            Self::ArmImport => "cl_arm_import_memory",
            Self::HardwareBuffers => ARM_HARDWARE_BUFFERS,
            Self::Semaphores => "cl_khr_semaphore",
            Self::ExternalSemaphores => "cl_khr_external_semaphore",
            Self::ExternalMemory => "cl_khr_external_memory",
            Self::GlSharing => "cl_khr_gl_sharing",
        })
    }

    /// Returns whether this capability needs the driver to provide `entry`.
    fn needs(self, entry: Entry) -> bool {
        use Entry::*;
        match (self, entry.origin()) {
            // OpenCL 1.1 removed this one.
            (Self::Core, Origin::Core { major: 1, minor: 0 | 1 }) => entry != SetCommandQueueProperty,
            (Self::OpenCl12, Origin::Core { major: 1, minor: 2 }) => true,
            (Self::Svm, _) => {
                matches!(entry, SvmAlloc | SvmFree | EnqueueSvmMap | EnqueueSvmUnmap | SetKernelArgSvmPointer)
            }
            (Self::QueueProperties | Self::QueuePriorities, _) => entry == CreateCommandQueueWithProperties,
            (Self::HardwareBuffers, _) => matches!(entry, ImportMemory | DescribeHardwareBuffer),
            (Self::ExternalMemory, Origin::Core { .. }) => {
                matches!(entry, CreateBufferWithProperties | CreateImageWithProperties)
            }
            (_, Origin::Extension(name)) => self.extension() == Some(name),
            _ => false,
        }
    }
}

impl Device {
    /// Returns the requirements of `capability` that this device does not meet. The list is empty if it meets them all.
    ///
    /// # Errors
    /// Fails if the driver refuses a query.
    #[track_caller]
    pub fn missing(&self, capability: Capability) -> Result<Vec<Requirement>> {
        let alternative: Option<&[Entry]> = match capability {
            Capability::HardwareBuffers if self.imports_as_adreno()? => Some(&[Entry::DescribeHardwareBuffer]),
            Capability::Recording if self.records_to_command_buffers()? => Some(&COMMAND_BUFFER_FUNCTIONS),
            _ => None,
        };
        if let Some(functions) = alternative {
            let absent = functions.iter().filter(|&&entry| !self.platform().provides(entry));
            return Ok(absent.map(|&entry| Requirement::Function(entry)).collect());
        }
        let mut missing = Vec::new();
        if let Some(name) = capability.extension()
            && !self.offers(name)?
        {
            missing.push(Requirement::Extension(name));
        }
        let absent = Entry::ALL.iter().filter(|&&entry| capability.needs(entry) && !self.platform().provides(entry));
        missing.extend(absent.map(|&entry| Requirement::Function(entry)));
        let zero = match capability {
            _ if !missing.is_empty() => None,
            Capability::Svm => self.svm_capabilities()?.is_empty().then_some("CL_DEVICE_SVM_CAPABILITIES"),
            Capability::Recording => {
                (self.max_recorded_launches()? == 0).then_some("CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE")
            }
            _ => None,
        };
        missing.extend(zero.map(Requirement::NonZero));
        Ok(missing)
    }

    /// Returns whether the device has `capability`, which is when nothing is [missing](Self::missing) for it.
    ///
    /// # Errors
    /// Fails if the driver refuses a query.
    #[track_caller]
    pub fn supports(&self, capability: Capability) -> Result<bool> {
        Ok(self.missing(capability)?.is_empty())
    }

    /// Checks that the device has `capability`.
    ///
    /// # Errors
    /// The error names the first requirement that is [missing](Self::missing). It is [`Error::MissingExtension`] for an
    /// extension, [`Error::Missing`] for a function, and [`Error::Invalid`] for a query whose answer is 0.
    #[track_caller]
    pub fn require(&self, capability: Capability) -> Result<()> {
        Err(match self.missing(capability)?.first() {
            None => return Ok(()),
            Some(&Requirement::Extension(name)) => Error::MissingExtension { name },
            Some(&Requirement::Function(call)) => Error::Missing { call },
            Some(Requirement::NonZero(query)) => {
                Error::invalid(CL_INVALID_OPERATION, format!("the device's {query} is 0"))
            }
        })
    }

    /// Returns whether the device can import a hardware buffer through Qualcomm's extension, and not through Arm's.
    #[track_caller]
    pub(crate) fn imports_as_adreno(&self) -> Result<bool> {
        Ok(!self.offers(ARM_HARDWARE_BUFFERS)? && self.offers("cl_qcom_android_ahardwarebuffer_host_ptr")?)
    }

    /// Returns whether the device records with command buffers. It does if it lacks Qualcomm's extension, and has a
    /// revision of theirs whose functions are known.
    #[track_caller]
    pub(crate) fn records_to_command_buffers(&self) -> Result<bool> {
        if self.offers(QCOM_RECORDING)? || !self.offers("cl_khr_command_buffer")? {
            return Ok(false);
        }
        match self.info_bytes(CL_DEVICE_EXTENSIONS_WITH_VERSION) {
            Err(error) if error.is(CL_INVALID_VALUE) => Ok(false),
            versions => Ok(has_known_command_buffers(&versions?)),
        }
    }

    /// Returns the most launches that one [`Recording`](crate::Recording) can hold. It is `u32::MAX` on a device that
    /// records with command buffers, which have no limit.
    ///
    /// # Errors
    /// Fails if the driver does not know the query, as one that cannot record does not.
    #[doc(alias = "CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE")]
    #[track_caller]
    pub fn max_recorded_launches(&self) -> Result<u32> {
        if self.records_to_command_buffers()? {
            return Ok(u32::MAX);
        }
        self.info(CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE)
    }
}
