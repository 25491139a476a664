//! Lists the names of the builtin functions. Only the message about a misspelt name needs such a list.

/// The families of names. Each name takes one word from each part of its family, and `-` stands for no word.
const FAMILIES: &[&[&str]] = &[
    &["acos asin atan cos sin tan", "- h pi"],
    &["atan2 atan2pi cbrt ceil copysign degrees erf erfc exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod \
       frexp hypot ilogb ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown \
       powr radians remainder remquo rint rootn round rsqrt sign sincos sqrt tgamma trunc clamp max min mix step \
       smoothstep abs abs_diff add_sat sub_sat hadd rhadd clz ctz popcount mul_hi mad_hi mad_sat rotate upsample mul24 \
       mad24 cross dot any all bitselect select shuffle shuffle2 signbit barrier prefetch wait_group_events get_fence \
       async_work_group_copy async_work_group_strided_copy atomic_work_item_fence atomic_init fract"],
    &["native_ half_", "cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan"],
    &["- fast_", "length distance normalize"],
    &["is", "equal notequal greater greaterequal less lessequal lessgreater ordered unordered finite inf nan normal"],
    &["- read_ write_", "mem_fence"],
    &[
        "get_",
        "global_id global_size global_offset local_id local_size group_id num_groups work_dim enqueued_local_size \
       global_linear_id local_linear_id sub_group_size max_sub_group_size num_sub_groups enqueued_num_sub_groups \
       sub_group_id sub_group_local_id",
    ],
    &["work_group_ sub_group_", "barrier all any broadcast"],
    &["work_group_ sub_group_", "reduce_ scan_inclusive_ scan_exclusive_", "add min max"],
    &[
        "sub_group_",
        "shuffle shuffle_xor shuffle_up shuffle_down rotate clustered_rotate elect non_uniform_all non_uniform_any \
       non_uniform_all_equal non_uniform_broadcast broadcast_first ballot inverse_ballot",
    ],
    &["sub_group_ballot_", "bit_extract bit_count inclusive_scan exclusive_scan find_lsb find_msb"],
    &["get_sub_group_", "eq ge gt le lt", "_mask"],
    &[
        "sub_group_",
        "non_uniform_reduce_ non_uniform_scan_inclusive_ non_uniform_scan_exclusive_ clustered_reduce_",
        "add mul min max and or xor logical_and logical_or logical_xor",
    ],
    &["bit_reverse bitfield_insert bitfield_extract_signed bitfield_extract_unsigned dot_acc_sat"],
    &["dot_ dot_acc_sat_", "4x8packed_", "uu_uint ss_int us_int su_int"],
    &["arm_", "dot dot_acc dot_acc_sat matrix_multiply"],
    &["intel_ qcom_", "sub_group_shuffle_", "up down xor"],
    &["intel_sub_group_block_", "read write", "- _ui _uc _us _ul", "- 2 4 8"],
    &["amd_", "pack bitalign bytealign lerp sad sadhi sad4 msad sadw sadd qsad mqsad bfm bfe min3 median3 max3"],
    &["atomic_ atom_", "add sub xchg inc dec cmpxchg min max and or xor"],
    &[
        "atomic_",
        "load store exchange compare_exchange_strong compare_exchange_weak flag_test_and_set flag_clear \
       fetch_add fetch_sub fetch_or fetch_xor fetch_and fetch_min fetch_max",
        "- _explicit",
    ],
    &["vload vstore", "2 3 4 8 16"],
    &["vload vloada", "_half", WIDTHS],
    &["vstore vstorea", "_half", WIDTHS, ROUNDINGS],
    &["convert_", "char uchar short ushort int uint long ulong", WIDTHS, "- _sat", ROUNDINGS],
    &["convert_", "half float double", WIDTHS, ROUNDINGS],
    &["read_image write_image", "f i ui h"],
    &["get_image_", "width height depth dim array_size channel_data_type channel_order"],
];
const WIDTHS: &str = "- 2 3 4 8 16";
const ROUNDINGS: &str = "- _rte _rtz _rtp _rtn";

/// The name of each function that [`find`](super::find) knows in some dialect, apart from those of GNU C and the rarer
/// ones of vendors.
pub fn names() -> impl Iterator<Item = String> {
    FAMILIES.iter().flat_map(|parts| {
        parts.iter().fold(vec![String::new()], |starts, part| {
            let words = || part.split(' ').map(|word| word.trim_start_matches('-'));
            starts.iter().flat_map(|start| words().map(move |word| format!("{start}{word}"))).collect()
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::front::opencl_c::{builtins, dialect::Dialect, unknown::with_vendors};
    use crate::{options::Options, target::Target};

    #[test]
    fn every_listed_name_is_that_of_a_builtin() {
        let (options, target) = (Options::parse("-cl-std=CL3.0").unwrap(), with_vendors(Target::default()));
        let dialect = Dialect::new(&options, &target);
        let unknown: Vec<_> = super::names().filter(|name| builtins::find(name, None, &dialect).is_none()).collect();
        assert_eq!(unknown, [""; 0]);
    }
}
