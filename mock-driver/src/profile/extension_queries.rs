//! The queries that extensions add to describe a device, such as its UUID or NVIDIA's compute capability. A device
//! knows each only if it has the extension. OpenCL 3.1 requires those extensions whose queries it made core.

use std::sync::LazyLock;

use clrig::raw::sys::*;

use super::model::Profile;
use super::model::Value::{self, Bytes, Size, Sizes, Text, Uint, Ulong};

/// The extensions that add no function to the API or to OpenCL C. A device has them if its profile lists them.
pub(super) const OF_VENDORS: &[&str] = &[
    "cl_amd_device_attribute_query",
    "cl_intel_device_attribute_query",
    "cl_intel_spirv_subgroups",
    "cl_khr_pci_bus_info",
    "cl_nv_compiler_options",
    "cl_nv_device_attribute_query",
    "cl_nv_pragma_unroll",
];

// These are not in Khronos's headers.
const CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: cl_device_info = 0x4007;
const CL_DEVICE_PCI_DOMAIN_ID_NV: cl_device_info = 0x400A;
const CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD: cl_device_info = 0x404D;
const CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD: cl_device_info = 0x404E;

struct Row {
    extension: &'static str,
    name: &'static str,
    query: cl_device_info,
    /// The answer of a device whose profile gives none.
    value: Value,
}

macro_rules! rows {
    ($($extension:literal { $($query:ident $value:expr;)* })*) => {
        vec![$($(Row { extension: $extension, name: stringify!($query), query: $query, value: $value },)*)*]
    };
}

/// The queries whose answers are taken from a profile. Where it has none, the answer is that of the vendor's built-in
/// profile.
static ADOPTED: LazyLock<Vec<Row>> = LazyLock::new(|| {
    rows! {
        "cl_khr_device_uuid" {
            CL_DEVICE_UUID uuid("clrig simulator");
            CL_DRIVER_UUID uuid(concat!("clrig ", env!("CARGO_PKG_VERSION")));
        }
        "cl_khr_pci_bus_info" {
            CL_DEVICE_PCI_BUS_INFO_KHR Bytes(pci_address(CL_DEVICE_PCI_BUS_INFO_KHR, [0, 1, 0, 0]));
        }
        "cl_nv_device_attribute_query" {
            CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV Uint(7);
            CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV Uint(5);
            CL_DEVICE_REGISTERS_PER_BLOCK_NV Uint(65536);
            CL_DEVICE_WARP_SIZE_NV Uint(32);
            CL_DEVICE_GPU_OVERLAP_NV Uint(CL_TRUE);
            CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV Uint(CL_FALSE);
            CL_DEVICE_INTEGRATED_MEMORY_NV Uint(CL_FALSE);
            CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV Uint(3);
            CL_DEVICE_PCI_DOMAIN_ID_NV Uint(0);
            CL_DEVICE_PCI_BUS_ID_NV Uint(1);
            CL_DEVICE_PCI_SLOT_ID_NV Uint(0);
        }
        "cl_amd_device_attribute_query" {
            CL_DEVICE_BOARD_NAME_AMD Text("AMD Radeon RX 570 Series".into());
            CL_DEVICE_PCIE_ID_AMD Uint(0x67df);
            CL_DEVICE_TOPOLOGY_AMD Bytes(pci_address(CL_DEVICE_TOPOLOGY_AMD, [0, 4, 0, 0]));
            CL_DEVICE_GFXIP_MAJOR_AMD Uint(8);
            CL_DEVICE_GFXIP_MINOR_AMD Uint(0);
            CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD Uint(4);
            CL_DEVICE_SIMD_WIDTH_AMD Uint(16);
            CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD Uint(1);
            CL_DEVICE_WAVEFRONT_WIDTH_AMD Uint(64);
            CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD Size(256);
            CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD Uint(8);
            CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD Uint(4);
            CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD Uint(256);
            CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD Uint(65536);
            CL_DEVICE_LOCAL_MEM_BANKS_AMD Uint(32);
            CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD Size(16384);
            CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD Uint(4);
        }
        "cl_intel_device_attribute_query" {
            CL_DEVICE_IP_VERSION_INTEL Uint(0x2404009);
            CL_DEVICE_ID_INTEL Uint(0x5912);
            CL_DEVICE_NUM_SLICES_INTEL Uint(1);
            CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL Uint(3);
            CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL Uint(8);
            CL_DEVICE_NUM_THREADS_PER_EU_INTEL Uint(7);
            CL_DEVICE_FEATURE_CAPABILITIES_INTEL Ulong(0);
        }
        "cl_intel_required_subgroup_size" {
            CL_DEVICE_SUB_GROUP_SIZES_INTEL Sizes(vec![8, 16, 32]);
        }
        "cl_qcom_android_ahardwarebuffer_host_ptr" {
            CL_DEVICE_PAGE_SIZE_QCOM Size(4096);
            CL_DEVICE_EXT_MEM_PADDING_IN_BYTES_QCOM Size(0);
        }
    }
});

