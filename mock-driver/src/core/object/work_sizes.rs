//! The index spaces that a kernel may run over.

use std::fmt;

use clrig::raw::sys::*;
use clrig_compiler::ir;
use clrig_compiler::target::Version;
use clrig_interp::NdRange;

use super::kernel::KernelEntry;
use crate::core::base::{ClResult, require};
use crate::profile::{LocalShape, Profile};

/// An index space as the host gives it, not yet checked. An axis that is not used has a size of 1 and an offset of 0.
#[derive(Clone, Copy)]
pub struct WorkSizes {
    pub dimensions: u32,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

impl KernelEntry {
    /// Gives the size of the kernel's largest work-group. A compiler makes a kernel fit the size that it requires, if
    /// the device has work-groups of that size.
    pub fn group_size_limit(&self, profile: &Profile) -> usize {
        let required = self.kernel().required_group_size.unwrap_or_default().into_iter().fold(1, usize::saturating_mul);
        profile.kernel_group_size().max(required).min(profile.size(CL_DEVICE_MAX_WORK_GROUP_SIZE))
    }

    /// Gives the size of the kernel's sub-groups, which is the device's unless the kernel demands another.
    pub fn sub_group_size(&self, profile: &Profile) -> usize {
        self.kernel().sub_group_size.unwrap_or_else(|| profile.sub_group_size())
    }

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
        let is_uniform = kernel.uniform_groups || !profile.has(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
        let local = local.or(kernel.required_group_size);
        let local = local.unwrap_or_else(|| choose_local_size(profile, global, is_uniform));
        self.check_local_size(profile, local, shown(local))?;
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
        let in_all = self.group_size_limit(profile);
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

/// Chooses a local size as the device's driver would. Each axis in turn gets the largest size that fits in its share of
/// the room that is left and divides the global size.
fn choose_local_size(profile: &Profile, global: [usize; 3], is_uniform: bool) -> [usize; 3] {
    let (shape, mut room) = (profile.choices.local_shape, profile.choices.local_size.min(profile.kernel_group_size()));
    let mut local = [1; 3];
    for axis in if shape == LocalShape::Columns { [2, 1, 0] } else { [0, 1, 2] } {
        let sharing =
            if shape == LocalShape::Tiles { global[axis..].iter().filter(|&&size| size > 1).count() } else { 1 };
        let share = (1..=room).rev().find(|side| side.saturating_pow(sharing as u32) <= room).unwrap_or(1);
        let most = share.min(profile.work_item_sizes()[axis]).min(global[axis]);
        let fits = |&size: &usize| global[axis].is_multiple_of(size) || (shape == LocalShape::Uneven && !is_uniform);
        local[axis] = (1..=most).rev().find(fits).unwrap_or(1);
        room /= local[axis];
    }
    local
}
