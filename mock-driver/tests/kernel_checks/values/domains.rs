//! Tests of conversions and builtin functions outside their domains, and of infinities under finite maths.

use clrig_mock::Kind;

use crate::harness::{launch, rendered, run};

twins! {
    OutOfDomain a_negative_float_becomes_unsigned "
        out[i] = (uint)(data[i] - (BAD ? 1.0f : 0.99f)); //!"

    OutOfDomain a_bright_pixel_becomes_a_byte "
        uchar byte = data[i] * (BAD ? 2.02f : 2.015f); //!
        out[i] = byte;"

    OutOfDomain rounding_takes_it_out_of_range "
        out[i] = BAD ? convert_char_rte(data[i] + 0.5f) : convert_char_rtz(data[i] + 0.5f); //!"

    OutOfDomain a_vector_is_converted_without_saturation "
        float4 v = data[i] * 1000.0f;
        out[i] = (BAD ? convert_short4(v) : convert_short4_sat(v)).z; //!"

    OutOfDomain a_nan_becomes_an_index "
        int bin = (float)data[i] / (data[i] + !BAD); //!
        out[i] = data[bin];"

    OutOfDomain one_becomes_two_to_the_thirty_first "
        out[i] = (int)((n - 64 + (BAD ? 1.0f : -1.0f)) * INT_MAX); //!"

    OutOfDomain a_double_becomes_a_long "
        out[i] = (long)(data[i] * (BAD ? 1e17 : 1e16)) >> 40; //!"

    OutOfDomain a_constant_is_converted "
        out[i] = (uchar)(BAD ? 300.0f : 200.0f) + 1; //!"

    OutOfDomain a_signed_factor_has_twenty_five_bits "
        out[i] = mul24(i + (1 << 23) - 128 + BAD, 3); //!"

    OutOfDomain an_unsigned_factor_is_negative "
        out[i] = mad24((uint)data[i] - BAD, 5u, 1u); //!"

    OutOfDomain the_low_bits_of_a_wide_product_are_sure "
        out[i] = mul24(data[i] << 20, n + 1) & (BAD ? 0x1ffffff : 0xffffff); //!"

    OutOfDomain clamp_to_an_empty_range "
        out[i] = clamp(i, 0, data[i] - BAD); //!"

    OutOfDomain clamp_of_floats_with_its_arguments_in_the_wrong_order "
        out[i] = BAD ? clamp(0.0f, 9.0f, (float)i) : clamp((float)i, 0.0f, 9.0f); //!"

    OutOfDomain smoothstep_backwards "
        out[i] = 9 * (BAD ? smoothstep(64.0f, 0.0f, (float)i) : 1 - smoothstep(0.0f, 64.0f, (float)i)); //!"

    OutOfDomain smoothstep_between_equal_edges "
        out[i] = 9 * smoothstep(0.0f, data[i] + (float)!BAD, 5.0f); //!"

    OutOfDomain max_of_a_nan "
        float root = sqrt(data[i] - 1.0f);
        out[i] = BAD ? max(root, 0.0f) : fmax(root, 0.0f); //!"

    OutOfDomain half_sin_of_a_large_angle "
        out[i] = 9 * half_sin(data[i] * (BAD ? 1000.0f : 500.0f)); //!"

    OutOfDomain native_powr_of_a_negative_base "
        out[i] = native_powr(data[i] - (float)BAD, 2.0f) > 4; //!"

    OutOfDomain fast_normalize_of_a_long_vector "
        float2 far = data[i] * 1e30f;
        out[i] = 9 * (BAD ? fast_normalize(far) : normalize(far)).x; //!"

    Uninitialised the_fourth_component_of_three "
        float3 v = i;
        out[i] = BAD ? v.hi.y : v.hi.x; //!"

    Uninitialised three_components_are_read_as_four "
        int4 v = as_int4((int3)i);
        out[i] = v.x + (BAD ? v.w : 0); //!"
}

