//! The index spaces that a kernel may run over.

use std::fmt;

use clrig::raw::sys::*;
use clrig_compiler::ir;
use clrig_compiler::target::Version;
use clrig_interp::NdRange;

use super::kernel::KernelEntry;
use crate::core::base::{ClResult, require};
use crate::profile::Profile;

/// The most work-items that the simulator puts in a work-group when the host leaves the choice to it.
const CHOSEN_GROUP_SIZE: usize = 256;

/// An index space as the host gives it, not yet checked. An axis that is not used has a size of 1 and an offset of 0.
#[derive(Clone, Copy)]
pub struct WorkSizes {
    pub dimensions: u32,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

impl KernelEntry {
    /// Checks an index space against the kernel and the device, and chooses the work-group size if the host gave none.
    pub fn range(
        &self,
        profile: &Profile,
        WorkSizes { dimensions, offset, global, local }: WorkSizes,
    ) -> ClResult<NdRange> {
        let shown =
            |sizes: [usize; 3]| fmt::from_fn(move |formatter| write!(formatter, "{:?}", &sizes[..dimensions as usize]));
        let most = usize::MAX >> (usize::BITS as u64).saturating_sub(profile.number(CL_DEVICE_ADDRESS_BITS));
        require!(
            !global.contains(&0) || profile.version() >= Version(210),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "`global_work_size` is {}, but a size of zero needs OpenCL 2.1",
            shown(global)
        );
        require!(
            global.iter().all(|&size| size <= most) && global.into_iter().try_fold(1, usize::checked_mul).is_some(),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "`global_work_size` is {}, which is more than the device's size_t can count",
            shown(global)
        );
        require!(
            offset.iter().zip(global).all(|(&offset, size)| offset <= most - size),
            CL_INVALID_GLOBAL_OFFSET,
            "`global_work_offset` {} plus `global_work_size` {} overflows the device's size_t",
            shown(offset),
            shown(global)
        );
        let kernel = self.kernel();
        let local = local.or(kernel.required_group_size).unwrap_or_else(|| choose_local_size(profile, global));
        self.check_local_size(profile, local, shown(local))?;
        let is_uniform = kernel.uniform_groups || !profile.has(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
        require!(
            !is_uniform || global.iter().zip(local).all(|(size, group)| size.is_multiple_of(group)),
            CL_INVALID_WORK_GROUP_SIZE,
            "`local_work_size` {} does not divide `global_work_size` {}; uneven groups need -cl-std=CL2.0 or later, \
             and a device that supports them",
            shown(local),
            shown(global)
        );
        Ok(NdRange { dimensions, offset, global, local })
    }

    fn check_local_size(&self, profile: &Profile, local: [usize; 3], shown: impl fmt::Display) -> ClResult {
        let ir::Kernel { name, required_group_size, .. } = self.kernel();
        let per_axis = profile.work_item_sizes();
        let in_all = profile.size(CL_DEVICE_MAX_WORK_GROUP_SIZE);
        let items = local.into_iter().fold(1, usize::saturating_mul);
        require!(
            (1..=in_all).contains(&items),
            CL_INVALID_WORK_GROUP_SIZE,
            "`local_work_size` is {shown}, or {items} work-items; a group has 1 to {in_all} (CL_KERNEL_WORK_GROUP_SIZE)"
        );
        require!(
            local.iter().zip(per_axis).all(|(&size, most)| size <= most),
            CL_INVALID_WORK_ITEM_SIZE,
            "`local_work_size` is {shown}, and CL_DEVICE_MAX_WORK_ITEM_SIZES is {per_axis:?}"
        );
        let required = required_group_size.unwrap_or(local);
        require!(
            required == local,
            CL_INVALID_WORK_GROUP_SIZE,
            "`local_work_size` is {shown}, but kernel `{name}` has reqd_work_group_size {required:?}"
        );
        Ok(())
    }
}

/// Chooses for each axis in turn the largest size that divides the global size and still fits in the work-group.
fn choose_local_size(profile: &Profile, global: [usize; 3]) -> [usize; 3] {
    let mut room = profile.size(CL_DEVICE_MAX_WORK_GROUP_SIZE).min(CHOSEN_GROUP_SIZE);
    std::array::from_fn(|axis| {
        let most = room.min(profile.work_item_sizes()[axis]).min(global[axis]);
        let size = (1..=most).rev().find(|&size| global[axis].is_multiple_of(size)).unwrap_or(1);
        room /= size;
        size
    })
}
