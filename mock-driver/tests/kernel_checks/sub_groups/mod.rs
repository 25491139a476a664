//! Tests of the sub-group functions that extensions add. The twins run on the default device, whose sub-groups have 32
//! work-items.

mod intel;
mod model;
mod progress;
mod vendors;

use clrig_compiler::extensions::{EXTENSIONS, VENDOR_EXTENSIONS};
use clrig_mock::{Builder, DeviceProfile, Kind, Simulator};

use crate::harness::{Launcher, rendered, run_on};

const OPTIONS: &str = "-cl-std=CL2.0";

/// A device that has the language extensions of every vendor, and sub-groups of this size.
pub fn device(size: usize) -> Builder {
    let text = format!(
        "CL_DEVICE_NAME Board\nCL_DEVICE_VERSION OpenCL 2.0\nCL_DEVICE_OPENCL_C_VERSION OpenCL C 2.0\n\
         CL_DEVICE_EXTENSIONS {}\nCL_DEVICE_IMAGE_SUPPORT CL_TRUE\nCL_DEVICE_MAX_WORK_GROUP_SIZE 256\n\
         CL_DEVICE_SUB_GROUP_SIZES_INTEL 8 16 32\nCLRIG_SUB_GROUP_SIZE {size}",
        [EXTENSIONS, VENDOR_EXTENSIONS].concat().join(" ")
    );
    Simulator::builder().profile(DeviceProfile::from_clinfo(&text).unwrap().remove(0))
}

/// Runs a legal source on such a device with sub-groups of 16, and returns its results.
fn results(source: &str, launcher: Launcher) -> Vec<i32> {
    let (result, findings) = run_on(device(16), OPTIONS, source, false, launcher);
    assert!(findings.is_empty(), "a false alarm in {source}:\n{}", rendered(&findings));
    result.unwrap()
}

/// Checks a pair of twins on that device.
fn assert_twins(kind: Kind, source: &str, launcher: Launcher) {
    results(source, launcher);
    let (_, findings) = run_on(device(16), OPTIONS, source, true, launcher);
    let is_right = !findings.is_empty() && findings.iter().all(|finding| finding.kind() == kind);
    assert!(is_right, "expected {kind} in {source}:\n{}", rendered(&findings));
}