/// The queries whose answers describe the simulator itself, or come from [`derive`].
static OWN: LazyLock<Vec<Row>> = LazyLock::new(|| {
    // Each of the six kinds of dot product is one operation of the interpreter, and so counts as accelerated.
    let accelerated = || Bytes(CL_TRUE.to_ne_bytes().repeat(6));
    rows! {
        "cl_khr_device_uuid" {
            // A LUID names an adapter of Direct3D, which the simulator has none of.
            CL_DEVICE_LUID_VALID Uint(CL_FALSE);
            CL_DEVICE_LUID Bytes(vec![0; 8]);
            CL_DEVICE_NODE_MASK Uint(0);
        }
        "cl_khr_integer_dot_product" {
            CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES
                Ulong(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED);
            CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT accelerated();
            CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED accelerated();
        }
        "cl_amd_device_attribute_query" {
            CL_DEVICE_GLOBAL_FREE_MEMORY_AMD Sizes(Vec::new());
            CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD Size(0);
            CL_DEVICE_PROFILING_TIMER_OFFSET_AMD Ulong(0);
            CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD Uint(CL_FALSE);
            CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD Uint(0);
            CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD Uint(0);
        }
    }
});

fn rows() -> impl Iterator<Item = &'static Row> {
    ADOPTED.iter().chain(&*OWN)
}

/// Gives the answers to the queries of the extensions that `has` accepts.
pub(super) fn answers(has: impl Fn(&str) -> bool) -> impl Iterator<Item = (cl_device_info, Value)> {
    rows().filter(move |row| has(row.extension)).map(|row| (row.query, row.value.clone()))
}

pub(super) fn extension_of(query: cl_device_info) -> Option<&'static str> {
    rows().find(|row| row.query == query).map(|row| row.extension)
}

/// Lists the queries that are taken from profiles, of the extensions that `has` accepts, each with its name and with an
/// answer of the right type.
pub(super) fn adopted_with(
    has: impl Fn(&str) -> bool,
) -> impl Iterator<Item = (&'static str, cl_device_info, &'static Value)> {
    ADOPTED.iter().filter(move |row| has(row.extension)).map(|row| (row.name, row.query, &row.value))
}

/// Finds a query that is taken from profiles by its name, and gives it with an answer of the right type.
pub(super) fn adopted(key: &str) -> Option<(cl_device_info, &'static Value)> {
    let row = ADOPTED.iter().find(|row| row.name == key || Some(row.name) == key.strip_suffix("_KHR"))?;
    Some((row.query, &row.value))
}

/// Sets the answers that follow from the device's limits.
pub(super) fn derive(device: &mut Profile) {
    // The free memory and its largest block are counted in KiB.
    let free = [CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE].map(|query| device.size(query) >> 10);
    device.set_sizes(CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, &free);
    let group = device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    device.set(CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD, group);
    device.set(
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD,
        device.number(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD).min(group),
    );
}

fn uuid(text: &str) -> Value {
    Bytes(text.bytes().chain([0; 16]).take(16).collect())
}

/// Where the number of the bus is in a `cl_device_topology_amd`. Those of the device and the function follow it.
const AMD_BUS: usize = 21;

/// Lays out a PCI domain, bus, device and function as the answer to `query`.
fn pci_address(query: cl_device_info, address: [u32; 4]) -> Vec<u8> {
    if query == CL_DEVICE_PCI_BUS_INFO_KHR {
        return address.map(u32::to_ne_bytes).concat();
    }
    // The union begins with its type, which is 1 for PCI Express.
    let start = 1_u32.to_ne_bytes().into_iter().chain([0; AMD_BUS]).take(AMD_BUS);
    start.chain(address[1..].iter().map(|&number| number as u8)).collect()
}

/// Reads a UUID, or an address such as `PCI-E, 0000:04:00.0`, whose domain may be left out.
pub(super) fn read_bytes(query: cl_device_info, text: &str) -> Option<Vec<u8>> {
    if matches!(query, CL_DEVICE_UUID | CL_DRIVER_UUID) {
        let digits = Some(text.replace('-', "")).filter(|digits| digits.len() == 32)?;
        return Some(u128::from_str_radix(&digits, 16).ok()?.to_be_bytes().into());
    }
    let parts = text.trim_start_matches("PCI-E,").trim().split([':', '.']);
    match parts.map(|part| u32::from_str_radix(part, 16).ok()).collect::<Option<Vec<_>>>()?[..] {
        [bus, device, function] => Some(pci_address(query, [0, bus, device, function])),
        [domain, bus, device, function] => Some(pci_address(query, [domain, bus, device, function])),
        _ => None,
    }
}

impl Profile {
    /// Gives the answer of the device at this position among a simulator's, if the query is one that tells devices
    /// apart. Programs take two devices with the same UUID or on the same bus for one.
    pub fn distinct_value(&self, query: cl_device_info, position: usize) -> Option<Value> {
        let byte = match query {
            CL_DEVICE_UUID => 15,
            CL_DEVICE_PCI_BUS_INFO_KHR => size_of::<cl_uint>(),
            CL_DEVICE_TOPOLOGY_AMD => AMD_BUS,
            CL_DEVICE_PCI_BUS_ID_NV => 0,
            _ => return None,
        };
        let mut value = self.value(query)?.clone();
        match &mut value {
            Uint(number) => *number = number.wrapping_add(position as u32),
            Bytes(bytes) => bytes[byte] = bytes[byte].wrapping_add(position as u8),
            _ => {}
        }
        Some(value)
    }
}