graded_twins! { Hazard "":
    OutOfDomain mix_extrapolates "
        out[i] = mix(0.0f, 9.0f, data[i] / (BAD ? 100.0f : 127.0f)); //!"

    OutOfDomain only_the_second_group_uses_what_mix_extrapolates "
        float blend = mix(0.0f, 9.0f, data[i] + 2.0f); //!
        out[i] = select(0.0f, blend, BAD && i > 99);"

    OutOfDomain max_starts_from_minus_infinity "
        float best = -INFINITY;
        best = BAD ? max(best, (float)data[i]) : fmax(best, (float)data[i]); //!
        if (best > 3) out[i] = 1;"
}

graded_twins! { Defect "-cl-finite-math-only":
    OutOfDomain a_quotient_is_infinite "
        out[i] = fmin(1.0f, 1.0f / (data[i] + !BAD)) > 0.5f; //!"

    OutOfDomain a_search_starts_from_infinity "
        float nearest = BAD ? INFINITY : MAXFLOAT;
        if (data[i] < nearest) out[i] = 1; //!"

    OutOfDomain a_nan_is_tested_for "
        out[i] = isnan(as_float(BAD ? ~data[i] : data[i])); //!"

    OutOfDomain a_sum_of_products_overflows "
        float large = data[i] * (BAD ? 1e18f : 1e17f);
        out[i] = as_int(large * large + 1); //!"

    OutOfDomain a_logarithm_is_discarded "
        double level = log((double)data[i]); //!
        out[i] = select(level, 0.0, (long)(data[i] == BAD));"
}

graded_twins! { Hazard "-cl-finite-math-only":
    OutOfDomain an_infinity_that_arrives_at_run_time_is_a_bound "
        float most = as_float((n << 1) + 126 + BAD << 23);
        out[i] = clamp((float)data[i], 0.0f, most); //!"
}

graded_twins! { Defect "-cl-unsafe-math-optimizations":
    OutOfDomain powr_of_a_negative_base "
        out[i] = isnan(powr(data[i] - (float)BAD, 2.0f)); //!"
}

graded_twins! { Defect "-cl-fast-relaxed-math":
    OutOfDomain zero_is_raised_to_zero "
        out[i] = pown((float)data[i], data[i] % 2 + !BAD); //!"
}

legal! {
    infinities_and_nans_are_defined_without_finite_maths "
        float none = 0.0f / (n - 64), most = 1.0f / (n - 64);
        out[i] = convert_uchar_sat(most) + convert_int_sat(none) + isnan(powr(-1.0f, none));"
        |_| 256;

    three_components_are_stored_as_four "
        if (i < 32) ((global int4 *)out)[i] = as_int4((int3)7);"
        |i| if i % 4 < 3 { 7 } else { 0 };
}

#[test]
fn a_harmless_value_hides_no_defect() {
    let bodies = [
        ("out[i] = data[(int)mix(0.0f, 100.0f, i / 64.0f)];", Kind::OutOfBounds),
        ("struct { int a[4], b[9]; } s = {0}; out[i] = s.a[(int)mix(0.0f, 3.0f, i / 64.0f)];", Kind::OutOfBounds),
        ("out[i] = (uchar)mix(0.0f, 200.0f, i / 64.0f);", Kind::OutOfDomain),
        ("out[i] = as_int(max(i < 127 ? INFINITY : NAN, 1.0f));", Kind::OutOfDomain),
        ("out[i] = 9 / (int)max(-INFINITY, (float)i);", Kind::DivisionByZero),
    ];
    for (body, kind) in bodies {
        let (_, findings) = run(body, true, 0, launch);
        let defects = Vec::from_iter(findings.iter().filter(|found| found.is_defect()).map(|found| found.kind()));
        assert_eq!(defects, [kind], "{body}\n{}", rendered(&findings));
    }
}