twins! {
    Divergence a_shuffle_from_a_work_item_that_has_returned "
        if (l % 32 == 1 + !BAD) return;
        out[i] = sub_group_shuffle(l, 1u); //!"

    Divergence a_rotation_within_a_branch "
        if (BAD ? l % 2 : l < 32) out[i] = sub_group_rotate(l, 1); //!"

    OutOfDomain a_shuffle_from_beyond_the_sub_group "
        out[i] = sub_group_shuffle(l, 31u + BAD); //!"

    OutOfDomain a_shuffle_up_whose_first_result_is_used "
        int before = sub_group_shuffle_up(l, 1u); //!
        if (BAD || get_sub_group_local_id() > 0) out[i] = before;"

    OutOfDomain a_shuffle_up_by_a_negative_distance "
        int next = sub_group_shuffle_up(l, BAD ? -1 : 0); //!
        if (l == 3) out[i] = next;"

    OutOfDomain a_sum_by_shuffles_is_defined_only_in_the_first_work_item "
        int sum = l;
        for (uint step = 16; step; step /= 2) sum += sub_group_shuffle_down(sum, step); //!
        if (get_sub_group_local_id() == BAD) out[i] = sum;"

    Divergence a_broadcast_from_ids_that_differ "
        if (l % 32 < 8) out[i] = sub_group_non_uniform_broadcast(l, BAD ? l % 2 : l / 32); //!"

    Divergence a_rotation_by_distances_that_differ "
        out[i] = sub_group_rotate(l, BAD ? l : l / 32); //!"

    Divergence an_inverse_ballot_of_values_that_differ "
        out[i] = sub_group_inverse_ballot((uint4)(5, 0, 0, BAD * l)); //!"

    Divergence a_broadcast_of_a_vector_needs_the_whole_sub_group "
        if (l < 32 - BAD) out[i] = sub_group_broadcast((int4)(l), 0).w; //!"

    OutOfDomain a_cluster_that_is_no_power_of_two "
        out[i] = sub_group_clustered_reduce_add(l, 4 - BAD); //!"

    OutOfDomain a_cluster_that_is_larger_than_the_sub_group "
        out[i] = sub_group_clustered_reduce_max(l, 32 << BAD); //!"

    OutOfDomain a_cluster_of_no_work_items "
        out[i] = sub_group_clustered_rotate(l, 1, !BAD); //!"

    OutOfDomain a_search_in_an_empty_ballot "
        out[i] = sub_group_ballot_find_lsb(sub_group_ballot(l % 32 == 31 + BAD)); //!"

    OutOfDomain a_bit_of_a_ballot_beyond_the_sub_group "
        out[i] = sub_group_ballot_bit_extract(sub_group_ballot(1), 31 + BAD); //!"

    Uninitialised a_mark_travels_with_its_lane_through_a_shuffle "
        int got = sub_group_shuffle_xor(l == 4 ? fresh[i] : l, 1u);
        if (l == 4 + BAD && got) out[i] = 1; //!"

    Uninitialised a_mark_travels_with_its_component_through_a_broadcast "
        int2 got = sub_group_non_uniform_broadcast((int2)(l, fresh[i]), 2u);
        if (BAD ? got.y : got.x) out[i] = 1; //!"

    Uninitialised an_unset_index_of_a_shuffle "
        if (sub_group_shuffle(l, BAD ? fresh[i] : 0)) out[i] = 1; //!"

    Uninitialised a_reduction_leaves_out_what_idle_work_items_hold "
        int value = l == 4 ? fresh[i] : l;
        if (l != 4 + BAD && sub_group_non_uniform_reduce_add(value)) out[i] = 1; //!"

    Uninitialised only_one_bit_of_a_ballot_depends_on_each_predicate "
        uint4 ballot = sub_group_ballot(l == 4 ? fresh[i] : 1);
        if (ballot.x >> (3 + BAD) & 1) out[i] = 1; //!"

    Uninitialised a_vote_that_another_work_item_decides "
        if (sub_group_non_uniform_any(l == 4 ? fresh[i] : !BAD)) out[i] = 1; //!"

    DataRace a_shuffle_orders_no_memory "
        row[l] = l;
        int other = sub_group_shuffle_xor(l, 1u);
        if (!BAD) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = row[other]; //!"
}

graded_twins! { Hazard "":
    OutOfDomain a_cluster_whose_size_is_no_constant "
        out[i] = sub_group_clustered_reduce_add(l, BAD ? n / 16 : 4); //!"
}

legal! {
    work_items_join_again_after_a_branch_and_a_loop "
        int rounds = 0;
        if (l % 3) rounds = 1; else for (int j = 0; j < l; j++) rounds++;
        out[i] = sub_group_ballot_bit_count(sub_group_ballot(1));" |_| 32;

    work_items_that_leave_a_loop_apart_are_active_apart "
        for (;;)
            if (sub_group_broadcast_first(l % 3) == l % 3) { out[i] = sub_group_non_uniform_reduce_add(1); break; }"
        |i| (i % 64 / 32 * 32..).take(32).filter(|other| other % 3 == i % 64 % 3).count() as i32;

    work_items_join_again_after_a_goto "
        if (l % 2) goto odd;
        back: out[i] = sub_group_shuffle_xor(i, 1u);
        return;
        odd: goto back;" |i| i ^ 1;

    a_function_sees_only_the_work_items_of_its_call "
        int count(void) { return sub_group_non_uniform_reduce_add(1); }
        ---
        out[i] = l % 4 ? count() : -count();" |i| if i % 4 == 0 { -8 } else { 24 };
}
