//! Strategies that generate buffers, launches, devices and faults for proptest. All of them shrink. This module needs
//! the `proptest` feature.
//!
//! ```
//! use clrig_mock::strategy;
//! use proptest::prelude::*;
//!
//! proptest!(|(scenario in strategy::scenario(), data in strategy::buffer(any::<u32>(), 1..=64))| {
//!     let read = scenario.check(|cl| {
//!         let context = cl.context()?;
//!         context.queue()?.read(&context.buffer_from(&data)?)
//!     });
//!     if let Some(read) = read {
//!         prop_assert_eq!(read, data);
//!     }
//! });
//! ```

mod buffer;

use std::fmt::Debug;

use clrig::layer::{Fault, FaultPlan};
use clrig::raw::sys::CL_DEVICE_MAX_WORK_GROUP_SIZE;
use clrig::{Coords, ImageFormat, MemFlags, MemType, NdRange};
use proptest::collection::{SizeRange, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::profile::DeviceProfile;
use crate::scenario::{Scenario, choices};
use crate::simulator::Simulator;

/// Generates the contents of a buffer, with a length in a range such as `0..100` or `1..=64`. Half of the lengths are
/// at the ends of the range or next to a power of two, where work-groups and tiles end. It shrinks towards the least
/// length that fails, and then towards simpler elements.
///
/// # Panics
/// Panics if `lengths` is empty.
#[track_caller]
pub fn buffer<T: Debug>(
    element: impl Strategy<Value = T>,
    lengths: impl Into<SizeRange>,
) -> impl Strategy<Value = Vec<T>> {
    let lengths = lengths.into();
    assert!(lengths.start() < lengths.end_excl(), "the range of a buffer's lengths is empty");
    buffer::Buffers { element, least: lengths.start(), most: lengths.end_incl() }
}

/// Generates a launch of at most `max_items` work-items that the device allows: the local size is within the device's
/// limits, and divides the global size. It shrinks towards one work-item.
///
/// # Panics
/// Panics if `dimensions` is not 1, 2 or 3, or if `max_items` is 0.
#[track_caller]
pub fn work_size(
    device: &DeviceProfile,
    dimensions: usize,
    max_items: usize,
) -> impl Strategy<Value = NdRange> + use<> {
    assert!((1..=3).contains(&dimensions), "a launch has 1 to 3 dimensions, not {dimensions}");
    assert!(max_items > 0, "a launch has at least one work-item");
    let (max_group, max_sides) = (device.profile.size(CL_DEVICE_MAX_WORK_GROUP_SIZE), device.profile.work_item_sizes());
    (any::<[[Index; 3]; 2]>(), 0..dimensions).prop_map(move |([sides, groups], first)| {
        // The axis that chooses its size first has the most room, so which axis that is varies too.
        let axes = || (0..dimensions).map(move |axis| (first + axis) % dimensions);
        let mut local = [1; 3];
        for axis in axes() {
            let room = max_group.min(max_items) / local.iter().product::<usize>();
            local[axis] = up_to(room.min(max_sides[axis]), sides[axis]);
        }
        let mut global = local;
        for axis in axes() {
            global[axis] *= up_to(max_items / global.iter().product::<usize>(), groups[axis]);
        }
        NdRange::new(Coords::from_slice(&global[..dimensions])).local(Coords::from_slice(&local[..dimensions]))
    })
}

/// Picks a number from 1 to `most`, with each order of magnitude about as likely.
fn up_to(most: usize, choice: Index) -> usize {
    const STEPS: usize = 1 << 16;
    let exponent = choice.index(STEPS) as f64 / STEPS as f64;
    ((most as f64 + 1.0).powf(exponent) as usize).clamp(1, most)
}

/// Generates a format of 2D images that the device can read and write. It shrinks towards [`ImageFormat::RGBA8`].
///
/// # Panics
/// Panics if the device does not support images.
#[track_caller]
pub fn image_format(device: &DeviceProfile) -> impl Strategy<Value = ImageFormat> + use<> {
    let simulator = Simulator::builder().profile(device.clone()).build();
    let formats =
        simulator.cl().context().and_then(|context| context.image_formats(MemFlags::READ_WRITE, MemType::IMAGE2D));
    let mut formats = formats.unwrap_or_default();
    assert!(!formats.is_empty(), "the device `{}` has no images", device.name());
    formats.sort_by_key(|&format| format != ImageFormat::RGBA8);
    select(formats)
}

/// Generates a [built-in](DeviceProfile::built_in) profile. It shrinks towards the default device.
pub fn profile() -> impl Strategy<Value = DeviceProfile> {
    select(DeviceProfile::built_in())
}

/// Generates a [seed](crate::Builder::seed), which picks the order of commands and work-groups. It shrinks towards 0.
pub fn schedule() -> impl Strategy<Value = u64> {
    any::<u32>().prop_map(u64::from)
}

/// Generates up to three [optional](Fault::optional) faults of any kind. It shrinks towards no faults, and towards
/// plain errors in early calls.
pub fn fault_plan() -> impl Strategy<Value = FaultPlan> {
    let fault = (0..choices::FAULTS.len(), any::<u16>());
    vec(fault.prop_map(|(kind, place)| Fault::optional(choices::FAULTS[kind](place.into()))), 0..=3).prop_map(FaultPlan)
}

/// Generates a scenario from a [`profile`], a [`schedule`] and a [`fault_plan`].
pub fn scenario() -> impl Strategy<Value = Scenario> {
    (profile(), schedule(), fault_plan()).prop_map(|(profile, seed, FaultPlan(faults))| Scenario {
        profile,
        seed,
        faults,
    })
}
